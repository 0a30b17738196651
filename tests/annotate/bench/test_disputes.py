"""A form's dispute at the desk, held-out rows, a sample, and a maintainer who also labels."""

import json

from playwright.sync_api import expect

from keyvalidation.labeling.team import give_tasks
from support.app import expect_saved
from support.bench import PAINTED, REACTION_MS, Bench, Desk
from support.forms import INVENTED, KEYED_FORM, answers, form_task, give, replies
from support.kinds import KINDS, NUMBERS
from support.shell import sums
from support.widgets import settled

REPLY = replies()[0]["response"]
WAIVERS = ("--waive", "vote", "--waive", "strata", "--reason", "a test")


def disputed_card(studio, form):
    form_task(studio.ak, form, replies(1), name=(task := studio.name("form")))
    one = answers(0) | {"reference": REPLY.replace("free", "extra")}
    other = one | {"where": '[{"start": 0, "end": 2}]', "reference": REPLY.replace("10", "12")}
    give(studio.ak, ("r0", "x", one), ("r0", "y", other | {"problem": "refused"}), name=task)
    return studio.desk(task, "dispute")


def test_a_card_shows_both_peoples_marks_and_changes_and_is_decided_and_undone_whole(studio):
    desk = disputed_card(studio, "rag")
    page, disputes = desk.page, lambda: studio.ak("status", desk.task)["disputed_findings"]
    marks = [page.evaluate(PAINTED, f"ak-person-{number}") for number in (1, 2)]
    assert marks == [[INVENTED], ["好的"]]
    expect(page.locator(".ak-said del")).to_have_text(["free", "10"])
    expect(page.locator(".ak-said ins")).to_have_text(["extra", "12"])
    desk.type("dsaqw")  # a field is in sight, so these do nothing
    expect(page.locator(".ak-asking")).to_have_accessible_name("Mark the unsupported words.")
    desk.shortcuts("ew")
    assert disputes() == {"where": 1, "problem": 1}
    desk.button("Edit").first.click()
    desk.type(" Sorry.")
    desk.press("Control+Enter")
    expect(desk.status).to_have_text("Saved. Decided r0.")
    found = desk.answers()["r0"]
    assert [each["text"] for each in json.loads(found["where"])] == ["好的", INVENTED]
    assert found["problem"] == '["refused"]'
    assert found["reference"] == f"{REPLY.replace('free', 'extra')} Sorry."
    desk.press("z")
    expect(desk.status).to_contain_text("Undid")
    expect(desk.field).to_have_value(found["reference"])
    assert disputes() == {"where": 1, "problem": 1}


def test_corrections_that_make_the_key_are_compared_or_written_anew(studio):
    desk = disputed_card(studio, KEYED_FORM)
    expect(desk.page.locator(".ak-said ins")).to_have_text(["extra", "12"])
    desk.type("qq6Ten days.")
    desk.press("Control+Enter")
    assert desk.keys() == {"r0": "Ten days."}


def test_held_out_rows_come_to_the_desk_after_one_line_in_the_ledger(studio):
    ak, task = studio.ak, studio.name("frozen")
    ak.task(sums(4), "--annotators", 0, name=task)
    ak("freeze", task, *WAIVERS, "--heldout", 0.5)
    against = [{"id": row["id"], "model": each, "reply": "99"} for row in sums(4) for each in "abc"]
    ak("vote", task, "--models", "a,b,c", "--replies", ak.file("votes.jsonl", against))
    desk = studio.desk(task, "review")
    desk.shortcuts("kk")
    expect(desk.root).to_contain_text("Only 2 held-out rows left")
    desk.page.get_by_role("button", name="Decide 2 held-out rows").click()
    desk.page.get_by_role("button", name="Open the held-out rows").click()
    expect(desk.root).to_contain_text("Held out")
    settled(desk.page)
    desk.page.wait_for_timeout(REACTION_MS)
    desk.click_item()
    desk.shortcuts("kk")
    expect(desk.root).to_contain_text("No row is contested.")
    assert (ak("status", task)["contested"], len(ak("ledger", task))) == (0, 1)


def test_decide_counts_its_sample_down_and_stops_at_its_end(studio):
    ak, task = studio.ak, studio.name("frozen")
    rows = [row | {"key": f"Hold button {row['id']} down for a while."} for row in sums(60)]
    ak.task(rows, "--annotators", 0, name=task)
    ak("freeze", task, *WAIVERS, "--heldout", 0)
    lines = [{"id": row["id"], "model": "m", "reply": "Keep it pressed, I think."} for row in rows]
    ak("score", task, "--replies", ak.file("replies.jsonl", lines))
    ak("audit", task, "--decide", 20, "--out", ak.folder / "sample.csv")
    page, _ = studio.person("maintainer")
    page.goto(f"{studio.app.url}/decide?task={task}")
    desk = Desk(ak, page, task, None, None).ready()
    for left in range(20, 0, -1):
        expect(desk.count).to_have_text(f"{left} of 20 left in the sample")
        desk.press("1")
    expect(desk.root).to_contain_text("The sample is decided.")
    page.reload()
    expect(desk.count).to_have_text("0 of 20 left in the sample")
    page.get_by_text("Go beyond the sample").click()
    others = ak("board", task)["models"][0]["undecided"]
    expect(desk.count).to_have_text(f"{others} distinct answers left")


def test_labels_and_decisions_that_one_store_held_together_each_reach_their_route(studio):
    page, name = studio.person("maintainer")
    task, own = studio.waiting_rows(NUMBERS, "dispute"), studio.name("own")
    KINDS["label"].add_task(studio.ak, own, 3)
    give_tasks(studio.ak.project, name, [own])
    page.route("**/api/{save,decide}", lambda route: route.abort())
    page.goto(f"{studio.app.url}/label?task={own}")
    bench = Bench(studio.ak, page, own, KINDS["label"]).ready()
    item = bench.item
    bench.press("1")
    studio.desk(task, "dispute", page=page).type("7\nhalf")
    page.goto(f"{studio.app.url}/health")
    page.evaluate("""() => {  // the names under which release 0.2.0 kept a desk's work
      for (const storage of [localStorage, sessionStorage]) {
        for (const key of Object.keys(storage).filter((each) => each.includes("-desk"))) {
          storage.setItem(key.replace("-desk", ""), storage.getItem(key));
          storage.removeItem(key);
        }
      }
    }""")
    page.unroute("**/api/{save,decide}")
    page.goto(f"{studio.app.url}/label?task={own}")
    assert bench.saved() == {item: ("p", "")}
    desk = studio.desk(task, "dispute", page=page)
    assert desk.keys() == {"m0": "7"}
    expect(desk.field).to_have_value("half")


def test_a_task_that_takes_nothing_holds_up_no_other_and_is_not_called_unreachable(studio):
    benches = studio.benches([KINDS["label"], KINDS["label"]])
    first = next(benches)

    def fail_the_first(route):
        if route.request.post_data_json["task"] == first.task:
            return route.fulfill(status=500, body="Internal Server Error")
        return route.continue_()

    first.page.route("**/api/save", fail_the_first)
    first.press("1")
    second = next(benches)
    item = second.item
    second.press("2")
    expect(second.status).to_contain_text("1 label waiting. The server gave an unexpected answer")
    assert second.stored() == {item: ("q", "")}
    first.page.unroute("**/api/save")
    expect_saved(first.page)
    assert len(first.stored()) == 1
