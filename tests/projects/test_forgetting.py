import base64
import json
import shutil
import zipfile
import zlib

import pytest

from support.model_server import error
from support.shell import answerkey, read_lines, sums

SECRET = "Zebediah"


@pytest.mark.both_databases
def test_an_item_is_erased_with_all_that_was_said_about_it(ak, server):
    rows = [{"id": row["id"], "input": row["input"]} for row in sums(6)]
    rows[2] |= {"input": f"What is 2 + 2? asks {SECRET}", "customer": SECRET}
    ak.task(rows)
    ak.annotator("first").label_all("4")
    ak(
        "labels",
        "import",
        "t",
        ak.file(
            "l.csv",
            [
                ("item", "annotator", "label", "note"),
                *[(f"q{n}", "x", 4, SECRET * (n == 2)) for n in range(6)],
            ],
        ),
    )
    ak.decide(("q2", "4", f"as {SECRET} said"))
    ak.models(server.url, "v1", "v2", "v3", "m", "n", "j")
    server.answer = lambda call: f"{call.prompt[-400:]}\nANSWER: 4"
    ak("vote", "t", "--models", "v1,v2,v3")
    folder = ak.freeze("--heldout", 0)
    ak("run", "t", "--model", "m,n")
    ak(
        "run", "t", "--model", "m", "--system", "Again.", "--name", "m"
    )  # the first replies stay stored
    duel = ak("judge", "t", "--runs", "m,n", "--models", "j")["task"]
    ak("audit", "t", "--to-task", "review")
    ak("contamination", "t", "--corpus", ak.file("corpus.txt", rows[2]["input"]))

    assert ak("forget", "--containing", SECRET.upper(), "--dry-run")["items"]["t"] == ["q2"]
    found = ak("forget", "t", "q2")
    assert set(found["items"]) == {"t", duel, "review"} and found["versions"] == [str(folder)]
    assert (found["labels"], found["replies"]) == (2, 3 + 3 + 1)  # by voters, runs and the judge
    ak("backup", "--out", ak.folder / "backup.zip")
    stored = all_bytes(ak.folder / "backup.zip", *ak.root.glob("answerkey.db*"))
    assert not any(SECRET.encode() in each for each in stored)

    assert ak("board", "t")["models"][0]["correct"] == 6
    calls = len(server.calls)
    assert "1 row whose text was erased" in ak.refuses("run", folder, "--model", "m")
    assert len(server.calls) == calls
    again = ak("import", "t", ak.file("again.jsonl", [{**rows[2], "id": "new"}]))
    assert (again["imported"], again["forgotten"], ak("status", "t")["items"]) == (0, 1, 5)
    assert len(read_lines(ak.freeze() / "dev.jsonl")) == 5
    shutil.rmtree(folder)
    assert "forgotten" in ak.refuses("verify", "t@v1")


def test_only_the_named_task_loses_items_and_a_mistake_loses_none(ak):
    for name in ("t", "other"):
        ak.task(sums(3), name=name)
    assert "no item" in ak.refuses("forget", "t", "q0", "q9") and "Choose items" in ak.refuses(
        "forget", "t"
    )
    found = ak("forget", "t", "--from", ak.file("ids.csv", [["ID"], ["q0"]]))
    assert (found["items"], found["other_tasks"]) == ({"t": ["q0"]}, ["other"])
    assert [each["items"] for each in ak("status")] == [2, 3]


def all_bytes(*paths):
    """Every file under these paths, with archives and the database's packed versions opened."""
    for path in (each for top in paths for each in [top, *top.rglob("*")] if each.is_file()):
        if path.suffix != ".zip":
            yield path.read_bytes()
            continue
        archive = zipfile.ZipFile(path)
        yield from map(archive.read, archive.namelist())
        for line in archive.read("tables/version_files.jsonl").splitlines():
            yield zlib.decompress(base64.b64decode(json.loads(line)[-1]))


