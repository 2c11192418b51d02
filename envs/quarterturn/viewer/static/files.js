// Saves a game as a record, and loads the games of a file.

import { ask, attempts } from "./ask.js";
import { $, make, whenChanged } from "./dom.js";
import { recordedSeats } from "./seating.js";
import { forThisTab, lastFile } from "./storage.js";
import { open, table, watch } from "./table.js";

const nextLoad = attempts();
let file = forThisTab.get("file"); // its { name, id, count, last }
let content = null;
let damaged = null; // the number that was asked for last, if that game could not be read

// The text came with the last move, so this needs no server.
export function download({ record, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  make("a", { href, download: `${record.game}.txt` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const upload = (name, blob) => ask(`upload?${new URLSearchParams({ name })}`, blob);

async function choose(chosen, mostBytes) {
  if (chosen.size > mostBytes) throw new Error(`${chosen.name} is over the limit of ${mostBytes / 1e6} MB; split it.`);
  const copy = new Blob([await chosen.arrayBuffer()]); // a browser will not read a file again once it has changed
  file = { name: chosen.name, ...(await upload(chosen.name, copy)) };
  content = copy;
  forThisTab.set("file", file);
  await lastFile.set({ id: file.id, content });
  return pick(1);
}

async function fetchGame(question) {
  try {
    return await ask("pick", question);
  } catch (error) {
    if (error.status !== 410) throw error;
    const kept = content ? { id: file.id, content } : await lastFile.get();
    if (kept?.id !== file.id) throw error;
    await upload(file.name, kept.content); // the server was started again, or has had other files since
    return ask("pick", question);
  }
}

async function pick(number) {
  const source = { file: file.id, name: file.name, number };
  const game = await fetchGame(source).catch((error) => {
    if (error.status === 400 && Number.isInteger(number) && number >= 1 && number <= file.count) damaged = number;
    throw error;
  });
  return { game: { ...game, source }, seats: recordedSeats(game), pace: "paused" };
}

// The box holds the number of the game on the table. A damaged game's stays there, so that one can step past it.
function showPicker() {
  const source = table.game?.source;
  $("picker").hidden = !(file?.count > 1);
  if (!file) return;
  $("number").value = damaged ?? (source?.file === file.id ? source.number : "");
  $("number").max = file.count;
  const remark = damaged ? " is damaged: choose another" : file.last && ` (the last is ${file.last})`;
  $("source").textContent = `of ${file.count.toLocaleString("en")} in ${file.name}${remark}`;
}

async function load(find) {
  const isLatest = nextLoad();
  damaged = null;
  document.body.toggleAttribute("data-loading", true);
  await open(find);
  if (!isLatest()) return;
  document.body.toggleAttribute("data-loading", false);
  showPicker();
}

export function setUpFiles({ mostBytes }) {
  $("save").onclick = () => download(table.game);
  $("load").onclick = () => $("file").click();
  $("file").onchange = () => {
    const [chosen] = $("file").files;
    $("file").value = ""; // so that the same file can be chosen again
    if (chosen) load(() => choose(chosen, mostBytes));
  };
  $("number").onchange = () => ($("number").value ? load(() => pick($("number").valueAsNumber)) : showPicker());
  $("number").onkeydown = ({ key }) => {
    if (key === "Enter") $("number").blur(); // so that Home and End go to the game, too
  };
  const update = whenChanged(() => {
    damaged = null;
    showPicker();
  });
  watch(({ game }) => update(game.opened));
}
