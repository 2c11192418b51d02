// Positions, as the server draws them. Those seen lately can be shown again while it does not answer.

import { ask, server } from "./ask.js";
import { HUMAN, isPerson, lineOf, RECORDED, recordedName, upTo } from "./game.js";
import { table } from "./state.js";

const KEPT = 100;

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const seen = new Map();

// What is wanted, with its `view`, and with the game as the server that runs now describes it.
export async function withAnswers({ game, seats, shown, pace }, isAnimated, isWanted) {
  const isShown = game === table.game && shown === table.shown;
  const view = isShown ? table.view : await viewOf(upTo(game, shown), isAnimated, isWanted);
  if (!game.text && shown === game.record.moves.length) game = { ...game, text: view.text };
  if (!game.text || game.run !== server.run) game = { ...game, ...(await ask("describe", game.record, isWanted)) };
  const absent = (seat) => (recordedName(game, seat) ? RECORDED : HUMAN);
  const present = seats.map((name, seat) => (isPerson(name) || game.agents.includes(name) ? name : absent(seat)));
  return { game, seats: present, shown, pace, view };
}

async function viewOf(record, isAnimated, isWanted) {
  const key = lineOf(record) + record.end;
  try {
    const view = await ask("view", { ...record, animate: isAnimated && !calm.matches }, isWanted);
    seen.delete(key);
    seen.set(key, { ...view, frames: view.frames?.slice(-1), text: null }); // the text also names who played
    if (seen.size > KEPT) seen.delete(seen.keys().next().value);
    return view;
  } catch (error) {
    if (!error.isOutage || !seen.has(key)) throw error;
    return seen.get(key);
  }
}
