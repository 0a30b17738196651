// @ts-check
// Where a card's panels stand: what is judged beside its evidence, each with its own scroll.

import { h } from "./dom.js";
import { t } from "./language.js";
import { textOf } from "./shared.js";

/**
 * @import { SharedTexts } from "./shared.js"
 *
 * @typedef {object} Panel
 * @property {string} title
 * @property {string} holds
 * @property {string} source
 * @property {boolean} paired
 * @property {{ text: string, passages?: { pieces: { text: string }[] }[] }[]} turns
 * @property {object[]} [attachments]
 *
 * @typedef {(panel: Panel, isFolded: boolean) => HTMLElement} Draw
 */

const EVIDENCE = ["expected", "context", "schema", "tools"];
const LONG = 600; // characters, which would push what follows out of sight
const BRIEF = 300; // characters of evidence, which then leaves most of the room to the reply

/**
 * @param {Panel[]} panels
 * @param {SharedTexts} shared
 * @param {Draw} draw
 * @param {HTMLElement} caption It goes under the evidence.
 * @returns {HTMLElement[]}
 */
export function laidOut(panels, shared, draw, caption) {
  const folds = foldedAmong(panels, shared);
  const column = (/** @type {Panel[]} */ own) =>
    inColumn(own, (each) => draw(each, folds.includes(each)));
  const evidence = evidenceAmong(panels, folds, shared);
  if (!evidence.length) return column(panels);
  const judged = panels.filter((each) => !evidence.includes(each));
  const request = judged.some(isReply) ? judged.filter(isRequest) : [];
  /** @type {(name: string, label: string, own: Panel[]) => HTMLElement} */
  const pane = (name, label, own) => {
    const attributes = { class: `ak-pane ${name}`, tabindex: 0, role: "region" };
    const element = h("div", { ...attributes, "aria-label": t(label) }, column(own));
    // A reply answers the end of its conversation.
    if (own.at(-1)?.holds === "chat" && name !== "ak-reply" && judged.some(isReply)) {
      requestAnimationFrame(() => element.scrollTo({ top: element.scrollHeight }));
    }
    return element;
  };
  const hasPassages = evidence.some((each) => each.holds !== "expected");
  const isBrief = evidence.map(textOf).join("").length < BRIEF;
  const rest = judged.filter((each) => !request.includes(each));
  return [
    h(
      "div",
      { class: isBrief ? "ak-split ak-brief" : "ak-split" },
      h("div", {}, pane("ak-evidence", "Evidence", evidence), hasPassages && caption),
      h(
        "div",
        { class: "ak-judged" },
        request.length > 0 && pane("ak-request", "What was asked", request),
        pane("ak-reply", "What is judged", rest),
      ),
    ),
  ];
}

/** @type {(panels: Panel[], draw: (panel: Panel) => HTMLElement) => HTMLElement[]} */
function inColumn(panels, draw) {
  const pair = panels.filter((each) => each.paired);
  const hasResults = panels.some((each) => each.holds === "result");
  const after = panels.filter((each) => each.holds === "schema" && hasResults);
  const rest = panels.filter((each) => !pair.includes(each) && !after.includes(each));
  const paired = pair.length ? [h("div", { class: "ak-pair" }, pair.map(draw))] : [];
  return [...rest.map(draw), ...paired, ...after.map(draw)];
}

/**
 * A document or a schema that is all the evidence stays open, even if every card has it.
 * @type {(panels: Panel[], shared: SharedTexts) => Panel[]}
 */
function foldedAmong(panels, shared) {
  const evidence = panels.filter((each) => EVIDENCE.includes(each.holds) && !each.paired);
  const same = evidence.filter((each) => shared.has(textOf(each)) && !each.attachments);
  const isNeeded = (/** @type {Panel} */ each) => each.source || each.holds === "schema";
  return same.length < evidence.length ? same : same.filter((each) => !isNeeded(each));
}

/**
 * None where the card reads well as one column, or has pictures beside it.
 * @type {(panels: Panel[], folds: Panel[], shared: SharedTexts) => Panel[]}
 */
function evidenceAmong(panels, folds, shared) {
  if (panels.some((each) => each.attachments)) return [];
  const inSight = (/** @type {Panel[]} */ own) =>
    own
      .filter((each) => !folds.includes(each))
      .flatMap(({ turns }) => turns.map(({ text }) => text))
      .map((text) => (shared.has(text) ? 0 : text.length - shared.openingOf(text).length))
      .reduce((sum, each) => sum + each, 0);
  const evidence = EVIDENCE.flatMap((holds) => panels.filter((each) => each.holds === holds));
  const open = evidence.filter((each) => !folds.includes(each));
  const isLong = open.map(textOf).join("").length > LONG;
  const hasReply = panels.some(isReply);
  if (isLong || (hasReply && open.some((each) => each.source || each.paired))) return evidence;
  const request = panels.filter(isRequest);
  return hasReply && inSight(request) > LONG ? [...evidence, ...request] : [];
}

/** @param {Panel} panel */
function isReply({ source, paired, holds }) {
  return source === "response" || (paired && holds !== "expected");
}

/** @param {Panel} panel */
function isRequest({ title, holds }) {
  return holds === "chat" || (holds === "text" && title === "Input");
}

/**
 * Text in which each table keeps its lines, and scrolls sideways. Every character stays.
 * @param {string} text
 */
export function withTables(text) {
  return text.split(/((?:^[ \t]*\|.*\|[ \t]*(?:\r?\n|$)){2,})/m).map((part, place) => {
    return place % 2 ? h("span", { class: "ak-wide ak-code", tabindex: 0 }, part) : part;
  });
}
