// Walking the maze from a hidden start.
const play = document.getElementById("play");
const playMap = play.querySelector("#play-map");
const [beliefLayer, theirPath, ownPath] = [["belief", "g"], ["their-path"], ["own-path"]].map((each) => addLayer(playMap, ...each));
const say = (id, text) => (document.getElementById(id).textContent = text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (chance) => (chance < 0.005 ? "<1%" : chance >= 0.995 && chance < 1 ? ">99%" : `${Math.round(100 * chance)}%`);
const KEYS = {
  N: ["arrowup", "w", "8"], NE: ["e", "9"], E: ["arrowright", "d", "6"], SE: ["c", "3"],
  S: ["arrowdown", "x", "s", "2"], SW: ["z", "1"], W: ["arrowleft", "a", "4"], NW: ["q", "7"],
};
const STANDINGS = {
  proven: "It is proven that none is better, given what you have seen.",
  found: "That is the best that the solver found, and is not proven.",
  guessed: "That is only a guess, from your likeliest cell: the page holds no plan for what you have seen.",
};
const LEAST_LIT = 0.005; // A cell with less chance is not lit, unless it is nearly as likely as any.
const MOST_NAMED = 4; // cells of a belief
const FEWEST_FOR_ERROR = 10; // walks
let trial;
let isOver;

function begin() {
  trial = new Trial(pick(model.starts));
  isOver = false;
  for (const path of [theirPath, ownPath]) path.setAttribute("d", "");
  showStep();
}

function walk(move) {
  if (isOver) return;
  trial.step(move);
  if (isEnd(trial.state)) finish();
  else showStep();
}

function showStep(advised = []) {
  const last = trial.steps.at(-1);
  const done = last ? `Step ${trial.steps.length}: you chose ${data.moves[last.move]}.` : "You are on a hidden start.";
  drawView(document.getElementById("play-view"), trial.percept, advised);
  say("play-status", `${done} ${trial.percept ? `Your percept, clockwise from north, is ${trial.percept}` : "You see nothing."}`);
  say("play-advice", "");
  showControls();
}

function showControls() {
  // Not `disabled`, which would drop the keyboard's focus.
  for (const each of [...all("#pad button"), ...whilePlaying]) each.setAttribute("aria-disabled", isOver);
  document.getElementById("play-key").hidden = !isOver;
  const ranked = reveal.getAttribute("aria-pressed") === "true" && !isOver ? byChance(trial.belief) : [];
  const most = ranked[0]?.[1];
  const lit = ranked.filter(([, chance]) => chance >= Math.min(LEAST_LIT, most / 10));
  const shade = ([state, chance]) => makeSvg("path", { d: square(cellOf(state)), opacity: 0.25 + (0.65 * chance) / most });
  beliefLayer.replaceChildren(...lit.map(shade));
  say("play-belief", beliefText(ranked));
}

function beliefText(ranked) {
  if (ranked.length < 2) return ranked.map(([state]) => `You can only be in ${cellText(cellOf(state))}.`).join("");
  const named = ranked.slice(0, MOST_NAMED).map(([state, chance]) => `${cellText(cellOf(state))}\u00a0at\u00a0${percent(chance)}`);
  return `You might be in any of ${counted(ranked.length, "cell")}: ${named.join(", ")}${ranked.length > MOST_NAMED ? ", …" : "."}`;
}

function advise() {
  if (isOver) return;
  const { moves, standing } = adviceFor(trial.belief);
  const points = moves.map((move) => data.moves[move]);
  showStep(points);
  say("play-advice", `Best move: ${points.join(" or ")}. ${STANDINGS[standing]}`);
}

// Half of each step leaves one cell and half enters the next, so that a step may wrap round an edge.
function pathOf({ start, steps }, shift) {
  const centre = (state) => place(cellOf(state)).reverse().map((index) => index + 0.5 + shift).join(" ");
  const halves = steps.filter(({ from, to }) => from !== to).map(({ from, to, made }) => {
    const [down, across] = offsetOf(data.moves[made]).map((each) => each / 2);
    return `M${centre(from)}l${across} ${down}M${centre(to)}l${-across} ${-down}`;
  });
  return `M${centre(start)}m-.12 -.12h.24v.24h-.24z${halves.join("")}`;
}

function ownOutcome() {
  const steps = counted(trial.steps.length, "step");
  const slips = trial.steps.filter(({ move, made }) => move !== made).length;
  let ending = `gave up in ${cellText(cellOf(trial.state))} after ${steps}`;
  if (isEnd(trial.state)) ending = isFood(trial.state) ? `reached food in ${steps}` : `met an enemy after ${steps}`;
  return `You started in ${cellText(cellOf(trial.start))}, and ${ending}${slips ? `, of which ${slips} slipped` : ""}.`;
}

function theirOutcome(trials, standings) {
  const isOptimal = standings.size === 1 && standings.has("proven");
  const guesses = standings.has("guessed") ? (standings.size > 1 ? ", which has to guess at times," : ", which here only guesses,") : "";
  const who = isOptimal ? "The optimal agent" : `An agent that takes this page's advice${guesses}`;
  const lengths = trials.filter((each) => isFood(each.state)).map((each) => each.steps.length);
  if (!lengths.length) return `${who} does not reach food from there.`;
  const mean = total(lengths) / lengths.length;
  if (!model.isNoisy) {
    const isLucky = isOptimal && isFood(trial.state) && trial.steps.length < mean;
    const luck = isLucky ? " You were lucky: it is best on average, over all the starts that look like yours." : "";
    return `${who} takes ${counted(mean, "step")} from there.${luck}`;
  }
  const error = Math.sqrt(total(lengths.map((each) => (each - mean) ** 2)) / (lengths.length * (lengths.length - 1)));
  const precision = lengths.length < FEWEST_FOR_ERROR ? "so it is rough" : `with a standard error of ${error.toFixed(2)}`;
  const lost = lengths.length < trials.length ? ` The other ${percent(1 - lengths.length / trials.length)} do not arrive.` : "";
  return `${who} takes ≈${mean.toFixed(1)} steps from there. That is the mean of ${counted(lengths.length, "sampled walk")}, ${precision}.${lost}`;
}

function finish() {
  if (isOver) return;
  isOver = true;
  const { trials, standings } = advisedTrials(trial.start);
  ownPath.setAttribute("d", pathOf(trial, -0.1));
  theirPath.setAttribute("d", pathOf(trials[0], 0.1));
  say("play-status", `${ownOutcome()} ${theirOutcome(trials, standings)}`);
  say("play-advice", `The shortest route has ${counted(distance[cellOf(trial.start)], "step")}.`);
  showControls();
}

const reveal = button("Where might I be?", "Light the cells that fit all you have seen", () => {
  reveal.setAttribute("aria-pressed", reveal.getAttribute("aria-pressed") !== "true");
  showControls();
});
reveal.setAttribute("aria-pressed", false);
const whilePlaying = [button("Best move", "Ask the solver", advise), button("Give up", "End the trial, and see where you were", finish)];
document.getElementById("play-tools").append(reveal, ...whilePlaying, button("New start", "Begin another trial", begin));
document.getElementById("pad").append(
  ...AROUND.map((point, index) => {
    const move = data.moves.indexOf(point);
    return move < 0 ? make("span") : Object.assign(button(ARROWS[index], point, () => walk(move)), { ariaLabel: `Move ${point}` });
  }),
);
play.addEventListener("keydown", (event) => {
  const move = data.moves.findIndex((point) => KEYS[point].includes(event.key.toLowerCase()));
  if (move < 0 || hasModifier(event)) return;
  event.preventDefault();
  walk(move);
});
document.getElementById("to-walk").addEventListener("click", () => setTimeout(() => play.focus({ preventScroll: true })));
playMap.querySelector("title").textContent = "";
begin();
