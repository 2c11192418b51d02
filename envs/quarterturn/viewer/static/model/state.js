// All that the parts of the page share. Each part watches it, and draws itself from it.

export const table = {
  // What is on the screen.
  game: null,
  seats: [], // who plays each
  shown: 0, // how many of the record's moves the position has
  pace: "playing", // agents move by themselves; "replaying" also repeats people's moves; or "paused"
  view: null, // of that position

  wanted: null, // the game, seats, shown and pace that were last asked for. Commands start from these.
  awaited: null, // while another game is being fetched: its `number` in the file, if it has one
  state: "busy", // with what is wanted; "thinking" about the next move; or "ready" for a person
};

const watchers = [];

export const watch = (watcher) => watchers.push(watcher);

// With no changes it only draws the page again.
export function change(changes) {
  Object.assign(table, changes);
  document.body.dataset.state = table.state;
  document.body.toggleAttribute("data-loading", Boolean(table.awaited));
  if (table.view) for (const watcher of watchers) watcher(table);
}
