"""Each page and `status` with a million items and 200,000 simulated labels, beside a tenth of that."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import measured
from playwright.sync_api import expect, sync_playwright

from support.app import PAGES, App, launch
from support.shell import COMMAND, Workspace
from support.widgets import settled


def build(folder, items):
    ak, rows = Workspace(folder), items // 10
    ak("task", "add", "t", "--kind", "label", "--labels", "yes,no,maybe")
    ak(
        "import",
        "t",
        ak.file(
            "items.csv",
            [("id", "input", "stratum"), *((n, f"message {n}", n % 5) for n in range(items))],
        ),
    )
    ak("sample", "t", "-n", rows + rows // 10)
    ids = [each["item"] for each in ak("rows", "t")][:rows]
    labels = [
        (item, who, "maybe" if who == "y" and n % 20 == 0 else ("yes", "no")[n % 2])
        for n, item in enumerate(ids)
        for who in "xy"
    ]
    ak.labels(*labels, flags=("--source", "simulated"))
    ak.freeze(waive=("vote", "settled"))
    replies = [(item, model, "yes", True) for item in ids for model in "mn"]
    ak(
        "score",
        "t",
        "--replies",
        ak.file("replies.csv", [("id", "model", "reply", "simulated"), *replies]),
    )
    return ak


def timings(ak, browser):
    found = {
        "status": statistics.median(
            measured([*COMMAND, "-C", ak.root, "status", "t"])[0] for _ in range(5)
        )
    }
    with closing(App(ak.root, browser)) as app:
        page = app.join(ak.token("lead", "maintainer"))
        for title, path in PAGES.items():
            times = []
            for _ in range(2):
                started = time.perf_counter()
                page.goto(f"{app.url}/{path * (title != 'Home')}")
                expect(page.locator("h2.ak-heading")).to_contain_text(title)
                page.wait_for_selector("[data-test-script-state=notRunning]", timeout=300_000)
                settled(page)
                if title == "Adjudicate":
                    page.wait_for_selector(".ak-opinions")
                times.append(time.perf_counter() - started)
            found[title] = min(times)
        started = time.perf_counter()
        app.workbench(ak.token("simulated"))
        found["Workbench"] = time.perf_counter() - started
    return found


with tempfile.TemporaryDirectory() as scratch:
    projects = [build(Path(scratch, str(items)), items) for items in (100_000, 1_000_000)]
    with sync_playwright() as playwright:
        small, large = (timings(each, launch(playwright)) for each in projects)
for name in sorted(large, key=lambda name: -large[name] / small[name]):
    print(
        f"{name}: {small[name]:.2f} s and {large[name]:.2f} s, {large[name] / small[name]:.1f} times"
    )
