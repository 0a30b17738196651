// @ts-check
// What the person must know about their work, above the item.

import { button, fill, h } from "./dom.js";
import { t } from "./language.js";

/** @typedef {{ text: string, offers?: Record<string, () => void> }} Notice Offers are buttons. */

const MOST_NOTICES = 3;

export class Banner {
  element = h("div", { class: "ak-banner", role: "alert" });
  #shown = "[]";
  /** @type {Notice[]} */
  #notices = [];

  /** @param {Notice[]} notices */
  show(notices) {
    this.#notices = notices;
    // Drawn again, the same words would be read out again, and a button could go during a click.
    const shown = JSON.stringify(
      notices.map(({ text, offers }) => [text, Object.keys(offers ?? {})]),
    );
    if (shown === this.#shown) return;
    this.#shown = shown;
    const lines = notices.slice(0, MOST_NOTICES).map(({ text, offers = {} }, place) => {
      const buttons = Object.keys(offers).map((label) =>
        button(t(label), null, () => this.#notices[place]?.offers?.[label]?.()),
      );
      return h("p", {}, h("span", { dir: "auto" }, t(text)), buttons);
    });
    const more = notices.length - lines.length;
    fill(this.element, lines, more > 0 && h("p", {}, t(`And ${more} more, shown after these.`)));
  }
}

/**
 * Repeat what the person typed, where no field can hold it any more.
 * @param {(string | null | undefined)[]} texts
 */
export function youGave(texts) {
  const quoted = texts.filter(Boolean).map((text) => `“${text}”`);
  return quoted.length ? ` You gave ${quoted.join(" and ")}.` : "";
}

/** @param {import("./editor-types.js").Draft | undefined} draft */
export function draftTexts(draft) {
  const isLabel = (/** @type {string} */ chosen) => !chosen.startsWith('{"in"'); // and not a mark
  const answers =
    draft?.answers.map((each) => each?.text || each?.chosen.filter(isLabel).join(", ")) ?? [];
  return [...answers, draft?.note];
}
