// The maintainer's desk: disputed or contested rows, one at a time.

import { connect } from "./api.js";
import { Banner } from "./banner.js";
import { isCheck } from "./check-drafts.js";
import { CHECK_KEY, CheckEditor } from "./check-editor.js";
import { CHECK_SHORTCUTS, CHECKS, ownCorner, showGuideline } from "./checks.js";
import { Decisions } from "./decisions.js";
import { draftNotices, refusalNotices, savingStatus, stillDecided, whyNotWaiting } from "./desk-notices.js";
import { button, counted, fill, h, say } from "./dom.js";
import { Editor } from "./editor.js";
import { hasHighlights, labelFrom, questionsOf, valuesIn } from "./form-cards.js";
import { helpDialog } from "./help.js";
import { followBrowser, t } from "./language.js";
import { Opinions } from "./opinions.js";
import { Panels } from "./panels.js";
import { prepare } from "./pictures.js";
import { Rows } from "./rows.js";
import { OPINION_KEYS, offersIn, opinionsOn, PeoplesMarks } from "./said.js";
import { Shelf } from "./shelf.js";
import { storesOf } from "./stores.js";
import { dismissDialogsOver, fillWindow } from "./streamlit.js";
import { growingField } from "./typed.js";
import { UndoStack } from "./undo.js";

const SHORTCUTS = [
  ["1 2 3 …", "Make that choice the key, or say how written answers compare"],
  ["Q W E …", "Make that annotator's or voter's answer the key"],
  ["G H J", "Also accept that voter's answer"],
  [CHECK_KEY, "Write or correct the check"],
  ["Enter", "Save what you typed or ticked"],
  ["Ctrl Enter", "Finish a correction or another long text, where Enter starts a new line"],
  ["X", "None of the labels applies, or the answer cannot be determined"],
  ["Esc", "While a text field is in sight, press it before a letter that is a shortcut"],
  ["P", "Go back to the previous question of a form"],
  ["K", "Keep a contested key"],
  ["D", "Drop the row"],
  ["A", "Ask one more annotator"],
  ["N", "Write the reason for your decision on this row"],
  ["S", "Leave this row for later"],
  ["Z", "Undo your last decision"],
  ["PgDn PgUp", "Scroll the row. So do Space, Home and End"],
  ["Shift PgDn", "Scroll the evidence beside the row"],
  ["M", "Switch between exact and formatted text"],
];
const REPLY_SHORTCUTS = [["1 2 3 …", "Right or not right. For a reference, tick the facts that the reply states"], ["Enter", "Save the ticks"], ["X", "The reply states none of the facts"], ...SHORTCUTS.slice(-5)];
const STAGES = {
  dispute: { noun: "disputed row", none: "No row is disputed." },
  review: { noun: "contested row", none: "No row is contested." },
  replies: { noun: "distinct answer", none: "No reply waits for a decision.", next: "The board has the scores." },
  [CHECKS]: { none: "No reply is left for you to check.", next: "Thank you." },
};

const desks = new Map();
let desk, decisions;

// Streamlit calls this again after each reconnection and each visit. The work in hand must stay.
export function mount(parent, { first, closed, ...data }) {
  if (desk && desk.person !== data.person) return location.reload();
  const isAnnotators = data.stage === CHECKS;
  const language = followBrowser(isAnnotators);
  if (isAnnotators) document.body.classList.add("ak-at-work");
  decisions ??= new Decisions(connect(data.person), isAnnotators ? `${CHECKS}-${data.person}` : data.person, (outcome) => {
    for (const each of desks.values()) each.heard(outcome);
  });
  const subject = JSON.stringify(data);
  if (!desks.has(subject)) desks.set(subject, new Desk(data));
  if (desk !== desks.get(subject) || desk.element.parentNode !== parent) {
    desk?.element.remove();
    desk = desks.get(subject);
    desk.element.lang = language;
    parent.append(desk.element);
    desk.open();
  }
  if (desk.closed !== closed && desk.closed !== undefined) desk.rows.refresh();
  desk.closed = closed;
  if (first && desk.askedFor !== String(first)) {
    desk.askedFor = String(first);
    desk.showRow(first[0]);
  }
}

