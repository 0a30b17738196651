"""While the server is away, text goes into its field and work waits."""

from playwright.sync_api import expect

from support.kinds import KINDS, NUMBERS

NOTE = "suffix 12, unsure; add a key"
# Streamlit's dialog has come and gone once this is set.
WATCH_DIALOG = """() => new MutationObserver((changes) => {
  const added = changes.flatMap((change) => [...change.addedNodes]);
  if (added.some((node) => node.dataset?.testid === "stDialog")) window.sawDialog = true;
}).observe(document.body, { childList: true })"""


def stop_until_streamlit_complains(studio, pages):
    for page in pages:
        page.evaluate(WATCH_DIALOG)
    studio.app.kill()
    for page in pages:
        page.wait_for_function("window.sawDialog", polling=100)


def test_answers_and_notes_typed_in_an_outage_are_saved_as_typed(studio):
    names = ("label", "search", "checklist", "answer")
    benches = [studio.bench(KINDS[name]) for name in names]
    for bench in benches:
        bench.shortcut("n")
        bench.type(NOTE[:4])
    stop_until_streamlit_complains(studio, [bench.page for bench in benches])
    expected = []
    for bench in benches:
        first, second = bench.kind.first, bench.kind.second
        labels = {bench.item: (second.value, NOTE)}
        bench.type(f"{NOTE[4:]}\n")
        second.give(bench.page)
        labels[bench.item] = (first.value, "")
        first.give(bench.page)
        labels[bench.item] = ("skipped", "")
        bench.button("Skip").click()
        expect(bench.status).to_contain_text("3 labels waiting. The server cannot be reached.")
        labels[bench.item] = (first.value, NOTE)
        bench.shortcut("n")
        bench.type(NOTE[:4])
        expected.append(labels)
    studio.app.restart()
    for bench, labels in zip(benches, expected, strict=True):
        expect(bench.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-connection-state", "CONNECTED"
        )
        bench.type(f"{NOTE[4:]}\n")
        bench.kind.first.give(bench.page)
        assert bench.saved() == labels, bench.kind.name


def test_a_desk_takes_decisions_in_an_outage_and_does_not_call_a_waiting_undo_done(studio):
    desks = [
        studio.desk(studio.waiting_rows(NUMBERS, each), each) for each in ("dispute", "review")
    ]
    for desk in desks:
        desk.write_note("first")
        desk.shortcut("d")
        assert desk.keys() == {"m0": None}
    stop_until_streamlit_complains(studio, [desk.page for desk in desks])
    for desk in desks:
        desk.write_note(NOTE)
        desk.type("1500\n")
        expect(desk.status).to_contain_text("1 action waiting. The server cannot be reached.")
        desk.shortcuts("dzszz")
        expect(desk.banner).to_contain_text("Your decision on m0 is not undone yet")
        expect(desk.count).to_contain_text("3 ")
        expect(desk.page.locator(".ak-opinions [role=status]")).to_be_empty()
        assert desk.stored() == {"m0": (None, "first")}
        desk.shortcut("s")
        desk.expect_item("m1")
        expect(desk.reason).to_have_value(NOTE)
        desk.type("\n")
    studio.app.restart()
    for desk in desks:
        assert desk.saved() == {"m1": ("1500", NOTE)}
        expect(desk.count).to_contain_text("5 ")
        expect(desk.banner).to_be_hidden()


def test_a_dialog_for_a_missing_page_does_not_take_the_keys(studio):
    bench = studio.bench(KINDS["answer"])
    bench.page.goto(f"{studio.app.url}/adjudicate?task={bench.task}")
    item = bench.ready().item
    bench.type("1532\n")
    expect(bench.page.get_by_test_id("stDialog")).to_have_count(0)
    assert bench.saved() == {item: ("1532", "")}
