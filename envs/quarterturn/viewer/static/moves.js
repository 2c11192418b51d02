// The list of the record's moves.

import { $, make, whenChanged } from "./dom.js";
import { goTo, table, watch } from "./table.js";

const TAKEN = { 1: "a win", 0: "a draw" };

let blunders = {};

// By the move's index, the result that it gave up.
export function markBlunders(found) {
  blunders = found;
  for (const [index, item] of [...$("moves").children].entries()) {
    const button = item.firstChild;
    const remark = index in blunders ? `, which gave up ${TAKEN[blunders[index]]}` : "";
    button.classList.toggle("blunder", index in blunders);
    button.title = `Move ${index + 1}: ${button.textContent}${remark}`;
    button.ariaLabel = button.title;
  }
}

function showList({ record, movers }) {
  const items = record.moves.map((move, index) => {
    const button = make("button", { onclick: () => goTo(index + 1) }, move);
    button.style.setProperty("--seat", table.view.colours[movers[index]]);
    return make("li", { className: index < record.opening ? "opening" : "" }, button);
  });
  $("moves").replaceChildren(...items);
  markBlunders({});
}

function showPlace(game, shown) {
  const list = $("moves");
  const items = [...list.children];
  const current = items[Math.max(0, shown - 1)]; // the list's one stop for the Tab key
  for (const [index, item] of items.entries()) {
    item.classList.toggle("ahead", index >= shown);
    item.firstChild.tabIndex = item === current ? 0 : -1;
    item.firstChild.ariaCurrent = index + 1 === shown;
  }
  list.scrollTop = (current?.offsetTop ?? 0) - list.clientHeight / 2;
  if (list.contains(document.activeElement)) current.firstChild.focus({ preventScroll: true });
  $("count").textContent = `move ${shown} of ${game.record.moves.length}`;
}

export function setUpMoves() {
  const [updateList, updatePlace] = [whenChanged(showList), whenChanged(showPlace)];
  watch(({ game, shown }) => {
    updateList(game);
    updatePlace(game, shown);
  });
}
