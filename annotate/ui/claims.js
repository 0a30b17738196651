// @ts-check
// Finding the passage that a selected claim rests on. It goes by shared words, rare ones most, so
// it says where to look and not whether the claim is true.

import { h, say } from "./dom.js";
import { t } from "./language.js";
import { offsetIn, Paint, rangeIn } from "./marking.js";
import { reveal } from "./scrolling.js";

/** @typedef {{ start: number, end: number, words: Set<string> }} Sentence */

const TEXTS = ".ak-text, .ak-formatted";
const SENTENCE = /\S.*?(?:[.!?]+(?=\s|\p{Lu}\p{Ll})|[。！？]|$)/gmu;
const WORD = /\p{sc=Han}+|\d+(?:[.,]\d+)*|[^\P{L}\p{sc=Han}]+/gu;
const STEM_LETTERS = 5;
const COMMON = new Set(
  (
    "a an and are as at be been but by for from had has have he her his in is it its of on or she " +
    "that the their they this to was were which who will with"
  ).split(" "),
);
const AROUND = 0.25; // the weight of the other words of the claim's sentence
const LEAST_SHARE = 0.15; // of the weight, that a sentence must hold
const MOST_FOUND = 3;

export class Claims {
  #item;
  #paint = new Paint("ak-found");
  #isDragging = false;

  /** It stands under the evidence, and says what was found. */
  caption = h("p", { class: "ak-caption", role: "status" });

  /** @param {HTMLElement} item It hears "ak-claim" when the keys choose a range. */
  constructor(item) {
    this.#item = item;
    item.addEventListener("ak-drawn", () => this.#show([], "Select a claim to find its passage."));
    item.addEventListener("ak-claim", (event) => {
      if (event instanceof CustomEvent) this.#find(event.detail);
    });
    // A drag can stray over the evidence, so that scrolls only once the drag is over.
    item.addEventListener("pointerdown", () => {
      this.#isDragging = true;
    });
    for (const name of ["pointerup", "pointercancel"]) {
      document.addEventListener(name, () => this.#isDragging && this.#followSelection());
    }
    document.addEventListener("selectionchange", () => this.#isDragging || this.#followSelection());
  }

  #followSelection() {
    const selection = getSelection();
    this.#isDragging = false;
    if (selection?.rangeCount && !selection.isCollapsed) this.#find(selection.getRangeAt(0));
  }

  /** @param {Range} claim */
  #find(claim) {
    const text = claim.startContainer.parentElement?.closest(TEXTS);
    if (!text?.closest(".ak-judged") || !this.#item.contains(text)) return;
    const start = offsetIn(text, claim.startContainer, claim.startOffset) ?? 0;
    const around = sentencesIn(text.textContent ?? "").find((each) => each.end > start);
    const sentences = [...this.#item.querySelectorAll(`.ak-evidence :is(${TEXTS})`)].flatMap(
      (element) => sentencesIn(element.textContent ?? "").map((each) => ({ ...each, element })),
    );
    const found = closest(sentences, wordsIn(claim.toString()), around?.words ?? new Set());
    const ranges = found.map(({ element, start, end }) => rangeIn(element, start, end));
    if (ranges[0]) reveal(ranges[0]);
    this.#show(ranges, ranges.length ? "The closest words are marked." : "No passage comes close.");
  }

  /** @type {(ranges: Range[], caption: string) => void} */
  #show(ranges, caption) {
    this.#paint.show(ranges);
    say(this.caption, t(caption));
  }
}

/**
 * The best sentence, and then any that hold what it lacks.
 * @template {Sentence} Found
 * @param {Found[]} sentences
 * @param {Set<string>} claim
 * @param {Set<string>} around
 */
function closest(sentences, claim, around) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const word of [...around, ...claim]) {
    const holders = sentences.filter(({ words }) => words.has(word)).length;
    const rarity = Math.log(1 + sentences.length / Math.max(holders, 1));
    weights.set(word, rarity * (claim.has(word) ? 1 : AROUND));
  }
  const weightOf = (/** @type {Iterable<string>} */ words) =>
    [...words].reduce((sum, word) => sum + (weights.get(word) ?? 0), 0);
  const least = LEAST_SHARE * weightOf(weights.keys());
  /** @type {Found[]} */
  const found = [];
  while (found.length < MOST_FOUND) {
    const scores = sentences.map(({ words }) => weightOf(words));
    const most = scores.reduce((one, other) => Math.max(one, other), 0);
    const best = sentences[scores.indexOf(most)];
    if (!best || most <= least) break;
    found.push(best);
    for (const word of best.words) weights.delete(word);
  }
  return found;
}

/** @type {(text: string) => Sentence[]} */
function sentencesIn(text) {
  return [...text.matchAll(SENTENCE)].map(({ 0: sentence, index }) => ({
    start: index,
    end: index + sentence.length,
    words: wordsIn(sentence),
  }));
}

/**
 * A word counts by its start, a number without its commas, and Chinese by pairs of characters.
 * @param {string} text
 */
function wordsIn(text) {
  const words = (text.toLowerCase().match(WORD) ?? []).flatMap((word) => {
    if (/^\d/.test(word)) return word.replaceAll(",", "");
    if (!/^\p{sc=Han}/u.test(word)) return COMMON.has(word) ? [] : word.slice(0, STEM_LETTERS);
    return [...word].map((_, at) => word.slice(at, at + 2));
  });
  return new Set(words);
}