class Desk {
  constructor(data) {
    [this.task, this.stage, this.words] = [data.task, data.stage, STAGES[data.stage.split(":")[0]]];
    this.person = data.person;
    this.frozen = data.frozen;
    this.hasCriteria = data.hasCriteria;
    this.annotator = data.stage === CHECKS ? data.name : null;
    this.api = connect(data.person);
    this.decisions = decisions;
    this.drafts = new Shelf("sessionStorage", `${storesOf(data.person).decisions.drafts}${this.task}:${this.stage}:`);
    // What went with each action, for when its row comes back.
    this.given = new Shelf("sessionStorage", `answerkey-given:${data.person}:${this.task}:${this.stage}:`);
    this.decided = new UndoStack();
    this.lastSaved = "";
    this.rows = new Rows({
      fetch: async (order) => {
        const queue = await this.api("docket", { task: this.task, stage: this.stage, frozen: this.frozen, beyond_sample: data.beyondSample, names: this.names.checked, ...order });
        if (this.hasCriteria && queue.guideline !== this.guideline) showGuideline(this.opinions.element, (this.guideline = queue.guideline));
        return queue;
      },
      unsaved: () => decisions.waiting(this.task, this.stage),
      unfinished: () => [...this.drafts.all.map(([item]) => item), ...decisions.refusals.filter((each) => this.owns(each)).map(({ item }) => item)],
      isWatched: () => this.element.isConnected,
      changed: (asked) => this.draw(asked),
    });
    for (const { route, undoes, ...step } of decisions.waiting(this.task, this.stage)) {
      if (route === "undo") this.decided.remove(undoes);
      else this.decided.push(step);
    }
    this.build();
    dismissDialogsOver(this.element);
    fillWindow(this.element);
  }

  open() {
    const { matter } = this;
    if (matter && !this.drafts.get(matter.item)) this.rows.clear();
    this.rows.refresh();
    this.draw(true);
    this.editor.refresh();
  }

  build() {
    this.panels = new Panels(this.api);
    this.actions = {
      k: ["Keep the key", "K", () => this.decide(this.matter.key.value), { class: "ak-primary" }],
      d: ["Drop", "D", () => this.decide(null)],
      a: ["Ask another annotator", "A", () => this.matter.can_ask_another && this.act("another", {}, "Asked for another label on")],
      [CHECK_KEY]: ["Write a check", CHECK_KEY, () => this.writeCheck()],
      n: ["Reason", "N", () => this.editor.openNote()],
      p: ["Previous question", "P", () => this.editor.previousQuestion()],
      s: ["Later", "S", () => this.later()],
      z: ["Undo", "Z", () => this.undo()],
      m: ["Formatted", "M", () => this.panels.toggleFormatted()],
      "?": ["Help", "?", () => this.help.showModal()],
    };
    const entries = Object.entries(this.actions).map(([key, [label, cap, , attributes]]) => [
      key,
      button(t(label), cap, () => this.editor.run(this.shortcut(key)), attributes),
    ]);
    this.buttons = Object.fromEntries(entries);
    this.count = h("strong", { class: "ak-progress" });
    this.status = h("span", { class: "ak-saving", role: "status" });
    this.names = h("input", { type: "checkbox", onchange: () => this.rows.refresh() });
    this.banner = new Banner();
    this.bar = h("progress", { "aria-hidden": "true", hidden: true });
    this.opinions = new Opinions((value) => this.editor.run({ run: () => this.decide(value), decides: true }));
    this.marks = new PeoplesMarks(this.panels.element);
    this.reason = growingField({ "aria-label": "Reason", placeholder: "The reason for your decision, which goes into the dataset", hidden: true });
    this.finish = button(t("Save the card"), null, () => this.editor.finish(), { class: "ak-primary", hidden: true });
    this.help = helpDialog(this.hasCriteria ? CHECK_SHORTCUTS : this.frozen ? REPLY_SHORTCUTS : SHORTCUTS);
    this.checkEditor = new CheckEditor(this.api, this.person, this.panels.figures);
    const tools = h("div", { class: "ak-tools ak-toolbar" }, Object.values(this.buttons));
    this.element = h("div", { class: this.frozen ? "ak ak-desk ak-replies" : "ak ak-desk" });
    if (this.hasCriteria) this.element.classList.add("ak-replies");
    if (this.annotator) this.element.classList.add("ak-workbench");
    this.editor = new Editor(this.element, {
      drafts: this.drafts,
      item: this.panels.element,
      figures: this.panels.figures,
      note: this.reason,
      noteName: "the reason",
      help: this.help,
      checkEditor: this.checkEditor.element,
      shortcut: (key) => this.shortcut(key),
      save: ([key, ...others]) => {
        if (this.hasCriteria) return this.decide(labelFrom(this.matter, [key, ...others]));
        if (this.isCard) return this.decideCard([key, ...others]);
        return this.matter.matches.length ? this.match(key) : this.decide(key, this.matter.form.widget === "one" ? null : key);
      },
    });
    fill(
      this.element,
      h("header", {}, this.count, this.bar, this.status, this.annotator ? ownCorner(this.annotator, this.task, () => decisions.state.count > 0) : h("label", {}, this.names, "Show names")),
      h("main", {}, this.panels.figures.stage, this.panels.element, this.banner.element, h("footer", {}, this.reason, this.editor.element, h("div", { class: "ak-ending" }, this.finish, this.editor.hints))),
      tools,
      this.opinions.element,
      this.help,
      this.checkEditor.element,
    );
  }

