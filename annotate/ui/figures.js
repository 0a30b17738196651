// @ts-check
// A card's attachments: each where its mark stands, and one in a viewer beside the questions.

import { fill, h } from "./dom.js";
import { t } from "./language.js";
import { viewCommandFor } from "./modes.js";
import { altText, attachmentsIn, isDocument, markOf, pictureOf, styleOf } from "./pictures.js";
import { Viewer } from "./viewer.js";

/** @import { Attachment, Panel, Picture } from "./pictures.js" */

export const MARK = /\[(image|document) [0-9a-f]{16}\]/g;

export class Figures {
  /** @type {Attachment[]} */
  #attachments = [];
  /** @type {Map<HTMLElement, { attachment: Attachment, picture: Picture }>} */
  #figures = new Map();
  /** @type {Attachment | undefined} The one that the card opens on, whose viewer cannot be closed. */
  #pinned;
  #item;
  #viewer = new Viewer({
    close: () => this.#open(undefined),
    turned: () => this.#markShown(),
    retry: () => this.#loadFailed(),
  });

  /** The viewer's place beside the item. */
  stage = h("div", { class: "ak-stage", hidden: true }, this.#viewer.element);

  /** @param {HTMLElement} item */
  constructor(item) {
    this.#item = item;
  }

  get attachments() {
    return this.#attachments;
  }

  /** Why the card cannot be answered yet, or "". A picture that has failed is fetched again. */
  objection() {
    const pictures = [...this.#figures.values(), this.#viewer].map((each) => each.picture);
    const states = pictures.map((each) => each?.state);
    if (!states.includes("failed"))
      return states.includes("loading") ? "A picture is still loading." : "";
    this.#loadFailed();
    return "A picture did not load, so this was not saved. Try again, or skip the item.";
  }

  /**
   * Begin a card. What it is about goes beside its questions: its one picture, or its document.
   * @param {Panel[]} panels
   */
  show(panels) {
    const had = this.#attachments.length;
    this.#attachments = attachmentsIn(panels);
    if (!had && !this.#attachments.length) return;
    const given = attachmentsIn(panels.filter((each) => !each.paired && each.holds !== "options"));
    this.#pinned = this.#attachments.length === 1 ? given[0] : given.find(isDocument);
    this.#figures.clear();
    this.#open(this.#pinned);
  }

  /**
   * Draw these attachments in place of their marks. A figure holds its mark as hidden text, so the
   * element's text stays as it is stored, and so do the offsets of highlights.
   * @type {(element: HTMLElement, attachments: Attachment[]) => void}
   */
  place(element, attachments) {
    const byMark = new Map(attachments.map((each) => [markOf(each), each]));
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    /** @type {Text[]} */
    const texts = [];
    while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
    for (const text of texts) {
      for (const { 0: mark, index } of [...text.data.matchAll(MARK)].reverse()) {
        const attachment = byMark.get(mark);
        if (!attachment) continue;
        const own = text.splitText(index);
        own.splitText(mark.length);
        own.replaceWith(this.#figure(attachment));
      }
    }
    this.#markShown();
  }

  /**
   * Move the viewer into a dialog, or with null back to its place.
   * @param {HTMLElement | null} place
   */
  lendTo(place) {
    (place ?? this.stage).append(this.#viewer.element);
    if (!place || !this.#viewer.sheet)
      this.#open(this.#pinned ?? (place ? this.#attachments[0] : undefined));
  }

  /**
   * @param {string} key In lower case.
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key is used up.
   */
  press(key, event) {
    const command = this.#attachments.length ? viewCommandFor(key, event) : undefined;
    if (!command) return false;
    const viewer = this.#viewer;
    if (command === "read on" || command === "read back") {
      const scrolls = !this.#isLent && this.#item.scrollHeight > this.#item.clientHeight + 1;
      if (scrolls || !viewer.hasMore) return false;
    }
    if (event.shiftKey && !viewer.isZoomed) return false; // on a Mac, those keys also select words
    if (command === "whole" && this.#loadFailed()) return true;
    if (viewer.sheet) viewer.obey(command);
    else this.#open(this.#attachments[0]);
    return true;
  }

  get #isLent() {
    return this.#viewer.element.parentNode !== this.stage;
  }

  /** @param {Attachment | undefined} attachment */
  #open(attachment) {
    if (attachment)
      this.#viewer.show(this.#attachments, attachment, !this.#pinned && !this.#isLent);
    else this.#viewer.clear();
    this.stage.hidden = !attachment;
    this.#markShown();
  }

  #markShown() {
    const shown = this.#attachments.length > 1 && this.#viewer.sheet?.attachment.sha256;
    for (const [figure, { attachment }] of this.#figures)
      figure.classList.toggle("ak-shown", attachment.sha256 === shown);
  }

  /** @param {Attachment} attachment */
  #figure(attachment) {
    const figure = h("button", {
      type: "button",
      class: "ak-figure",
      style: styleOf({ width: attachment.width, height: attachment.height }),
      onclick: () => this.#loadFailed() || this.#open(attachment),
    });
    this.#load(figure, attachment);
    return figure;
  }

  /** @type {(figure: HTMLElement, attachment: Attachment) => void} */
  #load(figure, attachment) {
    const sheet = { attachment, page: 1 };
    const picture = pictureOf(sheet);
    const draw = () => {
      const image =
        picture.state === "ready" && /** @type {HTMLImageElement} */ (picture.image.cloneNode());
      const pages = attachment.pages > 1 ? t(`${attachment.pages} pages`) : "";
      const trouble = picture.state === "failed" && t("The picture did not load. Try again");
      if (image) figure.append(Object.assign(image, { alt: altText(sheet) }));
      figure.setAttribute("aria-label", trouble || altText(sheet));
      Object.assign(figure.dataset, { state: picture.state, caption: trouble || pages });
    };
    this.#figures.set(figure, { attachment, picture });
    if (!figure.firstChild) fill(figure, h("span", { hidden: true }, markOf(attachment)));
    draw();
    if (picture.state === "loading") picture.settled.then(draw);
  }

  /** Fetch again whatever has failed, and say whether anything had. */
  #loadFailed() {
    const failed = [...this.#figures].filter(([, { picture }]) => picture.state === "failed");
    for (const [figure, { attachment }] of failed) this.#load(figure, attachment);
    const inViewer = this.#viewer.picture?.state === "failed";
    if (inViewer) this.#viewer.load();
    return inViewer || failed.length > 0;
  }
}
