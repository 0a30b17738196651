// @ts-check
// Which of a maintainer's own actions Undo takes back next.

/**
 * @import { Row, Undoable } from "./rows.js"
 *
 * @typedef {Undoable & { row?: Row, wasRefused?: boolean }} Step
 */

export class UndoStack {
  /** @type {Step[]} */
  #steps = [];
  /** @type {Set<string>} */
  #known = new Set();

  /** @param {Step} step */
  push(step) {
    if (this.#known.has(step.receipt)) return;
    this.#known.add(step.receipt);
    this.#steps.push(step);
  }

  /**
   * What was done on this page comes first, even if it was refused, so that Undo never reaches past
   * the action that the person has in mind. Before that come the actions that the server lists.
   * @param {Undoable[]} stored
   * @returns {Step | undefined}
   */
  next(stored) {
    return this.#steps.at(-1) ?? stored.findLast(({ receipt }) => !this.#known.has(receipt));
  }

  /** @param {string} receipt */
  remove(receipt) {
    this.#known.add(receipt);
    this.#steps = this.#steps.filter((step) => step.receipt !== receipt);
  }

  /** @param {string} receipt */
  markRefused(receipt) {
    const step = this.#steps.find((each) => each.receipt === receipt);
    if (step) step.wasRefused = true;
  }
}
