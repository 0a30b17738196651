// The annotator's page.

import { connect } from "./api.js";
import { Banner } from "./banner.js";
import { isCheck } from "./check-drafts.js";
import { CHECK_KEY, CheckEditor } from "./check-editor.js";
import { checkOffers } from "./checks.js";
import { Deck } from "./deck.js";
import { button, counted, fill, h, say } from "./dom.js";
import { Editor } from "./editor.js";
import { MARK } from "./figures.js";
import { hasHighlights, labelFrom, questionsOf, valuesIn } from "./form-cards.js";
import { Guideline } from "./guideline.js";
import { helpDialog } from "./help.js";
import { followBrowser, t } from "./language.js";
import { Lesson } from "./lesson.js";
import { Outbox } from "./outbox.js";
import { Panels } from "./panels.js";
import { prepare } from "./pictures.js";
import { SharedTexts } from "./shared.js";
import { signOutButton } from "./sign-out.js";
import { storesOf } from "./stores.js";
import { dismissDialogsOver } from "./streamlit.js";
import { growingField } from "./typed.js";
import { Unfinished } from "./unfinished.js";

const SHORTCUTS = [
  ["1 2 3 …", "Give that label and go on. Where several can apply, tick or untick it"],
  ["Enter", "Save what you ticked, typed or found"],
  ["X", "None of the labels applies, or the answer cannot be determined"],
  [CHECK_KEY, "Write several accepted answers, a reference with facts, a JSON value or tool calls"],
  ["Esc", "While a text field is in sight, press it before a letter that is a shortcut"],
  ["Ctrl Enter", "Finish a correction or another long text, where Enter starts a new line"],
  ["Shift Enter", "Start a new line"],
  ["← →", "Go back to change a label, and forward again"],
  ["P", "Go back to the previous question of a form"],
  ["↓ ↑ → ←", "To highlight, choose a sentence or a turn, and then a word. With Shift, take in more or less"],
  ["Backspace", "Remove the last highlight"],
  ["PgDn PgUp", "Scroll the item. So do Space, Home and End, unless you have typed something"],
  ["Shift PgDn", "Scroll the evidence beside the item"],
  ["S", "Skip: someone else gets the item"],
  ["F", "Flag as ambiguous"],
  ["U", "Flag as unanswerable"],
  ["N", "Write a note, which is saved with this item's label"],
  ["M", "Switch between exact and formatted text"],
  ["G", "Show or hide the guideline on a small screen"],
];

let workbench;

// Streamlit calls this again after each reconnection. The work in hand must stay.
export function mount(parent, data) {
  if (workbench && workbench.person !== data.person) return location.reload();
  document.body.classList.add("ak-at-work");
  const language = followBrowser(true);
  workbench ??= new Workbench(data);
  workbench.element.lang = language;
  if (workbench.element.parentNode !== parent) parent.append(workbench.element);
  workbench.editor.refresh();
}

class Workbench {
  constructor({ person, name, maintains }) {
    this.maintains = maintains;
    this.person = person;
    this.api = connect(person);
    this.panels = new Panels(this.api);
    this.guideline = new Guideline(this.api);
    this.unfinished = new Unfinished(person, {
      changed: () => this.refusedElsewhere(),
      show: (task, card) => this.showCard(task, card),
      discard: (task, card) => this.discard(task, card),
    });
    const send = async (task, saves) => {
      const { refused, round } = await this.api("save", { task, saves });
      if (task === this.deck?.task) this.deck.heardOf(round);
      return refused;
    };
    this.outbox = new Outbox(send, storesOf(person).labels.waiting, {
      changed: () => this.drawSaving(),
      refused: (entry, why) => this.refused(entry, why),
    });
    this.build(name);
    this.tabs = new BroadcastChannel(`answerkey:${person}`);
    this.tabs.onmessage = ({ data }) => {
      if (data.task !== this.deck?.task) return;
      this.deck.noteLabel(data.save.card, data.save);
      this.draw();
    };
    dismissDialogsOver(this.element);
    for (const sign of ["keydown", "pointermove", "pointerdown", "wheel"]) {
      window.addEventListener(sign, () => this.deck?.stillHere(), { passive: true });
    }
    this.start();
  }

