// Finding and making elements.

/**
 * The viewer's element with this `data-part`.
 * @template {Element} T @param {string} name @param {new () => T} kind @returns {T}
 */
export function part(name, kind) {
  const found = document.querySelector(`.viewer [data-part="${name}"]`);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${kind.name} with data-part="${name}".`);
}

/** @param {string} name @param {() => unknown} action */
export function onPress(name, action) {
  part(name, HTMLButtonElement).addEventListener("click", action);
}

/** Strings become text, never markup. @param {string} tag @param {(Node | string)[]} children */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {string} markup */
export function svgGroup(markup) {
  const group = document.createElementNS("http://www.w3.org/2000/svg", "g");
  group.innerHTML = markup;
  return group;
}

/** @type {Record<string, string>} */
const WORDS = JSON.parse(part("words", HTMLScriptElement).text);

/** An entry of the page's language, filled in.
 * @param {string} key @param {Record<string, unknown>} values */
export function word(key, values = {}) {
  return WORDS[key].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/** Show a short message, which screen readers also speak. @param {string} text */
export function say(text) {
  part("message", HTMLElement).replaceChildren(element("span", text));
}

/** Whether the page is in a frame, as it is in a notebook. */
export const IS_FRAMED = window.top !== window.self;
