// The hint and the exact value, for the position on the screen.

import { ask, attempts } from "./ask.js";
import { $, whenChanged } from "./dom.js";
import { complain } from "./notice.js";
import { fill } from "./scene.js";
import { nameOf } from "./seating.js";
import { shownRecord, table, watch } from "./table.js";

const nextQuestion = attempts();

// The first of the moves is drawn in outline, as no played move is, and the others are marked.
function show(text, moves = []) {
  const { view } = table;
  const advised = moves.map((move) => view.legal.find((legal) => legal.move === move));
  $("advice-text").textContent = text;
  $("advice").dataset.moves = moves.join(" ");
  fill("advice", view, [...(advised[0]?.preview ?? []), ...advised.slice(1).flatMap((legal) => legal.marks ?? [])]);
}

async function advise(route, question, waiting) {
  const isCurrent = nextQuestion();
  show(waiting);
  try {
    const { text, moves } = await ask(route, { ...shownRecord(), ...question }, isCurrent);
    if (isCurrent()) show(text, moves);
  } catch (error) {
    if (!isCurrent()) return;
    show("");
    complain(error);
  }
}

export function setUpAdvice() {
  const names = () => table.seats.map((_, seat) => nameOf(table, seat));
  $("hint").onclick = () => advise("hint", { exact: Boolean(table.game.puzzle) }, "Looking for a move…");
  $("value").onclick = () => advise("solve", { names: names() }, "Solving…");
  const clear = whenChanged(() => {
    nextQuestion();
    show("");
  });
  watch(({ game, view, state }) => {
    clear(view);
    $("value").hidden = !game.solvable;
    $("hint").disabled = $("value").disabled = state !== "ready" || view.mover === null;
  });
}
