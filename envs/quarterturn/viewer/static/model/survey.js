// What is known of each game of the file. The server goes through them a few at a time, while the page is idle.

import { server } from "./ask.js";
import { askAboutFile, file } from "./file.js";
import { inquiry } from "./inquiry.js";
import { table } from "./state.js";

const OFFERED = 1000; // games in a question, of which the server takes as many as it has time for

const blank = (key) => ({
  key,
  games: [], // by their numbers
  read: 0,
  damaged: [], // numbers
  waiting: [], // numbers of those that only the solver can judge
  mistakes: [], // the worst first
  agents: new Map(), // for each that made one, its `count` and its `network`
  unjudged: 0, // moves
  manySided: 0, // games
  command: "", // for a table that would judge more
  question: null,
});

let found = blank();

const step = inquiry("survey", () => found.question, askAboutFile);

// A win that became a loss is worst. Among equals, so is the move of which the network was surest.
const worstFirst = (first, second) =>
  second.had - second.kept - (first.had - first.kept) || (second.sure ?? -1) - (first.sure ?? -1);

// The solver takes turns with the reading, so that neither waits for the other to end.
function nextQuestion(wasSearch) {
  const unread = Array.from({ length: Math.min(OFFERED, file.count - found.read) }, (_, at) => found.read + at + 1);
  const search = Boolean(file.isSearching) && found.waiting.length > 0 && !(wasSearch && unread.length);
  const numbers = search ? found.waiting.slice(0, OFFERED) : unread;
  return numbers.length ? { file: file.id, name: file.name, numbers, search } : null;
}

function take(games, wasSearch) {
  if (wasSearch) found.waiting.splice(0, games.length);
  else found.read += games.length;
  for (const game of games) {
    found.games[game.number] = game;
    if (game.isDamaged) found.damaged.push(game.number);
    if (game.needsSearch) found.waiting.push(game.number);
    if (game.hasManySides) found.manySided++;
    if (game.unjudged) Object.assign(found, { unjudged: found.unjudged + game.unjudged, command: game.command });
    for (const mistake of game.mistakes ?? []) note({ ...mistake, number: game.number });
  }
  found.mistakes.sort(worstFirst);
}

// In self-play, a network's copies are one agent.
function note(mistake) {
  const { network } = mistake;
  const agent = network ? mistake.agent.replace(/ \(\d+\)$/, "") : mistake.agent;
  found.mistakes.push({ ...mistake, agent });
  found.agents.set(agent, { network, count: (found.agents.get(agent)?.count ?? 0) + 1 });
}

// All that has been found so far, with an `error` if that stopped it. Another server may have other weights.
export function survey() {
  const key = file?.count > 1 ? JSON.stringify([file.id, file.time, server.run]) : null;
  if (key !== found.key) found = blank(key);
  const { answer } = step();
  if (answer) {
    take(answer.games, found.question.search);
    Object.assign(found, { wasSearch: found.question.search, question: null });
  }
  if (key && table.state !== "busy" && !table.awaited) found.question ??= nextQuestion(found.wasSearch);
  return { ...found, ...step(), key };
}