  build(name) {
    this.actions = {
      arrowleft: ["Back", "←", () => this.move(-1)],
      arrowright: ["Forward", "→", () => this.move(1)],
      p: ["Previous question", "P", () => this.editor.previousQuestion(), { hidden: true }],
      s: ["Skip", "S", () => this.give({ passed: "skipped" })],
      f: ["Ambiguous", "F", () => this.give({ passed: "ambiguous" })],
      u: ["Unanswerable", "U", () => this.give({ passed: "unanswerable" })],
      [CHECK_KEY]: ["Write a check", CHECK_KEY, () => this.writeCheck(), { hidden: true }],
      n: ["Note", "N", () => this.editor.openNote()],
      m: ["Formatted", "M", () => this.toggleFormatted()],
      g: ["Guideline", "G", () => this.guideline.toggle(), { class: "ak-narrow" }],
      "?": ["Help", "?", () => this.help.showModal()],
    };
    const entries = Object.entries(this.actions).map(([key, [label, cap, , attributes]]) => [
      key,
      button(t(label), cap, () => this.editor.run(this.shortcut(key)), attributes),
    ]);
    this.buttons = Object.fromEntries(entries);
    this.tasks = h("select", { "aria-label": t("Task"), onchange: () => this.open(this.tasks.value) });
    this.bar = h("progress", { "aria-hidden": "true", value: 0 });
    this.progress = h("span", { class: "ak-progress" });
    this.saving = h("span", { class: "ak-saving" });
    this.banner = new Banner();
    this.spoken = h("p", { class: "ak-unseen", "aria-live": "polite" });
    this.help = helpDialog(SHORTCUTS);
    this.checkEditor = new CheckEditor(this.api, this.person, this.panels.figures);
    this.note = growingField({
      "aria-label": t("Note"),
      placeholder: t("A note for the maintainer. Enter finishes it; then give your label."),
      hidden: true,
    });
    this.lesson = new Lesson();
    this.finish = button(t("Save the card"), null, () => this.editor.finish(), { class: "ak-primary", hidden: true });
    const mayLeave = () => !this.outbox.entries.size || confirm(t("Some labels are not saved yet. They stay in this browser until you sign in again. Sign out?"));
    const toApp = () => location.assign(new URL(`../${location.search}`, import.meta.url));
    const own = h("span", { class: "ak-own" }, h("span", { class: "ak-muted" }, name), this.maintains && button(t("Back to the app"), null, toApp), signOutButton(mayLeave));
    const tools = h("div", { class: "ak-tools ak-toolbar" }, Object.values(this.buttons));
    this.element = h("div", { class: "ak ak-workbench" });
    this.editor = new Editor(this.element, {
      drafts: this.unfinished.drafts,
      item: this.panels.element,
      figures: this.panels.figures,
      note: this.note,
      noteName: "a note",
      help: this.help,
      checkEditor: this.checkEditor.element,
      lesson: this.lesson.element,
      shortcut: (key) => this.shortcut(key),
      save: (values) => this.give({ value: labelFrom(this.card, values) }),
      saveNote: () => this.saveNote(),
      changed: () => this.drawSaving(),
    });
    fill(
      this.element,
      h("header", {}, this.tasks, this.bar, this.progress, this.saving, own),
      h("main", {}, this.panels.figures.stage, this.panels.element, this.banner.element, h("footer", {}, this.note, this.editor.element, h("div", { class: "ak-ending" }, this.finish, this.editor.hints))),
      tools,
      this.guideline.element,
      this.spoken,
      this.help,
      this.checkEditor.element,
      this.lesson.element,
    );
    this.panels.message("Loading…");
  }

  async start() {
    this.outbox.flush();
    const tasks = await this.listTasks();
    const open = tasks.filter(([, left]) => left > 0).map(([task]) => task);
    const asked = new URLSearchParams(location.search).get("task");
    const task = tasks.some(([each]) => each === asked) ? asked : (open[0] ?? tasks[0]?.[0]);
    if (task) return this.open(task);
    const checks = this.known ? await checkOffers(this.api) : [];
    if (this.known) this.panels.message("There is nothing to label yet. This page will notice when there is.");
    if (checks.length && !this.maintains) this.panels.element.append(h("div", { class: "ak-offers" }, checks));
    setTimeout(() => this.start(), 4000);
  }

  async listTasks() {
    try {
      this.known = await this.api("tasks");
    } catch (error) {
      if (!this.deck) this.panels.message(error.message);
      return [];
    }
    if (document.activeElement !== this.tasks) {
      fill(this.tasks, this.known.map(([task]) => h("option", { selected: task === this.deck?.task }, task)));
    }
    return this.known;
  }

  open(task, start) {
    this.editor.leave();
    this.deck?.close();
    this.panels.shared = new SharedTexts();
    this.deck = new Deck(this.api, task, () => this.draw(), {
      isRefused: (card) => Boolean(this.unfinished.refusal(task, card)),
      hasDraft: (card) => this.unfinished.hasDraft(task, card),
    });
    this.tasks.value = task;
    this.tasks.blur();
    history.replaceState(history.state, "", `?${new URLSearchParams({ task })}`);
    const unsaved = this.outbox.waiting.filter((entry) => entry.task === task);
    this.deck.open(unsaved.map((entry) => entry.save), this.unfinished.cardsOf(task), start);
    this.draw(true);
  }

