"""Reading files of other shapes on the pages: paths, filters, joins, codes, recipes and stops."""

import json
import re
import tomllib

from playwright.sync_api import expect

from support.app import MORE, go_to, open_address
from support.items import stored
from support.shell import sums
from support.widgets import choose, settled, unfold, upload

SHAPE = "Nested records, filters, codes and recipes"
AS_IS = "Go on, although it looks misread"


def opened(ak, app, title):
    page = app.join(ak.token("lead", "maintainer"))
    open_address(page, title, task="t")
    return page


def write(page, label, text):
    settled(page)
    (box := page.get_by_role("textbox", name=label)).fill(text)
    box.blur()


def tick(page, label):
    settled(page)
    page.get_by_test_id("stCheckbox").get_by_text(label).click()


def button(page, name):
    settled(page)
    return page.get_by_role("button", name=name, exact=True)


def says(page, text):
    expect(main := page.get_by_test_id("stMain")).to_contain_text(text)
    settled(page)
    assert not re.search(r"--[a-z]", main.inner_text())


def tickets(ak, name, first):
    def ticket(n):
        return {"ref": f"t{n}", "text": {"title": f"Order {n}", "body": "is late"}, "open": n % 3}

    parts = {"live": range(first, first + 6), "spam": range(100, 102)}
    whole = {part: [ticket(n) | {"query": "x"} for n in own] for part, own in parts.items()}
    return ak.file(name, json.dumps(whole))


def test_a_nested_file_is_joined_and_mapped_and_its_choices_read_the_next(ak, app):
    ak("task", "add", "t", "--kind", "label", "--labels", "billing,returns")
    queues = ak.file("queues.csv", [("ref", "queue"), *((f"t{n}", n % 2) for n in range(20))])
    page = opened(ak, app, "Import")
    upload(page, tickets(ak, "may.json", 0))
    says(page, "Choose one under “Records at”.")
    choose(page, "Records at", "$.live[*]")
    choose(page, "Column for input", "text.title")
    expect(page.get_by_role("row", name="Order 0").last).not_to_contain_text("is late")
    template = "{text.title} {text.body}"
    choose(page, "Column for input", f"Add: {template}", typed=template)
    write(page, "Only rows with", "open")
    says(page, '"open" should have = in it')
    write(page, "Only rows with", "open=1\nopen=2")
    upload(page, queues, "A second file")
    choose(page, "Column for id", "ref")
    choose(page, "Column for key", "queue")
    says(page, "“Read keys as”")
    write(page, "Read keys as", "0 = billing\n1 = returns")
    says(page, "4 keys were mapped")
    with page.expect_download() as download:
        button(page, "Download these choices as a recipe").click()
    recipe = ak.file(download.value.suggested_filename, download.value.path().read_bytes())
    assert tomllib.loads(recipe.read_text()) == {
        "records": "$.live[*]",
        "where": ["open=1", "open=2"],
        "columns": {"id": "ref", "input": "{text.title} {text.body}", "key": "queue"},
        "map": {"0": "billing", "1": "returns"},
    }
    button(page, "Import").click()
    says(page, "Imported 4 items")
    assert stored(ak)["t1"].content["input"] == "Order 1 is late"
    assert [stored(ak)[name].key for name in ("t1", "t2")] == ["returns", "billing"]

    upload(page, tickets(ak, "june.json", 6))
    upload(page, queues, "A second file")
    says(page, "filled in from the last import: records $.live[*]")
    expect(page.get_by_role("row", name="Order 7 is late")).to_be_visible()
    tick(page, "Start from the last import's choices")
    says(page, "Choose one under “Records at”.")
    upload(page, recipe, "A recipe")
    expect(page.get_by_role("row", name="Order 7 is late")).to_be_visible()
    button(page, "Import").click()
    says(page, "Imported 4 items")
    assert len(stored(ak)) == 8


def test_the_last_imports_codes_do_not_bar_a_file_that_has_none(ak, app):
    ak("task", "add", "t", "--kind", "label", "--labels", "yes,no")
    ak("import", "t", ak.file("coded.csv", "input,key\nOne?,1\n"), "--map", "1=yes")
    page = opened(ak, app, "Import")
    upload(page, ak.file("words.csv", "input,key\nTwo?,no\n"))
    says(page, 'filled in from the last import: 1 as "yes"')
    button(page, "Import").click()
    says(page, "Imported 1 item")


