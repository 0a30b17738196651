// @ts-check
// A question that is answered by marking a run's wrong step, and saying what should have happened.
// To the editor it is one more form, which has a field once a step is marked.

import { button, fill, h, say } from "./dom.js";
import { markingControls } from "./highlights.js";
import { t } from "./language.js";
import { choiceKeys, NONE_KEY } from "./modes.js";
import { Steps } from "./steps.js";
import { growingField, setText } from "./typed.js";

/**
 * @import { Answer, Asked } from "./questions.js"
 *
 * @typedef {{ in: string, label: string, instead?: string }} Mark
 */

/** @type {Record<string, 1 | -1>} */
const MOVES = { arrowdown: 1, arrowup: -1 };
const OPENS_A_CALL = /^([\w.-]*)\s*(\[?\s*\{.*)$/s;
const PYTHON_CALL = /^([\w.]+)\((?:\s*\w+\s*=.*)?\)$/s;
const QUOTED_CHARACTERS = 60;

export class StepForm {
  element = h("div", { class: "ak-form ak-highlights ak-step-form", role: "group" });
  searchable = false;
  shape = "";
  /** @type {Mark[]} A file may have marked several steps. The field is about the last. */
  #marks = [];
  #none = false;
  #original = "";
  /** @type {Asked | undefined} */
  #asked;
  #steps;
  #give;
  #edited;
  #area = growingField({ spellcheck: "false", hidden: true });
  #list = h("div", { class: "ak-marks" });
  #status = h("span", { class: "ak-muted", role: "status" });
  #noneButton = button(t("Nothing to mark"), NONE_KEY.toUpperCase(), () => this.chooseNone());
  #listening = new AbortController();

  /**
   * @param {(value: string | null, wasPicked: boolean) => void} give
   * @param {() => void} edited
   * @param {HTMLElement} item
   */
  constructor(give, edited, item) {
    this.#give = give;
    this.#edited = edited;
    this.#steps = new Steps(item);
    const { signal } = this.#listening;
    item.addEventListener("click", (event) => this.#followClick(event), { signal });
    for (const name of ["ak-drawn", "ak-step"])
      item.addEventListener(name, () => this.draw(), { signal });
    this.#area.setAttribute("aria-label", t("What should have happened at this step?"));
    this.#area.placeholder = t("What should have happened at this step?");
    this.#area.addEventListener("input", () => this.setText(this.#area.value));
  }

  close() {
    this.#listening.abort();
  }

  get field() {
    return this.#marks.length ? this.#area : null;
  }

  /** @type {(asked: Asked, value: string | null, answer?: Answer | null) => void} */
  show(asked, value, answer) {
    if (JSON.stringify(asked) !== this.shape) this.#build(asked);
    this.setValue(value);
    this.#original = JSON.stringify(this.answer);
    if (!answer) return;
    this.#marks = answer.chosen.map((each) => JSON.parse(each));
    this.#none = answer.none;
    this.draw();
  }

  /** @param {string | null} value */
  setValue(value) {
    /** @type {Mark[]} */
    const given = JSON.parse(value ?? "[]");
    this.#marks = given.map(({ in: source, label, instead }) => ({ in: source, label, instead }));
    this.#none = value === "[]";
    this.draw();
  }

  /** @param {string} text */
  setText(text) {
    const mark = this.#marks.at(-1);
    if (mark) mark.instead = text;
    this.draw();
    this.#edited();
  }

  /** @returns {Answer} */
  get answer() {
    const chosen = this.#marks.map((mark) => JSON.stringify(mark));
    return { text: this.#marks.at(-1)?.instead ?? "", chosen, none: this.#none };
  }

  get isEdited() {
    return JSON.stringify(this.answer) !== this.#original;
  }

  get value() {
    const isGiven = (this.#marks.length || this.#none) && !this.#fault;
    return isGiven ? JSON.stringify(this.#marks) : null;
  }

  get whatIsMissing() {
    return (
      this.#fault ||
      'No step is marked. Go to the wrong one and mark it, or choose "Nothing to mark".'
    );
  }

  /** Why the correction looks like a call and is none, or "". The server reads other notations too. */
  get #fault() {
    const text = this.answer.text.trim();
    const [, name = PYTHON_CALL.exec(text)?.[1], json] = OPENS_A_CALL.exec(text) ?? [];
    const tools = this.#asked?.tools ?? [];
    if (name && tools.length && !tools.includes(name) && !this.#isAsLogged) {
      return "The run has no tool of that name. Correct it, or say it in words.";
    }
    try {
      for (const each of json?.split(/(?<=^\}|\})\s*\n[\w.-]+\s*(?=\{)/m) ?? []) JSON.parse(each);
      return "";
    } catch {
      return "The call's arguments are not valid JSON. Correct them, or say it in words.";
    }
  }

  /** @param {boolean} active */
  markActive(active) {
    this.element.classList.toggle("ak-asking", active);
  }

  /** Typing words replaces the logged call, and an arrow or a click starts to edit it. */
  placeCaret() {
    const end = this.#area.value.length;
    this.#area.setSelectionRange(this.#isAsLogged ? 0 : end, end, "backward");
    if (this.#isAsLogged) this.#area.scrollTop = 0;
  }

  moveHighlight() {}

  /** @param {number} place */
  choose(place) {
    const [label, step] = [this.#asked?.choices[place]?.value, this.#steps.current];
    if (label === undefined) return;
    if (!step) return say(this.#status, t("Go to a step first, with the pointer or with ↓."));
    const { step: source = "", editable = "" } = step.dataset;
    // Words that were typed go along to another step. A call does not, unless it is this step's.
    const last = this.#marks.at(-1);
    const isKept = last?.instead && (last.in === source || !OPENS_A_CALL.test(last.instead));
    this.#change([{ in: source, label, instead: isKept ? last.instead : editable }]);
    this.placeCaret();
    this.#steps.open(step);
  }

  chooseNone() {
    this.#give("[]", true);
  }

  confirm() {
    this.#give(this.value, false);
  }

  /**
   * @param {string} key
   * @returns {boolean} Whether the key is used up.
   */
  press(key) {
    const [way, choice] = [MOVES[key], choiceKeys(this.#asked?.choices ?? []).indexOf(key)];
    if (way) this.#steps.move(way);
    else if (this.#asked?.choices[choice]) this.choose(choice);
    else if (key === "backspace" || key === "delete") this.#change(this.#marks.slice(0, -1));
    else return this.#steps.press(key);
    return true;
  }

  draw() {
    const marked = this.element.hidden ? [] : this.#marks.map((mark) => mark.in);
    for (const step of this.#steps.all)
      step.classList.toggle("ak-wrong", marked.includes(step.dataset.step ?? ""));
    const { text } = this.answer;
    this.#area.hidden = !this.#marks.length;
    setText(this.#area, text);
    this.#area.classList.toggle("ak-call", OPENS_A_CALL.test(text.trim()));
    this.#noneButton.classList.toggle("ak-chosen", this.#none);
    say(this.#status, t(this.#reading));
    fill(
      this.#list,
      this.#marks.map((mark) => {
        const remove = () => this.#change(this.#marks.filter((each) => each !== mark));
        return button(`${this.#quote(mark)} ✕`, null, remove, { title: t("Remove this mark") });
      }),
    );
  }

  get #isAsLogged() {
    const mark = this.#marks.at(-1);
    return (
      Boolean(mark?.instead) && mark?.instead === this.#steps.at(mark?.in ?? "")?.dataset.editable
    );
  }

  /** How the answer will be taken, as it stands. */
  get #reading() {
    const text = this.answer.text.trim();
    if (!this.#marks.length) return "Go to the step with the pointer or with ↓ ↑, and mark it.";
    if (this.#isAsLogged) return "Edit the call, or type over it to say it in words.";
    if (!text) return "Say what should have happened, in words or as a call.";
    const isCall = OPENS_A_CALL.test(text) || PYTHON_CALL.test(text);
    return this.#fault || (isCall ? "A new agent must make this call." : "A judge will read this.");
  }

  /** @param {Asked} asked */
  #build(asked) {
    this.#asked = asked;
    this.shape = JSON.stringify(asked);
    const { title, labels, done } = markingControls(asked, this);
    this.element.setAttribute("aria-label", asked.question);
    fill(
      this.element,
      h("div", { class: "ak-question" }, title, labels, this.#noneButton, done, this.#list),
      this.#area,
      this.#status,
    );
  }

  /** @param {Mark[]} marks */
  #change(marks) {
    this.#marks = marks;
    this.#none = false;
    this.draw();
    this.#edited();
  }

  /** @param {MouseEvent} event */
  #followClick({ target }) {
    const step = target instanceof Element && target.closest("[data-step]");
    if (step instanceof HTMLElement) this.#steps.goTo(step);
  }

  /** @param {Mark} mark */
  #quote(mark) {
    const step = this.#steps.at(mark.in);
    const said = step?.querySelector(step.dataset.editable ? "h3" : ".ak-text, .ak-formatted");
    const characters = [...(said?.textContent ?? mark.in)];
    const more = characters.length > QUOTED_CHARACTERS ? "…" : "";
    return characters.slice(0, QUOTED_CHARACTERS).join("") + more;
  }
}
