"""The manual's pictures, from the demo and other simulated work. `make pictures` takes them."""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from keyvalidation.demo.support_bot import logged_case
from support.app import App, go_to, launch, open_address
from support.shell import Workspace, answerkey, sums
from support.widgets import settled


def take(page, name):
    settled(page)
    page.mouse.move(1279, 0)
    page.wait_for_timeout(1500)  # for charts to be drawn
    page.screenshot(path=Path(sys.argv[1], f"{name}.png"))


def demo(folder, browser):
    links = answerkey("demo", folder, "--no-serve", "--json").json["links"]
    tokens = {name: link.rpartition("/")[2] for name, link in links.items()}
    with closing(App(folder, browser)) as app:
        take(page := app.workbench(tokens["annotator-1"]), "workbench")
        page.get_by_label("Task").select_option("receipts-to-key")
        if page.locator(".ak-sheet img").get_attribute("alt").endswith("document"):
            page.wait_for_timeout(500)
            page.get_by_role("button", name="Skip").click()
        page.get_by_role("button", name="Type the fields").click()
        take(page, "receipt")
        page = app.join(tokens["maintainer"])
        expect(page.locator("h2.ak-heading")).to_contain_text("Home")
        take(page, "home")
        for task, titles in (
            ("router", ("Agreement", "Board", "Rows", "Trend", "Freeze")),
            ("support-bot", ("Adjudicate", "Findings", "Compare")),
        ):
            for title in titles:
                open_address(page, title, task=task)
                take(page, title.lower())


def start(folder, browser):
    ak = Workspace(folder)
    logs = ak.file("simulated-logs.jsonl", [logged_case(each).row for each in range(60)])
    with closing(App(ak.root, browser)) as app:
        page = app.join(ak.token("lead", "maintainer"))
        page.locator("input[type=file]").set_input_files(logs)
        expect(page.get_by_role("button", name="Start, and get")).to_be_enabled()
        take(page, "start")


def benchmark(folder, browser):
    ak, rows = Workspace(folder), sums(60, 10)
    replies = [
        {"id": each["id"], "model": model, "reply": f"ANSWER: {each['key']}", "simulated": True}
        for each in rows
        for model in "abc"
    ]
    for each in rows[7::20]:
        each["key"] = str(int(each["key"]) + 10)
    recorded = ("--models", "a,b,c", "--replies", ak.file("replies.jsonl", replies))
    ak("check-keys", ak.file("sums.jsonl", rows), *recorded, "--out", folder / "checked.jsonl")
    with closing(App(ak.root, browser)) as app:
        page = app.join(ak.token("lead", "maintainer"))
        go_to(page, "Check keys")
        take(page, "check-keys")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        for job in (demo, start, benchmark):
            job(Path(scratch, job.__name__), launch(playwright))
