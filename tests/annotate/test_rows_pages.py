"""Finding a row, tracing a score, and putting mistakes right, all without a terminal."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from support.app import delay_script, go_to, open_address
from support.router import given, key_of, labelled, messages, score, without_fraud
from support.shell import read_lines, texts
from support.widgets import choose, open_tab, press, settled, unfold, upload


def enter(page, label, text):
    settled(page)
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def says(page, text):
    expect(page.get_by_test_id("stMain")).to_contain_text(text)
    settled(page)


def confirm(page, button, plan, done):
    press(page, button)
    says(page, plan)
    press(page, "Yes, go ahead")
    says(page, done)


def undo_latest(page, what):
    settled(page)
    page.get_by_role("button", name="Undo", exact=True).first.click()
    says(page, "This would undo")
    press(page, "Yes, go ahead")
    says(page, "Undid the")
    says(page, what)


@pytest.fixture
def page(ak, app):
    labelled(ak)
    return app.join(ak.token("lead", "maintainer"))


def test_a_frozen_key_is_found_corrected_and_frozen_again_in_ten_actions(ak, app, server):
    rows = [each | {"key": key_of(n), "stratum": "all"} for n, each in enumerate(messages())]
    ak.task(rows, "--labels", "billing,delivery,fraud", "--annotators", 0, kind="label")
    server.answer = lambda call: (
        "ANSWER: " + next(row["key"] for row in rows if row["input"] in call.prompt)
    )
    ak.models(server.url, "v1", "v2", "v3")
    ak("vote", "t", "--models", "v1,v2,v3")
    row = next(
        each for each in read_lines(ak.freeze(waive=()) / "dev.jsonl") if each["key"] != "fraud"
    )
    page = app.join(ak.token("lead", "maintainer"))
    actions = [
        lambda: page.get_by_role("link", name="Rows", exact=True).click(),
        lambda: enter(page, "Search", row["item"]["input"].split()[0]),
        lambda: says(page, "1 item matches") or page.get_by_role("link", name=row["id"]).click(),
        lambda: says(page, "m1 is accepted") or choose(page, "New key", "fraud"),  # two clicks
        lambda: page.get_by_label("Reason for the correction").fill("The card was stolen."),
        lambda: press(page, "Save the key"),
        lambda: press(page, "Go to the freeze"),
        lambda: press(page, "Freeze"),
    ]
    for action in actions:
        action()
    changed = page.get_by_role("row").filter(has_text="The card was stolen.")
    expect(changed.get_by_role("cell")).to_have_text(
        [row["id"], re.compile("key"), row["key"], "fraud", re.compile("stolen")]
    )
    expect(changed).to_be_in_viewport()
    assert len(actions) <= 10


def test_a_regression_leads_to_its_replies_by_link_and_by_chart_point(ak, page):
    ak.freeze("--heldout", 0)
    score(ak, "bot")
    score(ak, "bot", without_fraud)
    go_to(page, "Trend")
    page.get_by_role("link", name="Read the replies on the 6 rows that it lost").click()
    for text in ("This run, bot: wrong", "Before, bot: correct", "Key: fraud"):
        expect(page.get_by_text(text)).to_have_count(6)
    page.go_back()
    page.locator(".mark-symbol.role-mark path").last.click(force=True)
    expect(page.get_by_text("This run, bot: wrong")).to_have_count(6)
    go_to(page, "Board")
    open_tab(page, "By label")
    page.get_by_role("row", name="fraud billing 6").get_by_role("link").click()
    says(page, "6 items match.")
    with page.expect_download() as download:
        press(page, "Download")
    lines = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [each["item"] for each in lines] == [f"m{n}" for n in range(3, 24, 4)]


def test_a_task_is_renamed_reconfigured_archived_and_deleted(ak, page):
    before = given(ak)
    go_to(page, "Task settings")
    enter(page, "Name of the task", "router")
    says(page, "Renamed t to router.")
    for count, waiting in ((3, 24), (2, 0)):
        enter(page, "Labels for each row", str(count))
        confirm(page, "Save the settings", "This would change: annotators", "Changed: annotators")
        assert ak("status", "router")["waiting"] == waiting
    press(page, "Archive the task")
    press(page, "Bring the task back")
    says(page, "router is no longer archived.")
    open_address(page, "Rows", task="t")
    expect(page.locator("h2.ak-heading")).to_have_text("Rows router")
    assert given(ak, "router") == before
    go_to(page, "Task settings")
    confirm(page, "Delete the task", "48 labels", "Start from a file.")


def test_labels_imports_samples_and_exclusions_are_put_right(ak, page):
    before = given(ak)
    go_to(page, "Labels")
    enter(page, "A new label", "returns")
    says(page, 'Added "returns".')
    enter(page, "Its new name", "charges")
    says(page, 'Renamed "billing" to "charges"')
    confirm(page, "Merge", 'Every "charges" becomes "delivery"', "Merged")
    undo_latest(page, 'merging of "charges" into "delivery"')
    enter(page, "Its new name", "billing")
    says(page, 'Renamed "charges" to "billing"')

    go_to(page, "People")
    choose(page, "Person", "y")
    enter(page, "Reason for excluding their labels from the chosen task", "the wrong person")
    confirm(page, "Exclude their labels", "stop counting on 24 rows", "Excluded the labels of y")
    press(page, "Undo this exclusion")
    says(page, "count again")

    ak.add([each | {"id": f"extra-{each['id']}", "stratum": "b"} for each in texts(30)])
    go_to(page, "Sample")
    enter(page, "Rows in all", "24")
    press(page, "Shrink the sample")
    says(page, "30 unlabelled rows left the sample")
    choose(page, "Or top up one stratum", "b (12 rows)")
    press(page, "Top it up")
    says(page, "34 of 54 items are in the sample")
    go_to(page, "Import")
    confirm(page, "Undo it", "would take out 30 items", "Undid import 2")
    assert given(ak) == before and ak("status", "t")["items"] == 24


def test_rows_are_edited_dropped_in_bulk_and_restored(ak, page):
    before = given(ak)
    open_address(page, "Row", id="m0")
    open_tab(page, "Edit the text")
    page.get_by_label("Input", exact=True).fill("<b>mended</b> ![x](y)")
    enter(page, "Reason for the edit", "It was garbled.")
    says(page, "Say whether its labels still hold.")
    page.get_by_text("Have it labelled again").click()
    press(page, "Save the text")
    says(page, "2 labels are set aside")
    expect(page.locator(".ak-raw").first).to_have_text("<b>mended</b> ![x](y)")
    press(page, "Undo the last edit")
    says(page, "2 labels came back.")

    delay_script(page, "picks")
    go_to(page, "Rows")
    for name in ("m1", "m2"):
        page.get_by_label(f"Tick {name}", exact=True).check()
    says(page, "Ticked: 2.")
    enter(page, "Reason, which stays in each row's story", "a slip")
    confirm(page, "Apply", "This would drop 2 rows", "Dropped 2 rows.")
    choose(page, "State", "dropped")
    says(page, "2 items match.")
    press(page, "Undo this drop")
    says(page, "Restored 2 rows.")
    assert given(ak) == before and ak("status", "t")["dropped"] == 0


def test_a_contamination_drop_asks_first_and_is_undone(ak, page):
    ak.add(
        [{"id": "long", "input": " ".join(each["input"] for each in messages()), "stratum": "a"}]
    )
    ak.labels(("long", "x", "fraud"), ("long", "y", "fraud"))
    folder = ak.freeze("--heldout", 0)
    go_to(page, "Contamination")
    upload(page, folder / "dev.jsonl")
    confirm(
        page,
        "Leave the flagged rows out of the next version",
        "of the version's 25 rows",
        "Freeze again",
    )
    assert ak("status", "t")["dropped"]
    press(page, "Undo this drop")
    says(page, "Restored")
    assert ak("status", "t")["dropped"] == 0


def test_a_held_out_row_opens_through_the_ledger(ak, page):
    row = read_lines(ak.freeze() / "heldout.jsonl")[0]
    open_address(page, "Row", id=row["id"], task="t")
    says(page, "Opening it is a use in the ledger.")
    assert row["item"]["input"] not in page.content() and ak("ledger", "t") == []
    press(page, "Open it")
    says(page, row["item"]["input"])
    assert len(ak("ledger", "t")) == 1


def test_a_guideline_outlasts_leaving_the_page_and_a_second_tab(ak, page):
    field = page.get_by_role("textbox", name="Guideline")
    delay_script(page, "draft")
    go_to(page, "Guideline")
    field.fill("My draft.")
    open_address(page, "Rows")
    go_to(page, "Guideline")
    expect(field).to_have_value("My draft.")
    ak("guideline", "revise", "t", ak.file("other.md", "Their text."))
    press(page, "Save")
    says(page, "Not saved: version 2 was saved since")
    says(page, "+Their text.")
    expect(field).to_have_value("My draft.")
    press(page, "Save")
    says(page, "The guideline is now version 3.")
    assert "My draft." in ak.run("guideline", "show", "t").out
    expect(page.locator(".ak-draft")).to_be_empty()


def test_a_model_is_edited_and_removed_and_a_named_run_shows_its_prompt(ak, page, server):
    ak.models(server.url, "bot", extra="timeout = 7\nparameters = { seed = 3 }")
    ak.freeze("--heldout", 0)
    server.answer = lambda _: "ANSWER: billing"
    go_to(page, "Models")
    open_tab(page, "Edit or remove one")
    enter(page, "Temperature", "0.5")
    says(page, "Saved bot.")
    model = ak.project.settings.models["bot"]
    assert (model.timeout, model.parameters) == (7, {"seed": 3, "temperature": 0.5})
    go_to(page, "Run")
    unfold(page, "The prompt, and a name")
    page.get_by_label("A system prompt, if any").fill("Be terse.")
    enter(page, "A name for the run", "terse")
    press(page, "Start the run")
    says(page, "The run has ended")
    go_to(page, "Board")
    open_tab(page, "Runs")
    expect(page.locator(".ak-raw")).to_contain_text("Be terse.")
    assert ak("board", "t")["models"][0]["model"] == "terse"
    go_to(page, "Models")
    open_tab(page, "Edit or remove one")
    confirm(page, "Remove this model", "replies stay", "Removed bot.")


def test_a_stopped_import_leaves_nothing(ak, page):
    go_to(page, "Import")
    upload(page, ak.file("big.jsonl", [{"input": f"line {n}"} for n in range(200_000)]))
    press(page, "Import")
    expect(page.get_by_text(re.compile(r"[1-9][\d,]+ rows read"))).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    says(page, "Stopped. Nothing was changed.")
    assert ak("status", "t")["items"] == 24


def test_a_task_is_offered_only_what_applies_and_tables_sort(ak, page):
    ak.task([{"input": "Which?", "a": "This.", "b": "That."}], name="pairs", kind="pairwise")
    ak.freeze("--heldout", 0)
    for model, answer in (("all", key_of), ("most", without_fraud), ("none", lambda _: "?")):
        score(ak, model, answer)
    tabs = page.locator(".st-key-tabs").get_by_role("link")
    delay_script(page, "tables")
    open_address(page, "Board", task="t")
    expect(tabs).to_have_text(["Board", "Run", "Compare", "Trend", "Audit", "Replay", "Decide"])
    page.get_by_role("columnheader", name="Correct").first.click()
    expect(page.locator("table").first.locator("td:nth-child(2)")).to_have_text(
        ["none", "most", "all"]
    )
    tabs.get_by_text("Decide").click()
    expect(page.locator(".ak-desk")).to_be_visible()
    open_address(page, "Board", task="pairs")
    expect(tabs).to_contain_text(["Rank", "Judges"])
    open_address(page, "Rows", task="absent")
    says(page, 'There is no task "absent".')


def test_a_table_is_searched_when_its_script_is_late_and_the_sidebar_is_shut(ak, app):
    ak.task(texts(3), "--labels", "yes,no", kind="label")
    for number in range(16):
        ak.token(f"person-{number:02}")
    narrow = app.visitor(viewport={"width": 420, "height": 800})
    page = app.join(ak.token("lead", "maintainer"), narrow)
    delay_script(page, "tables")
    open_address(page, "People")
    page.get_by_label("Find in the table").first.fill("person-12")
    found = page.get_by_role("table").first.get_by_role("row").filter(has_text="person-")
    expect(found).to_contain_text(["person-12"])
    expect(found).to_have_count(1)


def test_a_new_round_and_a_file_of_labels_ask_first_and_are_undone(ak, page):
    before = given(ak)
    go_to(page, "Guideline")
    page.get_by_text("Start a round on the same rows").click()
    confirm(page, "Save", "24 of the earlier rows must be labelled again", "Round 2")
    expect(page.get_by_role("radio", name="Stay in this round")).to_be_checked()
    undo_latest(page, "the start of round 2")
    assert given(ak) == before

    go_to(page, "Files")
    choose(page, "Who made them", "simulated")
    lines = [("item", "annotator", "label"), ("m0", "x", "fraud"), ("m0", "y", "fraud")]
    upload(page, ak.file("more.csv", lines))
    press(page, "Import these labels")
    says(page, "replace 2 that the same people gave before. 1 row would get another key.")
    assert given(ak) == before
    press(page, "Yes, go ahead")
    says(page, "Imported 2 labels")
    undo_latest(page, "2 labels from more.csv")
    assert given(ak) == before
