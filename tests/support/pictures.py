"""The manual's pictures, from the demo and two tasks of simulated work. `make pictures` takes them."""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from support import forms
from support.app import App, go_to, launch, open_address, settled
from support.shell import Workspace, answerkey, sums


def take(page, name):
    settled(page)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)  # for charts to be drawn
    page.screenshot(path=Path(sys.argv[1], f"{name}.png"))


def router(folder, browser):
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
        for title in ("Agreement", "Board", "Rows", "Trend"):
            open_address(page, title, task="router")
            take(page, title.lower())


def bot(folder, browser):
    ak, rows = Workspace(folder), forms.replies()
    forms.form_task(
        ak,
        "rag",
        rows=[{**each, "response": each["response"].partition(" ")[2]} for each in rows],
        name="bot",
    )
    with closing(App(ak.root, browser)) as app:
        take(app.workbench(ak.token("simulated")), "form")
        cards = [(f"r{n}", who, forms.answers(n)) for n in range(30) for who in ("first", "second")]
        for item, _, given in cards:
            if "where" in given:
                start = rows[int(item[1:])]["response"].partition(" ")[2].index(forms.INVENTED)
                given["where"] = f'[{{"start": {start}, "end": {start + len(forms.INVENTED)}}}]'
        forms.give(ak, *cards, name="bot")
        page = app.join(ak.token("lead", "maintainer"))
        go_to(page, "Findings")
        take(page, "findings")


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
        for job in (router, bot, benchmark):
            job(Path(scratch, job.__name__), launch(playwright))
