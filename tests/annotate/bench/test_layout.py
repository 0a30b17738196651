"""On long content, what is judged stays in sight, and nothing moves under the pointer."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.accessibility import serious_faults
from support.agents import mark, review, run
from support.app import expect_saved
from support.bench import PAINTED
from support.forms import GOODS, form_task, give
from support.kinds import KINDS

PHONE = {"width": 390, "height": 760}
POLICY = "Answer from the shop's own pages, and say so when they are silent. " * 8
PASSAGES = [
    f"Our {good} are kept in hall {n + 100}. They are packed with care, and sent out on weekdays."
    for n, good in enumerate(GOODS)
]
CLAIMS = [
    f"You will find {good} in hall {n + 100}, as the page says." for n, good in enumerate(GOODS)
]
TABLE = "\n".join(f"| {' | '.join([each] * 12)} |" for each in ("Quarter", "---", "1,250,000"))
BOX_OF = """([selector, words]) => {
  const node = document.querySelector(selector).firstChild;
  const [range, start] = [new Range(), node.data.indexOf(words)];
  range.setStart(node, start);
  range.setEnd(node, start + words.length);
  const lines = range.getClientRects();
  return [lines[0].toJSON(), lines[lines.length - 1].toJSON()];
}"""
RESPONSE = '[data-source="response"]'


def long_rows(count=1, **fields):
    return [
        {
            "id": f"r{n}",
            "input": f"Where are the goods of order {n}?",
            "context": [*PASSAGES, f"Order {n} is open."],
            "response": " ".join(CLAIMS),
            **fields,
        }
        for n in range(count)
    ]


def drag_over(page, words):
    """The pointer goes to where the words were when the drag began, as a hand does."""
    first, last = page.evaluate(BOX_OF, [RESPONSE, words])
    page.mouse.move(first["left"] + 1, first["top"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["right"] - 1, last["top"] + last["height"] / 2, steps=8)
    page.mouse.up()
    assert page.evaluate(BOX_OF, [RESPONSE, words]) == [first, last]


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
@pytest.mark.parametrize("size", [(1280, 720), (1366, 680)], ids=str)
def test_every_drag_marks_the_words_that_were_under_the_pointer(studio, size, locale):
    viewport = dict(zip(("width", "height"), size, strict=True))
    bench = studio.form_bench("rag", long_rows(), viewport=viewport, locale=locale)
    bench.type("22")
    bench.press("End")  # at its end, a text is moved by any change in the room that it has
    lengths = zip(CLAIMS[-10:], [3, 10, 2, 9, 1, 11, 4, 10, 2, 8], strict=True)
    wanted = [" ".join(claim.split()[3 : 3 + length]) for claim, length in lengths]
    for words in wanted:
        drag_over(bench.page, words)
        bench.press("1")
    bench.type("\nx\n")
    expect(bench.status).to_have_attribute("data-state", "saved")
    lines = {line["question"]: line["label"] for line in studio.ak.exported(name=bench.task)}
    assert [each["text"] for each in json.loads(lines["where"])] == wanted


def test_a_notice_or_an_outage_moves_neither_the_item_nor_its_buttons(studio):
    bench = studio.bench(
        KINDS["answer"], page=studio.person(viewport={"width": 900, "height": 680})[0]
    )
    parts = (bench.page.locator(".ak-panel"), bench.field, bench.button("Skip"))
    before = [each.bounding_box() for each in parts]
    bench.type("3,5\n")
    expect(bench.banner).to_contain_text("was not saved")
    assert [each.bounding_box() for each in parts] == before
    bench.button("Discard").click()
    bench.page.route("**/api/save", lambda route: route.abort())
    bench.type("4\n")
    expect(bench.status).to_contain_text("cannot be reached")
    assert [each.bounding_box() for each in parts] == before


@pytest.mark.parametrize("viewport", [{"width": 1366, "height": 680}, PHONE], ids=["wide", "phone"])
def test_a_card_opens_on_its_question_and_reply_and_a_claim_finds_its_passage(studio, viewport):
    bench = studio.form_bench("rag", long_rows(), viewport=viewport)
    page, passage = bench.page, bench.page.get_by_text("Our skates")
    for each in (page.get_by_text("Where are the goods"), page.locator(RESPONSE)):
        expect(each).to_be_in_viewport()
    expect(page.get_by_text("Our lamps")).to_be_in_viewport()
    bench.press("End")
    expect(passage).not_to_be_in_viewport()
    drag_over(page, "skates in hall")
    expect(passage).to_be_in_viewport()
    assert page.evaluate(PAINTED, "ak-found") == ["Our skates are kept in hall 128."]
    expect(page.get_by_text("Where are the goods")).to_be_in_viewport()
    bench.press("Shift+Home")
    expect(page.get_by_text("Our lamps")).to_be_in_viewport()


def test_a_phone_gives_its_room_to_the_text_and_above_a_keyboard_to_the_correction(studio):
    bench = studio.form_bench("rag", long_rows(40), viewport=PHONE)
    page = bench.page
    expect(bench.status).to_have_text("All saved")
    assert bench.status.evaluate("(each) => each.scrollWidth <= each.clientWidth")
    assert page.locator(".ak-panels").bounding_box()["height"] > 0.62 * PHONE["height"]
    bench.type("21x")
    page.set_viewport_size({**PHONE, "height": 430})
    for each in (bench.field, bench.button("Next").last):
        expect(each).to_be_in_viewport(ratio=1)
    assert bench.field.bounding_box()["height"] > 140
    expect(page.locator(RESPONSE)).to_be_in_viewport()


def test_the_keys_find_a_chinese_claims_passage_and_say_when_there_is_none(studio):
    fields = {"context": "台灯在一号仓库。水壶需要先预订。", "response": "水壶要预订。邮费全免。"}
    bench = studio.form_bench("rag", long_rows(**fields))
    bench.press("1", "2", "ArrowDown")
    assert bench.page.evaluate(PAINTED, "ak-found") == ["水壶需要先预订。"]
    bench.press("ArrowDown")
    expect(bench.root).to_contain_text("No passage comes close.")


def test_what_every_row_shares_is_folded_and_stays_open_once_opened(studio):
    chats = [
        [{"role": "system", "content": POLICY}, {"role": "user", "content": f"message {n}."}]
        for n in range(4)
    ]
    for inputs in (chats, [f"{POLICY}\nmessage {n}." for n in range(4)]):
        rows = [{"id": f"m{n}", "input": each, "response": POLICY} for n, each in enumerate(inputs)]
        bench = studio.form_bench("rag", rows)
        shared, reply = bench.page.locator(".ak-text", has_text="own pages").all()
        expect(shared).to_be_hidden()
        expect(reply).to_be_in_viewport()
        expect(bench.page.get_by_text(f"message {bench.item[1:]}.")).to_be_in_viewport()
        bench.page.locator("summary").click()
        expect(shared).to_be_visible()
        bench.type("11")
        expect_saved(bench.page)
        expect(shared).to_be_visible()


def test_a_wide_table_scrolls_on_a_phone_and_keeps_its_rows(studio):
    page, _ = studio.person(viewport=PHONE)
    bench = studio.bench(
        replace(KINDS["rating"], fields={}), page=page, response=f"Sales:\n\n{TABLE}"
    )
    for table in (page.locator(".ak-wide"), page.locator(".ak-formatted table")):
        assert table.evaluate("(each) => each.scrollWidth > 2 * each.clientWidth")
        assert table.bounding_box()["height"] < 100
        assert page.locator(".ak-panels").evaluate("(each) => each.scrollWidth == each.clientWidth")
        bench.press("m")


@pytest.mark.parametrize(
    "look", [{}, {"color_scheme": "dark", "viewport": PHONE}], ids=["light", "dark"]
)
def test_no_card_has_a_serious_fault_of_accessibility(studio, look):
    ak, (cards, runs) = studio.ak, (studio.name("form"), studio.name("runs"))
    bench = studio.form_bench("rag", long_rows(3), **look)
    bench.press("2", "2", "ArrowDown", "1", "Enter", "1", "Enter", "ArrowLeft", "Delete", "a")
    assert serious_faults(bench.page) == []
    assert serious_faults(studio.bench(KINDS["search"], page=bench.page).page) == []
    form_task(ak, "rag", long_rows(), name=cards)
    faulted = {"correct": "no", "grounded": "no", "problem": "refused"}
    said = [
        faulted | {"where": json.dumps([{"start": at, "end": at + 9}]), "reference": CLAIMS[at]}
        for at in (0, 20)
    ]
    give(ak, ("r0", "x", said[0]), ("r0", "y", said[1]), name=cards)
    form_task(ak, "agent", [run(1)], name=runs)
    review(ak, {1: [mark(5), mark(3, "Ask first.")]}, name=runs)
    page, _ = studio.person("maintainer", **look)
    for task in (cards, runs, studio.waiting_rows(KINDS["answer"], "dispute")):
        assert serious_faults(studio.desk(task, "dispute", page=page).page) == [], task
