// The file of records that was loaded last, and its games.

import { notify } from "../common/notice.js";
import { forGood, forThisTab, lastFile } from "../common/storage.js";
import { attempts } from "../common/time.js";
import { ask } from "./ask.js";
import { inquiry } from "./inquiry.js";
import { open } from "./opening.js";
import { recordedSeats } from "./seating.js";
import { change, table } from "./state.js";

const nextFile = attempts();

export let file = forThisTab.get("file"); // its { name, id, count, last, time }, and what its lists are to show
let kept = null; // its { id, content }
let sending = null;
let damaged = null; // the `number` that could not be read, for as long as the game that was `opened` stays

export function setFile(next) {
  file = next;
  forThisTab.set("file", file);
  change();
}

const upload = (name, content) => ask(`upload?${new URLSearchParams({ name })}`, content);

// The server may have been started again, or have had other files since.
export async function askAboutFile(route, question) {
  try {
    return await ask(route, question);
  } catch (error) {
    const { id, content } = (error.status === 410 && (kept ?? (await lastFile.get()))) || {};
    if (id !== question.file) throw error;
    sending ??= upload(question.name, content).finally(() => {
      sending = null;
    });
    await sending;
    return ask(route, question);
  }
}

const listed = () => file?.count > 1 && { file: file.id, name: file.name, loser: file.loser, page: file.page };
export const listing = inquiry("games", listed, askAboutFile);

let labels = {}; // the last that came, which stay while another page of the list is fetched

// An agent's name, with a long path cut to the part that tells it from the file's others.
export function labelInFile(name) {
  labels = listing().answer?.labels ?? labels;
  return Object.hasOwn(labels, name) ? labels[name] : name;
}

async function find(number, shown = 0) {
  const source = { file: file.id, name: file.name, number };
  damaged = null;
  const game = await askAboutFile("pick", source).catch((error) => {
    const exists = Number.isInteger(number) && number >= 1 && number <= file.count;
    if (error.status === 400 && exists) damaged = { ...source, opened: table.game.opened };
    throw error;
  });
  const time = Date.now();
  forGood.set("visit", { file, number, time });
  const seats = recordedSeats(game);
  return { game: { ...game, source, time, recorded: game.record.agents }, seats, shown, pace: "paused" };
}

export const pick = (number, shown) => open(() => find(number, shown), { number });

export function load(chosen, mostBytes) {
  const isLatest = nextFile();
  let content = null;
  open(async () => {
    if (chosen.size > mostBytes)
      throw new Error(`${chosen.name} is over the limit of ${mostBytes / 1e6} MB; split it.`);
    content ??= new Blob([await chosen.arrayBuffer()]); // a browser will not read a file again once it has changed
    const facts = await upload(chosen.name, content);
    if (!isLatest()) return {};
    kept = { id: facts.id, content };
    setFile({ name: chosen.name, ...facts, time: Date.now() });
    await lastFile.set(kept);
    return find(1);
  });
}

// Where in the file the person is: at which `number`, if any, and whether that game `isDamaged` or `isLeft` for a branch.
export function place() {
  const { awaited, wanted } = table;
  if (awaited?.number !== undefined) return { number: awaited.number };
  if (damaged?.opened === wanted.game.opened && damaged.file === file.id) return { ...damaged, isDamaged: true };
  const { source, isPlayedHere } = wanted.game;
  return source?.file === file.id ? { number: source.number, isLeft: isPlayedHere } : {};
}

// For a new tab, such as a restart opens. Says whether a game of a file was visited after this time.
export function offerLastVisit(since = 0) {
  const visit = forGood.get("visit");
  if (!(visit?.time > since)) return false;
  const action = () => {
    setFile(visit.file);
    pick(visit.number);
  };
  notify(`You were at game ${visit.number} of ${visit.file.name}.`, { label: "Go back", action });
  return true;
}
