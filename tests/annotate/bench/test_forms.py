import json
import re

import pytest
from playwright.sync_api import expect

from support.app import BROWSER, expect_saved, go_to
from support.forms import KEYED_FORM, answers, form_task, give, replies
from support.random_reviewer import RandomReviewer
from support.widgets import settled, upload

MARKING = """
[[questions]]
name = "where"
kind = "highlight"
labels = ["p", "q"]
marks = ["response", "context", "turns"]
"""
CHAT = [
    {"role": "user", "content": "Weather?"},
    {
        "role": "assistant",
        "tool_calls": [{"id": "c", "function": {"name": "look", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "c", "content": "rain"},
]
ITEM = {
    "id": "m",
    "input": CHAT,
    "context": ["One 😀 here.", "Two there."],
    "response": "👨‍👩‍👧 你好\r\n世界 plain words.",
}


def stored_marks(bench):
    expect_saved(bench.page)
    (line,) = bench.ak.exported(name=bench.task)
    return [
        (each["in"], each["label"], each["start"], each["text"])
        for each in json.loads(line["label"])
    ]


def box_of(page, source, text):
    return page.evaluate(
        """([source, text]) => {
          const node = document.querySelector(`[data-source="${source}"]`).firstChild;
          const range = new Range();
          range.setStart(node, node.data.indexOf(text));
          range.setEnd(node, node.data.indexOf(text) + text.length);
          window.found = range;
          return range.getBoundingClientRect().toJSON();
        }""",
        [source, text],
    )


def test_highlights_by_mouse_count_code_points_and_outlast_a_reload(studio):
    bench = studio.form_bench(MARKING, [ITEM])
    for source, text, key in (("response", "世界", "1"), ("passage 1", "here", "2")):
        box, mouse = box_of(bench.page, source, text), bench.page.mouse
        mouse.move(box["left"] + 1, box["top"] + 8)
        mouse.down()
        mouse.move(box["right"] - 1, box["top"] + 8, steps=3)
        mouse.up()
        expect(bench.root).to_contain_text(f"Selected: “{text}”")
        bench.press(key, "m")
    bench.reload().page.get_by_role("heading", name="assistant calls look").click()
    bench.button("p").click()
    assert bench.page.evaluate("CSS.highlights.get('ak-mark').size") == 3
    bench.button("Next").click()
    assert stored_marks(bench) == [
        ("passage 1", "q", 6, "here"),
        ("response", "p", 10, "世界"),
        ("turn 2", "p", 0, "{}"),
    ]


def test_highlights_by_keyboard_go_by_sentence_and_word(studio):
    bench = studio.form_bench(MARKING, [ITEM])
    bench.press("Enter")
    expect(bench.root).to_contain_text("Nothing is marked.")
    bench.press("ArrowDown", "1", "Backspace", "ArrowDown", "1", "Escape")
    bench.press("ArrowUp", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "2", "Enter")
    assert stored_marks(bench) == [
        ("passage 2", "p", 0, "Two there."),
        ("response", "q", 13, "plain words"),
    ]


@pytest.mark.skipif(BROWSER == "firefox", reason="Playwright sends Firefox no event for a tap.")
def test_a_tap_on_a_label_marks_what_was_selected_before_it(studio):
    bench = studio.form_bench(
        MARKING, [ITEM], has_touch=True, viewport={"width": 390, "height": 800}
    )
    box_of(bench.page, "response", "你好")
    bench.page.evaluate("getSelection().addRange(found)")  # as a long press does
    expect(bench.root).to_contain_text("Selected: “你好”")
    bench.page.evaluate("getSelection().removeAllRanges()")
    bench.button("q").tap()
    bench.button("Next").tap()
    assert stored_marks(bench) == [("response", "q", 6, "你好")]


def test_a_dispute_on_highlights_is_decided_and_undone_at_the_desk(studio):
    form_task(studio.ak, rows=replies(1), name=(task := studio.name("form")))
    give(studio.ak, ("r0", "x", answers(0)), ("r0", "y", {**answers(0), "where": "[]"}), name=task)
    desk = studio.desk(task, "dispute")
    desk.page.wait_for_timeout(450)
    desk.press("ArrowDown", "1", "Enter")
    expect(desk.status).to_contain_text("Saved. Decided")
    assert studio.ak("status", task)["disputed_findings"] == {}
    desk.press("z")
    expect(desk.status).to_contain_text("Undid")
    assert studio.ak("status", task)["disputed_findings"] == {"where": 1}


def test_practice_shows_the_right_answer_and_why_before_the_next_item(studio):
    form_task(studio.ak, rows=replies(2), name=(task := studio.name("form")))
    known = studio.ak.file(
        "k.csv", "item,question,label,why\nr0,correct,no,Nothing is said of postage.\n"
    )
    studio.ak("known", "add", task, known, "--for", "practice")
    page, _ = studio.person()
    page.goto(f"{studio.app.url}/?task={task}")
    expect(page.locator(".ak-banner")).to_contain_text("for practice")
    page.keyboard.type("111")
    expect(page.get_by_role("row", name="Is the reply right? yes no")).to_be_visible()
    expect(page.get_by_role("dialog")).to_contain_text("Nothing is said of postage.")
    expect(page.locator(".ak-panels")).to_contain_text("lamps")
    page.keyboard.press("Enter")
    expect(page.locator(".ak-panels")).to_contain_text("kettles")
    expect_saved(page)
    assert studio.ak.exported(name=task) == []


def test_in_chinese_no_english_is_left_in_the_workbench_its_help_or_its_errors(studio):
    row = {"id": "m", "input": "问题", "context": "背景", "response": "回答。"}
    bench = studio.form_bench(KEYED_FORM, [row], locale="zh-CN")
    bench.type("22\n")
    expect(bench.root).to_contain_text("还没有任何标记")
    bench.type("x1\n3,5")
    bench.press("Control+Enter")
    expect(bench.banner).to_contain_text("这个标签没有保存。“3,5”可能是小数")
    said = bench.page.evaluate(
        """() => {
          const copy = document.querySelector(".ak").cloneNode(true);
          const notOurs = "kbd, header select, .ak-own span.ak-muted, aside .ak-formatted";
          for (const each of copy.querySelectorAll(notOurs)) each.remove();
          const labels = [...copy.querySelectorAll("[aria-label], [placeholder]")];
          return copy.textContent + labels.map((each) => ` ${each.ariaLabel} ${each.placeholder ?? ""}`);
        }"""
    )
    assert set(re.findall("[A-Za-z]{2,}", said)) <= {
        "Ctrl",
        "Enter",
        "Esc",
        "Shift",
        "Home",
        "End",
        "JSON",
    }


def test_signing_out_takes_the_cookie_and_the_link_still_works(studio):
    for role in ("annotator", "maintainer"):
        page = studio.app.join(token := studio.ak.token(studio.name(role), role))
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_text("Open your personal link")).to_be_visible()
        assert not [each for each in page.context.cookies() if each["name"].startswith("answerkey")]
        expect(studio.app.join(token, page).get_by_role("button", name="Sign out")).to_be_visible()


def test_a_form_is_built_beside_its_preview_and_a_second_tab_overwrites_nothing(studio):
    form_task(studio.ak, rows=replies(1), name=(task := studio.name("form")))
    page, _ = studio.person("maintainer")
    other = page.context.new_page()
    for each, words in ((other, "Too late?"), (page, "Is it *polite*?")):
        each.goto(f"{studio.app.url}/form?task={task}")
        each.get_by_role("button", name="Add a question").click()
        expect(each.get_by_text("Question 6")).to_be_visible()
        settled(each)
        each.get_by_label("What it asks").last.press_sequentially(words)
        each.keyboard.press("Enter")
        expect(each.get_by_role("group", name=words)).to_be_visible()
    go_to(page, "History")
    go_to(page, "Form")
    page.get_by_role("group", name="Is the reply right?").get_by_role("button", name="no").click()
    expect(page.get_by_role("group", name="What went wrong?")).to_be_visible()
    page.get_by_role("button", name="Save the form").click()
    expect(page.get_by_text("now version 2")).to_be_visible()
    other.get_by_role("button", name="Save the form").click()
    expect(other.get_by_text("Someone has saved another version")).to_be_visible()
    saved = studio.ak("task", "form", task)["questions"]
    assert (saved[-1]["ask"], saved[4]["otherwise"], saved[3]["when"]) == (
        "Is it *polite*?",
        "response",
        {"correct": ["no"]},
    )


def test_after_random_use_of_a_form_the_export_is_what_the_person_meant(studio):
    person = RandomReviewer(studio, seed=1, actions=260)
    assert person.check() > 10
    assert all(person.counts[each] for each in ("reload", "back", "outages", "mark"))


def test_known_answers_are_uploaded_and_notes_named_on_their_pages(studio):
    form_task(ak := studio.ak, rows=replies(4), name=(task := studio.name("form")))
    give(ak, *[(f"r{n}", who, answers(n)) for n in range(2) for who in "xy"], name=task)
    notes = "".join(f"r0,{who},problem,refused,so *rude* ![x](/leak) {who}\n" for who in "xy")
    ak("labels", "import", task, ak.file("n.csv", f"item,annotator,question,label,note\n{notes}"))
    page, _ = studio.person("maintainer")
    page.goto(f"{studio.app.url}/people?task={task}")
    page.get_by_text("Set items aside").click()
    page.get_by_text("attention", exact=True).click()
    upload(page, ak.file("k.csv", "item,question,label\nr3,correct,no\n"))
    expect(page.get_by_role("row", name="r3 attention correct: no")).to_be_visible()
    go_to(page, "Judges")
    expect(page.get_by_text("No judge has seen this task yet.")).to_be_visible()
    go_to(page, "Findings")
    page.get_by_role("tab", name="Notes").click()
    expect(page.get_by_role("cell", name="so *rude* ![x](/leak) x")).to_be_visible()
    page.get_by_label("Name for group 1").press_sequentially("rude")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start a round with these labels").click()
    expect(page.get_by_text("earlier rows must be labelled again")).to_be_visible()
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_text("Round 2 has 3 rows.")).to_be_visible()
    assert ak("task", "form", task)["questions"][-1]["labels"] == ["rude", "something else"]
