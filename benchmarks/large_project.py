"""Each page with a million items, 200,000 simulated labels and two runs on 80,000 rows, beside 0.2.0.

Usage: python benchmarks/large_project.py [FOLDER]

The release builds the project, and today's code opens a copy. Building takes ten minutes, and is
kept in FOLDER if one is named. A time runs from the request in Chromium until the page's run has
ended. The first load is the first since the server started, and the later one is the better of
the next two. No search has been made before.
"""

import random
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import HERE
from playwright.sync_api import sync_playwright
from releases import RELEASED, Installation, released_code

from support.app import PAGES, App, launch
from support.widgets import settled

ITEMS, ROWS = 1_000_000, 100_000
WORDS = "card late refund lost parcel broken invoice address 我要退款 包裹丢了".split()
ADDRESSES = {title: path * (title != "Home") for title, path in PAGES.items() if path != "new"} | {
    "Rows, searched for a rare word": "rows?task=t&search=order777777x",
    "Rows, searched for a common word": "rows?task=t&search=card",
}


def build(own):
    chance = random.Random(0)
    items = (
        {"id": n, "input": " ".join([*chance.sample(WORDS, 3), f"order{n}x"]), "stratum": n % 5}
        for n in range(ITEMS)
    )
    own.run("task", "add", "t", "--kind", "label", "--labels", "yes,no,maybe")
    own.run("import", "t", own.file("items.jsonl", items))
    own.run("sample", "t", "-n", ROWS + ROWS // 10)
    ids = [each["item"] for each in own.run("rows", "t")][:ROWS]
    labels = (
        {"item": item, "annotator": who, "label": ("yes", "no")[n % 2]}
        | ({"label": "maybe"} if who == "y" and n % 20 == 0 else {})
        for n, item in enumerate(ids)
        for who in "xy"
    )
    own.run("labels", "import", "t", own.file("labels.jsonl", labels), "--source", "simulated")
    own.run("freeze", "t", "--waive", "vote", "--waive", "settled", "--reason", "timing")
    replies = (
        {"id": item, "model": model, "reply": chance.choice(["yes", "no"]), "simulated": True}
        for item in ids
        for model in "mn"
    )
    own.run("score", "t", "--replies", own.file("replies.jsonl", replies))


def load(page, address):
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("h2.ak-heading")
    page.wait_for_selector("[data-test-script-state=notRunning]", timeout=300_000)
    seconds = time.perf_counter() - started
    settled(page)
    assert not page.get_by_test_id("stException").count(), address
    return seconds


def timings(own, browser):
    own.run("board", "t")  # after an upgrade, this scores the replies again, once
    link = own.run("people", "add", "simulated-lead", "--role", "maintainer")["link"]
    with closing(App(own.root, browser, environment=own.environment)) as app:
        page = app.join(link.rpartition("/")[2])
        load(page, f"{app.url}/people")  # so that no page pays for what all of them load
        for title, address in ADDRESSES.items():
            first, *later = (load(page, f"{app.url}/{address}") for _ in range(3))
            yield title, (first, min(later))


def main(kept, scratch):
    if not (kept / "built").exists():
        build(Installation(RELEASED, released_code(), kept))
        (kept / "built").touch()
    found = []
    for name, code in ((RELEASED, released_code()), ("Now", HERE.parent)):
        shutil.copytree(kept / "project", scratch / name / "project")
        with sync_playwright() as playwright:
            found.append(
                dict(timings(Installation(name, code, scratch / name), launch(playwright)))
            )
    before, now = found
    print(f"| | First load: {RELEASED}, now | Later: {RELEASED}, now |\n|---|---|---|")
    for title in sorted(before, key=before.get, reverse=True):
        pairs = zip(before[title], now[title], strict=True)
        cells = (
            f"{was:.2f} s, {then:.2f} s: {was / then:.1f} times as fast" for was, then in pairs
        )
        print(f"| {title} | {' | '.join(cells)} |")


with tempfile.TemporaryDirectory() as folder:
    main(Path(sys.argv[1] if sys.argv[1:] else folder).absolute(), Path(folder))
