// Waiting, and giving up on what has been overtaken.

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Returns a function that begins an attempt, and gives a test of whether that attempt is still the latest.
export function attempts() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
