// @ts-check
// Scrolling the item by keyboard, which the browser does only when the item has the focus.

const LINE_PIXELS = 48;
const PAGE_SHARE = 0.85; // the last lines stay in view

/**
 * On a card with two panes, the keys scroll what is judged. They scroll the evidence with Shift, or
 * if what is judged is all in sight. A pane that has the focus comes first.
 * @param {HTMLElement} item
 * @param {string} key In lower case.
 * @param {boolean} shift
 */
export function scrollByKey(item, key, shift) {
  const focused = document.activeElement?.closest(".ak-pane");
  const [reply, evidence] = [".ak-reply", ".ak-evidence"].map((name) => item.querySelector(name));
  const scrolls = (/** @type {Element | null | undefined} */ pane) =>
    pane && pane.scrollHeight > pane.clientHeight + 1;
  const panes = shift && key !== " " ? [evidence] : [focused, reply, evidence];
  const element = panes.find(scrolls) ?? item;
  const page = element.clientHeight * PAGE_SHARE;
  /** @type {Record<string, number>} */
  const distances = {
    arrowdown: LINE_PIXELS,
    arrowup: -LINE_PIXELS,
    pagedown: page,
    pageup: -page,
    " ": shift ? -page : page,
    end: element.scrollHeight,
    home: -element.scrollHeight,
  };
  element.scrollBy({ top: distances[key] ?? 0, behavior: "instant" });
  element.dispatchEvent(new Event("scroll")); // the browser's own comes a frame later
}

/**
 * Scroll a part of the item into sight, with the end of what comes before it.
 * @param {Range | HTMLElement} target
 */
export function reveal(target) {
  const parent = (target instanceof Range ? target.startContainer : target).parentElement;
  parent?.closest("details")?.setAttribute("open", "");
  const pane = parent?.closest(".ak-pane, .ak-panels");
  if (!pane) return;
  const [place, view] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (place.top >= view.top && place.bottom <= view.bottom) return;
  const above = Math.min(Math.max(view.height - place.height, 0), view.height / 3);
  pane.scrollTop += place.top - view.top - above;
}
