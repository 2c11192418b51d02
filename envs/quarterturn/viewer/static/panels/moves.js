// The list of the record's moves.

import { $, make, whenChanged } from "../common/dom.js";
import { review, verdicts } from "../model/analysis.js";
import { table, watch } from "../model/state.js";
import { jumpTo } from "../model/table.js";

function showList({ moves }) {
  const items = moves.map((move, index) => {
    const button = make("button", { onclick: () => jumpTo(index + 1) }, move);
    button.dataset.number = index + 1;
    button.style.setProperty("--seat", table.view.colours[table.game.movers[index]]);
    return make("li", {}, button);
  });
  $("moves").replaceChildren(...items);
}

function showMarks() {
  const verdictOn = verdicts();
  for (const [index, { firstChild: button }] of [...$("moves").children].entries()) {
    const { kind, words } = verdictOn(index);
    button.className = kind;
    button.ariaLabel = button.title = `Move ${index + 1}: ${button.textContent}${words && `, which ${words}`}`;
  }
}

function showPlace({ moves }, shown) {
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
  $("count").textContent = `move ${shown} of ${moves.length}`;
}

export function setUpMoves() {
  const [updateList, updateMarks, updatePlace] = [showList, showMarks, showPlace].map(whenChanged);
  watch(({ game: { record }, shown }) => {
    updateList(record);
    updateMarks(record, review().answer);
    updatePlace(record, shown);
  });
}
