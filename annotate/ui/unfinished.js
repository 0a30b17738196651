// @ts-check
// An annotator's work that is neither saved nor on its way: labels that the server refused, and
// drafts that were left behind. Each stays, through a reload, until it is saved or discarded.

import { draftTexts, youGave } from "./banner.js";
import { counted } from "./dom.js";
import { Shelf } from "./shelf.js";
import { storesOf } from "./stores.js";

/**
 * @import { Notice } from "./banner.js"
 * @import { Draft } from "./editor-types.js"
 *
 * @typedef {{ card: number, receipt: string, value: string | null, note: string }} Save
 * @typedef {Save & { why: string }} Refusal
 * @typedef {{ task: string, hand: object | null, ahead: { id: number }[], missing: Set<number> }} Deck
 *
 * @typedef {object} Page
 * @property {() => void} changed Another tab has had a refusal, or put one right.
 * @property {(task: string, card: number) => void} show
 * @property {(task: string, card: number) => void} discard
 */

export class Unfinished {
  /** @type {Shelf<Draft>} */
  drafts;
  /** @type {Shelf<Refusal>} */
  #refusals;
  #page;

  /**
   * @param {string} person
   * @param {Page} page
   */
  constructor(person, page) {
    this.#page = page;
    const stores = storesOf(person).labels;
    this.drafts = new Shelf("sessionStorage", stores.drafts);
    this.#refusals = new Shelf("localStorage", stores.refused, page.changed);
  }

  /** @type {(task: string, card: number) => string} */
  nameOf(task, card) {
    return JSON.stringify([task, card]);
  }

  /** @type {(task: string, card: number) => Refusal | undefined} */
  refusal(task, card) {
    return this.#refusals.get(this.nameOf(task, card));
  }

  /** @type {(task: string, card: number) => boolean} */
  hasDraft(task, card) {
    return Boolean(this.drafts.get(this.nameOf(task, card)));
  }

  /** @param {string} task */
  cardsOf(task) {
    return this.#all.filter(([its]) => its === task).map(([, card]) => card);
  }

  /** @type {(task: string, save: Save, why: string) => void} */
  refuse(task, save, why) {
    this.#refusals.set(this.nameOf(task, save.card), { ...save, why });
  }

  /** @type {(task: string, card: number) => void} */
  forget(task, card) {
    this.drafts.delete(this.nameOf(task, card));
    this.#refusals.delete(this.nameOf(task, card));
  }

  /**
   * A draft on a card that is still to be labelled is work in hand, and is left out.
   * @param {Deck | undefined} deck
   * @param {number | undefined} onScreen
   * @returns {{ counts: string[], notices: Notice[] }}
   */
  report(deck, onScreen) {
    const open = this.#all.filter(([task, card]) => {
      const isToCome = task === deck?.task && deck.ahead.some(({ id }) => id === card);
      return this.refusal(task, card) || (deck?.hand && !isToCome);
    });
    open.sort(([, one], [, other]) => Number(other === onScreen) - Number(one === onScreen));
    const refused = open.filter(([task, card]) => this.refusal(task, card)).length;
    const changed = open.length - refused;
    return {
      counts: [
        ...(refused ? [`${counted(refused, "label")} not saved`] : []),
        ...(changed ? [`${counted(changed, "change")} not saved`] : []),
      ],
      notices: open.flatMap(([task, card]) => this.#notice(task, card, deck, onScreen)),
    };
  }

  /** @returns {[string, number][]} */
  get #all() {
    const names = [...this.#refusals.all, ...this.drafts.all].map(([name]) => name);
    return [...new Set(names)].map((name) => JSON.parse(name));
  }

  /** @type {(task: string, card: number, deck: Deck | undefined, onScreen?: number) => Notice[]} */
  #notice(task, card, deck, onScreen) {
    const refusal = this.refusal(task, card);
    const discard = { Discard: () => this.#page.discard(task, card) };
    if (card === onScreen) {
      return refusal ? [{ text: `This label was not saved. ${refusal.why}`, offers: discard }] : [];
    }
    const where = task === deck?.task ? "an earlier item" : `an item of ${task}`;
    const draft = this.drafts.get(this.nameOf(task, card));
    const text = refusal
      ? `Your label on ${where} was not saved. ${refusal.why}`
      : `A change that you made on ${where} is not saved.${youGave(draftTexts(draft))}`;
    if (!deck?.missing.has(card)) {
      return [{ text, offers: { "Show it": () => this.#page.show(task, card), ...discard } }];
    }
    const given = refusal ? youGave([refusal.value, refusal.note, ...draftTexts(draft)]) : "";
    return [{ text: `${text} The item is no longer yours.${given}`, offers: discard }];
  }
}
