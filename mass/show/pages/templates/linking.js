// A set's chart, table and pictures, each leading to the others. A maze is known by its first row number.
const [chart, pictures, card, tip, find] = ["chart", "pictures", "card", "tip", "find"].map((id) => document.getElementById(id));
const mazeTable = document.querySelector("#mazes table");
const verdicts = JSON.parse(pictures.dataset.verdicts);
const links = JSON.parse(pictures.dataset.links);
const mazeByLink = new Map(links.map((link, maze) => [link, String(maze)]));
const mazeIn = (address) => mazeByLink.get(address);
const byMaze = (elements, mazeOf) => new Map(elements.map((each) => [mazeOf(each), each]));
const rows = byMaze(all("tr[data-row]", mazeTable), (row) => row.dataset.row);
const tiles = byMaze(all(".tiles a"), (tile) => tile.dataset.row);
const dots = byMaze(all("a", chart), (dot) => mazeIn(dot.href.baseVal));
const ring = makeSvg("circle", { class: "ring", r: 0 });
const nameOf = (maze) => rows.get(maze).cells[0].textContent;
const copyOfPicture = (tile) => tile.querySelector("svg").cloneNode(true);
const REACH = 24; // pixels from a dot within which the pointer is at it
let chosen;
let chosenFrom; // the link to which the keyboard returns from the card

function choose(maze) {
  for (const each of all(".chosen-maze")) each.classList.remove("chosen-maze");
  chosen = rows.has(maze) ? maze : undefined;
  card.hidden = chosen === undefined;
  ring.setAttribute("r", dots.has(chosen) ? 7 : 0);
  if (card.hidden) return;
  history.replaceState(null, "", links[maze]);
  for (const each of [rows.get(maze), tiles.get(maze)]) each?.classList.add("chosen-maze");
  if (dots.has(maze)) {
    const { x, y } = centreOf(maze);
    ring.setAttribute("cx", x);
    ring.setAttribute("cy", y);
  }
  for (const each of cardPictureButtons) each.hidden = !tiles.has(maze);
  document.getElementById("card-picture").replaceChildren(tiles.has(maze) ? copyOfPicture(tiles.get(maze)) : "");
  card.querySelector("h3").textContent = nameOf(maze);
  document.getElementById("card-verdict").textContent = verdicts[maze];
}

function goTo(element) {
  if (element.hidden) showOnly((find.value = ""));
  makeRoomForCard();
  element.scrollIntoView({ block: "center", inline: "nearest" });
  element.closest(".table .viewport")?.scrollIntoView({ block: "start" }); // with its headings
  if (element !== ring) chosenFrom = element.querySelector("a") ?? element;
}

function makeRoomForCard() {
  document.documentElement.style.setProperty("--card", `${card.offsetHeight}px`);
}

function closeCard() {
  if (card.contains(document.activeElement)) chosenFrom?.focus({ preventScroll: true });
  if (chosen !== undefined) history.replaceState(null, "", "#");
  choose();
}

const centres = new Map();
function centreOf(maze) {
  if (!centres.has(maze)) {
    const { x, y, width, height } = dots.get(maze).getBBox();
    centres.set(maze, { x: x + width / 2, y: y + height / 2 });
  }
  return centres.get(maze);
}

// Dots overlap when they are many, so the one whose centre is nearest counts.
function dotAt(event) {
  const toScreen = ring.getScreenCTM();
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
  let [nearest, least] = [undefined, REACH / toScreen.a];
  for (const maze of dots.keys()) {
    const distance = Math.hypot(centreOf(maze).x - at.x, centreOf(maze).y - at.y);
    if (distance < least) [nearest, least] = [maze, distance];
  }
  return nearest;
}

