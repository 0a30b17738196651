// Labels, or a desk's actions, that the server has not yet committed.
//
// Each is its own entry in localStorage, so it survives a refresh and two tabs cannot overwrite
// each other. Each carries a receipt, so sending it twice is harmless.

import { AFTER_DRAWING_MS } from "./api.js";

const BATCH = 50;
const BATCH_CHARACTERS = 200_000; // a request with many long texts would be too large
const RETRY_MS = 700;

export class Outbox {
  // `changed` is called as the state moves, and `refused` with a label that the server will not take.
  // `send` posts entries of one task, at most `batch`, and gives the refusals by receipt.
  constructor(send, prefix, { changed, refused, saved, batch = BATCH }) {
    Object.assign(this, { send, changed, refused, saved, batch });
    this.prefix = prefix;
    this.entries = new Map();
    this.problem = null;
    this.clock = 0;
    this.#readStorage();
    window.addEventListener("online", () => this.flush());
    window.addEventListener("beforeunload", (event) => {
      if (this.volatile && this.entries.size) event.preventDefault();
    });
  }

  get waiting() {
    return [...this.entries.values()].sort((one, other) => one.at - other.at);
  }

  add(task, save) {
    const random = crypto.getRandomValues(new Uint32Array(4));
    const receipt = [...random].map((part) => part.toString(16).padStart(8, "0")).join("");
    this.clock = Math.max(Date.now(), this.clock + 1);
    const entry = { task, at: this.clock, save: { ...save, receipt } };
    this.entries.set(receipt, entry);
    try {
      localStorage.setItem(this.prefix + receipt, JSON.stringify(entry));
    } catch {
      this.volatile = true; // storage is full or forbidden: the label lives only in this tab
    }
    setTimeout(() => this.flush(), AFTER_DRAWING_MS);
    return entry.save;
  }

  async flush() {
    if (this.sending) return;
    this.sending = true;
    clearTimeout(this.timer);
    this.#readStorage(); // another tab's earlier labels go first
    // A task that takes nothing just now, such as one that is closed to this person, holds up no other.
    const stuck = (this.stuck = new Map());
    for (let entry; (entry = this.waiting.find(({ task }) => !stuck.has(task))); ) {
      await this.#send(entry.task).catch((error) => stuck.set(entry.task, error));
      if ([...stuck.values()].some((error) => error.unreached)) break;
    }
    const [error = null] = stuck.values();
    this.problem = error;
    if (error) this.timer = setTimeout(() => this.flush(), error.passing ? RETRY_MS : 10 * RETRY_MS);
    this.sending = false;
    this.changed();
  }

  async #send(task) {
    let size = 0;
    const fits = (entry, place) => (size += JSON.stringify(entry).length) <= BATCH_CHARACTERS || !place;
    const batch = this.waiting.filter((entry) => entry.task === task).slice(0, this.batch).filter(fits);
    const refused = await this.send(task, batch.map((entry) => entry.save));
    if (!this.stuck.size) this.problem = null;
    for (const entry of batch) {
      const { receipt } = entry.save;
      this.entries.delete(receipt);
      if (!(receipt in refused)) this.saved?.(entry);
      // If another tab has had this refusal, it may have been put right since.
      else if (this.volatile || localStorage.getItem(this.prefix + receipt)) this.refused(entry, refused[receipt]);
      try {
        localStorage.removeItem(this.prefix + receipt);
      } catch {
        this.volatile = true;
      }
    }
    this.changed();
  }

  #readStorage() {
    try {
      for (const key of Object.keys(localStorage).filter((each) => each.startsWith(this.prefix))) {
        const entry = JSON.parse(localStorage.getItem(key));
        if (!entry) continue;
        this.entries.set(entry.save.receipt, entry);
        this.clock = Math.max(this.clock, entry.at);
      }
    } catch {
      this.volatile = true;
    }
  }
}
