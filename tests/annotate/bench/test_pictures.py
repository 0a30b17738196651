"""Attachments on a card: where they stand, the viewer, and typing a document's fields."""

import json
import re

import pytest
from playwright.sync_api import expect

from keyvalidation.validation.challenges import challenge_keys
from support.app import BROWSER, expect_saved
from support.bench import Bench
from support.illustrated import add_illustrated, illustrated_task
from support.media import document, picture

SMALL = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
SHEET = ".ak-sheet img"


def open_card(studio, rows, files, *flags, kind="answer", before=None, **options):
    task, page = studio.name("pictured"), studio.person(**options)[0]
    illustrated_task(studio.ak, rows, files, *flags, name=task, kind=kind)
    if before:
        before(page)
    page.goto(f"{studio.app.url}/?task={task}")
    return Bench(studio.ak, page, task, None).ready()


def receipts(studio, count, text="Read it.", **options):
    rows = [{"id": f"m{n}", "input": f"message {n}. {text} <p{n}>"} for n in range(count)]
    files = {f"p{n}": picture(f"{n} {text}", "JPEG", (600, 900)) for n in range(count)}
    return open_card(studio, rows, files, **options)


def labels(bench):
    expect_saved(bench.page)
    return {
        row["item"]: row["passed"] or row["label"] for row in bench.ak.exported(name=bench.task)
    }


def box(bench, selector):
    return bench.page.locator(selector).first.bounding_box()


def scrolled(bench):
    return bench.page.locator(".ak-frame").evaluate("(one) => [one.scrollLeft, one.scrollTop]")


def test_pictures_stand_at_their_marks_and_a_mark_that_is_not_listed_stays_text(studio):
    files = {name: picture(name) for name in ("asked", "a", "b")}
    chat = [
        {"role": "user", "content": "Redraw <asked> like [image 0123456789abcdef], ![x](/x.png)"}
    ]
    bench = open_card(
        studio, [{"input": chat, "a": "<a>", "b": "<b>"}], files, kind="pairwise", **SMALL
    )
    for style in (".ak-formatted", ".ak-text"):
        bench.press("m")
        expect(bench.root.locator(f".ak-panels {style}")).to_have_count(3)
        expect(bench.root.get_by_role("img", name="An image of 320 by 240")).to_have_count(3)
        expect(bench.root.locator(".ak-panels img")).to_have_count(3)
        said = bench.page.locator(".ak-panels").inner_text()
        assert re.findall(r"\[image \w+\]", said) == ["[image 0123456789abcdef]"]
    left, right = (each.bounding_box() for each in bench.root.locator(".ak-pair img").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]

    bench.root.locator(".ak-pair .ak-figure").last.click()
    expect(bench.root.locator(".ak-where")).to_have_text("3 / 3")
    bench.press("Alt+w")
    expect(bench.root.locator(".ak-viewer")).to_be_hidden()


def test_options_that_are_pictures_are_shown_under_their_letters(studio):
    row = {"id": "m0", "input": "Which is <q> turned?", "options": ["<x>", "<y>", "Neither"]}
    bench = open_card(studio, [row], {name: picture(name) for name in "qxy"}, **SMALL)
    expect(bench.root.locator(".ak-options h3")).to_have_text(["A", "B", "C"])
    expect(bench.root.locator(".ak-options img")).to_have_count(2)
    expect(bench.root.locator(".ak-options img").last).to_be_in_viewport(ratio=1)
    bench.button("B. [image]").click()
    assert labels(bench) == {"m0": "B"}


def test_a_highlight_after_a_picture_has_its_offsets_in_the_stored_text(studio):
    task, page = studio.name("marked"), studio.person()[0]
    form = '[[questions]]\nname = "where"\nkind = "highlight"\nlabels = ["wrong"]\nmarks = ["response"]\n'
    studio.ak("task", "add", task, "--form", studio.ak.file("form.toml", form))
    row = {"id": "m0", "input": "Draw it.", "response": "😀 Here <p> it is. Then more."}
    mark = add_illustrated(studio.ak, task, [row], {"p": picture("marked")})["p"].mark
    page.goto(f"{studio.app.url}/?task={task}")
    bench = Bench(studio.ak, page, task, None).ready()
    expect(page.locator(SHEET)).to_be_visible()
    bench.press("ArrowDown", "ArrowDown", "1", "ArrowUp", *["ArrowRight"] * 3, "1")
    expect(page.locator(".ak-marks")).to_contain_text("“[image]”")
    bench.press("Enter")
    text, (label,) = row["response"].replace("<p>", mark), labels(bench).values()
    assert {text[each["start"] : each["end"]] for each in json.loads(label)} == {mark, "Then more."}


