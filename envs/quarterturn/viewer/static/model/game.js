// A game as a value: the server's description of it, with its `record`, and the seat that made each move in `movers`.

export const HUMAN = "human";
export const RECORDED = ""; // a seat that keeps its name from a record, and that no agent plays
export const EARLIER = " (earlier)";

export const isPerson = (player) => player === HUMAN || player === RECORDED;

// The record with only its first moves.
export function upTo({ record }, count) {
  if (count === record.moves.length) return record;
  return { ...record, moves: record.moves.slice(0, count), end: null, opening: Math.min(record.opening, count) };
}

// Who chose a move: its `name`, unless that is unknown, and for a move that was made on the page, the server's `run`.
export function authorOf({ authors, record, movers }, index) {
  return authors?.[index] ?? { name: record.agents?.[movers[index]] ?? null };
}

// The network by which a move's author played, if the server has it.
export function networkBehind(game, index) {
  const { name } = authorOf(game, index);
  return Object.hasOwn(game.networkOf, name) ? game.networkOf[name] : null;
}

// One name of a person's own may stand for other weights or code in a file, and at each start of the server.
function setApart(author, { name, run }) {
  if (author.run === run || !author.name) return author;
  const names = author.name.split(" + ").map((each) => (each === name ? each + EARLIER : each));
  return { ...author, name: names.join(" + ") };
}

// The game in which the mover of a table plays a move. Its `text` is the server's to write.
export function withMove({ game, seats, shown, view }, move, run) {
  const before = upTo(game, shown);
  const movers = [...game.movers.slice(0, shown), view.mover];
  const [author, others] = [{ name: seats[view.mover] || HUMAN, run }, before.moves.map((_, at) => authorOf(game, at))];
  const authors = [...(game.own.includes(author.name) ? others.map((each) => setApart(each, author)) : others), author];
  const agents = credit({ ...game, movers, authors }, before.opening, seats);
  const record = { ...before, moves: [...before.moves, move], end: null, agents };
  return { ...game, record, movers, authors, text: null, time: Date.now(), isPlayedHere: true };
}

export const recordedName = ({ recorded, record }, seat) => (recorded ?? record.agents)?.[seat];

// For each seat, all who chose its moves, or else whoever sits there.
function credit(game, opening, seats) {
  const chosen = game.authors.map(({ name }, index) => ({ name, seat: game.movers[index] })).slice(opening);
  if (chosen.some(({ name }) => name === null)) return null;
  return seats.map((player, seat) => {
    const names = chosen.filter((move) => move.seat === seat).flatMap(({ name }) => name.split(" + "));
    return [...new Set(names)].join(" + ") || player || recordedName(game, seat) || HUMAN;
  });
}

// Text for a line of play, which begins with that of every line that it continues.
export function lineOf({ game, options, position, moves }) {
  return [JSON.stringify([game, options, position]), ...moves, ""].join(" ");
}
