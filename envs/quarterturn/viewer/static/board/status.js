// Says whose turn it is and what is due, or who has won and why.

import { $, picture, setText, whenChanged } from "../common/dom.js";
import { listed, titleOf } from "../common/words.js";
import { network, verdicts } from "../model/analysis.js";
import { server } from "../model/ask.js";
import { HUMAN, isPerson, networkBehind, RECORDED } from "../model/game.js";
import { progress } from "../model/goal.js";
import { authorName, labelOf, nameInRecord, nameOf } from "../model/seating.js";
import { table, watch } from "../model/state.js";
import { isAtEnd, recordGoesOn } from "../model/table.js";

// A sentence about one or more players, with the verb's two forms.
function about(names, plural, singular) {
  const subject = names.includes("you") ? ["You", ...names.filter((name) => name !== "you")] : names;
  return `${listed(subject)} ${subject.length > 1 || subject[0] === "You" ? plural : singular}`;
}

function ending({ view, game }) {
  const names = (seats) => seats.map((seat) => nameInRecord(game, seat));
  const { forfeit, winners, why } = view;
  if (forfeit !== null) return [about(names([forfeit]), "forfeit.", "forfeits."), "The last action was illegal."];
  if (!winners.length) return ["Nobody wins.", "The game was truncated at its limit of turns."];
  if (winners.length === game.players) return ["The game is a draw.", why];
  if (game.teams.filter(([seat]) => winners.includes(seat)).length > 1) {
    return [about(names(winners), "share the win."), why];
  }
  return [about(names(winners), winners.length > 1 ? "win as a team." : "win!", "wins."), why];
}

function turn({ game, view, seats, shown, state, pace }) {
  const [player, name, next] = [seats[view.mover], nameOf(table, view.mover), game.record.moves[shown]];
  const yours = view.again ? "Your turn goes on." : "Your turn.";
  const toMove = name === "you" ? yours : `${name} ${view.again ? "moves again" : "to move"}.`;
  const due = view.due || "Choose a move, or type one.";
  if (shown < game.record.opening) {
    return [
      `Random opening, move ${shown + 1} of ${game.record.opening}.`,
      `Chance chose ${next} for player_${view.mover}.${state === "ready" ? " Press Play to go on." : ""}`,
    ];
  }
  if (pace === "replaying" && recordGoesOn()) return [toMove, "Replaying the record."];
  if (!isPerson(player) && state !== "ready") {
    return [`${name} is thinking…`, view.last ? `The last move was ${view.last.move}.` : ""];
  }
  const { kind, words } = verdicts()(shown);
  const paused = player === HUMAN ? toMove : `Paused at ${name}'s turn.`;
  if (kind === "blunder") {
    const isOthers = network() && network() !== networkBehind(game, shown);
    const numbers = isOthers ? ` The numbers are ${labelOf(game, network())}'s.` : "";
    return [paused, `Next is move ${shown + 1}: ${authorName(game, shown)} ${words} with ${next}.${numbers}`];
  }
  if (player === RECORDED && next)
    return [paused, `Press Play to replay the record, which has ${next}, or try another move.`];
  if (player === RECORDED)
    return [`Nobody plays for ${name}.`, "It is only a name in the record. Move for it, or let an agent play on."];
  if (isPerson(player))
    return [game.puzzle && progress().isMissed ? "Not solved. Try again, or play on." : toMove, due];
  if (server.isDown && pace !== "paused") return [toMove, "Waiting for the server…"];
  if (isAtEnd() || recordGoesOn()) return [toMove, "Paused. Press Play to go on."];
  return [toMove, `Press Play to ask it for its move. The record has ${next}.`];
}

function lastMove({ game, view, shown }) {
  if (!view.last) return "";
  if (shown <= game.record.opening) return `Chance chose ${view.last.move} for player_${view.last.seat}`;
  return `${about([authorName(game, shown - 1)], "played", "played")} ${view.last.move}`;
}

function showPosition(view) {
  const seat = view.mover ?? (view.winners.length === 1 ? view.winners[0] : null);
  $("mover").replaceChildren(...(seat === null ? [] : [picture(table.game.badges[seat])]));
  $("title").textContent = titleOf(table.game.record.game);
  $("table").dataset.position = view.position;
  $("announcer").textContent = lastMove(table);
}

export function setUpStatus() {
  const update = whenChanged(showPosition);
  watch(({ view, shown, wanted, awaited }) => {
    const [headline, detail] = view.mover === null ? ending(table) : turn(table);
    setText("headline", headline);
    const isHeldUp = server.isDown && (awaited || wanted.shown !== shown);
    setText("detail", isHeldUp ? "Waiting for the server…" : detail);
    update(view);
  });
}
