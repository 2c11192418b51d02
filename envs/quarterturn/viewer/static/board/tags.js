// Writes on the board what is known of each legal move: its probability, and its exact result.

import { $, makeSvg, whenChanged } from "../common/dom.js";
import { policy, results } from "../model/analysis.js";
import { watch } from "../model/state.js";
import { breadth } from "./geometry.js";

export const RESULTS = {
  1: { word: "winning", sign: "✓" },
  0: { word: "drawing", sign: "=" },
  "-1": { word: "losing", sign: "✕" },
};

// Both maps are by the move's text. The move that the record has `next` gets a ring.
function tagMoves(view, next, probabilities, exact) {
  const placed = view.legal.filter((legal) => legal.outline);
  const most = Math.max(...Object.values(probabilities ?? {}));
  const share = ({ move }) => (probabilities?.[move] ?? 0) / most;
  const halo = (legal) =>
    makeSvg("circle", { cx: legal.spot[0], cy: legal.spot[1], r: 0.6 * breadth(legal) * Math.sqrt(share(legal)) });
  $("halos").replaceChildren(...placed.filter((legal) => share(legal) > 0.01).map(halo));
  const tags = placed.flatMap((legal) => tag(legal, probabilities?.[legal.move], exact?.[legal.move], next));
  $("tags").replaceChildren(...tags);
}

function tag(legal, probability, value, next) {
  const [result, isNext] = [RESULTS[value], legal.move === next];
  const percent = Math.round(100 * probability);
  const text = `${result?.sign ?? ""}${percent >= (isNext ? 0 : 2) ? percent : ""}`;
  if (!text) return [];
  const height = Math.min(19, 0.62 * breadth(legal));
  const width = height * (0.55 + 0.45 * text.length);
  const pill = (gap) => {
    const [across, down] = [width + 2 * gap, height + 2 * gap];
    return { x: -across / 2, y: -down / 2, width: across, height: down, rx: down / 2 };
  };
  return makeSvg(
    "g",
    { class: `tag ${result?.word ?? ""}`, transform: `translate(${legal.spot})`, "data-tag": legal.move },
    ...(isNext ? [makeSvg("rect", { ...pill(height / 5), class: "next" })] : []),
    makeSvg("rect", pill(0)),
    makeSvg("text", { y: 0.25 * height, "font-size": 0.7 * height }, text),
  );
}

export function setUpTags() {
  const update = whenChanged(tagMoves);
  watch(({ game, view, shown }) => {
    update(view, game.record.moves[shown], policy().answer?.probabilities, results().answer?.results);
  });
}
