// Sets up the parts of the page, and puts the first game on the table.

import { setUpAdvice } from "./board/advice.js";
import { setUpBoard } from "./board/board.js";
import { setUpStatus } from "./board/status.js";
import { setUpTags } from "./board/tags.js";
import { complain } from "./common/notice.js";
import { forThisTab } from "./common/storage.js";
import { setUpEarlier } from "./dialogs/earlier.js";
import { setUpGuide } from "./dialogs/guide.js";
import { setUpNewGame } from "./dialogs/new_game.js";
import { setUpPuzzles } from "./dialogs/puzzles.js";
import { ask, keepInTouch } from "./model/ask.js";
import { offerLastVisit } from "./model/file.js";
import { open } from "./model/opening.js";
import { setUpSeating } from "./model/seating.js";
import { lastOpen, offerWayBack, reopen, setUpShelf, snapshot } from "./model/shelf.js";
import { watch } from "./model/state.js";
import { setUpControls } from "./panels/controls.js";
import { setUpExact } from "./panels/exact.js";
import { setUpFiles } from "./panels/files.js";
import { setUpMoves } from "./panels/moves.js";
import { setUpNetwork } from "./panels/network.js";
import { setUpPosition } from "./panels/position.js";
import { setUpSeats } from "./panels/seats.js";
import { setUpWorst } from "./panels/worst.js";

async function begin(setup) {
  const { game, options } = setup.first.record;
  const command = JSON.stringify([game, options, setup.position, setup.seats]);
  const last = forThisTab.get("table");
  const isSameCommand = last?.command === command;

  setUpSeating(setup, isSameCommand);
  const parts = [setUpShelf, setUpStatus, setUpBoard, setUpTags, setUpSeats, setUpMoves, setUpControls, setUpAdvice];
  parts.push(setUpNetwork, setUpExact, setUpPosition, setUpFiles, setUpWorst);
  parts.push(setUpEarlier, setUpGuide, setUpNewGame, setUpPuzzles);
  for (const setUp of parts) setUp(setup);
  watch(() => {
    forThisTab.set("table", { command, ...snapshot() });
    for (const part of document.querySelectorAll("[inert]")) part.inert = false; // until there was a game
  });
  keepInTouch();

  // A reload keeps the game, unless the command has changed. A file's game also outlasts a change of players or board.
  const isStudied = last?.about.source && last.record.game === game;
  if ((isSameCommand || isStudied) && (await reopen(last))) return;
  const left = lastOpen(last);
  if (!(await open(() => ({ game: setup.first, seats: setup.seats })))) return;
  if (!offerLastVisit(left.time) && left.game) offerWayBack(left.game);
}

ask("setup").then(begin).catch(complain);
