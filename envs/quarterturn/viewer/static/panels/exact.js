// What the solver or a tablebase knows: the result of each legal move, and whose moves gave one up.

import { RESULTS } from "../board/tags.js";
import { $, make, picture, setText, whenChanged } from "../common/dom.js";
import { counted, listed } from "../common/words.js";
import { results, review, wish, wishes } from "../model/analysis.js";
import { lineOf, networkBehind } from "../model/game.js";
import { excuse } from "../model/inquiry.js";
import { whenOpen } from "../model/opening.js";
import { authorName, nameInRecord } from "../model/seating.js";
import { table, watch } from "../model/state.js";
import { go, jumpTo } from "../model/table.js";

const NAMED = 4; // of a player's mistakes

let jumpFrom = null; // what was wanted when Next mistake was pressed; any later command calls the jump off

const mistakesIn = (answer) => Object.keys(answer?.blunders ?? {}).map(Number);

function aboutMoves({ results: byMove }) {
  const words = table.view.legal.map(({ move }) => RESULTS[byMove[move]]?.word ?? "unproven");
  const parts = ["winning", "drawing", "losing", "unproven"].flatMap((word) => {
    const count = words.filter((other) => other === word).length;
    return count ? `${count} ${word}` : [];
  });
  return `Moves here: ${parts.join(", ")}.`;
}

function aboutRecord({ judged, unjudged }) {
  const { opening } = table.game.record;
  const random = opening ? `The first ${opening > 1 ? `${opening} moves were` : "move was"} random. ` : "";
  return (
    random + (unjudged.length ? `${unjudged.length} of ${judged + unjudged.length} moves could not be judged.` : "")
  );
}

// A seat may have changed hands, so its mistakes go by their authors.
function aboutSeat(game, seat, answer) {
  const isOwn = (index) => game.movers[index] === seat;
  const [name, isLost] = [nameInRecord(game, seat), answer.lost.includes(seat)];
  const byAuthor = Map.groupBy(mistakesIn(answer).filter(isOwn), (index) => authorName(game, index));
  const sentences = [...byAuthor].map(([author, indices]) => {
    const numbers = indices.slice(0, NAMED).map((index) => `${index + 1}`);
    const places = listed(indices.length > NAMED ? [...numbers, "later"] : numbers);
    return `${author} made ${counted(indices.length, "mistake")}, at move${indices.length > 1 ? "s" : ""} ${places}.`;
  });
  const their = name === "you" ? "your" : "its";
  if (isLost) sentences.unshift(`Against best play, the game was lost for ${name} before ${their} first move.`);
  const none = `${name} made no ${answer.unjudged.some(isOwn) ? "proven " : ""}mistake.`;
  return (sentences.length ? sentences : [none]).map((text) => text.replace(/^you /, "You ")).join(" ");
}

const showSeats = whenChanged((answer) => {
  const { game } = table;
  const row = (badge, seat) => make("li", {}, picture(badge), aboutSeat(game, seat, answer));
  $("mistakes").replaceChildren(...(answer ? game.badges.map(row) : []));
});

// To the position before the next one, or after the last to the first.
function jump(mistakes) {
  const { game, shown } = table;
  const index = mistakes.find((each) => each > shown) ?? mistakes[0];
  if (index === undefined) return;
  if (networkBehind(game, index)) wish("network", networkBehind(game, index));
  jumpTo(index);
}

// A restart of the server describes the game anew, and it is still the same.
const isSamePlace = (first, second) =>
  first.game.opened === second.game.opened &&
  first.shown === second.shown &&
  lineOf(first.game.record) === lineOf(second.game.record);

function update({ game, view, wanted, awaited, state }) {
  const [here, whole] = [results(), review()];
  $("exact-part").hidden = !game.solvable;
  $("exact-part").ariaBusy = here.isPending || whole.isPending;
  $("exact").checked = wishes.exact;
  setText("exact-moves", here.answer ? aboutMoves(here.answer) : excuse(here, "Solving…"));
  setText("exact-record", whole.answer ? aboutRecord(whole.answer) : excuse(whole, "Judging the record…"));
  showSeats(whole.answer);
  const hasGaps = here.answer && Object.keys(here.answer.results).length < view.legal.length;
  setText("command", (whole.answer?.unjudged.length && whole.answer.command) || (hasGaps && here.answer.command) || "");
  $("remedy").hidden = !$("command").textContent;
  const hasNone = !game.record.moves.length || (Boolean(whole.answer) && !mistakesIn(whole.answer).length);
  $("mistake").hidden = !game.solvable;
  $("mistake").disabled = hasNone && !awaited;
  if (jumpFrom && !isSamePlace(jumpFrom, wanted)) jumpFrom = null;
  if (!jumpFrom || whole.isPending || state === "busy" || !isSamePlace(jumpFrom, table)) return;
  queueMicrotask(() => jump(mistakesIn(whole.answer)));
  jumpFrom = null;
}

export function setUpExact() {
  $("exact").onchange = () => wish("exact", $("exact").checked);
  $("mistake").onclick = () => {
    wish("exact", true);
    whenOpen(() => {
      jumpFrom = table.wanted;
      go({ pace: "paused" }); // or an agent's next move would call it off
    });
  };
  watch(update);
}
