"""A test that could show nothing does not say "no sign". The provider is simulated."""

import openpyxl
import pytest
from playwright.sync_api import expect

from keyvalidation.contamination.probing import Probe, probe_model
from keyvalidation.content.types import question_text
from keyvalidation.datasets.versions import open_version
from keyvalidation.grounding.rows import Recipe, generate
from keyvalidation.inference.sweep import Stopped
from keyvalidation.reports.scores.contamination import probe_ending
from support.app import go_to
from support.model_server import error, reply
from support.shell import read_lines
from support.widgets import choose

USELESS = {
    "cut off": lambda call: reply(call, "Let me think about", "length"),
    "cut off in thought": lambda call: reply(call, "<think>" + "Hmm, well. " * 200, "length"),
    "filtered": lambda call: reply(call, "No.", "content_filter"),
    "stock reply": lambda call: "That is against my guidelines, so I will pass on this one.",
    "refused": lambda call: "I'm sorry, but I can't reproduce text from a test set.",
}


@pytest.fixture
def rows(ak, server):
    ak.models(server.url, "m", extra="retries = 0")
    return read_lines(ak.frozen(list(generate(Recipe(1), 12))) / "dev.jsonl")


@pytest.mark.parametrize("sort", USELESS)
def test_replies_that_show_nothing_test_nothing(ak, server, rows, sort):
    server.answer = USELESS[sort]
    found = ak("contamination", "t", "--model", "m", "--fail-if-flagged", code=1)
    assert {each["rows"] for each in found["findings"] if each["subject"] == "m"} == {0}
    assert "could not show enough: m (continuation)" in found["sentence"]
    printed = ak.run("contamination", "t").out
    assert not [line for line in printed.splitlines() if " m " in line and "no sign" in line]
    assert "Only a search of a corpus can flag" in printed and not found["heldout_tested"]


def test_a_flag_a_failure_and_a_stop_end_differently(ak, server, rows):
    def recites(call):
        start = call.prompt.rpartition("\n\n")[2] if "Continue it" in call.prompt else "\0"
        texts = (question_text(row["item"]) for row in rows)
        return next((text for text in texts if start in text), "ANSWER: 1")

    def stop(progress):
        raise Stopped

    def ending(answer, watch=None):
        server.answer = answer
        found = probe_ending(
            probe_model(ak.project, open_version(ak.project, "t"), Probe("m"), watch)
        )
        return found.state, found.sentence.split(".")[0].split(":")[0]

    assert ending(lambda call: error(401)) == ("failed", "The test is incomplete")
    assert ending(recites, stop) == ("warning", "The test was stopped before its end")
    assert ending(recites) == ("warning", "Flagged for contamination")


def test_every_row_of_every_sheet_of_a_workbook_is_searched(ak, rows):
    book = openpyxl.Workbook()
    sheets = [book.active, book.create_sheet("second"), book.create_sheet("hidden")]
    sheets[2].sheet_state = "hidden"
    for sheet, row in zip(sheets, rows, strict=False):
        sheet.append([row["item"]["context"]])
        sheet.append(["something else"])
    book.save(path := ak.folder / "tuning.xlsx")
    found = ak("contamination", "t", "--corpus", path)
    assert {row["id"] for row in rows[:3]} <= set(found["flagged"]) and found["heldout_tested"]
    assert "not a readable .xlsx" in ak.refuses(
        "contamination", "t", "--corpus", ak.file("x.xlsx", "no")
    )


def test_the_page_is_not_green_for_a_model_that_was_cut_off(ak, app, server, rows):
    server.answer = USELESS["cut off"]
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Contamination")
    choose(page, "A model to test", "m")
    page.get_by_role("button", name="Test the model").click()
    expect(page.locator(".ak-warning")).to_contain_text("Nothing could be tested")
    expect(page.locator(".ak-good")).to_have_count(0)
