// Buttons, and saving what a page shows as files.
const SVG = "http://www.w3.org/2000/svg";
const MOST_PIXELS = 16e6; // Phones refuse a larger canvas.
const LONGEST_SIDE = 16384;

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function makeSvg(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function button(text, title, act) {
  return make("button", { type: "button", textContent: text, title, onclick: act });
}

function toolbar(...parts) {
  const bar = make("p", { className: "tools" });
  bar.append(...parts);
  return bar;
}

// A remark that is shown only while the viewport is too narrow for what it holds.
function scrollHint(viewport) {
  const hint = make("span", { className: "more", textContent: "Scroll sideways for the rest." });
  const observer = new ResizeObserver(() => (hint.hidden = viewport.scrollWidth <= viewport.clientWidth + 1));
  for (const each of [viewport, viewport.firstElementChild]) observer.observe(each);
  return hint;
}

function download(blob, name, extension) {
  const stem = `${document.querySelector("h1").textContent.slice(0, 60)}-${name}`;
  const safe = stem.replace(/[^\p{L}\p{N}.]+/gu, "-").replace(/^[-.]+|[-.]+$/g, "");
  const href = URL.createObjectURL(blob);
  make("a", { href, download: `${safe}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const svgSource = (svg) => new XMLSerializer().serializeToString(svg);

// At three pixels to the screen's one, which prints well, or as many as a canvas can hold.
async function pngOf(svg) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svgSource(svg))}` });
  await image.decode();
  const { naturalWidth: width, naturalHeight: height } = image;
  const scale = Math.min(3, Math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / Math.max(width, height));
  const canvas = make("canvas", { width: Math.max(1, scale * width), height: Math.max(1, scale * height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// `drawing` and `name` are functions, since what is saved may depend on what is chosen by then.
function pictureButtons(drawing, name) {
  const svgBlob = () => new Blob([svgSource(drawing())], { type: "image/svg+xml" });
  return [
    button("SVG", "Save as SVG", () => download(svgBlob(), name(), "svg")),
    button("PNG", "Save as PNG", async () => download(await pngOf(drawing()), name(), "png")),
  ];
}
