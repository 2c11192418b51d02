// How far a puzzle has come, in words.

import { counted } from "./words.js";

export function isMissed({ turns, seat }, view) {
  return !view.winners.includes(seat) && (view.turns[seat] >= turns || view.mover === null);
}

export function progress(puzzle, view) {
  const [turns, left] = [counted(puzzle.turns, "turn"), puzzle.turns - view.turns[puzzle.seat]];
  if (isMissed(puzzle, view)) return `Not solved: there was a win in ${turns}.`;
  if (view.mover === null) return left >= 0 ? "Solved!" : `Won, but it can be done in ${turns}.`;
  return `Puzzle: win in ${turns}, as player_${puzzle.seat}.${left < puzzle.turns ? ` You have ${left} left.` : ""}`;
}
