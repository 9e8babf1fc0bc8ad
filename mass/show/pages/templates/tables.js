// Sorting, saving and printing each table.
const byName = new Intl.Collator("en", { numeric: true }).compare;
const PRINTED_EMS = 64; // The width of A4 within its margins, in the printed tables' type.

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows];
  const cellOf = (row) => row.cells[heading.cellIndex];
  const hasFigures = rows.some((row) => "order" in cellOf(row).dataset);
  const keyOf = (cell) => (hasFigures ? Number(cell.dataset.order) : cell.textContent);
  const keys = new Map(rows.map((row) => [row, keyOf(cellOf(row))]));
  rows.sort((one, other) => {
    const [a, b] = [keys.get(one), keys.get(other)];
    if (!hasFigures) return sign * byName(a, b);
    return isNaN(a) - isNaN(b) || sign * (a - b) || 0; // What was not computed goes last.
  });
  table.tBodies[0].append(...rows);
  table.dispatchEvent(new Event("sorted"));
}

// The rows that are shown, in the order in which they are.
function saveTable(holder, extension) {
  const [bands, opening, between, closing] = JSON.parse(holder.dataset.files)[extension];
  const numbered = all(".viewport tr[data-row]", holder);
  const order = numbered.filter((row) => !row.hidden).map((row) => row.dataset.row);
  const parts = bands.flatMap(([head, rows, foot, mostRows]) => {
    const shown = numbered.length ? order.map((row) => rows[row]) : rows;
    const count = Math.ceil(shown.length / mostRows) || 1;
    return Array.from({ length: count }, (_, part) => [head, shown.slice(part * mostRows, (part + 1) * mostRows), foot]);
  });
  const text = [opening, parts.map((part, index) => (index ? [between, part] : part)), closing, ""].flat(4).join("\n");
  const mark = extension === "csv" ? "\ufeff" : ""; // Without it, Excel garbles φ.
  download(new Blob([mark, text]), holder.dataset.name, extension);
}

// The columns in bands that each fit across a sheet, and each begin with the rows' names.
function bandsOf(table) {
  const headings = [...table.tHead.rows[0].cells];
  const em = parseFloat(getComputedStyle(table).fontSize);
  const widths = headings.map((heading) => heading.getBoundingClientRect().width / em);
  const names = [...Array(Number(table.dataset.keys)).keys()];
  const widthOf = (columns) => columns.reduce((sum, column) => sum + widths[column], 0);
  const bands = [[...names]];
  for (let column = names.length; column < headings.length; column++) {
    const isFull = bands.at(-1).length > names.length && widthOf([...bands.at(-1), column]) > PRINTED_EMS;
    if (isFull) bands.push([...names]);
    bands.at(-1).push(column);
  }
  return bands;
}

function splitForPrint(table) {
  const bands = bandsOf(table);
  if (bands.length === 1) return;
  const parts = bands.map((columns) => {
    const part = table.cloneNode(true);
    part.classList.add("band");
    for (const row of part.rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
    return part;
  });
  table.parentElement.after(...parts);
}

for (const holder of all(".table")) {
  const csv = button("CSV", "Save as CSV", () => saveTable(holder, "csv"));
  const latex = button("LaTeX", "Save as LaTeX", () => saveTable(holder, "tex"));
  holder.append(toolbar("Save as", csv, latex, ...all(".viewport", holder).map(scrollHint)));
}
for (const heading of all(".sortable th")) heading.addEventListener("click", () => sortBy(heading));

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open])");
  for (const details of openedForPrint) details.open = true;
  all(".viewport > .sortable").forEach(splitForPrint);
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
  for (const band of all(".band")) band.remove();
});
