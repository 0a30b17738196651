// @ts-check
// An agent's run on a card: each step with its result, long parts folded, and the step in hand.

import { h } from "./dom.js";
import { t } from "./language.js";
import { reveal } from "./scrolling.js";

/**
 * @typedef {object} Turn
 * @property {string} speaker
 * @property {string} text
 * @property {boolean} [is_step]
 * @property {boolean} [is_folded]
 * @property {string} [editable] A call, as a reviewer starts to correct it.
 * @property {number | null} [result_of] The turn of its call, from 1.
 */

const OPENING_CHARACTERS = 200;
/** @type {Record<string, 1 | -1>} */
const MOVES = { ".": 1, ",": -1 };
const FOLD_KEY = "l";
export const STEP_SHORTCUTS = [
  [". ,", "In an agent's run, go to the next or the previous step"],
  ["L", "Open or fold the result of that step, or before the first, the system prompt"],
];

/**
 * Lay out a conversation. A result stands under its call, wherever the log has it.
 * @param {Turn[]} turns
 * @param {(turn: Turn) => (HTMLElement | false | "" | undefined)[]} partsOf Its heading comes first.
 * @param {boolean} markable
 * @param {import("./shared.js").SharedTexts} shared
 */
export function conversation(turns, partsOf, markable, shared) {
  /** @type {Map<number, HTMLElement>} */
  const blocks = new Map();
  for (const [place, turn] of turns.entries()) {
    const [heading, ...rest] = partsOf(turn);
    const source = `turn ${place + 1}`;
    const isShared = shared.has(turn.text) && !turn.is_step && place < turns.length - 1;
    let element = h("div", {}, heading, rest);
    if (isShared) element = shared.fold(turn.text, heading, rest);
    else if (turn.is_folded) element = folded(turn.text, heading, rest);
    if (markable) element.dataset.source = source;
    const call = blocks.get(turn.result_of ?? 0);
    if (call) {
      element.classList.add("ak-result");
      call.append(element);
    } else {
      const step = { "data-step": source, "data-editable": turn.editable || null };
      blocks.set(place + 1, h("div", { class: "ak-turn", ...(turn.is_step ? step : {}) }, element));
    }
  }
  return [...blocks.values()];
}

/** @type {(text: string, heading: unknown, parts: unknown[], note?: string) => HTMLDetailsElement} */
export function folded(text, heading, parts, note = "") {
  const size = t(`${text.length.toLocaleString("en")} characters`);
  const start = text.slice(0, OPENING_CHARACTERS).replace(/\s+/g, " ");
  const opening = [note, size, start].filter(Boolean).join(" · ");
  const summary = h(
    "summary",
    { tabindex: note ? null : -1 }, // a run has many results, and its own key for them
    heading,
    h("span", { class: "ak-opening", dir: "auto", "data-opening": opening }),
  );
  return h("details", { class: "ak-folded" }, summary, parts);
}

/** The steps that are drawn in an element. It hears "ak-step" whenever another one is in hand. */
export class Steps {
  #item;

  /** @param {HTMLElement} item */
  constructor(item) {
    this.#item = item;
  }

  get all() {
    return [.../** @type {NodeListOf<HTMLElement>} */ (this.#item.querySelectorAll("[data-step]"))];
  }

  get current() {
    return this.all.find((each) => each.classList.contains("ak-current"));
  }

  /** @param {string} source */
  at(source) {
    return this.all.find(({ dataset }) => dataset.step === source);
  }

  /** @param {HTMLElement | undefined} step */
  goTo(step) {
    this.current?.classList.remove("ak-current");
    step?.classList.add("ak-current");
    this.#item.dispatchEvent(new Event("ak-step"));
  }

  /** @param {HTMLElement | undefined} step */
  open(step) {
    this.goTo(step);
    if (step) reveal(step);
  }

  /** @param {1 | -1} way */
  move(way) {
    const { all, current } = this;
    const step = current ? (all[all.indexOf(current) + way] ?? current) : all.at(way > 0 ? 0 : -1);
    this.open(step);
  }

  /**
   * @param {string} key
   * @returns {boolean} Whether the key is used up.
   */
  press(key) {
    const way = MOVES[key];
    if (!(way || key === FOLD_KEY) || !this.all.length) return false;
    if (way) this.move(way);
    else {
      const folded = (this.current ?? this.#item).querySelector("details");
      if (folded) folded.open = !folded.open;
    }
    return true;
  }
}
