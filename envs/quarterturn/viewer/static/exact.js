// What the solver or a tablebase knows: the result of each legal move, and the recorded moves that gave one up.

import { Inquiry } from "./ask.js";
import { $, setText } from "./dom.js";
import { markBlunders } from "./moves.js";
import { forThisTab } from "./storage.js";
import { shownRecord, table, watch } from "./table.js";
import { RESULTS, tagMoves } from "./tags.js";
import { counted } from "./words.js";

const results = new Inquiry("results", update);
const review = new Inquiry("review", update);

function aboutMoves({ results: byMove }) {
  const words = table.view.legal.map(({ move }) => RESULTS[byMove[move]]?.word ?? "unproven");
  const parts = ["winning", "drawing", "losing", "unproven"].flatMap((word) => {
    const count = words.filter((other) => other === word).length;
    return count ? `${count} ${word}` : [];
  });
  return `Moves here: ${parts.join(", ")}.`;
}

function aboutRecord({ blunders, judged }) {
  const total = table.game.record.moves.length;
  const found = `In the record, ${counted(Object.keys(blunders).length, "move")} gave up a result`;
  return judged < total ? `${found}; ${judged} of ${total} could be judged.` : `${found}.`;
}

function update() {
  const { game, view } = table;
  const isOn = game.solvable && $("exact").checked;
  $("exact-part").hidden = !game.solvable;
  results.follow(isOn && view.mover !== null ? shownRecord() : null);
  review.follow(isOn && game.record.moves.length ? game.record : null);
  const say = (inquiry, words) => inquiry.error?.message ?? (inquiry.answer ? words(inquiry.answer) : "");
  setText("exact-moves", results.isPending ? "Solving…" : say(results, aboutMoves));
  setText("exact-record", review.isPending ? "Judging the record…" : say(review, aboutRecord));
  $("exact-part").ariaBusy = results.isPending || review.isPending;
  tagMoves({ results: results.answer?.results ?? {} });
  markBlunders(review.answer?.blunders ?? {});
}

export function setUpExact() {
  $("exact").checked = forThisTab.get("exact");
  $("exact").onchange = () => {
    forThisTab.set("exact", $("exact").checked);
    update();
  };
  watch(update);
}
