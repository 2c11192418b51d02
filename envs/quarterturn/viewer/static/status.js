// Says whose turn it is and what is due, or who has won and why.

import { $, picture, setText, whenChanged } from "./dom.js";
import { isPerson, RECORDED } from "./game.js";
import { isMissed } from "./goal.js";
import { nameOf } from "./seating.js";
import { recordGoesOn, table, watch } from "./table.js";
import { listed, titleOf } from "./words.js";

// A sentence about one or more seats, with the verb's two forms.
function about(seats, plural, singular) {
  const names = seats.map((seat) => nameOf(table, seat));
  const subject = names.includes("you") ? ["You", ...names.filter((name) => name !== "you")] : names;
  return `${listed(subject)} ${subject.length > 1 || subject[0] === "You" ? plural : singular}`;
}

function ending({ view, game }) {
  if (view.forfeit !== null) return [about([view.forfeit], "forfeit.", "forfeits."), "The last action was illegal."];
  if (!view.winners.length) return ["Nobody wins.", "The game was truncated at its limit of turns."];
  if (view.winners.length === game.players) return ["The game is a draw.", view.why];
  return [about(view.winners, view.winners.length > 1 ? "share the win." : "win!", "wins."), view.why];
}

function turn({ game, view, seats, shown, state, pace }) {
  const isYours = nameOf(table, view.mover) === "you";
  const toMove = about([view.mover], "to move.", view.again ? "moves again." : "to move.");
  if (pace === "replaying" && recordGoesOn()) return [isYours ? "Your turn." : toMove, "Replaying the record."];
  if (seats[view.mover] === RECORDED && recordGoesOn()) {
    return [toMove, `The record goes on with ${game.record.moves[shown]}. You can try another move.`];
  }
  if (isPerson(seats[view.mover])) {
    const due = view.due || "Choose a move, or type one.";
    if (game.puzzle && isMissed(game.puzzle, view)) return ["Not solved. Try again, or play on.", due];
    return [isYours ? (view.again ? "Your turn goes on." : "Your turn.") : toMove, due];
  }
  if (state === "ready") return [toMove, "Paused. Press Play to go on."];
  return [about([view.mover], "", "is thinking…"), view.last ? `The last move was ${view.last.move}.` : ""];
}

function showPosition(view) {
  const seat = view.mover ?? (view.winners.length === 1 ? view.winners[0] : null);
  $("mover").replaceChildren(...(seat === null ? [] : [picture(table.game.badges[seat])]));
  $("title").textContent = titleOf(table.game.record.game);
  $("table").dataset.position = view.position;
  $("announcer").textContent = view.last ? about([view.last.seat], "played", "played").concat(" ", view.last.move) : "";
}

export function setUpStatus() {
  const update = whenChanged(showPosition);
  watch(({ view }) => {
    const [headline, detail] = view.mover === null ? ending(table) : turn(table);
    setText("headline", headline);
    setText("detail", detail);
    update(view);
  });
}
