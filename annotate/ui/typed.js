// @ts-check
// Fields for what a person types. They grow with their text, and never cut it.

import { h } from "./dom.js";

const LONGEST = 50_000; // as in keyvalidation/questions/typed.py
const LINE_CHARACTERS = 60;

/**
 * Why the text cannot be saved, or "".
 * @param {string} text
 */
export function tooLong(text) {
  const length = text.length > LONGEST ? [...text].length : 0;
  if (length <= LONGEST) return "";
  const [most, has] = [LONGEST, length].map((each) => each.toLocaleString("en"));
  return `A text can have ${most} characters, and this one has ${has}. Shorten it.`;
}

/**
 * @param {Record<string, unknown>} attributes
 * @returns {HTMLTextAreaElement}
 */
export function growingField(attributes) {
  const field = h("textarea", { rows: 1, dir: "auto", ...attributes });
  field.addEventListener("input", () => setText(field, field.value));
  return field;
}

/**
 * The style sheet fits a field to its text. The rows are for browsers that cannot.
 * @type {(field: HTMLInputElement | HTMLTextAreaElement, text: string) => void}
 */
export function setText(field, text) {
  if (field.value !== text) field.value = text;
  if (!(field instanceof HTMLTextAreaElement)) return;
  const rows = text.split("\n").map((line) => Math.ceil(line.length / LINE_CHARACTERS) || 1);
  field.rows = rows.reduce((sum, each) => sum + each);
}

/**
 * The text as a field gives it back.
 * @param {string} text
 */
export function asInField(text) {
  return text.replace(/\r\n?/g, "\n");
}
