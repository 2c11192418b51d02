// A game as a value: the server's description of it, with its `record`, and who made each move in `movers`.

export const HUMAN = "human";
export const RECORDED = ""; // a seat that keeps its name from a record, and that no agent plays

export const isPerson = (player) => player === HUMAN || player === RECORDED;

// The record with only its first moves.
export function upTo({ record }, count) {
  if (count === record.moves.length) return record;
  return { ...record, moves: record.moves.slice(0, count), end: null, opening: Math.min(record.opening, count) };
}

// The game in which `mover` plays a move after the first `count`.
export function withMove(game, count, move, mover, seats) {
  const earlier = game.movers.slice(0, count);
  const before = upTo(game, count);
  const record = {
    ...before,
    moves: [...before.moves, move],
    end: null,
    agents: credit(before, earlier, mover, seats),
  };
  return { ...game, record, movers: [...earlier, mover], isPlayedHere: true };
}

// A seat that changed hands names all who played it.
export const hasPlayed = ({ agents }, seat, name) => ` + ${agents?.[seat]} + `.includes(` + ${name} + `);

function credit(record, earlier, mover, seats) {
  if (!record.agents && earlier.length) return null;
  return seats.map((player, seat) => {
    const name = player || (seat === mover ? HUMAN : record.agents[seat]);
    if (!earlier.includes(seat)) return name;
    return seat === mover && !hasPlayed(record, seat, name) ? `${record.agents[seat]} + ${name}` : record.agents[seat];
  });
}

// Text for a line of play, which begins with that of every line that it continues.
export function lineOf({ game, options, position, moves }) {
  return [JSON.stringify([game, options, position]), ...moves, ""].join(" ");
}
