// How far a puzzle has come.

import { counted } from "../common/words.js";
import { authorOf, HUMAN, upTo } from "./game.js";
import { excuse, inquiry } from "./inquiry.js";
import { labelOf } from "./seating.js";
import { table } from "./state.js";

const slip = inquiry("slip", ({ game }) => {
  const count = game.movers.lastIndexOf(game.puzzle?.seat) + 1; // the defender's moves cannot lose the win
  return count > 0 && { ...upTo(game, count), turns: game.puzzle.turns };
});

// Why the moves that are shown prove nothing: the wrong player chose one.
function foul({ game, shown }, solver) {
  for (const [index, seat] of game.movers.slice(0, shown).entries()) {
    const [name, isOwn] = [authorOf(game, index).name, seat === game.puzzle.seat];
    if (name === (isOwn ? HUMAN : solver)) continue;
    return `${labelOf(game, name)} played move ${index + 1} for ${isOwn ? "you" : "the solver"}`;
  }
  return "";
}

// Its `text`, and whether it `isMissed`.
export function progress() {
  const { game, view, shown } = table;
  const { turns, seat } = game.puzzle;
  const [judged, task] = [slip(), `win in ${counted(turns, "turn")}`];
  const index = judged.answer?.index ?? shown;
  const missed = (text) => ({ text, isMissed: true });
  if (index < shown) return missed(`Not solved: move ${index + 1}, ${game.record.moves[index]}, gave up the ${task}.`);
  const cause = foul(table, game.defender);
  if (cause) return missed(`This try does not count: ${cause}.`);
  if (shown && !judged.answer) return { text: excuse(judged, "Checking your move…"), isPending: judged.isPending };
  if (view.mover === null) return view.winners.join() === `${seat}` ? { text: "Solved!" } : missed("Not solved.");
  const left = turns - view.turns[seat];
  return { text: `Puzzle: ${task}, as player_${seat}.${left < turns ? ` You have ${left} left.` : ""}` };
}
