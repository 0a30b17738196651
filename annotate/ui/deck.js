// One task's cards: those fetched ahead, so that the next is instant, and those already labelled.

import { AFTER_DRAWING_MS } from "./api.js";

const FEWEST = 10; // a slow reader holds few rows back from colleagues
const MOST = 40;
const PACE_MS = 5000;
const RENEW_MS = 60000;
const HISTORY = 200;

export class Deck {
  // `isRefused` and `hasDraft` say, by a card's id, what the browser holds on it beside labels.
  constructor(api, task, changed, { isRefused, hasDraft }) {
    Object.assign(this, { api, task, changed, isRefused, hasDraft });
    this.ahead = [];
    this.behind = [];
    this.steps = 0; // how far back the person has gone
    this.labelled = new Map(); // by card, the labels given in this browser that were not refused
    this.missing = new Set(); // cards that were asked for and are no longer this person's
    this.presses = [];
    this.hand = null;
    this.problem = null;
  }

  get current() {
    if (this.paused || !this.hand) return undefined;
    return this.steps ? this.behind.at(-this.steps) : this.ahead[0];
  }

  get progress() {
    const unsaved = this.hand.held.filter((id) => this.labelled.has(id)).length;
    return { done: this.hand.done + unsaved, left: this.hand.left - unsaved };
  }

  // `unsaved` are labels from before a refresh that are still in the outbox. `unfinished` are the
  // cards with a refusal or a draft, and `start` is the one of them to begin on.
  open(unsaved, unfinished, start) {
    for (const save of unsaved) this.noteLabel(save.card, save);
    this.opening = { also: [...new Set([...unfinished, ...this.labelled.keys()])].slice(0, HISTORY), start };
    this.#fetch();
  }

  close() {
    this.closed = true;
    clearTimeout(this.timer);
    clearTimeout(this.expiry);
  }

  labelOf(card) {
    return this.labelled.get(card.id)?.at(-1) ?? card.own;
  }

  label(own) {
    this.noteLabel(this.current.id, own);
    this.roundIsNew = false;
    this.steps = 0;
    this.goTo(this.#refused?.id);
    this.presses = [...this.presses, Date.now()].filter((at) => at > Date.now() - PACE_MS);
    if (this.ahead.length <= this.#target * 0.6) setTimeout(() => this.#fetch(), AFTER_DRAWING_MS);
  }

  // A label from this tab or another one.
  noteLabel(id, save) {
    this.labelled.set(id, [...(this.labelled.get(id) ?? []), save]);
    const place = this.ahead.findIndex((card) => card.id === id);
    if (place >= 0) {
      this.behind = [...this.behind.slice(-HISTORY), ...this.ahead.splice(place, 1)];
      if (this.steps) this.steps = Math.min(this.steps + 1, this.behind.length);
      if (!this.ahead.length) this.#fetchIn(0);
    }
  }

  // A refused label's card comes up after the next label. It does not replace the one being read.
  bringBack(id, receipt) {
    const others = (this.labelled.get(id) ?? []).filter((save) => save.receipt !== receipt);
    if (others.length) this.labelled.set(id, others);
    else this.labelled.delete(id);
    if (!this.current) this.goTo(this.#refused?.id);
  }

  // After a refusal is discarded, a card that is left with no label is one to do again.
  requeue(id) {
    const card = this.behind.find((each) => each.id === id);
    if (!card || this.labelOf(card)) return;
    const onScreen = this.current;
    this.behind = this.behind.filter((each) => each !== card);
    this.steps = 0;
    this.goTo(onScreen?.id);
    this.#fetchIn(0);
  }

  goTo(id) {
    const place = this.behind.findIndex((card) => card.id === id);
    if (place >= 0) this.steps = this.behind.length - place;
    return place >= 0;
  }

  get #refused() {
    return this.behind.find((card) => this.isRefused(card.id));
  }

  move(steps) {
    this.steps = Math.min(Math.max(this.steps - steps, 0), this.behind.length);
  }

  // Holds are renewed only while someone is at work, so an abandoned tab gives its rows back.
  stillHere() {
    if (this.paused || Date.now() - this.fetchedAt > RENEW_MS) this.#fetch();
  }

  // Each save says which round the task is in, so that few labels go into one that has ended.
  heardOf(round) {
    if (this.hand && round !== this.hand.round) this.#fetchIn(0);
  }

  // A sleeping computer runs no timers, so each press checks the clock as well.
  pauseIfExpired() {
    if (this.paused || !this.hand || Date.now() - this.fetchedAt < this.#holdMs) return;
    this.paused = true;
    this.changed();
  }

  get #holdMs() {
    return this.hand.hold_seconds * 900; // a tenth short of the server's, which renews lazily
  }

  get #target() {
    return Math.min(FEWEST + 4 * Math.max(this.presses.length - 1, 0), MOST);
  }

  #fetchIn(delay) {
    clearTimeout(this.timer);
    if (!this.closed) this.timer = setTimeout(() => this.#fetch(), delay);
  }

  async #fetch() {
    if (this.fetching || this.closed) return;
    this.fetching = true;
    const before = this.labelled.size;
    try {
      if (this.opening) this.#takeRecent(await this.api("recent", { task: this.task, also: this.opening.also }));
      const refused = this.behind.filter((card) => this.isRefused(card.id));
      const have = [...[...this.ahead, ...refused].map((card) => card.id), ...[...this.labelled.keys()].slice(-HISTORY)];
      const want = Math.max(this.#target - this.ahead.length, 0);
      this.#take(await this.api("deal", { task: this.task, want, have }));
      if (this.labelled.size > before && this.ahead.length < this.#target * 0.6) this.#fetchIn(0);
      else if (!this.ahead.length) this.#fetchIn(this.hand.held.length > refused.length ? 300 : 4000);
    } catch (error) {
      this.problem = error;
      this.#fetchIn(error.passing ? 700 : 7000);
    }
    this.fetching = false;
    if (!this.closed) this.changed();
  }

  #takeRecent(cards) {
    const { also, start } = this.opening;
    this.opening = null;
    const isBehind = (card) => this.labelOf(card) || this.isRefused(card.id);
    this.behind = cards.filter(isBehind);
    this.ahead = cards.filter((card) => !isBehind(card));
    this.missing = new Set(also.filter((id) => !cards.some((card) => card.id === id)));
    const unfinished = this.#refused ?? this.behind.find((card) => this.hasDraft(card.id));
    this.goTo(start ?? (this.ahead.length ? null : unfinished?.id)); // a draft ahead is where the person was
  }

  #take(hand) {
    const newRound = this.hand && hand.round !== this.hand.round;
    if (newRound) [this.behind, this.steps, this.roundIsNew] = [[], 0, true];
    // A card is not taken from under someone who is reading it, or who has typed on it.
    const inUse = (card) => this.hasDraft(card.id) || (card === this.current && !newRound);
    const kept = this.ahead.filter((card) => inUse(card) || hand.held.includes(card.id));
    const known = (card) => this.labelled.has(card.id) || [...kept, ...this.behind].some(({ id }) => id === card.id);
    this.ahead = [...kept, ...hand.cards.filter((card) => !known(card))];
    Object.assign(this, { hand, problem: null, paused: false, fetchedAt: Date.now() });
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.pauseIfExpired(), this.#holdMs + 50);
  }
}
