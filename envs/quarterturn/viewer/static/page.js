// Sets up the parts of the page, and puts the first game on the table.

import { setUpAdvice } from "./advice.js";
import { ask } from "./ask.js";
import { setUpBoard } from "./board.js";
import { setUpControls } from "./controls.js";
import { setUpEarlier } from "./earlier.js";
import { setUpExact } from "./exact.js";
import { setUpFiles } from "./files.js";
import { setUpGuide } from "./guide.js";
import { setUpMoves } from "./moves.js";
import { setUpNetwork } from "./network.js";
import { setUpNewGame } from "./new_game.js";
import { complain } from "./notice.js";
import { setUpPuzzles } from "./puzzles.js";
import { setUpSeating } from "./seating.js";
import { setUpSeats } from "./seats.js";
import { keptGames, offerWayBack, reopen, setUpShelf, snapshot } from "./shelf.js";
import { setUpStatus } from "./status.js";
import { forThisTab } from "./storage.js";
import { open, watch } from "./table.js";

async function begin(setup) {
  // A reload keeps the game, unless the server was started again and asked for another.
  const { game, options } = setup.first.record;
  const command = JSON.stringify([game, options, setup.position, setup.seats]);
  const last = forThisTab.get("table");
  const isSameCommand = last?.command === command;

  setUpSeating(setup, isSameCommand);
  const parts = [setUpShelf, setUpStatus, setUpBoard, setUpSeats, setUpMoves, setUpControls, setUpAdvice];
  parts.push(setUpNetwork, setUpExact, setUpFiles, setUpEarlier, setUpGuide, setUpNewGame, setUpPuzzles);
  for (const setUp of parts) setUp(setup);
  watch(() => {
    forThisTab.set("table", { command, ...snapshot() });
    for (const part of document.querySelectorAll("[inert]")) part.inert = false; // until there was a game
  });

  if (isSameCommand && (await reopen(last))) return;
  const [latest] = keptGames();
  if ((await open(() => ({ game: setup.first, seats: setup.seats }))) && latest) offerWayBack(latest);
}

ask("setup").then(begin).catch(complain);
