"""From a bot's logs to its successor's checked score, with no terminal and no reference.

The reviewers, the bots and the judges are simulated. Run it with -s to see the count of key presses.
"""

import json
import re
from collections import Counter
from functools import partial

from playwright.sync_api import expect

from support.app import add_task, expect_saved, go_to
from support.bench import REACTION_MS
from support.criteria import Cast, logs, truth
from support.shell import read_lines
from support.tuning import Tunable
from support.widgets import choose, settled, upload

ROWS = 60
COUNTING = """for (const kind of ["keydown", "pointerdown"])
  addEventListener(kind, (event) => event.isTrusted && window.counted(kind), true);"""


def models():
    """`one` lacks a rule on one criterion, and the other voters err at random."""
    cast = Cast(accuracy={"two": 0.9, "three": 0.9}, invents={"new-bot": lambda n: n % 6 == 0})
    tunable = Tunable()

    def answer(call):
        is_tunable = call.model == "one" and "Does the context support" in call.prompt
        return (tunable if is_tunable else cast)(call)

    return answer


def counting_page(app, counts, who):
    page = app.visitor()
    page.expose_function("counted", lambda kind: counts.update([(who, kind)]))
    page.add_init_script(COUNTING)
    return page


def press(page, name):
    settled(page)
    page.get_by_role("button", name=name).first.click()


def review(page):
    root = page.locator(".ak-workbench")
    for number in range(ROWS):
        expect(root).to_have_attribute("data-card", re.compile(r"\d"))
        card, said = root.get_attribute("data-card"), truth(root.text_content())
        page.wait_for_timeout(0 if number else REACTION_MS)
        keys = ["1" if each == "yes" else "2" for each in said.values()]
        keys += ["ArrowUp", "1", "Enter"] * (said["grounded"] == "no")
        keys += ["2", "Enter", "Enter"] * (said["correct"] == "no")
        for key in keys:
            page.keyboard.press(key)
        expect(root).not_to_have_attribute("data-card", card)
    expect_saved(page)


def at_a_desk(page, keys_for):
    desk = page.locator(".ak-desk")
    expect(desk).to_have_attribute("data-item", re.compile("."))
    page.wait_for_timeout(REACTION_MS)
    while item := desk.get_attribute("data-item"):
        for key in keys_for():
            page.keyboard.press(key)
        expect(desk).not_to_have_attribute("data-item", item)
        expect(page.locator(".ak-saving")).to_have_attribute("data-state", "")


def test_two_people_review_and_the_next_bot_is_scored_and_checked(ak, app, server):
    server.answer, counts = models(), Counter()
    ak.models(server.url, "one", "two", "three", "new-bot")
    page_for = partial(counting_page, app, counts)
    lead = app.join(ak.token("lead", "maintainer"), page_for("maintainer"))
    add_task(lead, "bot")
    choose(lead, "Or a starting form", "A RAG answer")
    press(lead, "Add the task")
    press(lead, "Import items")
    lines = "".join(json.dumps(row) + "\n" for row in logs(ROWS))
    upload(lead, ak.file("logs.jsonl", lines))
    lead.get_by_role("button", name="Import", exact=True).click()
    press(lead, "Draw a sample")
    press(lead, f"Draw {ROWS} rows")
    expect(lead.locator(".ak-good").first).to_contain_text(f"{ROWS} rows")
    go_to(lead, "People")
    people = []
    for name in ("first", "second"):
        settled(lead)
        lead.get_by_label("Name", exact=True).fill(name)
        lead.get_by_role("button", name="Add", exact=True).click()
        expect(lead.get_by_text(f"This link signs {name} in")).to_be_visible()
        settled(lead)
        link = lead.get_by_test_id("stCode")
        people.append(app.workbench(link.text_content().rpartition("/")[2], page_for(name)))
        review(people[-1])
    reviewing = counts.copy()

    go_to(lead, "Vote")
    press(lead, "Start the vote")
    expect(lead.get_by_text(re.compile(r"Kept \d+, contested"))).to_be_visible()
    press(lead, re.compile(r"^Review \d+"))
    at_a_desk(lead, lambda: "k")

    go_to(lead, "Judges")
    choose(lead, "Question", "grounded")
    choose(lead, "Judge", "one")
    expect(lead.get_by_text("Faults caught: 4 of 20")).to_be_visible()
    press(lead, "Choose this judge")
    expect(lead.get_by_role("button", name="Take back the choice")).to_be_visible()
    press(lead, "Improve this judge")
    press(lead, "Have a model improve it")
    expect(lead.get_by_text("one@2 is better than one@1.")).to_be_visible()
    go_to(lead, "Freeze")
    lead.get_by_role("button", name="Freeze", exact=True).click()
    expect(lead.get_by_text("Froze version 1")).to_be_visible()
    go_to(lead, "Run")
    press(lead, re.compile("^Start"))
    expect(lead.get_by_text("new-bot").and_(lead.locator(".ak-notice"))).to_be_visible()
    go_to(lead, "Board")
    expect(lead.get_by_text("assumes that it errs on new replies")).to_be_visible()
    press(lead, re.compile(r"Have \d+ replies checked"))
    expect(lead.locator(".ak-progress")).to_contain_text("left in the sample")
    go_to(lead, "Board")
    (checker := people[0]).reload()
    checker.get_by_role("button", name="Check new replies in bot").click()
    reply = checker.locator(".ak-pair")
    at_a_desk(checker, lambda: ("12"[one == "no"] for one in truth(reply.text_content()).values()))
    lead.reload()
    expect(lead.get_by_text("new-bot").first).to_be_visible()
    expect(lead.get_by_text("assumes that it errs on new replies")).to_have_count(0)

    folder = ak.root / "datasets/bot/v1"
    manifest = json.loads((folder / "manifest.json").read_bytes())
    assert "waived" not in {each["state"] for each in manifest["gates"]}
    assert manifest["judge"] == "one" and manifest["rows"] == {"dev": 48, "heldout": 12}
    assert not [each for each in ak.exported(name="bot") if each["question"] == "reference"]
    entry = next(each for each in ak("board", "bot")["models"] if each["model"] == "new-bot")
    numbers = [int(row["id"][1:]) for row in read_lines(folder / "dev.jsonl")]
    assert (entry["by_people"], entry["wrong"]) == (48, sum(n % 6 == 0 for n in numbers))
    print(f"Reviewing: {dict(reviewing)}. Afterwards: {dict(counts - reviewing)}.")
    assert reviewing["first", "keydown"] <= 4 * ROWS and counts["maintainer", "keydown"] < ROWS / 2
