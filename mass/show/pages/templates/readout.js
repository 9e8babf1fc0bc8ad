// Reading values off a chart by mouse, touch or keyboard, and saving them. See live_chart.py.
const MARKS = { sampled: "sampled", capped: "capped", fell: "some episodes fell", bounded: "φ* is a lower bound" };
const AS_ONE = 1; // points of the SVG, within which two curves look like one
const MARGIN = 8; // around a panel, in which it can still be pointed at
const GAP = 14; // pixels between a point and its readout

const readout = make("div", { id: "readout", role: "status" });
const spot = makeSvg("circle", { class: "spot", r: 5 });
document.body.append(readout);
let picked = null; // the name of the agent that is picked out
let reading = null; // the chart, the series and the index of the point that is being read

const at = (values, index) => (Array.isArray(values) ? values[index] : values);
const indices = (series) => [...Array(series.count).keys()];
const least = (items, measure) => items.reduce((best, each) => (measure(each) < measure(best) ? each : best));

// From a value on an axis to a share of the figure.
function shareOf({ values, shares, log }, value) {
  const [start, end, own] = [...values, value].map(log ? Math.log : Number);
  return shares[0] + ((own - start) / (end - start)) * (shares[1] - shares[0]);
}

function chartOf(holder) {
  const chart = JSON.parse(holder.textContent);
  const viewport = holder.parentElement;
  const svg = viewport.querySelector("svg");
  const size = { x: svg.viewBox.baseVal.width, y: svg.viewBox.baseVal.height };
  for (const panel of chart.panels) {
    for (const name of "xy") {
      const axis = panel[name];
      axis.place = (value) => size[name] * shareOf(axis, value);
      [axis.from, axis.to] = axis.values.map(axis.place).sort((a, b) => a - b);
    }
  }
  for (const series of chart.series) {
    const panel = chart.panels[series.panel];
    const place = (name, index) => {
      const given = series[name];
      return panel[name].place(at(typeof given === "string" ? series.columns[given] : given, index));
    };
    const points = panel ? indices(series).map((index) => ({ index, x: place("x", index), y: place("y", index) })) : [];
    series.points = points.filter(({ x, y }) => isFinite(x + y)).sort((a, b) => a.x - b.x);
  }
  const drawn = chart.series.filter((each) => each.points.length);
  return Object.assign(chart, { viewport, svg, drawn, figure: holder.closest("figure") });
}

function distanceToSegment(to, start, end) {
  const [dx, dy] = [end.x - start.x, end.y - start.y];
  const along = Math.max(0, Math.min(1, ((to.x - start.x) * dx + (to.y - start.y) * dy) / (dx * dx + dy * dy || 1)));
  return Math.hypot(start.x + along * dx - to.x, start.y + along * dy - to.y);
}

// The point of a series that is meant by pointing at a place, and how far off that place is.
function aim(series, to) {
  const { points, shape } = series;
  const apart = (point) => Math.hypot(point.x - to.x, point.y - to.y);
  const across = (point) => Math.abs(point.x - to.x);
  const down = (point) => Math.abs(point.y - to.y);
  if (shape === "line") {
    const gaps = points.map((each, n) => distanceToSegment(to, each, points[n + 1] ?? each));
    return { series, point: least(points, across), distance: Math.min(...gaps) };
  }
  if (shape === "steps") {
    const point = points.findLast((each) => each.x <= to.x) ?? points[0];
    return { series, point, distance: point.x <= to.x ? down(point) : apart(point) };
  }
  const rowFirst = (point) => down(point) + across(point) / 1000;
  const measure = { points: apart, columns: across, rows: rowFirst, level: down }[shape];
  const point = least(points, measure);
  return { series, point, distance: measure(point) };
}

// The series of the agent that is picked out, if the chart has it, or else all.
function readable(chart) {
  const own = chart.drawn.filter((each) => chart.agents[each.agent].name === picked);
  return own.length ? own : chart.drawn;
}

function pointAt(chart, event) {
  const to = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.svg.getScreenCTM().inverse());
  const holds = (panel) => [..."xy"].every((n) => to[n] >= panel[n].from - MARGIN && to[n] <= panel[n].to + MARGIN);
  const aims = readable(chart).filter((each) => holds(chart.panels[each.panel])).map((each) => aim(each, to));
  show(aims.length ? { chart, ...least(aims, (each) => each.distance) } : null);
}

