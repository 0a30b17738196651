"""An automated check of accessibility, by axe-core."""

from pathlib import Path

import pytest

_AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
# Streamlit's own widgets are not ours to mend. All that we draw is within an "ak-" class.
_FIND = """async () => {
  const isOurs = (element) => !document.querySelector('[data-testid="stApp"]')
    || element.closest('[class^="ak-"], [class*=" ak-"]');
  const { violations } = await axe.run(document, { resultTypes: ["violations"], elementRef: true });
  return violations.flatMap(({ id, nodes }) => nodes
    .filter((node) => ["serious", "critical"].includes(node.impact) && isOurs(node.element))
    .map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
}"""


def serious_faults(page):
    if not _AXE.exists():
        pytest.skip("Install axe-core, with `make node_modules/installed`.")
    page.evaluate(_AXE.read_text("utf-8"))
    return page.evaluate(_FIND)