  shortcut(key) {
    if ((this.frozen || this.hasCriteria) && "dan".includes(key)) return undefined;
    if (key === "p" && this.buttons.p.hidden) return undefined;
    if (key === CHECK_KEY && !this.takesCheck) return undefined;
    const offered = this.isCard ? offersIn(opinionsOn(this.editor.asked ?? {}))[OPINION_KEYS.indexOf(key)] : this.opinions.valueFor(key);
    if (offered !== undefined) return { run: () => this.give(offered), decides: true };
    if (!this.actions[key] || (key === "k" && !this.matter?.key?.value)) return undefined;
    return { run: this.actions[key][2], decides: ["k", "d", "a"].includes(key), leaves: ["s", "z"].includes(key) };
  }

  get matter() {
    return this.rows.current;
  }

  // A form's dispute is one card, with all its questions.
  get isCard() {
    return !this.hasCriteria && this.matter?.questions?.length > 0;
  }

  get takesCheck() {
    return Boolean((this.isCard ? this.editor.asked : this.matter?.form)?.takes_check);
  }

  give(value) {
    if (this.isCard) this.editor.answer(value);
    else this.decide(value);
  }

  decideCard(values) {
    const { questions } = this.matter;
    const written = values.filter((value, place) => questions[place].form.widget === "written" && value !== questions[place].value);
    this.act("decide", { key: null, answers: JSON.parse(labelFrom(this.matter, values)), typed: written.filter(Boolean).join("\n") }, "Decided");
  }

  owns(refusal) {
    return refusal.task === this.task && refusal.stage === this.stage;
  }

  decide(key, typed = null) {
    const verb = key === null ? "Dropped" : key === this.matter.key?.value ? "Kept" : this.matter.key ? "Corrected" : "Decided";
    this.act("decide", { key, typed }, verb);
  }

  match(match) {
    this.act("decide", { key: null, match }, match === "neither" && this.stage === "dispute" ? "Dropped" : "Matched");
  }

  writeCheck() {
    const { item, panels, check, labels } = this.matter;
    const key = this.editor.typed || (check ? JSON.stringify(check) : (labels.find((each) => isCheck(each.value))?.value ?? ""));
    const save = (written) => this.editor.run({ run: () => this.give(written), decides: true });
    this.checkEditor.open({ id: `${this.task}:${this.stage}:${item}`, task: this.task, panels, key, save });
  }

