// Enlarging and saving each figure.
const ZOOM_STEP = 1.5;
const MOST_ZOOM = 16;
const LEAST_SCALE = 0.7; // on a phone, below which text is too small to read
const LEAST_CELL = 16; // pixels

function setUpFigure(figure) {
  const viewport = figure.querySelector(".viewport");
  const svg = viewport.querySelector("svg");
  const original = svg.cloneNode(true); // before anything is pointed at
  for (const link of all("a", original)) link.replaceWith(...link.childNodes);
  const natural = svg.width.baseVal.value;
  figure.style.setProperty("--natural", `${natural}px`);
  const forCells = Math.min(1, LEAST_CELL / (figure.dataset.side ?? Infinity));
  figure.style.setProperty("--legible", Math.max(LEAST_SCALE, forCells));

  function zoom(factor) {
    const before = svg.getBoundingClientRect().width;
    const middle = (viewport.scrollLeft + viewport.clientWidth / 2) / before;
    const least = Math.min(natural, figure.parentElement.clientWidth);
    const width = Math.max(least, Math.min(before * factor, MOST_ZOOM * natural));
    figure.style.setProperty("--zoomed", `${width}px`);
    figure.classList.add("zoomed");
    viewport.scrollLeft = middle * width - viewport.clientWidth / 2;
  }

  viewport.after(
    toolbar(
      button("+", "Enlarge", () => zoom(ZOOM_STEP)),
      button("−", "Reduce", () => zoom(1 / ZOOM_STEP)),
      "Save as",
      ...pictureButtons(() => original, () => figure.dataset.name),
      scrollHint(viewport),
    ),
  );
}

all("figure").forEach(setUpFigure);
