// The dialog that chooses a game, its board and who plays. The server describes each choice as it is made.

import { ask, attempts } from "./ask.js";
import { $, make, picture } from "./dom.js";
import { fillOptions, labelOptions, showOptionFields, typedOptions } from "./options.js";
import { usualSeats, wishFor } from "./seating.js";
import { seatMenu } from "./seats.js";
import { open, table } from "./table.js";
import { titleOf } from "./words.js";

const nextDraft = attempts();
let picks; // by seat, the players chosen since the dialog opened

function seatsFor(game) {
  return usualSeats(game).map((usual, seat) => (game.agents.includes(picks[seat]) ? picks[seat] : usual));
}

function showBoards({ boards }) {
  const buttons = boards.map(({ name, options, isChosen }) => {
    const button = make("button", { type: "button", onclick: () => pickBoard(options) }, name);
    button.ariaPressed = isChosen;
    return button;
  });
  const focused = [...$("boards").children].indexOf(document.activeElement);
  $("boards").replaceChildren(...buttons);
  buttons[focused]?.focus();
  $("more").open ||= !boards.some(({ isChosen }) => isChosen);
}

function showDraft(game) {
  const menus = seatsFor(game).map((player, seat) =>
    seatMenu(game, seat, player, (name) => {
      picks[seat] = name;
    }),
  );
  $("new-seats").replaceChildren(...menus);
  $("sketch").replaceChildren(picture(game.sketch));
  showBoards(game);
  labelOptions(game);
}

// The game that the form describes; nothing if it is refused, or if the form has changed or closed meanwhile.
async function draft() {
  const isCurrent = nextDraft();
  $("new-form").ariaBusy = true;
  const answer = await ask("new", { game: $("game").value, options: typedOptions() }, isCurrent).catch(
    (error) => error,
  );
  if (!isCurrent()) return null;
  $("new-form").ariaBusy = false;
  $("new-error").textContent = answer.message ?? "";
  if (answer instanceof Error) return null;
  showDraft(answer);
  return answer;
}

function pickBoard(options) {
  fillOptions(options);
  draft();
}

export function setUpNewGame({ games }) {
  function pickGame() {
    showOptionFields(games.find(({ name }) => name === $("game").value));
    for (const id of ["boards", "sketch", "new-seats"]) $(id).replaceChildren();
    $("more").open = false;
    pickBoard(table.game.record.game === $("game").value ? table.game.chosen : {});
  }

  $("game").replaceChildren(...games.map(({ name }) => new Option(titleOf(name), name)));
  $("game").onchange = pickGame;
  $("options").oninput = draft;
  $("open-new").onclick = () => {
    picks = [];
    $("game").value = table.game.record.game;
    pickGame();
    $("new").showModal();
  };
  $("new-form").onsubmit = async (event) => {
    event.preventDefault();
    const game = await draft();
    if (!game || !$("new").open) return;
    const seats = seatsFor(game);
    wishFor(game, seats);
    $("new").close();
    open(() => ({ game, seats }));
  };
}
