// @ts-check
// The states that a card can be in, and what a key means in each.
//
// The mode is never read off the browser's focus. A click on the item, or a dialog that is not
// ours, moves the focus, and text that someone is typing would then run as shortcuts.

/**
 * @typedef {"waiting" | "reading" | "revising" | "answering" | "noting" | "help"} Mode
 *
 * @typedef {object} Press
 * @property {string} key In lower case.
 * @property {boolean} shift
 * @property {boolean} modified Control, Alt or Meta is down.
 * @property {boolean} isShortcut The page has a shortcut on this key.
 * @property {boolean} acts That shortcut decides the card, or leaves it.
 * @property {boolean} isAgain That shortcut was also the last key pressed.
 * @property {boolean} onControl The focus is on a button or a box that was not just clicked.
 *
 * @typedef {object} Question The question that the keys are answering.
 * @property {boolean} hasField
 * @property {boolean} isEmpty Its field has no text.
 * @property {boolean} isSelected All of its text is selected, so that typing replaces it.
 * @property {boolean} isSearch Its field searches the choices.
 * @property {boolean} [hasLines] Its field takes several lines.
 * @property {boolean} [isLong] Its field is for prose or code, or has several lines already.
 * @property {boolean} showsField It, or another question of the card, has a field in sight.
 * @property {boolean} leadsToField Answering it cannot save the card, since a field comes first.
 * @property {boolean} isEscaped The last key was the Esc that leads to a shortcut.
 *
 * @typedef {"browser" | "ignore" | "too early" | "scroll" | "shortcut" | "choose" | "choose none"
 *   | "confirm" | "type" | "enter field" | "start typing" | "leave field" | "highlight"
 *   | "clear search" | "needs escape" | "finish note" | "close help"} Command
 *
 * @typedef {"zoom in" | "zoom out" | "left" | "right" | "up" | "down" | "next" | "previous"
 *   | "read on" | "read back" | "rotate" | "whole"} ViewCommand
 */

export const CHOICE_KEYS = [..."1234567890"];
export const NONE_KEY = "x";

const PAGE_KEYS = ["pagedown", "pageup"];
const LINE_KEYS = ["arrowdown", "arrowup"];
const SCROLL_KEYS = [...PAGE_KEYS, ...LINE_KEYS, " ", "home", "end"];
const SIDE_KEYS = ["arrowleft", "arrowright"];
const BROWSERS_KEYS = /^(tab|shift|control|alt|altgraph|meta|capslock|contextmenu|f\d+)$/;

/** @type {Record<string, ViewCommand>} */
const VIEW_KEYS = {
  "alt arrowup": "zoom in",
  "alt arrowdown": "zoom out",
  "alt shift arrowleft": "left",
  "alt shift arrowright": "right",
  "alt shift arrowup": "up",
  "alt shift arrowdown": "down",
  "alt pagedown": "next",
  "alt pageup": "previous",
  "alt r": "rotate",
  "alt w": "whole",
  pagedown: "read on",
  pageup: "read back",
};

/**
 * What a key does to a picture. It is the same in every mode, so none is a key that types.
 * @type {(key: string, event: KeyboardEvent) => ViewCommand | undefined}
 */
export function viewCommandFor(key, { code, altKey, shiftKey, ctrlKey, metaKey }) {
  // With Option, a Mac reports a sign in place of the letter.
  const name = /^[a-z]/.test(key) ? key : code.replace("Key", "").toLowerCase();
  const chord = `${altKey ? "alt " : ""}${shiftKey ? "shift " : ""}${name}`;
  return ctrlKey || metaKey || !Object.hasOwn(VIEW_KEYS, chord) ? undefined : VIEW_KEYS[chord];
}

/**
 * The key of each choice. Where most choices are digits, as on a scale from 0, each has its own.
 * @param {{ value: string }[]} choices
 */
export function choiceKeys(choices) {
  const own = choices.map(({ value }) => /^\d(?![.,]?\d)/.exec(value)?.[0]);
  const digits = own.filter(Boolean);
  if (2 * digits.length <= choices.length || new Set(digits).size < digits.length) {
    return CHOICE_KEYS;
  }
  const free = CHOICE_KEYS.filter((key) => !digits.includes(key));
  return own.map((key) => key ?? free.shift());
}

/** @param {Mode} mode */
export function isTyping(mode) {
  return mode === "answering" || mode === "noting";
}

/**
 * @param {Mode} mode
 * @param {Press} press
 * @param {Question} question
 * @returns {Command}
 */
export function commandFor(mode, press, question) {
  const { key } = press;
  if (BROWSERS_KEYS.test(key)) return "browser";
  if (press.modified) return withModifier(mode, key, question);
  if (mode === "help") return key === "escape" || key === "?" ? "close help" : "browser";
  if (press.onControl) return "browser";
  if (mode === "waiting") return whileWaiting(press);
  if (mode === "noting") return whileNoting(press, question);
  if (mode === "answering") return whileAnswering(press, question);
  return whileReading(press, question);
}

