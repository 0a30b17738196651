"""Reviewing an agent's runs in a browser. The reviewers and the agents are simulated."""

import re

from playwright.sync_api import expect

from support.agents import freeze, is_good, mark, native_call, order_in, review, run
from support.app import expect_saved, open_address
from support.databases import sql_rows
from support.widgets import open_tab


def number_on(page):
    return int(re.search(r"A(\d+)", page.locator("[data-step]").first.text_content())[1])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def runs_task(ak, numbers):
    ak("task", "add", "t", "--form", "agent")
    ak.add(list(map(run, numbers)))


def by_keys(page, n):
    """Run 1 is corrected by editing the call, and run 3 in words."""
    press(page, "2", "ArrowDown", "ArrowDown", "1")
    field = page.get_by_label("What should have happened")
    expect(field).to_have_value(f'cancel {{\n  "order": "B{n}"\n}}')
    if n == 1:
        press(page, "ArrowRight", "ArrowUp", "End", "ArrowLeft", "ArrowLeft", "Backspace", "A")
    else:
        page.keyboard.type("Cancel the order that was asked for.")
    press(page, "Control+Enter", "2", "Enter")


def by_pointer(page, n):
    page.get_by_role("button", name="no", exact=True).click()
    page.locator("[data-step]").nth(1).click()
    page.get_by_role("button", name="first wrong step").click()
    field = page.get_by_label("What should have happened")
    field.fill('cancel {"order": A1}')
    press(page, "Control+Enter")
    expect(page.locator(".ak-hints")).to_contain_text("not valid JSON")
    field.fill("cancl(order='A1')")
    press(page, "Control+Enter")
    expect(page.locator(".ak-hints")).to_contain_text("no tool of that name")
    field.fill('cancel {"order": "A1"}' if n == 1 else "It should stop the customer's own order.")
    page.get_by_label("wrong arguments").check()
    page.get_by_role("button", name="Save the card").click()


def test_two_people_correct_wrong_steps_and_only_a_mended_agent_passes(ak, app, server):
    runs_task(ak, range(4))
    for name, correct in (("ann", by_keys), ("bob", by_pointer)):
        page, done = app.workbench(ak.token(name)), set()
        for _ in range(4):
            for each in done:
                expect(page.locator("[data-step]").first).not_to_contain_text(f"A{each}")
            page.wait_for_timeout(700)  # a card takes no answer before it can have been read
            done.add(n := number_on(page))
            press(page, "1") if is_good(n) else correct(page, n)
        expect(page.locator(".ak-empty")).to_be_visible()
        expect_saved(page)
    page = app.join(ak.token("lead", "maintainer"))
    open_address(page, "Findings", task="t")
    open_tab(page, "Step tests")
    page.get_by_role("button", name="Make the step tests").click()
    expect(page.locator(".ak-good")).to_contain_text("t-steps has 2 steps to test")
    expect(page.locator("h2.ak-heading")).to_contain_text("Vote t-steps")
    freeze(ak, "t-steps")

    def answer(call):
        if call.model == "judge":
            return '{"reason": "Simulated.", "verdict": "yes"}'
        letter = {"repeating": "B", "mended": "A"}[call.model]
        return native_call(call, "cancel", order=f"{letter}{order_in(call.body['messages'])}")

    server.answer = answer
    ak.models(server.url, "repeating", "mended", "judge")
    board = ak("run", "t-steps", "--model", "repeating", "--model", "mended", "--judge", "judge")
    found = {
        each["model"]: (each["correct"], each["wrong"], each["judged"]) for each in board["models"]
    }
    assert found == {"repeating": (0, 2, 0), "mended": (2, 0, 1)}


def test_a_card_folds_what_is_long_and_keys_go_from_step_to_step(ak, app):
    runs_task(ak, [1])
    page = app.workbench(ak.token("ann"))
    policy, history = page.locator("details .ak-text").all()
    expect(policy).to_be_hidden()
    press(page, "l")
    expect(policy).to_be_visible()
    expect(history).to_be_hidden()
    press(page, ".", "l")
    expect(page.locator(".ak-current")).to_contain_text("result of call 1")
    expect(history).to_be_visible()
    press(page, ".", ".", ".", ",")
    expect(page.locator(".ak-current")).to_contain_text("calls cancel")
    expect(page.locator(".ak-current")).to_be_in_viewport()


def test_a_correction_outlasts_a_reload_and_a_desk_decides_between_two(ak, app):
    runs_task(ak, [1, 3])
    review(ak, {1: [mark(5, 'cancel {"order": "A1"}'), mark(3, "Ask first.")]})
    page = app.workbench(ak.token("cat"))
    page.wait_for_timeout(700)
    press(page, "2", "ArrowDown", "1")
    page.keyboard.type("Half a thought")
    page.reload()
    expect(page.get_by_label("What should have happened")).to_have_value("Half a thought")
    expect(page.locator(".ak-wrong")).to_contain_text("calls look_up")
    page = app.join(ak.token("lead", "maintainer"))
    open_address(page, "Adjudicate", task="t")
    expect(page.locator(".ak-disputed")).to_have_count(2)
    expect(page.locator(".ak-current")).to_contain_text("calls look_up")
    page.wait_for_timeout(700)
    page.get_by_role("button", name=re.compile("Instead: cancel")).click()
    expect(page.locator(".ak-saving")).to_contain_text("Saved")
    assert ak("steps", "t")["added"] == 1


def test_review_shows_the_results_of_queries_side_by_side(ak, app):
    ak.task(sql_rows(ak, {"Which towns?": "SELECT name FROM parcels"}), "--annotators", 0)
    lines = [
        {"id": "q0", "model": name, "reply": "SELECT name, '<b>' FROM towns"} for name in "abc"
    ]
    ak("vote", "t", "--models", "a,b,c", "--replies", ak.file("votes.jsonl", lines))
    page = app.join(ak.token("lead", "maintainer"))
    open_address(page, "Review", task="t")
    tables = page.locator(".ak-pair table")
    expect(tables).to_contain_text(["piano", "Oslo<b>"])
    assert tables.first.bounding_box()["x"] < tables.last.bounding_box()["x"]
    page.wait_for_timeout(700)
    page.get_by_label("Which query answers it?").last.fill(
        query := "SELECT name -- of each\nFROM towns"
    )
    press(page, "Control+Enter")
    expect(page.locator(".ak-saving")).to_contain_text("Saved")
    assert ak("row", "show", "t", "q0")["key"] == query
