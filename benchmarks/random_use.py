"""Random keys, clicks, typing, reloads and outages, checked against what the person meant.

Usage: python benchmarks/random_use.py [ACTIONS [SEED]]. ANSWERKEY_BROWSER=firefox runs it there.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import harness  # noqa: F401
from playwright.sync_api import sync_playwright

from support.app import BROWSER, App, launch
from support.bench import Studio
from support.random_annotator import RandomAnnotator
from support.random_maintainer import RandomMaintainer
from support.random_reviewer import RandomReviewer
from support.shell import Workspace


def main(actions=6000, seed=1):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        ak, browser = Workspace(Path(folder)), launch(playwright)
        with closing(App(ak.root, browser)) as app:
            person = RandomAnnotator(studio := Studio(ak, app), seed, actions)
            labels = person.check()
            reviewer = RandomReviewer(studio, seed, actions // 4)
            cards = reviewer.check()
            maintainer = RandomMaintainer(studio, seed, actions // 6)
            acts = maintainer.check()
            assert app.script_errors == [], app.script_errors
        print(f"{BROWSER} {browser.version}, seed {seed}: {actions:,} simulated actions.")
    print(f"The export equals the model on all {labels:,} items.")
    print(f"After {actions // 4:,} more on a form, it does on all {cards:,} cards.")
    print(
        f"After {actions // 6:,} by a maintainer who labels, the record does on all {acts:,} rows."
    )
    print(", ".join(f"{name} {count:,}" for name, count in sorted(person.counts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
