// A trial in the maze, the belief of an agent that sees only its percepts, and that agent's best moves.
// A state is an empty cell's place in `model.position`, and food and enemies follow those.
const model = data.model;
const LEAST_OVERLAP = model.isNoisy ? 0.5 : 1 - 1e-10; // of a listed belief, for its advice to count
const NEGLIGIBLE = 1e-12;
const LONGEST_WALK = 10 * model.successor.length + 1000;
const MOST_WALKS = 1000;
const MOST_WORK = 2e6; // states updated, in a sample of walks

const cellOf = (state) => model.position[state];
const isEnd = (state) => state >= model.successor.length;
const isFood = (state) => model.isFood[state - model.successor.length] === true;
const total = (numbers) => [...numbers].reduce((sum, each) => sum + each, 0);
const pick = (items) => items[Math.floor(Math.random() * items.length)];

function draw(chances) {
  let mark = Math.random();
  const index = chances.findIndex((chance) => (mark -= chance) < 0);
  return index < 0 ? chances.findLastIndex(Boolean) : index;
}

function observe(state) {
  const misread = (symbol) => pick(model.symbols.filter((other) => other !== symbol));
  return [...perceptAt(cellOf(state))].map((symbol) => (Math.random() < model.misreading ? misread(symbol) : symbol)).join("");
}

function likelihood(percept, state) {
  const truth = perceptAt(cellOf(state));
  if (!model.misreading) return Number(truth === percept);
  const ofEachOther = model.misreading / (model.symbols.length - 1);
  return [...truth].reduce((chance, symbol, index) => chance * (symbol === percept[index] ? 1 - model.misreading : ofEachOther), 1);
}

// A belief maps states to probabilities. This is Bayes' rule.
function conditioned(prior, percept) {
  const joint = [...prior].map(([state, chance]) => [state, chance * likelihood(percept, state)]);
  const sum = total(joint.map(([, chance]) => chance));
  return new Map(joint.filter(([, chance]) => chance > NEGLIGIBLE * sum).map(([state, chance]) => [state, chance / sum]));
}

function predicted(belief, move) {
  const arrivals = new Map();
  for (const [state, chance] of belief) {
    model.successor[state].forEach((there, made) => {
      const slip = model.slips[move][made];
      if (slip && !isEnd(there)) arrivals.set(there, (arrivals.get(there) ?? 0) + chance * slip);
    });
  }
  return arrivals;
}

class Trial {
  constructor(start) {
    this.start = this.state = start;
    this.steps = [];
    this.see(new Map(model.starts.map((state) => [state, 1])));
  }

  see(prior) {
    this.percept = observe(this.state);
    this.belief = conditioned(prior, this.percept);
  }

  step(move) {
    const made = draw(model.slips[move]);
    const to = model.successor[this.state][made];
    this.steps.push({ from: this.state, to, move, made });
    this.state = to;
    if (!isEnd(to)) this.see(predicted(this.belief, move));
  }
}

// The solver's advice, under each state to which its belief gives a chance.
const adviceByState = new Map();
for (const [states, weights, moves, isProven] of model.advice) {
  const sum = total(weights);
  const advice = { states, chances: weights.map((weight) => weight / sum), moves, standing: isProven ? "proven" : "found" };
  for (const state of states) (adviceByState.get(state) ?? adviceByState.set(state, []).get(state)).push(advice);
}

// From the likeliest state. Of equals, the nearest to food comes first.
function byChance(belief) {
  const order = ([one, chance], [other, itsChance]) =>
    (Math.abs(chance - itsChance) > NEGLIGIBLE ? itsChance - chance : distance[cellOf(one)] - distance[cellOf(other)]);
  return [...belief].sort(order);
}

// That for the listed belief which overlaps this one most, or else a shortest route from the likeliest cell.
function adviceFor(belief) {
  const [[likeliest]] = byChance(belief);
  const isSure = belief.size === 1 && !model.isNoisy;
  let nearest = { moves: bestMovesAt(cellOf(likeliest)), standing: isSure ? "proven" : "guessed" };
  let most = LEAST_OVERLAP;
  for (const advice of adviceByState.get(likeliest) ?? []) {
    const overlap = advice.states.reduce((sum, state, index) => sum + Math.min(advice.chances[index], belief.get(state) ?? 0), 0);
    if (overlap > most) [nearest, most] = [advice, overlap];
  }
  return nearest;
}

// Trials of an agent that always takes the advice: one, or under noise a sample.
function advisedTrials(start) {
  const trials = [];
  const standings = new Set();
  let work = 0;
  do {
    const trial = new Trial(start);
    while (!isEnd(trial.state) && trial.steps.length < LONGEST_WALK) {
      const { moves, standing } = adviceFor(trial.belief);
      standings.add(standing);
      work += 10 + trial.belief.size * data.moves.length;
      trial.step(moves[0]);
    }
    trials.push(trial);
  } while (model.isNoisy && trials.length < MOST_WALKS && (work < MOST_WORK || trials.length < 2));
  return { trials, standings };
}