def test_keys_zoom_move_rotate_and_turn_pages_while_an_answer_is_being_typed(studio):
    bench = open_card(
        studio, [{"id": "m0", "input": "Total? <d>"}], {"d": document("keys")}, **SMALL
    )
    sheet = bench.page.locator(SHEET)
    expect(sheet).to_have_attribute("alt", "Page 1 of 3 of a document")
    whole = box(bench, ".ak-sheet")
    assert whole["x"] + whole["width"] <= bench.field.bounding_box()["x"]
    bench.type("12")
    bench.press("Alt+PageDown", "PageDown")
    expect(sheet).to_have_attribute("alt", "Page 3 of 3 of a document")
    bench.press(*["Alt+ArrowUp"] * 3)
    assert box(bench, ".ak-sheet")["width"] == pytest.approx(whole["width"] * 1.5**3, abs=2)
    expect(sheet).to_have_js_property("naturalHeight", 4000)
    before = scrolled(bench)
    bench.press("Alt+Shift+ArrowRight", "Alt+Shift+ArrowDown")
    assert all(now > then for now, then in zip(scrolled(bench), before, strict=True))
    bench.press("Alt+w", "Alt+r")
    turned = sheet.bounding_box()
    assert (
        turned["width"] > turned["height"]
        and turned["width"] <= box(bench, ".ak-frame")["width"] + 1
    )
    bench.button("Previous page").click()
    expect(sheet).to_have_attribute("alt", "Page 2 of 3 of a document")
    bench.type("5\n")
    assert labels(bench) == {"m0": "125"}


