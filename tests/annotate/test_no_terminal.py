import re
import zipfile

from playwright.sync_api import expect

from support.app import add_task, go_to
from support.shell import sums
from support.widgets import choose, press, settled, upload


def press_and_see(page, name, then):
    press(page, name)
    expect(page.get_by_text(then).first).to_be_visible()
    settled(page)


def test_the_pages_lead_from_an_empty_project_to_a_board_and_an_export(ak, app, server):
    page = app.visitor()
    page.goto(
        next(
            found[0]
            for line in app.process.stdout
            if (found := re.search(r"http\S+/join/\S+", line))
        )
    )
    add_task(page, "t")
    choose(page, "Kind", "answer")
    press_and_see(page, "Add the task", "Added t.")
    press_and_see(page, "Import items", "This task has 0 items")
    upload(page, ak.file("log.jsonl", [{**row, "key": None} for row in sums(30)]))
    press_and_see(page, "Import", "Imported 30 items")
    press_and_see(page, "Draw a sample", "cannot show any difference")
    press_and_see(page, "Draw 30 rows", "The sample has 30 rows")

    go_to(page, "Files")
    choose(page, "Who made them", "simulated")
    labels = [(f"q{n}", who, 2 * n + (n == 1 and who == "z")) for n in range(30) for who in "xyz"]
    upload(page, ak.file("labels.csv", [("item", "annotator", "label"), *labels]))
    press_and_see(page, "Import these labels", "This would import 90 labels")
    press_and_see(page, "Yes, go ahead", "Imported 90 labels")
    press_and_see(page, "Settle the disputes that have a majority", "Resolved 1 row")

    go_to(page, "Models")
    choose(page, "Provider", "Your own server, in OpenAI's format")
    page.get_by_label("Its server's address").fill(server.url)
    for name in ("v1", "v2", "v3", "scored"):
        page.get_by_label("Model name").fill(name)
        press_and_see(page, "Add it, and try it", f"Saved {name}. It works")
    go_to(page, "Vote")
    press_and_see(page, "Start the vote", "Kept 30")
    go_to(page, "Home")
    press_and_see(page, "Go to the freeze", "30 rows are ready to freeze as version 1")
    press_and_see(page, "Freeze", "Froze version 1")
    go_to(page, "Home")
    press_and_see(page, "Run a model", "Start the run")
    press_and_see(page, "Start the run", "The run has ended")
    press_and_see(page, "See the board", "100.0%")

    go_to(page, "Versions")
    press_and_see(page, "Prepare the export", "Download")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    zipfile.ZipFile(download.value.path()).extractall(ak.folder / "copy")
    assert ak("verify", ak.folder / "copy")["dev_only"]
    assert ak("history", "--action", "froze")[0]["who"] == "first-maintainer"
