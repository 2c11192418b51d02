// What a network thinks: its probabilities and values in the position on the screen, and its values over the game.

import { $, make, picture, setText, whenChanged } from "../common/dom.js";
import { signed } from "../common/words.js";
import { network, policy, values, wish } from "../model/analysis.js";
import { excuse } from "../model/inquiry.js";
import { labelOf } from "../model/seating.js";
import { table, watch } from "../model/state.js";
import { drawGraph } from "./graph.js";

const FAVOURITES = 3;

const showMenu = whenChanged((networks) => {
  const options = networks.map((name) => new Option(labelOf(table.game, name), name));
  $("network").replaceChildren(new Option(options.length ? "none" : "none fits this game", ""), ...options);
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
});

const showValues = whenChanged((answer, shown) => {
  const items = (answer?.values[shown] ?? []).map((value, seat) => {
    const name = make("span", { className: "unseen" }, `player_${seat} `);
    return make("li", { title: `Its value for player_${seat}` }, picture(table.game.badges[seat]), name, signed(value));
  });
  $("values").replaceChildren(...items);
  setText("training", answer ? [table.game.cautions[network()], answer.note].filter(Boolean).join(" ") : "");
  drawGraph(answer?.values ?? [], shown);
  $("graph").toggleAttribute("hidden", answer?.values.length === 0); // while it waits, it keeps its room
});

export function setUpNetwork() {
  $("network").onchange = () => wish("network", $("network").value);
  watch(({ game, shown }) => {
    const [here, overall] = [policy(), values()];
    showMenu(game.networks);
    if ($("network").value !== network()) $("network").value = network();
    $("thoughts").hidden = !network();
    $("thoughts").ariaBusy = here.isPending || overall.isPending;
    setText("network-error", excuse(here) || excuse(overall));
    showPolicy(here.answer);
    showValues(overall.answer, shown);
  });
}
