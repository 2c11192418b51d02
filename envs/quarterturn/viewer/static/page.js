// Keeps the game as a list of moves, and asks the server what they mean.

import { ask } from "./ask.js";
import { Board } from "./board.js";
import { $, make, titleOf } from "./dom.js";
import { setUpNewGame } from "./new_game.js";

const HUMAN = "human";
const BEAT = 350; // milliseconds between moves that nobody clicked for
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const board = new Board(playMove);

let setup; // what the server offers
let game; // its record, who made each move, and who may take a seat
let seats;
let view; // of the position on the screen
let shown = 0; // how many of the record's moves that position has
let wanted = 0; // the same, for the position that is on its way
let running = true; // whether agents, and the rest of the record, play by themselves
let file;
let epoch = 0; // counts the things begun, so that a late answer to an earlier one is dropped

function begin(state) {
  const mine = ++epoch;
  document.body.dataset.state = state;
  return () => mine === epoch;
}

function say(text, isError = false) {
  $("message").textContent = text;
  $("message").classList.toggle("error", isError);
}

function upTo(count, { record } = game) {
  return { ...record, moves: record.moves.slice(0, count), end: count === record.moves.length ? record.end : null };
}

// Shows `next` after so many moves. Nothing changes unless the server accepts it.
async function show(count, { next = game, nextSeats = seats, animate = false } = {}) {
  const isCurrent = begin("busy");
  wanted = count;
  board.withdraw();
  showControls();
  try {
    const answer = await ask("view", { ...upTo(count, next), animate: animate && !calm.matches }, isCurrent);
    if (!isCurrent()) return;
    [game, seats, view, shown] = [next, nextSeats, answer, count];
    if (view.last) game.record.moves[count - 1] = view.last.move; // in its usual spelling
    showPanels();
    await board.show(view, isCurrent);
    if (isCurrent()) carryOn();
  } catch (error) {
    if (isCurrent()) stop(error);
  }
}

function stop(error) {
  wanted = shown;
  running = false;
  if (view) carryOn();
  say(error.message, true);
}

async function carryOn() {
  const player = seats[view.mover];
  const atEnd = shown === game.record.moves.length;
  const waits = !running || (atEnd && (!player || player === HUMAN));
  const isCurrent = begin(waits ? "ready" : "thinking");
  showControls();
  if (waits) {
    if (player === HUMAN) board.offer();
    else board.withdraw();
    if (!player) say(`Game over: ${view.status}.`);
    else if (player === HUMAN) say(`${view.status}. Choose a move on the board, or type one.`);
    else say(`${view.status}. Press Play to go on.`);
    return;
  }
  board.withdraw();
  say(atEnd ? `${player} is thinking for player_${view.mover}…` : "Replaying…");
  try {
    const follows = atEnd && seats[game.movers.at(-1)] === HUMAN; // a person has no need to study their own move
    const beat = new Promise((resolve) => setTimeout(resolve, follows ? 0 : BEAT));
    const [answer] = await Promise.all([atEnd && ask("act", { ...upTo(shown), agent: player }, isCurrent), beat]);
    if (isCurrent()) await (atEnd ? append(answer.move) : show(shown + 1, { animate: true }));
  } catch (error) {
    if (isCurrent()) stop(error);
  }
}

// The game with only its first moves, and perhaps others after them.
function cut(count, moves = [], movers = []) {
  const record = { ...game.record, moves: [...game.record.moves.slice(0, count), ...moves], end: null };
  return { ...game, record, movers: [...game.movers.slice(0, count), ...movers] };
}

function append(move) {
  return show(shown + 1, { next: cut(shown, [move], [view.mover]), animate: true });
}

async function playMove(move) {
  if (!canMove()) return;
  running = true;
  await append(move);
}

function canMove() {
  return document.body.dataset.state === "ready" && seats[view?.mover] === HUMAN;
}

function step(count) {
  if (!view || count < 0 || count > game.record.moves.length) return;
  running = false;
  show(count, { animate: count === shown + 1 });
}

function undo() {
  const own = game.movers.slice(0, shown).findLastIndex((seat) => seats[seat] === HUMAN);
  const count = own < 0 ? shown - 1 : own;
  running = own >= 0;
  show(count, { next: cut(count) });
}

async function advise(route, question, waiting, sentence) {
  const asked = epoch;
  const isCurrent = () => asked === epoch;
  say(waiting);
  $("hint").disabled = $("value").disabled = true;
  try {
    const answer = await ask(route, { ...upTo(shown), ...question }, isCurrent);
    if (!isCurrent()) return;
    say(sentence(answer));
    board.advise(answer.moves ?? [answer.move]);
  } catch (error) {
    if (isCurrent()) say(error.message, true);
  }
  showControls();
}

function start(next, players, count = 0) {
  const fit = (name) => (next.agents.includes(name) ? name : setup.opponent);
  const nextSeats = Array.from({ length: next.players }, (_, seat) => fit(players[seat] ?? players.at(-1)));
  return show(count, { next, nextSeats });
}

