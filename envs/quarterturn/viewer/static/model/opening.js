// Puts another game on the table.

import { showBoard } from "../common/dom.js";
import { complain, dismiss } from "../common/notice.js";
import { attempts } from "../common/time.js";
import { server } from "./ask.js";
import { change, table } from "./state.js";
import { go } from "./table.js";

const nextGame = attempts();

let queued = []; // commands for the game that is awaited

// A command that is given while another game is on its way is meant for that one.
export function whenOpen(command) {
  if (table.awaited) queued.push(command);
  else command();
}

// Says whether it did. `find` gives the { game, seats, shown, pace }. It waits out an outage, but gives way to a later game.
export async function open(find, awaited = {}) {
  const isWanted = nextGame();
  queued = [];
  dismiss();
  showBoard();
  change({ awaited });
  let isOpen = await tryToOpen(find, isWanted);
  while (!isOpen && server.isDown && isWanted()) {
    await new Promise((resolve) => server.addEventListener("back", resolve, { once: true }));
    isOpen = isWanted() && (await tryToOpen(find, isWanted));
  }
  if (!isWanted()) return isOpen;
  change({ awaited: null });
  if (!isOpen) return false;
  for (const command of queued.splice(0)) command();
  return true;
}

// The game is marked as `opened`, which its later moves keep, so that watchers can tell one game from the next.
async function tryToOpen(find, isWanted) {
  const opened = Symbol();
  try {
    const { shown = 0, pace = "playing", game, seats } = await find();
    if (isWanted()) await go({ game: { ...game, opened }, seats, shown, pace });
  } catch (error) {
    if (isWanted()) complain(error);
  }
  return table.wanted?.game?.opened === opened;
}
