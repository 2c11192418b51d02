// Who sits where, and what the page calls them.

import { forThisTab } from "../common/storage.js";
import { authorOf, EARLIER, HUMAN, RECORDED, recordedName } from "./game.js";

let wishes; // the seats that the person last asked for, whether or not they suit the game on the table
let standIn; // the agent for a seat whose own cannot play this game

export function setUpSeating(setup, isSameCommand) {
  wishes = (isSameCommand && forThisTab.get("wishes")) || setup.seats;
  standIn = setup.opponent;
  forThisTab.set("wishes", wishes);
}

// The seats that a new game is offered with. One is always a person's.
export function usualSeats({ players, agents }) {
  const opponent = wishes.findLast((name) => name !== HUMAN) ?? HUMAN;
  const asked = Array.from({ length: players }, (_, seat) => wishes[seat] ?? opponent);
  const seats = asked.map((name) => (agents.includes(name) ? name : standIn));
  return seats.includes(HUMAN) ? seats : seats.with(0, HUMAN);
}

// Notes what a person changed, for later games. Watching, a puzzle and a loaded record are for one game only.
export function wishFor(game, seats) {
  if (game.puzzle || game.source || !seats.includes(HUMAN) || seats.includes(RECORDED)) return;
  const usual = usualSeats(game);
  seats.forEach((name, seat) => {
    wishes[seat] = name === usual[seat] ? (wishes[seat] ?? name) : name;
  });
  forThisTab.set("wishes", wishes);
}

// A record's seats keep their names, and no agent plays on by itself.
export function recordedSeats({ players, record }) {
  return Array.from({ length: players }, (_, seat) => ((record.agents?.[seat] || HUMAN) === HUMAN ? HUMAN : RECORDED));
}

// Who would take a recorded seat: the last agent that played there, if the server has it or its network.
export function successor(game, seat) {
  const names = (recordedName(game, seat) ?? "").split(" + ").reverse();
  const networks = names.map((name) => Object.hasOwn(game.networkOf, name) && game.networkOf[name]);
  const known = [...names.map((name) => name.replace(/ \((\d+|earlier)\)$/, "")), ...networks];
  return known.find((name) => name !== HUMAN && game.agents.includes(name)) ?? standIn;
}

// An agent's name, with a long path cut to the part that tells it from the others.
export function labelOf(game, name) {
  if (Object.hasOwn(game.labels, name)) return game.labels[name];
  if (name?.includes(" + "))
    return name
      .split(" + ")
      .map((each) => labelOf(game, each))
      .join(" + ");
  if (name?.endsWith(EARLIER)) return labelOf(game, name.slice(0, -EARLIER.length)) + EARLIER;
  return name;
}

function nameAmong(game, players, seat) {
  const names = players.map((name) => labelOf(game, name || HUMAN));
  const isShared = names.filter((name) => name === names[seat]).length > 1;
  if (names[seat] === HUMAN) return isShared ? `player_${seat}` : "you";
  return isShared ? `${names[seat]} (player_${seat})` : names[seat];
}

const playersOf = ({ record, badges }) => record.agents ?? badges.map(() => HUMAN);

// Who sits in a seat now, who played it in the record, and who chose one move. They may all differ.
export function nameOf({ game, seats }, seat) {
  return nameAmong(
    game,
    seats.map((name, other) => name || recordedName(game, other)),
    seat,
  );
}

export const nameInRecord = (game, seat) => nameAmong(game, playersOf(game), seat);

export function authorName(game, index) {
  const seat = game.movers[index];
  return nameAmong(game, playersOf(game).with(seat, authorOf(game, index).name), seat);
}
