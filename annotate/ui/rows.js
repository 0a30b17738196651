// @ts-check
// The rows that wait at one desk: the next few, in order, and how many there are in all.

/**
 * @import { Sent } from "./decisions.js"
 *
 * @typedef {{ item: string, version: string, isGone?: boolean }} Row
 * @typedef {{ receipt: string, item: string, reason: string }} Undoable
 * @typedef {{ items: Row[], total: number, held_out: number, sample?: number, undoable: Undoable[] }} ReviewQueue
 * @typedef {{ first: string[], last: string[], without: string[] }} Order
 *
 * @typedef {object} Source
 * @property {(order: Order) => Promise<ReviewQueue>} fetch
 * @property {() => Sent[]} unsaved This desk's actions that the server does not have yet.
 * @property {() => string[]} unfinished Rows with a refusal or a draft, which come up next.
 * @property {() => boolean} isWatched
 * @property {(asked: boolean) => void} changed
 */

const REFILL_BELOW = 20;
const KEPT_IN_ORDER = 10;
const MOST_POSTPONED = 5000; // as many as the server takes
const POLL_MS = 10_000;
const RETRY_MS = 1000;

export class Rows {
  /** @type {Row[]} */
  #rows = [];
  /** @type {string[]} */
  #postponed = [];
  /** @type {(() => void)[] | null} What the person has done since the fetch in progress began. */
  #meanwhile = null;
  #fetchAgain = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #source;

  total = 0;
  heldOut = 0;
  /** The size of the sample that these rows are the rest of, or 0. */
  sample = 0;
  /** @type {Undoable[]} */
  undoable = [];
  /** @type {string | null} A row that is to be shown as soon as it has been fetched. */
  awaited = null;
  /** @type {string[]} Rows that were asked for by name, and no longer wait. */
  gone = [];
  /** @type {Error | null} */
  problem = null;
  isUpToDate = false;

  /** @param {Source} source */
  constructor(source) {
    this.#source = source;
  }

  get current() {
    return this.awaited ? undefined : this.#rows[0];
  }

  get upcoming() {
    return this.#rows.slice(1);
  }

  /** @param {string} item */
  has(item) {
    return this.#rows.some((row) => row.item === item && !row.isGone);
  }

  /** @param {string} item */
  remove(item) {
    this.#change(() => {
      if (this.has(item)) this.total -= 1;
      this.#rows = this.#rows.filter((row) => row.item !== item);
    });
  }

  /** @param {string} item */
  postpone(item) {
    if (!this.has(item)) return this.remove(item);
    const others = this.#postponed.filter((each) => each !== item);
    this.#postponed = [...others, item].slice(-MOST_POSTPONED);
    this.#change(() => {
      // Its turn comes after the rows that have not been fetched, if there are any.
      const again = this.#hasAll
        ? this.#rows.filter((row) => row.item === item && !row.isGone)
        : [];
      this.#rows = [...this.#rows.filter((row) => row.item !== item), ...again];
    });
  }

  /**
   * Show a row next. One that is not in hand is waited for.
   * @param {string} item
   * @param {Row} [known] The row, if it is no longer in hand.
   */
  bringFirst(item, known) {
    this.#postponed = this.#postponed.filter((each) => each !== item);
    const row = this.#rows.find((each) => each.item === item && !each.isGone) ?? known;
    if (row && !this.has(item)) this.total += 1;
    const others = this.#rows.filter((each) => each.item !== item && !each.isGone);
    this.#rows = row ? [row, ...others] : others;
    this.awaited = row ? null : item;
    this.refresh();
  }

  /** For a return to the page, after which the rows in hand may be long decided. */
  clear() {
    this.#rows = [];
  }

  refresh() {
    this.isUpToDate = false;
    if (this.#meanwhile) this.#fetchAgain = true;
    else this.#fetch();
  }

  get #hasAll() {
    return this.#rows.filter((row) => !row.isGone).length >= this.total;
  }

  /** @param {() => void} change It is made again on the result of a fetch that began before it. */
  #change(change) {
    change();
    this.#meanwhile?.push(change);
    const runsLow = !this.#hasAll && this.#rows.length < REFILL_BELOW;
    if (!this.#meanwhile && (runsLow || !this.#rows.length)) this.refresh();
  }

  async #fetch() {
    clearTimeout(this.#timer);
    const unsaved = this.#source.unsaved();
    // The server cannot say where a row stands until it has the undo. Saving that fetches again.
    if (this.#source.isWatched() && !unsaved.some(({ route }) => route === "undo")) {
      const changes = /** @type {(() => void)[]} */ ([]);
      this.#meanwhile = changes;
      const order = this.#order(unsaved);
      const asked = Boolean(this.awaited);
      try {
        const queue = await this.#source.fetch(order);
        if (!this.#fetchAgain) this.#take(queue, order, changes);
        this.problem = null;
      } catch (error) {
        this.problem = /** @type {Error} */ (error);
      }
      this.#meanwhile = null;
      this.#source.changed(asked);
    }
    const isShort = !this.#rows.length && this.total > 0;
    const wait = this.#fetchAgain ? 0 : this.problem || isShort ? RETRY_MS : POLL_MS;
    this.#fetchAgain = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#meanwhile || this.#fetch(), wait);
  }

  /**
   * @param {Sent[]} unsaved
   * @returns {Order}
   */
  #order(unsaved) {
    const [current, ...next] = this.#rows.slice(0, KEPT_IN_ORDER).map((row) => row.item);
    const soon = [...this.#source.unfinished(), ...next].filter(
      (item) => !this.#postponed.includes(item),
    );
    const wanted = new Set([this.awaited, current, ...soon].flatMap((item) => item ?? []));
    const first = [...wanted].slice(0, REFILL_BELOW); // all of them fit in one fetch
    return { first, last: this.#postponed, without: unsaved.map(({ item }) => item) };
  }

  /**
   * The row on screen stays there even if it has been decided elsewhere, since a key that is on its
   * way would otherwise decide a row that nobody has read.
   * @param {ReviewQueue} queue
   * @param {Order} order
   * @param {(() => void)[]} changes
   */
  #take(queue, order, changes) {
    const { current } = this;
    this.gone = order.first.filter((item) => !queue.items.some((row) => row.item === item));
    this.#rows = queue.items;
    this.total = queue.total;
    this.heldOut = queue.held_out;
    this.sample = queue.sample ?? 0;
    this.undoable = queue.undoable;
    this.awaited = null;
    this.isUpToDate = true;
    for (const change of changes) change();
    if (!current) return;
    const isGone = this.#hasAll || order.first.includes(current.item);
    const fresh = this.#rows.find((row) => row.item === current.item) ?? { ...current, isGone };
    this.#rows = [fresh, ...this.#rows.filter((row) => row !== fresh)];
  }
}
