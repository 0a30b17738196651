// @ts-check
// A question that is answered by marking passages or turns. To the editor it is one more form.

import { button, fill, h } from "./dom.js";
import { MARK } from "./figures.js";
import { t } from "./language.js";
import { isTurn, MarkableTexts, Paint } from "./marking.js";
import { choiceKeys, NONE_KEY } from "./modes.js";
import { reveal } from "./scrolling.js";

/**
 * @import { Place } from "./marking.js"
 * @import { Answer, Asked } from "./questions.js"
 *
 * @typedef {{ in: string, start?: number, end?: number, label: string }} Mark In code points.
 */

const QUOTED_CHARACTERS = 40;
/** @type {Record<string, ["sentence" | "word", 1 | -1]>} */
const MOVES = {
  arrowdown: ["sentence", 1],
  arrowup: ["sentence", -1],
  arrowright: ["word", 1],
  arrowleft: ["word", -1],
};

export class HighlightForm {
  element = h("div", { class: "ak-form ak-highlights", role: "group" });
  field = null;
  searchable = false;
  shape = "";
  /** @type {Mark[]} */
  #marks = [];
  #none = false;
  #original = "";
  /** @type {Place | undefined} What the next label will mark. */
  #cursor;
  /** @type {Asked | undefined} */
  #asked;
  #texts;
  #item;
  #give;
  #edited;
  #list = h("div", { class: "ak-marks" });
  #status = h("span", { class: "ak-muted ak-selected", role: "status" });
  /** @type {HTMLElement | undefined} */
  #noneButton;
  #paint = { marks: new Paint("ak-mark"), cursor: new Paint("ak-cursor") };
  #listening = new AbortController();