  act(route, body, verb) {
    const { matter, stage } = this;
    const [{ item, version }, reason] = [matter, this.reason.value.trim()];
    const { receipt } = decisions.add(this.task, { route, stage, item, version, frozen: this.frozen, reason, done: this.hasCriteria ? t("All saved") : `Saved. ${verb} ${item}.`, ...body });
    // A request for another label stores no reason, so the reason waits for the row's return.
    this.given.set(item, { typed: body.typed, answers: body.answers, reason, version: route === "decide" ? version : null });
    this.drafts.delete(item);
    this.decided.push({ receipt, item, reason, row: matter });
    this.rows.remove(item);
    // A row that is dropped takes its other criteria with it.
    const rowOf = (each) => each.item.slice(0, -each.criterion.length);
    if (matter.criterion && body.key === null) {
      for (const each of [this.matter ?? [], this.rows.upcoming].flat()) if (rowOf(each) === rowOf(matter)) this.rows.remove(each.item);
    }
    this.draw(true);
  }

  undo() {
    const step = this.decided.next(this.rows.undoable);
    if (!step || this.rows.awaited) return;
    const { receipt, item, reason, row, wasRefused } = step;
    this.editor.leave();
    this.decided.remove(receipt);
    if (wasRefused) {
      this.lastSaved = `Nothing to undo: your decision on ${item} was not saved.`;
      if (this.rows.has(item)) this.rows.bringFirst(item);
    } else {
      decisions.add(this.task, { route: "undo", stage: this.stage, item, undoes: receipt, done: this.hasCriteria ? t("Your last answer is undone.") : `Undid the decision on ${item}.` });
      if (!this.given.get(item)) this.given.set(item, { reason, version: null });
      this.rows.bringFirst(item, row);
    }
    this.draw(true);
  }

  later() {
    if (!this.matter) return;
    this.editor.leave();
    this.rows.postpone(this.matter.item);
    this.draw(true);
  }

  showRow(item) {
    this.editor.leave();
    this.rows.bringFirst(item);
    this.draw(true);
  }

  discard(item) {
    this.drafts.delete(item);
    this.draw(true);
  }

  dismiss(refusal) {
    decisions.dismiss(refusal);
    this.draw(true);
  }

  // `outcome` is an action that has just been saved or refused.
  heard(outcome) {
    if (outcome) {
      this.lastSaved = outcome.why || this !== desk ? "" : outcome.done;
      if (outcome.why) this.decided.markRefused(outcome.receipt);
      if (outcome.why || outcome.route === "undo") this.rows.refresh();
    }
    if (this === desk) this.draw();
  }

