"""Two people review a bot's replies on a form with a key, and its successor is tested."""

import json
import re

from playwright.sync_api import expect

from support.app import expect_saved, go_to
from support.bench import REACTION_MS
from support.forms import GOODS, KEYED_FORM, is_wrong, reference, replies
from support.widgets import choose, unfold, upload

DISPUTED = {
    "correct": 4,
    "problem": 9,
}  # the second reviewer finds fault with 4, and another with 9


def number_in(text):
    return GOODS.index(re.search(r"return (\w+)\?", text)[1])


def review(page, differs):
    root, keys = page.locator(".ak-workbench"), page.keyboard
    for _ in GOODS:
        expect(root).to_have_attribute("data-card", re.compile(r"\d"))
        card, number = root.get_attribute("data-card"), number_in(root.text_content())
        page.wait_for_timeout(0 if _ else REACTION_MS)
        if is_wrong(number):
            for key in (
                "2",
                "2",
                "ArrowUp",
                "1",
                "Enter",
                "4" if differs and number == DISPUTED["problem"] else "1",
                "Enter",
            ):
                keys.press(key)
            keys.type(reference(number))
            keys.press("Control+Enter")
        elif differs and number == DISPUTED["correct"]:
            keys.type("214\nSay more.")
            keys.press("Control+Enter")
        else:
            keys.type("11")
        expect(root).not_to_have_attribute("data-card", card)


def simulated_model(call):
    number = number_in(call.prompt)
    if call.model == "new-bot" and number in (0, 3):
        return "ANSWER: CANNOT BE DETERMINED"
    return reference(number) if is_wrong(number) else replies()[number]["response"]


def test_replies_are_reviewed_settled_frozen_and_the_next_bot_is_cut_by_a_finding(ak, app, server):
    server.answer = simulated_model
    ak.models(server.url, "one", "two", "three", "new-bot")
    ak("task", "add", "bot", "--form", ak.file("form.toml", KEYED_FORM))
    lead = app.join(ak.token("lead", "maintainer"))
    lead.get_by_role("button", name="Import items").click()
    logs = "".join(json.dumps({**row, "stratum": "web"}) + "\n" for row in replies())
    upload(lead, ak.file("logs.jsonl", logs))
    lead.get_by_role("button", name="Import", exact=True).click()
    lead.get_by_role("button", name="Draw a sample").click()
    lead.get_by_role("button", name="Draw 30 rows").click()
    expect(lead.locator(".ak-good").first).to_contain_text("30 rows")
    go_to(lead, "People")
    lead.get_by_label("Name", exact=True).fill("second")
    lead.get_by_role("button", name="Add", exact=True).click()
    token = lead.get_by_test_id("stCode").text_content().rpartition("/")[2]
    choose(lead, "Tasks to label", "bot")
    lead.get_by_role("button", name="Give these tasks").click()
    expect(lead.get_by_text("lead now labels bot.")).to_be_visible()

    second = app.workbench(token, app.visitor(locale="zh-CN"))
    expect(second.get_by_role("group", name="这条回复正确吗？")).to_be_visible()
    review(second, differs=True)
    expect(second.locator(".ak-saving")).to_have_text("已全部保存")
    go_to(lead, "Findings")
    lead.get_by_role("button", name="Label your rows").click()
    review(lead, differs=False)
    expect_saved(lead)
    lead.get_by_role("button", name="Back to the app").click()

    lead.get_by_role("button", name="Adjudicate").click()
    for left, answer in ((2, "yes"), (1, "invented a fact")):
        expect(lead.locator(".ak-progress")).to_contain_text(f"{left} disputed")
        lead.wait_for_timeout(REACTION_MS)
        lead.locator(".ak-asking .ak-said").get_by_role("button", name=answer).click()
    expect(lead.get_by_text("No row is disputed.")).to_be_visible()
    go_to(lead, "Agreement")
    expect(lead.get_by_role("row", name=re.compile("^where 10 100.0%"))).to_contain_text("passes")
    go_to(lead, "Findings")
    expect(lead.get_by_role("row", name=re.compile("^no 10 33.3%"))).to_be_visible()
    go_to(lead, "Vote")
    lead.get_by_role("button", name="Start the vote").click()
    expect(lead.get_by_text("Kept 30, contested 0")).to_be_visible()
    go_to(lead, "Freeze")
    unfold(lead, "The split into")
    lead.get_by_label("Share of rows to hold out").fill("0")
    lead.keyboard.press("Enter")
    expect(lead.get_by_role("row", name="web 30 0")).to_be_visible()
    lead.get_by_role("button", name="Freeze", exact=True).click()
    expect(lead.get_by_text("Froze version 1")).to_be_visible()
    go_to(lead, "Run")
    lead.get_by_role("button", name=re.compile("^Start")).click()
    expect(lead.get_by_text("new-bot").and_(lead.locator(".ak-notice"))).to_be_visible()
    go_to(lead, "Board")
    choose(lead, "Cut by a finding", "problem: invented a fact")
    expect(lead.get_by_text("Of the 10 rows where people answered problem")).to_contain_text(
        "new-bot gets 80.0%"
    )
    card = (ak.root / "datasets/bot/v1/README.md").read_text("utf-8")
    assert "1 annotator was also a maintainer" in card
