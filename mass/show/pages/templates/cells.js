// The cells of a maze, numbered in reading order, and what an agent sees from one.
const data = JSON.parse(document.getElementById("cells").textContent);
const bytes = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
const state = new Int32Array(bytes(data.state).buffer); // 0 where no agent starts
const distance = new Int32Array(bytes(data.distance).buffer);
const best = bytes(data.best);
const AROUND = ["NW", "N", "NE", "W", "", "E", "SW", "S", "SE"];
const ARROWS = "↖↑↗←•→↙↓↘";

const place = (cell) => [Math.floor(cell / data.columns), cell % data.columns];
const cellText = (cell) => `(${place(cell).join(",\u00a0")})`;
const square = (cell) => `M${place(cell)[1]} ${place(cell)[0]}h1v1h-1z`;
const perceptAt = (cell) => data.percepts[state[cell] - 1];
const bestMovesAt = (cell) => [...data.moves.keys()].filter((move) => (best[cell] >> move) & 1);
const offsetOf = (point) => [Math.floor(AROUND.indexOf(point) / 3) - 1, (AROUND.indexOf(point) % 3) - 1];
const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey;

// An element on top of a map, in which a cell is one unit wide.
function addLayer(map, name, tag = "path") {
  const { x, y, side } = map.dataset;
  const layer = makeSvg(tag, { class: name, transform: `translate(${x} ${y}) scale(${side})` });
  return map.querySelector("svg").appendChild(layer);
}

// The cells in sight around the agent, with some moves as arrows.
function drawView(view, percept, points) {
  const radius = Math.max(1, ...data.seen.flat().map(Math.abs));
  const side = 2 * radius + 1;
  const boxes = Array.from({ length: side * side }, () => make("span"));
  const boxAt = (down, across) => boxes[(radius + down) * side + radius + across];
  for (const point of ["", ...points]) boxAt(...offsetOf(point)).textContent = ARROWS[AROUND.indexOf(point)];
  data.seen.forEach((offset, index) => {
    const kind = percept[index];
    boxAt(...offset).dataset.kind = kind;
    if ("FGE".includes(kind)) boxAt(...offset).textContent = kind;
  });
  view.style.setProperty("--side", side);
  view.replaceChildren(...boxes);
}