  shortcut(key) {
    if (key === CHECK_KEY && !this.card?.form.takes_check) return undefined;
    if (key === "p" && this.buttons.p.hidden) return undefined;
    return this.actions[key] && { run: this.actions[key][2], decides: ["s", "f", "u"].includes(key), skips: key === "s" };
  }

  writeCheck() {
    const { card, deck } = this;
    const id = this.unfinished.nameOf(deck.task, card.id);
    const key = this.editor.typed || (this.unfinished.refusal(deck.task, card.id) ?? deck.labelOf(card))?.value || "";
    this.checkEditor.open({ id, task: deck.task, panels: card.panels, key, save: (value, asFields) => this.giveCheck(value, asFields) });
  }

  // Someone who has typed one card's fields goes straight on to the next card's, unless there is something to read first.
  giveCheck(value, asFields) {
    this.give({ value });
    const isClear = !this.lesson.element.open && !this.outbox.problem && !this.banner.element.textContent;
    if (asFields && isClear && this.card?.form.takes_check) this.writeCheck();
  }

  give({ value = null, passed = null }) {
    this.deck?.pauseIfExpired();
    if (!this.card) return;
    this.unfinished.forget(this.deck.task, this.card.id);
    this.deck.label(this.send(value, passed));
    if (this.card.lesson) this.lesson.show(this.card, value, () => this.draw(true));
    else this.draw(true);
  }

  // On an item that already has its label, there may be no next label to carry the note.
  saveNote() {
    const { value, passed } = this.deck.labelOf(this.card);
    this.deck.noteLabel(this.card.id, this.send(value, passed));
    this.draw(true);
  }

  send(value, passed) {
    const { task, hand } = this.deck;
    const save = this.outbox.add(task, {
      card: this.card.id,
      value,
      passed,
      note: this.note.value,
      guideline: this.guideline.versionFor(task) ?? hand.guideline,
      offered: this.card.guideline,
      seconds: (performance.now() - this.shownAt) / 1000,
    });
    this.tabs.postMessage({ task, save });
    return save;
  }

  move(steps) {
    if (!this.deck || this.buttons[steps < 0 ? "arrowleft" : "arrowright"].disabled) return;
    this.editor.leave();
    this.deck.move(steps);
    this.draw(true);
  }

  showCard(task, card) {
    this.editor.leave();
    if (task === this.deck?.task && this.deck.goTo(card)) this.draw(true);
    else this.open(task, card);
  }

  discard(task, card) {
    this.unfinished.forget(task, card);
    if (task === this.deck?.task) this.deck.requeue(card);
    if (card === this.card?.id) this.editor.startOver();
    if (this.deck) this.draw(true);
    else this.drawSaving();
  }

  toggleFormatted() {
    this.panels.toggleFormatted();
    this.buttons.m.setAttribute("aria-pressed", this.panels.formatted);
  }

  refused({ task, save }, why) {
    const isReplaced = this.outbox.waiting.some((entry) => entry.save.card === save.card);
    if (!isReplaced) this.unfinished.refuse(task, save, why);
    if (task === this.deck?.task) this.deck.bringBack(save.card, save.receipt);
    if (this.deck) this.draw();
  }

  refusedElsewhere() {
    if (!this.deck) return this.drawSaving();
    for (const card of this.unfinished.cardsOf(this.deck.task)) {
      const refusal = this.unfinished.refusal(this.deck.task, card);
      if (refusal) this.deck.bringBack(card, refusal.receipt);
    }
    this.draw();
  }

  // `asked` says that the person's own act caused this.
  draw(asked = false) {
    if (this.lesson.element.open) return this.drawSaving();
    const { deck } = this;
    const card = deck.problem?.denied ? undefined : deck.current;
    if (card && card !== this.card) this.drawCard(card);
    this.card = card;
    this.editor.show(card ? this.forEditor(card) : null, asked);
    if (!card) this.drawEmpty();
    this.checkEditor.closeUnlessOn(card && this.unfinished.nameOf(deck.task, card.id));
    if (card) this.buttons[CHECK_KEY].hidden = !card.form.takes_check;
    if (card?.form.takes_check) say(this.buttons[CHECK_KEY].lastChild, t(this.checkEditor.namesFor(deck.task, card.panels).length ? "Type the fields" : "Write a check"));
    this.finish.hidden = this.buttons.p.hidden = !(card?.questions.length > 1);
    this.element.dataset.card = card?.id ?? "";
    for (const key of "sfun") this.buttons[key].disabled = !card;
    this.buttons.arrowleft.disabled = deck.steps === deck.behind.length;
    this.buttons.arrowright.disabled = !deck.steps; // if it were hidden, Skip would slide under the pointer
    if (deck.hand) this.drawProgress();
    prepare(deck.ahead.filter((each) => each !== card));
    this.drawSaving();
  }