/**
 * Copying leaves a selection in the item alone. Pasting and the like are meant for the field.
 * @type {(mode: Mode, key: string, question: Question) => Command}
 */
function withModifier(mode, key, question) {
  if (mode === "help" || mode === "waiting") return "browser";
  if (key === "enter") return mode === "noting" ? "finish note" : "confirm";
  if (isTyping(mode)) return key === "c" ? "browser" : "type";
  return question.hasField && key === "v" ? "start typing" : "browser";
}

/**
 * If Enter saved a text at the end of its first paragraph, the second would run as shortcuts on
 * the next card. A field that is empty, or selected as it came, is still passed with Enter.
 * @type {(mode: Mode, question: Question) => boolean}
 */
export function enterStartsLine(mode, { isLong, isEmpty, isSelected }) {
  return mode === "answering" && Boolean(isLong) && !isEmpty && !isSelected;
}

/** @type {(press: Press) => Command} */
function whileWaiting({ isShortcut }) {
  return isShortcut ? "shortcut" : "too early";
}

/**
 * Esc is also how people close a note or clear a search, and then they go on to type an answer.
 * @type {(mode: Mode, question: Question) => boolean}
 */
export function escapeLeadsToShortcuts(mode, { isEmpty, isSearch, hasField }) {
  if (mode === "noting") return !hasField;
  return mode !== "answering" || isEmpty || !isSearch;
}

/** @type {(press: Press, question: Question) => Command} */
function whileNoting({ key, shift }, question) {
  if (key === "enter" && !shift) return "finish note";
  if (key === "escape")
    return escapeLeadsToShortcuts("noting", question) ? "leave field" : "finish note";
  return PAGE_KEYS.includes(key) ? "scroll" : "type";
}

/** @type {(press: Press, question: Question) => Command} */
function whileAnswering({ key, shift, isShortcut, isAgain }, question) {
  const { isEmpty, isSearch, hasLines } = question;
  if (hasLines && (key === "enter" ? shift : !isEmpty && LINE_KEYS.includes(key))) return "type";
  if (key === "enter") return enterStartsLine("answering", question) ? "type" : "confirm";
  if (key === "escape")
    return escapeLeadsToShortcuts("answering", question) ? "leave field" : "clear search";
  if (LINE_KEYS.includes(key)) return isSearch ? "highlight" : "scroll";
  if (PAGE_KEYS.includes(key)) return "scroll";
  // These keys have no work in an empty field.
  if (isEmpty && SCROLL_KEYS.includes(key)) return "scroll";
  if (key === " " && question.isSelected) return "scroll"; // no answer starts with a space
  // An arrow that came to this card, whose field may be full, goes on to the next.
  return (isEmpty || isAgain) && isShortcut && SIDE_KEYS.includes(key) ? "shortcut" : "type";
}

/**
 * While a field is in sight, a letter may be the start of a word, so it decides only after Esc.
 * @type {(key: string, acts: boolean, question: Question) => boolean}
 */
function needsEscape(key, acts, { hasField, showsField, leadsToField, isEscaped }) {
  const maySave = key === NONE_KEY && (hasField || !leadsToField);
  return showsField && !isEscaped && /^\p{L}$/u.test(key) && (acts || maySave);
}

/**
 * Where there is a field, a digit, a capital or a letter with no shortcut begins an answer. If it
 * were ignored, the letters after it would run as shortcuts.
 * @type {(press: Press, question: Question) => Command}
 */
function whileReading({ key, shift, isShortcut, acts }, question) {
  const { hasField } = question;
  if (SCROLL_KEYS.includes(key)) return "scroll";
  if (needsEscape(key, acts, question)) return hasField ? "start typing" : "needs escape";
  if (hasField && shift && /^\p{L}$/u.test(key)) return "start typing";
  if (isShortcut) return "shortcut";
  if (key === NONE_KEY) return "choose none";
  if (!hasField)
    return key === "enter" ? "confirm" : CHOICE_KEYS.includes(key) ? "choose" : "ignore";
  if (key === "enter" || key === "/") return "enter field";
  const edits = [...key].length === 1 || ["dead", "backspace", "delete"].includes(key);
  return edits ? "start typing" : "ignore";
}

/**
 * What to press, in this mode, for the button whose key is `cap`.
 * @type {(cap: string, acts: boolean, mode: Mode, question: Question) => string}
 */
export function keysFor(cap, acts, mode, question) {
  if (cap === "Enter" && enterStartsLine(mode, question)) return "Ctrl Enter";
  const worksInField = cap === "Enter" || ("←→".includes(cap) && question.isEmpty);
  const isText = mode === "noting" || (mode === "answering" && !worksInField);
  const isGuarded = mode !== "waiting" && needsEscape(cap.toLowerCase(), acts, question);
  return isText || isGuarded ? `Esc ${cap}` : cap;
}
