// @ts-check
// What a desk adds for checking replies against a form's criteria, and the ways to it and back.

import { button, fill, h } from "./dom.js";
import { t } from "./language.js";
import { signOutButton } from "./sign-out.js";

export const CHECKS = "checks"; // the stage of an annotator's desk

export const CHECK_SHORTCUTS = [
  ["1 2 3 …", "Answer the question. The last answer saves the card"],
  ["P", "Go back to the previous question of a form"],
  ["S", "Leave this reply for later"],
  ["Z", "Undo your last answer"],
  ["PgDn PgUp", "Scroll the item. So do Space, Home and End, unless you have typed something"],
  ["Shift PgDn", "Scroll the evidence beside the item"],
  ["M", "Switch between exact and formatted text"],
];

/** @param {Record<string, string>} query */
function go(query) {
  location.assign(new URL(`../?${new URLSearchParams(query)}`, import.meta.url));
}

/**
 * A button for each task that has replies for this person to check.
 * @param {(name: string) => Promise<[string, number][]>} api
 */
export async function checkOffers(api) {
  const tasks = await api("checks").catch(() => []);
  return tasks.map(([task]) =>
    button(t(`Check new replies in ${task}`), null, () => go({ check: task })),
  );
}

/**
 * @param {string} name
 * @param {string} task
 * @param {() => boolean} hasUnsaved
 */
export function ownCorner(name, task, hasUnsaved) {
  const warning =
    "Some labels are not saved yet. They stay in this browser until you sign in again. Sign out?";
  return h(
    "span",
    { class: "ak-own" },
    h("span", { class: "ak-muted" }, name),
    button(t("Go to labelling"), null, () => go({ task })),
    signOutButton(() => !hasUnsaved() || confirm(t(warning))),
  );
}

/**
 * @param {HTMLElement} aside
 * @param {string} html The server renders it without HTML, images or links.
 */
export function showGuideline(aside, html) {
  const text = h("div", { class: "ak-formatted", dir: "auto" });
  text.innerHTML = html;
  const absent = h("p", { class: "ak-absent" }, t("This task has no guideline yet."));
  aside.setAttribute("aria-label", t("Guideline"));
  fill(aside, h("h2", {}, t("Guideline")), html ? text : absent);
}
