"""A new bot on a set with criteria, from the board to an annotator's checks and back, in a browser."""

from playwright.sync_api import expect

from support.app import Wire, expect_saved, go_to
from support.bench import REACTION_MS
from support.checking import GOOD, judged_set, lenient
from support.criteria import logs, truth
from support.widgets import choose, settled


def answer(page):
    """Answer the two criteria about the reply on screen, a key for each."""
    desk = page.locator(".ak-desk")
    expect(desk).not_to_have_attribute("data-item", "")
    before, reply = desk.get_attribute("data-item"), page.locator(".ak-pair").text_content()
    for said in truth(reply).values():
        page.keyboard.press("1" if said == "yes" else "2")
    expect(desk).not_to_have_attribute("data-item", before)
    return before


def test_one_click_sends_a_sample_to_annotators_who_check_it_by_keyboard(ak, app):
    own = judged_set(ak, count=30, form="rag")
    own.score("secret-bot", lambda n: n % 5 == 0, GOOD)
    boss = app.join(ak.token("boss", "maintainer"))
    go_to(boss, "Board")
    expect(boss.get_by_text("assumes that it errs on new replies")).to_be_visible()
    settled(boss)
    boss.get_by_role("button", name="Have 30 replies checked").click()
    expect(boss.locator(".ak-progress")).to_have_text("30 of 30 left in the sample")
    boss.wait_for_timeout(REACTION_MS)
    answer(boss)
    expect_saved(boss)

    wire = Wire(page := app.visitor())
    app.workbench(ak.token("ann"), page)
    expect(page.locator(".ak-desk > aside")).to_contain_text("It is grounded if")
    page.wait_for_timeout(REACTION_MS)
    first = answer(page)
    expect_saved(page)
    page.reload()
    expect(page.locator(".ak-progress")).to_have_text("Replies left to check: 28")
    page.keyboard.press("z")
    expect(page.locator(".ak-desk")).to_have_attribute("data-item", first)
    assert own.entry("secret-bot")["by_people"] == 1
    for _ in range(29):
        expect(page.locator(".ak-pair")).to_be_visible()
        page.wait_for_timeout(REACTION_MS)
        answer(page)
    expect(page.get_by_text("No reply is left for you to check.")).to_be_visible()
    assert "secret-bot" not in wire.received and "judge" not in wire.received

    for title in ("Compare", "Trend", "Audit", "Replay", "Board"):
        go_to(boss, title)
        text = boss.get_by_test_id("stMain").inner_text()
        assert "secret-bot" in text and "assumes" not in text
        assert "key" not in text.lower() and "Expected" not in text
    expect(boss.get_by_text("80.0% (").first).to_be_visible()


def test_an_annotator_with_rows_to_label_is_offered_the_checks_after_them(ak, app):
    own = judged_set(ak, count=30)
    own.score("new", lambda n: n % 5 == 0, GOOD)
    own.sample(10)
    ak.add(logs(1, start=30))
    page = app.workbench(ak.token("ann"), app.visitor(locale="zh-CN"))
    page.wait_for_timeout(REACTION_MS)
    page.keyboard.press("1")
    page.get_by_role("button", name="核查 t 的新回复").click()
    expect(page.locator(".ak-progress")).to_have_text("待核查回复：10 条")
    page.get_by_role("button", name="去标注").click()
    expect(page.get_by_role("button", name="核查 t 的新回复")).to_be_visible()


def test_the_compare_page_draws_checks_of_only_the_runs_that_it_compares(ak, app):
    own = judged_set(ak, lenient, count=30, form="rag")
    for name in ("new", "other"):
        own.score(name, lambda n: n % 5 == 0, lenient)
    page = app.join(ak.token("boss", "maintainer"))
    go_to(page, "Compare")
    expect(page.get_by_text("does not beat guessing")).to_be_visible()
    choose(page, "Criterion", "grounded")
    expect(page.get_by_text("new against logged on criterion:grounded")).to_be_visible()
    settled(page)
    page.get_by_role("button", name="Have 30 replies checked").click()
    expect(page.locator(".ak-progress")).to_have_text("30 of 30 left in the sample")
    settled(page)
    page.get_by_role("button", name="Use a file").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the sample").click()
    assert "criterion:correct,grounded" in download.value.path().read_text("utf-8")
