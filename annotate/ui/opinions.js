// @ts-check
// A desk's side panel: why the row waits, and what annotators and voters said about it.

import { button, fill, h } from "./dom.js";
import { OPINION_KEYS, offersIn } from "./said.js";

/**
 * @import { Opinion } from "./said.js"
 *
 * @typedef {object} Row
 * @property {string} item
 * @property {Opinion | null} key
 * @property {Opinion[]} labels
 * @property {Opinion[]} votes
 * @property {boolean} [is_held_out]
 * @property {unknown[]} [questions] A form's card has its answers there, and only its notes here.
 */

const ALSO_KEYS = [..."ghj"];

export class Opinions {
  #choose;
  #drawn = "";
  /** @type {Map<string | undefined, string>} */
  #byKey = new Map();

  element = h("aside", { class: "ak-opinions", tabindex: 0, "aria-label": "Opinions" });

  /** @param {(value: string) => void} choose */
  constructor(choose) {
    this.#choose = choose;
  }

  /** @param {string} key In lower case. */
  valueFor(key) {
    return this.#byKey.get(key);
  }

  /**
   * @param {Row | undefined} row
   * @param {string} why
   * @param {string} keyIs The words before the row's key.
   * @returns {boolean} Whether anything has changed.
   */
  show(row, why, keyIs) {
    const drawn = JSON.stringify([row?.item, why, row?.key, row?.labels, row?.votes]);
    if (drawn === this.#drawn) return false;
    this.#drawn = drawn;
    const all = row ? [...row.labels, ...row.votes] : [];
    const also = [...new Set(all.flatMap((each) => each.also ?? []))];
    const keyed = (/** @type {string[]} */ keys, /** @type {string[]} */ values) =>
      values.map((value, place) => /** @type {const} */ ([keys[place], value]));
    const [offers, extras] = [keyed(OPINION_KEYS, offersIn(all)), keyed(ALSO_KEYS, also)];
    this.#byKey = new Map([...offers, ...extras]);
    if (!row) return true;
    /** @type {(label: string, value: string, among: typeof offers) => HTMLElement} */
    const offer = (label, value, among) => {
      const key = among.find(([, each]) => each === value)?.[0];
      return button(label, key?.toUpperCase(), () => this.#choose(value));
    };
    const opinion = (/** @type {Opinion} */ { who, said, value, detail, also }, style = "") =>
      h(
        "div",
        { class: `ak-opinion ${style}` },
        h("span", { class: "ak-muted", dir: "auto" }, who),
        value === null ? said && h("em", { dir: "auto" }, said) : offer(said, value, offers),
        also && offer("Also accept this answer", also, extras),
        detail !== said &&
          detail &&
          h("div", { class: "ak-text", dir: "auto", tabindex: 0 }, detail),
      );
    const group = (/** @type {string} */ title, /** @type {Opinion[]} */ own, style = "") =>
      own.length ? [h("h2", {}, title), ...own.map((each) => opinion(each, style))] : [];
    // Long notes would push the votes out of sight, so they come after them.
    const noted = row.votes.length ? row.labels.filter((each) => each.detail) : [];
    const labels = row.labels.map((each) =>
      noted.includes(each) ? { ...each, detail: "" } : each,
    );
    const notes = noted.filter(({ said, detail }) => detail !== said);
    const heldOut = row.is_held_out && h("span", { class: "ak-held-out" }, "Held out");
    fill(
      this.element,
      h("h2", { dir: "auto" }, `Row ${row.item.replace(/ · answer-\w+$/, "")}`, heldOut),
      h("p", { role: "status" }, why),
      row.key && h("p", {}, keyIs, h("strong", { class: "ak-text", dir: "auto" }, row.key.said)),
      group(row.questions?.length ? "Notes" : "Labels", labels),
      group("Votes", row.votes, "ak-vote"),
      group(
        "Notes",
        notes.map((each) => ({ ...each, said: "", value: null, also: null })),
      ),
    );
    return true;
  }
}
