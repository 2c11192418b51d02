// The dialog that lists the games on the shelf.

import { $, make } from "./dom.js";
import { download } from "./files.js";
import { forgetGames, keptGames, reopen } from "./shelf.js";
import { counted, titleOf } from "./words.js";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function row(game) {
  const { record, about, time } = game;
  const title = `${titleOf(record.game)}${about.puzzle ? " puzzle" : ""}, ${counted(record.moves.length, "move")}`;
  const facts = [when.format(time), record.agents?.join(", "), `ends with ${record.moves.slice(-3).join(" ")}`];
  const onOpen = () => {
    $("earlier").close();
    reopen({ ...game, shown: record.moves.length, pace: "paused" });
  };
  return make(
    "li",
    {},
    make("div", {}, make("b", {}, title), make("small", {}, facts.filter(Boolean).join(" · "))),
    make("button", { onclick: () => download(game), ariaLabel: `Save ${title}` }, "Save"),
    make("button", { onclick: onOpen, ariaLabel: `Open ${title}` }, "Open"),
  );
}

function showGames() {
  const games = keptGames();
  $("kept").replaceChildren(...games.map(row));
  $("forget").disabled = !games.length;
  $("none-kept").hidden = games.length > 0;
}

export function setUpEarlier() {
  $("open-earlier").onclick = () => {
    showGames();
    $("earlier").showModal();
  };
  $("forget").onclick = () => {
    if (confirm("Forget all these games? Those that you did not save cannot be brought back.")) forgetGames();
    showGames();
  };
}
