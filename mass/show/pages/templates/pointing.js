// Pointing at the cells of a maze's maps.
const type = bytes(data.type);
const KEY_STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const maps = all(".map");
let chosen = -1;
let chosenByMouse = false;

function cellAt(row, column) {
  const inside = row >= 0 && row < data.rows && column >= 0 && column < data.columns;
  return inside ? row * data.columns + column : -1;
}

function choose(cell) {
  if (cell === chosen) return;
  chosen = cell;
  const alike = [];
  if (state[cell]) state.forEach((each, other) => each === state[cell] && alike.push(other));
  const squares = alike.map(square).join("");
  const paths = {
    veil: squares && `M0 0H${data.columns}V${data.rows}H0z${squares}`,
    "look-alikes": alike.length <= 2000 ? squares : "", // More outlines would hide the cells.
    chosen: cell < 0 ? "" : square(cell),
  };
  for (const [name, path] of Object.entries(paths)) {
    for (const layer of document.getElementsByClassName(name)) layer.setAttribute("d", path);
  }
  document.getElementById("hint").hidden = alike.length > 0;
  document.getElementById("details").hidden = alike.length === 0;
  if (alike.length) describe(cell, alike.filter((other) => other !== cell));
}

function describe(cell, others) {
  const percept = perceptAt(cell);
  const moves = bestMovesAt(cell).map((move) => data.moves[move]);
  const listed = others.slice(0, 6).map(cellText);
  if (others.length > 6) listed.push(`and ${(others.length - 6).toLocaleString("en")} more`);
  const texts = {
    cell: `Cell (${place(cell).join(", ")})`,
    percept,
    distance: distance[cell],
    best: moves.join(", "),
    type: data.types[type[cell]],
    alike: listed.join(" ") || "none",
  };
  for (const [id, text] of Object.entries(texts)) document.getElementById(id).textContent = text;
  drawView(document.getElementById("view"), percept, moves);
}

function point(map, event) {
  chosenByMouse = event.pointerType === "mouse";
  const toCells = map.querySelector(".chosen").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCells);
  choose(cellAt(Math.floor(y), Math.floor(x)));
}

function press(map, event) {
  const step = KEY_STEPS[event.key];
  if (!step || hasModifier(event)) return;
  event.preventDefault();
  let [row, column] = place(chosen).map((index, axis) => index + step[axis]);
  if (data.toroidal) [row, column] = [(row + data.rows) % data.rows, (column + data.columns) % data.columns];
  const next = chosen < 0 ? state.findIndex(Boolean) : cellAt(row, column);
  if (next < 0) return;
  chosenByMouse = false;
  choose(next);
  keepInSight(map);
}

// The panel may lie over the map, so the chosen cell is scrolled clear of it.
function keepInSight(map) {
  const mark = map.querySelector(".chosen");
  const panel = document.getElementById("inspector");
  const isBeside = panel.getBoundingClientRect().left >= map.getBoundingClientRect().right;
  if (isBeside) panel.scrollIntoView({ block: "nearest" });
  mark.style.scrollMarginBottom = `${(isBeside ? 0 : panel.offsetHeight) + 16}px`;
  mark.scrollIntoView({ block: "nearest", inline: "nearest" });
}

for (const map of maps) {
  const svg = map.querySelector("svg");
  for (const name of ["veil", "look-alikes", "chosen"]) addLayer(map, name);
  svg.querySelector("title").textContent = ""; // Its tooltip would cover the cells.
  svg.addEventListener("pointermove", (event) => event.pointerType === "mouse" && point(map, event));
  svg.addEventListener("click", (event) => {
    point(map, event);
    if (!chosenByMouse && chosen >= 0) keepInSight(map);
  });
  svg.addEventListener("pointerleave", () => chosenByMouse && choose(-1));
  map.addEventListener("keydown", (event) => press(map, event));
}
document.getElementById("cell").after(Object.assign(button("×", "Close", () => choose(-1)), { className: "close", ariaLabel: "Close" }));
addEventListener("keydown", (event) => event.key === "Escape" && choose(-1));
