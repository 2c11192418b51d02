// The dialog that lists the games on the shelf.

import { $, make } from "../common/dom.js";
import { counted, outcome, titleOf } from "../common/words.js";
import { forgetGames, isStored, keptGames, reopen } from "../model/shelf.js";
import { download } from "../panels/files.js";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// A game that an older page stored has no name for its board.
function boardOf({ board, record: { options } }) {
  const given = Object.entries(options).filter(([name]) => name !== "version");
  return board ?? given.map((option) => option.join(" ")).join(", ");
}

function endOf({ record, text, seats }) {
  const result = /^result: (.*)/m.exec(text)?.[1].split(" ").map(Number);
  return outcome({ result, end: record.end }, record.agents ?? seats.map((_, seat) => `player_${seat}`));
}

function row(game) {
  const { record, about, time } = game;
  const title = `${titleOf(record.game)}${about.puzzle ? " puzzle" : ""}, ${counted(record.moves.length, "move")}`;
  const lines = [
    [boardOf(game), record.agents?.join(", "), endOf(game)],
    [when.format(time), `ends with ${record.moves.slice(-3).join(" ")}`, !isStored(game) && "not stored: save it"],
  ];
  const facts = lines.map((parts) => make("small", {}, parts.filter(Boolean).join(" · ")));
  const onOpen = () => {
    $("earlier").close();
    reopen({ ...game, shown: record.moves.length, pace: "paused" });
  };
  return make(
    "li",
    {},
    make("div", {}, make("b", {}, title), ...facts),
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
