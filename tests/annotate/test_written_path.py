"""A support bot with written references, from two annotators' words to the board, in a browser."""

import json

from playwright.sync_api import expect

from support.app import AS_A_BROWSER, expect_saved, go_to, on_screen
from support.bench import REACTION_MS
from support.shell import read_lines, texts
from support.widgets import choose, unfold

THINGS = (
    "lamp kettle router speaker heater camera printer doorbell blender scale clock radio".split()
)
ROWS = [{"id": each, "input": f"How do I reset the {each}?"} for each in THINGS]
PARAPHRASE, WRONG = (
    "Keep its main switch down until it blinks.",
    "Unplug it and send it back to us.",
)


def simulated_model(call):
    if call.model == "judge":
        response = call.prompt.partition("<response-")[2]
        return json.dumps({"verdict": "no" if "Unplug" in response else "yes"})
    return WRONG if call.model == "wrong-bot" else PARAPHRASE


def next_card(page, root, attribute, *keys):
    before = root.get_attribute(attribute)
    for key in keys:
        page.keyboard.press(key)
    expect(root).not_to_have_attribute(attribute, before)


def test_paraphrases_are_matched_voted_on_frozen_and_scored(ak, app, server):
    server.answer = simulated_model
    ak.models(server.url, "one", "two", "three", "judge", "right-bot", "wrong-bot")
    ak.task(ROWS)
    for name, wording in (
        ("first", "Hold the power button of the {}"),
        ("second", "Long-press the {}'s on key"),
    ):
        page = app.workbench(ak.token(name))
        for _ in THINGS:
            page.keyboard.type(wording.format(on_screen(page).split()[-1][:-1]))
            next_card(page, page.locator(".ak"), "data-card", "Enter")
        expect_saved(page)
    page = app.join(ak.token("lead", "maintainer"))
    page.get_by_role("button", name="Match the answers").click()
    desk = page.locator(".ak-desk")
    expect(desk).to_contain_text("Hold the power button of the lamp")
    page.wait_for_timeout(REACTION_MS)
    for _ in THINGS:
        next_card(page, desk, "data-item", "1")
    expect(desk).to_contain_text("No row is disputed.")
    go_to(page, "Agreement")
    expect(
        page.locator(".ak-notice", has_text="After matching, agreement is 100.0%")
    ).to_contain_text("As typed, it is 0.0%")
    go_to(page, "Vote")
    unfold(page, "A second look, and judges")
    choose(page, "Judges", "judge")
    page.get_by_role("button", name="Start the vote").click()
    expect(page.get_by_text("Kept 12, contested 0")).to_be_visible()
    rows = read_lines(ak.freeze("--heldout", 0, waive=["strata"]) / "dev.jsonl")
    assert all(len(row["check"]["aliases"]) == 1 for row in rows)
    ak("run", "t", "--model", "right-bot,wrong-bot")
    go_to(page, "Board")
    expect(page.get_by_text("no sure grade yet. 24 replies need deciding")).to_be_visible()
    page.get_by_role("button", name="Decide replies").click()
    expect(desk).to_contain_text("24 distinct answers left")
    assert "-bot" not in desk.text_content()
    page.wait_for_timeout(REACTION_MS)
    next_card(page, desk, "data-item", "2" if PARAPHRASE in desk.text_content() else "1")
    next_card(page, desk, "data-item", "z")
    for _ in range(4):
        next_card(page, desk, "data-item", "1" if PARAPHRASE in desk.text_content() else "2")
    expect(desk.locator(".ak-saving")).to_contain_text("Saved.")
    page.get_by_role("button", name="Ask a judge").click()
    choose(page, "Judges", "judge")
    if not page.get_by_role("button", name="Judge the undecided replies").is_visible():
        page.get_by_role("button", name="Ask a judge").click()
    page.get_by_role("button", name="Judge the undecided replies").click()
    expect(page.get_by_text("Put 20 distinct answers to the judge")).to_be_visible()
    go_to(page, "Board")
    expect(page.get_by_text("right-bot does best.")).to_be_visible()
    assert [each["correct"] for each in ak("board", "t")["models"]] == [12, 0]


