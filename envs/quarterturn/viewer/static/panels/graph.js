// Each seat's value over the game. A click on it goes to that position.

import { $, makeSvg } from "../common/dom.js";
import { signed } from "../common/words.js";
import { table } from "../model/state.js";
import { jumpTo } from "../model/table.js";

const [WIDTH, HEIGHT, LEFT, MARGIN] = [320, 96, 36, 9];
const DASHES = ["", "5 3", "1 3", "8 3 1 3", "10 4", "3 5"]; // so that lines differ by more than their colours

// `values` has a row for each position.
export function drawGraph(values, shown) {
  const pitch = (WIDTH - LEFT - MARGIN) / Math.max(1, values.length - 1);
  const most = values.flat().reduce((found, value) => Math.max(found, Math.abs(value)), 0);
  const top = [0.2, 0.5, 1].find((round) => most <= 1.1 * round) ?? Math.ceil(most);
  const x = (count) => LEFT + count * pitch;
  const y = (value) => HEIGHT / 2 - (value / top) * (HEIGHT / 2 - MARGIN);
  const scale = [top, 0, -top].flatMap((value) => [
    makeSvg("line", { class: "rule", x1: LEFT, x2: WIDTH - MARGIN, y1: y(value), y2: y(value) }),
    makeSvg("text", { x: LEFT - 6, y: y(value) + 4 }, value ? signed(value, 1) : "0"),
  ]);
  const lines = (values[shown] ?? []).flatMap((now, seat) => {
    const points = values.map((row, count) => `${x(count)},${y(row[seat])}`).join(" ");
    const colour = table.view.colours[seat];
    return [
      makeSvg("polyline", { points, stroke: colour, "stroke-dasharray": DASHES[seat % DASHES.length] }),
      makeSvg("circle", { cx: x(shown), cy: y(now), r: 3.5, fill: colour }),
    ];
  });
  const cursor = makeSvg("line", { class: "cursor", x1: x(shown), x2: x(shown), y1: 0, y2: HEIGHT });
  const graph = $("graph");
  graph.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  graph.replaceChildren(...(values.length ? [...scale, cursor, ...lines] : []));
  graph.onclick = ({ clientX, clientY }) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(graph.getScreenCTM().inverse());
    if (values.length) jumpTo(Math.max(0, Math.min(values.length - 1, Math.round((point.x - LEFT) / pitch))));
  };
}
