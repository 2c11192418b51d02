// Shows the shapes that the server sent, and turns pointers and keys into the moves that it listed.

import { $, make } from "./dom.js";

const FINGER = 30; // pixels; a narrower target is chosen by one tap and played by a second
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function svgElement([tag, attributes, text]) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text ?? "";
  return element;
}

function middle({ outline }) {
  return [0, 1].map((axis) => outline.reduce((sum, point) => sum + point[axis], 0) / outline.length);
}

export class Board {
  #onMove;
  #view;
  #painted = []; // a key for each shape on the screen
  #targets = new Map(); // from an element to its legal move
  #selected = null;
  #place = null; // where the last selection was, for the next arrow key
  #pointer = "mouse";

  constructor(onMove) {
    this.#onMove = onMove;
    const targets = $("targets");
    targets.onpointerdown = (event) => (this.#pointer = event.pointerType);
    targets.onpointerover = targets.onpointerleave = (event) => {
      if (event.pointerType !== "touch") this.#select(this.#targets.get(event.target));
    };
    targets.onclick = (event) => this.#press(event.target);
    $("board").onkeydown = (event) => this.#key(event);
  }

  // Plays a view's frames, for as long as `isCurrent` holds.
  async show(view, isCurrent) {
    this.withdraw();
    this.#view = view;
    $("board").toggleAttribute("hidden", !view.frames);
    $("diagram").hidden = Boolean(view.frames);
    $("diagram").textContent = view.diagram ?? "";
    if (!view.frames) return;
    const attributes = { ...view.style, viewBox: `0 0 ${view.size.join(" ")}` };
    for (const [name, value] of Object.entries(attributes)) $("board").setAttribute(name, value);
    const keys = view.shapes.map((shape) => JSON.stringify(shape));
    const start = performance.now();
    const last = view.frames.length - 1;
    while (isCurrent()) {
      const frame = Math.min(last, Math.floor(((performance.now() - start) * view.rate) / 1000));
      this.#paint(view.frames[frame], keys);
      if (frame === last) return;
      await new Promise((resolve) => setTimeout(resolve, 500 / view.rate));
    }
  }

  // Lets a person choose among the legal moves.
  offer() {
    this.withdraw();
    const placed = this.#view.legal.filter((legal) => legal.outline);
    for (const legal of placed) {
      this.#targets.set(svgElement(["polygon", { points: legal.outline.join(" "), "data-move": legal.move }]), legal);
    }
    $("targets").replaceChildren(...this.#targets.keys());
    this.#fill("marks", new Set(placed.flatMap((legal) => legal.marks)));
    this.#offerButtons([]);
  }

  withdraw() {
    for (const layer of ["marks", "advice", "preview", "targets", "choices"]) $(layer).replaceChildren();
    this.#targets.clear();
    this.#selected = null;
  }

  // Outlines these moves, and shows the first as if it were played.
  advise(moves) {
    for (const [element, legal] of this.#targets) element.classList.toggle("advised", moves.includes(legal.move));
    this.#fill("advice", this.#view.legal.find((legal) => legal.move === moves[0])?.preview ?? []);
  }

  #paint(frame, keys) {
    const scene = $("scene");
    const elements = [...scene.children];
    frame.forEach((shape, index) => {
      if (this.#painted[index] === keys[shape]) return;
      const element = svgElement(this.#view.shapes[shape]);
      if (index < elements.length) elements[index].replaceWith(element);
      else scene.append(element);
    });
    for (const element of elements.slice(frame.length)) element.remove();
    this.#painted = frame.map((shape) => keys[shape]);
  }

  #fill(layer, shapes) {
    $(layer).replaceChildren(...[...shapes].map((shape) => svgElement(this.#view.shapes[shape])));
  }

  #offerButtons(group) {
    const moves = [...group, ...this.#view.legal.filter((legal) => !legal.outline)];
    const buttons = moves.map(({ move }) => make("button", { textContent: move, onclick: () => this.#onMove(move) }));
    if (group.length) buttons[group.indexOf(this.#selected)].className = "primary";
    $("choices").replaceChildren(...buttons);
  }

  #select(legal) {
    this.#selected = legal;
    if (legal) this.#place = middle(legal);
    this.#fill("preview", legal?.preview ?? []);
  }

  #press(element) {
    const legal = this.#targets.get(element);
    if (!legal) return;
    const { width, height } = element.getBoundingClientRect();
    if (this.#pointer !== "touch" || legal === this.#selected || Math.min(width, height) >= FINGER) {
      this.#onMove(legal.move);
      return;
    }
    this.#select(legal);
    this.#offerButtons(legal.group ? this.#view.legal.filter(({ group }) => group === legal.group) : [legal]);
  }

  #key(event) {
    const all = [...this.#targets.values()];
    if (!all.length || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROW_KEYS) {
      this.#select(this.#nearest(all, this.#selected && ARROW_KEYS[event.key]) ?? this.#selected);
    } else if (event.key === " ") {
      this.#select(all[(all.indexOf(this.#selected) + (event.shiftKey ? all.length - 1 : 1)) % all.length]);
    } else if (event.key === "Enter" && this.#selected) {
      this.#onMove(this.#selected.move);
    } else {
      return;
    }
    event.preventDefault();
    $("announcer").textContent = this.#selected?.move ?? "";
  }

  // The closest move to the last selection, in one direction or in any.
  #nearest(all, way) {
    const [x, y] = this.#place ?? this.#view.size.map((side) => side / 2);
    const cost = (legal) => {
      const [left, top] = middle(legal);
      if (!way) return Math.hypot(left - x, top - y);
      const ahead = (left - x) * way[0] + (top - y) * way[1];
      const aside = Math.abs((left - x) * way[1] - (top - y) * way[0]);
      return ahead > 0.5 ? ahead + 0.8 * aside + (aside > 2 * ahead ? 1e4 : 0) : Infinity;
    };
    const best = all.reduce((first, second) => (cost(second) < cost(first) ? second : first));
    return cost(best) < Infinity ? best : null;
  }
}
