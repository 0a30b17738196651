// The three ways to give a value: one of the choices, any of them, or written text.

import { Correction } from "./correction.js";
import { button, fill, h, keyCap } from "./dom.js";
import { t } from "./language.js";
import { CHOICE_KEYS as KEYS, choiceKeys, NONE_KEY } from "./modes.js";
import { asInField, growingField, setText } from "./typed.js";

let forms = 0;

export class Form {
  // `give` is called with the value, and whether it was picked outright. `edited` follows each change.
  constructor(give, edited) {
    this.give = give;
    this.edited = edited;
    this.id = `ak-choices-${++forms}`;
    this.element = h("div", { class: "ak-form", role: "group" });
  }

  // `answer` is a draft, which goes over the value.
  show(form, value, answer) {
    const shape = JSON.stringify(form);
    if (shape !== this.shape) this.#build(form); // most items share a form, and focus should stay
    this.shape = shape;
    this.original = this.#answerFor(value);
    this.#hold(answer ?? this.original);
  }

  setValue(value) {
    this.#hold(this.#answerFor(value));
  }

  setText(text) {
    this.#hold({ ...this.answer, text });
    this.edited();
  }

  get answer() {
    return { text: this.field?.value ?? "", chosen: [...this.chosen].sort(), none: this.none };
  }

  get isEdited() {
    return JSON.stringify(this.answer) !== JSON.stringify(this.original);
  }

  // Having ticked nothing is no answer. Saying that none applies takes a key of its own.
  get value() {
    const { text, chosen, none } = this.answer;
    if (this.form.widget === "written") return (text.trim() !== this.reply && text.trim()) || null;
    if (this.form.widget === "one") return chosen[0] ?? null;
    return chosen.length || none ? JSON.stringify(chosen) : null;
  }

  get whatIsMissing() {
    if (this.form.widget === "any") return `Nothing is ticked. Tick what applies, or choose "None of these".`;
    if (this.correction) return "Change the reply, or type over it.";
    return this.form.widget === "written" ? "Type the answer first." : "Choose one first.";
  }

  markActive(active) {
    this.element.classList.toggle("ak-asking", active);
  }

  // Typing goes on from a draft, and replaces a value that was given before.
  placeCaret() {
    const end = this.field?.value.length;
    if (end) this.field.setSelectionRange(this.isEdited ? end : 0, end, "backward");
  }

  choose(place) {
    if (this.form.choices[place]) this.#pick(this.form.choices[place]);
  }

  chooseNone() {
    if (this.form.widget === "any") this.give("[]", true);
    else if (this.form.optional) this.give(null, true);
    else if (this.form.widget === "written") this.choose(0);
  }

  confirm() {
    if (this.searchable && this.matches[this.active]) this.#pick(this.matches[this.active]);
    else if (this.form.widget === "one") this.give(null);
    else if (!this.searchable || !this.field.value) this.#submit();
  }

  moveHighlight(step) {
    const count = this.matches.length;
    if (count) this.#highlight((Math.max(this.active, step > 0 ? -1 : 0) + step + count) % count);
  }

