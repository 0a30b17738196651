"""Choosing and improving a simulated judge, in a browser."""

import os
from contextlib import closing

from playwright.sync_api import expect

from support.app import App, go_to
from support.criteria import INVENTED
from support.tuning import RULE, judged_task, says
from support.widgets import choose, press, settled, unfold

MARKUP = "so *sure* ![x](/leak) <b>"
# As on a busy server, the next click can stop a run before its callbacks have been called.
LATE_CALLBACKS = """
import time
from streamlit.runtime.state.session_state import SessionState

call = SessionState._call_callbacks
SessionState._call_callbacks = lambda *given, **named: time.sleep(1) or call(*given, **named)
"""


def test_a_judge_is_chosen_mended_by_hand_and_kept(ak, app, server):
    judged_task(ak, server, "random")
    working = server.answer
    server.answer = lambda call: says("yes", MARKUP) if call.model == "random" else working(call)
    ak("judge", "t", "--models", "random")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Judges")
    expect(page.get_by_text("Faults caught: 4 of 20")).to_be_visible()
    page.locator(".ak-figures").get_by_role("link", name="16", exact=True).click()
    expect(page.locator(".ak-listing tr")).to_have_count(1 + 16)
    page.go_back()
    choose(page, "Judge", "random")
    expect(page.get_by_text("random does not beat guessing.")).to_be_visible()
    press(page, "Improve this judge")
    expect(page.get_by_text(MARKUP)).to_be_visible()
    page.get_by_role("button", name="Back to the judges").click()
    choose(page, "Judge", "arbiter")
    press(page, "Choose this judge")
    expect(page.get_by_text("The next freeze takes arbiter, which a maintainer")).to_be_visible()

    press(page, "Improve this judge")
    expect(page.locator(".ak-raw", has_text=INVENTED)).to_be_visible()
    press(page, "Try this version")
    expect(page.get_by_role("alert")).to_contain_text("Change its instructions or its examples")
    press(page, "Add as an example")
    page.get_by_label("Why people chose as they did").fill("It is made up.")
    page.get_by_label("Instructions").fill(RULE)
    page.get_by_role("button", name="Try this version").click()
    expect(page.get_by_text("arbiter@2 is better than arbiter@1.")).to_be_visible()
    assert RULE in server.calls[-1].prompt and "It is made up." in server.calls[-1].prompt
    press(page, "Keep version 2")
    expect(page.get_by_text("Version 2 is now the current one.")).to_be_visible()
    assert ak("judge", "t")["judges"][0]["version"] == 2
    press(page, "Go back to version 1")
    expect(page.get_by_text("Version 1 is now the current one.")).to_be_visible()

    settled(page)
    page.get_by_role("button", name="Correct the label").click()
    page.get_by_label("Reason, which stays").fill("The context allows it.")
    page.get_by_role("button", name="Correct it").click()
    unfold(page, "Corrected labels: 1")
    assert ak("judge", "t")["judges"][0]["corrected_labels"] == 1
    press(page, "Undo")
    expect(page.get_by_text("Took back the decision on")).to_be_visible()


def test_a_model_improves_a_judge_from_the_page(ak, app, server):
    judged_task(ak, server)
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Judges")
    press(page, "Improve this judge")
    press(page, "Have a model improve it")
    expect(page.get_by_text("arbiter@2 is better than arbiter@1.")).to_be_visible()
    expect(page.get_by_label("Instructions")).to_have_value(RULE)
    page.get_by_role("button", name="Back to the judges").click()
    expect(page.get_by_text("False alarms: 0 of")).to_be_visible()
    expect(page.get_by_text("arbiter is at version 2, after 1 try")).to_be_visible()


def test_instructions_that_are_on_screen_are_tried_however_busy_the_server(ak, browser, server):
    judged_task(ak, server)
    folder = ak.file("sitecustomize.py", LATE_CALLBACKS).parent
    with closing(
        App(ak.root, browser, environment=os.environ | {"PYTHONPATH": str(folder)})
    ) as app:
        page = app.join(ak.token("lead", "maintainer"))
        go_to(page, "Judges")
        press(page, "Improve this judge")
        settled(page)
        (field := page.get_by_label("Instructions")).fill(RULE)
        field.blur()
        page.get_by_role("button", name="Try this version").click(delay=300)
        expect(page.get_by_text("arbiter@2 is better than arbiter@1.")).to_be_visible()
