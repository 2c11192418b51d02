// One message at the foot of the page. Only the person, or the next message, takes it away.

import { serverIsBack } from "./ask.js";
import { $ } from "./dom.js";

export function notify(text, { label, action, isError = false } = {}) {
  $("notice").hidden = false;
  $("notice").classList.toggle("error", isError);
  $("notice-text").textContent = text;
  $("notice-action").hidden = !action;
  $("notice-action").textContent = label ?? "";
  $("notice-action").onclick = () => {
    dismiss();
    action();
  };
}

// One about a server that does not answer goes away when it does.
export async function complain(error) {
  notify(error.message, { isError: true });
  if (!error.isOutage) return;
  await serverIsBack();
  if ($("notice-text").textContent === error.message) dismiss();
}

export function dismiss() {
  $("notice").hidden = true;
  $("notice-text").textContent = "";
}

$("dismiss").onclick = dismiss;
