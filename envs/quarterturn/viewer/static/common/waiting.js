// Explains a slow answer to the first question of its kind, which may have had to compile.

import { $ } from "./dom.js";

const PATIENCE = 4000; // milliseconds; the solver takes 3 seconds

const answered = new Set();
let slow = 0;

function count(change) {
  slow += change;
  $("waiting").togglePopover(slow > 0); // a popover is above any dialog
}

export async function explainIfSlow(kind, answer) {
  if (answered.has(kind)) return answer;
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    count(1);
  }, PATIENCE);
  try {
    const result = await answer;
    if (result) answered.add(kind);
    return result;
  } finally {
    clearTimeout(timer);
    if (isSlow) count(-1);
  }
}
