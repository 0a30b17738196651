// @ts-check
// One picture or page at a time, which can be zoomed, moved and turned.
//
// figures.css fits the sheet to its frame, so that showing one measures nothing.

import { fill, h, say } from "./dom.js";
import { followGestures } from "./gestures.js";
import { t } from "./language.js";
import { altText, isDocument, pictureOf, styleOf } from "./pictures.js";

/**
 * @import { Point } from "./gestures.js"
 * @import { ViewCommand } from "./modes.js"
 * @import { Attachment, Picture, Sheet } from "./pictures.js"
 */

const STEP = 1.5;
const TAP_ZOOM = 2.5;
const LEAST_LIMIT = 6; // of the zoom. A large picture goes on to twice its own size
const PAN_SHARE = 0.25;
const PAGE_SHARE = 0.85;

export const VIEWER_SHORTCUTS = [
  ["Alt ↑ ↓", "Zoom a picture in or out. These keys also work while you type"],
  ["Alt Shift ← ↑ ↓ →", "Move about in a picture that is zoomed"],
  ["Alt PgDn PgUp", "Go to the next or the previous page or picture"],
  ["Alt R", "Rotate the picture"],
  ["Alt W", "Show the whole picture, or load it again"],
];

export class Viewer {
  /** @type {Sheet[]} */
  #sheets = [];
  #place = 0;
  #zoom = 1;
  /** @type {Map<Sheet, number>} Quarter turns. */
  #turns = new Map();
  /** @type {Picture | undefined} */
  #picture;
  /** @type {Picture | undefined} */
  #sharper;
  #owner;
  #sheet = h("div", { class: "ak-sheet" });
  #frame = h("div", { class: "ak-frame" }, this.#sheet);
  #where = h("span", { class: "ak-where", role: "status" });
  #trouble = h("p", { class: "ak-trouble", role: "alert", hidden: true });
  #previous = this.#control("‹", "Previous page", "Alt+PageUp", () => this.obey("previous"));
  #next = this.#control("›", "Next page", "Alt+PageDown", () => this.obey("next"));
  #close = this.#control("✕", "Close the picture", "Alt+W", () => this.#owner.close());

  element = h("div", { class: "ak-viewer", role: "group", "aria-label": t("Picture") });

  /** @param {{ close: () => void, turned?: () => void, retry?: () => boolean }} owner */
  constructor(owner) {
    this.#owner = owner;
    const controls = [
      this.#previous,
      this.#where,
      this.#next,
      this.#control("−", "Zoom out", "Alt+ArrowDown", () => this.obey("zoom out")),
      this.#control("+", "Zoom in", "Alt+ArrowUp", () => this.obey("zoom in")),
      this.#control("⤢", "Show the whole picture", "Alt+W", () => this.#zoomBy(0)),
      this.#control("↻", "Rotate the picture", "Alt+R", () => this.obey("rotate")),
      this.#close,
    ];
    const view = h("div", { class: "ak-view" }, this.#frame, this.#trouble);
    fill(this.element, h("div", { class: "ak-controls" }, controls), view);
    followGestures(this.#frame, {
      drag: (right, down) => this.#frame.scrollBy(-right, -down),
      pinch: (factor, around) => this.#zoomBy(factor, around),
      swipe: (step) => this.#zoom === 1 && this.#turnTo(this.#place + step),
      tapTwice: (at) => this.#zoomBy(this.#zoom > 1 ? 0 : TAP_ZOOM, at),
    });
  }

  get sheet() {
    return this.#sheets[this.#place];
  }

  get picture() {
    return this.#picture;
  }

  get isZoomed() {
    return this.#zoom > 1;
  }

  /** Whether the keys for pages have anything to do here. */
  get hasMore() {
    return this.#zoom > 1 || this.#sheets.length > 1;
  }

