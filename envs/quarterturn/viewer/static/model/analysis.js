// What is known about the game on the table: by a network, and exactly.

import { forThisTab } from "../common/storage.js";
import { ofResult } from "../common/words.js";
import { inquiry } from "./inquiry.js";
import { change, table } from "./state.js";
import { shownRecord } from "./table.js";

// The choice of a network outlasts a visit to a board that it does not fit. It is null until one is made.
export const wishes = { network: forThisTab.get("network"), exact: Boolean(forThisTab.get("exact")) };

export function wish(name, value) {
  wishes[name] = value;
  forThisTab.set(name, value);
  change();
}

export const network = () => (table.game.networks.includes(wishes.network) ? wishes.network : "");
const isExact = () => wishes.exact && table.game.solvable;
const isOpen = () => table.view.mover !== null;

export const policy = inquiry("policy", () => network() && isOpen() && { ...shownRecord(), agent: network() });
export const values = inquiry("values", ({ game }) => network() && { ...game.record, agent: network() });
export const results = inquiry("results", () => isExact() && isOpen() && shownRecord());
export const review = inquiry("review", ({ game }) => isExact() && game.record.moves.length > 0 && game.record);

// Returns a function that gives what there is to say of a move of the record, by its index: a `kind`, and `words`.
export function verdicts() {
  const { answer } = review();
  const unjudged = new Set(answer?.unjudged);
  return (index) => {
    if (index < table.game.record.opening) return { kind: "opening", words: "was random" };
    if (!answer) return { kind: "", words: "" };
    if (index in answer.blunders)
      return { kind: "blunder", words: `gave up a ${ofResult(answer.blunders[index].had)}` };
    if (unjudged.has(index)) return { kind: "unjudged", words: "could not be judged" };
    return { kind: "sound", words: "kept the result" };
  };
}