@pytest.mark.skipif(BROWSER != "chromium", reason="Only Chromium can be sent two fingers.")
def test_on_a_phone_fingers_swipe_pinch_and_drag(studio):
    bench = open_card(studio, [{"input": "Total? <d>"}], {"d": document("touch")}, **PHONE)
    page, frame = bench.page, box(bench, ".ak-frame")
    expect(page.locator(SHEET)).to_be_in_viewport(ratio=0.99)
    expect(bench.field).to_be_in_viewport(ratio=1)
    screen, y = page.context.new_cdp_session(page), frame["y"] + frame["height"] / 2

    def touch(starts, ends):
        for kind, xs in (("touchStart", starts), ("touchMove", ends), ("touchEnd", ())):
            points = [{"x": x, "y": y, "id": at} for at, x in enumerate(xs)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch([300], [100])
    expect(page.locator(".ak-where")).to_have_text("2 / 3")
    whole = box(bench, ".ak-sheet")["width"]
    touch([165, 205], [105, 265])
    assert box(bench, ".ak-sheet")["width"] == pytest.approx(4 * whole, rel=0.05)
    before = scrolled(bench)[0]
    touch([250], [150])
    assert scrolled(bench)[0] == pytest.approx(before + 100, abs=2)
    expect(page.locator(".ak-where")).to_have_text("2 / 3")
    bench.button("Show the whole picture").tap()
    assert box(bench, ".ak-sheet")["width"] == whole


def test_the_next_picture_is_there_with_its_card_and_needs_no_server(studio):
    fetched = set()

    def watch(page):
        page.on("requestfinished", lambda one: "/attachments/" in one.url and fetched.add(one.url))

    bench = receipts(studio, 4, before=watch)
    while len(fetched) < 4:
        bench.page.wait_for_event("requestfinished")
    bench.page.route("**/attachments/**", lambda route: route.abort())
    expect(bench.page.locator(SHEET)).to_be_visible()
    bench.type("1\n")
    assert bench.page.evaluate(f"document.querySelector({SHEET!r}).naturalWidth") == 600


def test_a_picture_holds_its_room_and_nobody_labels_until_it_has_loaded(studio):
    waiting = []

    def hold(page):
        page.route("**/attachments/**", lambda route: waiting.append(route))

    bench = receipts(studio, 1, before=hold)
    page, room = bench.page, (box(bench, ".ak-sheet"), box(bench, ".ak-figure"))
    page.wait_for_timeout(500)  # a card that appears by itself takes no act at once
    bench.type("7\n")
    expect(page.locator(".ak-hints")).to_contain_text("A picture is still loading.")
    waiting.pop().abort()
    expect(page.get_by_role("alert").get_by_text("The picture did not load.")).to_be_visible()
    bench.press("Enter")
    expect(page.locator(".ak-hints")).to_contain_text("so this was not saved")
    while not waiting:
        page.wait_for_timeout(20)
    waiting.pop().fulfill(status=200, body="not a picture")
    expect(bench.button("Try again")).to_be_visible()
    page.unroute("**/attachments/**")
    bench.button("Try again").click()
    expect(page.locator(".ak-figure img")).to_be_visible()
    assert (box(bench, ".ak-sheet"), box(bench, ".ak-figure")) == room and not labels(bench)
    bench.press("Enter")
    assert labels(bench) == {"m0": "7"}


def test_a_card_whose_picture_will_not_load_can_be_skipped(studio):
    bench = receipts(
        studio, 1, before=lambda page: page.route("**/attachments/**", lambda one: one.abort())
    )
    expect(bench.button("Try again")).to_be_visible()
    bench.page.wait_for_timeout(500)
    bench.shortcut("s")
    assert labels(bench) == {"m0": "skipped"}


def test_fields_that_were_named_once_are_offered_on_the_next_card_and_after_a_reload(studio):
    bench = receipts(studio, 3, **SMALL)
    page, editor = bench.page, bench.page.get_by_role("dialog", name="Write a check")
    first = bench.item
    bench.button("Write a check").click()
    editor.get_by_label("The key is").select_option("Named fields")
    editor.get_by_label("Name of field 1").focus()
    bench.type("code\n007")
    for name, value in (("total", "12.50"), ("items", "[1, ")):
        bench.button("Add a field").click()
        bench.type(f"{name}\n{value}")
    bench.press("Enter")
    expect(editor.get_by_role("alert")).to_contain_text("“items” is not valid JSON")
    bench.type("2]\n")
    expect(editor.get_by_label("code", exact=True)).to_have_value("")
    expect(editor.get_by_label("code", exact=True)).to_be_focused()
    expect(editor.locator(SHEET)).to_be_in_viewport(ratio=0.99)
    second = bench.item
    bench.type('"12"')
    bench.press("Tab")
    bench.type("3,5\n\n")
    expect(editor.get_by_role("alert")).to_contain_text("Write “total” as in 1234.50")
    editor.get_by_label("total", exact=True).fill("3")
    bench.type("\n\n")
    expect(page.locator(".ak-progress")).to_contain_text("2 done")
    assert {name: json.loads(each) for name, each in labels(bench).items()} == {
        first: {"code": "007", "total": 12.5, "items": [1, 2]},
        second: {"code": "12", "total": 3},
    }
    bench.reload()
    bench.button("Back").click()
    bench.button("Type the fields").click()
    expect(editor.locator(".ak-named input")).to_have_count(6)
    expect(editor.get_by_label("code", exact=True)).to_have_value('"12"')
    editor.get_by_label("The key is").select_option("A JSON value")
    expect(editor.get_by_label("The JSON value")).to_have_value('{"code": "12", "total": 3}')
    bench.press("Escape")
    expect(page.locator(f"main > .ak-stage {SHEET}")).to_be_visible()


def test_twelve_fields_and_their_document_fit_a_small_screen(studio):
    names = [f"field {n}" for n in range(12)]
    bench = receipts(studio, 1, json.dumps(dict.fromkeys(names, "")), **SMALL)
    bench.button("Type the fields").click()
    for name in names:
        expect(bench.page.get_by_label(name, exact=True)).to_be_in_viewport(ratio=1)
    expect(bench.button("Save the check")).to_be_in_viewport(ratio=1)
    expect(bench.page.locator(SHEET)).to_be_in_viewport(ratio=0.99)


def test_in_chinese_the_viewer_and_the_fields_have_no_english(studio):
    row = {"input": '{"总额": 0} <d>'}
    bench = open_card(studio, [row], {"d": document("chinese")}, locale="zh-CN")
    bench.button("填写字段").click()
    expect(bench.page.locator(SHEET)).to_have_attribute("alt", "文档第 1 页，共 3 页")
    bench.press("Enter")
    expect(bench.page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        "请至少填写一个字段。"
    )
    said = bench.page.evaluate(
        """() => [...document.querySelectorAll(".ak-viewer, .ak-viewer *, .ak-named, .ak-named *")]
          .map((each) => `${each.textContent} ${each.ariaLabel ?? ""} ${each.placeholder ?? ""}`).join()"""
    )
    assert set(re.findall("[A-Za-z]{2,}", said)) == {"Enter"}


@pytest.mark.parametrize("stage", ["dispute", "review"])
def test_a_desk_shows_the_document_beside_the_row(studio, stage):
    task, rows = studio.name("desk"), [{"id": "m0", "input": "Total? <d>"}]
    illustrated_task(studio.ak, rows, {"d": document(stage)}, name=task)
    studio.ak.labels(("m0", "x", "1"), ("m0", "y", "2" if stage == "dispute" else "1"), name=task)
    if stage == "review":
        challenge_keys(studio.ak.project, task, {"m0": "Look again."})
    desk = studio.desk(task, stage, page=studio.person("maintainer", **SMALL)[0])
    expect(desk.page.locator(SHEET)).to_be_in_viewport(ratio=0.99)
    desk.press("Alt+PageDown")
    expect(desk.page.locator(SHEET)).to_have_attribute("alt", "Page 2 of 3 of a document")
    desk.page.wait_for_timeout(500)
    desk.shortcut("q")
    expect(desk.status).to_contain_text("Saved.")
    assert desk.keys() == {"m0": "1"}


def test_a_practice_card_keeps_its_picture_in_view_beside_the_right_answer(studio):
    task, page = studio.name("practice"), studio.person()[0]
    rows = [{"id": f"m{n}", "input": f"message {n}. <p{n}>"} for n in range(2)]
    sizes = {"p0": (500, 400), "p1": (300, 200)}
    illustrated_task(
        studio.ak, rows, {name: picture(task, size=each) for name, each in sizes.items()}, name=task
    )
    known = studio.ak.file("known.csv", "item,label,why\nm0,12,Count the boxes.\n")
    studio.ak("known", "add", task, known, "--for", "practice")
    page.goto(f"{studio.app.url}/?task={task}")
    expect(page.locator(SHEET)).to_have_js_property("naturalWidth", 500)
    page.keyboard.type("11\n")
    expect(page.get_by_role("dialog")).to_contain_text("Count the boxes.")
    expect(page.locator(SHEET)).to_have_js_property("naturalWidth", 500)
    page.keyboard.press("Enter")
    expect(page.locator(SHEET)).to_have_js_property("naturalWidth", 300)


def test_the_desk_for_replies_shows_the_picture_that_was_asked_about(studio):
    ak, task = studio.ak, studio.name("replies")
    row = {"id": "m0", "input": "What is this? <p>", "key": "A pile of boxes"}
    illustrated_task(ak, [row], {"p": picture(task)}, "--annotators", 0, name=task)
    ak("freeze", task, "--heldout", 0, "--waive", "vote", "--waive", "strata", "--reason", "a test")
    reply = {"id": "m0", "model": "m", "reply": "It looks like some coloured shapes to me."}
    ak.run("score", task, "--replies", ak.file("replies.jsonl", [reply]))
    page = studio.person("maintainer", **SMALL)[0]
    page.goto(f"{studio.app.url}/decide?task={task}")
    expect(page.locator(SHEET)).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".ak-pair").get_by_text("coloured shapes")).to_be_in_viewport()
