// The seats beside the board: each one's badge, player and score.

import { $, make, picture, setText, whenChanged } from "../common/dom.js";
import { dismiss } from "../common/notice.js";
import { listed } from "../common/words.js";
import { RECORDED, recordedName } from "../model/game.js";
import { whenOpen } from "../model/opening.js";
import { labelOf, successor, wishFor } from "../model/seating.js";
import { table, watch } from "../model/state.js";
import { go } from "../model/table.js";

// A menu of those who may take a seat, with its team, and a caution about the chosen player if there is one.
export function seatMenu(game, seat, player, onChoice) {
  const recorded = (player === RECORDED || game.recorded) && recordedName(game, seat);
  const options = game.agents.map((name) => new Option(labelOf(game, name), name));
  if (recorded) options.unshift(new Option(`${labelOf(game, recorded)} (recorded)`, RECORDED));
  const [select, caution] = [make("select", {}, ...options), make("small", { className: "caution" })];
  const explain = () => {
    select.title = select.value || recorded;
    caution.textContent = Object.hasOwn(game.cautions, select.value) ? game.cautions[select.value] : "";
  };
  select.value = player;
  explain();
  select.onchange = () => {
    explain();
    onChoice(select.value);
  };
  const name = make("span", {}, `player_${seat}`);
  const team = game.teams.findIndex((seats) => seats.length > 1 && seats.includes(seat));
  if (team >= 0) name.append(make("small", { className: "team" }, ` team ${team}`));
  return make("label", { className: "seat" }, picture(game.badges[seat]), name, select, caution);
}

function showMenus() {
  const { game, seats } = table;
  const rows = seats.map((player, seat) => {
    const onChoice = (name) => {
      if (table.wanted.game.opened !== game.opened) return;
      // Keys choose every name that they pass, so no choice may set an agent going.
      go({ seats: table.wanted.seats.with(seat, name), pace: "paused" });
      wishFor(game, table.wanted.seats);
    };
    return make("li", {}, seatMenu(game, seat, player, onChoice), make("b", { className: "score", title: "Score" }));
  });
  $("seats").replaceChildren(...rows);
}

function showScores({ scores, totals, mover, winners }) {
  const { badges, teams } = table.game;
  const total = (seats, team) => make("li", {}, ...seats.map((seat) => picture(badges[seat])), totals[team]);
  // The tally is for a phone, where the seats are out of sight, and for teams.
  $("tally").replaceChildren(...(scores ? teams.map(total) : []));
  $("tally").classList.toggle("teams", teams.length < badges.length);
  [...$("seats").children].forEach((row, seat) => {
    row.classList.toggle("due", seat === mover);
    row.classList.toggle("won", winners.includes(seat));
    row.querySelector(".score").textContent = scores?.[seat] ?? "";
  });
}

const withAgents = ({ game, seats }) => seats.map((name, seat) => (name === RECORDED ? successor(game, seat) : name));

function offerToPlayOn({ game, seats, view }) {
  const agents = new Set(withAgents(table).filter((_, seat) => seats[seat] === RECORDED));
  $("play-on").hidden = !agents.size || view.mover === null;
  setText("play-on", `Let ${listed([...agents].map((name) => labelOf(game, name)))} play on`);
}

export function setUpSeats() {
  let drawings = 0; // grows when the seats change by other means than their menus
  $("play-on").onclick = () =>
    whenOpen(() => {
      dismiss();
      go({ seats: withAgents(table.wanted), pace: "playing" });
    });
  const [updateMenus, updateScores] = [showMenus, showScores].map(whenChanged);
  watch(({ game, view, seats, wanted }) => {
    const chosen = [...$("seats").querySelectorAll("select")].map(({ value }) => value);
    if (seats === wanted.seats && chosen.join() !== seats.join()) drawings++;
    updateMenus(game.opened, game.run, drawings); // not at every move, which would close an open menu
    updateScores(view, game.opened, game.run, drawings);
    offerToPlayOn(table);
  });
}
