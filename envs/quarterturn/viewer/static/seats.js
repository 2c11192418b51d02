// The seats beside the board: each one's badge, player and score.

import { $, make, picture, whenChanged } from "./dom.js";
import { RECORDED } from "./game.js";
import { labelOf, wishFor } from "./seating.js";
import { setPace, table, watch } from "./table.js";

// A menu of those who may take a seat. `recorded` is the name that a record gives it.
export function seatMenu(game, seat, player, onChoice, recorded) {
  const options = game.agents.map((name) => new Option(labelOf(game, name), name));
  if (recorded) options.unshift(new Option(`${labelOf(game, recorded)} (recorded)`, RECORDED));
  const select = make("select", {}, ...options);
  select.value = player;
  select.title = player || recorded;
  select.onchange = () => {
    select.title = select.value || recorded;
    onChoice(select.value);
  };
  return make("label", { className: "seat" }, picture(game.badges[seat]), `player_${seat}`, select);
}

function showMenus() {
  const { game, seats } = table;
  const rows = seats.map((player, seat) => {
    const onChoice = (name) => {
      setPace(table.pace, { seats: table.seats.with(seat, name) });
      wishFor(game, table.seats);
    };
    const menu = seatMenu(game, seat, player, onChoice, player === RECORDED && game.record.agents[seat]);
    return make("li", {}, menu, make("b", { className: "score", title: "Score" }));
  });
  $("seats").replaceChildren(...rows);
}

export function setUpSeats() {
  const update = whenChanged(showMenus); // not at every move, which would close an open menu
  watch(({ game, view }) => {
    update(game.opened);
    const tally = (view.scores ?? []).map((score, seat) => make("li", {}, picture(game.badges[seat]), score));
    $("tally").replaceChildren(...tally); // for a phone, where the seats are out of sight
    [...$("seats").children].forEach((row, seat) => {
      row.classList.toggle("due", seat === view.mover);
      row.classList.toggle("won", view.winners.includes(seat));
      row.querySelector(".score").textContent = view.scores?.[seat] ?? "";
    });
  });
}
