"""Review goes through every contested criterion of a form, a row's together."""

from playwright.sync_api import expect

from keyvalidation.validation.challenges import challenge_keys
from support.criteria import cast, logs, review
from support.forms import form_task, give

CORRECTION = "It can be returned within thirty days, with its receipt. " * 12 + "The end."


def contested_on_both(studio, server):
    """People fault two rows on both criteria, and the voters find nothing wrong."""
    ak, task = studio.ak, studio.name("form")
    cast(ak, server)
    form_task(ak, "rag", logs(2, start=1), name=task)
    said = {"correct": "no", "grounded": "no", "where": "[]", "problem": "refused"}
    said["reference"] = CORRECTION
    give(ak, *[(row, who, said) for row in ("r1", "r2") for who in "xy"], name=task)
    ak("vote", task, "--models", "one,two,three")
    page, _ = studio.person("maintainer", viewport={"width": 1366, "height": 768})
    return studio.desk(task, "review", page=page)


def test_review_is_not_finished_until_every_criterion_is_decided(studio, server):
    desk = contested_on_both(studio, server)
    expect(desk.count).to_have_text("4 contested labels left")
    for vote in desk.page.locator(".ak-vote button").all():
        expect(vote).to_be_in_viewport(ratio=1)
    note = desk.page.locator(".ak-opinion .ak-text", has_text="The end.").first
    assert note.evaluate("(each) => each.scrollHeight <= each.clientHeight")
    for entry in ("r1 · correct", "r1 · grounded", "r2 · correct"):
        desk.expect_item(entry)
        desk.press("k")
    expect(desk.status).to_contain_text("Kept r2 · correct")
    desk.reload().expect_item("r2 · grounded")
    desk.press("z")
    desk.expect_item("r2 · correct")
    expect(desk.count).to_have_text("2 contested labels left")
    desk.press("1", "1")
    expect(desk.root).to_contain_text("No row is contested.")
    assert desk.ak("status", desk.task)["contested"] == 0


def test_a_dropped_row_takes_its_other_criteria_along_and_an_undo_brings_them_back(studio):
    form_task(studio.ak, "rag", rows := logs(2, start=1), name=(task := studio.name("form")))
    review(studio.ak, rows, ("correct", "grounded"), name=task)
    challenge_keys(studio.ak.project, task, {"r1": "Look again.", "r2": "Look again."})
    desk = studio.desk(task, "review")
    desk.press("d")
    desk.expect_item("r2 · correct")
    expect(desk.status).to_contain_text("Dropped")
    expect(desk.reload().count).to_have_text("2 contested labels left")
    desk.press("z")
    expect(desk.count).to_have_text("4 contested labels left")
