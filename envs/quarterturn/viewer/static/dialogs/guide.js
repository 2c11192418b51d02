// "How to play": a game's own lessons and legend. It opens by itself the first time that a game is on the table.

import { $, make, picture, setText, whenChanged } from "../common/dom.js";
import { forGood } from "../common/storage.js";
import { titleOf } from "../common/words.js";
import { excuse, inquiry } from "../model/inquiry.js";
import { change, table, watch } from "../model/state.js";

const guide = inquiry(
  "how_to_play",
  ({ game: { record } }) => $("guide").open && { game: record.game, options: record.options },
);

function lesson({ title, text, figures }) {
  const row = figures.map((figure) => make("figure", {}, picture(figure), make("figcaption", {}, figure.caption)));
  return make("section", {}, make("h3", {}, title), make("p", {}, text), make("div", { className: "figures" }, ...row));
}

const markAsTaught = () => forGood.set(`taught:${table.game.record.game}`, true);

const showLessons = whenChanged((answer) => {
  $("lessons").replaceChildren(...(answer?.lessons ?? []).map(lesson));
  $("legend").replaceChildren(...(answer?.legend ?? []).map((mark) => make("li", {}, picture(mark), mark.meaning)));
  $("guide-text").scrollTop = 0;
  if (answer) markAsTaught();
});

export function setUpGuide() {
  $("open-guide").onclick = () => {
    $("guide").showModal();
    change();
  };
  $("guide").addEventListener("close", markAsTaught); // perhaps before its lessons came
  const introduce = whenChanged((name) => {
    $("guide-title").textContent = `How to play ${titleOf(name)}`;
    if (table.game.hasGuide && !forGood.get(`taught:${name}`)) $("guide").showModal();
  });
  watch(({ game }) => {
    introduce(game.record.game);
    const reply = guide();
    $("guide-text").ariaBusy = reply.isPending;
    setText("no-guide", excuse(reply, "Loading…"));
    showLessons(reply.answer);
  });
}
