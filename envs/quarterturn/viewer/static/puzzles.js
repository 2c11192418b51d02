// Puzzles: positions from a game's exam, to be won in so many turns against the best defence.

import { ask, attempts } from "./ask.js";
import { $, make, setText } from "./dom.js";
import { HUMAN } from "./game.js";
import { progress } from "./goal.js";
import { goTo, open, table, watch } from "./table.js";
import { titleOf } from "./words.js";

const nextVisit = attempts(); // to the dialog

function start({ game: name, options }, turns, isWanted = () => true) {
  open(async () => {
    const game = await ask("puzzle", { game: name, options, turns });
    if (!isWanted()) return null;
    $("puzzles").close();
    const seats = Array.from({ length: game.players }, (_, seat) =>
      seat === game.puzzle.seat ? HUMAN : game.defender,
    );
    return { game, seats };
  });
}

async function showOffers() {
  const isCurrent = nextVisit();
  const isWanted = () => isCurrent() && $("puzzles").open;
  $("offers").textContent = "Loading…";
  $("puzzles").showModal();
  const section = (offer) => {
    const { game, turns, note } = offer;
    const buttons = turns.map((n) => make("button", { onclick: () => start(offer, n, isWanted) }, `Win in ${n}`));
    const choices = make("div", { className: "chips" }, ...buttons);
    return make("section", {}, make("h3", {}, titleOf(game)), choices, make("small", {}, note));
  };
  const parts = await ask("puzzles").then(
    ({ offers }) => offers.map(section),
    (error) => [error.message],
  );
  $("offers").replaceChildren(...parts);
}

export function setUpPuzzles() {
  $("open-puzzles").onclick = showOffers;
  $("retry").onclick = () => goTo(0);
  $("next-puzzle").onclick = () => start(table.game.record, table.game.puzzle.turns);
  watch(({ game, view, shown }) => {
    $("puzzle").hidden = !game.puzzle;
    $("retry").disabled = shown === 0;
    if (game.puzzle) setText("goal", progress(game.puzzle, view));
  });
}
