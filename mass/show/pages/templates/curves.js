// Picking out one agent's curves from among the rest.
let picked = null;

function pickOut(agent) {
  for (const each of all("[data-agent]")) {
    each.classList.toggle("dimmed", agent !== null && each.dataset.agent !== agent);
  }
}

for (const chip of all(".agents button")) {
  chip.addEventListener("pointerenter", (event) => event.pointerType === "mouse" && pickOut(chip.value));
  chip.addEventListener("pointerleave", () => pickOut(picked));
  chip.addEventListener("click", () => pick(picked === chip.value ? null : chip.value));
}
addEventListener("keydown", (event) => event.key === "Escape" && pick(null));

function pick(agent) {
  picked = agent;
  for (const chip of all(".agents button")) chip.setAttribute("aria-pressed", chip.value === agent);
  pickOut(agent);
}
