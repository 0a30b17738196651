"""SQL keys, from the import to the board. The voters and the annotators are simulated."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from keyvalidation.checks.sql import results
from keyvalidation.decisions.queue import read_review_queue
from support.databases import HEAVY, PARCELS, database, sql_rows
from support.shell import Workspace, answerkey, in_own_process, read_lines

KEYS = {
    "Which parcels weigh over ten kilos?": HEAVY,
    "How many towns do we serve?": "SELECT count(*) FROM towns",
    "Name the lightest thing.": "SELECT name FROM parcels ORDER BY weight DESC, name LIMIT 1",
}
LIGHTEST = (
    "SELECT name FROM parcels ORDER BY weight LIMIT 1",
    "SELECT name FROM parcels WHERE weight = (SELECT min(weight) FROM parcels)",
    "SELECT 'rug'",
)


def votes(ak):
    lines = [
        {"id": f"q{n}", "model": f"v{at}", "reply": LIGHTEST[at] if n == 2 else key.lower()}
        for n, key in enumerate(KEYS.values())
        for at in range(3)
    ]
    return "--models", "v0,v1,v2", "--replies", ak.file("votes.jsonl", lines)


@pytest.mark.both_databases
def test_the_vote_compares_results_and_review_shows_them_without_running_a_query(ak, monkeypatch):
    ak.task(sql_rows(ak, KEYS), "--annotators", 0)
    assert ak("vote", "t", *votes(ak))["contested"] == 1
    monkeypatch.setattr(results, "_run", None)
    [row] = read_review_queue(ak.project, "t", "review").items
    assert (row.other_answer_bloc, row.doubt.suggested) == (2, LIGHTEST[0])
    shown = {each.title: each.turns[1].table for each in row.panels if each.paired}
    assert shown == {
        "Key, Imported key": [["name"], ["piano"]],
        "v0, v1": [["name"], ["pen"]],
        "v2": [["'rug'"], ["rug"]],
    }


def test_a_project_keeps_a_result_that_it_took_from_another_open_project(ak, tmp_path, monkeypatch):
    other, rows = Workspace(tmp_path / "other"), sql_rows(ak, KEYS)
    shutil.copy(ak.folder / "shop.sqlite", other.folder)
    for each in (other, ak):
        each.task(rows, "--annotators", 0)
        each("vote", "t", *votes(each))
    other.project.database.close()
    own = [each for each in results.stores if each._database is ak.project.database]
    monkeypatch.setattr(results, "stores", own)
    monkeypatch.setattr(results, "_run", None)
    assert len(read_review_queue(ak.project, "t", "review").items) == 1


def test_check_keys_flags_a_key_that_fails_returns_nothing_or_cuts_a_tie(ak):
    keys = {
        "Heavy ones?": HEAVY,
        "A typo?": "SELECT nme FROM parcels",
        "In Rome?": "SELECT id FROM towns WHERE name = 'Rome'",
        "The heaviest?": "SELECT name FROM parcels ORDER BY weight DESC LIMIT 1",
    }
    rows = sql_rows(ak, keys)
    lines = [
        {"id": row["id"], "model": f"v{at}", "reply": row["key"]} for row in rows for at in range(3)
    ]
    voting = "--models", "v0,v1,v2", "--replies", ak.file("votes.jsonl", lines)
    found = ak("check-keys", ak.file("set.jsonl", rows), "--out", ak.folder / "out.jsonl", *voting)
    reasons = [each["answerkey_reason"] or "" for each in read_lines(ak.folder / "out.jsonl")]
    assert sorted(found["suspects"]) == ["q1", "q2", "q3"] and not reasons[0]
    for reason, said in zip(
        reasons[1:], ("no such column: nme", "no rows", "cuts a tie"), strict=True
    ):
        assert said in reason


def test_check_keys_runs_queries_on_a_database_that_it_has_only_just_stored(ak):
    file = ak.file("keys.jsonl", sql_rows(ak, KEYS))
    done = in_own_process(
        "-C", ak.root, "check-keys", file, *votes(ak), "--out", ak.folder / "o.jsonl"
    )
    assert done.code == 0, done.err
    assert len(read_lines(ak.folder / "o.jsonl")) == 3


def test_a_key_that_fails_stops_a_freeze(ak):
    ak.task(sql_rows(ak, {"A typo?": "SELECT nme FROM parcels"}), "--annotators", 0)
    waivers = "--waive", "vote", "--waive", "strata", "--reason", "a test"
    assert "no such column: nme" in ak.refuses("freeze", "t", *waivers, code=1)


def test_two_people_agree_if_their_queries_give_the_same_rows(ak):
    ak.task(sql_rows(ak, dict.fromkeys(list(KEYS)[:2])))
    ak.labels(("q0", "ann", HEAVY), ("q0", "bob", "select name from parcels where weight >= 12"))
    ak.labels(("q1", "ann", "SELECT 3"), ("q1", "bob", "SELECT 4"))
    [row] = read_review_queue(ak.project, "t", "dispute").items
    assert (row.item, sum(each.paired for each in row.panels)) == ("q1", 2)
    rows = [("item", "annotator", "label"), ("q1", "cat", "three")]
    assert "its key is a query" in ak.refuses("labels", "import", "t", ak.file("l.csv", rows))


@pytest.mark.slow
def test_a_frozen_set_holds_its_database_and_scores_anywhere(ak, server):
    folder = ak.frozen(sql_rows(ak, KEYS), "--heldout", 0)
    ak.models(server.url, "m", extra="vision = false")
    server.answer = lambda call: f"```sql\n{HEAVY} ORDER BY weight\n```"
    assert ak("run", "t", "--model", "m")["models"][0]["faults"] == {"other rows": 2}
    assert "CREATE TABLE towns" in server.calls[0].prompt and "Oslo" not in server.calls[0].prompt
    ak("export", "t", "--format", "dev", "--out", copy := ak.folder / "ci" / "set")
    ak("export", "t", "--format", "promptfoo", "--out", ak.folder / "promptfoo")
    shutil.rmtree(ak.root)
    replies = votes(ak)[-1]
    done = in_own_process("score", copy, "--replies", replies, "--json", cwd=copy.parent)
    assert [each["correct"] for each in done.json["models"]] == [2, 2, 2]
    script = (
        f"import scorer; print(scorer.get_assert({HEAVY!r}, {{'vars': {{'line': 0}}}})['pass'])"
    )
    elsewhere = subprocess.run(
        [sys.executable, "-c", script], cwd=ak.folder / "promptfoo", capture_output=True, text=True
    )
    assert elsewhere.stdout == "True\n", elsewhere.stderr
    [file] = (copy / "files").rglob("*.sqlite")
    file.write_bytes(b"changed")
    assert "has changed" in answerkey("verify", copy).err and not folder.exists()


def test_forgetting_the_last_row_of_a_database_erases_it_and_its_results(ak):
    ak.task(sql_rows(ak, KEYS), "--annotators", 0)
    ak("vote", "t", *votes(ak))
    ak("redact", "t", "--redact-pattern", r"[0-9a-f]{5}\d")
    assert read_review_queue(ak.project, "t", "review").total == 1
    ak("forget", "t", "q0", "q1")
    assert b"piano" in (ak.root / "answerkey.db").read_bytes()
    ak("forget", "t", "q2")
    assert b"piano" not in (ak.root / "answerkey.db").read_bytes()


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("missing.db", "is not in the imported folder"),
        ("../outside.db", "is outside the imported folder"),
        ("text.db", "is not an SQLite file"),
        ("cut.db", "cannot be used"),
        ("open.db", "-wal file"),
    ],
)
def test_a_database_that_cannot_be_used_is_a_bad_row(ak, name, said):
    ak.file("text.db", "name,weight")
    ak.file("cut.db", database(ak.folder / "whole.db").read_bytes()[:5000])
    ak("task", "add", "t", "--kind", "answer")
    file = ak.file("set.jsonl", [{"input": "Heavy?", "key": HEAVY, "db": name}])
    with closing(sqlite3.connect(ak.folder / "open.db")) as writer:
        writer.executescript(f"PRAGMA journal_mode=WAL; {PARCELS}")
        message = ak.refuses("import", "t", file, "--database", "db")
    assert said in message and "line 1" in message


def test_a_column_that_only_names_a_database_stays_metadata(ak):
    ak("task", "add", "t", "--kind", "answer")
    rows = [
        {"input": f"Heavy {n}?", "key": HEAVY, "database": each}
        for n, each in enumerate(("shop", "gone.db"))
    ]
    found = ak("import", "t", ak.file("set.jsonl", rows))
    assert found["imported"] == 2 and "checked only as text" in found["warnings"][0]
