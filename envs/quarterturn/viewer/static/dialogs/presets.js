// The buttons for common options, in rows. A button fills the fields of its own row, and leaves the others alone.

import { $, make } from "../common/dom.js";
import { fillOptions, handTyped, typedOptions } from "./options.js";

const only = (names, options) => Object.fromEntries(names.map((name) => [name, options[name] ?? ""]));

// What was typed into a row's fields has a button too, so that no other can wipe it.
function withTyped(presets) {
  const [{ row }] = presets;
  const options = only(row, handTyped());
  const isKnown = [{ options: {} }, ...presets].some((each) =>
    row.every((name) => (each.options[name] ?? "") === options[name]),
  );
  return isKnown ? presets : [...presets, { name: "As typed", options, row }];
}

// `defaults` are the values that empty fields stand for.
export function showPresets(boards, defaults, onChange) {
  const typed = typedOptions();
  const rows = [...Map.groupBy(boards, ({ row }) => row.join()).values()].map(withTyped).map((presets) => {
    const fits = ({ options, row }) =>
      row.every((each) => (typed[each] ?? (options[each] && defaults[each]) ?? "") === (options[each] ?? ""));
    // A button that only clears its row may stand for what another names, and then it has nothing of its own to offer.
    const named = presets.find((each) => fits(each) && Object.keys(each.options).length);
    const buttons = presets.map((preset) => {
      const { name, options, row } = preset;
      const isOn = named ? preset === named : fits(preset);
      const onclick = () => {
        fillOptions(only(row, isOn && presets.length === 1 ? {} : options)); // a button alone in its row is a switch
        onChange();
      };
      return make(
        "button",
        { type: "button", onclick, ariaPressed: isOn, disabled: fits(preset) && !isOn && !Object.keys(options).length },
        name,
      );
    });
    return make("div", { className: "chips" }, ...buttons);
  });
  const focused = $("boards").contains(document.activeElement) && document.activeElement.textContent;
  $("boards").replaceChildren(...rows);
  [...$("boards").querySelectorAll("button")].find((button) => button.textContent === focused)?.focus();
}