@pytest.mark.parametrize("kind", ["answer", "label"])
def test_a_backup_after_forget_restores_every_result_and_no_erased_text(ak, server, kind):
    rows = sums(24)
    if kind == "label":
        rows = [row | {"key": ("odd", "even")[n % 2]} for n, row in enumerate(rows)]
    for n in range(0, 24, 3):
        rows[n] |= {"input": f"What is {n} + {n}? asks {SECRET}"}
        rows[n] |= {"key": SECRET} if kind == "answer" else {}
    ak.task(rows, "--annotators", 0, *["--labels", "odd,even"] * (kind == "label"), kind=kind)
    first = ak.freeze("--heldout", 0.3)
    ak.models(server.url, "m", "n", "down", extra="retries = 0")
    server.answer = lambda call: (
        error(400, call.prompt)
        if call.model == "down"
        else f"ANSWER: {rows[call.number if call.model == 'm' else 1]['key']}"
    )
    ak("run", "t", "--model", "m,n")
    ak.run("run", "t", "--model", "down")
    ak("run", "t", "--model", "m,n", "--split", "heldout")
    ak("audit", "t", "--decide", 10, "--out", ak.folder / "sample.jsonl")
    ak.add([rows[1] | {"id": "late", "input": "What is 1 + 1, once more?"}])
    ak.freeze()

    def results(*project):
        commands = [
            ("board", "t"),
            ("board", "t@v1"),
            ("board", "t@v1", "--split", "heldout"),
            ("trend", "t"),
            ("compare", "t@v1", "m", "n"),
            ("runs", "t@v1"),
            ("ledger", "t"),
            ("diff", "t@v1", "t@v2"),
            ("audit", "t@v1"),
        ]
        return [answerkey("-C", *project, *each, "--json").json for each in commands]

    def scores(found):
        names = ("accuracy", "corrected", "correct", "rank")
        boards = [[each[name] for name in names] for board in found[:3] for each in board["models"]]
        return boards, found[3]["rows"], found[4]["difference"], found[5:8]

    whole = results(ak.root)
    ak("forget", "t", "q0")
    ak("forget", "--containing", SECRET)
    before = results(ak.root)
    assert scores(before) == scores(whole) and SECRET not in str(before)
    assert before[0]["baseline_answer"] != "(erased)"
    assert ak("verify", "t@v1")["verified"] and SECRET in (first / "dev.jsonl").read_text()

    ak("backup", "--out", backup := ak.folder / "backup.zip")
    ak("restore", backup, restored := ak.folder / "restored")
    assert results(restored) == before
    assert not any(SECRET.encode() in each for each in all_bytes(backup, restored))
    for refused in (
        ("verify", "t@v1"),
        ("export", "t", "--format", "dev", "--out", ak.folder / "out"),
        ("run", "t", "--model", "m"),
    ):
        assert "Freeze" in answerkey("-C", restored, *refused).err
    waivers = ("--waive", "vote", "--waive", "strata", "--reason", "a test")
    assert answerkey("-C", restored, "freeze", "t", *waivers).code == 0
    assert answerkey("-C", restored, "board", "t", "--json").json["models"]


@pytest.mark.parametrize("change", [{}, {"id": ""}, {"id": "a\0"}])
def test_an_erased_text_does_not_come_back_among_the_rejected_rows(ak, change):
    rows = [
        {"id": "a", "input": f"Ask {SECRET} at z@example.org", "key": "scan", **change},
        {"id": "b", "input": "Another", "key": "scan"},
        {"id": "c", "input": "A third", "key": "photo"},
    ]
    ak.task([{**rows[0], "id": "a"}], "--labels", "scan,photo", kind="label")
    ak("labels", "rename", "t", "scan", "document")
    ak("forget", "t", "a")
    result = ak("import", "t", ak.file("again.jsonl", rows), "--skip-bad")
    assert (result["forgotten"], result["rejected"], result["imported"]) == (1, 1, 1)
    assert [each["record"]["id"] for each in read_lines(ak.root / result["rejected_file"])] == ["b"]
