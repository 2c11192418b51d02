// Questions for the server. A refusal becomes an Error with the server's own words, and its status.

import { explainIfSlow } from "./waiting.js";

const OUTAGE = "The server does not answer. The page goes on once quarterturn play runs again; Save works without it.";

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function serverIsBack() {
  do await sleep(1000);
  while (!(await fetch("icon.svg", { method: "HEAD" }).catch(() => false)));
}

// The question is an object, or a file's content.
export async function ask(route, question = {}, isWanted = () => true) {
  const body = question instanceof Blob ? question : JSON.stringify(question);
  const kind = [route, question.game, question.agent].join();
  const response = await explainIfSlow(kind, fetch(`api/${route}`, { method: "POST", body })).catch(() => {
    throw Object.assign(new Error(OUTAGE), { isOutage: true });
  });
  if (response.status === 429 && isWanted()) {
    await sleep(1000);
    return ask(route, question, isWanted);
  }
  const answer = await response.json().catch(() => ({ error: "The server failed; its terminal shows why." }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// Returns a function that begins an attempt, and gives a test of whether that attempt is still the latest.
export function attempts() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}

// Keeps one answer up to date with a question that changes often. It asks one at a time, and skips stale questions.
export class Inquiry {
  answer = null;
  error = null;
  #route;
  #onAnswer;
  #wanted = "null";
  #isAsking = false;

  constructor(route, onAnswer) {
    this.#route = route;
    this.#onAnswer = onAnswer;
  }

  get isPending() {
    return this.#wanted !== "null" && !this.answer && !this.error;
  }

  // `null` asks nothing.
  follow(question) {
    const text = JSON.stringify(question);
    if (text === this.#wanted) return;
    this.#wanted = text;
    this.answer = this.error = null;
    if (!this.#isAsking) this.#catchUp();
  }

  async #catchUp() {
    this.#isAsking = true;
    while (this.isPending) {
      const text = this.#wanted;
      const isWanted = () => text === this.#wanted;
      const outcome = await ask(this.#route, JSON.parse(text), isWanted).then(
        (answer) => ({ answer }),
        (error) => ({ error }),
      );
      if (isWanted()) Object.assign(this, outcome);
    }
    this.#isAsking = false;
    queueMicrotask(this.#onAnswer);
  }
}
