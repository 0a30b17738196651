"""A key means one thing in each mode, on every kind of card."""

from dataclasses import replace

from playwright.sync_api import expect

from support.bench import REACTION_MS, stopped_clock
from support.kinds import KINDS

EVERY = list(KINDS.values())
WITH_FIELD = [kind for kind in EVERY if kind.has_field]
TICKED = [kind for kind in EVERY if kind.widget == "any"]
NOTE = "1 or 2? suffix, unsure"


def test_a_note_on_an_earlier_item_stays_on_it_and_so_does_the_change(studio):
    for bench in studio.benches(EVERY):
        kind, item = bench.kind, bench.item
        kind.first.give(bench.page)
        following = bench.item
        bench.press("ArrowLeft")
        bench.write_note(NOTE)
        assert bench.item == item, kind.name
        assert bench.saved() == {item: (kind.first.value, NOTE)}, kind.name
        bench.type(kind.change + kind.second.finish)
        assert bench.item == following, kind.name
        assert bench.saved() == {item: (kind.second.value, NOTE)}, kind.name


def test_a_change_made_before_the_note_is_kept_and_is_not_called_saved(studio):
    for bench in studio.benches([kind for kind in EVERY if kind.second.finish]):
        kind, item = bench.kind, bench.item
        kind.first.give(bench.page)
        bench.press("ArrowLeft")
        bench.type(kind.change)
        bench.write_note("why")
        expect(bench.status).to_have_text("1 change not saved")
        bench.button("Forward").click()
        expect(bench.banner).to_contain_text(
            "A change that you made on an earlier item is not saved"
        )
        assert bench.stored() == {item: (kind.first.value, "why")}, kind.name
        bench.button("Show it").click()
        bench.press("Enter")
        assert bench.saved() == {item: (kind.second.value, "why")}, kind.name


def test_a_change_that_was_left_behind_outlasts_a_reload_until_it_is_discarded(studio):
    bench = studio.bench(KINDS["checklist"])
    item = bench.item
    bench.type("1\n")
    bench.press("ArrowLeft", "2", "ArrowRight")
    expect(bench.status).to_have_text("1 change not saved")
    assert bench.reload().item == item
    expect(bench.page.get_by_role("checkbox", name="q")).to_be_checked()
    bench.press("ArrowRight")
    bench.button("Discard").click()
    assert bench.saved() == {item: ('["p"]', "")}


def test_a_clicked_control_is_not_fired_again_by_enter_or_space(studio):
    for bench in studio.benches(EVERY, count=8):
        expected = {}
        for name, passed in (("Skip", "skipped"), ("Ambiguous", "ambiguous")):
            expected[bench.item] = (passed, "")
            bench.button(name).click()
            bench.press("Enter", "Space")
        expected[bench.item] = (bench.kind.first.value, "")
        if bench.kind.widget == "written":
            bench.type(bench.kind.first.keys)
        else:
            bench.page.locator(".ak-choices > *").nth(1 if bench.kind.has_field else 0).click()
        if bench.kind.widget != "one":
            bench.button("Save").click()
        bench.press("Space", "Enter", "Space")
        assert bench.saved() == expected, bench.kind.name
        expect(bench.page.locator(".ak-chosen")).to_have_count(0)


def test_a_button_that_was_pressed_and_dragged_off_or_tabbed_to_and_left_is_not_fired(studio):
    bench = studio.bench(KINDS["multilabel"])
    item = bench.item
    bench.button("Skip").hover()
    bench.page.mouse.down()
    bench.page.mouse.move(300, 200)
    bench.page.mouse.up()
    bench.press("Enter")
    bench.button("Skip").focus()
    bench.type("12\n")
    assert bench.saved() == {item: ('["p","q"]', "")}


def test_typing_goes_on_after_a_click_on_the_item_or_the_guideline(studio):
    for bench in studio.benches(EVERY):
        kind, item = bench.kind, bench.item
        bench.shortcut("n")
        bench.type(NOTE[:3])
        bench.click_item()
        bench.type(NOTE[3:6])
        bench.page.locator(".ak-panel .ak-text").first.dblclick()  # this selects a word
        bench.type(f"{NOTE[6:]}\n")
        bench.page.get_by_role("complementary").click()
        bench.page.locator(".ak-panel .ak-text").first.click(click_count=3)
        kind.second.give(bench.page)
        assert bench.saved() == {item: (kind.second.value, NOTE)}, kind.name


