// @ts-check
// The dialog in which a person writes a check, and tries replies against it.

import { ApiError } from "./api.js";
import { changeSort, checkOf, draftOf, namesIn, SORTS } from "./check-drafts.js";
import { fieldsFor, TO_FILL_IN } from "./check-fields.js";
import { button, fill, h, say } from "./dom.js";
import { MARK } from "./figures.js";
import { t } from "./language.js";
import { Shelf } from "./shelf.js";

/**
 * @import { Draft, Sort } from "./check-drafts.js"
 * @import { Api } from "./decisions.js"
 * @import { Figures } from "./figures.js"
 *
 * @typedef {{ title: string, turns: { text: string }[], attachments?: object[] }} Panel
 *
 * @typedef {object} Subject
 * @property {string} id Of the card. A draft is kept under it until it is saved.
 * @property {string} task
 * @property {Panel[]} panels
 * @property {string} key To start from.
 * @property {(key: string, asFields: boolean) => void} save
 *
 * @typedef {{ verdict: string, reason: string, undecided: boolean, fields: object | null }} Verdict
 */

export const CHECK_KEY = "+";
const PAUSE_MS = 250;

export class CheckEditor {
  #api;
  /** @type {Shelf<{ from: string, draft: Draft }>} */
  #drafts;
  /** @type {Shelf<string[]>} The fields that were last saved, by task and by the names that the item gave. */
  #names;
  #figures;
  #stage = h("div", { class: "ak-stage" });
  /** @type {Subject | null} */
  #subject = null;
  #draft = draftOf("");
  #edits = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #item = h("div", {
    class: "ak-text ak-asked",
    dir: "auto",
    tabindex: 0,
    "aria-label": t("Item"),
  });
  #sort = h(
    "select",
    {},
    ...Object.entries(SORTS).map(([value, text]) => h("option", { value }, t(text))),
  );
  #fields = h("div", { class: "ak-fields" });
  #reply = h("textarea", { rows: 3, dir: "auto" });
  #result = h("p", { class: "ak-text", role: "status", dir: "auto" });
  #problem = h("strong", { role: "alert" });

  element = h("dialog", { class: "ak-check-editor", "aria-label": t("Write a check") });

  /**
   * @param {Api} api
   * @param {string} person
   * @param {Figures} figures
   */
  constructor(api, person, figures) {
    this.#api = api;
    this.#figures = figures;
    this.#names = new Shelf("localStorage", `answerkey-fields:${person}:`);
    this.#drafts = new Shelf("sessionStorage", `answerkey-check:${person}:`);
    const save = button(t("Save the check"), "Ctrl Enter", () => this.#save(), {
      class: "ak-primary",
      "aria-keyshortcuts": "Control+Enter",
    });
    const close = button(t("Close"), "Esc", () => this.element.close(), {
      "aria-keyshortcuts": "Escape",
    });
    fill(
      this.element,
      this.#stage,
      h("section", {}, h("label", {}, t("The key is"), this.#sort), this.#fields),
      h("section", {}, this.#item, h("label", {}, t("Try a reply"), this.#reply), this.#result),
      h("div", { class: "ak-tools" }, save, close, this.#problem),
    );
    this.#sort.addEventListener("change", () => this.#changeSort(this.#sort.value));
    this.element.addEventListener("close", () => this.element.open || figures.lendTo(null));
    this.#reply.addEventListener("input", () => this.#trySoon());
    this.element.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) this.#save();
    });
  }

  /** @param {Subject} subject */
  open(subject) {
    const kept = this.#drafts.get(subject.id);
    this.#subject = subject;
    this.#draft =
      kept?.from === subject.key ? { ...draftOf(""), ...kept.draft } : this.#firstDraft(subject);
    const parts = subject.panels.map(({ title, turns }) => [
      title,
      ...turns.map(({ text }) => text),
    ]);
    say(
      this.#item,
      parts
        .map((lines) => lines.join("\n"))
        .join("\n\n")
        .replace(MARK, "[$1]"),
    );
    const isIllustrated = this.#figures.attachments.length > 0;
    this.element.classList.toggle("ak-illustrated", isIllustrated);
    this.#stage.hidden = !isIllustrated;
    if (isIllustrated) this.#figures.lendTo(this.#stage);
    this.#reply.value = "";
    this.element.showModal();
    this.#draw();
    this.#fields.querySelector(TO_FILL_IN)?.focus();
  }

  /**
   * The fields to offer on a card: those last saved on one like it, or else those that it asks for.
   * @type {(task: string, panels: Panel[]) => string[]}
   */
  namesFor(task, panels) {
    const asked = namesAskedIn(panels);
    return this.#names.get(JSON.stringify([task, asked])) ?? asked;
  }

  /** @param {Subject} subject */
  #firstDraft({ task, panels, key }) {
    const [draft, names] = [draftOf(key), this.namesFor(task, panels)];
    const isKeyed = names.length || this.#figures.attachments.length;
    if (key ? !(isKeyed && draft.fields.length) : !names.length) return draft;
    const given = new Map(draft.fields.map(({ name, value }) => [name, value]));
    const all = [...new Set([...names, ...given.keys()])];
    draft.fields = all.map((name) => ({ name, value: given.get(name) ?? "" }));
    draft.sort = "fields";
    return draft;
  }

  /** @param {Subject} subject */
  #rememberNames({ task, panels }) {
    const like = JSON.stringify([task, namesAskedIn(panels)]);
    const names = this.#draft.fields.flatMap(({ name }) => name.trim() || []);
    if (this.#draft.sort === "fields") this.#names.set(like, [...new Set(names)]);
    else this.#names.delete(like);
  }

  /**
   * A check must not be saved to another card than its own.
   * @param {string | undefined} id The card on screen.
   */
  closeUnlessOn(id) {
    if (this.element.open && id !== this.#subject?.id) this.element.close();
  }

  #draw() {
    this.#sort.value = this.#draft.sort;
    fill(
      this.#fields,
      fieldsFor(
        this.#draft,
        () => this.#edited(),
        () => this.#save(),
      ),
    );
    this.#trySoon();
  }

  /** @param {Sort} sort */
  #changeSort(sort) {
    changeSort(this.#draft, sort);
    this.#draw();
    this.#edited();
  }

  #edited() {
    const subject = this.#subject;
    if (subject) this.#drafts.set(subject.id, { from: subject.key, draft: this.#draft });
    this.#trySoon();
  }

  #trySoon() {
    this.#edits += 1;
    say(this.#problem, "");
    say(this.#result, "");
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#try(), PAUSE_MS);
  }

  /** @param {string} reply */
  #ask(reply) {
    return this.#api("try", {
      task: this.#subject?.task,
      check: checkOf(this.#draft),
      question: questionIn(this.#subject?.panels ?? []),
      reply,
    });
  }

  async #try() {
    const edits = this.#edits;
    let said;
    try {
      const { verdict, expected } = await this.#ask(this.#reply.value);
      said = verdict ? worded(verdict) : `${t("The check is valid. It expects:")}\n${expected}`;
    } catch (error) {
      said = t(/** @type {Error} */ (error).message);
    }
    if (edits === this.#edits) say(this.#result, said);
  }

  async #save() {
    const [subject, edits] = [this.#subject, this.#edits];
    const objection = this.#figures.objection();
    if (objection) return say(this.#problem, t(objection));
    let key;
    try {
      ({ key } = await this.#ask(""));
    } catch (error) {
      if (!(error instanceof ApiError && error.passing))
        return say(this.#problem, t(/** @type {Error} */ (error).message));
      key = checkOf(this.#draft); // it waits with the other saves, and is checked when it arrives
    }
    if (!subject || !this.element.open || subject !== this.#subject) return;
    if (edits !== this.#edits) return say(this.#problem, t("It changed while saving. Save again."));
    this.element.close();
    this.#drafts.delete(subject.id);
    this.#rememberNames(subject);
    subject.save(key, this.#draft.sort === "fields");
  }
}

/** @param {Panel[]} panels */
function questionIn(panels) {
  return panels.find(({ title }) => /^(Input|Conversation)$/.test(title))?.turns.at(-1)?.text ?? "";
}

/**
 * Only beside an attachment is a JSON object in the input taken for the shape of the answer.
 * @param {Panel[]} panels
 */
function namesAskedIn(panels) {
  const asking = panels.filter(({ title }) => /^(Input|Conversation)$/.test(title));
  const texts = asking.flatMap(({ turns }) => turns.map(({ text }) => text));
  return panels.some((each) => each.attachments) ? namesIn(texts.join("\n")) : [];
}

/** @param {Verdict} found */
function worded({ verdict, reason, undecided, fields }) {
  const name = undecided ? "Undecided" : verdict.replace(/^./, (first) => first.toUpperCase());
  const lines = Object.entries(fields ?? {}).map(([field, met]) => `${met ? "✓" : "✗"} ${field}`);
  return [`${t(name)}: ${reason}.`, ...lines].join("\n");
}
