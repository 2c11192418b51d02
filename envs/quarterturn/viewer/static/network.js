// What a network thinks: its probabilities and values in the position on the screen, and its values over the game.

import { Inquiry } from "./ask.js";
import { $, make, picture, setText, whenChanged } from "./dom.js";
import { drawGraph } from "./graph.js";
import { labelOf } from "./seating.js";
import { forThisTab } from "./storage.js";
import { shownRecord, table, watch } from "./table.js";
import { tagMoves } from "./tags.js";
import { signed } from "./words.js";

const FAVOURITES = 3;

const policy = new Inquiry("policy", update);
const trend = new Inquiry("values", update);
let wish = forThisTab.get("network") ?? ""; // it outlasts a visit to a board that the network does not fit

const showMenu = whenChanged(() => {
  const { game } = table;
  const options = game.networks.map((name) => new Option(labelOf(game, name), name));
  $("network").replaceChildren(new Option(options.length ? "none" : "none fits this board", ""), ...options);
  $("network").value = game.networks.includes(wish) ? wish : "";
  $("network").disabled = !options.length;
});

const showPolicy = whenChanged((answer) => {
  const ranked = Object.entries(answer?.probabilities ?? {}).sort(([, first], [, second]) => second - first);
  const items = ranked.slice(0, FAVOURITES).map(([move, probability]) => {
    const item = make("li", {}, `${move} `, make("b", {}, `${Math.round(100 * probability)}%`));
    item.style.setProperty("--part", `${100 * probability}%`);
    return item;
  });
  $("favourites").replaceChildren(...items);
  tagMoves({ probabilities: answer?.probabilities ?? {} });
});

const showValues = whenChanged((answer, shown) => {
  const { values = [], note = "" } = answer ?? {};
  setText("training", note);
  const items = (values[shown] ?? []).map((value, seat) => {
    const name = make("span", { className: "unseen" }, `player_${seat} `);
    return make("li", { title: `Its value for player_${seat}` }, picture(table.game.badges[seat]), name, signed(value));
  });
  $("values").replaceChildren(...items);
  drawGraph(values, shown);
});

function update() {
  const { game, view, shown } = table;
  showMenu(game.opened);
  const agent = $("network").value;
  policy.follow(agent && view.mover !== null ? { ...shownRecord(), agent } : null);
  trend.follow(agent ? { ...game.record, agent } : null);
  $("thoughts").hidden = !agent;
  $("thoughts").ariaBusy = policy.isPending || trend.isPending;
  setText("network-error", (policy.error ?? trend.error)?.message ?? "");
  showPolicy(policy.answer);
  if (!trend.isPending) showValues(trend.answer, shown); // the old graph stays meanwhile, and does not flicker
}

export function setUpNetwork() {
  $("network").onchange = () => {
    wish = $("network").value;
    forThisTab.set("network", wish);
    update();
  };
  watch(update);
}