def test_a_passage_of_the_item_can_be_copied_into_the_answer(studio):
    bench = studio.bench(KINDS["answer"], context="Helsinki")
    item = bench.item
    box, mouse = bench.page.get_by_text("Helsinki").bounding_box(), bench.page.mouse
    mouse.move(box["x"] + 200, box["y"] + 10)
    mouse.down()
    mouse.move(box["x"] + 1, box["y"] + 10, steps=3)
    mouse.up()
    bench.press("Control+c", "Control+v")
    expect(bench.field).to_have_value("Helsinki")
    bench.press("Enter")
    assert bench.saved() == {item: ("Helsinki", "")}


def test_a_button_shows_the_keys_that_work_in_this_mode(studio):
    for bench in studio.benches(WITH_FIELD):
        expected = {}
        for name, passed in (("Skip", "skipped"), ("Unanswerable", "unanswerable")):
            expect(bench.button(name).locator("kbd")).to_have_text(f"Esc {name[0]}")
            bench.press("Escape")
            expect(bench.button(name).locator("kbd")).to_have_text(name[0])
            expected[bench.item] = (passed, "")
            bench.press(name[0].lower())
        expect(bench.button("Back").locator("kbd")).to_have_text("←")
        bench.type("t")
        expect(bench.button("Back").locator("kbd")).to_have_text("Esc ←")
        assert bench.button("Back").locator("kbd").is_visible() == (bench.kind.widget == "written")
        bench.press("Backspace")
        assert bench.saved() == expected, bench.kind.name


def test_an_answer_typed_after_escape_is_still_an_answer(studio):
    bench = studio.bench(KINDS["answer"])
    expected = {}
    for before, typed, answer in (
        (["Escape"], "1500", "1500"),
        (["Escape"], "paris", "paris"),
        (["Escape", "Shift+S"], "weden", "Sweden"),
        (["Escape", "m"], "sun", "sun"),
    ):
        expected[bench.item] = (answer, "")
        bench.press(*before)
        bench.type(f"{typed}\n")
    expected[bench.item] = ("CANNOT BE DETERMINED", "")
    bench.press("Escape", "x")
    assert bench.saved() == expected


def test_escape_from_a_note_or_a_search_leads_back_to_typing(studio):
    for bench in studio.benches(WITH_FIELD):
        item = bench.item
        bench.shortcut("n")
        bench.type("hmm")
        bench.press("Escape")
        if bench.kind.widget != "written":
            bench.type("sun")
            bench.press("Escape")
        bench.kind.second.give(bench.page)
        assert bench.saved() == {item: (bench.kind.second.value, "hmm")}, bench.kind.name


def test_back_twice_goes_back_two_answers(studio):
    bench = studio.bench(KINDS["answer"])
    expected = {bench.item: ("56", "")}
    bench.type("12\n")
    expected[bench.item] = ("34", "")
    bench.type("34\n")
    bench.press("ArrowLeft", "ArrowLeft")
    bench.type("56\n")
    assert bench.saved() == expected


def test_enter_twice_does_not_save_the_draft_that_comes_up(studio):
    page, _ = studio.person()
    page.clock.install()
    for bench in studio.benches([KINDS["answer"], KINDS["checklist"]], page=page):
        kind, expected = bench.kind, {bench.item: (bench.kind.second.value, "")}
        kind.first.give(page)
        following = bench.item
        bench.type(kind.first.keys)
        bench.shortcut("ArrowLeft")
        with stopped_clock(page):
            bench.type(f"{kind.change}\n\n")
        assert (bench.item, bench.saved()) == (following, expected), kind.name
        page.wait_for_timeout(REACTION_MS)
        bench.press("Enter")
        assert bench.saved() == {**expected, following: (kind.first.value, "")}, kind.name


def test_a_new_round_is_noticed_at_the_next_save_and_announced(studio):
    bench = studio.bench(KINDS["label"])
    studio.ak(
        "guideline", "revise", bench.task, studio.ak.file("new.md", "New."), "--labels", "y,z"
    )
    bench.press("1")
    expect(bench.banner).to_contain_text("A new round has begun")
    expect(bench.page.locator(".ak-choices span")).to_have_text(["y", "z"])


def test_enter_with_nothing_ticked_saves_nothing(studio):
    for bench in studio.benches(TICKED):
        expected = {bench.item: (bench.kind.first.value, "")}
        bench.kind.first.give(bench.page)
        bench.press("Enter")
        expect(bench.page.get_by_text("Nothing is ticked")).to_be_visible()
        expected[bench.item] = ("[]", "")
        bench.shortcut("x")
        assert bench.saved() == expected, bench.kind.name


def test_on_a_scale_of_digits_each_key_saves_its_own_digit(studio):
    for labels in ("0123", "54321"):
        kind = replace(KINDS["rating"], labels=list(labels))
        bench, expected = studio.bench(kind), {}
        for key in labels:
            expect(bench.button(key).locator("kbd")).to_have_text(key)
            expected[bench.item] = (key, "")
            bench.press(key)
        assert bench.saved() == expected


