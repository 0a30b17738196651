"""Attachments on every page, and receipts from two people's typing to a score for each field."""

import json
import re

from playwright.sync_api import expect

from keyvalidation.analysis.deciding.checking import read_checks
from keyvalidation.decisions.queue import QueueOrder
from keyvalidation.demo.receipts import receipts_import, sale
from support.app import expect_saved, go_to, open_address
from support.checking import GOOD, JudgedSet
from support.criteria import ONE_CRITERION, logs, review
from support.illustrated import Client, add_illustrated
from support.media import picture
from support.shell import read_lines
from support.tuning import Tunable

COUNT = 6
FIELDS = {n: sale(n, is_long=n == 0).fields for n in range(COUNT)}
_BYTES_ON_SCREEN = (
    """async (image) => [...new Uint8Array(await (await fetch(image.src)).arrayBuffer())]"""
)


def expect_loaded(images):
    expect(images.first).to_be_visible()
    expect(images.first).not_to_have_js_property("naturalWidth", 0)


def key_all(page, photos):
    """Type each card's fields. A receipt is known by the bytes that are on screen."""
    page.get_by_role("button", name="Type the fields").click()
    editor = page.get_by_role("dialog", name="Write a check")
    sheet = editor.locator(".ak-sheet img")
    for done in range(COUNT):
        expect(page.locator(".ak-progress")).to_contain_text(f"{done} done")
        expect(sheet).to_be_in_viewport(ratio=0.99)
        expect(editor.get_by_label("total", exact=True)).to_be_in_viewport(ratio=1)
        is_invoice = "document" in sheet.get_attribute("alt")
        fields = FIELDS[0 if is_invoice else photos[bytes(sheet.evaluate(_BYTES_ON_SCREEN))]]
        page.keyboard.type(f"{fields['seller']}\n{fields['date']}\n")
        if is_invoice:
            page.keyboard.press("PageDown")
            page.keyboard.press("PageDown")
            expect(sheet).to_have_attribute("alt", "Page 3 of 3 of a document")
        page.keyboard.type(f"{fields['tax']:.2f}\n{fields['total']:.2f}\n")
    expect(page.get_by_text("No items are left")).to_be_visible()
    expect_saved(page)


def test_two_people_key_receipts_and_an_extractor_is_scored_on_each_field(ak, app, server):
    table = receipts_import(ak.folder, range(COUNT)).file.path
    photos = {(ak.folder / f"receipt-{n}.jpg").read_bytes(): n for n in range(1, COUNT)}

    def simulated_reader(call):
        """It too knows a receipt by its bytes. The model "careless" gets two totals wrong."""
        number = photos.get(call.files[0], 0)
        slip = {"total": 1} if call.model == "careless" and number in (0, 3) else {}
        return f"ANSWER: {json.dumps(FIELDS[number] | slip)}"

    server.answer = simulated_reader
    ak.models(server.url, "one", "two", "three", "careful", "careless")
    ak("task", "add", "t", "--kind", "answer")
    ak("import", "t", table, "--image", "file")
    ak("sample", "t", "--all")
    for name in ("first", "second"):
        page = app.visitor(viewport={"width": 1280, "height": 720})
        key_all(app.workbench(ak.token(name), page), photos)

    ak("vote", "t", "--models", "one,two,three")
    rows = read_lines(ak.freeze("--heldout", 0, waive=["strata"]) / "dev.jsonl")
    assert {int(row["id"][-1]): row["check"]["value"] for row in rows} == FIELDS
    ak("run", "t", "--model", "careful,careless")
    scores = {each["model"]: each["fields"] for each in ak("board", "t")["models"]}
    assert {name: round(each["value"] * COUNT) for name, each in scores["careless"].items()} == {
        "seller": 6, "date": 6, "tax": 6, "total": 4,
    }  # fmt: skip

    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Board")
    expect(page.get_by_role("row", name=re.compile(r"^total 100.0% .* 66.7%"))).to_be_attached()
    open_address(page, "Compare", show="better")
    expect(page.locator(".ak-raw .ak-figure")).to_have_count(2)
    expect_loaded(page.get_by_role("img", name="A document of 3 pages"))
    open_address(page, "Replay")
    expect_loaded(page.locator(".ak-raw img"))
    open_address(page, "Rows")
    expect(page.get_by_role("row", name="invoice-0")).to_contain_text("[document, 3 pages]")
    expect_loaded(page.locator(".ak-listing img"))
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    assert "receipt-1" in started.value.path().read_text()
    assert Client(app).get(started.value.url.removeprefix(f"{app.url}/")).status == 403

    page.route("**/attachments/**", lambda route: route.abort())
    open_address(page, "Row", id="invoice-0")
    figure = page.locator(".ak-figure")
    expect(figure).to_have_attribute("data-caption", "The picture did not load. Try again")
    page.unroute("**/attachments/**")
    figure.click()
    expect(figure).to_have_attribute("data-caption", "3 pages")
    figure.click()
    page.keyboard.press("Alt+PageDown")
    expect(page.get_by_role("img", name="Page 2 of 3 of a document")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def pictured_logs(ak, count):
    rows = [each | {"input": f"{each['input']} <{each['id']}>"} for each in logs(count)]
    ak("task", "add", "t", "--form", ak.file("form.toml", ONE_CRITERION))
    files = add_illustrated(ak, "t", rows, {each["id"]: picture(each["id"]) for each in rows})
    review(ak, rows)
    return rows, files


def test_someone_who_checks_replies_gets_the_pictures_of_the_cards_in_their_hand(ak, app):
    (rows, files), found = pictured_logs(ak, 40), JudgedSet(ak, ("grounded",))
    found.judge_logs(rows, GOOD)
    ak.freeze("--heldout", 0)
    found.score("new", lambda n: n % 4 == 0, GOOD)
    found.sample(20)
    token = ak.token("checker")
    assert Client(app, token).sees(files) == set()
    expect_loaded(app.workbench(token).locator(".ak-desk .ak-sheet img"))
    cards = read_checks(ak.project.signed_in(token), "t", QueueOrder()).cards
    in_hand = {"r" + re.search(r"Order (\d+)", each.panels[-1].text)[1] for each in cards}
    assert Client(app, token).sees(files) == in_hand and len(in_hand) == 4


def test_a_judges_mistake_and_a_forms_preview_show_their_pictures(ak, app, server):
    server.answer = Tunable()
    ak.models(server.url, "arbiter")
    pictured_logs(ak, 60)
    ak("judge", "t", "--models", "arbiter")
    page = app.join(ak.token("lead", "maintainer"))
    open_address(page, "Form", task="t")
    expect_loaded(page.locator(".ak-preview .ak-sheet img"))
    open_address(page, "Judges", task="t", improve="arbiter")
    expect_loaded(page.locator(".ak-raw img"))
