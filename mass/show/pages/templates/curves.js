// Picking out one agent from among the rest, in every chart that has it.
const MOST_BUTTONS = 16; // More agents are in a list, which the Tab key passes in one step.

function pickOut(name) {
  for (const { agents, svg } of charts) {
    const number = agents.findIndex((each) => each.name === name);
    for (const each of all("[data-agent]", svg)) {
      each.classList.toggle("dimmed", number >= 0 && Number(each.dataset.agent) !== number);
    }
  }
}

function pick(name) {
  picked = name;
  for (const chip of all(".agents button")) chip.setAttribute("aria-pressed", chip.textContent === name);
  for (const list of all(".agents select")) {
    list.selectedIndex = Math.max(0, [...list.options].findIndex((each, n) => n && each.value === name));
  }
  pickOut(name);
}

// A heat map is one picture, so each of its rows is dimmed by a shade of its own.
function addShades({ drawn, panels, agents, svg }) {
  for (const { panel, agent, points, shape } of drawn) {
    if (shape !== "rows" || agents[agent].colour) continue;
    const { x, y } = panels[panel];
    const height = Math.abs(y.place(1) - y.place(0));
    const box = { x: x.from, y: points[0].y - height / 2, width: x.to - x.from, height };
    svg.append(makeSvg("rect", { class: "shade", "data-agent": agent, ...box }));
  }
}

function chipOf({ name, colour }) {
  const chip = button(name, "", () => pick(picked === name ? null : name));
  chip.setAttribute("aria-pressed", false);
  Object.assign(chip.style, colour ? { borderLeftColor: colour } : { borderLeftWidth: "1px" });
  chip.addEventListener("pointerenter", (event) => event.pointerType === "mouse" && pickOut(name));
  chip.addEventListener("pointerleave", () => pickOut(picked));
  return chip;
}

function listOf(agents) {
  const list = make("select", { ariaLabel: "The agent to pick out" });
  list.append(new Option("all agents"), ...agents.map(({ name }) => new Option(name, name)));
  list.addEventListener("change", () => pick(list.selectedIndex ? list.value : null));
  return list;
}

// Above a run of charts, as long as they give the same agents the same colours.
function addPickers(section) {
  let before = null;
  for (const { agents, figure, svg } of charts.filter((each) => section.contains(each.figure))) {
    const key = JSON.stringify(agents);
    if (agents.length < 2 || key === before || !svg.querySelector("[data-agent]")) continue;
    before = key;
    const bar = toolbar("Pick out:", ...(agents.length > MOST_BUTTONS ? [listOf(agents)] : agents.map(chipOf)));
    bar.classList.add("agents");
    figure.before(bar);
  }
}

charts.forEach(addShades);
all("section").forEach(addPickers);
addEventListener("keydown", (event) => event.key === "Escape" && pick(null));
