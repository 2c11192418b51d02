// Turns pointers and keys into the legal moves that the server listed.

import { $, make, makeSvg, whenChanged } from "../common/dom.js";
import { fill } from "../common/scene.js";
import { table, watch } from "../model/state.js";
import { canMove, play } from "../model/table.js";
import { breadth, distance, nearest } from "./geometry.js";

const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let targets = new Map(); // from an element to its legal move
let previewed = null;
let chosen = null; // the move that a press picked out, and that another will play
let place = null; // where the last preview was, for the next arrow key
let landing = null; // the event of the last press, since a browser moves a finger's click to the nearest target

function offer(view, isOpen) {
  const placed = isOpen ? view.legal.filter((legal) => legal.outline) : [];
  const element = ({ outline, move }) => makeSvg("polygon", { points: outline.join(" "), "data-move": move });
  targets = new Map(placed.map((legal) => [element(legal), legal]));
  $("targets").replaceChildren(...targets.keys());
  const marks = placed.flatMap((legal) => legal.marks);
  fill("marks", view, marks);
  choose(null);
}

function preview(legal) {
  previewed = legal;
  place = legal?.spot ?? place;
  fill("preview", table.view, legal?.preview ?? []);
}

// Previews a move, and gives buttons to the others of its group and to those with no place on the board.
function choose(legal) {
  chosen = legal;
  preview(legal);
  const hasButton = (other) => !other.outline || other === legal || (legal?.group && other.group === legal.group);
  const buttons = (canMove() ? table.view.legal.filter(hasButton) : []).map((other) => {
    const button = make("button", { className: other === legal ? "primary" : "" }, other.move);
    button.onclick = () => play(other.move);
    button.onfocus = button.onmouseenter = () => preview(other);
    return button;
  });
  $("choices").replaceChildren(...buttons);
  if (legal) $("choices").scrollIntoView({ block: "nearest" });
}

// A finger has no preview until it presses, and plays only what is previewed. On a move's target it means that move.
// Between the targets it means the previewed one, if it is on the middle of that, and otherwise the nearest.
function press(event) {
  const isMouse = (landing?.pointerType ?? "mouse") === "mouse";
  const under = !isMouse && targets.get(document.elementFromPoint(landing.clientX, landing.clientY));
  const legal = under || (!isMouse && chosen && isOnPreview(landing) ? chosen : targets.get(event.target));
  if (legal && (isMouse || (legal === chosen && legal === previewed))) play(legal.move);
  else if (targets.size) choose(legal ?? closeTo(pointOf(event)));
}

function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("board").getScreenCTM().inverse());
  return [x, y];
}

function isOnPreview(event) {
  const { x, y, width, height } = $("preview").getBBox();
  return distance(pointOf(event), [x + width / 2, y + height / 2]) < Math.min(width, height) / 3;
}

function closeTo(point) {
  const legal = nearest([...targets.values()], point);
  return distance(legal.spot, point) < breadth(legal) ? legal : null;
}

function type(event) {
  const all = [...targets.values()];
  if (!all.length || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in ARROW_KEYS) {
    const from = place ?? table.view.size.map((side) => side / 2);
    preview(nearest(all, from, previewed && ARROW_KEYS[event.key]) ?? previewed);
  } else if (event.key === " ") {
    preview(all.at((all.indexOf(previewed) + (event.shiftKey ? -1 : 1)) % all.length));
  } else if (event.key === "Enter" && previewed) {
    play(previewed.move);
  } else {
    return;
  }
  event.preventDefault();
  $("announcer").textContent = previewed?.move ?? "";
}

export function setUpBoard() {
  $("board").onpointerdown = (event) => {
    landing = event;
  };
  $("targets").onpointerover = $("targets").onpointerleave = (event) => {
    if (event.pointerType === "mouse") preview(targets.get(event.target) ?? chosen);
  };
  $("board").onclick = press;
  $("board").onkeydown = type;
  const update = whenChanged(offer);
  watch(({ view }) => update(view, canMove()));
}
