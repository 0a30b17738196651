"""Uploading a table with its pictures."""

import csv

from playwright.sync_api import expect

from support.app import MORE, go_to
from support.attaching import kept_files, zipped
from support.media import picture
from support.widgets import choose, unfold, upload

FILES = {f"img/{n}.png": picture(n) for n in range(3)}
TABLE = "input,key,seen\n" + "".join(f"What is {n} + {n}?,{2 * n},img/{n}.png\n" for n in range(3))


def upload_table(page, path):
    upload(page, path)
    expect(page.get_by_role("cell", name="img/2.png")).to_be_visible()


def test_a_table_alone_asks_for_a_zip_and_a_zip_brings_its_pictures(ak, app):
    ak("task", "add", "t", "--kind", "answer")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Import")
    upload_table(page, ak.file("q.csv", TABLE))
    expect(page.get_by_text("the files named under seen were not attached")).to_be_visible()
    choose(page, "Columns of images or PDFs", "seen")
    expect(page.get_by_text("Put both in a zip")).to_be_visible()
    page.reload()
    upload_table(page, zipped(ak.folder / "q.zip", FILES | {"q.csv": TABLE}))
    unfold(page, MORE)
    choose(page, "Columns of images or PDFs", "seen")
    expect(page.get_by_text("The previewed rows hold 3 images, from seen.")).to_be_visible()
    assert not kept_files(ak)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 3 items (plain format) with 3 images")).to_be_visible()
    assert kept_files(ak) == set(FILES.values())


def test_a_zipped_benchmark_is_checked_and_comes_back_with_its_paths(ak, app, server):
    ak.models(server.url, "v1", "v2", "v3")
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Check keys")
    upload_table(
        page, zipped(ak.folder / "q.zip", FILES | {"q.csv": TABLE.replace("seen", "image")})
    )
    expect(page.get_by_text("The previewed rows hold 3 images, from image.")).to_be_visible()
    page.get_by_role("button", name="Check the keys").click()
    download = page.get_by_role("button", name="Download the checked file")
    expect(download).to_be_visible()
    with page.expect_download() as got:
        download.click()
    rows = list(csv.DictReader(got.value.path().read_text().splitlines()))
    assert [row["image"] for row in rows] == list(FILES)
    assert "unreadable" not in {row["answerkey_status"] for row in rows}
