// @ts-check
// The part that the workbench and the desks share: one card's questions, its note, and the mode.
//
// Whatever has been typed or ticked is a draft of its card until the page saves it, so it outlasts
// another card, a pause and a reload.

import { Arrival } from "./arrival.js";
import { Focus } from "./focus.js";
import { HighlightForm } from "./highlights.js";
import { Hints } from "./hints.js";
import { listen } from "./keys.js";
import { commandFor, isTyping } from "./modes.js";
import { needsColumn, Questions } from "./questions.js";
import { scrollByKey } from "./scrolling.js";
import { Steps } from "./steps.js";
import { setText, tooLong } from "./typed.js";

/**
 * @import { Card, Page, Shortcut } from "./editor-types.js"
 * @import { Command, Mode } from "./modes.js"
 */

/** @type {Command[]} */
const LEFT_TO_BROWSER = ["browser", "type", "start typing"];

export class Editor {
  /** @type {Mode} */
  #mode = "waiting";
  /** @type {Card | null} */
  #card = null;
  #touched = false;
  /** @type {string | null} */
  #heldKey = null;
  #arrival = new Arrival();
  #isEscaped = false;
  /** @type {string | null} The shortcut that was the last key pressed. */
  #lastShortcut = null;
  #page;
  #root;
  #focus;
  #hints;
  #questions;

