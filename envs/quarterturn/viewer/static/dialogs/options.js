// The fields for a game's options. Each takes several lines, since an option may be a drawing.

import { $, make } from "../common/dom.js";

const byHand = new Map(); // for each game, what was last typed into its fields

const fields = () => [...$("options").querySelectorAll("textarea")];

function fit(field) {
  field.rows = Math.min(8, field.value.split("\n").length);
}

// Enter starts the game, unless it ends a row of a drawing: one that has no letter or digit at its end.
function onKey(event) {
  const { value, selectionStart, form } = event.target;
  if (event.key !== "Enter" || event.shiftKey || /[^\w\s]$/.test(value.slice(0, selectionStart))) return;
  event.preventDefault();
  form.requestSubmit();
}

export function showOptionFields({ name: game, options }) {
  const rows = Object.entries(options).map(([name, help]) => {
    const field = make("textarea", { name, placeholder: "default", spellcheck: false, onkeydown: onKey });
    field.autocapitalize = field.autocomplete = "off";
    field.oninput = () => {
      fit(field);
      byHand.set(game, { ...byHand.get(game), [name]: field.value.trim() && field.value });
    };
    return make("label", {}, make("span", {}, name), field, make("small", {}, help));
  });
  $("options").replaceChildren(...rows);
}

// An empty field shows the value that it stands for.
export function labelOptions({ optionLabels, record }) {
  for (const field of fields()) {
    field.previousSibling.textContent = optionLabels[field.name] ?? field.name;
    if (!field.value) field.placeholder = record.options[field.name] ?? "default";
  }
}

// A refusal names options as code does. The dialog has a button for some values, and its own label for some fields.
export function inOwnWords(text, boards) {
  const labels = new Map(fields().map((field) => [field.name, field.previousSibling.textContent]));
  return text.replace(/(\w+)=(?:'([^']*)'|(\w+))|'[^']*'|\w+/g, (whole, name, quoted, bare) => {
    if (!labels.has(name)) return labels.get(whole) ?? whole;
    const value = quoted ?? bare;
    const button = boards.find(({ options }) => Object.keys(options).length === 1 && options[name] === value);
    return button ? `“${button.name}”` : `${labels.get(name)} set to ${value}`;
  });
}

export const handTyped = () => byHand.get($("game").value) ?? {};

// The other fields stay as they are.
export function fillOptions(options) {
  for (const field of fields().filter(({ name }) => name in options)) {
    field.value = options[field.name];
    fit(field);
  }
}

export function typedOptions() {
  const filled = fields().filter(({ value }) => value.trim());
  return Object.fromEntries(filled.map(({ name, value }) => [name, value]));
}
