// Paints the shapes that the server sent.

import { $, makeSvg } from "./dom.js";
import { sleep } from "./time.js";

let latest; // view
let playing; // its frames
let painted = []; // a key for each shape on the screen

// Plays a view's frames, until another view takes its place.
export function showScene(view) {
  if (view !== latest) playing = playFrames(view);
  return playing;
}

async function playFrames(view) {
  latest = view;
  $("board").toggleAttribute("hidden", !view.frames);
  $("diagram").hidden = Boolean(view.frames);
  $("diagram").textContent = view.diagram ?? "";
  if (!view.frames) return;
  const attributes = { ...view.style, viewBox: `0 0 ${view.size.join(" ")}` };
  for (const [name, value] of Object.entries(attributes)) $("board").setAttribute(name, value);
  const keys = view.shapes.map((shape) => JSON.stringify(shape));
  const start = performance.now();
  const last = view.frames.length - 1;
  while (view === latest) {
    const frame = Math.min(last, Math.floor(((performance.now() - start) * view.rate) / 1000));
    paint(view.frames[frame], view.shapes, keys);
    if (frame === last) return;
    await sleep(500 / view.rate);
  }
}

// Fills a layer above the scene with some of a view's shapes.
export function fill(layer, view, numbers) {
  $(layer).replaceChildren(...[...new Set(numbers)].map((number) => makeSvg(...view.shapes[number])));
}

// Frames share most of their shapes, so only the others are replaced.
function paint(frame, shapes, keys) {
  const elements = [...$("scene").children];
  frame.forEach((number, index) => {
    if (painted[index] === keys[number]) return;
    const element = makeSvg(...shapes[number]);
    if (index < elements.length) elements[index].replaceWith(element);
    else $("scene").append(element);
  });
  for (const element of elements.slice(frame.length)) element.remove();
  painted = frame.map((number) => keys[number]);
}
