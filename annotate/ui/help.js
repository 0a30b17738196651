// The list of shortcuts.

import { button, h } from "./dom.js";
import { t } from "./language.js";
import { STEP_SHORTCUTS } from "./steps.js";
import { VIEWER_SHORTCUTS } from "./viewer.js";

export function helpDialog(shortcuts) {
  const rows = [...shortcuts, ...STEP_SHORTCUTS, ...VIEWER_SHORTCUTS].map(([key, what]) => h("tr", {}, h("th", {}, h("kbd", {}, key)), h("td", {}, t(what))));
  const dialog = h(
    "dialog",
    { "aria-label": t("Keyboard shortcuts") },
    h("h2", {}, t("Keyboard shortcuts")),
    h("table", {}, rows),
    button(t("Close"), "Esc", () => dialog.close(), { "aria-keyshortcuts": "Escape" }),
  );
  return dialog;
}
