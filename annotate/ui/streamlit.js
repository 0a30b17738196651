// @ts-check
// Living inside Streamlit's page.

/**
 * When its socket closes, Streamlit opens a modal dialog that makes the rest of the page inert.
 * The workbench and the desks report an outage themselves, and go on working through one.
 * @param {HTMLElement} element
 */
export function dismissDialogsOver(element) {
  // Streamlit's dialogs are React Aria's, which spare an element that is marked so.
  element.setAttribute("data-react-aria-top-layer", "true");
  const dismiss = () => {
    const close = document.querySelector('[data-testid="stDialog"] [aria-label="Close"]');
    if (element.isConnected && close instanceof HTMLElement) close.click();
  };
  new MutationObserver(dismiss).observe(document.body, { childList: true });
  setTimeout(dismiss); // one may be open already, such as "Page not found"
}

/**
 * Tell the style sheet how far down the page an element starts, so that it can fill the rest.
 * @param {HTMLElement} element
 */
export function fillWindow(element) {
  const measure = () => {
    const page = element.closest('[data-testid="stMain"]');
    const top = page && element.getBoundingClientRect().top + page.scrollTop;
    if (top) element.style.setProperty("--top", `${Math.round(top)}px`);
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(measure));
  observer.observe(element);
  const blocks = document.querySelector('[data-testid="stMainBlockContainer"]');
  if (blocks) observer.observe(blocks);
}

/** Whether someone is choosing from one of Streamlit's lists, such as the tasks in the sidebar. */
export function isChoosingElsewhere() {
  const active = document.activeElement;
  return Boolean(active?.matches('input[aria-expanded="true"]') && !active.closest(".ak"));
}
