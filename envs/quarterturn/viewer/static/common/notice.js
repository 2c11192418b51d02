// One message above the page. Only the person, or the next message, takes it away.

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

export const complain = (error) => notify(error.message, { isError: true });

// Any message, or only the one with this text.
export function dismiss(text = $("notice-text").textContent) {
  if (text !== $("notice-text").textContent) return;
  $("notice").hidden = true;
  $("notice-text").textContent = "";
}

$("dismiss").onclick = () => dismiss();