def test_checks_are_written_tried_and_corrected_with_no_json_by_hand(ak, app):
    ak.task(texts(4), "--annotators", 1)
    page = app.workbench(ak.token("writer"))
    editor = page.get_by_role("dialog", name="Write a check")

    def write(sort, fields, reply, said):
        page.keyboard.press("Escape")
        page.keyboard.press("+")
        editor.get_by_label("The key is").select_option(sort)
        for label, text in fields.items():
            editor.get_by_label(label).press_sequentially(text)
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Write a check").click()  # the draft is still there
        editor.get_by_label("Try a reply").fill(reply)
        expect(editor.get_by_role("status")).to_contain_text(said)
        next_card(page, page.locator(".ak"), "data-card", "Control+Enter")

    write(
        "Accepted answers", {"Accepted answers, one": "UK\nBritain"}, "It is in Britain.", "Correct"
    )
    facts = {"The reference answer": "Hold it.", "A reply must state, 1": "hold the button"}
    write("A reference with facts", facts, "Press it.", "Undecided")
    write("A JSON value", {"The JSON value": '{"total": 5, "due": "May"}'}, '{"total": 5}', "✗ due")
    page.get_by_role("button", name="Write a check").click()
    editor.get_by_label("The key is").select_option("A JSON value")
    editor.get_by_label("The JSON value").fill("{total: 5}")
    page.keyboard.press("Control+Enter")
    expect(editor.get_by_role("alert")).to_contain_text("This is not valid JSON")
    page.keyboard.press("Escape")
    call = {"Tool 1": "weather", "Arguments 1": "city = Oslo\ndays = 2"}
    write(
        "Tool calls",
        call,
        '{"name": "weather", "arguments": {"city": "oslo", "days": 2}}',
        "Correct",
    )
    expect_saved(page)
    rows = {
        row["check"]["type"]: row for row in read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")
    }
    assert rows["tool_calls"]["check"]["calls"][0]["arguments"] == {"city": "Oslo", "days": 2}
    assert (rows["reference"]["key"], rows["json_value"]["check"]["value"]["due"]) == (
        "Hold it.",
        "May",
    )

    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Review")
    page.get_by_role("button", name="Correct another row").click()
    page.get_by_label("The row's id").fill(rows["written"]["id"])
    page.get_by_role("button", name="Open it here").click()
    expect(page.locator(".ak-desk")).to_contain_text("The key is UK | Britain")
    page.get_by_role("button", name="Write a check").click()
    page.get_by_label("Accepted answers, one").fill("UK\nBritain\nAlbion")
    page.wait_for_timeout(REACTION_MS)
    page.get_by_role("button", name="Save the check").click()
    expect(page.locator(".ak-saving")).to_contain_text("Saved. Corrected")
    later = {row["id"]: row for row in read_lines(ak.freeze() / "dev.jsonl")}
    assert later[rows["written"]["id"]]["check"]["aliases"] == ["Britain", "Albion"]


def test_held_out_replies_are_decided_at_the_desk_after_a_line_in_the_ledger(ak, app):
    rows = [row | {"key": f"Hold the button of the {row['id']} down."} for row in ROWS]
    hidden = [row["id"] for row in read_lines(ak.frozen(rows, "--heldout", 0.25) / "heldout.jsonl")]
    replies = ak.file(
        "r.jsonl", [{"id": each, "model": "bot", "reply": PARAPHRASE} for each in THINGS]
    )
    for split in ("dev", "heldout"):
        ak("score", "t", "--replies", replies, "--split", split)
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Board")
    page.get_by_text("Held-out rows", exact=True).click()
    expect(page.get_by_text("3 replies need deciding")).to_be_visible()
    page.get_by_role("button", name="Decide replies").click()
    closed_notice = page.locator(".ak-answer", has_text="The held-out replies are closed.")
    expect(closed_notice).to_be_visible()
    page.reload()  # the address keeps the split
    expect(closed_notice).to_be_visible()
    page.get_by_role("button", name="Open the held-out replies").click()
    expect(page.get_by_text("To use them again, give a reason.")).to_be_visible()
    asked = {"task": "t", "stage": "replies:heldout", "frozen": 1}
    closed = page.request.post(f"{app.url}/api/docket", data=asked, **AS_A_BROWSER)
    assert not closed.ok and not any(each in closed.text() for each in hidden)
    page.get_by_label("Reason for using").fill("to confirm the dev score")
    page.get_by_role("button", name="Open the held-out replies").click()
    desk = page.locator(".ak-desk")
    expect(desk).to_contain_text("3 distinct answers left")
    page.wait_for_timeout(REACTION_MS)
    for key in "2z111":
        next_card(page, desk, "data-item", key)
    expect(desk.locator(".ak-saving")).to_contain_text("Saved.")
    board = ak("board", "t", "--split", "heldout")
    assert (board["models"][0]["accuracy"]["value"], board["heldout_uses"]) == (1, 2)
    assert not any(f"answer to {each}" in ak.run("history", "t").out for each in hidden)
