// @ts-check
// After a practice item: the right answers beside the person's own, while the item is still in view.

import { button, fill, h } from "./dom.js";
import { questionsOf, valuesIn } from "./form-cards.js";
import { t } from "./language.js";

/**
 * @import { Card } from "./form-cards.js"
 * @import { Asked } from "./questions.js"
 *
 * @typedef {{ answers: Record<string, string>, said: Record<string, string>, why: string }} Known
 */

export class Lesson {
  element = /** @type {HTMLDialogElement} */ (
    h("dialog", { class: "ak-lesson", "aria-label": t("Practice") })
  );

  /**
   * @param {Card & { lesson: Known }} card
   * @param {string | null} label What the person gave.
   * @param {() => void} goOn
   */
  show(card, label, goOn) {
    const { answers, said, why } = card.lesson;
    const given = valuesIn(card, label);
    const rows = questionsOf(card).flatMap((asked, place) => {
      const name = asked.name ?? "";
      if (!Object.hasOwn(answers, name)) return [];
      const right = inWords(asked, answers[name] ?? null) ?? said[name];
      const own = inWords(asked, given[place] ?? null) ?? t("(as marked)");
      const cells = [asked.question, own, right].map((text) =>
        h("td", { class: "ak-text", dir: "auto" }, text),
      );
      return [h("tr", {}, cells)];
    });
    const header = ["Question", "You said", "The right answer"].map((text) => h("th", {}, t(text)));
    fill(
      this.element,
      h("h2", {}, t("Practice")),
      h("table", {}, h("tr", {}, header), rows),
      why && h("p", { class: "ak-text", dir: "auto" }, why),
      button(t("Go on"), "Enter", () => this.element.close(), { class: "ak-primary" }),
    );
    this.element.addEventListener("close", goOn, { once: true });
    this.element.showModal();
  }
}

/** @type {(asked: Asked, value: string | null) => string | undefined} */
function inWords({ widget, choices }, value) {
  if (value === null) return "–";
  if (value === "[]") return t("None of these");
  if (widget === "highlight" || widget === "step") return undefined;
  const values = widget === "any" ? JSON.parse(value) : [value];
  return values
    .map(
      (/** @type {string} */ each) => choices.find((choice) => choice.value === each)?.text ?? each,
    )
    .join(", ");
}
