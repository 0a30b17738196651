"""Adjudicate and Review."""

import pytest
from playwright.sync_api import expect

from support.app import go_to, lose_answers
from support.bench import REACTION_MS
from support.kinds import KINDS, NUMBERS

pytestmark = pytest.mark.parametrize("stage", ["dispute", "review"])


def two_desks(studio, stage):
    task = studio.waiting_rows(NUMBERS, stage)
    return studio.desk(task, stage), studio.desk(task, stage)


def come_back(desk, stage):
    go_to(desk.page, "Power")
    go_to(desk.page, "Review" if stage == "review" else "Adjudicate")
    return desk.ready()


def test_the_second_maintainer_on_a_row_is_told_and_cannot_undo_the_first(studio, stage):
    one, other = two_desks(studio, stage)
    other.shortcuts("sd")  # an earlier decision, on m1, which the Undo below must not reach
    other.shortcuts("ssss")
    other.expect_item("m0")
    one.write_note("mine")
    one.type("7\n")
    expect(one.status).to_contain_text("Saved.")
    other.write_note("theirs")
    other.type("8\n")
    expect(other.banner).to_contain_text(
        f'Your decision on m0 was not saved. {one.person} already gave this row the key "7". '
        "You gave “8” and “theirs”."
    )
    expect(other.status).to_have_text("1 action not saved")
    other.shortcut("z")
    expect(other.status).to_contain_text("Nothing to undo")
    assert other.keys() == {"m0": "7", "m1": None}
    expect(other.reload().banner).to_contain_text("Your decision on m0 was not saved")
    other.button("Dismiss").click()
    expect(other.banner).to_be_hidden()
    one.shortcut("z")
    assert one.keys() == {"m1": None}


def test_a_row_that_is_decided_elsewhere_stays_on_screen_and_says_so(studio, stage):
    one, other = two_desks(studio, stage)
    one.shortcuts("dd")
    assert one.keys() == {"m0": None, "m1": None}
    other.page.get_by_label("Show names").check()
    expect(other.banner).to_contain_text("no longer waits for a decision")
    expect(other.count).to_contain_text("4 ")
    assert other.item == "m0"
    other.shortcut("s")
    assert other.item == "m2"


def test_a_clicked_control_is_not_fired_again_and_a_bare_enter_decides_nothing(studio, stage):
    page, _ = studio.person("maintainer")
    for name, kind in KINDS.items():
        desk = studio.desk(studio.waiting_rows(kind, stage), stage, page=page)
        for control in (desk.button("Drop"), page.locator(".ak-opinion button").first):
            control.click()
            desk.press("Enter", "Enter", "Escape", "Space")
        page.get_by_label("Show names").check()
        desk.press("Space", "Enter")
        expect(page.get_by_label("Show names")).to_be_checked()
        assert desk.keys().keys() == {"m0", "m1"}, name
        if kind.widget == "any":
            desk.shortcut("x")
            assert desk.keys()["m2"] == "[]", name


def test_a_word_is_the_key_of_the_row_on_screen_whatever_its_letters(studio, stage):
    words = ["dog", "we", "sad", "d", "kenya", "quay", "xenon", "zz", "no"]
    desk = studio.desk(studio.waiting_rows(NUMBERS, stage, len(words)), stage)
    for place, word in enumerate(words):
        desk.expect_item(f"m{place}")
        if place % 2:  # an Esc counts only for the key that follows it
            desk.press("Escape")
            desk.click_item()
        desk.type(f"{word}\n")
        assert desk.keys() == {f"m{n}": each for n, each in enumerate(words[: place + 1])}
    expect(desk.banner).to_be_hidden()


def test_a_reason_on_a_row_that_is_decided_elsewhere_is_handed_back(studio, stage):
    one, other = two_desks(studio, stage)
    other.write_note("A long thought.")
    one.shortcut("d")
    one.saved()
    expect(other.reload().banner).to_contain_text("You gave “A long thought.”")
    other.button("Dismiss").click()
    expect(other.banner).to_be_hidden()


def test_a_typed_key_and_reason_outlast_names_later_another_page_and_a_reload(studio, stage):
    desk = studio.desk(studio.waiting_rows(NUMBERS, stage, count=2), stage)
    desk.type("sad")
    with desk.page.expect_response("**/api/docket"):
        desk.page.get_by_label("Show names").check()
    desk.click_item()
    desk.type(" dog")
    desk.write_note("as asked")
    desk.shortcuts("ss")
    come_back(desk, stage).reload()
    desk.expect_item("m0")
    desk.type("s\n")
    assert desk.saved() == {"m0": ("sad dogs", "as asked")}


def test_a_key_and_reason_come_back_with_a_refusal_and_with_undo(studio, stage):
    desk = studio.desk(studio.waiting_rows(NUMBERS, stage), stage)
    desk.write_note("By the table.")
    desk.type("3,5\n")
    expect(desk.banner).to_contain_text("could be a decimal or a list")
    assert desk.item == "m1"
    desk.button("Show it").click()
    desk.reload()
    expect(desk.field).to_have_value("3,5")
    expect(desk.reason).to_have_value("By the table.")
    desk.type("3.5\n")
    assert desk.saved() == {"m0": ("3.5", "By the table.")}
    expect(desk.banner).to_be_hidden()
    desk.shortcut("z")
    assert desk.saved() == {}
    expect(desk.field).to_have_value("3.5")
    expect(desk.reason).to_have_value("By the table.")


def test_undo_outlasts_another_page_a_reload_and_the_tab(studio, stage):
    desk = studio.desk(studio.waiting_rows(NUMBERS, stage), stage)
    desk.write_note("first")
    desk.shortcuts("ddd")
    assert desk.keys().keys() == {"m0", "m1", "m2"}
    come_back(desk, stage).shortcut("z")
    desk.expect_item("m2")
    assert desk.keys().keys() == {"m0", "m1"}
    desk.reload().shortcut("z")
    desk.expect_item("m1")
    assert desk.keys().keys() == {"m0"}
    desk = studio.desk(desk.task, stage, page=desk.page.context.new_page())
    desk.shortcut("z")
    desk.expect_item("m0")
    expect(desk.reason).to_have_value("first")
    expect(desk.button("Undo")).to_be_disabled()
    assert desk.saved() == {}


def test_later_goes_through_every_row_before_any_comes_again(studio, stage):
    desk = studio.desk(studio.waiting_rows(KINDS["label"], stage, count=50), stage)
    seen = []
    for _ in range(103):
        if not desk.item:
            desk.ready().page.wait_for_timeout(REACTION_MS)
        seen.append(desk.item)
        desk.press("s")
    assert seen == [f"m{n % 50}" for n in range(103)]
    expect(desk.count).to_contain_text("50 ")


def test_a_decision_whose_answer_is_lost_is_stored_once(studio, stage):
    desk = studio.desk(studio.waiting_rows(NUMBERS, stage), stage)
    lose_answers(desk.page, "decide|undo")
    desk.shortcuts("ddz")
    assert desk.keys() == {"m0": None}
    expect(desk.banner).to_be_hidden()
    history = [each["action"] for each in studio.ak("history", desk.task)]
    assert (history.count("resolved"), history.count("undid")) == (2, 1)
