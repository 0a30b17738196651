// @ts-check
// Places in an item's texts: where the selection is, where the keys move it, and how to draw it.
// Offsets here are the browser's, in UTF-16. `highlights.js` turns them into code points.

import { MARK } from "./figures.js";

/** @typedef {{ source: string, start: number, end: number }} Place */

/** @type {Record<string, RegExp>} */
const SOURCES = {
  response: /^(response|a|b)$/,
  context: /^(context|passage \d+)$/,
  turns: /^turn /,
};

/** @param {string} source */
export function isTurn(source) {
  return source.startsWith("turn ");
}

export class MarkableTexts {
  #item;
  #marks;

  /**
   * @param {HTMLElement} item
   * @param {string[]} marks The parts of the item that the question allows.
   */
  constructor(item, marks) {
    this.#item = item;
    this.#marks = marks;
  }

  /** @param {string} source */
  textOf(source) {
    return this.#element(source)?.textContent ?? "";
  }

  /**
   * A selection that runs on past one text ends with it.
   * @param {Range} range
   * @returns {Place | undefined}
   */
  placeOf(range) {
    for (const element of this.#elements.filter((each) => range.intersectsNode(each))) {
      const source = element.dataset.source ?? "";
      const text = this.textOf(source);
      if (isTurn(source)) return { source, start: 0, end: text.length };
      const start = offsetIn(element, range.startContainer, range.startOffset) ?? 0;
      const end = offsetIn(element, range.endContainer, range.endOffset) ?? text.length;
      const place = trimmed({ source, start, end }, text);
      if (place.start < place.end) return place;
    }
    return undefined;
  }

  /** @param {Place} place */
  rangeOf({ source, start, end }) {
    const element = this.#element(source);
    if (!element) return undefined;
    return isTurn(source) ? rangeIn(element, -1, -1) : rangeIn(element, start, end);
  }

  /** @type {(mark: { in: string, start?: number, end?: number }) => Place} It counts code points. */
  placeOfMark({ in: source, start = 0, end }) {
    const characters = [...this.textOf(source)];
    const offset = (/** @type {number | undefined} */ at) =>
      characters.slice(0, at).join("").length;
    return { source, start: offset(start), end: offset(end) };
  }

  /**
   * The next or the previous sentence or word. From a longer place, the next is the first inside it.
   * @param {Place | undefined} from
   * @param {"sentence" | "word"} unit
   * @param {1 | -1} step
   */
  moved(from, unit, step) {
    const places = this.#units(unit);
    if (!from) return places.at(step > 0 ? 0 : -1);
    const at = places.findIndex((each) => each.source === from.source && each.end > from.start);
    const found = places[at];
    if (!found) {
      const last = places.findLastIndex((each) => each.source === from.source);
      return places[step > 0 ? last + 1 : last] ?? from;
    }
    const isOnIt = found.start === from.start && found.end === from.end;
    return isOnIt || step < 0 ? (places[at + step] ?? found) : found;
  }

  /**
   * The same place, ending one sentence or word later or sooner.
   * @type {(from: Place, unit: "sentence" | "word", step: 1 | -1) => Place}
   */
  stretched(from, unit, step) {
    const ends = this.#units(unit)
      .filter((each) => each.source === from.source && each.end > from.start)
      .map((each) => each.end);
    const end =
      step > 0 ? ends.find((each) => each > from.end) : ends.findLast((each) => each < from.end);
    return { ...from, end: end ?? from.end };
  }

  /** @type {(granularity: "sentence" | "word") => Place[]} */
  #units(granularity) {
    const segmenter = new Intl.Segmenter(undefined, { granularity });
    return this.#elements.flatMap((element) => {
      const [source, text] = [element.dataset.source ?? "", element.textContent ?? ""];
      if (isTurn(source)) return [{ source, start: 0, end: text.length }];
      const words = text.replace(MARK, (mark) => "X".repeat(mark.length)); // a picture is one word
      return [...segmenter.segment(words)]
        .filter(({ segment }) => /[^\s\p{P}]/u.test(segment))
        .map(({ index, segment }) =>
          trimmed({ source, start: index, end: index + segment.length }, text),
        );
    });
  }

  get #elements() {
    const all = /** @type {NodeListOf<HTMLElement>} */ (
      this.#item.querySelectorAll("[data-source]")
    );
    return [...all].filter(({ dataset }) =>
      this.#marks.some((part) => SOURCES[part]?.test(dataset.source ?? "")),
    );
  }

  /** @param {string} source */
  #element(source) {
    return this.#elements.find(({ dataset }) => dataset.source === source);
  }
}

/** Ranges that the browser colours, with no change to the item's own elements. */
export class Paint {
  /** @type {Range[]} */
  #ranges = [];
  #name;

  /** @param {string} name As the style sheet has it. */
  constructor(name) {
    this.#name = name;
  }

  /** @param {Range[]} ranges */
  show(ranges) {
    if (!CSS.highlights) return; // an older browser still lists the marks under the question
    const highlight = CSS.highlights.get(this.#name) ?? new Highlight();
    CSS.highlights.set(this.#name, highlight);
    for (const range of this.#ranges) highlight.delete(range);
    for (const range of ranges) highlight.add(range);
    this.#ranges = ranges;
  }
}

/**
 * An offset that is not in the element's text leaves that end of the range at the element's own.
 * @type {(element: Element, start: number, end: number) => Range}
 */
export function rangeIn(element, start, end) {
  const range = new Range();
  range.selectNodeContents(element);
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let before = 0; walker.nextNode(); ) {
    const length = walker.currentNode.textContent?.length ?? 0;
    if (start >= before && start < before + length)
      range.setStart(walker.currentNode, start - before);
    if (end > before && end <= before + length) range.setEnd(walker.currentNode, end - before);
    before += length;
  }
  return range;
}

/** @type {(element: Element, node: Node, offset: number) => number | undefined} */
export function offsetIn(element, node, offset) {
  if (!element.contains(node)) return undefined;
  const before = new Range();
  before.selectNodeContents(element);
  before.setEnd(node, offset);
  return before.toString().length;
}

/** @type {(place: Place, text: string) => Place} */
function trimmed({ source, start, end }, text) {
  const part = text.slice(start, end);
  const first = start + part.length - part.trimStart().length;
  return { source, start: first, end: first + part.trim().length };
}