function step(chart, event) {
  const choices = readable(chart);
  const isReading = reading?.chart === chart && choices.includes(reading.series);
  const { series, point } = isReading ? reading : { series: choices[0], point: choices[0].points[0] };
  const { points } = series;
  const along = (steps) => {
    const place = Math.max(0, Math.min(points.length - 1, points.indexOf(point) + steps));
    return { series, point: points[place] };
  };
  const beside = (steps) => {
    const next = choices.at((choices.indexOf(series) + steps) % choices.length);
    const x = point.x - chart.panels[series.panel].x.from + chart.panels[next.panel].x.from;
    return { series: next, point: least(next.points, (each) => Math.abs(each.x - x)) };
  };
  const stride = event.shiftKey ? 10 : 1;
  const moves = {
    ArrowLeft: () => along(-stride),
    ArrowRight: () => along(stride),
    Home: () => along(-Infinity),
    End: () => along(Infinity),
    ArrowUp: () => beside(-1),
    ArrowDown: () => beside(1),
  };
  if (!moves[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const begins = !isReading && event.key.startsWith("Arrow");
  show({ chart, ...(begins ? { series, point } : moves[event.key]()) });
  spot.scrollIntoView({ block: "nearest", inline: "nearest" });
  placeReadout();
}

function inWords(value) {
  if (typeof value !== "number") return value;
  return value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
}

function linesOf({ chart, series, point }) {
  const field = (name) => at(series.columns[name], point.index) ?? null;
  const figures = Object.entries(series.readout).filter(([name]) => field(name) !== null);
  const marks = Object.keys(MARKS).filter(field).map((name) => MARKS[name]);
  const isHere = ({ x, y }) => Math.hypot(x - point.x, y - point.y) < AS_ONE;
  const rivals = chart.drawn.filter((each) => each.agent !== series.agent && each.points.some(isHere));
  return [
    field("agent"),
    series.where || field("task"),
    ...figures.map(([name, label]) => `${label}: ${inWords(field(name))}`),
    marks.join(", "),
    field("shortfall") && `§ ${field("shortfall")}`,
    rivals.length && `Also here: ${rivals.map((each) => chart.agents[each.agent].name).join(", ")}`,
  ].filter(Boolean);
}

function show(next) {
  if (next?.point === reading?.point) return;
  reading = next;
  readout.replaceChildren(...(next ? linesOf(next) : []).map((textContent) => make("div", { textContent })));
  if (!next) return spot.remove();
  spot.setAttribute("cx", next.point.x);
  spot.setAttribute("cy", next.point.y);
  next.chart.svg.append(spot);
  placeReadout();
}

// Above the point, clear of a finger, or else below it, and always within the window.
function placeReadout() {
  if (!reading) return;
  const { left, right, top, bottom } = spot.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const { offsetWidth: width, offsetHeight: height } = readout;
  const within = (start, room) => `${Math.max(4, Math.min(start, room - 4))}px`;
  readout.style.left = within((left + right - width) / 2, clientWidth - width);
  readout.style.top = within(top - GAP - height >= 0 ? top - GAP - height : bottom + GAP, clientHeight - height);
  readout.style.visibility = bottom < 0 || top > clientHeight ? "hidden" : "";
}

// As DataFigure.csv writes it.
function csvField(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value ?? "";
  const inert = value.replace(/^[=+@-]/, "'$&");
  return /[",]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function saveData({ headings, series, figure }) {
  const rowsOf = (each) => indices(each).map((index) => headings.map((name) => at(each.columns[name], index)));
  const lines = [headings, ...series.flatMap(rowsOf)].map((row) => `${row.map(csvField).join(",")}\n`);
  download(new Blob(["\ufeff", ...lines]), figure.dataset.name, "csv"); // The mark is for Excel.
}

function setUpReadout(chart) {
  const { figure, viewport, svg } = chart;
  const keys = "Left and right arrows move along a curve, and up and down to another.";
  const hint = make("span", { textContent: "Point at the chart, or tap it, for its values. " });
  hint.append(make("span", { className: "for-keyboard", textContent: keys }));
  const tools = figure.querySelector(".tools");
  all("button", tools).at(-1).after(button("CSV", "Save its data as CSV", () => saveData(chart)));
  figure.classList.add("chart");
  if (!chart.drawn.length) return;
  tools.append(hint);
  Object.assign(viewport, { tabIndex: 0, role: "application", ariaLabel: `Chart: ${figure.dataset.name}. ${keys}` });
  svg.addEventListener("pointermove", (event) => event.pointerType !== "touch" && isMoved(event) && pointAt(chart, event));
  svg.addEventListener("click", (event) => pointAt(chart, event));
  svg.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && isMoved(event) && show(null));
  viewport.addEventListener("keydown", (event) => step(chart, event));
  viewport.addEventListener("blur", () => reading?.chart === chart && show(null));
}

// When the keys scroll the page under a resting mouse, that is no pointing.
let mouse = "";
const isMoved = (event) => mouse !== `${event.clientX},${event.clientY}`;
addEventListener("pointermove", (event) => (mouse = `${event.clientX},${event.clientY}`));

const charts = all("figure script[type='application/json']").map(chartOf);
charts.forEach(setUpReadout);
addEventListener("scroll", placeReadout, true);
addEventListener("resize", placeReadout);
addEventListener("click", (event) => event.target.closest(".chart svg") || show(null));
addEventListener("keydown", (event) => event.key === "Escape" && show(null));
