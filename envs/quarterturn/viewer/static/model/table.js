// What moves the game on the table on. Every command goes through `go`.

import { showBoard } from "../common/dom.js";
import { complain, dismiss } from "../common/notice.js";
import { showScene } from "../common/scene.js";
import { attempts, sleep } from "../common/time.js";
import { ask, server } from "./ask.js";
import { authorOf, HUMAN, isPerson, upTo, withMove } from "./game.js";
import { change, table } from "./state.js";
import { withAnswers } from "./views.js";

const BEAT = 350; // milliseconds between moves that nobody clicked for

const nextStep = attempts();

export const isAtEnd = ({ game, shown } = table) => shown === game.record.moves.length;
export const canMove = () => table.state === "ready" && isPerson(table.seats[table.view.mover]);
export const shownRecord = () => upTo(table.game, table.shown);

// Whether the next move comes from the record. An agent is asked, unless this very one has answered here before.
export function recordGoesOn() {
  if (isAtEnd()) return false;
  const { game, seats, view, shown } = table;
  const { name, run } = authorOf(game, shown);
  const player = seats[view.mover];
  return shown < game.record.opening || isPerson(player) || (name === player && run === server.run);
}

// Changes what is wanted, and shows it once the server has drawn it. Says whether it did.
export async function go(changes = {}, isAnimated = false) {
  const isCurrent = nextStep();
  change({ state: "busy", wanted: { ...table.wanted, ...changes } });
  try {
    const { view, ...wanted } = await withAnswers(table.wanted, isAnimated, isCurrent);
    if (!isCurrent()) return false;
    change({ ...wanted, wanted, view });
    await showScene(view);
    if (isCurrent()) carryOn();
    return true;
  } catch (error) {
    if (isCurrent()) stop(error);
    return false;
  }
}

// What is on the screen stays. After an outage the game takes up its pace again, and goes to the place that was wanted.
function stop(error) {
  complain(error);
  const { game, seats, shown, wanted } = table;
  const pace = error.isOutage ? table.pace : "paused";
  change({
    pace,
    wanted: error.isOutage && wanted.game === game ? wanted : { game, seats, shown, pace },
    state: "ready",
  });
}

server.addEventListener("back", () => table.view && go());

async function carryOn() {
  const isCurrent = nextStep();
  const { seats, view, shown, pace } = table;
  const player = seats[view.mover];
  const isPersonsTurn = isPerson(player) && (isAtEnd() || pace === "playing");
  const waits = pace === "paused" || view.mover === null || isPersonsTurn || server.isDown;
  change({ state: waits ? "ready" : "thinking" });
  if (waits) return;
  try {
    const beat = sleep(isPerson(seats[view.last?.seat]) && pace === "playing" ? 0 : BEAT);
    const asking = !recordGoesOn() && ask("act", { ...shownRecord(), agent: player }, isCurrent);
    const [answer] = await Promise.all([asking, beat]);
    if (isCurrent()) go(answer ? after(answer.move) : { shown: shown + 1 }, true);
  } catch (error) {
    if (isCurrent()) stop(error);
  }
}

// The move that the record has next keeps the rest of the record. In a puzzle it also matters who makes it.
function after(move) {
  const { game, seats, shown, view } = table;
  const isSamePlayer = authorOf(game, shown).name === (seats[view.mover] || HUMAN);
  const isRecorded = move === game.record.moves[shown] && (isSamePlayer || !game.puzzle);
  return { game: isRecorded ? game : withMove(table, move, server.run), shown: shown + 1 };
}

// A person's move, as typed. Says whether it is legal.
export async function play(text) {
  if (!canMove()) return false;
  dismiss();
  const listed = table.view.legal.find(({ move }) => move.toLowerCase() === text.toLowerCase());
  const move = listed?.move ?? (await spell(text));
  if (move) go({ ...after(move), pace: "playing" }, true);
  return Boolean(move);
}

// Only the server knows a move's other spellings, and why one is illegal.
async function spell(text) {
  const isCurrent = nextStep();
  const record = shownRecord();
  change({ state: "busy" });
  const question = { ...record, moves: [...record.moves, text], end: null };
  const view = await ask("view", question).catch((error) => isCurrent() && stop(error));
  return isCurrent() && view?.last.move;
}

export function goTo(shown, pace = "paused") {
  if (shown >= 0 && shown <= table.wanted.game.record.moves.length) go({ shown, pace }, shown === table.shown + 1);
}

// The same, for a control that may be far from the board.
export function jumpTo(shown) {
  goTo(shown);
  showBoard();
}