def test_a_stop_holds_the_button_and_no_choice_outlasts_its_file(ak, app):
    ak("task", "add", "t", "--kind", "answer")
    page = opened(ak, app, "Import")
    where = page.get_by_role("textbox", name="Only rows with")

    def reviewed(name, first):
        rows = enumerate(sums(4, first))
        return ak.file(name, [row | {"review": "accept" if n else "reject"} for n, row in rows])

    upload(page, ak.file("plain.jsonl", sums(3)))
    says(page, "As it was read")
    expect(where).to_be_hidden()
    upload(page, reviewed("one.jsonl", 0))
    says(page, "Write review=accept under “Only rows with”")
    expect(button(page, "Import")).to_be_disabled()
    tick(page, AS_IS)
    expect(button(page, "Import")).to_be_enabled()
    unfold(page, MORE)
    tick(page, "Redact nothing in this file")
    write(page, "Only rows with", "review=reject")
    upload(page, reviewed("two.jsonl", 4))
    expect(where).to_have_value("")
    unfold(page, MORE)
    expect(page.get_by_role("checkbox", name="Redact nothing")).not_to_be_checked()
    expect(button(page, "Import")).to_be_disabled()
    write(page, "Only rows with", "review=accept")
    button(page, "Import").click()
    says(page, "Imported 3 items")

    # Only the whole of a long file shows that its key is constant.
    upload(page, ak.file("long.jsonl", [{"input": f"Is {n}?", "key": "no"} for n in range(1001)]))
    button(page, "Import").click()
    says(page, "1,001 of 1,001 keys")
    expect(button(page, "Import")).to_be_disabled()
    assert len(stored(ak)) == 3
    tick(page, AS_IS)
    button(page, "Import").click()
    says(page, "Imported 1,001 items")


def test_a_check_of_keys_waits_until_the_options_are_shuffled(ak, app, server):
    ak.models(server.url, "v1", "v2", "v3")
    rows = [
        {"input": f"Which, {n}?", "options": [f"oak {n}", "elm"], "key": "A"} for n in range(30)
    ]
    page = opened(ak, app, "Check keys")
    upload(page, ak.file("q.yaml", json.dumps(rows)))
    says(page, "30 of 30 keys")
    expect(button(page, "Check the keys")).to_be_disabled()
    expect(page.get_by_text("A second file")).to_have_count(0)
    tick(page, "Shuffle the options")
    says(page, "The options were shuffled")
    button(page, "Check the keys").click()
    expect(page.locator(".ak-answer")).to_contain_text("Of 30 rows")
    assert {each.key for each in stored(ak).values()} == {"A", "B"}


def test_labels_and_verdicts_are_read_by_their_own_columns_and_codes(ak, app):
    pairs = [{"id": f"p{n}", "input": f"Say {n}", "a": "one", "b": "two"} for n in range(3)]
    ak.task(pairs, kind="pairwise")
    labels = [
        {"pair": f"p{n}", "by": {"name": "ann"}, "vote": n, "state": "accept" if n else "reject"}
        for n in range(3)
    ]
    page = opened(ak, app, "Files")
    choose(page, "Who made them", "model")
    upload(page, ak.file("votes.jsonl", labels))
    page.get_by_text("If the table is laid out otherwise", exact=True).click()
    for field, column in (("label", "vote"), ("item", "pair"), ("annotator", "by.name")):
        choose(page, f"Column for {field}", column)
    says(page, "write state=accept under “Only rows with”")
    expect(button(page, "Import these labels")).to_be_disabled()
    write(page, "Only rows with", "state=accept")
    write(page, "Read keys as", "1=a\n2=b")
    expect(page.get_by_role("row", name="p2 ann b")).to_be_visible()
    button(page, "Import these labels").click()
    button(page, "Yes, go ahead").click()
    says(page, "Imported 2 labels")
    assert {row["item"]: row["label"] for row in ak.exported()} == {"p1": "a", "p2": "b"}

    go_to(page, "Judges")
    upload(page, ak.file("v.csv", [("id", "judge", "pick"), ("p1", "j", 1), ("p2", "j", 2)]))
    choose(page, "Column for verdict", "pick")
    button(page, "Import these verdicts").click()
    says(page, "“Read keys as”")
    write(page, "Read keys as", "1=a\n2=b")
    expect(page.get_by_role("row", name="p2 j b")).to_be_visible()
    button(page, "Import these verdicts").click()
    says(page, "Imported the verdicts.")


def test_replies_are_seen_before_they_are_scored(ak, app):
    ak.frozen(rows := sums(5), "--heldout", 0)
    replies = [{"id": row["id"], "out": {"text": row["key"]}} for row in rows]
    page = opened(ak, app, "Run")
    upload(page, ak.file("replies.jsonl", replies))
    says(page, 'there is no column "reply"')
    choose(page, "Column for reply", "out.text")
    write(page, "The model's name", "mine")
    expect(page.get_by_role("row", name="q2 mine 4")).to_be_visible()
    button(page, "Score these replies").click()
    says(page, "Scored 1 model.")
    go_to(page, "Board")
    expect(page.get_by_role("row", name="mine").first).to_contain_text("100")
