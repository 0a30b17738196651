// @ts-check
// What a correction changed in a reply, word by word.

import { h } from "./dom.js";
import { t } from "./language.js";

/** @typedef {{ kind: "same" | "del" | "ins", words: string[] }} Part */

// A word keeps the space after it. Chinese and Japanese go by the character.
const WORD = /(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\s\p{P}\p{sc=Han}]+|\S)\s*/gu;
const MOST_EDITS = 1000;
const WORDS_AROUND = 6;
const LEAST_KEPT = 0.3; // of a correction's words. With fewer, they are the same only by chance

/** @type {(reply: string, correction: string) => HTMLElement} */
export function differences(reply, correction) {
  const [before, after] = [reply.match(WORD) ?? [], correction.match(WORD) ?? []];
  const parts = compared(before, after);
  const kept = parts.flatMap(({ kind, words }) => (kind === "same" ? words : [])).length;
  const shown =
    kept < LEAST_KEPT * after.length
      ? [h("em", {}, `${t("Written afresh:")} `), h("ins", {}, correction)]
      : parts.map((part, place) => drawn(part, place === 0, place === parts.length - 1));
  return h("div", { class: "ak-text ak-differences", dir: "auto" }, shown);
}

/** @type {(part: Part, isFirst: boolean, isLast: boolean) => HTMLElement | string} */
function drawn({ kind, words }, isFirst, isLast) {
  if (kind !== "same") return h(kind, {}, words.join(""));
  if (words.length <= 3 * WORDS_AROUND) return words.join("");
  const opening = isFirst ? [] : words.slice(0, WORDS_AROUND);
  return [...opening, "… ", ...(isLast ? [] : words.slice(-WORDS_AROUND))].join("");
}

/** @type {(before: string[], after: string[]) => Part[]} */
function compared(before, after) {
  const bare = (/** @type {string[]} */ words) => words.map((each) => each.trimEnd());
  /** @type {Part[]} */
  const parts = [];
  /** @type {(kind: Part["kind"], words: string[]) => void} */
  const add = (kind, words) => {
    const last = parts.at(-1);
    if (last?.kind === kind) last.words.push(...words);
    else if (words.length) parts.push({ kind, words });
  };
  let [old, now] = [0, 0];
  /** @type {[number, number]} */
  const end = [before.length, after.length];
  for (const [x, y] of [...keptPlaces(bare(before), bare(after)), end]) {
    add("del", before.slice(old, x));
    add("ins", after.slice(now, y));
    add("same", after.slice(y, y + 1));
    [old, now] = [x + 1, y + 1];
  }
  return parts;
}

/**
 * The places of the words that both lists keep, or none if they differ too much. The method is from
 * Myers (1986), "An O(ND) difference algorithm and its variations".
 * @type {(before: string[], after: string[]) => [number, number][]}
 */
function keptPlaces(before, after) {
  /** @typedef {{ x: number, from: number, diagonal: number, earlier?: Path }} Path */
  /** @type {Map<number, Path>} The path that reaches furthest on each diagonal. */
  const paths = new Map();
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const [deleting, inserting] = [paths.get(diagonal - 1), paths.get(diagonal + 1)];
      const deletes = deleting && (!inserting || deleting.x >= inserting.x);
      const earlier = deletes ? deleting : inserting;
      const from = (earlier?.x ?? 0) + (deletes ? 1 : 0);
      let x = from;
      while (x < before.length && before[x] === after[x - diagonal]) x++;
      paths.set(diagonal, { x, from, diagonal, earlier });
      if (x < before.length || x - diagonal < after.length) continue;
      /** @type {[number, number][]} */
      const places = [];
      for (let path = paths.get(diagonal); path; path = path.earlier) {
        for (let at = path.x - 1; at >= path.from; at--) places.push([at, at - path.diagonal]);
      }
      return places.reverse();
    }
  }
  return [];
}
