// @ts-check
// Where a person's unsaved work is kept in the browser. A maintainer who labels has labels and
// decisions waiting at once, and each has its own place, since they go to different routes.

/** @param {string} person */
export function storesOf(person) {
  const labels = {
    waiting: `answerkey:${person}:`,
    refused: `answerkey-refused:${person}:`,
    drafts: `answerkey-draft:${person}:`,
  };
  const decisions = {
    waiting: `answerkey-desk:${person}:`,
    refused: `answerkey-desk-refused:${person}:`,
    drafts: `answerkey-desk-draft:${person}:`,
  };
  // A browser may still hold a desk's work among the labels, where release 0.2.0 kept it.
  move("localStorage", labels.waiting, decisions.waiting, (_, entry) => entry.save.route);
  move("localStorage", labels.refused, decisions.refused, (_, refusal) => refusal.route);
  move("sessionStorage", labels.drafts, decisions.drafts, (name) => !name.startsWith("["));
  return { labels, decisions };
}

/**
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} from
 * @param {string} to
 * @param {(name: string, record: any) => unknown} belongs
 */
function move(area, from, to, belongs) {
  try {
    const storage = window[area];
    for (const key of Object.keys(storage).filter((each) => each.startsWith(from))) {
      const [name, json] = [key.slice(from.length), storage.getItem(key)];
      if (!json || !belongs(name, JSON.parse(json))) continue;
      storage.setItem(to + name, json);
      storage.removeItem(key);
    }
  } catch {
    // Storage is full or forbidden. What could not be moved stays where it is.
  }
}
