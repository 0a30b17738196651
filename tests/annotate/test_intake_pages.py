from playwright.sync_api import expect

from support.app import MORE, add_task, go_to
from support.items import sampled, stored
from support.planted import API_KEY, CARD, everything_in
from support.shell import sums
from support.widgets import choose, settled, unfold, upload


def test_from_an_empty_project_to_a_sample_without_a_terminal(ak, app):
    lines = [
        f"<b>{n}</b> from p{n}@example.com;{'common' if n % 4 else 'rare'}" for n in range(400)
    ]
    file = ak.file("May logs.csv", "\n".join(["Export", "Text;Topic", *lines]).encode("utf-16"))
    page = app.join(ak.token("lead", "maintainer"))
    add_task(page, "t")
    page.get_by_role("textbox", name="Labels, one on each line").fill("yes\nno")
    page.get_by_role("button", name="Add the task").click()
    page.get_by_role("button", name="Import items").click()
    upload(page, file)
    expect(page.get_by_role("cell", name="<b>0</b> from p0@example.com")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text('there is no column "input"')
    choose(page, "Column for input", "Text")
    choose(page, "Redact, in this and every later import", "email")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(
        page.get_by_text("Imported 400 items (plain format); 0 duplicates. Redacted: 400 email.")
    ).to_be_visible()
    assert not any("@" in item.content["input"] for item in stored(ak).values())

    go_to(page, "Sample")
    choose(page, "Strata by", "Topic")
    expect(page.get_by_role("row", name="rare")).to_contain_text("25.0%")
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    assert sampled(ak) == {}
    page.get_by_role("button", name="Draw 200 rows").click()
    expect(page.get_by_text("The sample has 200 rows")).to_be_visible()
    assert sum(row.stratum == "rare" for row in sampled(ak).values()) == 50


def test_an_upload_is_redacted_by_default_and_stored_items_can_be_redacted_later(ak, app):
    ak("task", "add", "t", "--kind", "answer")
    file = ak.file("logs.jsonl", [{"id": "x", "input": f"ann@x.org: {API_KEY}, card {CARD}"}])
    page = app.join(ak.token("lead", "maintainer"))
    page.get_by_role("button", name="Import items").click()
    upload(page, file)
    expect(page.get_by_text("take the place of 1 card number, 1 credential")).to_be_visible()
    expect(page.get_by_text("email addresses in 1 row")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Redacted: 1 card, 1 key.")).to_be_visible()
    assert API_KEY not in everything_in(ak) and "ann@x.org" in everything_in(ak)

    go_to(page, "Files")
    unfold(page, "Redact stored items")
    choose(page, "What to redact", "email addresses")
    page.get_by_role("button", name="Show what would change").click()
    expect(page.get_by_text("This would change 1 item")).to_be_visible()
    assert "ann@x.org" in everything_in(ak)
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_text("Changed 1 item")).to_be_visible()
    assert "ann@x.org" not in everything_in(ak)


def test_the_pages_group_by_a_column_and_hold_out_the_share_of_last_time(ak, app):
    ak.frozen(sums(50), "--heldout", 0.3)
    rows = [{**row, "customer": n // 5} for n, row in enumerate(sums(50, 50))]
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Import")
    upload(page, ak.file("more.jsonl", rows))
    unfold(page, MORE)
    choose(page, "Keep rows together by", "customer")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 50 items")).to_be_visible()
    go_to(page, "Sample")
    expect(page.get_by_text("50 rows stand for 50% of the traffic")).to_be_visible()
    assert ak("sample", "t", "--all")["groups"] == 60
    go_to(page, "Freeze")
    page.get_by_test_id("stCheckbox").get_by_text("Waive").last.click()
    page.get_by_label("Reason for waiving").fill("a test")
    page.keyboard.press("Enter")
    settled(page)
    page.get_by_role("button", name="Freeze", exact=True).click()
    expect(page.get_by_text("Froze version 2: 70 dev and 30 held-out rows")).to_be_visible()
