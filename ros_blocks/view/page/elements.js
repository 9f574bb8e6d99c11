// Every text goes into the page through `make` or `textContent`, so none is ever read as markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function button(text, onclick, properties = {}) {
  // The second click of a double one could land on a button that the first has brought up.
  return make("button", { onclick: (event) => event.detail < 2 && onclick(), ...properties }, text);
}

const shown = new WeakMap();

// Replaces the children only if `data` is new, and keeps the keyboard's place among them.
export function fill(parent, data, children) {
  const key = JSON.stringify(data);
  if (shown.get(parent) === key) return;
  shown.set(parent, key);
  const focused = [...parent.children].indexOf(document.activeElement);
  parent.replaceChildren(...children());
  if (focused >= 0) (parent.children[focused] ?? $("words")).focus();
}

// A screen reader would repeat a text that is set again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
