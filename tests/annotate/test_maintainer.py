import re
import time

from playwright.sync_api import expect

from support.app import expect_saved, go_to, wait_until
from support.model_server import adds_correctly, error
from support.shell import read_lines, sums, texts
from support.widgets import open_tab


def test_adjudication_by_keyboard_with_reasons_and_undo(ak, app):
    ak.task(texts(4))
    ak.labels(
        *[
            (f"m{n}", who, said)
            for n in range(4)
            for who, said in [("person-x", "12"), ("person-y", "11")]
        ]
    )
    ak.token("third")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Adjudicate")
    expect(page.get_by_text("4 disputed rows left")).to_be_visible()
    expect(page.locator(".ak-opinions")).not_to_contain_text("person-x")
    page.get_by_label("Show names").check()
    expect(page.locator(".ak-opinions")).to_contain_text("person-x")

    def shortcuts(letters):
        for letter in letters:
            page.keyboard.press("Escape")
            page.keyboard.press(letter)

    shortcuts("dz")  # drop m0, and take that back
    shortcuts("n")
    page.keyboard.type("The sum is plain.\n")
    shortcuts("w")  # choose the second label, with that reason
    page.keyboard.type("13\n")  # rewrite m1
    shortcuts("da")  # drop m2, and send m3 to a third annotator
    expect(page.get_by_text("No row is disputed")).to_be_visible()
    status = ak("status", "t")
    assert (status["dropped"], status["waiting"], status["labels_needed"]) == (1, 1, 1)
    page.get_by_role("button", name="Go to the next step").click()
    expect(page.locator("h2.ak-heading")).not_to_contain_text("Adjudicate")
    folder = ak.freeze("--heldout", 0, waive=["agreement", "strata", "settled", "vote"])
    rows = read_lines(folder / "dev.jsonl")
    assert [(row["id"], row["key"]) for row in rows] == [("m0", "12"), ("m1", "13")]
    assert rows[0]["evidence"]["resolution"]["reason"] == "The sum is plain."


def test_a_failed_pilot_leads_to_a_new_round_and_annotators_see_what_changed(ak, app):
    guideline = ak.file("guideline.md", "Old rule.")
    ak.task(texts(8), "--labels", "yes,no", "--pilot", 3, "--guideline", guideline, kind="label")
    token = ak.token("first")
    bench = app.workbench(token)
    bench.keyboard.type("111", delay=20)
    expect_saved(bench)
    ak.annotator("second").label_all("no", note="The rule is unclear.")
    page = app.join(ak.token("lead", "maintainer"))
    page.get_by_role("button", name="Revise the guideline").click()
    expect(page.get_by_text("no against yes")).to_be_visible()
    expect(page.get_by_text("The rule is unclear.").first).to_be_visible()
    page.get_by_role("textbox", name="Guideline").fill("New rule.")
    page.get_by_text("Start a round on fresh rows").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_text("The guideline is now version 2. Round 2 has 3 rows.")).to_be_visible()
    expect(bench.locator(".ak-changes ins")).to_have_text("New rule.")
    expect(bench.locator(".ak-changes del")).to_have_text("Old rule.")
    bench.keyboard.press("1")
    expect_saved(bench)
    assert [(row["round"], row["guideline"]) for row in ak.exported()] == [(2, 2)]


def test_links_are_made_reissued_and_revoked_on_the_page(ak, app):
    page = app.join(ak.token("lead", "maintainer"))
    expect(page.get_by_text("Start from a file.")).to_be_visible()
    go_to(page, "People")

    def shown_link(other_than=None):
        expect(page.get_by_text("This link signs first in")).to_be_visible()
        notice = page.get_by_test_id("stCode")
        if other_than:
            expect(notice).not_to_contain_text(other_than)
        return re.search(r"http\S+/join/\S+", notice.text_content())[0]

    def works(link):
        assert link.startswith(f"{app.url}/join/")  # before its token goes anywhere
        return app.visitor().goto(link).ok

    page.get_by_label("Name").fill("first")
    page.get_by_role("button", name="Add", exact=True).click()
    old = shown_link()
    assert works(old)
    page.get_by_role("button", name="Reissue the link").click()
    new = shown_link(other_than=old)
    assert works(new) and not works(old)
    page.get_by_role("button", name="Revoke the link").click()
    expect(page.get_by_role("row", name="first annotator")).to_contain_text("revoked")
    assert not works(new)


def test_from_the_audit_to_a_marked_reply_and_a_corrected_key(ak, app):
    rows = sums(3)
    rows[1]["key"] = "5"
    ak.frozen(rows, "--heldout", 0)
    said = [
        {"id": f"q{n}", "model": name, "reply": f"So.\nANSWER: {2 * n}"}
        for n in range(3)
        for name in "xy"
    ]
    ak("score", "t", "--replies", ak.file("replies.jsonl", said))
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Replay")
    expect(page.locator("mark")).to_have_text(["0", "0", "2", "2", "4", "4"])
    go_to(page, "Audit")
    page.get_by_role("button", name="Send these to review").click()
    expect(page.get_by_text("Sent 1 key to review.")).to_be_visible()
    go_to(page, "Review")
    expect(page.get_by_text('2 models say "2"')).to_be_visible()
    page.keyboard.type("\n")
    page.get_by_role("textbox", name="What is the answer?").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved. Corrected q1.")).to_be_visible()
    ak.freeze("--heldout", 0)
    go_to(page, "Board")
    page.get_by_role("button", name="Score earlier versions' replies").click()
    expect(page.get_by_text("q1, x: wrong to correct, because of the key")).to_be_visible()


def test_a_run_is_stopped_on_its_page_and_loses_no_reply(ak, app, server):
    ak.frozen(sums(200), "--heldout", 0)
    ak.models(server.url, "m", extra="concurrency = 1")
    server.answer = lambda call: time.sleep(0.3) or adds_correctly(call)
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Run")
    page.get_by_role("button", name="Start the run").click()
    wait_until(lambda: len(server.calls) > 1)
    # Home is drawn once, so it must come after the job's first report.
    expect(page.get_by_test_id("stProgress")).to_contain_text("of 200")
    go_to(page, "Home")
    expect(page.get_by_text("Under way (run)")).to_contain_text("of 200 are done")
    go_to(page, "Run")
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("The run is incomplete")).to_contain_text("that were never asked")
    (entry,) = ak("board", "t")["models"]
    assert (entry["correct"], entry["unasked"]) == (len(server.calls), 200 - len(server.calls))
    go_to(page, "Board")
    open_tab(page, "Runs")
    page.get_by_role("button", name="Hide this run").click()
    expect(page.get_by_text("m is hidden.")).to_be_visible()
    assert ak("board", "t")["models"] == []


def test_a_vote_in_which_every_call_failed_does_not_end_in_green(ak, app, server):
    ak.task(sums(2), "--annotators", 0)
    ak.models(server.url, "a", "b", "c")
    server.answer = lambda call: error(401)
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Vote")
    page.get_by_role("button", name="Start the vote").click()
    expect(page.get_by_text("The vote is incomplete")).to_have_class(re.compile("error"))
