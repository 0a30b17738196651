// @ts-check
// What a desk says about actions that are not saved, and about a row that is not as it seems.

import { draftTexts, youGave } from "./banner.js";
import { CHECKS } from "./checks.js";
import { counted } from "./dom.js";

/**
 * @import { Notice } from "./banner.js"
 * @import { Decisions, Refusal } from "./decisions.js"
 * @import { Draft } from "./editor-types.js"
 * @import { Rows } from "./rows.js"
 * @import { Shelf } from "./shelf.js"
 *
 * @typedef {object} Desk
 * @property {string} task
 * @property {string} stage
 * @property {Rows} rows
 * @property {Decisions} decisions
 * @property {Shelf<Draft>} drafts
 * @property {(item: string) => void} showRow
 * @property {(item: string) => void} discard
 * @property {(refusal: Refusal) => void} dismiss
 */

/**
 * @param {Desk} desk
 * @returns {Notice[]}
 */
export function refusalNotices(desk) {
  const isHere = (/** @type {Refusal} */ { task, stage }) =>
    task === desk.task && stage === desk.stage;
  const isOnScreen = (/** @type {Refusal} */ refusal) =>
    isHere(refusal) && refusal.item === desk.rows.current?.item;
  const latestFirst = desk.decisions.refusals.reverse();
  latestFirst.sort((one, other) => Number(isOnScreen(other)) - Number(isOnScreen(one)));
  return latestFirst.map((refusal) => {
    const name = refusal.stage === CHECKS ? "a reply" : refusal.item;
    const row = refusal.task === desk.task ? name : `${name} of ${refusal.task}`;
    const text =
      refusal.route === "undo"
        ? `Nothing was undone on ${row}. ${refusal.why}`
        : `Your decision on ${row} was not saved. ${refusal.why}`;
    const dismiss = { Dismiss: () => desk.dismiss(refusal) };
    if (!isHere(refusal) || !desk.rows.has(refusal.item)) {
      return { text: text + youGave([refusal.typed, refusal.reason]), offers: dismiss };
    }
    const show = { "Show it": () => desk.showRow(refusal.item) };
    return { text, offers: isOnScreen(refusal) ? dismiss : { ...show, ...dismiss } };
  });
}

/**
 * What was typed on rows that have since been decided elsewhere.
 * @param {Desk} desk
 * @returns {Notice[]}
 */
export function draftNotices(desk) {
  const { gone, current } = desk.rows;
  return desk.drafts.all
    .filter(([item]) => gone.includes(item) && item !== current?.item)
    .map(([item, draft]) => ({
      text: `${item} was decided while you were working on it.${youGave(draftTexts(draft))}`,
      offers: { Dismiss: () => desk.discard(item) },
    }));
}

/**
 * The rows that are decided for as long as the server lacks their undo.
 * @param {Desk} desk
 */
export function stillDecided({ decisions, task, stage }) {
  if (!decisions.state.problem) return [];
  const latest = new Map(decisions.waiting(task, stage).map(({ item, route }) => [item, route]));
  return [...latest].filter(([, route]) => route === "undo").map(([item]) => item);
}

/**
 * Why the row on screen does not in fact wait for a decision, or "" if it does.
 * @param {Desk} desk
 */
export function whyNotWaiting(desk) {
  const row = desk.rows.current;
  if (row?.isGone) return "This row no longer waits for a decision. Later goes on to the next.";
  if (!row || !stillDecided(desk).includes(row.item)) return "";
  return `Your decision on ${row.item} is not undone yet. The undo is waiting for the server.`;
}

/**
 * @param {Decisions} decisions
 * @param {string} lastSaved
 * @returns {{ text: string, state: "" | "waiting" | "stuck" }}
 */
export function savingStatus(decisions, lastSaved) {
  const { count, problem, volatile } = decisions.state;
  const waiting = `${counted(count, "action")} waiting`;
  if (count && problem) {
    const keeping = volatile ? "Keep this tab open." : "This browser keeps them.";
    return { text: `${waiting}. ${problem.message} ${keeping}`, state: "stuck" };
  }
  if (count) return { text: waiting, state: "waiting" };
  const refused = decisions.refusals.length;
  if (lastSaved || !refused) return { text: lastSaved, state: "" };
  return { text: `${counted(refused, "action")} not saved`, state: "stuck" };
}
