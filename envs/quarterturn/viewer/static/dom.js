// Text only ever reaches the page as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const titleOf = (name) => name.replaceAll("_", " ").replace(/^.|(?<= )\w(?=\w\w)/g, (x) => x.toUpperCase());
