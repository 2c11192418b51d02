// The form that chooses a game and its options.

import { ask } from "./ask.js";
import { $, make, titleOf } from "./dom.js";

// `current` gives the game on the board, and `onStart` gets the new game.
export function setUpNewGame(games, current, onStart) {
  function showOptions() {
    const { options } = games.find(({ name }) => name === $("game").value);
    const chosen = current().record.game === $("game").value ? current().chosen : {};
    const fields = Object.entries(options).map(([name, help]) => {
      const input = make("input", { name, value: chosen[name] ?? "", placeholder: "default", spellcheck: false });
      input.autocapitalize = input.autocomplete = "off";
      return make("label", {}, name, input, make("small", {}, help));
    });
    $("options").replaceChildren(...fields);
    $("new-error").textContent = "";
  }

  $("game").replaceChildren(...games.map(({ name }) => new Option(titleOf(name), name)));
  $("game").onchange = showOptions;
  $("cancel").onclick = () => $("new").close();
  $("open-new").onclick = () => {
    $("game").value = current().record.game;
    showOptions();
    $("new").showModal();
  };
  $("new-form").onsubmit = async (event) => {
    event.preventDefault();
    const options = Object.fromEntries([...new FormData($("new-form"))].filter(([, text]) => text.trim()));
    $("start").disabled = true;
    try {
      onStart(await ask("new", { game: $("game").value, options }));
      $("new").close();
    } catch (error) {
      $("new-error").textContent = error.message;
    }
    $("start").disabled = false;
  };
}