async function load(chosen, number) {
  running = false;
  if (view && document.body.dataset.state === "thinking") carryOn();
  try {
    const loaded = await ask(`load?${new URLSearchParams({ name: chosen.name, number })}`, chosen);
    file = chosen;
    $("picker").hidden = loaded.count < 2;
    Object.assign($("number"), { value: number, max: loaded.count });
    $("source").textContent = `of ${loaded.count} in ${chosen.name}`;
    await start(loaded, [HUMAN]);
  } catch (error) {
    say(error.message, true);
  }
}

async function save() {
  try {
    const href = URL.createObjectURL(new Blob([(await ask("save", game.record)).text], { type: "text/plain" }));
    make("a", { href, download: `${game.record.game}.txt` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    say(error.message, true);
  }
}

function inColour(element, seat) {
  element.style.setProperty("--seat", view.colours[seat]);
  return element;
}

function showSeats() {
  const key = JSON.stringify([seats, game.agents]);
  if ($("seats").dataset.key === key) return; // or every move would close an open menu
  $("seats").dataset.key = key;
  const rows = seats.map((name, seat) => {
    const select = make("select", {}, ...game.agents.map((agent) => new Option(agent, agent, false, agent === name)));
    select.onchange = () => {
      seats[seat] = select.value;
      $("seats").dataset.key = JSON.stringify([seats, game.agents]);
      running ||= shown === game.record.moves.length;
      if (document.body.dataset.state !== "busy") carryOn();
    };
    return inColour(make("label", {}, `player_${seat}`, select), seat);
  });
  $("seats").replaceChildren(...rows);
}

function showMoves() {
  const list = $("moves");
  const hadFocus = list.contains(document.activeElement);
  const items = game.record.moves.map((move, index) => {
    const isShown = index + 1 === shown;
    const button = make("button", { title: `Move ${index + 1}`, tabIndex: isShown ? 0 : -1 }, move);
    button.setAttribute("aria-current", isShown);
    button.onclick = () => step(index + 1);
    return make("li", {}, inColour(button, game.movers[index]));
  });
  list.replaceChildren(...items);
  list.scrollTop = (items[shown - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
  if (hadFocus) items[shown - 1]?.firstChild.focus({ preventScroll: true });
  $("count").textContent = `move ${shown} of ${items.length}`;
}

function showPanels() {
  $("title").textContent = titleOf(game.record.game);
  $("move").placeholder = view.legal.length ? `a move, such as ${view.legal[0].move}` : "";
  $("announcer").textContent = `${view.last ? `player_${view.last.seat} played ${view.last.move}. ` : ""}${view.status}`;
  $("table").dataset.position = view.position;
  showSeats();
  showMoves();
  sessionStorage.setItem("game", JSON.stringify({ run: setup.run, game, seats, shown }));
}

function showControls() {
  if (!view) return;
  const state = document.body.dataset.state;
  const atEnd = shown === game.record.moves.length;
  const isIdle = atEnd && [undefined, HUMAN].includes(seats[view.mover]);
  $("undo").disabled = shown === 0;
  $("hint").disabled = $("value").disabled = state !== "ready" || view.mover === null;
  $("submit-move").disabled = !canMove();
  $("first").disabled = $("back").disabled = shown === 0;
  $("forward").disabled = $("last").disabled = atEnd;
  $("run").disabled = isIdle;
  $("run").textContent = running && !isIdle ? "Pause" : "Play";
}

function connect() {
  const steps = {
    first: ["Home", () => 0],
    back: ["PageUp", () => wanted - 1],
    forward: ["PageDown", () => wanted + 1],
    last: ["End", () => game.record.moves.length],
  };
  for (const [id, [, count]] of Object.entries(steps)) $(id).onclick = () => step(count());
  document.onkeydown = (event) => {
    const found = Object.values(steps).find(([key]) => key === event.key);
    if (!found || event.ctrlKey || event.target.closest("input, select, dialog")) return;
    event.preventDefault();
    step(found[1]());
  };
  $("run").onclick = () => {
    running = !running;
    if (document.body.dataset.state === "busy") showControls();
    else carryOn();
  };
  $("undo").onclick = undo;
  $("hint").onclick = () =>
    advise("act", { agent: setup.adviser }, "Looking…", ({ move }) => `${setup.adviser} would play ${move}.`);
  $("value").onclick = () => advise("solve", {}, "Solving…", ({ text }) => text);
  $("typed").onsubmit = async (event) => {
    event.preventDefault();
    const before = shown;
    if ($("move").value.trim()) await playMove($("move").value);
    if (shown !== before) $("move").value = "";
  };
  $("save").onclick = save;
  $("load").onclick = () => $("file").click();
  $("file").onchange = async () => {
    const [chosen] = $("file").files;
    $("file").value = ""; // so that the same file can be chosen again
    if (chosen) await load(chosen, 1);
  };
  $("number").onchange = () => load(file, $("number").value);
  setUpNewGame(setup.games, () => game, (next) => {
    running = true;
    $("picker").hidden = true;
    start(next, seats);
  });
}

try {
  setup = await ask("setup");
  const kept = JSON.parse(sessionStorage.getItem("game")); // a reload keeps the game, and a new server does not
  const resumes = kept?.run === setup.run;
  running = !resumes || kept.shown === kept.game.record.moves.length;
  [game, seats] = [setup.first, setup.seats];
  connect();
  await (resumes ? start(kept.game, kept.seats, kept.shown) : start(game, seats));
} catch (error) {
  say(error.message, true);
}
