// Saves a game as a record, loads a file, and lists its games.

import { $, make, setText, whenChanged } from "../common/dom.js";
import { counted, outcome } from "../common/words.js";
import { file, labelInFile, listing, load, pick, place, setFile } from "../model/file.js";
import { excuse } from "../model/inquiry.js";
import { snapshot } from "../model/shelf.js";
import { watch } from "../model/state.js";
import { survey } from "../model/survey.js";

// A file's game is named after its place there, and any other after the time of its last move.
function nameFor({ record, about: { source, isPlayedHere }, time }) {
  if (source && !isPlayedHere) return `${source.name.replace(/\.\w+$/, "")}_game_${source.number}`;
  return `${record.game}_${new Date(time).toLocaleString("sv").replaceAll(":", "").replace(" ", "_")}`; // ISO's order
}

// Takes a snapshot. Its text came with the last move, so this needs no server.
export function download(game) {
  const href = URL.createObjectURL(new Blob([game.text], { type: "text/plain" }));
  make("a", { href, download: `${nameFor(game)}.txt` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function row({ number, isDamaged, ...game }) {
  const names = (game.players ?? []).map((name) => game.labels[name]);
  const facts = [make("span", {}, isDamaged ? "damaged" : outcome(game, names)), make("small", {}, names.join(" – "))];
  const button = make("button", { onclick: () => pick(number), value: number }, make("b", {}, number), ...facts);
  button.append(make("small", { className: "tally" }));
  return make("li", {}, button);
}

const showList = whenChanged((answer) => {
  $("games").replaceChildren(...(answer?.rows ?? []).map((game) => row({ ...game, labels: answer.labels })));
  $("games").scrollTop = 0;
  $("paging").hidden = !answer || answer.rows.length === answer.count;
  if (!answer) return;
  const { first, rows, count, losses, labels } = answer;
  const options = losses.map(([name, lost]) => new Option(`lost by ${labels[name]}: ${counted(lost, "game")}`, name));
  $("loser").replaceChildren(new Option("all games", ""), ...options);
  $("loser").value = file.loser ?? "";
  $("span").textContent = `${first + 1} to ${first + rows.length} of ${count.toLocaleString("en")}`;
  $("earlier-rows").disabled = first === 0;
  $("later-rows").disabled = first + rows.length === count;
});

// How many mistakes a game has, and whose.
function tally({ mistakes, unjudged, isDamaged, hasManySides } = {}) {
  if (!mistakes) return isDamaged || hasManySides ? "" : "not judged yet";
  const noun = unjudged ? "proven mistake" : "mistake";
  const byAgent = [...Map.groupBy(mistakes, ({ agent }) => agent)];
  const parts = byAgent.map(([agent, { length }]) => `${length} by ${labelInFile(agent)}`);
  if (byAgent.length === 1) return `${counted(mistakes.length, noun)} by ${labelInFile(byAgent[0][0])}`;
  return mistakes.length ? `${counted(mistakes.length, noun)}: ${parts.join(", ")}` : `no ${noun}`;
}

const showCurrent = whenChanged((_, number) => {
  for (const button of $("games").querySelectorAll("button")) button.ariaCurrent = button.value === `${number}`;
});

// It is written only when the place changes, so that it never undoes what is being typed.
const showNumber = whenChanged((number) => {
  $("number").value = number;
});

function showFile() {
  const list = listing();
  $("picker").hidden = !(file?.count > 1);
  if (!file) return;
  const { number = "", isDamaged, isLeft } = place();
  showNumber(isLeft ? "" : number);
  $("number").max = file.count;
  const remark = isDamaged ? " is damaged: choose another" : file.last && ` (the last is ${file.last})`;
  setText("source", `of ${file.count.toLocaleString("en")} in ${file.name}${remark}`);
  setText("branch", isLeft ? `You are in a branch of game ${number}.` : "");
  $("games").ariaBusy = list.isPending;
  setText("no-games", list.answer?.count === 0 ? "It lost none." : excuse(list, "Reading the file…"));
  showList(list.answer);
  showCurrent(list.answer, isLeft ? "" : number);
  const { games } = survey();
  for (const button of $("games").querySelectorAll("button")) setText(button.lastChild, tally(games[button.value]));
}

export function setUpFiles({ mostBytes }) {
  $("save").onclick = () => download(snapshot());
  $("load").onclick = () => $("file").click();
  $("file").onchange = () => {
    const [chosen] = $("file").files;
    $("file").value = ""; // so that the same file can be chosen again
    if (chosen) load(chosen, mostBytes);
  };
  $("number").onchange = () => {
    if ($("number").value) pick($("number").valueAsNumber);
    else if (!place().isLeft) $("number").value = place().number ?? "";
  };
  $("number").onkeydown = ({ key }) => {
    if (key === "Enter") $("number").blur(); // so that Home and End go to the game, too
    if (/^Arrow(Up|Down)$/.test(key)) $("number").value ||= place().number ?? ""; // from a branch, too
  };
  $("loser").onchange = () => setFile({ ...file, loser: $("loser").value, page: 0 });
  $("earlier-rows").onclick = () => setFile({ ...file, page: file.page - 1 });
  $("later-rows").onclick = () => setFile({ ...file, page: (file.page ?? 0) + 1 });
  watch(showFile);
}
