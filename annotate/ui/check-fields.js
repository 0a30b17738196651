// @ts-check
// The check editor's fields for each sort of check. They write straight into the draft.

import { button, fill, h } from "./dom.js";
import { isComposing } from "./keys.js";
import { t } from "./language.js";

/** @import { Call, Draft, Fact, Field } from "./check-drafts.js" */

export const TO_FILL_IN = "textarea, input:not(.ak-field-name), .ak-field-name:placeholder-shown";

/**
 * @param {Draft} draft
 * @param {() => void} edited
 * @param {() => void} save
 * @returns {HTMLElement[]}
 */
export function fieldsFor(draft, edited, save) {
  const fields = new Fields(edited);
  const decided = [
    ...(draft.accepted ? [fields.area(draft, "accepted", "Whole replies that are right", 2)] : []),
    fields.area(draft, "rejected", "Answers that are wrong, one on each line, if any", 2),
  ];
  switch (draft.sort) {
    case "written":
      return [fields.area(draft, "answers", "Accepted answers, one on each line", 4), ...decided];
    case "reference":
      return [
        fields.area(draft, "reference", "The reference answer", 2),
        fields.facts(draft.must, "A reply must state"),
        fields.facts(draft.mustNot, "A reply must not state"),
        fields.line(
          draft,
          "share",
          "Share of the facts needed, in percent. Critical ones always are",
        ),
      ];
    case "fields":
      return [fields.named(draft.fields, save)];
    case "json_value":
      return [
        fields.area(draft, "json", "The JSON value", 8, "ak-code"),
        fields.box(draft, "exact", "No further fields"),
        fields.box(draft, "anyOrder", "Arrays may be in any order"),
      ];
    case "tool_calls":
      return [
        fields.calls(draft.calls),
        fields.box(draft, "ordered", "In this order"),
        fields.box(draft, "lenient", "Further arguments are allowed"),
      ];
    case "other":
      return [fields.area(draft, "other", "The check, as JSON", 8, "ak-code")];
  }
}

/** @param {KeyboardEvent} event */
function isPlain(event) {
  return !(event.ctrlKey || event.metaKey || isComposing(event));
}

class Fields {
  #edited;

  /** @param {() => void} edited */
  constructor(edited) {
    this.#edited = edited;
  }

  /** @type {(owner: any, name: string, label: string, rows: number, style?: string) => HTMLElement} */
  area(owner, name, label, rows, style) {
    const attributes = { rows, class: style, spellcheck: style && "false" };
    return h("label", {}, t(label), this.#text("textarea", owner, name, attributes));
  }

  /** @type {(owner: any, name: string, label: string) => HTMLElement} */
  line(owner, name, label) {
    return h("label", {}, t(label), this.#text("input", owner, name, { type: "text" }));
  }

  /** @type {(owner: any, name: string, label: string) => HTMLElement} */
  box(owner, name, label) {
    const box = h("input", { type: "checkbox", checked: owner[name] });
    box.addEventListener("change", () => {
      owner[name] = box.checked;
      this.#edited();
    });
    return h("label", { class: "ak-tick" }, box, t(label));
  }

  /** @type {(facts: Fact[], title: string) => HTMLElement} */
  facts(facts, title) {
    const blank = () => ({ text: "", critical: false });
    return this.#list(facts, title, "Add a fact", blank, (fact, number) => [
      this.#text("input", fact, "text", { type: "text", "aria-label": `${t(title)}, ${number}` }),
      this.box(fact, "critical", "Critical"),
    ]);
  }

  /** @param {Call[]} calls */
  calls(calls) {
    const blank = () => ({ name: "", lines: "" });
    return this.#list(calls, "The expected calls", "Add a call", blank, (call, number) => [
      this.line(call, "name", `Tool ${number}`),
      this.area(call, "lines", `Arguments ${number}, each as name = value`, 2),
    ]);
  }

  /**
   * Enter and Tab go from value to value, and Enter saves after the last. Shift Tab reaches the rest.
   * @type {(fields: Field[], save: () => void) => HTMLElement}
   */
  named(fields, save) {
    const blank = () => ({ name: "", value: "" });
    if (!fields.length) fields.push(blank());
    const title = "Enter goes on, and saves after the last. An empty field is left out.";
    const element = this.#list(fields, title, "Add a field", blank, (field, number) => {
      const look = { type: "text", spellcheck: "false", autocapitalize: "off" };
      const name = this.#text("input", field, "name", {
        ...look,
        class: "ak-field-name",
        "aria-label": t(`Name of field ${number}`),
        placeholder: t("Name"),
      });
      const value = this.#text("input", field, "value", { ...look, enterkeyhint: "next" });
      const label = () => value.setAttribute("aria-label", field.name || t(`Value ${number}`));
      name.addEventListener("input", label);
      label();
      return [name, value];
    });
    element.classList.add("ak-named");
    const goOn = (/** @type {KeyboardEvent} */ event) => {
      const { target, key, shiftKey } = event;
      if (!isPlain(event) || !(target instanceof HTMLInputElement)) return;
      const inputs = [...element.querySelectorAll("input")];
      const stops = inputs.filter((each) => each === target || each.matches(TO_FILL_IN));
      const next = stops[stops.indexOf(target) + (shiftKey ? -1 : 1)];
      if (key !== "Enter" && !(key === "Tab" && next && !shiftKey)) return;
      event.preventDefault();
      event.stopPropagation(); // the list would add a field
      if (event.repeat) return;
      if (next) next.focus();
      else if (!shiftKey) save();
      next?.select();
    };
    element.addEventListener("keydown", goOn, true);
    return element;
  }

  /**
   * @template Member
   * @param {Member[]} members
   * @param {string} title
   * @param {string} adding
   * @param {() => Member} blank
   * @param {(member: Member, number: number) => HTMLElement[]} draw
   */
  #list(members, title, adding, blank, draw) {
    const element = h("fieldset");
    const change = (/** @type {() => unknown} */ act) => {
      act();
      redraw();
      this.#edited();
      const last = element.querySelector(".ak-member:last-of-type input");
      (last ?? element.querySelector("button")).focus();
    };
    const add = () => change(() => members.push(blank()));
    const redraw = () => {
      const rows = members.map((member, place) => {
        const remove = button(t("Remove"), null, () => change(() => members.splice(place, 1)));
        return h("div", { class: "ak-member" }, draw(member, place + 1), remove);
      });
      fill(element, h("legend", {}, t(title)), rows, button(t(adding), null, add));
    };
    element.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      const inLine = event.target instanceof HTMLInputElement && event.target.type === "text";
      if (event.key === "Enter" && inLine && isPlain(event)) add();
    });
    redraw();
    return element;
  }

  /** @type {(tag: string, owner: any, name: string, attributes: object) => HTMLElement} */
  #text(tag, owner, name, attributes) {
    const field = h(tag, { dir: "auto", autocomplete: "off", ...attributes });
    field.value = owner[name];
    field.addEventListener("input", () => {
      owner[name] = field.value;
      this.#edited();
    });
    return field;
  }
}
