import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from keyvalidation.datasets.exports import FORMATS
from support.app import PAGES, Wire, open_address
from support.shell import read_lines, sums
from support.widgets import settled


def opened(path):
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_json()
    if path.suffix in (".xlsx", ".zip"):
        archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        return "".join(archive.read(name).decode() for name in archive.namelist())
    return path.read_text()


def test_no_default_page_export_audit_or_run_reveals_a_held_out_row(ak, app, server):
    rows = [
        {
            "id": f"r{n}",
            "input": f"text-{n}-",
            "a": f"text-{n}-a",
            "b": "b",
            "model_a": "p",
            "model_b": "q",
        }
        for n in range(20)
    ]
    ak.task(rows, kind="pairwise")
    ak.labels(*[(row["id"], who, label) for row in rows for who, label in ("xa", "yb")])
    ak.decide(*[(row["id"], "a", f"about {row['input']}") for row in rows])
    every_gate = ("agreement", "vote", "strata", "settled")
    folder = ak.freeze("--heldout", 0.5, waive=every_gate)
    dev, hidden = (
        [row["item"]["input"] for row in read_lines(folder / name)]
        for name in ("dev.jsonl", "heldout.jsonl")
    )
    ak.decide(*[(row["id"], "b", f"about {row['input']}") for row in rows])
    ak.freeze(waive=every_gate)
    ak.models(server.url, "v1", "v2", "v3", "m1", "m2")
    server.answer = lambda call: "ANSWER: A"
    out = ak.folder / "out"
    commands = [
        f"run t --model m1,m2 --out {out}/replies.csv --junit {out}/junit.xml",
        "run t --model m1 --dry-run",
        "vote t --models v1,v2,v3 --dry-run",
        *("audit t", "replay t --limit 99", "diff t", "rescore t", "rows t", "compare t m1 m2"),
        *("agreement t --cell a,b", "status t", f"board t --out {out}/board.html"),
        f"labels export t --history --out {out}/labels.csv",
        *(f"export t --format {name} --out {out}/{name}" for name in FORMATS),
    ]
    seen = "".join(str(ak(*each.split())) for each in commands)
    seen += "".join(call.prompt for call in server.calls)
    seen += "".join(opened(path) for path in out.rglob("*") if path.is_file())
    ak("vote", "t", "--models", "v1,v2,v3")
    page = app.visitor()
    wire = Wire(page)
    app.join(ak.token("lead", "maintainer"), page)
    for title in PAGES:
        open_address(page, title, id=read_lines(folder / "heldout.jsonl")[0]["id"])
        settled(page)
        if title == "Review":
            expect(page.locator(".ak-opinions")).to_be_visible()
    for text in (seen, wire.received):
        assert all(each in text for each in dev) and not [each for each in hidden if each in text]
    assert len(read_lines(folder / "heldout.jsonl")) == 10 and ak("ledger", "t") == []


def test_each_opening_is_in_the_ledger_across_versions(ak):
    ak.task([{"id": row["id"], "input": row["input"]} for row in sums(20)])
    ak.labels(*[(f"q{n}", who, 2 * n) for n in range(20) for who in "xy"])
    ak.freeze()
    assert (len(ak.exported()), len(ak.exported("--heldout"))) == (32, 40)
    ak.decide(("q1", "3", "a change"))
    ak.freeze()
    export = ["export", "t", "--format", "csv", "--split", "heldout", "--out", ak.folder / "csv"]
    assert "--reason" in ak.refuses(*export) and not (ak.folder / "csv").exists()
    ak(*export, "--reason", "for the auditor")
    ak("round", "start", "t", "--rows", "same")
    ak.annotator("z").label_all("1")
    assert [(each["version"], each["what"], each["reason"]) for each in ak("ledger", "t")] == [
        (1, "export their labels", None),
        (2, "export them as csv", "for the auditor"),
        (2, "label them again in round 2", "They returned to the queue."),
    ]
    assert ak("board", "t")["heldout_uses"] == 3


def test_a_confirmation_says_whether_the_drop_is_more_than_noise(ak):
    dev = {row["id"] for row in read_lines(ak.frozen(sums(100)) / "dev.jsonl")}
    replies = [
        {"id": row["id"], "model": model, "reply": row["key"] if knows else "0.5"}
        for n, row in enumerate(sums(100))
        for model, knows in (("tuned", row["id"] in dev or n % 2), ("honest", n % 10))
    ]
    file = ak.file("replies.jsonl", replies)
    ak("score", "t", "--replies", file)
    found = ak("score", "t", "--replies", file, "--split", "heldout")["confirmation"]
    assert {each["model"]: each["significant"] for each in found} == {
        "tuned": True,
        "honest": False,
    }


@pytest.mark.parametrize("rows", [10, 40])
def test_agreement_names_no_held_out_written_answer(ak, rows):
    ak.task([{"id": row["id"], "input": row["input"]} for row in sums(rows)])
    ak.labels(*[(f"q{n}", who, str(n % 30)) for n in range(rows) for who in "xy"])
    folder = ak.freeze("--heldout", 0.5)
    dev, heldout = (
        {row["key"] for row in read_lines(folder / name)} for name in ("dev.jsonl", "heldout.jsonl")
    )
    report = ak("agreement", "t")
    named = {
        *report["confusion"]["labels"],
        *(each["label"] for each in report["parts"]),
        report["commonest"],
    }
    assert report["items"] == rows and heldout - dev and named - {None} == dev
