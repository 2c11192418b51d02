// The dialog that chooses a game, its board and who plays. Start takes the very game that the dialog shows.

import { $, picture, setText, whenChanged } from "../common/dom.js";
import { titleOf } from "../common/words.js";
import { excuse, inquiry } from "../model/inquiry.js";
import { open } from "../model/opening.js";
import { usualSeats, wishFor } from "../model/seating.js";
import { change, table, watch } from "../model/state.js";
import { seatMenu } from "../panels/seats.js";
import { fillOptions, inOwnWords, labelOptions, showOptionFields, typedOptions } from "./options.js";
import { showPresets } from "./presets.js";

let picks; // by seat, the players chosen since the dialog opened
let boards = []; // the chosen game's buttons, which stay while its options are refused
let draws = 0; // a random start is drawn anew when this changes
let isStarting = false;

const draft = inquiry("draft", () => $("new").open && { game: $("game").value, options: typedOptions(), draws });

function seatsFor(game) {
  return usualSeats(game).map((usual, seat) => (game.agents.includes(picks[seat]) ? picks[seat] : usual));
}

function showDraft(game) {
  const menus = seatsFor(game).map((player, seat) =>
    seatMenu(game, seat, player, (name) => {
      picks[seat] = name;
    }),
  );
  $("new-seats").replaceChildren(...menus);
  $("sketch").replaceChildren(picture(game.sketch));
  $("draw").hidden = !game.isRandom;
  labelOptions(game);
  boards = game.boards;
  const isOffered = ([name, text]) => boards.some(({ options }) => options[name] === text);
  $("more").open ||= !Object.entries(game.chosen).every(isOffered) || !boards.length;
}

const showForm = whenChanged((answer) => {
  if (answer) showDraft(answer);
  $("sketch").classList.toggle("stale", !answer);
  showPresets(boards, answer?.record.options ?? {}, edited);
});

// It may name any field.
const onRefusal = whenChanged((error) => {
  $("more").open ||= Boolean(error);
});

function edited() {
  isStarting = false;
  change();
}

function start(game) {
  const seats = seatsFor(game);
  wishFor(game, seats);
  $("new").close();
  open(() => ({ game, seats }));
}

function update() {
  const reply = draft();
  $("new-form").ariaBusy = reply.isPending;
  setText("new-error", reply.error ? inOwnWords(reply.error.message, boards) : excuse(reply));
  onRefusal(reply.error);
  showForm(reply.answer, reply.key);
  if (isStarting && reply.answer) queueMicrotask(() => start(reply.answer));
  isStarting &&= reply.isPending;
}

export function setUpNewGame({ games }) {
  function pickGame() {
    showOptionFields(games.find(({ name }) => name === $("game").value));
    for (const id of ["sketch", "new-seats"]) $(id).replaceChildren();
    $("more").open = false;
    boards = [];
    fillOptions(table.game.record.game === $("game").value ? table.game.chosen : {});
    drawAgain();
  }

  function drawAgain() {
    draws++;
    edited();
  }

  $("game").replaceChildren(...games.map(({ name }) => new Option(titleOf(name), name)));
  $("game").onchange = pickGame;
  $("options").oninput = edited;
  $("draw").onclick = drawAgain;
  $("open-new").onclick = () => {
    picks = [];
    $("game").value = table.game.record.game;
    $("new").showModal();
    pickGame();
  };
  $("new-form").onsubmit = (event) => {
    event.preventDefault();
    isStarting = true;
    change();
  };
  watch(update);
}
