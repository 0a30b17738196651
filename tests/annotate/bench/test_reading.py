"""An item can be read: in a fitting form, to its end, and on a small screen."""

import json

import pytest
from playwright.sync_api import expect

from support.kinds import KINDS

LONG = "\n".join(f"line {n}" for n in range(400))
CODE = "def area(r):\n    if r < 0:\n        raise ValueError(r)\n    return r * r"
IS_FIXED_WIDTH = """(element) => {
  const canvas = document.createElement("canvas").getContext("2d");
  canvas.font = `16px ${getComputedStyle(element).fontFamily}`;
  return canvas.measureText("iiii").width === canvas.measureText("WWWW").width;
}"""


def everywhere(studio, kind, **fields):
    yield studio.bench(kind, **fields)
    for stage in ("dispute", "review"):
        yield studio.desk(studio.waiting_rows(kind, stage, **fields), stage, kind)


def test_tool_calls_passages_and_code_are_readable(studio):
    calls = [
        {"id": city, "function": {"name": "weather", "arguments": json.dumps({"city": city})}}
        for city in ("北京", "Oslo")
    ]
    chat = [
        {"role": "user", "content": f"Why does this fail?\n{CODE}"},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "Oslo", "content": "snow"},
        {"role": "tool", "tool_call_id": "北京", "content": "sun"},
    ]
    passages = [{"title": "<b>Fees</b>", "text": "None.", "score": 0.9}, {"text": "Some."}]
    for each in everywhere(studio, KINDS["label"], count=1, input=chat, context=passages):
        page = each.page
        expect(page.locator(".ak-panel h3")).to_have_text(
            [
                "user",
                "assistant calls weather (call 1)",
                'result of call 1: weather {"city": "北京"}',
                "assistant calls weather (call 2)",
                'result of call 2: weather {"city": "Oslo"}',
            ]
        )
        expect(page.locator(".ak-panel ol > li")).to_have_text(
            ["<b>Fees</b>None.score: 0.9", "Some."]
        )
        expect(page.locator(".ak-panels")).not_to_contain_text("\\u")
        code = page.locator(".ak-code").first
        assert code.inner_text() == CODE and code.evaluate(IS_FIXED_WIDTH)
        assert not page.locator(".ak-text").first.evaluate(IS_FIXED_WIDTH)
        each.press("m")
        code = page.locator(".ak-formatted pre code").first
        assert code.inner_text().rstrip() == CODE and code.evaluate(IS_FIXED_WIDTH)


@pytest.mark.parametrize("kind", ["label", "search", "answer"])
def test_a_long_item_scrolls_by_keyboard_and_the_next_starts_at_its_top(studio, kind):
    for each in everywhere(studio, KINDS[kind], context=LONG):
        panels = each.page.locator(".ak-evidence")

        def after(key, each=each, panels=panels):
            each.press(key)
            return panels.evaluate("(element) => element.scrollTop")

        assert 0 < after("PageDown") < (so_far := after("Space"))
        each.shortcut("End")
        assert so_far < after("Shift") > after("PageUp") > 0
        expect(each.page.locator(".ak-judged").get_by_text("message")).to_be_in_viewport()
        assert after("Home") == 0
        each.shortcut("n")
        assert after("a") == after("Space") == 0 < after("PageDown")
        each.shortcut("End")
        assert after("Shift") > 5000
        each.press("m")
        expect(panels.locator(".ak-formatted")).to_be_visible()
        assert after("Shift") > 5000
        each.shortcut("s")
        assert after("Shift") == 0


@pytest.mark.parametrize("size", [(375, 553), (844, 340), (320, 480)], ids=str)
def test_on_a_small_screen_the_guideline_closes_and_every_button_can_be_reached(studio, size):
    page, _ = studio.person(viewport=dict(zip(("width", "height"), size, strict=True)))
    names = ("search", "multisearch", "answer", "rating")
    for bench in studio.benches([KINDS[name] for name in names], page=page, context=LONG):
        bench.kind.first.give(page)
        bench.button("Back").click()
        for control in page.locator(":is(.ak-toolbar, .ak-question) button:not([hidden])").all():
            expect(control).to_be_in_viewport(ratio=0.99)
        assert page.locator(".ak-panels").bounding_box()["height"] >= 60
        bench.button("Guideline").click()
        expect(bench.button("Close the guideline")).to_be_in_viewport(ratio=0.99)
        bench.button("Close the guideline").click()
        expect(page.get_by_role("complementary")).to_be_hidden()
        last = page.locator(".ak-choices > *").last
        last.scroll_into_view_if_needed()
        expect(last).to_be_in_viewport(ratio=0.9)
