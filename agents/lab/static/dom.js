// Elements and numbers as text. Nothing is ever parsed as HTML, so users' names stay text.

/** @import { Maybe, World } from "./view.js" */
/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} [properties] Or just the classes.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** Replacing equal text would interrupt a click, or a screen reader.
 * @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Shrink a card's text a little, if all of it would then show. @param {HTMLElement} card */
export function fit(card) {
  for (const scale of [1, 0.92, 0.85, 0.78]) {
    card.style.setProperty("--fit", `${scale}`);
    if (card.scrollHeight <= card.clientHeight && card.scrollWidth <= card.clientWidth) return;
  }
}

const ICONS = {
  select: "M6 3l13 9-6 1.5L10 20z",
  floor: "M9 20l-5-5L14 4l7 7-9 9zM9 10l7 6M12 20h9",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10a5 5 0 000 10h3",
  run: "M7 4l13 8-13 8z",
  stop: "M6 6h12v12H6z",
  step: "M6 5l9 7-9 7zM19 5v14",
  episode: "M3 6l7 6-7 6zM11 6l7 6-7 6zM21 6v12",
  reset: "M4 4v6h6M4.5 10A8 8 0 114 13",
  open: "M3 19V5h7l2 3h9v11z",
  take: "M12 3v12M7 10l5 5 5-5M4 20h16",
  theme: "M12 3a9 9 0 109 10 7 7 0 01-9-10z",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  grow: "M13 5h6v6M11 19H5v-6M19 5L5 19",
};

/** @param {keyof ICONS} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** @param {string} label @param {keyof ICONS | null} picture @param {() => unknown} onclick */
export function button(label, picture, onclick, className = "") {
  const properties = { className, onclick, ariaLabel: label, title: label };
  return h("button", properties, picture && icon(picture), h("span", {}, label));
}

/**
 * Buttons of which one is pressed.
 * @template {string} Value
 * @param {string} label
 * @param {[Value, ...Child[]][]} options
 * @param {(value: Value) => unknown} choose
 */
export function segments(label, options, choose, className = "segments") {
  const buttons = options.map(([value, ...children]) =>
    h("button", { value, onclick: () => choose(value) }, ...children),
  );
  /** @param {Value} value */
  const show = (value) => buttons.forEach((b) => (b.ariaPressed = String(b.value === value)));
  return { element: h("div", { className, role: "group", ariaLabel: label }, ...buttons), show };
}

/** Set a menu's entries and choice, without disturbing it if they are as they were.
 * @param {HTMLSelectElement} select @param {[string, string][]} entries @param {string} value */
export function offer(select, entries, value) {
  const key = JSON.stringify([entries, value]);
  if (select.dataset.key === key && select.getRootNode().contains(select)) {
    if (!select.matches(":focus")) select.value = value;
    return;
  }
  select.dataset.key = key;
  fill(select, ...entries.map(([value, text]) => h("option", { value }, text)));
  select.value = value;
}

/** A number as people type it, with either kind of minus sign or decimal mark; or else NaN.
 * @param {string} text */
export function typed(text) {
  const isAmbiguous = /^\D?[1-9]\d{0,2},\d{3}$/.test(text.trim()); // Thousands, or a decimal?
  return text.trim() && !isAmbiguous ? Number(text.replace("−", "-").replace(",", ".")) : NaN;
}

export const INFINITE = 1e300;

/** With a fixed number of digits, for columns and cells. @param {Maybe | undefined} x */
export function fixed(x, digits = 3) {
  if (x == null) return "–";
  const size = Math.abs(x);
  const whole = size < 1 ? 0 : Math.floor(Math.log10(size)) + 1;
  let text = size.toFixed(Math.max(0, Math.min(digits, digits + 1 - whole)));
  if (size >= 1e5) text = size >= INFINITE ? "∞" : size.toExponential(0).replace("+", "");
  return x < 0 && Number(text) !== 0 ? `−${text}` : text;
}

/** With no more digits than it needs, for arithmetic. @param {Maybe | undefined} x */
export function brief(x, digits = 3) {
  if (x == null || Math.abs(x) >= INFINITE) return fixed(x);
  const rounded = Number(Math.abs(x) >= 1 ? x.toFixed(digits) : x.toPrecision(digits));
  const text = rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
  return text.replaceAll("-", "−");
}

/** @param {number} x */
export const signed = (x) => (x > 0 ? "+" : "") + brief(x);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count < 1e6 ? count.toLocaleString("en") : compact(count)} ${noun}${count === 1 ? "" : "s"}`;

export const compact = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 3,
}).format;

/** @param {World} world @param {number} state */
export const cellName = ({ width, height }, state) =>
  `(${(state % width) + 1}, ${height - Math.floor(state / width)})`;