  /** @type {(attachments: Attachment[], first: Attachment, canClose: boolean) => void} */
  show(attachments, first, canClose) {
    this.#sheets = attachments.flatMap((attachment) =>
      Array.from({ length: attachment.pages }, (_, at) => ({ attachment, page: at + 1 })),
    );
    this.#place = this.#sheets.findIndex((each) => each.attachment.sha256 === first.sha256);
    this.#turns.clear();
    this.#zoom = 1;
    this.#close.hidden = !canClose;
    this.load();
  }

  clear() {
    this.#sheets = [];
    this.#picture = this.#sharper = undefined;
    fill(this.#sheet);
  }

  /** Draw the current sheet afresh, and fetch it if need be. */
  load() {
    const { sheet } = this;
    if (!sheet) return;
    const picture = pictureOf(sheet);
    [this.#picture, this.#sharper] = [picture, undefined];
    fill(this.#sheet);
    this.#drawControls();
    this.#drawPicture(picture);
    if (picture.state === "loading")
      picture.settled.then(() => picture === this.#picture && this.#drawPicture(picture));
    const following = this.#sheets[this.#place + 1];
    if (following) picture.settled.then(() => setTimeout(() => pictureOf(following)));
  }

  /** @param {ViewCommand} command */
  obey(command) {
    const frame = this.#frame;
    switch (command) {
      case "zoom in":
      case "zoom out":
        return this.#zoomBy(command === "zoom in" ? STEP : 1 / STEP);
      case "left":
      case "right":
        return frame.scrollBy(frame.clientWidth * PAN_SHARE * (command === "left" ? -1 : 1), 0);
      case "up":
      case "down":
        return frame.scrollBy(0, frame.clientHeight * PAN_SHARE * (command === "up" ? -1 : 1));
      case "next":
      case "previous":
        return this.#turnTo(this.#place + (command === "next" ? 1 : -1));
      case "read on":
      case "read back":
        return this.#read(command === "read on" ? 1 : -1);
      case "rotate":
        if (this.sheet) this.#turns.set(this.sheet, ((this.#turns.get(this.sheet) ?? 0) + 1) % 4);
        return this.#zoomBy(1);
      case "whole":
        if (!this.#trouble.hidden) return this.load();
        return this.#zoom > 1 || this.#close.hidden ? this.#zoomBy(0) : this.#owner.close();
    }
  }

  /**
   * Move down or up a zoomed page, and from its end to the next.
   * @param {1 | -1} step
   */
  #read(step) {
    const frame = this.#frame;
    const before = frame.scrollTop;
    frame.scrollBy(0, frame.clientHeight * PAGE_SHARE * step);
    if (Math.abs(frame.scrollTop - before) < 1) this.#turnTo(this.#place + step);
  }

  /** @param {number} place */
  #turnTo(place) {
    if (!this.#sheets[place]) return;
    this.#place = place;
    this.load();
    this.#frame.scrollTop = 0;
    this.#owner.turned?.();
  }

  /**
   * The point stays where it is on screen. By default it is the middle, or a page's top if that shows.
   * @type {(factor: number, around?: Point) => void}
   */
  #zoomBy(factor, around) {
    const [frame, before] = [this.#frame, this.#sheet].map((each) => each.getBoundingClientRect());
    if (!this.sheet || !frame || !before.width) return;
    const fromTop = !this.#frame.scrollTop && isDocument(this.sheet.attachment);
    const middle = fromTop ? before.y : frame.y + frame.height / 2;
    const { x, y } = around ?? { x: frame.x + frame.width / 2, y: middle };
    const limit = Math.max(
      LEAST_LIMIT,
      (2 * longerSide(this.sheet.attachment) * this.#zoom) / longerSide(before),
    );
    this.#zoom = Math.min(this.#zoom * factor, limit);
    if (this.#zoom < 1.01) this.#zoom = 1;
    this.#shape();
    const after = this.#sheet.getBoundingClientRect();
    this.#frame.scrollBy(
      after.x + ((x - before.x) / before.width) * after.width - x,
      after.y + ((y - before.y) / before.height) * after.height - y,
    );
    this.#sharpen();
  }

  /** Put the full size in place of the card's, once that would be stretched. */
  async #sharpen() {
    const [{ sheet }, picture] = [this, this.#picture];
    if (!sheet || picture?.state !== "ready" || this.#sharper) return;
    const loaded = Math.max(picture.image.naturalWidth, picture.image.naturalHeight);
    const hasMore = isDocument(sheet.attachment) || longerSide(sheet.attachment) > loaded;
    const shown = () => longerSide(this.#sheet.getBoundingClientRect()) * devicePixelRatio;
    const mayMove = sheet.attachment.media_type === "image/gif";
    if (!mayMove && !(this.#zoom > 1 && hasMore && shown() > loaded)) return;
    const sharper = pictureOf(sheet, "full");
    this.#sharper = sharper;
    await sharper.settled;
    if (sharper !== this.#sharper) return;
    if (sharper.state === "ready") this.#put(sharper);
    else this.#sayFailed("The sharper picture did not load.");
  }

  /** @param {Picture} picture */
  #drawPicture(picture) {
    this.element.dataset.state = picture.state;
    this.#trouble.hidden = true;
    if (picture.state === "failed") this.#sayFailed("The picture did not load.");
    if (picture.state === "ready") this.#put(picture);
    this.#shape();
    this.#sharpen();
  }

  /** @param {Picture} picture */
  #put(picture) {
    const image = picture.take();
    if (this.sheet) image.alt = altText(this.sheet);
    fill(this.#sheet, image);
  }

  /** @param {string} text */
  #sayFailed(text) {
    const onclick = () => this.#owner.retry?.() || this.load();
    const again = h("button", { type: "button", onclick }, t("Try again"));
    fill(this.#trouble, t(text), again);
    this.#trouble.hidden = false;
  }

  #shape() {
    const { sheet } = this;
    if (!sheet) return;
    const turns = this.#turns.get(sheet) ?? 0;
    // A later page may have another shape than the first.
    const own = sheet.page > 1 && this.#picture?.state === "ready" && this.#picture.image;
    const { width, height } = sheet.attachment;
    const sides = own ? [own.naturalWidth, own.naturalHeight] : [width, height];
    const [across, down] = turns % 2 ? sides.reverse() : sides;
    this.#sheet.style.cssText = styleOf({ width: across, height: down, zoom: this.#zoom, turns });
    this.#sheet.classList.toggle("ak-sideways", turns % 2 === 1);
    this.#frame.classList.toggle("ak-zoomed", this.#zoom > 1);
  }

  #drawControls() {
    const count = this.#sheets.length;
    this.#previous.hidden = this.#next.hidden = count < 2;
    this.#previous.disabled = this.#place === 0;
    this.#next.disabled = this.#place === count - 1;
    say(this.#where, count > 1 ? `${this.#place + 1} / ${count}` : "");
  }

  /** @type {(sign: string, name: string, keys: string, act: () => void) => HTMLButtonElement} */
  #control(sign, name, keys, onclick) {
    const title = `${t(name)} (${keys.replace("ArrowUp", "↑").replace("ArrowDown", "↓")})`;
    const named = { "aria-label": t(name), "aria-keyshortcuts": keys, title };
    return h("button", { type: "button", onclick, ...named }, sign);
  }
}

/** @param {{ width: number, height: number }} shape */
function longerSide({ width, height }) {
  return Math.max(width, height);
}
