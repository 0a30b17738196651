// @ts-check
// Telling the person what the keys do now: on each button, and in a line under the questions.

import { h, say } from "./dom.js";
import { t } from "./language.js";
import { enterStartsLine, escapeLeadsToShortcuts, keysFor } from "./modes.js";

/** @import { Mode, Question } from "./modes.js" */

export class Hints {
  #hint = h("span", { class: "ak-muted" });
  #warning = h("strong", { role: "status" });
  #drawn = "";
  #root;
  #noteName;
  #acts;

  element = h("p", { class: "ak-hints" }, this.#warning, this.#hint);

  /**
   * @param {HTMLElement} root
   * @param {string} noteName Such as "a note".
   * @param {(key: string) => boolean} acts Whether a key decides the card, or leaves it.
   */
  constructor(root, noteName, acts) {
    this.#acts = acts;
    this.#root = root;
    this.#noteName = noteName;
  }

  /** @param {string} text Why a key did nothing, or "" to take the warning away. */
  warn(text) {
    say(this.#warning, t(text));
  }

  /** There are new buttons, so the next drawing cannot be skipped. */
  invalidate() {
    this.#drawn = "";
  }

  /**
   * @param {Mode} mode
   * @param {Question} question
   */
  draw(mode, question) {
    const state = JSON.stringify([mode, question]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const isResting = mode === "reading" || mode === "revising";
    for (const cap of this.#root.querySelectorAll("kbd[data-key]")) {
      const key = cap.getAttribute("data-key") ?? "";
      if (cap.closest("dialog")) continue;
      const isIdle = cap.closest(".ak-form:not(.ak-asking)");
      const keys = isIdle ? key : keysFor(key, this.#acts(key.toLowerCase()), mode, question);
      say(cap, keys);
      // A key that is out of reach keeps its room, so that no button moves.
      const needsEscape = keys.startsWith("Esc ");
      cap.classList.toggle("ak-off", needsEscape && !escapeLeadsToShortcuts(mode, question));
    }
    for (const field of this.#root.querySelectorAll(".ak-question :is(input, textarea)")) {
      const inField = field.getAttribute("data-placeholder") ?? "";
      const isNext = isResting && field.closest(".ak-asking");
      field.setAttribute("placeholder", isNext ? t("Press Enter, then type") : inField);
    }
    say(this.#hint, t(this.#hintFor(mode, question)));
  }

  /** @type {(mode: Mode, question: Question) => string} */
  #hintFor(mode, question) {
    const { hasField, isSearch, isEmpty, hasLines, isLong, isEscaped } = question;
    if (mode === "noting") return `You are typing ${this.#noteName}. Enter finishes it.`;
    if (mode === "answering" && isSearch && !isEmpty) return "↓ moves on. Esc clears the search.";
    if (enterStartsLine(mode, question)) return "Enter starts a new line. Ctrl Enter finishes.";
    if (mode === "answering" && isLong && !isEmpty) return "Enter leaves the text as it is.";
    if (mode === "answering" && hasLines && !isEmpty) return "Shift Enter starts a new line.";
    if (mode === "answering") return "Letters go into the field. For a shortcut, press Esc first.";
    if (mode === "waiting" || !hasField) return "";
    return `${isEscaped ? "The next letter is a shortcut. " : ""}Enter goes into the field.`;
  }
}
