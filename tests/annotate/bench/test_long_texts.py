"""Nothing that a person types is cut, and a correction starts from the reply."""

import pytest
from playwright.sync_api import expect

from keyvalidation.questions.typed import MAX_TYPED_CHARACTERS
from support.app import expect_saved
from support.forms import KEYED_FORM
from support.kinds import KINDS, NUMBERS

REPLY = "The lamp ships on Monday.\r\n\r\n" + " ".join(f"Part {n} is 😀 brass." for n in range(300))
ROW = {"id": "m", "input": "When?", "context": "It ships on Friday.", "response": REPLY}
REFUSAL = "A text can have 50,000 characters, and this one has 50,001. Shorten it."


def at_the_correction(studio, form="rag"):
    bench = studio.form_bench(form, [ROW])
    bench.type("21x")
    return bench


def stored_reference(bench):
    expect_saved(bench.page)
    lines = bench.ak.exported(name=bench.task)
    return {line["question"]: line["label"] for line in lines}.get("reference")


def test_a_long_reply_is_corrected_in_place_and_its_changes_are_shown(studio):
    bench = at_the_correction(studio)
    bench.press("ArrowLeft", *["ArrowRight"] * 18, *["Delete"] * 3)
    bench.type("Fri")
    bench.press("Control+End", "Enter")
    bench.type("Sorry")
    changes = bench.reload().page.get_by_role("region", name="What you changed")
    expect(changes.locator("del")).to_have_text(["Monday"])
    expect(changes.locator("ins")).to_have_text(["Friday", "Sorry"])
    assert len(changes.text_content()) < 150
    bench.press("Control+Enter")
    assert stored_reference(bench) == REPLY.replace("\r", "").replace("Mon", "Fri") + "\nSorry"


def test_typing_replaces_the_reply_in_a_field_that_grows_and_can_start_again(studio):
    bench = at_the_correction(studio)
    bench.type("Friday")
    expect(bench.field).to_have_value("Friday")
    height = bench.field.bounding_box()["height"]
    bench.page.keyboard.insert_text(" and not before" * 20)
    assert bench.field.bounding_box()["height"] > 3 * height
    bench.button("Start again from the reply").click()
    bench.press("Enter")
    assert stored_reference(bench) is None  # the reply itself is no correction


def test_a_key_must_differ_from_the_reply_and_may_be_as_long(studio):
    bench = at_the_correction(studio, KEYED_FORM)
    bench.press("Enter")
    expect(bench.root).to_contain_text("Change the reply, or type over it.")
    bench.press("ArrowRight")
    bench.type(" Sorry")
    bench.button("Next").last.click()
    assert stored_reference(bench) == REPLY.replace("\r", "") + " Sorry"


@pytest.mark.parametrize(
    ("form", "locale", "hint"),
    [("rag", "en-GB", "Enter starts a new line"), (KEYED_FORM, "zh-CN", "按 Ctrl Enter 完成")],
    ids=["text", "answer"],
)
def test_enter_in_a_correction_starts_a_paragraph_and_touches_no_other_row(
    studio, form, locale, hint
):
    rows = [{**ROW, "id": f"m{n}", "input": f"When is {n}?"} for n in range(3)]
    bench = studio.form_bench(form, rows, locale=locale)
    bench.type("21x")
    cap = bench.page.locator(".ak-asking .ak-primary kbd")
    expect(cap).to_have_text("Enter")
    bench.type(text := "On Friday.\n\nSecond paragraph, and no shortcut.")
    expect(cap).to_have_text("Ctrl Enter")
    expect(bench.page.locator(".ak-hints")).to_contain_text(hint)
    assert bench.ak.exported(name=bench.task) == []
    bench.press("Meta+Enter")
    expect(bench.status).to_have_attribute("data-state", "saved")
    lines = bench.ak.exported(name=bench.task)
    assert len({line["item"] for line in lines}) == 1
    assert [line["label"] for line in lines if line["question"] == "reference"] == [text]


def test_enter_splits_the_reply_at_the_caret_and_passes_it_while_it_is_untouched(studio):
    bench = at_the_correction(studio)
    expect(bench.root).to_contain_text("Enter leaves the text as it is.")
    bench.press("ArrowLeft", "ArrowRight")
    expect(bench.root).to_contain_text("Ctrl Enter finishes.")
    bench.press("Enter")
    assert bench.field.input_value().startswith("T\nhe lamp")


def test_a_text_past_the_limit_stays_in_its_field_and_at_the_limit_is_saved_whole(studio):
    longest = "😀" + "a" * (MAX_TYPED_CHARACTERS - 1)
    desk = studio.desk(studio.waiting_rows(NUMBERS, "dispute"), "dispute")
    for each in (studio.bench(KINDS["answer"]), desk):
        item, hints = each.item, each.page.locator(".ak-hints")
        each.page.keyboard.insert_text(f"{longest}b")
        each.press("Enter")
        expect(hints).to_contain_text(REFUSAL)
        each.press("Backspace")
        each.open_note()
        each.page.keyboard.insert_text(f"{longest}b")
        each.press("Enter", "Enter")
        expect(hints).to_contain_text(REFUSAL)
        assert (each.item, each.stored()) == (item, {})
        each.open_note()
        each.press("Backspace", "Enter", "Enter")
        assert each.saved() == {item: (longest, longest)}


def test_many_long_labels_that_waited_are_not_too_large_to_send(studio):
    bench, meant = studio.bench(KINDS["label"], count=40), {}
    bench.page.route("**/api/save", lambda route: route.abort())
    for _ in range(30):  # as UTF-8, these are more than one request can hold
        meant[bench.ready().item] = ("p", "长" * MAX_TYPED_CHARACTERS)
        bench.open_note()
        bench.note.fill(meant[bench.item][1])
        bench.press("Enter", "1")
    bench.page.unroute("**/api/save")
    assert bench.saved() == meant


def test_with_a_field_in_sight_no_bare_letter_passes_the_card_on(studio):
    bench = studio.form_bench("rag", [ROW])
    bench.type("21fus")
    expect(bench.root).to_contain_text("For a shortcut, press Esc first.")
    expect(bench.button("Skip").locator("kbd")).to_have_text("Esc S")
    expect(bench.page.locator(".ak-progress")).to_contain_text("0 done")
    bench.press("Escape", "s")
    expect_saved(bench.page)
    assert [line["passed"] for line in bench.ak.exported(name=bench.task)] == ["skipped"]