function nameDot(event) {
  const maze = dotAt(event);
  tip.hidden = maze === undefined;
  if (tip.hidden) return;
  tip.textContent = nameOf(maze);
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${event.clientY - 34}px`;
}

function showOnly(part) {
  let count = 0;
  for (const [maze, row] of rows) {
    const isHidden = !nameOf(maze).toLowerCase().includes(part.trim().toLowerCase());
    for (const each of [row, tiles.get(maze)]) if (each) each.hidden = isHidden;
    dots.get(maze)?.classList.toggle("dimmed", isHidden);
    count += !isHidden;
  }
  const [some, every] = [count, rows.size].map((number) => number.toLocaleString("en"));
  document.getElementById("found").textContent = count < rows.size ? `Showing ${some} of the ${every} mazes.` : "";
}

// These pictures as one, each under its name, above the legend.
function contactSheet(shown) {
  const [side, nameRoom, gap, size] = [260, 20, 10, 12];
  const legend = document.querySelector("#legend svg").cloneNode(true);
  const columns = Math.max(1, Math.min(shown.length, Math.ceil(Math.sqrt(1.2 * shown.length))));
  const bottom = gap + Math.ceil(shown.length / columns) * (side + nameRoom + gap);
  const width = gap + Math.max(columns * (side + gap), legend.width.baseVal.value + gap);
  const height = bottom + legend.height.baseVal.value + gap;
  const sheet = makeSvg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": legend.getAttribute("font-family") });
  sheet.append(makeSvg("rect", { width, height, fill: "#fff" }));
  shown.forEach((tile, place) => {
    const x = gap + (place % columns) * (side + gap);
    const y = gap + Math.floor(place / columns) * (side + nameRoom + gap);
    const picture = copyOfPicture(tile);
    const placing = { x, y: y + nameRoom, width: side, height: side, preserveAspectRatio: "xMinYMin" };
    for (const [name, value] of Object.entries(placing)) picture.setAttribute(name, value);
    const name = nameOf(tile.dataset.row);
    const label = makeSvg("text", { x: x + gap, y: y + 14, "font-size": Math.min(size, (1.5 * side) / name.length) });
    label.textContent = name;
    sheet.append(label, picture);
  });
  legend.setAttribute("x", gap);
  legend.setAttribute("y", bottom);
  sheet.append(legend);
  return sheet;
}

const cardPictureButtons = [
  button("Picture", "Go to its picture", () => goTo(tiles.get(chosen))),
  ...pictureButtons(() => contactSheet([tiles.get(chosen)]), () => nameOf(chosen)),
];
document.getElementById("card-links").append(
  button("Chart", "Go to its dot", () => goTo(ring)),
  button("Table", "Go to its row", () => goTo(rows.get(chosen))),
  ...cardPictureButtons,
  button("Close", "Close", closeCard),
);
const shownTiles = () => all(".tiles a:not([hidden])");
pictures.querySelector(".tiles").before(toolbar("Save all as", ...pictureButtons(() => contactSheet(shownTiles()), () => "pictures")));

for (const [maze, row] of rows) {
  row.cells[0].replaceChildren(make("a", { href: links[maze], textContent: nameOf(maze) }));
}
for (const dot of dots.values()) dot.setAttribute("tabindex", -1); // The table serves the keyboard.
const chartSvg = chart.querySelector("svg");
chartSvg.append(ring);
chartSvg.addEventListener("pointermove", nameDot);
chartSvg.addEventListener("pointerleave", () => (tip.hidden = true));
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const maze = chartSvg.contains(event.target)
    ? dotAt(event)
    : (mazeIn(link?.getAttribute("href")) ?? event.target.closest("#mazes tr")?.dataset.row);
  if (maze === undefined) return;
  event.preventDefault();
  choose(maze);
  makeRoomForCard();
  (chartSvg.contains(event.target) ? ring : event.target).scrollIntoView({ block: "nearest", inline: "nearest" });
  chosenFrom = link;
  card.querySelector("button").focus({ preventScroll: true });
});
addEventListener("keydown", (event) => event.key === "Escape" && closeCard());
addEventListener("hashchange", () => mazeIn(location.hash) && choose(mazeIn(location.hash)));
new ResizeObserver(makeRoomForCard).observe(card);
find.addEventListener("input", () => showOnly(find.value));
mazeTable.addEventListener("sorted", () => {
  const ordered = all("tr[data-row]", mazeTable).map((row) => tiles.get(row.dataset.row));
  pictures.querySelector(".tiles").append(...ordered.filter(Boolean));
});
choose(mazeIn(location.hash));