def test_a_held_key_acts_once_and_does_not_type_on_the_next_item(studio):
    bench = studio.bench(KINDS["answer"])
    item = bench.item
    bench.press("Escape")
    for _ in range(4):
        bench.page.keyboard.down("s")
    bench.page.keyboard.up("s")
    expect(bench.field).to_have_value("")
    assert bench.saved() == {item: ("skipped", "")}


def test_keys_under_the_help_reach_nothing_and_typing_resumes_after_it(studio):
    bench = studio.bench(KINDS["answer"])
    item = bench.item
    bench.type("15")
    bench.button("Help").click()
    bench.type("s1")
    bench.press("Escape")
    bench.type("00\n")
    assert bench.saved() == {item: ("1500", "")}


def test_typed_text_outlasts_back_and_forward_a_reload_and_the_idle_pause(studio):
    page, _ = studio.person()
    page.clock.install()
    for bench in studio.benches(
        [KINDS[name] for name in ("label", "checklist", "answer")], page=page
    ):
        kind, expected = bench.kind, {bench.item: (bench.kind.first.value, "")}
        kind.first.give(page)
        expected[bench.item] = (kind.second.value, NOTE)
        if kind.second.finish:
            bench.type(kind.second.keys)
        bench.write_note(NOTE[:5])
        bench.button("Back").click()
        bench.button("Forward").click()
        bench.shortcut("n")
        bench.type(NOTE[5:9])
        bench.reload()
        bench.type(NOTE[9:12])
        page.clock.fast_forward("14:00")
        expect(page.get_by_text("Paused")).to_be_visible()
        bench.press("1")
        bench.ready().type(f"{NOTE[12:]}\n")
        page.wait_for_timeout(REACTION_MS)
        bench.type(kind.second.finish or kind.second.keys)
        assert bench.saved() == expected, kind.name


def test_an_answer_that_was_begun_before_its_item_appeared_is_questioned(studio):
    page, _ = studio.person()
    page.clock.install()
    bench = studio.bench(KINDS["answer"], page=page)
    item = bench.item
    with stopped_clock(page, minutes_later=14):
        expect(page.get_by_text("Paused")).to_be_visible()
        bench.press("1")
        bench.ready().type("532")
    page.wait_for_timeout(REACTION_MS)
    bench.press("Enter")
    expect(page.get_by_text("You began typing before this item appeared")).to_be_visible()
    bench.press("Home")
    bench.type("1\n")
    assert bench.saved() == {item: ("1532", "")}


def test_an_item_is_not_taken_from_under_someone_when_others_finish_it(studio):
    page, _ = studio.person()
    page.clock.install()
    bench = studio.bench(KINDS["answer"], page=page)
    item = bench.item
    bench.type("15")
    studio.ak.labels((item, "person-x", "1"), (item, "person-y", "1"), name=bench.task)
    page.clock.fast_forward("02:00")
    with page.expect_response("**/api/deal"):
        bench.type("0")
    expect(page.locator(".ak-progress")).to_have_text("0 done, 5 left")
    bench.type("0\n")
    assert bench.saved().keys() == {item}
    assert "1500" in [row["label"] for row in studio.ak.exported(name=bench.task)]


def test_the_editor_takes_a_card_with_several_questions_as_one_act(studio):
    page, _ = studio.person()
    page.goto(f"{studio.app.url}/health")
    page.evaluate("""async () => {
      const [{ Editor }, { Shelf }] = [await import("/ui/editor.js"), await import("/ui/shelf.js")];
      const tags = ["div", "textarea", "dialog", "dialog"];
      const [root, note, help, checkEditor] = tags.map((tag) => document.createElement(tag));
      const choices = (...names) => names.map((value) => ({ value, text: value }));
      const questions = [
        { widget: "one", question: "Is it right?", choices: choices("yes", "no") },
        { widget: "written", question: "What should it say?", choices: [] },
        { widget: "any", question: "What is wrong?", choices: choices("tone", "facts") },
      ];
      window.saved = [];
      const editor = new Editor(root, {
        drafts: new Shelf("sessionStorage", "test:"),
        item: root, note, help, checkEditor, noteName: "a note",
        shortcut: () => undefined,
        save: (values) => saved.push(values),
      });
      root.append(editor.element, note, help);
      document.body.append(root);
      window.show = (id) => editor.show({ id, questions, values: [], note: "" }, true);
      show("first");
    }""")
    page.keyboard.type("212 da")
    page.evaluate("show('second'), show('first')")
    page.keyboard.type("ys\n\n2")
    assert page.evaluate("saved") == []
    page.keyboard.press("Enter")
    assert page.evaluate("saved") == [["no", "12 days", '["facts"]']]
