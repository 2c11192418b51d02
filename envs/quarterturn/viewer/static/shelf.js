// Keeps every line of play that is made on the page, so that nothing which takes its place can lose it.

import { ask } from "./ask.js";
import { isPerson, lineOf, RECORDED } from "./game.js";
import { notify } from "./notice.js";
import { forGood } from "./storage.js";
import { open, table, watch } from "./table.js";
import { counted } from "./words.js";

const PREFIX = "game:";

const unstored = new Map(); // what the browser had no room for, until the page closes

// All that is needed to put the game on the table again.
export function snapshot() {
  const { record, text, puzzle, source, isPlayedHere } = table.game;
  const { seats, shown, pace } = table;
  return { record, text, seats, shown, pace, about: { puzzle, source, isPlayedHere }, time: Date.now() };
}

// The server describes it anew, since it may have been started again with other agents.
export function reopen({ record, seats, shown, pace, about }) {
  return open(async () => {
    const game = { ...(await ask("describe", record)), ...about };
    const seated = seats.map((name) =>
      isPerson(name) || game.agents.includes(name) || !record.agents ? name : RECORDED,
    );
    return { game, seats: seated, shown, pace };
  });
}

export function keptGames() {
  const games = [...forGood.keys(PREFIX).map((key) => forGood.get(key)), ...unstored.values()];
  return games.filter(Boolean).sort((first, second) => second.time - first.time);
}

export function forgetGames() {
  for (const key of forGood.keys(PREFIX)) forGood.remove(key);
  unstored.clear();
}

// A line is stored under its own moves, so tabs cannot overwrite each other's. It replaces those that it continues.
function keep(game) {
  const key = PREFIX + lineOf(game.record);
  const isShorter = (other) => other !== key && key.startsWith(other);
  if (forGood.set(key, game)) {
    for (const other of forGood.keys(PREFIX).filter(isShorter)) forGood.remove(other);
    return;
  }
  if (!unstored.size) notify("This browser cannot keep games. Save yours before you leave.", { isError: true });
  for (const other of [...unstored.keys()].filter(isShorter)) unstored.delete(other);
  unstored.set(key, game);
}

export function offerWayBack(game) {
  const text = `${counted(game.record.moves.length, "move")} kept in Earlier games.`;
  notify(text, { label: "Go back", action: () => reopen({ ...game, pace: "paused" }) });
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
    [before, opened] = [now, game.opened];
  });
  window.onbeforeunload = (event) => {
    if (unstored.size) event.preventDefault();
  };
}