  /**
   * @param {HTMLElement} root
   * @param {Page} page
   */
  constructor(root, page) {
    this.#root = root;
    this.#page = page;
    this.#questions = new Questions(page.item, {
      answered: (place, value, wasPicked) => this.#answered(place, value, wasPicked),
      edited: (place) => this.#edited(place),
      rebuilt: () => this.#hints.invalidate(),
    });
    this.#focus = new Focus(root, () => this.#field);
    this.#hints = new Hints(root, page.noteName, (key) => this.#acts(key));
    this.element = this.#questions.element;
    this.hints = this.#hints.element;
    listen(root, (/** @type {string} */ key, /** @type {KeyboardEvent} */ event) =>
      this.#press(key, event),
    );
    root.addEventListener("pointerdown", () => {
      this.#lastShortcut = null;
    });
    root.addEventListener("click", () => this.#setEscaped(false));
    root.addEventListener("focusin", ({ target }) => this.#focused(target));
    document.addEventListener("selectionchange", () => this.#setEscaped(this.#isEscaped));
    page.note.addEventListener("input", () => this.#edited());
    for (const dialog of [page.help, page.checkEditor])
      dialog.addEventListener("close", () => this.#focus.restore());
    root.dataset.mode = this.#mode;
  }

  /**
   * @param {Card | null} card
   * @param {boolean} asked The person's own act led here.
   */
  show(card, asked) {
    const before = this.#card;
    if (card?.id === before?.id && JSON.stringify(card) === JSON.stringify(before)) return;
    this.#card = card;
    this.element.hidden = !card;
    const isBeside = card && !this.#page.figures?.attachments.length && needsColumn(card.questions);
    this.#root.classList.toggle("ak-beside", Boolean(isBeside));
    if (!card) return this.#enter("waiting");
    const draft = this.#page.drafts.get(card.id);
    const isNew = card.id !== before?.id;
    if (isNew) {
      this.#mode = "waiting";
      this.#arrival.arrived(asked, Boolean(before));
      this.#touched = Boolean(draft?.answers.some(Boolean));
    }
    this.#questions.show(card.questions, card.values, draft?.answers ?? []);
    this.#questions.turnTo(
      draft?.question ?? (isNew ? this.#questions.first : this.#questions.place),
    );
    setText(this.#page.note, draft?.note ?? card.note);
    const mode = isNew ? (draft?.mode ?? "reading") : this.#mode;
    const goesOn = mode === "noting" || (mode === "answering" && this.#form?.field);
    this.#enter(goesOn ? mode : this.#startingMode, { keepButton: true });
    if (isNew) this.#textForm?.placeCaret();
  }

  /** Forget the card's draft, and show the card as it came. */
  startOver() {
    const card = this.#card;
    if (!card) return;
    this.#page.drafts.delete(card.id);
    this.#card = null;
    this.show(card, true);
  }

  /** For when the page has replaced what the card says. */
  changedUnasked() {
    this.#arrival.arrived(false, true);
  }

  /** For when the page has been put back into the document, or has drawn new buttons. */
  refresh() {
    this.#hints.invalidate();
    this.#hints.draw(this.#mode, this.#situation);
    if (this.#field) this.#focus.restore();
  }

  /** What has been typed as the answer, for the check editor to start from. */
  get typed() {
    return this.#form?.isEdited ? this.#form.answer.text : "";
  }

  /** The question that the keys are answering. */
  get asked() {
    return this.#card?.questions[this.#questions.place];
  }

  /** @param {string} value The answer to that question, from somewhere other than its form. */
  answer(value) {
    this.#answered(this.#questions.place, value, true);
  }

  previousQuestion() {
    const { open, place } = this.#questions;
    this.#turnTo(open.findLast((each) => each < place) ?? place);
    this.#textForm?.placeCaret();
  }

  /** Save the card as it stands, or go to what it lacks. */
  finish() {
    const { lacking, open } = this.#questions;
    const last = open.at(-1) ?? 0;
    if (lacking !== undefined) this.#turnTo(lacking);
    this.#answered(lacking ?? last, this.#questions.at(lacking ?? last)?.value ?? null, true);
  }

  openNote() {
    if (!this.#card) return;
    this.#enter("noting");
    const { note } = this.#page;
    note.setSelectionRange(note.value.length, note.value.length);
  }

  /**
   * Run a shortcut, whether its key was pressed or its button clicked.
   * @param {Shortcut | undefined} shortcut
   */
  run(shortcut) {
    if (!shortcut || (shortcut.decides && !this.#mayDecide(shortcut.skips))) return;
    // Esc and a key are one step. If it lasted, the next answer would run as shortcuts.
    if (!shortcut.decides && this.#mode === this.#restingMode) {
      this.#enter(this.#startingMode, { keepButton: true });
    }
    shortcut.run();
  }

  /** For a page that is about to move to another card. */
  leave() {
    if (isTyping(this.#mode)) this.#enter(this.#restingMode, { keepButton: true });
  }

  get #form() {
    return this.#card ? this.#questions.active : undefined;
  }

  get #textForm() {
    const form = this.#form;
    return form instanceof HighlightForm ? undefined : form;
  }

  /** @returns {HTMLElement | null} */
  get #field() {
    if (this.#mode === "noting") return this.#page.note;
    return this.#mode === "answering" ? (this.#form?.field ?? null) : null;
  }

  get #situation() {
    return { ...this.#questions.fields(this.#form), isEscaped: this.#isEscaped };
  }

  /** @returns {Mode} */
  get #restingMode() {
    return this.#card?.revising ? "revising" : "reading";
  }

  /** @returns {Mode} */
  get #startingMode() {
    return this.#form?.field ? "answering" : this.#restingMode;
  }

  /**
   * @param {string} key
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key is used up.
   */
  #press(key, event) {
    if (!this.#page.help.open && this.#page.figures?.press(key, event)) return true;
    if (this.#page.lesson?.open) return event.repeat; // a held Enter must not close it unread
    if (this.#page.checkEditor.open) return false;
    const shortcut = this.#page.shortcut(key);
    const press = {
      key,
      shift: event.shiftKey,
      modified: event.ctrlKey || event.metaKey || event.altKey,
      isShortcut: Boolean(shortcut),
      acts: this.#acts(key),
      isAgain: key === this.#lastShortcut,
      onControl: this.#focus.isControlKey(key),
    };
    const mode = this.#page.help.open ? "help" : this.#mode;
    const command = commandFor(mode, press, this.#situation);
    const isResting = mode === this.#restingMode;
    if (command !== "browser")
      this.#setEscaped(key === "escape" && (isResting || command === "leave field"));
    const form = isResting && !press.modified && !press.onControl && this.#form;
    if (form && "press" in form && form.press(key, press.shift)) return true;
    if (form && !form.field && new Steps(this.#page.item).press(key)) return true;
    if (command === "scroll" && this.#focus.isOnSidePanel && !isTyping(mode)) return false;
    // A key that is held down acts once, and does not go on to type on the next card.
    const repeats = ["scroll", "highlight"].includes(command);
    if (event.repeat && !repeats && this.#heldKey === key) return true;
    const isText = LEFT_TO_BROWSER.includes(command) && !press.onControl;
    this.#heldKey = isText ? null : key;
    if (command !== "browser") {
      this.#lastShortcut = command === "shortcut" ? key : null;
      this.#focus.restore();
    }
    this.#obey(command, press, shortcut);
    return !LEFT_TO_BROWSER.includes(command);
  }

  /**
   * Whether the key is a shortcut that decides the card or leaves it.
   * @param {string} key
   */
  #acts(key) {
    const shortcut = this.#page.shortcut(key);
    return Boolean(shortcut?.decides || shortcut?.leaves);
  }

  /** @param {boolean} isEscaped */
  #setEscaped(isEscaped) {
    this.#isEscaped = isEscaped;
    this.#hints.draw(this.#mode, this.#situation);
  }

  /**
   * @param {Command} command
   * @param {{ key: string, shift: boolean }} press
   * @param {Shortcut | undefined} shortcut
   */
  #obey(command, { key, shift }, shortcut) {
    const form = this.#form;
    switch (command) {
      case "too early":
        return this.#arrival.pressedEarly();
      case "scroll":
        return scrollByKey(this.#page.item, key, shift);
      case "shortcut":
        return this.run(shortcut);
      case "choose":
        return this.#questions.chooseByKey(key);
      case "needs escape":
        return this.#hints.warn("To type, go into the field. For a shortcut, press Esc first.");
      case "choose none":
        return form?.chooseNone();
      case "confirm":
        return form?.confirm();
      case "highlight":
        return this.#textForm?.moveHighlight(key === "arrowdown" ? 1 : -1);
      case "enter field":
      case "start typing":
        this.#enter("answering");
        return this.#touched ? undefined : this.#textForm?.placeCaret();
      case "clear search":
        return this.#textForm?.setText("");
      case "leave field":
        return this.#enter(this.#restingMode);
      case "finish note":
        return this.#enter(this.#startingMode);
      case "close help":
        this.#page.help.close();
        return this.#focus.restore();
    }
  }

  /**
   * Every change of mode comes through here.
   * @param {Mode} mode
   */
  #enter(mode, { keepButton = false } = {}) {
    const endsNote = this.#mode === "noting" && mode !== "noting";
    const { note } = this.#page;
    this.#mode = mode;
    this.#root.dataset.mode = mode;
    note.hidden = !this.#card || (mode !== "noting" && !note.value);
    if (keepButton) this.#focus.restoreUnlessOnButton();
    else this.#focus.restore();
    this.#keepDraft();
    this.#drawHints();
    const card = this.#card;
    if (endsNote && card?.revising && note.value !== card.note) this.#page.saveNote?.();
  }

  /**
   * Clicking or tabbing into a field is the one way in which the focus leads the mode.
   * @param {EventTarget | null} target
   */
  #focused(target) {
    if (!this.#card || target === this.#field) return;
    if (target === this.#page.note) return this.#enter("noting");
    const place = this.#questions.placeOf(target);
    if (place < 0) return;
    this.#questions.turnTo(place, { scrolls: false });
    this.#enter("answering");
  }

  /** @param {number} [place] The question, or nothing for the note. */
  #edited(place) {
    if (place !== undefined) {
      this.#touched = true;
      this.#arrival.edited(Boolean(this.#questions.at(place)?.field));
      this.#turnTo(place, { scrolls: false });
    }
    this.#keepDraft();
    this.#drawHints();
  }

  /**
   * Ticking a choice by mouse ends a note, so that Enter then saves the ticks.
   * @param {number} place
   */
  #turnTo(place, { scrolls = true } = {}) {
    const mode = this.#questions.at(place)?.field ? "answering" : this.#restingMode;
    if (place === this.#questions.place && mode === this.#mode) return;
    this.#questions.turnTo(place, { scrolls });
    this.#enter(mode, { keepButton: true });
  }

  /**
   * @param {number} place
   * @param {string | null} value Null if Enter found nothing to give.
   * @param {boolean} wasPicked The value was chosen outright, and not just confirmed.
   */
  #answered(place, value, wasPicked) {
    const card = this.#card;
    if (!card) return;
    if (value === null && !this.#questions.isOptional(place)) {
      return this.#hints.warn(this.#questions.at(place)?.whatIsMissing ?? "");
    }
    if (card.ifUntouched && !wasPicked && !this.#touched) return this.#hints.warn(card.ifUntouched);
    if ((!wasPicked && this.#arrival.isEcho) || !this.#mayDecide()) return;
    if (this.#questions.tooLong) return this.#hints.warn(this.#questions.tooLong);
    const values = this.#questions.answer(place, value);
    if (!values) {
      this.#arrival.edited(false);
      this.#enter(this.#startingMode);
      return this.#textForm?.placeCaret();
    }
    this.#page.save(values);
    if (!wasPicked || this.#questions.at(place)?.searchable) this.#arrival.cameByEnter();
  }

  #mayDecide(skips = false) {
    if (!this.#card) this.#arrival.pressedEarly();
    const objection =
      this.#arrival.objection() ||
      (!skips && this.#page.figures?.objection()) ||
      tooLong(this.#page.note.value);
    if (this.#card) this.#hints.warn(objection);
    return Boolean(this.#card) && !objection;
  }

  #keepDraft() {
    const { drafts, note } = this.#page;
    const card = this.#card;
    if (!card) return;
    const had = Boolean(drafts.get(card.id));
    const draft = {
      answers: this.#questions.edits,
      note: note.value === card.note ? null : note.value,
      mode: this.#mode,
      question: this.#questions.place,
    };
    const has = draft.note !== null || draft.answers.some(Boolean);
    if (has) drafts.set(card.id, draft);
    else drafts.delete(card.id);
    if (has !== had) queueMicrotask(() => this.#page.changed?.());
  }

  #drawHints() {
    this.#hints.draw(this.#mode, this.#situation);
    this.#hints.warn(this.#questions.tooLong || tooLong(this.#page.note.value));
  }
}
