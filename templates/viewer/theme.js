// Light or dark: the system's choice, until the page's author or its reader makes one.

const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** @returns {Shade} */
export function currentShade() {
  const { theme } = document.documentElement.dataset;
  return (theme ? theme === "dark" : PREFERS_DARK.matches) ? 1 : 0;
}

/** @param {HTMLElement} button @param {() => void} changed */
export function watchTheme(button, changed) {
  PREFERS_DARK.addEventListener("change", changed);
  new MutationObserver(changed).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  button.addEventListener("click", () => {
    document.documentElement.dataset.theme = currentShade() ? "light" : "dark";
  });
}

/** @param {Twin} color @param {Shade} shade */
export function shaded(color, shade) {
  return `#${shade ? color.slice(7) : color.slice(1, 7)}`;
}

/** Python's marks in one theme. Text has no bare ">", so only tags match.
 * @param {string} markup @param {Shade} shade */
export function inked(markup, shade) {
  return markup.replace(/#\w{12}(?="[^<>]*>)/g, (color) => shaded(color, shade));
}