  forEditor(card) {
    const { task } = this.deck;
    const [own, refusal] = [this.deck.labelOf(card), this.unfinished.refusal(task, card.id)];
    const { value = null, note = "" } = refusal ?? own ?? {};
    const id = this.unfinished.nameOf(task, card.id);
    return { id, questions: questionsOf(card), values: valuesIn(card, card.form.takes_check && isCheck(value) ? null : value), note, revising: Boolean(own && !refusal) };
  }

  drawCard(card) {
    this.emptyText = null;
    this.shownAt = performance.now();
    for (const each of [...this.deck.behind, ...this.deck.ahead]) this.panels.shared.see(each.id, each.panels);
    this.panels.show(card.panels, hasHighlights(card));
    const opening = card.panels.at(-1).turns.at(-1).text.replace(MARK, "[$1]").slice(0, 200);
    say(this.spoken, `${t(`Item ${this.deck.progress.done + 1 - this.deck.steps}.`)} ${opening}`);
  }

  drawEmpty() {
    const text = this.whyEmpty();
    if (text === this.emptyText) return;
    this.panels.message((this.emptyText = text));
    if (this.deck.hand && !this.deck.progress.left) this.offerOtherTasks(text);
  }

  async offerOtherTasks(text) {
    const others = (await this.listTasks()).filter(([task, left]) => left && task !== this.deck.task);
    const checks = this.maintains ? [] : await checkOffers(this.api);
    if (text !== this.emptyText) return;
    const offers = others.map(([task]) => button(t(`Go on with ${task}`), null, () => this.open(task)));
    this.panels.element.append(h("div", { class: "ak-offers" }, offers, checks));
  }

  whyEmpty() {
    const { problem, paused, hand } = this.deck;
    if (problem?.passing && !problem.unreached) return `${problem.message} This page keeps trying.`;
    if (problem?.passing) return "No item to show: the server cannot be reached. This page keeps trying.";
    if (problem) return problem.message;
    if (paused) return "Paused, so that your items can go to others. Press a key to go on.";
    if (!hand) return "Loading…";
    if (!this.deck.ahead.length && this.deck.behind.some((card) => this.deck.isRefused(card.id))) return "No other item to show. A label still needs putting right.";
    if (!this.deck.progress.left) return "No items are left for you in this task. Thank you.";
    if (hand.held.length) return "No item to show yet. Fetching more…";
    return "No item to show: the rest are with other annotators. Any that come back will appear here.";
  }

  bannerText() {
    if (this.deck?.roundIsNew) return "A new round has begun. Your labels so far stay with the last one, so items may come again.";
    if (this.card?.lesson) return "This item is for practice. You will see the right answer after giving yours.";
    const own = this.card && this.deck.labelOf(this.card);
    if (!own || this.unfinished.refusal(this.deck.task, this.card.id)) return "";
    if (this.card.form.takes_check && isCheck(own.value)) return "You are back at an item that you wrote a check for. Write a check opens it, and a new label replaces it.";
    return `You are back at an item that you ${own.passed ? `marked ${own.passed}` : "labelled"}. A new label replaces that.`;
  }

  drawProgress() {
    const { hand, progress, task } = this.deck;
    Object.assign(this.bar, { max: progress.done + progress.left || 1, value: progress.done });
    const left = hand.left_is_exact ? progress.left.toLocaleString("en") : "many";
    say(this.progress, t(`${progress.done.toLocaleString("en")} done, ${left} left`));
    this.guideline.load(task, hand.guideline);
  }

  drawSaving() {
    const { entries, problem, volatile } = this.outbox;
    const { counts: unsaved, notices } = this.unfinished.report(this.deck, this.card?.id);
    this.banner.show([this.bannerText()].filter(Boolean).map((text) => ({ text })).concat(notices));
    let text = [...unsaved, entries.size && `${counted(entries.size, "label")} waiting`].filter(Boolean).map(t).join(", ") || t("All saved");
    if (entries.size && problem) {
      text += `. ${t(`${problem.message} ${volatile ? "Keep this tab open." : "This browser keeps them."}`)}`;
    }
    say(this.saving, text);
    this.saving.dataset.state = unsaved.length ? "stuck" : !entries.size ? "saved" : problem ? "stuck" : "waiting";
    // Only trouble is read out: a word about each save would drown the items.
    this.saving.setAttribute("aria-live", problem ? "assertive" : "off");
  }
}
