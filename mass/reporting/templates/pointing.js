"use strict";
const data = JSON.parse(document.getElementById("cells").textContent);
const bytes = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
const state = new Int32Array(bytes(data.state).buffer); // 0 where no agent starts
const distance = new Int32Array(bytes(data.distance).buffer);
const best = bytes(data.best);
const type = bytes(data.type);
const AROUND = ["NW", "N", "NE", "W", "", "E", "SW", "S", "SE"];
const ARROWS = "↖↑↗←•→↙↓↘";
const maps = [...document.querySelectorAll(".map")];
let chosen = -1;

const place = (cell) => [Math.floor(cell / data.columns), cell % data.columns];
const square = (cell) => `M${place(cell)[1]} ${place(cell)[0]}h1v1h-1z`;

function cellAt(row, column) {
  const inside = row >= 0 && row < data.rows && column >= 0 && column < data.columns;
  return inside ? row * data.columns + column : -1;
}

function addLayer(map, name) {
  const svg = map.querySelector("svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  const { x, y, side } = map.dataset;
  path.setAttribute("class", name);
  path.setAttribute("transform", `translate(${x} ${y}) scale(${side})`);
  svg.append(path);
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
    type: ["none", "pseudo"][type[cell]] ?? `type ${data.types[type[cell]]}`,
    alike: listed.join(" ") || "none",
  };
  for (const [id, text] of Object.entries(texts)) document.getElementById(id).textContent = text;
  document.getElementById("view").replaceChildren(
    ...AROUND.map((point, index) => {
      const box = document.createElement("span");
      const kind = percept[data.seen.indexOf(point)];
      if (kind) box.dataset.kind = kind;
      if (kind && "FGE".includes(kind)) box.textContent = kind;
      else if (!point || moves.includes(point)) box.textContent = ARROWS[index];
      return box;
    }),
  );
}

function point(map, event) {
  const toCells = map.querySelector(".chosen").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCells);
  choose(cellAt(Math.floor(y), Math.floor(x)));
}

function press(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const [row, column] = place(chosen);
  const next = chosen < 0 ? state.findIndex(Boolean) : cellAt(row + step[0], column + step[1]);
  if (next >= 0) choose(next);
}

for (const map of maps) {
  for (const name of ["veil", "look-alikes", "chosen"]) addLayer(map, name);
  map.querySelector("title").textContent = ""; // Its tooltip would cover the cells.
  map.addEventListener("pointermove", (event) => point(map, event));
  map.addEventListener("pointerdown", (event) => point(map, event));
  map.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && choose(-1));
  map.addEventListener("keydown", press);
}
