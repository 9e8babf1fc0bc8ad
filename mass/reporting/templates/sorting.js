"use strict";
const byName = new Intl.Collator("en", { numeric: true }).compare;

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows].sort((one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[heading.cellIndex]);
    const [hasA, hasB] = [a, b].map((cell) => "order" in cell.dataset);
    if (hasA !== hasB) return hasB - hasA; // What was not computed goes last.
    return sign * (hasA ? a.dataset.order - b.dataset.order : byName(a.textContent, b.textContent));
  });
  table.tBodies[0].append(...rows);
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
