// @ts-check
// Sorting and searching the tables that a page has drawn whole.

const byText = new Intl.Collator(undefined, { numeric: true });

/** A cell's leading figure, as in "1,204", "-3.5% (…)" or "$0.02". A date is no figure.
 * @param {string} text */
function figureIn(text) {
  const found = /^[$<]*([-+]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?)(?![\d:-])/.exec(text);
  return found?.[1] ? Number(found[1].replaceAll(",", "")) : null;
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
  const [head, ...rows] = heading.closest("table")?.rows ?? [];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const text = (/** @type {HTMLTableRowElement} */ row) => {
    const cell = row.cells[heading.cellIndex];
    return cell?.querySelector("time")?.dateTime ?? cell?.textContent ?? "";
  };
  rows.sort((first, second) => {
    const [one, other] = [figureIn(text(first)), figureIn(text(second))];
    if (one === null && other === null) return sign * byText.compare(text(first), text(second));
    if (one === null || other === null) return one === null ? 1 : -1;
    return sign * (one - other);
  });
  for (const cell of head?.cells ?? []) cell.ariaSort = "none";
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  head?.after(...rows);
}

/** @param {Event} event */
function sortAt({ target }) {
  if (target instanceof HTMLTableCellElement && target.matches(".ak-table th[aria-sort]"))
    sortBy(target);
}

document.addEventListener("click", sortAt);
document.addEventListener("keydown", (event) => event.key === "Enter" && sortAt(event));
document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.matches(".ak-find"))) return;
  const words = target.value.toLowerCase().split(/\s+/);
  const [, ...rows] = target.parentElement?.querySelectorAll("tr") ?? [];
  for (const row of rows) {
    const text = [...row.cells]
      .map((cell) => cell.textContent)
      .join(" ")
      .toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
});

export function mount() {}
