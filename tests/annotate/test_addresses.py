"""A page's address holds its state, and nothing on a page outlives what it says."""

import re

from playwright.sync_api import expect

from keyvalidation.labeling.guidelines import current_guideline
from support.app import go_to, open_address
from support.shell import sums
from support.widgets import choose, open_tab, settled

RIGHT_UP_TO = {"best": 30, "middle": 20, "worst": 5}


def score(ak):
    replies = [
        {"id": f"q{n}", "model": name, "reply": f"ANSWER: {2 * n + (n >= right)}"}
        for name, right in RIGHT_UP_TO.items()
        for n in range(30)
    ]
    ak("score", "t", "--replies", ak.file("replies.jsonl", replies))


def there_and_back(page, row):
    settled(page)
    page.get_by_role("link", name=row, exact=True).click()
    expect(page.get_by_text(f"{row} is ")).to_be_visible()
    page.go_back()


def test_back_from_a_row_returns_to_the_same_pair_filter_and_tab(ak, app):
    ak.frozen(sums(30), "--heldout", 0)
    score(ak)
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Compare")
    expect(page).to_have_url(re.compile("model=best&against=middle"))
    choose(page, "Model", "worst")
    choose(page, "Against", "best")
    choose(page, "Beside", "middle")
    expect(page.get_by_text("Lost: 15")).to_be_visible()
    there_and_back(page, "q10")
    expect(page.get_by_text("Lost: 15")).to_be_visible()
    open_tab(page, "The size of the difference")
    expect(page.get_by_text("Right of the dashed line")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Right of the dashed line")).to_be_visible()

    go_to(page, "Replay")
    choose(page, "Model", "worst")
    choose(page, "Verdict", "wrong")
    page.get_by_role("button", name="Next").first.click()
    expect(page.get_by_text("Page 2").first).to_be_visible()
    there_and_back(page, "q9")
    expect(page.get_by_text("25 replies with these filters: 25 wrong.")).to_be_visible()
    expect(page.locator("mark")).to_have_count(5)


def test_a_link_keeps_its_version_and_one_step_back_leaves_a_page(ak, app):
    ak.frozen(sums(30), "--heldout", 0)
    score(ak)
    page = app.join(ak.token("lead", "maintainer"))
    page.get_by_role("button", name="Results").click()
    expect(page.get_by_text("t v1, 30 dev rows")).to_be_visible()
    sent = page.url
    page.go_back()
    expect(page.locator("h2.ak-heading")).to_contain_text("Home")
    drop = ak.file("drop.csv", [("item", "action", "reason"), ("q0", "drop", "A repeat.")])
    ak("resolve", "t", "--from", drop)
    ak.freeze("--heldout", 0)

    page.goto(sent)
    expect(page.get_by_text("t v1, 30 dev rows")).to_be_visible()
    page.get_by_role("button", name="Compare two").click()
    expect(page.get_by_text("on 30 rows")).to_be_visible()
    go_to(page, "Trend")
    go_to(page, "Replay")
    expect(page.get_by_text("90 replies")).to_be_visible()
    choose(page, "Version", "Version 2")
    go_to(page, "Board")
    expect(page.get_by_text("t v2, 29 dev rows")).to_be_visible()


def test_a_form_is_saved_after_its_own_user_has_revised_the_guideline(ak, app):
    ak("task", "add", "t", "--form", "reply")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Form")
    page.get_by_text("Question 1").click()
    page.get_by_label("What it asks").first.fill("Would you send this reply?")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your changes are not saved yet.")).to_be_visible()
    go_to(page, "Guideline")
    page.get_by_role("textbox", name="Guideline").fill("A new rule.")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The guideline is now version 2")).to_be_visible()
    go_to(page, "Form")
    page.get_by_role("button", name="Save the form").click()
    expect(page.get_by_text("The guideline is now version 3")).to_be_visible()
    expect(page.locator(".ak").get_by_text("Would you send this reply?")).to_be_visible()
    assert current_guideline(ak.project, "t").text == "A new rule."


def test_a_votes_banner_goes_once_its_counts_are_out_of_date(ak, app, server):
    rows = sums(4)
    rows[1]["key"] = "5"
    ak.task(rows, "--annotators", 0)
    ak.models(server.url, "a", "b", "c")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Vote")
    page.get_by_role("button", name="Start the vote").click()
    expect(banner := page.get_by_text("Kept 3, contested 1")).to_be_visible()
    open_address(page, "Vote")
    expect(banner).to_be_visible()
    ak(
        "resolve",
        "t",
        "--from",
        ak.file("fix.csv", [("item", "label", "reason"), ("q1", "2", "A slip.")]),
    )
    open_address(page, "Vote")
    expect(page.get_by_text("none waits for review")).to_be_visible()
    expect(banner).to_have_count(0)
