// Keeps every line of play that is made on the page, so that nothing which takes its place can lose it.

import { whenChanged } from "../common/dom.js";
import { notify } from "../common/notice.js";
import { forGood } from "../common/storage.js";
import { counted } from "../common/words.js";
import { ask } from "./ask.js";
import { lineOf } from "./game.js";
import { open } from "./opening.js";
import { table, watch } from "./state.js";

const PREFIX = "game:";
const OPEN = "open"; // which of them was on the table last, in any tab

const unstored = new Map(); // what the browser had no room for, until the page closes

// All that is needed to list the game, and to put it on the table again. Its `time` is that of its last move.
export function snapshot() {
  const { record, text, time = Date.now(), board, puzzle, source, authors, recorded, isPlayedHere } = table.game;
  const { seats, shown, pace } = table;
  return { record, text, seats, shown, pace, board, about: { puzzle, source, authors, recorded, isPlayedHere }, time };
}

// The server describes it anew, since it may have been started again with other agents.
export function reopen({ record, seats, shown, pace, about, time }) {
  return open(async () => ({ game: { ...(await ask("describe", record)), ...about, time }, seats, shown, pace }));
}

export function keptGames() {
  const stored = forGood.keys(PREFIX).filter((key) => !unstored.has(key));
  const games = [...stored.map((key) => forGood.get(key)), ...unstored.values()];
  return games.filter(Boolean).sort((first, second) => second.time - first.time);
}

export function forgetGames() {
  for (const key of forGood.keys(PREFIX)) forGood.remove(key);
  forGood.remove(OPEN);
  unstored.clear();
}

const keyOf = ({ record }) => PREFIX + lineOf(record);
export const isStored = (game) => !unstored.has(keyOf(game));

// A line is stored under its own moves, so tabs cannot overwrite each other's. It replaces those that it continues.
function keep(game) {
  const [key, wasFull] = [keyOf(game), unstored.size > 0];
  const isShorter = (other) => other !== key && key.startsWith(other);
  for (const other of [...unstored.keys()].filter((other) => key.startsWith(other))) unstored.delete(other);
  if (forGood.set(key, game)) {
    for (const other of forGood.keys(PREFIX).filter(isShorter)) forGood.remove(other);
  } else if (!forGood.get(key)) {
    unstored.set(key, game);
    if (!wasFull) notify("This browser cannot keep games. Save yours before you leave.", { isError: true });
  }
}

export function offerWayBack(game) {
  const [moves, isError] = [counted(game.record.moves.length, "move"), !isStored(game)];
  const text = isError
    ? `This browser could not store the game of ${moves}. Save it from Earlier games before you leave.`
    : `${moves} kept in Earlier games.`;
  notify(text, { label: "Go back", action: () => reopen({ ...game, pace: "paused" }), isError });
}

const noteOpen = whenChanged((record, shown) => {
  const key = keyOf({ record });
  if (forGood.get(key)) forGood.set(OPEN, { key, shown, time: Date.now() });
});

// The kept `game` that this tab had open, or else any tab, at the place where it was, and at what `time`.
export function lastOpen(ofThisTab) {
  const isKept = ofThisTab && forGood.get(keyOf(ofThisTab));
  const { key, shown, time } = isKept
    ? { ...ofThisTab, key: keyOf(ofThisTab), time: Infinity }
    : (forGood.get(OPEN) ?? {});
  const [game, latest] = [forGood.get(key), keptGames()[0]];
  return game ? { game: { ...game, shown }, time } : { game: latest, time: latest?.time };
}

export function setUpShelf() {
  let before = null;
  let opened = null;
  watch(({ game }) => {
    const now = snapshot();
    if (now.record !== before?.record) {
      const isDropped = before?.record.moves.length && !lineOf(now.record).startsWith(lineOf(before.record));
      const isBranch = game.opened === opened; // a game from a file needs keeping only then
      if (isDropped && (before.about.isPlayedHere || isBranch)) {
        keep(before);
        if (!before.about.puzzle) offerWayBack(before);
      }
      if (game.isPlayedHere) keep(now);
    }
    noteOpen(now.record, now.shown);
    [before, opened] = [now, game.opened];
  });
  window.onbeforeunload = (event) => {
    if (unstored.size) event.preventDefault();
  };
}
