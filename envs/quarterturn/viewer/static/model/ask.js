// Questions for the server, and whether it is there. A refusal becomes an Error with its own words and status.

import { dismiss, notify } from "../common/notice.js";
import { sleep } from "../common/time.js";
import { explainIfSlow } from "../common/waiting.js";
import { change } from "./state.js";

const OUTAGE =
  "The server does not answer, so no move can be made. The page goes on once quarterturn play runs again; Save works without it.";
const PULSE = 1500; // milliseconds

// `run` tells one start of the server from another. The event "back" follows an outage or a restart.
export const server = Object.assign(new EventTarget(), { run: null, isDown: false });

async function reach(path, settings) {
  const response = await fetch(path, settings).catch(() => null);
  const [run, isDown] = [response?.headers.get("Quarterturn-Run") ?? server.run, !response];
  const isNews = server.run !== null && (run !== server.run || isDown !== server.isDown);
  Object.assign(server, { run, isDown });
  if (!isNews) return response;
  if (isDown) notify(OUTAGE, { isError: true });
  else dismiss(OUTAGE);
  if (!isDown) server.dispatchEvent(new Event("back"));
  change();
  return response;
}

export async function keepInTouch() {
  await sleep(PULSE);
  await reach("icon.svg", { method: "HEAD" });
  keepInTouch();
}

// The question is an object, or a file's content.
export async function ask(route, question = {}, isWanted = () => true) {
  const body = question instanceof Blob ? question : JSON.stringify(question);
  const kind = [route, question.game, question.agent].join();
  const response = await explainIfSlow(kind, reach(`api/${route}`, { method: "POST", body }));
  if (!response) throw Object.assign(new Error(OUTAGE), { isOutage: true });
  if (response.status === 429 && isWanted()) {
    await sleep(1000);
    return ask(route, question, isWanted);
  }
  if (response.ok) return response.json();
  const cause = response.status === 500 ? "The server failed; its terminal shows why." : await response.text();
  throw Object.assign(new Error(cause), { status: response.status });
}