  #answerFor(value) {
    const { widget } = this.form;
    const chosen = value === null || widget === "written" ? [] : widget === "any" ? JSON.parse(value) : [value];
    const text = widget === "written" ? asInField(value ?? this.reply) : "";
    return { text, chosen: chosen.sort(), none: widget === "any" && value === "[]" };
  }

  #hold({ text, chosen, none }) {
    this.chosen = new Set(chosen);
    this.none = none;
    if (this.field) setText(this.field, text);
    this.#refresh();
  }

  #build(form) {
    this.form = form;
    this.reply = asInField(form.starts_from ?? "");
    this.correction = form.widget === "written" && this.reply ? new Correction(this.reply, (text) => (this.setText(text), this.field.setSelectionRange(0, text.length, "backward"))) : null;
    this.keys = choiceKeys(form.choices);
    this.searchable = form.choices.length > KEYS.length;
    this.field = form.widget === "written" ? this.#writer() : this.searchable ? this.#search() : null;
    this.controls = new Map(form.choices.map((choice, place) => [choice, this.#control(choice, place)]));
    this.list = h("div", { class: "ak-choices", id: this.id }, [...this.controls.values()]);
    if (this.searchable) Object.assign(this.list, { role: "listbox", ariaLabel: form.question, tabIndex: -1 });
    this.summary = h("span", { class: "ak-muted", role: "status" });
    const submit =
      form.widget !== "one" && button(t(form.name ? "Next" : "Save"), "Enter", () => this.#submit(), { class: "ak-primary" });
    this.noneButton = form.widget === "any" && button(t("None of these"), NONE_KEY.toUpperCase(), () => this.chooseNone());
    this.element.setAttribute("aria-label", form.question);
    this.element.toggleAttribute("data-takes-check", Boolean(form.takes_check));
    this.element.dataset.widget = this.searchable ? "search" : form.widget;
    const follows = form.name && form.widget === "any" && !this.searchable; // in a column, the ticks come before their buttons
    const buttons = [submit, this.noneButton];
    fill(
      this.element,
      h("div", { class: "ak-question" }, h("strong", {}, form.question), this.field, this.correction?.element, !follows && buttons, this.summary),
      this.list,
      follows && h("div", { class: "ak-question" }, buttons),
    );
  }

  #control(choice, place) {
    const [pick, title] = [() => this.#pick(choice), choice.hint || null];
    if (this.searchable) {
      const option = { role: "option", id: `${this.id}-${place}`, tabindex: -1, title };
      return button(choice.text, null, pick, option);
    }
    if (this.form.widget === "written") return button(choice.text, NONE_KEY.toUpperCase(), pick, { title });
    if (this.form.widget !== "any") return button(choice.text, this.keys[place], pick, { title });
    const box = h("input", { type: "checkbox", "aria-keyshortcuts": this.keys[place], onchange: pick });
    return h("label", { title }, keyCap(this.keys[place]), box, h("span", { dir: "auto" }, choice.text));
  }

  #writer() {
    const oninput = () => (this.#refresh(), this.edited());
    const label = this.form.question;
    if (this.form.lines) return growingField({ class: "ak-call", dir: null, "aria-label": label, spellcheck: "false", oninput });
    return growingField({ "aria-label": label, oninput });
  }

  #search() {
    return h("input", {
      type: "text",
      role: "combobox",
      "data-placeholder": t(`Type to search ${this.form.choices.length} labels, then Enter`),
      "aria-label": t("Search the labels"),
      "aria-controls": this.id,
      "aria-expanded": "true",
      autocomplete: "off",
      oninput: () => (this.#refresh(), this.edited()),
    });
  }

  #pick(choice) {
    if (this.form.widget !== "any") return this.give(choice.value, true);
    if (!this.chosen.delete(choice.value)) this.chosen.add(choice.value);
    if (this.searchable) this.field.value = "";
    this.none = false;
    this.#refresh();
    this.edited();
  }

  #submit() {
    this.give(this.value, false);
  }

  #refresh() {
    for (const [choice, control] of this.controls) {
      const chosen = this.chosen.has(choice.value);
      control.classList.toggle("ak-chosen", chosen);
      if (control.tagName === "LABEL") control.control.checked = chosen;
      else control.setAttribute(this.searchable ? "aria-selected" : "aria-current", chosen);
    }
    if (this.noneButton) this.noneButton.classList.toggle("ak-chosen", this.none);
    this.correction?.show(this.field.value);
    if (!this.searchable) return;
    this.matches = matching(this.form.choices, this.field.value);
    fill(this.list, this.matches.map((choice) => this.controls.get(choice)));
    this.summary.textContent = this.matches.length ? [...this.chosen].join(", ") : t("No label matches.");
    this.#highlight(this.field.value.trim() ? 0 : -1); // a bare Enter must not choose by chance
  }

  #highlight(place) {
    this.active = place;
    const active = this.controls.get(this.matches[place]);
    for (const control of this.controls.values()) control.classList.toggle("ak-active", control === active);
    this.field.setAttribute("aria-activedescendant", active?.id ?? "");
    active?.scrollIntoView({ block: "nearest" });
  }
}

// Every typed word must occur. The whole name comes first, then names that start so.
function matching(choices, typed) {
  const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
  const query = plain(typed);
  const rank = ({ text }) => (plain(text) === query ? 0 : plain(text).startsWith(query) ? 1 : 2);
  const found = choices.filter(({ text }) => query.split(" ").every((word) => plain(text).includes(word)));
  return found.sort((one, other) => rank(one) - rank(other));
}
