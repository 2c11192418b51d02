// The file's mistakes, the worst first, and how far its games have been judged.

import { $, make, setText, whenChanged } from "../common/dom.js";
import { counted, listed, ofResult } from "../common/words.js";
import { wish } from "../model/analysis.js";
import { file, labelInFile, pick, setFile } from "../model/file.js";
import { excuse } from "../model/inquiry.js";
import { table, watch } from "../model/state.js";
import { survey } from "../model/survey.js";

const ROWS = 50; // at first, and more for each press
const NAMED = 5; // of the damaged games
const EVERYBODY = ""; // no agent has this name

let rows = new Map(); // from each mistake on the screen to its row

function visit({ number, index, network }) {
  wish("exact", true);
  if (network) wish("network", network);
  pick(number, index);
}

function row(mistake) {
  const { number, index, move, had, kept, sure } = mistake;
  const percent = sure === null ? "" : `${Math.round(100 * sure)}%`;
  const button = make(
    "button",
    { onclick: () => visit(mistake) },
    make("span", {}, `${move} turned a ${ofResult(had)} into a ${ofResult(kept)}`),
    make("b", { title: "The network's probability for this move" }, percent),
    make("small", {}, `Game ${number}, move ${index + 1}, by `, make("span")),
  );
  return make("li", {}, button);
}

// The list fills while a person uses it, so a row that stays is left alone: it may be half clicked, or have the focus.
function showRows(mistakes) {
  const { game, shown } = table;
  const list = $("worst");
  rows = new Map(mistakes.map((mistake) => [mistake, rows.get(mistake) ?? row(mistake)]));
  const staying = new Set(rows.values());
  for (const item of [...list.children]) if (!staying.has(item)) item.remove();
  for (const [at, [{ number, index, agent }, item]] of [...rows].entries()) {
    if (list.children[at] !== item) list.insertBefore(item, list.children[at] ?? null);
    setText(item.querySelector("small span"), labelInFile(agent));
    const isHere = game.source?.file === file.id && !game.isPlayedHere && game.source.number === number;
    item.firstChild.ariaCurrent = isHere && shown === index;
  }
}

// Until the person chooses, it is the agent with a network of their own, or else one with any.
function culpritAmong(agents) {
  const names = [...agents.keys()].sort();
  const own = names.find((name) => table.game.own.includes(agents.get(name).network));
  const usual = own ?? names.find((name) => agents.get(name).network) ?? EVERYBODY;
  return file.culprit === EVERYBODY || agents.has(file.culprit) ? file.culprit : usual;
}

const showNames = whenChanged((names) =>
  $("culprit").replaceChildren(...JSON.parse(names).map((name) => new Option("", name))),
);

function showMenu({ agents, mistakes }, culprit) {
  showNames(JSON.stringify([EVERYBODY, ...[...agents.keys()].sort()]));
  for (const option of $("culprit").options) {
    const [name, count] = [labelInFile(option.value) || "everybody", agents.get(option.value)?.count];
    setText(option, `${name}: ${counted(count ?? mistakes.length, "mistake")}`);
  }
  if ($("culprit").value !== culprit) $("culprit").value = culprit;
}

function aboutDamage({ damaged, read }) {
  if (!damaged.length) return "";
  const numbers = [...damaged.slice(0, NAMED).map(String), ...(damaged.length > NAMED ? ["later ones"] : [])];
  const verb = damaged.length > 1 ? "are" : "is";
  return `${counted(damaged.length, "game")} ${verb} damaged${read < file.count ? " so far" : ""}: ${listed(numbers)}.`;
}

function aboutProgress(found) {
  const { read, waiting, unjudged, manySided } = found;
  const left = file.count - read + waiting.length;
  const sentences = [
    left ? `${left.toLocaleString("en")} of ${counted(file.count, "game")} still to judge.` : "",
    !left && !manySided && !unjudged && (found.damaged.length ? "All others are judged." : "All games are judged."),
    unjudged && `${counted(unjudged, "move")} could not be judged.`,
    manySided && `${counted(manySided, "game")} cannot be judged, as that needs two sides.`,
    excuse(found),
  ];
  return sentences.filter(Boolean).join(" ");
}

function update() {
  const found = survey();
  if (!found.key) return;
  setText("damage", aboutDamage(found));
  setText("progress", aboutProgress(found));
  $("worst").ariaBusy = found.isPending;
  $("search").hidden = !found.waiting.length;
  setText("search", file.isSearching ? "Pause" : "Judge");
  for (const [button, part, isOn] of [
    ["show-games", "games-part", !file.showsMistakes],
    ["show-worst", "worst-part", Boolean(file.showsMistakes)],
  ]) {
    $(button).ariaPressed = isOn;
    $(part).hidden = !isOn;
  }
  if (!file.showsMistakes) return;
  const [culprit, most] = [culpritAmong(found.agents), file.mostRows ?? ROWS];
  const mistakes = found.mistakes.filter(({ agent }) => culprit === EVERYBODY || agent === culprit);
  showMenu(found, culprit);
  showRows(mistakes.slice(0, most));
  $("more-rows").hidden = mistakes.length <= most;
  $("unranked").hidden = !mistakes.length || mistakes.some(({ network }) => network);
  $("file-remedy").hidden = !found.command;
  setText("file-command", found.command);
}

export function setUpWorst() {
  $("show-games").onclick = () => setFile({ ...file, showsMistakes: false });
  $("show-worst").onclick = () => {
    setFile({ ...file, showsMistakes: true, isSearching: file.isSearching ?? true });
    $("worst").scrollIntoView({ block: "nearest" });
  };
  $("search").onclick = () => setFile({ ...file, isSearching: !file.isSearching });
  $("culprit").onchange = () => {
    setFile({ ...file, culprit: $("culprit").value, mostRows: ROWS });
    $("worst").scrollTop = 0;
  };
  $("more-rows").onclick = () => setFile({ ...file, mostRows: (file.mostRows ?? ROWS) + ROWS });
  watch(update);
}
