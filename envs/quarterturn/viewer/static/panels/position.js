// The text of the position on the screen, alone and in the command that solves it.

import { $, whenChanged } from "../common/dom.js";
import { notify } from "../common/notice.js";
import { watch } from "../model/state.js";

// Double quotes are the ones that every shell knows.
const quoted = (text) => (/^[\w.:/-]+$/.test(text) ? text : JSON.stringify(text));

function commandFor({ record, chosen }, position) {
  const { version } = record.options;
  const flags = Object.entries({ ...chosen, ...(version !== "0" && { version }), position });
  return ["quarterturn solve", record.game, ...flags.map(([name, text]) => `--${name} ${quoted(text)}`)].join(" ");
}

const FIELDS = ["position", "solve-command"];

const show = whenChanged((...texts) => {
  for (const [index, id] of FIELDS.entries()) {
    $(id).value = texts[index];
    $(`copy-${id}`).textContent = "Copy";
  }
});

async function copy(id) {
  try {
    await navigator.clipboard.writeText($(id).value);
    for (const other of FIELDS) $(`copy-${other}`).textContent = other === id ? "Copied" : "Copy";
  } catch {
    $(id).select();
    notify("This browser lets the page copy nothing. The text is selected, for you to copy.", { isError: true });
  }
}

export function setUpPosition() {
  for (const id of FIELDS) $(`copy-${id}`).onclick = () => copy(id);
  watch(({ game, view }) => {
    show(view.position, commandFor(game, view.position));
    $("solve-command").parentNode.hidden = !game.solvable;
  });
}
