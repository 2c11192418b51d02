// The buttons and keys that go back and forth in a game, and the box for a typed move.

import { $, whenChanged } from "../common/dom.js";
import { dismiss } from "../common/notice.js";
import { isPerson } from "../model/game.js";
import { whenOpen } from "../model/opening.js";
import { table, watch } from "../model/state.js";
import { canMove, go, goTo, isAtEnd, play } from "../model/table.js";

// Undo and redo pass over agents' moves, to where a person is to move. Neither drops a move.
function undone({ game, seats, shown }) {
  const own = game.movers.slice(0, shown).findLastIndex((mover) => isPerson(seats[mover]));
  return own < 0 ? shown - 1 : own;
}

function redone({ game, seats, shown }) {
  if (!seats.some(isPerson)) return shown + 1;
  const own = game.movers.findIndex((mover, index) => index > shown && isPerson(seats[mover]));
  return own < 0 ? game.movers.length : own;
}

const STEPS = {
  first: () => 0,
  back: ({ shown }) => shown - 1,
  forward: ({ shown }) => shown + 1,
  last: ({ game }) => game.movers.length,
  undo: undone,
  redo: redone,
};

function step(id) {
  const { wanted } = table;
  const mayOweReply = id === "redo" && wanted.seats.some(isPerson);
  dismiss();
  goTo(STEPS[id](wanted), mayOweReply ? "playing" : "paused");
}

// Which button a key stands for. Fields keep the keys that edit their text, and menus Home and End.
function buttonFor({ key, ctrlKey, metaKey, shiftKey, altKey, target }) {
  if (altKey || document.querySelector("dialog[open]")) return undefined;
  const isEditing = target.matches("input:not([type=checkbox])") && target.value !== "";
  if (ctrlKey || metaKey)
    return isEditing ? undefined : { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
  const ends = isEditing || target.closest("select") ? {} : { Home: "first", End: "last" };
  return { PageUp: "back", PageDown: "forward", ...ends }[key];
}

const isRunning = () => table.wanted.pace !== "paused" && table.state !== "ready";

function showControls({ view, wanted, seats, awaited }) {
  $("undo").disabled = $("first").disabled = $("back").disabled = !awaited && wanted.shown === 0;
  $("redo").disabled = $("forward").disabled = $("last").disabled = !awaited && isAtEnd(wanted);
  $("run").disabled = !awaited && isAtEnd() && (view.mover === null || isPerson(seats[view.mover]));
  $("run").textContent = isRunning() && !$("run").disabled ? "Pause" : "Play";
  $("submit-move").disabled = !canMove();
  $("move").placeholder = view.legal.length ? `Type a move, such as ${view.legal[0].move}` : "";
}

export function setUpControls() {
  for (const id of Object.keys(STEPS)) $(id).onclick = () => whenOpen(() => step(id));
  document.onkeydown = (event) => {
    const id = buttonFor(event);
    if (!id || !table.view) return;
    event.preventDefault();
    whenOpen(() => step(id));
  };
  $("run").onclick = () => {
    dismiss();
    if (isRunning()) go({ pace: "paused" });
    else whenOpen(() => go({ pace: isAtEnd(table.wanted) ? "playing" : "replaying" }));
  };

  let submitted = null;
  const clearSubmitted = () => {
    if ($("move").value === submitted) $("typed").reset();
    submitted = null;
  };
  $("typed").onsubmit = async (event) => {
    event.preventDefault();
    if (!canMove() || !$("move").value.trim()) return;
    submitted = $("move").value;
    if (await play(submitted.trim())) clearSubmitted();
  };
  // A move that was refused belongs to its position, and what was only typed to its game.
  const [onView, onGame] = [clearSubmitted, () => $("typed").reset()].map(whenChanged);
  watch(({ game, view }) => {
    onView(view);
    onGame(game.opened);
    showControls(table);
  });
}
