// How far a puzzle has come, in words.

import { counted } from "./words.js";

// The defender may have the game's last move, so a puzzle is open until the turn comes back.
export function isMissed({ turns, seat }, view) {
  if (view.mover === null) return view.winners.length !== 1 || view.winners[0] !== seat;
  return view.turns[seat] + (view.mover === seat ? 1 : 0) > turns;
}

export function progress(puzzle, view) {
  const [turns, left] = [counted(puzzle.turns, "turn"), puzzle.turns - view.turns[puzzle.seat]];
  if (isMissed(puzzle, view)) return `Not solved: there was a win in ${turns}.`;
  if (view.mover === null) return left >= 0 ? "Solved!" : `Won, but it can be done in ${turns}.`;
  return `Puzzle: win in ${turns}, as player_${puzzle.seat}.${left < puzzle.turns ? ` You have ${left} left.` : ""}`;
}
