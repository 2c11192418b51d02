// Text only ever reaches the page as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function makeSvg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// A small picture from the server. For a game without pictures it is a diagram in text.
export function picture({ diagram, box, style, shapes }) {
  if (diagram) return make("pre", {}, diagram);
  const attributes = { ...style, viewBox: box.join(" "), "aria-hidden": true };
  return makeSvg("svg", attributes, ...shapes.map((shape) => makeSvg(...shape)));
}

// Takes an element or its id. A changing status is read out again each time that it is set.
export function setText(where, text) {
  const element = typeof where === "string" ? $(where) : where;
  if (element.textContent !== text) element.textContent = text;
}

// On a small screen, the controls that put another position on the board may be far below it.
export function showBoard() {
  const main = document.querySelector("main");
  if (main.getBoundingClientRect().top < 0) main.scrollIntoView();
}

// Returns a function that passes its arguments on, unless they are the same as the last time.
export function whenChanged(action) {
  let last = [];
  return (...values) => {
    if (values.every((value, index) => value === last[index])) return;
    last = values;
    action(...values);
  };
}
