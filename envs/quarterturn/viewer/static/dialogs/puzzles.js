// Puzzles: positions from a game's exam, to be won in so many turns against the best defence.

import { $, make, setText, whenChanged } from "../common/dom.js";
import { titleOf } from "../common/words.js";
import { network, wish } from "../model/analysis.js";
import { ask } from "../model/ask.js";
import { HUMAN } from "../model/game.js";
import { progress } from "../model/goal.js";
import { excuse, inquiry } from "../model/inquiry.js";
import { open } from "../model/opening.js";
import { change, table, watch } from "../model/state.js";

const offers = inquiry("offers", () => $("puzzles").open && {});

function start(find) {
  $("puzzles").close();
  wish("exact", false); // the analysis would give the answer away
  if (network()) wish("network", "");
  open(async () => {
    const game = await find();
    return { game, seats: game.badges.map((_, seat) => (seat === game.puzzle.seat ? HUMAN : game.defender)) };
  });
}

const startNew = ({ game, options }, turns) => start(() => ask("puzzle", { game, options, turns }));

function startAgain({ record, puzzle }) {
  start(async () => ({ ...(await ask("describe", { ...record, moves: [], agents: null })), puzzle }));
}

function section(offer) {
  const { game, turns, note } = offer;
  const buttons = turns.map((n) => make("button", { onclick: () => startNew(offer, n) }, `Win in ${n}`));
  const choices = make("div", { className: "chips" }, ...buttons);
  return make("section", {}, make("h3", {}, titleOf(game)), choices, make("small", {}, note));
}

export function setUpPuzzles() {
  $("open-puzzles").onclick = () => {
    change(); // forgets the last offers: a table may have been built since
    $("puzzles").showModal();
    change();
  };
  $("retry").onclick = () => startAgain(table.game);
  $("next-puzzle").onclick = () => startNew(table.game.record, table.game.puzzle.turns);
  const showOffers = whenChanged((answer, text) =>
    $("offers").replaceChildren(text, ...(answer?.offers ?? []).map(section)),
  );
  watch(({ game }) => {
    const reply = offers();
    showOffers(reply.answer, excuse(reply, "Loading…"));
    $("puzzle").hidden = !game.puzzle;
    if (!game.puzzle) return;
    const { text, isMissed = false, isPending = false } = progress();
    setText("goal", text);
    $("puzzle").ariaBusy = isPending;
    $("puzzle").classList.toggle("missed", isMissed);
    $("retry").disabled = !game.record.moves.length;
  });
}
