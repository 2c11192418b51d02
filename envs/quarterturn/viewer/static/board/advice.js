// The hint and the exact value, for the position on the screen.

import { $, setText, whenChanged } from "../common/dom.js";
import { fill } from "../common/scene.js";
import { excuse, inquiry } from "../model/inquiry.js";
import { nameOf } from "../model/seating.js";
import { change, table, watch } from "../model/state.js";
import { shownRecord } from "../model/table.js";

let asked = {}; // the `route` of the last press, and the `view` that it was for

const about = (route, extras) => inquiry(route, ({ view }) => asked.route === route && asked.view === view && extras());
const hint = about("hint", () => ({ ...shownRecord(), exact: Boolean(table.game.puzzle) }));
const value = about("exact_value", () => ({
  ...shownRecord(),
  names: table.seats.map((_, seat) => nameOf(table, seat)),
}));

// The first of the moves is drawn in outline, as no played move is, and the others are marked.
const draw = whenChanged((answer) => {
  const { view } = table;
  const moves = answer?.moves ?? [];
  const advised = moves.map((move) => view.legal.find((legal) => legal.move === move));
  $("advice").dataset.moves = moves.join(" ");
  fill("advice", view, [...(advised[0]?.preview ?? []), ...advised.slice(1).flatMap((legal) => legal.marks ?? [])]);
});

function request(route) {
  asked = {};
  change(); // forgets the last answer, so that a second press asks again
  asked = { route, view: table.view };
  change();
}

export function setUpAdvice() {
  $("hint").onclick = () => request("hint");
  $("value").onclick = () => request("exact_value");
  watch(({ game, view, state }) => {
    const [hinted, valued] = [hint(), value()];
    const answer = hinted.answer ?? valued.answer;
    setText("advice-text", answer?.text ?? excuse(hinted, "Looking for a move…") + excuse(valued, "Solving…"));
    draw(answer);
    $("value").hidden = !game.solvable;
    $("hint").disabled = $("value").disabled = state !== "ready" || view.mover === null;
  });
}
