// The buttons and keys that go back and forth in a game, and the box for a typed move.

import { $, whenChanged } from "./dom.js";
import { isPerson } from "./game.js";
import { dismiss } from "./notice.js";
import { canMove, goTo, isAtEnd, play, recordGoesOn, setPace, table, watch } from "./table.js";

const length = () => table.game.record.moves.length;
const isPersons = (mover) => isPerson(table.seats[mover]);

// Undo and redo pass over agents' moves, to where a person is to move. Neither drops a move.
function undone() {
  const own = table.game.movers.slice(0, table.wanted).findLastIndex(isPersons);
  return own < 0 ? table.wanted - 1 : own;
}

function redone() {
  if (!table.seats.some(isPerson)) return table.wanted + 1;
  const own = table.game.movers.findIndex((mover, index) => index > table.wanted && isPersons(mover));
  return own < 0 ? length() : own;
}

const STEPS = {
  first: () => 0,
  back: () => table.wanted - 1,
  forward: () => table.wanted + 1,
  last: length,
  undo: undone,
  redo: redone,
};

function step(id) {
  dismiss();
  goTo(STEPS[id]());
  if (id === "redo" && table.seats.some(isPerson)) setPace("playing"); // an agent may still owe its reply
}

// Which button a key stands for. Fields keep the keys that edit their text.
function buttonFor({ key, ctrlKey, metaKey, shiftKey, altKey, target }) {
  if (altKey || target.closest("dialog")) return undefined;
  const isEditing = target.matches("input:not([type=checkbox])") && target.value !== "";
  if (ctrlKey || metaKey)
    return isEditing ? undefined : { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
  return { PageUp: "back", PageDown: "forward", ...(isEditing ? {} : { Home: "first", End: "last" }) }[key];
}

const isRunning = () => table.pace !== "paused" && table.state !== "ready";

function showControls({ view, shown, seats }) {
  $("undo").disabled = $("first").disabled = $("back").disabled = shown === 0;
  $("redo").disabled = $("forward").disabled = $("last").disabled = isAtEnd();
  $("run").disabled = isAtEnd() && (view.mover === null || isPerson(seats[view.mover]));
  $("run").textContent = isRunning() && !$("run").disabled ? "Pause" : "Play";
  $("submit-move").disabled = !canMove();
  $("move").placeholder = view.legal.length ? `Type a move, such as ${view.legal[0].move}` : "";
}

export function setUpControls() {
  for (const id of Object.keys(STEPS)) $(id).onclick = () => step(id);
  document.onkeydown = (event) => {
    const id = buttonFor(event);
    if (!id || !table.view) return;
    event.preventDefault();
    step(id);
  };
  $("run").onclick = () => {
    dismiss();
    setPace(isRunning() ? "paused" : recordGoesOn() ? "replaying" : "playing");
  };

  let submitted = null;
  $("typed").onsubmit = (event) => {
    event.preventDefault();
    if (!canMove() || !$("move").value.trim()) return;
    submitted = $("move").value;
    play(submitted.trim());
  };
  // What was submitted belongs to its position, and what was only typed to its game.
  const clearSubmitted = whenChanged(() => {
    if ($("move").value === submitted) $("typed").reset();
    submitted = null;
  });
  const clearTyped = whenChanged(() => $("typed").reset());
  watch(({ game, view }) => {
    clearSubmitted(view);
    clearTyped(game.opened);
    showControls(table);
  });
}
