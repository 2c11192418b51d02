// Numbers and names, as people write them.

export const titleOf = (name) => name.replaceAll("_", " ").replace(/^.|(?<= )\w(?=\w\w)/g, (x) => x.toUpperCase());

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export const ofResult = (value) => ["loss", "draw", "win"][value + 1];

export const signed = (value, digits = 2) => `${value < -0.005 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;

// How a game ended, from its record's `result` and `end`, with a name for each seat.
export function outcome({ result, end }, names) {
  if (end) return end === "truncated" ? end : `${names[end.split(" ")[1]]} forfeited`;
  if (!result) return "unfinished";
  const winners = [...result.keys()].filter((seat) => result[seat] > Math.max(...result) - 1e-6);
  if (winners.length === result.length) return "a draw";
  const hasLostToo = (seat) => names.some((name, other) => name === names[seat] && !winners.includes(other));
  return `${listed([...new Set(winners.map((seat) => (hasLostToo(seat) ? `player_${seat}` : names[seat])))])} won`;
}
