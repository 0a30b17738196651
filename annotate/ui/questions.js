// @ts-check
// A card's questions: which of them are asked, and which the keys are answering.

import { h } from "./dom.js";
import { Form } from "./form.js";
import { HighlightForm } from "./highlights.js";
import { choiceKeys } from "./modes.js";
import { saidAbout } from "./said.js";
import { StepForm } from "./step-form.js";
import { tooLong } from "./typed.js";

/**
 * @typedef {{ text: string, chosen: string[], none: boolean }} Answer What a form holds.
 *
 * @typedef {object} Asked One question. Only those of a task's form have a name.
 * @property {"one" | "any" | "written" | "highlight" | "step"} widget
 * @property {string} question
 * @property {{ value: string, text: string, hint?: string }[]} choices
 * @property {string[]} [marks]
 * @property {string[]} [tools]
 * @property {string} [name]
 * @property {boolean} [optional]
 * @property {Record<string, string[]>} [when] By earlier question, the labels that lead to this one.
 * @property {boolean} [lines] What is written is code.
 * @property {boolean} [prose] What is written may have paragraphs.
 * @property {string} [starts_from] The reply, where what is written corrects it.
 * @property {import("./said.js").Opinion[]} [opinions] On a disputed card, what people answered.
 * @property {boolean} [is_settled] On a disputed card, it is passed over.
 *
 * @typedef {object} Listener
 * @property {(place: number, value: string | null, wasPicked: boolean) => void} answered
 * @property {(place: number) => void} edited
 * @property {() => void} rebuilt
 */

/** @typedef {Form | HighlightForm | StepForm} AnyForm */

/** @type {Record<string, typeof HighlightForm | typeof StepForm>} */
const MARKING = { highlight: HighlightForm, step: StepForm };

/**
 * Such questions change their height as they are answered, so they stand beside the item.
 * @param {Asked[]} questions
 */
export function needsColumn(questions) {
  return (
    questions.length > 1 ||
    questions.some(({ widget, starts_from }) => widget in MARKING || starts_from)
  );
}

export class Questions {
  /** @type {AnyForm[]} */
  #forms = [];
  /** @type {Asked[]} */
  #asked = [];
  #place = 0;
  #hasScrolled = false;
  #listener;
  #item;

  element = h("div", { class: "ak-forms" });

  /**
   * @param {HTMLElement} item Where highlights are made.
   * @param {Listener} listener
   */
  constructor(item, listener) {
    this.#item = item;
    this.#listener = listener;
  }

  get place() {
    return this.#place;
  }

