// @ts-check
// The annotator's view of a form that is being built. It answers to the pointer, and saves nothing.

import { fill, h } from "./dom.js";
import { hasHighlights, questionsOf } from "./form-cards.js";
import { followBrowser } from "./language.js";
import { Panels } from "./panels.js";
import { Questions } from "./questions.js";

/** @import { Card } from "./form-cards.js" */

const element = h("div", { class: "ak ak-preview" });
const panels = new Panels();
const questions = new Questions(panels.element, {
  answered: (place, value) => void questions.answer(place, value),
  edited: () => {},
  rebuilt: () => {},
});
fill(
  element,
  h("main", {}, panels.figures.stage, panels.element, h("footer", {}, questions.element)),
);
let shown = "";

/** @type {(parent: HTMLElement, data: { card: Card & { panels: object[] } }) => void} */
export function mount(parent, { card }) {
  followBrowser(false);
  if (element.parentNode !== parent) parent.append(element);
  if (shown === JSON.stringify(card)) return;
  shown = JSON.stringify(card);
  panels.show(card.panels, hasHighlights(card));
  questions.show(questionsOf(card), [], []);
  questions.turnTo(0);
}
