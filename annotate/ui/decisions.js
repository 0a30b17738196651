// @ts-check
// A maintainer's actions on their way to the server, and those that it refused. All of a
// person's desks share this, and it goes on sending while they visit other pages.

import { ApiError } from "./api.js";
import { Outbox } from "./outbox.js";
import { Shelf } from "./shelf.js";
import { storesOf } from "./stores.js";

/**
 * @typedef {object} Action
 * @property {"decide" | "another" | "undo"} route
 * @property {string} stage
 * @property {string} item
 * @property {string} done What to say once it is saved.
 * @property {string} [version] Of the row, as it was on screen.
 * @property {string | null} [key]
 * @property {string | null} [typed] The key again, if it was typed or ticked.
 * @property {Record<string, string | null>} [answers] To a form's questions, in place of a key.
 * @property {string} [match] How written answers compare, in place of a key.
 * @property {number} [frozen] The version, where the row is an answer of a model's.
 * @property {string} [reason]
 * @property {string} [undoes] The receipt of the action to take back.
 *
 * @typedef {Action & { receipt: string }} Sent
 * @typedef {Sent & { task: string, why: string }} Refusal
 * @typedef {(name: string, body: object) => Promise<any>} Api
 */

export class Decisions {
  /** @type {Shelf<Refusal>} */
  #refusals;
  #outbox;

  /**
   * @param {Api} api
   * @param {string} person
   * @param {(outcome?: Sent | Refusal) => void} changed
   */
  constructor(api, person, changed) {
    const stores = storesOf(person).decisions;
    this.#refusals = new Shelf("localStorage", stores.refused, changed);
    /** @type {(task: string, actions: [Sent]) => Promise<Record<string, string>>} */
    const send = async (task, [action]) => {
      try {
        await api(action.route, { task, ...action });
        return {};
      } catch (error) {
        if (!(error instanceof ApiError) || error.passing || error.denied) throw error;
        return { [action.receipt]: error.message };
      }
    };
    this.#outbox = new Outbox(send, stores.waiting, {
      batch: 1,
      changed,
      saved: (/** @type {{ save: Sent }} */ { save }) => changed(save),
      refused: (/** @type {{ task: string, save: Sent }} */ entry, /** @type {string} */ why) =>
        changed(this.#keepRefusal({ ...entry.save, task: entry.task, why })),
    });
    this.#outbox.flush();
  }

  /** @returns {{ count: number, problem: Error | null, volatile?: boolean }} */
  get state() {
    const { entries, problem, volatile } = this.#outbox;
    return { count: entries.size, problem: /** @type {Error | null} */ (problem), volatile };
  }

  get refusals() {
    return this.#refusals.all.map(([, refusal]) => refusal);
  }

  /** @type {(task: string, stage: string) => Sent[]} */
  waiting(task, stage) {
    const own = this.#outbox.waiting.filter((entry) => entry.task === task);
    return own.map((entry) => entry.save).filter((action) => action.stage === stage);
  }

  /** @type {(task: string, action: Action) => Sent} */
  add(task, action) {
    this.dismiss({ task, ...action });
    return this.#outbox.add(task, action);
  }

  /** @param {{ task: string, stage: string, item: string }} row */
  refusalOf(row) {
    return this.#refusals.get(nameOf(row));
  }

  /** @param {{ task: string, stage: string, item: string }} row */
  dismiss(row) {
    this.#refusals.delete(nameOf(row));
  }

  /**
   * The undo of a refused decision fails too, and has nothing to add to the first refusal.
   * @param {Refusal} refusal
   */
  #keepRefusal(refusal) {
    const earlier = this.refusalOf(refusal);
    if (!earlier || earlier.receipt !== refusal.undoes)
      this.#refusals.set(nameOf(refusal), refusal);
    return refusal;
  }
}

/** @param {{ task: string, stage: string, item: string }} row */
function nameOf({ task, stage, item }) {
  return JSON.stringify([task, stage, item]);
}
