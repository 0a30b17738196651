"""A maintainer's first five minutes."""

import os
import re

from playwright.sync_api import expect

from support.app import App, expect_saved, go_to
from support.attaching import ONE, TWO, kept_files, zipped
from support.model_server import error
from support.shell import sums
from support.widgets import choose, press, settled, unfold, upload


def drop(page, file):
    upload(page, file)


def test_a_file_of_logs_becomes_two_working_links_in_two_actions(ak, app):
    turns = (("user", "Where is parcel {}?"), ("assistant", "Parcel {} is on its way."))
    log = [
        {"messages": [{"role": role, "content": text.format(n)} for role, text in turns]}
        for n in range(250)
    ]
    page = app.join(ak.token("lead", "maintainer"))
    expect(page.get_by_text("A vote takes three models")).to_be_visible()
    drop(page, ak.file("Support log.jsonl", log))
    expect(page.get_by_role("radio", name="Review replies")).to_be_checked()
    expect(page.get_by_role("row", name="Parcel 0 is on its way.").last).to_be_visible()
    page.get_by_role("button", name="Start, and get the links").click()
    expect(page.get_by_text("200 rows are ready to label.")).to_be_visible()
    expect(links := page.get_by_test_id("stCode")).to_have_count(2)
    for link in links.all_inner_texts():
        assert link.startswith(f"{app.url}/join/")
        bench = app.workbench(link.strip().rpartition("/")[2])
        expect(bench.get_by_text("Is the reply right?")).to_be_visible()
        bench.keyboard.press("1")
        bench.keyboard.press("Enter")
        expect(bench.locator(".ak-progress")).to_contain_text("1 done")
        expect_saved(bench)
    assert ak("status", "Support-log")["labels_needed"] == 398

    page.get_by_role("button", name="See the form").click()
    expect(page.get_by_text("Annotators answer 3 questions")).to_be_visible()
    go_to(page, "New task")
    expect(links).to_have_count(2)
    page.get_by_role("button", name="I have sent them").click()
    expect(page.get_by_text("Start from a file.")).to_be_visible()
    drop(
        page, ak.file("more.csv", [("text", "intent"), *((f"Q{n}", "ab"[n % 2]) for n in range(8))])
    )
    expect(page.get_by_label("Labels to choose from")).to_have_value("a\nb")
    expect(page.get_by_text("The rows go to first-annotator, second-annotator")).to_be_visible()
    page.get_by_label("Name of the task").fill("support-LOG")
    page.keyboard.press("Enter")
    expect(page.get_by_text("There is already a task")).to_be_visible()
    expect(page.get_by_role("button", name="Start the task")).to_be_disabled()
    page.get_by_label("Name of the task").fill("routing")
    page.get_by_label("Guideline").fill("Choose the team.")
    press(page, "Start the task")
    expect(page.get_by_text("8 rows are ready to label.")).to_be_visible()
    assert ak("guideline", "show", "routing")["text"] == "Choose the team."


def test_a_file_of_keys_is_checked_once_three_models_are_set_up_beside_it(ak, app, server):
    page = app.join(ak.token("lead", "maintainer"))
    rows = [{"question": each["input"], "answer": each["key"]} for each in sums(6)]
    drop(page, ak.file("sums.jsonl", rows))
    expect(page.get_by_role("radio", name="Check keys")).to_be_checked()
    expect(check := page.get_by_role("button", name="Check the keys")).to_be_disabled()
    expect(check).to_be_in_viewport(ratio=1)
    choose(page, "Provider", "Your own server, in OpenAI's format")
    page.get_by_label("Its server's address").fill(server.url)
    for name in ("v1", "v2", "v3"):
        settled(page)
        page.get_by_label("Model name").fill(name)
        page.get_by_role("button", name="Add it, and try it").click()
        expect(page.get_by_text(f"Saved {name}. It works")).to_be_visible()
    assert len(server.calls) == 3
    check.click()
    expect(page.get_by_role("button", name="Download the checked file")).to_be_visible()


def test_the_form_follows_a_context_that_is_chosen_by_hand(ak, app):
    page = app.join(ak.token("lead", "maintainer"))
    rows = [{"user_question": f"Q{n}", "bot_answer": "A", "found": ["P"]} for n in range(30)]
    drop(page, ak.file("log.jsonl", rows))
    expect(page.get_by_role("radio", name="Review replies")).to_be_checked()
    grounded = page.get_by_text("Does the context support")
    expect(page.get_by_text("It asks:")).to_be_visible()
    expect(grounded).to_have_count(0)
    unfold(page, "Which column holds what")
    choose(page, "Column for context", "found")
    expect(grounded).to_be_visible()
    press(page, "Start, and get the links")
    expect(page.get_by_text("30 rows are ready to label.")).to_be_visible()
    assert "grounded" in ak.run("task", "form", "log").out


def test_scans_start_only_with_their_pictures(ak, app):
    table = "File,Instruction\na.png,Read it.\nb.png,Read it.\n"
    page = app.join(ak.token("lead", "maintainer"))
    drop(page, ak.file("scans.csv", table))
    expect(page.get_by_text("would not be attached")).to_be_visible()
    expect(page.get_by_role("button", name="Start, and get the links")).to_be_disabled()
    page.reload()
    drop(page, zipped(ak.folder / "scans.zip", {"scans.csv": table, "a.png": ONE, "b.png": TWO}))
    expect(page.get_by_text("hold 2 images, from File")).to_be_visible()
    press(page, "Start, and get the links")
    expect(page.get_by_text("2 rows are ready to label.")).to_be_visible()
    assert kept_files(ak) == {ONE, TWO}


def test_a_providers_models_are_offered_and_what_stops_a_trial_is_said(ak, browser, server):
    keyless = {name: each for name, each in os.environ.items() if not name.endswith("_API_KEY")}
    app = App(ak.root, browser, environment=keyless)
    try:
        page = app.join(ak.token("lead", "maintainer"))
        go_to(page, "Models")
        choose(page, "Provider", "Anthropic")
        expect(page.get_by_text("Set ANTHROPIC_API_KEY")).to_be_visible()
        choose(page, "Model name", re.compile("claude"))
        page.get_by_role("button", name="Add it", exact=True).click()
        expect(page.get_by_text("It cannot be tried without its key.")).to_be_visible()
        (model,) = ak.project.settings.models.values()
        assert model.id.startswith("anthropic/claude")

        server.answer = lambda call: error(404)
        choose(page, "Provider", "Your own server, in OpenAI's format")
        page.get_by_label("Its server's address").fill(server.url)
        page.get_by_label("Model name").fill("absent")
        page.get_by_role("button", name="Add it, and try it").click()
        expect(page.get_by_text("Saved absent, but it did not answer")).to_be_visible()
    finally:
        app.close()
