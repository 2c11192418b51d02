// Positions, as the server draws them. Those seen lately can be shown again while it does not answer.

import { ask } from "./ask.js";
import { lineOf } from "./game.js";

const KEPT = 100;

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const seen = new Map();

export async function viewOf(record, isAnimated, isWanted) {
  const key = lineOf(record) + record.end;
  try {
    const view = await ask("view", { ...record, bare: true, animate: isAnimated && !calm.matches }, isWanted);
    seen.delete(key);
    seen.set(key, view);
    if (seen.size > KEPT) seen.delete(seen.keys().next().value);
    return view;
  } catch (error) {
    if (!error.isOutage || !seen.has(key)) throw error;
    return { ...seen.get(key), frames: seen.get(key).frames?.slice(-1) };
  }
}
