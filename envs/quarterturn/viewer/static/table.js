// The game on the table, and what moves it on. Every other part of the page watches this one.

import { ask, attempts, sleep } from "./ask.js";
import { hasPlayed, isPerson, upTo, withMove } from "./game.js";
import { complain, dismiss } from "./notice.js";
import { showScene } from "./scene.js";
import { viewOf } from "./views.js";

const BEAT = 350; // milliseconds between moves that nobody clicked for

export const table = {
  game: null,
  seats: [], // who plays each
  view: null, // of the position on the screen
  shown: 0, // how many of the record's moves that position has
  wanted: 0, // the same, for the position that is on its way
  pace: "playing", // agents move by themselves; "replaying" also repeats people's moves; or "paused"
  state: "busy", // with a new position; "thinking" about the next move; or "ready" for a person
};

const watchers = [];
const nextStep = attempts();
const nextGame = attempts();

export const watch = (watcher) => watchers.push(watcher);
export const isAtEnd = () => table.shown === table.game.record.moves.length;
export const canMove = () => table.state === "ready" && isPerson(table.seats[table.view.mover]);
export const shownRecord = () => upTo(table.game, table.shown);

// Whether the next move comes from the record, and not from an agent that has since taken the mover's seat.
export function recordGoesOn() {
  const player = table.seats[table.view.mover];
  return !isAtEnd() && (isPerson(player) || hasPlayed(table.game.record, table.view.mover, player));
}

function change(changes) {
  Object.assign(table, changes);
  document.body.dataset.state = table.state;
  if (table.view) for (const watcher of watchers) watcher(table);
}

// Shows a position, and says whether it did. The `changes` are made only if the server accepts it.
async function show(count, changes = {}, isAnimated = false) {
  const isCurrent = nextStep();
  change({ state: "busy", wanted: count });
  try {
    let game = changes.game ?? table.game;
    const view = await viewOf(upTo(game, count), isAnimated, isCurrent);
    if (!isCurrent()) return false;
    if (changes.game && count && count === game.record.moves.length) {
      const moves = game.record.moves.with(-1, view.last.move); // in its usual spelling
      game = { ...game, record: { ...game.record, moves }, text: view.text };
    }
    change({ ...changes, game, view, shown: count });
    await showScene(view);
    if (isCurrent()) carryOn();
    return true;
  } catch (error) {
    if (isCurrent()) stop(error);
    return false;
  }
}

// After an outage it takes up its pace again, unless a person has done something else meanwhile.
async function stop(error) {
  const { pace } = table;
  const isOver = complain(error);
  if (!table.view) return;
  setPace("paused", { wanted: table.shown, state: "ready" });
  const isUntouched = nextStep();
  await isOver;
  if (error.isOutage && isUntouched()) setPace(pace);
}

async function carryOn() {
  const isCurrent = nextStep();
  const { seats, view, shown, pace } = table;
  const player = seats[view.mover];
  const isPersonsTurn = isPerson(player) && (isAtEnd() || pace === "playing");
  const waits = pace === "paused" || view.mover === null || isPersonsTurn;
  change({ state: waits ? "ready" : "thinking" });
  if (waits) return;
  try {
    const beat = sleep(isPerson(seats[view.last?.seat]) && pace === "playing" ? 0 : BEAT);
    const asking = !recordGoesOn() && ask("act", { ...shownRecord(), agent: player }, isCurrent);
    const [answer] = await Promise.all([asking, beat]);
    if (isCurrent()) await (answer ? append(answer.move) : show(shown + 1, {}, true));
  } catch (error) {
    if (isCurrent()) stop(error);
  }
}

function append(move) {
  const { game, shown, view, seats } = table;
  return show(shown + 1, { game: withMove(game, shown, move, view.mover, seats) }, true);
}

// A person's move. The one that the record has next keeps the rest of the record.
export function play(move) {
  if (!canMove()) return;
  dismiss();
  table.pace = "playing";
  const isRecorded = move.toLowerCase() === table.game.record.moves[table.shown]?.toLowerCase();
  if (isRecorded) show(table.shown + 1, {}, true);
  else append(move);
}

export function goTo(count) {
  if (count < 0 || count > table.game.record.moves.length) return;
  table.pace = "paused";
  show(count, {}, count === table.shown + 1);
}

export function setPace(pace, changes = {}) {
  change({ pace, ...changes });
  if (table.state !== "busy") carryOn();
}

// Puts another game on the table. `find` gives its { game, seats, shown, pace }, or nothing if it is no longer wanted.
// A slow one gives way to any that is asked for later.
// The game is marked as `opened`, which its later moves keep, so that watchers can tell one game from the next.
export async function open(find) {
  const isWanted = nextGame();
  dismiss();
  try {
    const found = await find();
    if (!found || !isWanted()) return false;
    const { shown = 0, pace = "playing", game, seats } = found;
    return await show(shown, { game: { ...game, opened: Symbol() }, seats, pace });
  } catch (error) {
    if (isWanted()) complain(error);
    return false;
  }
}
