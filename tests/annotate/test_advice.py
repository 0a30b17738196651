"""A page gives each fix in terms of its own controls."""

import re

from playwright.sync_api import expect

from support.app import PAGES, go_to, open_address
from support.shell import sums
from support.widgets import choose, settled, upload


def test_no_page_names_a_flag_when_it_is_empty_or_refuses(ak, app):
    ak.task(sums(5), "--annotators", 0)
    page = app.join(ak.token("lead", "maintainer"))
    seen = []

    def look(said=None):
        if said:
            expect(page.get_by_test_id("stMain")).to_contain_text(said)
        settled(page)
        seen.append(page.get_by_test_id("stMain").inner_text())

    for title in PAGES:
        open_address(page, title)
        look()
    go_to(page, "Freeze")
    look("or waive it and give a reason")
    expect(page.get_by_role("button", name="Freeze", exact=True)).to_be_disabled()
    go_to(page, "Import")
    turkish = "input;key\nSiparişim nerede? Henüz gelmedi;1,250\nKargo;2\nİade;3\n"
    upload(page, ak.file("turkish.csv", turkish.encode("cp1254")))
    look("was read as cp1254")
    page.get_by_role("button", name="Import", exact=True).click()
    look("tick “Leave out bad rows”")
    ak.freeze()
    ak("rows", "t", "--heldout")
    go_to(page, "Run")
    expect(page.get_by_role("button", name="Start the run")).to_be_disabled()
    choose(page, "Rows", re.compile("heldout"))
    replies = [{"id": f"q{n}", "model": "m", "reply": "1"} for n in range(5)]
    upload(page, ak.file("replies.jsonl", replies))
    page.get_by_role("button", name="Score these replies").click()
    look("To use them again, give a reason.")
    assert [text for text in seen if re.search(r"--[a-z]|`answerkey ", text)] == []
