// @ts-check
// On a disputed card: what each person answered, under its question and on the item's text.

import { differences } from "./differences.js";
import { button, h } from "./dom.js";
import { MarkableTexts, Paint } from "./marking.js";
import { reveal } from "./scrolling.js";
import { Steps } from "./steps.js";

/**
 * @import { Asked } from "./questions.js"
 *
 * @typedef {object} Opinion
 * @property {string} who
 * @property {string} said
 * @property {string | null} value Null if it cannot be chosen.
 * @property {number} person An annotator's number on this card, or 0.
 * @property {string} detail
 * @property {string | null} also The key that accepts this answer too.
 */

export const OPINION_KEYS = [..."qwetyio"]; // R and C are Streamlit's
const COLOURS = 3;

/**
 * The different answers that can be chosen, in the order of their keys.
 * @param {Opinion[]} opinions
 */
export function offersIn(opinions) {
  return [...new Set(opinions.flatMap(({ value }) => value ?? []))];
}

/** @param {Asked} asked */
export function opinionsOn({ opinions = [], is_settled }) {
  return is_settled ? [] : opinions;
}

/**
 * @param {Asked} asked
 * @param {(value: string) => void} choose
 * @param {(text: string) => void} edit
 */
export function saidAbout(asked, choose, edit) {
  const [opinions, reply] = [opinionsOn(asked), asked.starts_from];
  const offers = offersIn(opinions);
  const lines = opinions.map(({ who, said, value, person }) => {
    const name = h(
      "span",
      { class: "ak-author", "data-person": colourOf(person), dir: "auto" },
      who,
    );
    const key = value === null ? null : OPINION_KEYS[offers.indexOf(value)]?.toUpperCase();
    if (value !== null && asked.widget !== "written") {
      const choice = button(said, key, () => choose(value));
      return h("div", {}, name, choice);
    }
    const text = reply ? differences(reply, said) : h("div", { class: "ak-text" }, said);
    const offered =
      value === null
        ? []
        : [button("Use this", key, () => choose(value)), button("Edit", null, () => edit(value))];
    return h("div", {}, name, offered, text);
  });
  const keepsAll = asked.widget === "written" && asked.optional && lines.length > 1;
  const note = keepsAll && h("p", { class: "ak-muted" }, "Left as it is, each of these is kept.");
  return h("div", { class: "ak-said" }, lines, note);
}

/** @param {number} person */
function colourOf(person) {
  return person && ((person - 1) % COLOURS) + 1;
}

/** Each person's highlights in their own colour, and their names on the steps that they faulted. */
export class PeoplesMarks {
  #item;
  #paints = Array.from({ length: COLOURS }, (_, place) => new Paint(`ak-person-${place + 1}`));
  /** @type {Asked[]} */
  #questions = [];

  /** @param {HTMLElement} item */
  constructor(item) {
    this.#item = item;
    item.addEventListener("ak-drawn", () => this.#draw());
  }

  /** @type {(questions: Asked[], isNew: boolean) => void} */
  show(questions, isNew) {
    this.#questions = questions;
    const [ranges, steps] = this.#draw();
    ranges.sort((one, other) => one.compareBoundaryPoints(Range.START_TO_START, other));
    if (isNew && ranges[0]) reveal(ranges[0]);
    if (isNew && steps[0]) new Steps(this.#item).open(steps[0]);
  }

  /** @returns {[Range[], HTMLElement[]]} */
  #draw() {
    const steps = new Steps(this.#item);
    const passages = this.#marksOn("highlight").flatMap(({ mark, person, parts }) => {
      const texts = new MarkableTexts(this.#item, parts);
      const range = texts.rangeOf(texts.placeOfMark(mark));
      return range ? [{ range, colour: colourOf(person) }] : [];
    });
    for (const [place, paint] of this.#paints.entries()) {
      paint.show(passages.filter(({ colour }) => colour === place + 1).map(({ range }) => range));
    }
    const faults = this.#marksOn("step");
    const faulted = steps.all.filter((step) => {
      const names = faults
        .filter(({ mark }) => mark.in === step.dataset.step)
        .map(({ who }) => who);
      if (names.length) step.dataset.markedBy = `Marked by ${names.join(" and ")}`;
      return step.classList.toggle("ak-disputed", names.length > 0);
    });
    return [passages.map(({ range }) => range), faulted];
  }

  /** @param {Asked["widget"]} widget */
  #marksOn(widget) {
    const asked = this.#questions.filter((each) => each.widget === widget);
    return asked.flatMap(({ opinions = [], marks: parts = [] }) =>
      opinions.flatMap(({ value, person, who }) => {
        /** @type {import("./highlights.js").Mark[]} */
        const marks = person ? JSON.parse(value ?? "[]") : [];
        return marks.map((mark) => ({ mark, person, who, parts }));
      }),
    );
  }
}
