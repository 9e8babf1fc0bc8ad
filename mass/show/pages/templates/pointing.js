// Pointing at the cells of a maze's maps.
const data = JSON.parse(document.getElementById("cells").textContent);
const bytes = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
const state = new Int32Array(bytes(data.state).buffer); // 0 where no agent starts
const distance = new Int32Array(bytes(data.distance).buffer);
const best = bytes(data.best);
const type = bytes(data.type);
const AROUND = ["NW", "N", "NE", "W", "", "E", "SW", "S", "SE"];
const ARROWS = "↖↑↗←•→↙↓↘";
const KEY_STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const maps = all(".map");
let chosen = -1;
let chosenByMouse = false;

const place = (cell) => [Math.floor(cell / data.columns), cell % data.columns];
const square = (cell) => `M${place(cell)[1]} ${place(cell)[0]}h1v1h-1z`;

function cellAt(row, column) {
  const inside = row >= 0 && row < data.rows && column >= 0 && column < data.columns;
  return inside ? row * data.columns + column : -1;
}

function addLayer(map, name) {
  const { x, y, side } = map.dataset;
  map.querySelector("svg").append(makeSvg("path", { class: name, transform: `translate(${x} ${y}) scale(${side})` }));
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
  const percept = data.percepts[state[cell] - 1];
  const moves = data.moves.filter((_, move) => (best[cell] >> move) & 1);
  const listed = others.slice(0, 6).map((other) => `(${place(other).join(",\u00a0")})`);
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
  drawView(percept, moves);
}

// The cells in sight around the agent, with its best moves as arrows.
function drawView(percept, moves) {
  const radius = Math.max(1, ...data.seen.flat());
  const side = 2 * radius + 1;
  const boxes = Array.from({ length: side * side }, () => make("span"));
  const boxAt = (down, across) => boxes[(radius + down) * side + radius + across];
  AROUND.forEach((point, index) => {
    if (!point || moves.includes(point)) boxAt(Math.floor(index / 3) - 1, (index % 3) - 1).textContent = ARROWS[index];
  });
  data.seen.forEach((place, index) => {
    const kind = percept[index];
    boxAt(...place).dataset.kind = kind;
    if ("FGE".includes(kind)) boxAt(...place).textContent = kind;
  });
  const view = document.getElementById("view");
  view.style.setProperty("--side", side);
  view.replaceChildren(...boxes);
}

function point(map, event) {
  chosenByMouse = event.pointerType === "mouse";
  const toCells = map.querySelector(".chosen").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCells);
  choose(cellAt(Math.floor(y), Math.floor(x)));
}

function press(map, event) {
  const step = KEY_STEPS[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  let [row, column] = place(chosen).map((index, axis) => index + step[axis]);
  if (data.toroidal) [row, column] = [(row + data.rows) % data.rows, (column + data.columns) % data.columns];
  const next = chosen < 0 ? state.findIndex(Boolean) : cellAt(row, column);
  if (next < 0) return;
  chosenByMouse = false;
  choose(next);
  map.querySelector(".chosen").scrollIntoView({ block: "nearest", inline: "nearest" });
}

for (const map of maps) {
  const svg = map.querySelector("svg");
  for (const name of ["veil", "look-alikes", "chosen"]) addLayer(map, name);
  svg.querySelector("title").textContent = ""; // Its tooltip would cover the cells.
  svg.addEventListener("pointermove", (event) => point(map, event));
  svg.addEventListener("pointerdown", (event) => point(map, event));
  svg.addEventListener("pointerleave", () => chosenByMouse && choose(-1));
  map.addEventListener("keydown", (event) => press(map, event));
}
addEventListener("keydown", (event) => event.key === "Escape" && choose(-1));
