// @ts-check
// What fingers, a mouse and a trackpad do to a picture: drag, pinch, swipe and tap twice.

/**
 * @typedef {{ x: number, y: number }} Point In the window.
 *
 * @typedef {object} Target
 * @property {(right: number, down: number) => void} drag
 * @property {(factor: number, around: Point) => void} pinch
 * @property {(step: 1 | -1) => void} swipe 1 is to the left, which leads to the next page.
 * @property {(at: Point) => void} tapTwice
 */

const SWIPE_PIXELS = 60;
const TAP_PIXELS = 10;
const SECOND_TAP_MS = 350;
const WHEEL_PIXELS = 200; // that double the size

/** @type {(element: HTMLElement, target: Target) => void} */
export function followGestures(element, target) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  /** @type {Point | null} Where a lone pointer went down. */
  let start = null;
  let tappedAt = -Infinity;

  element.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  // Otherwise a quick drag ends in an unseen fling, and the next tap only stops that.
  element.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  element.addEventListener("pointerdown", (event) => {
    const isOnScrollbar = event.target === element && event.offsetX >= element.clientWidth;
    if (event.button || isOnScrollbar) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    start = pointers.size === 1 ? pointOf(event) : null;
  });
  element.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!before) return;
    const other = [...pointers.values()].find((each) => each !== before);
    pointers.set(event.pointerId, now);
    target.drag((now.x - before.x) / pointers.size, (now.y - before.y) / pointers.size);
    if (!other || !distance(before, other)) return;
    const middle = { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 };
    target.pinch(distance(now, other) / distance(before, other), middle);
  });
  element.addEventListener("pointerup", (event) => {
    const end = pointOf(event);
    if (!pointers.delete(event.pointerId) || !start) return;
    const [across, down] = [end.x - start.x, end.y - start.y];
    if (Math.abs(across) > Math.max(SWIPE_PIXELS, 2 * Math.abs(down))) {
      target.swipe(across < 0 ? 1 : -1);
    } else if (distance(start, end) < TAP_PIXELS) {
      const isSecond = event.timeStamp - tappedAt < SECOND_TAP_MS;
      tappedAt = isSecond ? -Infinity : event.timeStamp;
      if (isSecond) target.tapTwice(end);
    }
  });
  element.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
  const onWheel = (/** @type {WheelEvent} */ event) => {
    if (!event.ctrlKey) return; // which is also how a trackpad's pinch arrives
    event.preventDefault();
    target.pinch(2 ** (-event.deltaY / WHEEL_PIXELS), pointOf(event));
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {MouseEvent} event */
function pointOf({ clientX, clientY }) {
  return { x: clientX, y: clientY };
}

/** @type {(one: Point, other: Point) => number} */
function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}
