// @ts-check
// Fetching attachments as images, and keeping them in memory, since the server lets nothing cache them.

import { AFTER_DRAWING_MS } from "./api.js";
import { t } from "./language.js";

/**
 * @typedef {object} Attachment A document's width and height are its first page's.
 * @property {string} sha256
 * @property {string} media_type
 * @property {number} width
 * @property {number} height
 * @property {number} pages
 *
 * @typedef {{ attachment: Attachment, page: number }} Sheet An image, or a page counted from 1.
 * @typedef {{ title: string, paired: boolean, holds: string, attachments?: Attachment[] }} Panel
 */

const KEPT_BYTES = 64_000_000;
const TIMEOUT_MS = 60_000;
const CARDS_AHEAD = 10;

/** @type {Map<string, Picture>} By address, with the last that was used at the end. */
const kept = new Map();
/** @type {Attachment[][]} The attachments of each card that comes next. */
let upcoming = [];
let isPreparing = false;

export class Picture {
  /** @type {"loading" | "ready" | "failed"} */
  state = "loading";
  image = new Image();
  bytes = 0;

  /** @param {string} address */
  constructor(address) {
    this.image.decoding = "sync"; // or a card could be drawn once without it
    this.image.draggable = false;
    this.settled = this.#load(address);
  }

  /** Return the decoded image itself, or a copy if that is already on the page. */
  take() {
    const { image } = this;
    return image.isConnected ? /** @type {HTMLImageElement} */ (image.cloneNode()) : image;
  }

  /** @param {string} address */
  async #load(address) {
    try {
      const url = new URL(`../attachments/${address}`, import.meta.url);
      const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (!response.ok) throw new Error(response.statusText);
      const blob = await response.blob();
      await new Promise((onload, onerror) =>
        Object.assign(this.image, { onload, onerror, src: URL.createObjectURL(blob) }),
      );
      await this.decode();
      this.bytes = blob.size;
      this.state = "ready";
    } catch {
      kept.delete(address);
      this.state = "failed";
    }
    makeRoom();
  }

  /** A browser may refuse to decode a large image ahead, and still draw it. */
  decode() {
    return this.image.decode().catch(() => {});
  }
}

/**
 * Return a sheet's picture, and start to fetch it if it is not in memory.
 * @type {(sheet: Sheet, size?: "card" | "full") => Picture}
 */
export function pictureOf({ attachment, page }, size = "card") {
  const address = `${attachment.sha256}/${page}/${size}`;
  const picture = kept.get(address) ?? new Picture(address);
  kept.delete(address);
  kept.set(address, picture);
  return picture;
}

function makeRoom() {
  let excess = [...kept.values()].reduce((sum, each) => sum + each.bytes, 0) - KEPT_BYTES;
  for (const [address, { image, bytes }] of kept) {
    if (excess <= 0) return;
    if (!bytes || image.isConnected) continue;
    URL.revokeObjectURL(image.src);
    kept.delete(address);
    excess -= bytes;
  }
}

/**
 * Fetch the pictures of the cards that come next, one at a time, so that no save waits behind them.
 * @param {{ panels: Panel[] }[]} cards
 */
export function prepare(cards) {
  upcoming = cards.slice(0, CARDS_AHEAD).map(({ panels }) => attachmentsIn(panels));
  if (isPreparing || !upcoming.flat().length) return;
  isPreparing = true;
  setTimeout(fetchUpcoming, AFTER_DRAWING_MS);
}

async function fetchUpcoming() {
  for (let cards; cards !== upcoming; ) {
    cards = upcoming;
    for (const attachment of cards.flat()) {
      if (cards !== upcoming) break;
      const picture = pictureOf({ attachment, page: 1 });
      await picture.settled;
      if (cards[0]?.includes(attachment)) await picture.decode(); // the browser may have let it go
    }
  }
  isPreparing = false;
}

/** @param {Panel[]} panels */
export function attachmentsIn(panels) {
  const all = panels.flatMap((panel) => panel.attachments ?? []);
  return [...new Map(all.map((each) => [each.sha256, each])).values()];
}

/** @param {Attachment} attachment */
export function isDocument({ media_type }) {
  return media_type === "application/pdf";
}

/**
 * The text that stands for an attachment in an item. See keyvalidation/content/parts.py.
 * @param {Attachment} attachment
 */
export function markOf(attachment) {
  return `[${isDocument(attachment) ? "document" : "image"} ${attachment.sha256.slice(0, 16)}]`;
}

/** @param {Sheet} sheet */
export function altText({ attachment, page }) {
  return isDocument(attachment)
    ? t(`Page ${page} of ${attachment.pages} of a document`)
    : t(`An image of ${attachment.width} by ${attachment.height} pixels`);
}

/**
 * A style that hands these numbers to figures.css, as custom properties.
 * @param {Record<string, number | undefined>} numbers
 */
export function styleOf(numbers) {
  return Object.entries(numbers)
    .map(([name, value]) => `--${name}: ${value}`)
    .join("; ");
}
