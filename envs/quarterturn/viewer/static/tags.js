// Writes on the board what is known of each legal move: its probability, and its exact result.

import { $, makeSvg } from "./dom.js";
import { breadth } from "./geometry.js";
import { table } from "./table.js";

export const RESULTS = {
  1: { word: "winning", sign: "✓" },
  0: { word: "drawing", sign: "=" },
  "-1": { word: "losing", sign: "✕" },
};

const known = { probabilities: {}, results: {} };

// Each is by the move's text, and replaces the last of its kind.
export function tagMoves(news) {
  Object.assign(known, news);
  const placed = table.view.legal.filter((legal) => legal.outline);
  const most = Math.max(...Object.values(known.probabilities));
  const share = ({ move }) => (known.probabilities[move] ?? 0) / most;
  const halo = (legal) =>
    makeSvg("circle", { cx: legal.spot[0], cy: legal.spot[1], r: 0.6 * breadth(legal) * Math.sqrt(share(legal)) });
  $("halos").replaceChildren(...placed.filter((legal) => share(legal) > 0.01).map(halo));
  $("tags").replaceChildren(...placed.flatMap(tag));
}

function tag(legal) {
  const result = RESULTS[known.results[legal.move]];
  const percent = Math.round(100 * (known.probabilities[legal.move] ?? 0));
  const text = `${result?.sign ?? ""}${percent >= 2 ? percent : ""}`;
  if (!text) return [];
  const height = Math.min(19, 0.62 * breadth(legal));
  const width = height * (0.55 + 0.45 * text.length);
  const attributes = { class: `tag ${result?.word ?? ""}`, transform: `translate(${legal.spot})` };
  return makeSvg(
    "g",
    { ...attributes, "data-tag": legal.move },
    makeSvg("rect", { x: -width / 2, y: -height / 2, width, height, rx: height / 2 }),
    makeSvg("text", { y: 0.25 * height, "font-size": 0.7 * height }, text),
  );
}
