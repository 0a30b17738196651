import re
import shutil

import pytest
from playwright.sync_api import expect

from support.app import Wire, expect_saved, go_to, on_screen
from support.model_server import adds_correctly
from support.shell import imported_packages, in_own_process, read_lines, sums

pytestmark = pytest.mark.both_databases


def label_sums(page, count, mistakes, note):
    for done in range(count):
        expect(page.locator(".ak-progress")).to_contain_text(f"{done} done")
        number = int(re.search(r"\d+", on_screen(page))[0])
        if number in mistakes:
            page.keyboard.press("Escape")
            page.keyboard.press("n")
            page.keyboard.type(note)
            page.keyboard.press("Enter")
        page.keyboard.type(mistakes.get(number, str(2 * number)))
        page.keyboard.press("Enter")
    expect(page.get_by_text("No items are left")).to_be_visible()
    expect_saved(page)


def test_from_two_browsers_to_a_score_in_another_directory(ak, app, server, tmp_path):
    ak.task([{"id": row["id"], "input": row["input"]} for row in sums(24)])
    ak.models(server.url, "v1", "v2", "v3")
    first, second = app.visitor(), app.visitor()
    wires = Wire(first), Wire(second)
    # They differ on row 3. On row 5 they make the same mistake, which only the vote can find.
    label_sums(
        app.workbench(ak.token("first"), first), 24, {3: "770077", 5: "11"}, "note of the first"
    )
    label_sums(
        app.workbench(ak.token("second"), second), 24, {3: "6.0", 5: "11"}, "note of the second"
    )
    first.reload()
    expect(first.get_by_role("button", name="Back")).to_be_enabled()
    expect(first.get_by_text("24 done")).to_be_visible()
    assert "note of the first" in wires[0].received
    assert "note of the second" not in wires[0].received
    assert "770077" not in wires[1].received and "note of the first" not in wires[1].received

    page = app.join(ak.token("lead", "maintainer"))
    page.get_by_role("button", name="Adjudicate").click()
    expect(page.locator(".ak-opinions")).to_contain_text("note of the first")
    page.get_by_role("button", name="6.0").click()
    expect(page.get_by_text("No row is disputed")).to_be_visible()
    go_to(page, "Agreement")
    expect(page.get_by_text("Raw agreement is 95.8%")).to_be_visible()
    go_to(page, "Vote")
    page.get_by_role("button", name="Start the vote").click()
    expect(page.get_by_text("Kept 23, contested 1, incomplete 0")).to_be_visible()
    page.get_by_role("button", name="Review 1 contested row").click()
    expect(page.get_by_text("Every voter gives the same other answer")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("w")
    expect(page.get_by_text("Saved. Corrected q5.")).to_be_visible()
    go_to(page, "Freeze")
    page.get_by_role("button", name="Freeze", exact=True).click()
    expect(page.get_by_text("Froze version 1: 19 dev and 5 held-out rows")).to_be_visible()

    elsewhere = tmp_path / "ci"
    folder = shutil.copytree(ak.root / "datasets/t/v1", elsewhere / "set")
    rows = read_lines(folder / "dev.jsonl") + read_lines(folder / "heldout.jsonl")
    assert {row["id"]: row["check"]["value"] for row in rows} == {
        row["id"]: row["key"] for row in sums(24)
    }
    server.answer = lambda call: "ANSWER: 0.5" if call.number % 2 else adds_correctly(call)
    run = ["run", "set", "--model", "openai/candidate", "--api-base", server.url, "--json"]
    result = in_own_process(*run, cwd=elsewhere, python_flags=["-X", "importtime"])
    even = sum(int(row["id"][1:]) % 2 == 0 for row in read_lines(folder / "dev.jsonl"))
    (entry,) = result.json["models"]
    assert (result.code, entry["correct"], entry["wrong"]) == (0, even, 19 - even)
    assert "litellm" in imported_packages(result) and "streamlit" not in imported_packages(result)
    assert (elsewhere / ".answerkey").is_dir()

    ak("run", "t", "--model", "openai/candidate", "--api-base", server.url)
    go_to(page, "Board")
    expect(page.get_by_role("row", name="openai/candidate")).to_contain_text(f"{even / 19:.1%}")