  // `asked` says that the person's own act caused this.
  draw(asked = false) {
    const { matter, rows } = this;
    const total = rows.total - stillDecided(this).filter((item) => rows.has(item)).length;
    if (this.annotator) say(this.count, total ? t(`Replies left to check: ${total.toLocaleString("en")}`) : "");
    else if (rows.sample) say(this.count, `${total.toLocaleString("en")} of ${rows.sample.toLocaleString("en")} left in the sample`);
    else say(this.count, total ? `${counted(total, matter?.criterion ? "contested label" : this.words.noun)} left` : "");
    Object.assign(this.bar, { hidden: !rows.sample, max: rows.sample || 1, value: rows.sample - total });
    const status = savingStatus(decisions, this.lastSaved);
    say(this.status, status.text);
    this.status.dataset.state = status.state;
    this.buttons.k.hidden = !matter?.key?.value;
    this.buttons.a.hidden = !matter || this.stage !== "dispute";
    this.buttons.a.disabled = !matter?.can_ask_another;
    const step = this.decided.next(rows.undoable);
    say(this.buttons.k.lastChild, matter?.criterion ? "Keep the label" : "Keep the key");
    this.buttons.z.disabled = !step;
    this.finish.hidden = this.buttons.p.hidden = !(matter?.questions?.length > 1);
    this.buttons.z.title = step && !this.hasCriteria ? `Undo your decision on ${step.item}` : "";
    for (const key of "dnsm") this.buttons[key].hidden = !matter || Boolean((this.frozen || this.hasCriteria) && "dn".includes(key));
    this.buttons[CHECK_KEY].hidden = !(this.isCard ? matter.questions.some(({ form }) => form.takes_check) : matter?.form.takes_check);
    this.buttons[CHECK_KEY].classList.toggle("ak-on-one-question", this.isCard);
    this.checkEditor.closeUnlessOn(matter && `${this.task}:${this.stage}:${matter.item}`);
    this.opinions.element.hidden = !matter;
    this.element.dataset.item = matter?.item ?? "";
    this.element.toggleAttribute("data-done", !matter && this.whyEmpty().startsWith(this.words.none));
    const isSame = matter && matter.item === this.shown?.item;
    if (!isSame) this.hasChanged = false;
    else if (matter.version !== this.shown.version) {
      this.hasChanged = true;
      this.editor.changedUnasked();
    }
    const caution = whyNotWaiting(this) || (this.hasChanged ? "This row changed while it was on screen. Look at it again." : "");
    this.banner.show([...(caution ? [{ text: caution }] : []), ...refusalNotices(this), ...draftNotices(this)]);
    for (const each of [matter ?? [], rows.upcoming].flat()) this.panels.shared.see(each.item.split(" · ")[0], each.panels);
    if (matter && !isSame) this.panels.show(matter.panels, hasHighlights(matter));
    if (!matter && this.emptyText !== this.whyEmpty()) this.panels.message(this.whyEmpty());
    this.emptyText = matter ? null : this.whyEmpty();
    this.shown = matter;
    this.editor.show(matter ? this.forEditor(matter) : null, asked);
    this.marks.show(this.isCard ? questionsOf(matter) : [], !isSame);
    const keyIs = matter?.criterion ? "The label is " : "The key is ";
    if (!this.hasCriteria && this.opinions.show(matter, whyNotWaiting(this) ? "" : matter?.why, keyIs)) this.editor.refresh();
    prepare(rows.upcoming);
  }

  forEditor(matter) {
    const { item, version, form: own, key, matches } = matter;
    if (this.hasCriteria) return { id: item, questions: questionsOf(matter), values: valuesIn(matter, null), note: "" };
    const form = matches.length ? { widget: "one", question: "How do the answers compare?", choices: matches } : own;
    const refusal = decisions.refusalOf({ task: this.task, stage: this.stage, item });
    const earlier = this.given.get(item);
    const given = refusal ?? ([null, version].includes(earlier?.version) ? earlier : null);
    if (this.isCard) {
      const values = matter.questions.map(({ name, value }) => given?.answers?.[name] ?? value);
      return { id: item, questions: questionsOf(matter), values, note: given?.reason ?? "" };
    }
    const earlierValue = given?.typed ?? key?.value ?? null;
    const value = own.takes_check && isCheck(earlierValue) ? null : earlierValue;
    const kept = matter.criterion ? "label" : "key";
    const ifUntouched = key && value === key.value ? `You have changed nothing. To keep the ${kept}, choose Keep the ${kept}.` : "";
    return { id: item, questions: [form], values: [value], note: given?.reason ?? "", ifUntouched };
  }

  whyEmpty() {
    const { awaited, problem, total, isUpToDate } = this.rows;
    const unsaved = decisions.waiting(this.task, this.stage).length;
    if (unsaved && decisions.state.problem) {
      return awaited
        ? `Your decision on ${awaited} is not undone yet. The undo is waiting for the server.`
        : "No row to show until your decisions are saved. This page keeps trying.";
    }
    if (problem) return problem.passing ? `${problem.message} This page keeps trying.` : problem.message;
    if (unsaved || total || !isUpToDate) return "Loading…";
    if (this.rows.sample) return "The sample is decided. The board has the corrected scores.";
    if (this.rows.heldOut) return `Only ${counted(this.rows.heldOut, "held-out row")} left. The button above opens the held-out rows.`;
    return `${this.words.none} ${this.words.next ?? "The button above leads to the next step."}`;
  }
}
