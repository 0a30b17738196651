// @ts-check
// Folding the long texts that every card of a task has, such as a system prompt or the tools.
// It goes by the cards that this browser has been given, so it learns nothing of other rows.

import { t } from "./language.js";
import { folded } from "./steps.js";

/** @import { Panel } from "./panes.js" */

const FEWEST_CARDS = 3;
const SHORTEST = 300; // characters

export class SharedTexts {
  /** @type {Set<unknown>} */
  #seen = new Set();
  /** @type {Set<string>} */
  #texts = new Set();
  #opening = "";
  /** @type {Map<string, HTMLDetailsElement>} One that the person has opened is open on the next card. */
  #lastFolds = new Map();

  /** @type {(id: unknown, panels: Panel[]) => void} */
  see(id, panels) {
    if (this.#seen.has(id)) return;
    const isFirst = this.#seen.add(id).size === 1;
    const own = panels.flatMap(textsOf).filter((text) => text.length >= SHORTEST);
    this.#texts = new Set(own.filter((text) => isFirst || this.#texts.has(text)));
    const input = panels.find(({ title }) => title === "Input")?.turns[0]?.text ?? "";
    this.#opening = isFirst ? input : commonLines(this.#opening, input);
  }

  /** @param {string} text */
  has(text) {
    return this.#seen.size >= FEWEST_CARDS && this.#texts.has(text);
  }

  /**
   * The lines with which every input starts, such as those of a prompt's template, or "".
   * @param {string} input
   */
  openingOf(input) {
    const isShared = this.#seen.size >= FEWEST_CARDS && this.#opening.length >= SHORTEST;
    return isShared && input.startsWith(this.#opening) ? this.#opening : "";
  }

  /** @type {(text: string, heading: unknown, parts: unknown[]) => HTMLElement} */
  fold(text, heading, parts) {
    const element = folded(text, heading, parts, t("The same on every item"));
    element.open = Boolean(this.#lastFolds.get(text)?.open);
    this.#lastFolds.set(text, element);
    return element;
  }
}

/** @param {Panel} panel */
export function textOf(panel) {
  return panel.turns.map(({ text }) => text).join("\n");
}

/** @param {{ pieces: { text: string }[] }} passage */
export function passageText({ pieces }) {
  return pieces.map(({ text }) => text).join("");
}

/** @param {Panel} panel */
function textsOf(panel) {
  const passages = panel.turns.flatMap(({ passages = [] }) => passages.map(passageText));
  return [textOf(panel), ...panel.turns.map(({ text }) => text), ...passages];
}

/** @type {(one: string, other: string) => string} */
function commonLines(one, other) {
  if (one === other) return one;
  let same = 0;
  while (one[same] === other[same]) same++;
  return one.slice(0, one.slice(0, same).lastIndexOf("\n") + 1);
}
