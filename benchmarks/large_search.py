"""A search and a row's page among a million items, beside 100,000."""

import random
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import measured
from playwright.sync_api import expect, sync_playwright

from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import find_rows
from keyvalidation.rows.story import row_story
from support.app import App, launch
from support.shell import COMMAND, Workspace
from support.widgets import settled

SEARCHES = {
    "a rare word": "order77777",
    "a common word": "card",
    "two common words": "card late",
    "Chinese": "退款",
}
WORDS = "card late refund lost parcel broken invoice address 我要退款 包裹丢了".split()


def build(folder, count):
    ak, chance = Workspace(folder), random.Random(0)
    ak("task", "add", "t", "--kind", "label", "--labels", "yes,no")
    rows = ((n, " ".join([*chance.sample(WORDS, 3), f"order{n}x"])) for n in range(count))
    ak("import", "t", ak.file("items.csv", [("id", "input"), *rows]))
    ak("sample", "t", "-n", 1000)
    first = measured([*COMMAND, "-C", ak.root, "row", "find", "t", "card"])[0]
    print(f"{count:,} items: the first search, which builds the index, takes {first:.0f} s")
    return ak


def median_time(work, *arguments):
    def once():
        started = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(5))


def timings(ak, browser):
    found = {
        f"Finding {name}": median_time(find_rows, ak.project, "t", RowFilter(words))
        for name, words in SEARCHES.items()
    }
    found["Reading a row's story"] = median_time(row_story, ak.project, "t", "77777")
    with closing(App(ak.root, browser)) as app:
        page = app.join(ak.token("lead", "maintainer"))

        def load(address, text):
            page.goto(f"{app.url}/{address}")
            expect(page.get_by_test_id("stMain")).to_contain_text(text)
            settled(page)

        found["The page of a search"] = median_time(load, "rows?task=t&search=card", "order")
        found["The page of a row"] = median_time(load, "row?task=t&id=77777", "order77777")
    return found


with tempfile.TemporaryDirectory() as scratch:
    projects = [build(Path(scratch, str(count)), count) for count in (100_000, 1_000_000)]
    with sync_playwright() as playwright:
        small, large = (timings(each, launch(playwright)) for each in projects)
for name in small:
    print(
        f"{name}: {small[name]:.3f} s and {large[name]:.3f} s, {large[name] / small[name]:.1f} times"
    )
