// @ts-check
// The figures in a maintainer's pages: a click opens one in the viewer, and one that fails says so.

import { h } from "./dom.js";
import { listen } from "./keys.js";
import { viewCommandFor } from "./modes.js";
import { Viewer } from "./viewer.js";

const FIGURE = "a.ak-figure";
const viewer = new Viewer({ close: () => dialog.close() });
const dialog = h("dialog", { class: "ak-lightbox", "aria-label": "Picture" }, viewer.element);
dialog.addEventListener("close", () => dialog.open || dialog.remove());

listen(dialog, (/** @type {string} */ key, /** @type {KeyboardEvent} */ event) => {
  const command = viewCommandFor(key, event);
  if (command) viewer.obey(command);
  return Boolean(command);
});

/** @type {(image: EventTarget | null) => void} */
function sayIfFailed(image) {
  if (!(image instanceof HTMLImageElement && image.complete)) return;
  const figure = image.closest(FIGURE);
  if (!(figure instanceof HTMLElement)) return;
  const hasFailed = !image.naturalWidth;
  figure.dataset.pages ??= figure.dataset.caption;
  figure.dataset.state = hasFailed ? "failed" : "ready";
  figure.dataset.caption = hasFailed ? "The picture did not load. Try again" : figure.dataset.pages;
}

/** @param {MouseEvent} event */
function open(event) {
  const figure = event.target instanceof Element && event.target.closest(FIGURE);
  if (!(figure instanceof HTMLElement) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const image = figure.querySelector("img");
  if (figure.dataset.state === "failed") return image?.setAttribute("src", image.src);
  const beside = figure.closest(".ak-raw, td")?.querySelectorAll(FIGURE) ?? [figure];
  const described = (/** @type {Element} */ each) => each.getAttribute("data-attachment") ?? "";
  const attachments = [...new Set([...beside].map(described))].map((each) => JSON.parse(each));
  document.body.append(dialog);
  dialog.showModal();
  viewer.show(attachments, JSON.parse(described(figure)), true);
}

document.addEventListener("click", open);
for (const name of ["load", "error"])
  document.addEventListener(name, ({ target }) => sayIfFailed(target), true);

export function mount() {
  for (const image of document.querySelectorAll(`${FIGURE} img`)) sayIfFailed(image);
}
