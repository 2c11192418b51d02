// "How to play": a game's own lessons and legend. It opens by itself the first time that a game is on the table.

import { ask } from "./ask.js";
import { $, make, picture, whenChanged } from "./dom.js";
import { complain } from "./notice.js";
import { forGood } from "./storage.js";
import { table, watch } from "./table.js";
import { titleOf } from "./words.js";

function lesson({ title, text, figures }) {
  const row = figures.map((figure) => make("figure", {}, picture(figure), make("figcaption", {}, figure.caption)));
  return make("section", {}, make("h3", {}, title), make("p", {}, text), make("div", { className: "figures" }, ...row));
}

async function showGuide() {
  const { record } = table.game;
  try {
    const { lessons, legend } = await ask("guide", record);
    $("guide-title").textContent = `How to play ${titleOf(record.game)}`;
    $("lessons").replaceChildren(...lessons.map(lesson));
    $("legend").replaceChildren(...legend.map((mark) => make("li", {}, picture(mark), mark.meaning)));
    $("guide").showModal();
    $("guide-text").scrollTop = 0;
    forGood.set(`taught:${record.game}`, true);
  } catch (error) {
    complain(error);
  }
}

export function setUpGuide() {
  $("open-guide").onclick = showGuide;
  const introduce = whenChanged((name) => {
    if (table.game.hasGuide && !forGood.get(`taught:${name}`)) showGuide();
  });
  watch(({ game }) => introduce(game.record.game));
}
