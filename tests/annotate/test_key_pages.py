import csv

from playwright.sync_api import expect

from support.app import go_to
from support.attaching import zipped
from support.shell import sums
from support.widgets import choose, settled, unfold, upload
from support.workbooks import MODELS, checker, correct, second_row, sum_rows, two_sheets


def test_a_file_is_checked_reviewed_and_given_back(ak, app, server):
    ak.models(server.url, "v1", "v2", "v3")
    rows = [(row["input"], "5" if row["id"] == "q2" else row["key"], "x") for row in sums(6)]
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Check keys")
    upload(page, ak.file("sums.csv", [("Q", "Gold", "Note"), *rows]))
    choose(page, "Column for input", "Q")
    choose(page, "Column for key", "Gold")
    expect(page.get_by_role("row", name="Check (number)")).to_be_visible()
    page.get_by_role("button", name="Show a prompt and the cost").click()
    expect(page.get_by_text("This would make 18 calls")).to_be_visible()
    assert ak("status") == []
    page.get_by_role("button", name="Check the keys").click()
    expect(page.get_by_text("Of 6 rows: 5 kept, 1 contested.")).to_be_visible()
    page.get_by_role("button", name="Review 1 suspect key").click()
    expect(page.locator(".ak-panel").first).to_contain_text("What is 2 + 2?")
    ak(
        "resolve",
        ak("status")[0]["task"],
        "--from",
        ak.file("d.csv", [("item", "label"), ("3", "4")]),
    )
    go_to(page, "Check keys")
    expect(page.get_by_text("1 corrected")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the checked file").click()
    assert download.value.suggested_filename == "sums.checked.csv"
    lines = list(csv.reader(download.value.path().read_text().splitlines()))
    assert lines[3][:4] == ["What is 2 + 2?", "4", "x", "corrected"]


def test_the_import_page_shows_its_reading_and_lets_a_matched_column_go(ak, app):
    ak("task", "add", "t", "--kind", "answer")
    header = ("id", "input", "context", "first", "second", "key")
    rows = [(1, f"Which, {n}?", "the answer", "oak", "elm", "B") for n in range(3)]
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Import")
    upload(page, ak.file("q.csv", [header, *rows]))
    expect(page.get_by_text("clear the column for id")).to_be_visible()
    for field in ("id", "context"):
        settled(page)
        box = page.get_by_test_id("stSelectbox").filter(has_text=f"Column for {field}")
        box.get_by_role("button", name="Clear value").click()
    expect(page.get_by_text("the key is a letter, but there are no options")).to_be_visible()
    for column in ("first", "second"):
        choose(page, "Columns for options", column)
    expect(page.get_by_role("row", name="Option B elm")).to_be_visible()
    expect(page.get_by_role("row", name="Context the answer")).to_have_count(0)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 3 items")).to_be_visible()


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the checked file").click()
    return download.value.path()


def test_home_leads_to_the_file_and_a_frozen_one_comes_back_for_an_entry(ak, app, server):
    task = checker(ak, server)(ak.file("q.csv", sum_rows(10, 10)))["task"]
    correct(ak, task, ("2", "22"))
    page = app.join(ak.token("lead", "maintainer"))
    expect(page.get_by_text("Next: Download the checked file")).to_be_visible()
    page.get_by_role("button", name="Get the checked file").click()
    whole = downloaded(page).read_text()
    ak("freeze", task, "--heldout", 0.5, "--waive", "strata", "--reason", "few")
    page.reload()
    use = page.get_by_role("button", name="Use the held-out rows")
    expect(use).to_be_visible()
    expect(page.get_by_role("button", name="Download the checked file")).to_have_count(0)
    assert ak("ledger", task) == []
    use.click()
    assert downloaded(page).read_text() == whole and len(ak("ledger", task)) == 1
    use.click()
    expect(page.get_by_text("To use them again, give a reason.")).to_be_visible()
    page.get_by_label("Reason, if they have been used before").fill("lost it")
    use.click()
    assert downloaded(page).read_text() == whole and len(ak("ledger", task)) == 2


def test_sheets_are_chosen_from_a_list_and_come_back_together(ak, app, server):
    may = checker(ak, server)(file := two_sheets(ak), "--sheet", "May")["task"]
    correct(ak, may, ("2", "22"))
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Check keys")
    upload(page, file)
    expect(page.get_by_text("Choose one or more sheets to go on.")).to_be_visible()
    choose(page, "Sheets", "June")
    page.get_by_role("button", name="Check the keys").click()
    expect(page.get_by_text("found and corrected in May")).to_be_visible()
    out = downloaded(page)
    assert [second_row(out, each) for each in ("May", "June")] == [
        [22, "corrected"],
        [43, "contested"],
    ]


def test_the_import_page_lists_sheets_and_a_zips_tables(ak, app):
    ak("task", "add", "t", "--kind", "answer")
    tables = {f"{name}.csv": f"input\nWhich {name}?\n".encode() for name in "abc"}
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Import")
    for file, label, chosen, count in (
        (two_sheets(ak), "Sheets", ("May", "June"), 6),
        (zipped(ak.folder / "set.zip", tables), "Tables", ("a.csv", "c.csv"), 2),
    ):
        upload(page, file)
        for each in chosen:
            choose(page, label, each)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text(f"Imported {count} items")).to_be_visible()


def test_a_file_that_is_not_kept_is_uploaded_again_and_comes_back(ak, app, server):
    task = checker(ak, server)(file := two_sheets(ak), "--sheet", "May")["task"]
    correct(ak, task, ("2", "22"))
    ak("forget", task, "1")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Check keys")
    expect(page.get_by_text("The project keeps no copy")).to_be_visible()
    upload(page, file)
    assert second_row(downloaded(page), "May") == [22, "corrected"]


def test_the_vote_is_finished_with_the_checks_own_cap_and_models(ak, app, server):
    price = "price = { input = 1000, output = 1000 }"
    ak.models(server.url, "first", "v1", "v2", "v3", "looker", "judge", extra=price)
    flags = ("--max-cost", 1.5, "--second-look", "looker", "--look-at-kept", "--judge", "judge")
    file, out = ak.file("q.jsonl", sums(40)), ak.folder / "o.jsonl"
    ak("check-keys", file, *MODELS, "--out", out, *flags, code=1)
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Check keys")
    page.get_by_role("button", name="Finish the vote").click()
    expect(cap := page.get_by_label("Spend at most, in US dollars")).to_have_value("1.50")
    unfold(page, "A second look, and judges")
    for label, name in (("Voters", "v3"), ("A second look", "looker"), ("Judges", "judge")):
        expect(page.get_by_test_id("stMultiSelect").filter(has_text=label)).to_contain_text(name)
    expect(page.get_by_label("The second look covers the kept rows too")).to_be_checked()
    cap.fill("2")
    page.get_by_role("button", name="Start the vote").click()
    expect(page.get_by_text("The vote is incomplete")).to_be_visible()
    page.reload()
    expect(cap).to_have_value("2.00")
