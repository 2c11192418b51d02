// Answers that cannot outlive their questions. The parts of the page read these, and keep no answer of their own.

import { ask, server } from "./ask.js";
import { change, table } from "./state.js";

// `pose` makes the question from the table, or nothing if there is none. Returns a function that gives
// { answer, error, isPending } for the question as it is now, from the server that runs now. It asks when it must,
// one question at a time, and an outage only delays the answer.
export function inquiry(route, pose, askFor = ask) {
  let known = {};
  let isAsking = false;

  async function fill(slot, question) {
    isAsking = true;
    try {
      slot.answer = await askFor(route, question, () => slot === known);
    } catch (error) {
      if (!error.isOutage) slot.error = error;
    }
    isAsking = false;
    change();
  }

  return () => {
    const question = pose(table);
    const key = question ? JSON.stringify([server.run, question]) : null;
    if (key !== known.key) known = { key, answer: null, error: null };
    const isPending = Boolean(question) && !known.answer && !known.error;
    if (isPending && !isAsking && !server.isDown) fill(known, question);
    return { ...known, isPending };
  };
}

// Why there is no answer, in words.
export function excuse({ error, isPending }, whileAsking = "") {
  if (isPending) return server.isDown ? "Waiting for the server…" : whileAsking;
  return error?.message ?? "";
}
