// @ts-check
// Under a field that starts from the reply: what has been changed, and the way back.

import { differences } from "./differences.js";
import { button, fill, h } from "./dom.js";
import { t } from "./language.js";

export class Correction {
  #reply;
  #changes = h("div", {
    class: "ak-corrected",
    tabindex: 0,
    role: "region",
    "aria-label": t("What you changed"),
  });
  #restore;

  element = h("div", { class: "ak-correction" });

  /**
   * @param {string} reply
   * @param {(text: string) => void} setText
   */
  constructor(reply, setText) {
    this.#reply = reply;
    this.#restore = button(t("Start again from the reply"), null, () => setText(reply));
    fill(this.element, this.#changes, this.#restore);
  }

  /** @param {string} text */
  show(text) {
    const isChanged = text.trim() !== this.#reply;
    const advice = "Click or press an arrow to edit the reply. Typing replaces it.";
    this.#restore.hidden = !isChanged;
    if (!isChanged) fill(this.#changes, h("span", { class: "ak-muted" }, t(advice)));
    else fill(this.#changes, text.trim() && differences(this.#reply, text));
  }
}