  /**
   * @param {(value: string | null, wasPicked: boolean) => void} give
   * @param {() => void} edited
   * @param {HTMLElement} item
   */
  constructor(give, edited, item) {
    this.#give = give;
    this.#edited = edited;
    this.#item = item;
    this.#texts = new MarkableTexts(item, []);
    const { signal } = this.#listening;
    // The place is kept, since a tap on a label can take the selection away first.
    document.addEventListener("selectionchange", () => this.#followSelection(), { signal });
    item.addEventListener("click", (event) => this.#followClick(event), { signal });
    item.addEventListener("ak-drawn", () => this.draw(), { signal });
  }

  close() {
    this.#listening.abort();
    for (const paint of Object.values(this.#paint)) paint.show([]);
  }

  /** @type {(asked: Asked, value: string | null, answer?: Answer | null) => void} */
  show(asked, value, answer) {
    if (JSON.stringify(asked) !== this.shape) this.#build(asked);
    this.#cursor = undefined;
    this.setValue(value);
    this.#original = JSON.stringify(this.answer.chosen) + this.#none;
    if (!answer) return;
    this.#marks = answer.chosen.map((each) => JSON.parse(each));
    this.#none = answer.none;
    this.draw();
  }

  /** @param {string | null} value */
  setValue(value) {
    /** @type {Mark[]} */
    const given = JSON.parse(value ?? "[]");
    this.#marks = given.map(({ in: source, start, end, label }) =>
      isTurn(source) ? { in: source, label } : { in: source, start, end, label },
    );
    this.#none = value === "[]";
    this.draw();
  }

  /** @returns {Answer} */
  get answer() {
    const text = this.#marks.map((mark) => this.#quote(this.#texts.placeOfMark(mark))).join(", ");
    return { text, chosen: this.#marks.map((mark) => JSON.stringify(mark)), none: this.#none };
  }

  get isEdited() {
    return JSON.stringify(this.answer.chosen) + this.#none !== this.#original;
  }

  get value() {
    return this.#marks.length || this.#none ? JSON.stringify(this.#marks) : null;
  }

  get whatIsMissing() {
    return 'Nothing is marked. Select a passage and give it a label, or choose "Nothing to mark".';
  }

  /** @param {boolean} active */
  markActive(active) {
    this.element.classList.toggle("ak-asking", active);
  }

  /** @param {number} place */
  choose(place) {
    const [label, cursor] = [this.#asked?.choices[place]?.value, this.#cursor];
    if (label === undefined) return;
    if (!cursor) {
      this.#status.textContent = t("Select a passage first, with the pointer or with ↓.");
      return;
    }
    const text = this.#texts.textOf(cursor.source);
    const [start, end] = [cursor.start, cursor.end].map((at) => [...text.slice(0, at)].length);
    const mark = isTurn(cursor.source)
      ? { in: cursor.source, label }
      : { in: cursor.source, start, end, label };
    const others = this.#marks.filter((each) => JSON.stringify(each) !== JSON.stringify(mark));
    getSelection()?.removeAllRanges();
    this.#change([...others, mark]);
  }

  chooseNone() {
    this.#give("[]", true);
  }

  confirm() {
    this.#give(this.value, false);
  }

  /**
   * Until there is a place, ← and → stay the way to other items.
   * @param {string} key
   * @param {boolean} shift
   * @returns {boolean} Whether the key is used up.
   */
  press(key, shift) {
    const [move, cursor] = [MOVES[key], this.#cursor];
    if (key === "backspace" || key === "delete") {
      this.#change(this.#marks.slice(0, -1));
    } else if (key === "escape" && cursor) {
      this.#point(undefined);
    } else if (move && (cursor || move[0] === "sentence")) {
      this.#point(
        shift && cursor
          ? this.#texts.stretched(cursor, ...move)
          : this.#texts.moved(cursor, ...move),
      );
      this.#scrollToCursor();
    } else return false;
    return true;
  }

  draw() {
    const ranges = (/** @type {Place[]} */ places) =>
      this.element.hidden ? [] : places.flatMap((each) => this.#texts.rangeOf(each) ?? []);
    this.#paint.marks.show(ranges(this.#marks.map((mark) => this.#texts.placeOfMark(mark))));
    this.#paint.cursor.show(ranges(this.#cursor ? [this.#cursor] : []));
    this.#noneButton?.classList.toggle("ak-chosen", this.#none);
    this.#status.textContent = this.#cursor
      ? `${t("Selected:")} “${this.#quote(this.#cursor)}”`
      : t("Select with the pointer, or with the arrows and Shift.");
    const chips = this.#marks.map((mark) => {
      const label = this.#asked?.choices.find(({ value }) => value === mark.label)?.text;
      const remove = () => this.#change(this.#marks.filter((each) => each !== mark));
      const text = `${label ?? mark.label}: “${this.#quote(this.#texts.placeOfMark(mark))}” ✕`;
      return button(text, null, remove, { title: t("Remove this mark") });
    });
    fill(this.#list, chips);
  }

  /** @param {Asked} asked */
  #build(asked) {
    this.#asked = asked;
    this.shape = JSON.stringify(asked);
    this.#texts = new MarkableTexts(this.#item, asked.marks ?? []);
    const { title, labels, done } = markingControls(asked, this);
    this.#noneButton = button(t("Nothing to mark"), NONE_KEY.toUpperCase(), () =>
      this.chooseNone(),
    );
    this.element.setAttribute("aria-label", asked.question);
    fill(
      this.element,
      h("div", { class: "ak-question" }, title, labels, this.#noneButton, done),
      this.#status,
      this.#list,
    );
  }

  /** @param {Mark[]} marks */
  #change(marks) {
    this.#marks = marks;
    this.#none = false;
    this.draw();
    this.#edited();
  }

  /** @param {Place | undefined} place */
  #point(place) {
    this.#cursor = place;
    this.draw();
  }

  #followSelection() {
    const selection = getSelection();
    if (!selection?.rangeCount || selection.isCollapsed) return;
    this.#point(this.#texts.placeOf(selection.getRangeAt(0)));
  }

  /** @param {MouseEvent} event */
  #followClick({ target }) {
    const turn = target instanceof Element && target.closest('[data-source^="turn "]');
    if (!turn) return;
    const range = new Range();
    range.selectNodeContents(turn);
    this.#point(this.#texts.placeOf(range) ?? this.#cursor);
  }

  #scrollToCursor() {
    const range = this.#cursor && this.#texts.rangeOf(this.#cursor);
    if (!range) return;
    reveal(range);
    this.#item.dispatchEvent(new CustomEvent("ak-claim", { detail: range }));
  }

  /** @param {Place} place */
  #quote({ source, start, end }) {
    const heading = this.#item.querySelector(`[data-source="${source}"] h3`)?.textContent;
    const text = this.#texts.textOf(source).slice(start, end).replace(MARK, "[$1]");
    const characters = [...(heading ?? text)];
    const more = characters.length > QUOTED_CHARACTERS ? "…" : "";
    return characters.slice(0, QUOTED_CHARACTERS).join("") + more;
  }
}

/**
 * What every question that marks has: its title, a button for each label, and one to finish.
 * @param {Asked} asked
 * @param {{ choose: (place: number) => void, confirm: () => void }} form
 */
export function markingControls(asked, form) {
  return {
    title: h("strong", { dir: "auto" }, asked.question),
    labels: asked.choices.map(({ text, hint }, place) =>
      button(text, choiceKeys(asked.choices)[place], () => form.choose(place), {
        title: hint || null,
      }),
    ),
    done: button(t(asked.name ? "Next" : "Save"), "Enter", () => form.confirm(), {
      class: "ak-primary",
    }),
  };
}