  /** @param {number} place */
  turnTo(place, { scrolls = true } = {}) {
    this.#place = place;
    for (const form of this.#forms) form.markActive(form === this.active);
    // Scrolling forces a layout, which a card with one question need not pay for.
    if (scrolls && this.#forms.length > 1 && (place > 0 || this.#hasScrolled)) {
      this.active?.element.scrollIntoView({ block: "nearest" });
    }
    this.#hasScrolled = place > 0;
  }

  get first() {
    return this.#after(-1)[0] ?? 0;
  }

  /** The first question that needs an answer and has none. */
  get lacking() {
    return this.open.find((each) => this.#forms[each]?.value === null && !this.isOptional(each));
  }

  /**
   * What the keys must know of the card's text fields.
   * @param {AnyForm | undefined} form The one that they are answering, if a card is on screen.
   */
  fields(form) {
    const hasField = (/** @type {number} */ place) => Boolean(this.#forms[place]?.field);
    const field = form?.field;
    const { lines, prose, widget } = this.#asked[this.#place] ?? {};
    return {
      place: this.#place,
      hasField: Boolean(field),
      isEmpty: !field?.value,
      isSelected: field?.selectionStart === 0 && field.selectionEnd === field.value.length,
      isSearch: Boolean(form?.searchable),
      hasLines: field instanceof HTMLTextAreaElement,
      isLong: Boolean(lines || prose || widget === "step" || field?.value.includes("\n")),
      showsField: this.open.some(hasField),
      leadsToField: this.#after(this.#place).some(hasField),
    };
  }

  /** Why one of the answers is too long to save, or "". */
  get tooLong() {
    const texts = this.open.map((place) => this.#forms[place]?.field?.value ?? "");
    return texts.map(tooLong).find(Boolean) ?? "";
  }

  /** @param {string} key */
  chooseByKey(key) {
    this.active?.choose(choiceKeys(this.#asked[this.#place]?.choices ?? []).indexOf(key));
  }

  get active() {
    return this.#forms[this.#place];
  }

  /** The places of the questions that the answers so far lead to. */
  get open() {
    return [...this.#forms.keys()].filter((place) => !this.#forms[place]?.element.hidden);
  }

  /** @returns {(Answer | null)[]} Null for a question that is still as the card has it. */
  get edits() {
    return this.#forms.map((form) => (form.isEdited ? form.answer : null));
  }

  /**
   * @param {Asked[]} questions
   * @param {(string | null)[]} values
   * @param {(Answer | null)[]} edits
   */
  show(questions, values, edits) {
    this.#asked = questions;
    const differs = (/** @type {AnyForm} */ form, /** @type {number} */ place) =>
      !questions[place] || !(form instanceof (MARKING[questions[place].widget] ?? Form));
    const first = this.#forms.findIndex(differs);
    for (const form of first < 0 ? [] : this.#forms.splice(first)) {
      if (!(form instanceof Form)) form.close();
      form.element.remove();
    }
    for (const [place, question] of questions.entries()) {
      const form = this.#forms[place] ?? this.#add(place, question);
      const shape = form.shape;
      form.show(question, values[place] ?? null, edits[place]);
      if (form.shape === shape) continue;
      if (question.opinions) this.#addOpinions(form, question, place);
      this.#listener.rebuilt();
    }
    this.#followConditions();
  }

  /** @param {number} place */
  at(place) {
    return this.#forms[place];
  }

  /** @param {number} place */
  isOptional(place) {
    return Boolean(this.#asked[place]?.optional);
  }

  /**
   * The place of the question whose field this is, or -1.
   * @param {EventTarget | null} field
   */
  placeOf(field) {
    return this.#forms.findIndex((form) => form.field === field);
  }

  /**
   * Take the answer to one question. If it is the last and none before it is open, the card is
   * whole and every value is returned. Otherwise the turn passes to the next question.
   * @param {number} place
   * @param {string | null} value Null leaves an optional question unanswered.
   * @returns {(string | null)[] | null} Null stands for a question that was not asked or answered.
   */
  answer(place, value) {
    if (this.#forms.length === 1) return [value];
    this.#forms[place]?.setValue(value);
    this.#followConditions();
    const next = this.#after(place)[0] ?? this.lacking;
    if (next === undefined)
      return this.#forms.map((form) => (form.element.hidden ? null : form.value));
    this.turnTo(next);
    return null;
  }

  /** @param {number} place */
  #after(place) {
    return this.open.filter((each) => each > place && !this.#asked[each]?.is_settled);
  }

  /** @type {(form: AnyForm, question: Asked, place: number) => void} */
  #addOpinions(form, question, place) {
    const said = saidAbout(
      question,
      (value) => this.#listener.answered(place, value, true),
      (text) => form instanceof Form && form.setText(text),
    );
    form.element.dataset.state = question.is_settled ? "settled" : "open";
    form.element.querySelector(".ak-question > strong")?.after(said);
  }

  #followConditions() {
    /** @type {Map<string | undefined, string[]>} */
    const given = new Map();
    for (const [place, { name, when = {}, widget }] of this.#asked.entries()) {
      const form = this.#forms[place];
      if (!form) continue;
      const isAsked = Object.entries(when).every(([earlier, labels]) =>
        labels.some((label) => given.get(earlier)?.includes(label)),
      );
      const hasChanged = form.element.hidden === isAsked;
      form.element.hidden = !isAsked;
      if (hasChanged && !(form instanceof Form)) form.draw();
      const { chosen } = form.answer;
      const labels = widget in MARKING ? chosen.map((mark) => JSON.parse(mark).label) : chosen;
      if (isAsked) given.set(name, labels);
    }
  }

  /** @type {(place: number, question: Asked) => AnyForm} */
  #add(place, { widget }) {
    /** @type {(value: string | null, wasPicked: boolean) => void} */
    const give = (value, wasPicked) => {
      // Among several questions, Enter passes over a choice that has been made.
      const isKept = value === null && !wasPicked && this.#forms.length > 1;
      this.#listener.answered(place, isKept ? form.value : value, wasPicked);
    };
    const edited = () => {
      this.#followConditions();
      this.#listener.edited(place);
    };
    const Marking = MARKING[widget];
    const form = Marking ? new Marking(give, edited, this.#item) : new Form(give, edited);
    this.#forms.push(form);
    this.element.append(form.element);
    return form;
  }
}
