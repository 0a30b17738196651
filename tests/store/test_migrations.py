import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from keyvalidation.checks import SCORER_VERSION
from keyvalidation.datasets.gates import GATES
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.reports.keys.voting import why_it_waits
from keyvalidation.store.project import open_project
from support.shell import answerkey, read_lines
from support.source import ROOT


@pytest.mark.parametrize("where", ["SQLite", pytest.param("PostgreSQL", marks=pytest.mark.slow)])
def test_phrases_become_codes_and_an_unfinished_use_still_resumes(where, tmp_path, request):
    uses = ["score m, n", "export them as csv", "export their labels", "compare them with v1"]
    uses.append("label them again in round 2")
    shutil.unpack_archive(ROOT / "tests/released/0.1.0/project.zip", tmp_path / "old")
    with closing(sqlite3.connect(tmp_path / "old/answerkey.db")) as old, old:
        old.execute("DELETE FROM heldout_uses")
        insert = "INSERT INTO heldout_uses (dataset, version, who, what, finished, created_at) "
        old.executemany(f"{insert} VALUES ('t', 1, 'simulated', ?, 0, 0)", zip(uses))
        old.execute(
            "UPDATE scores SET suspicion = 'it passes when written plainly' WHERE verdict = 'wrong'"
        )
        old.execute(
            "UPDATE runs SET scorer = ?", [SCORER_VERSION]
        )  # so that they are not scored again
        old.execute(
            "UPDATE sampled_rows SET state = 'disputed', why = 'labels differ', outcome = NULL"
        )
    root = tmp_path / "old"
    if where == "PostgreSQL":  # the backup that an upgrade makes is of the old revision
        answerkey("-C", root, "status")
        url, root = request.getfixturevalue("postgres").new_database(), tmp_path / "new"
        assert (
            answerkey(
                "restore", *(tmp_path / "old/backups").iterdir(), root, "--database", url
            ).code
            == 0
        )
    replies = [{"id": f"q{n}", "model": model, "reply": "1"} for n in range(10) for model in "mn"]
    (tmp_path / "replies.json").write_text(json.dumps(replies))
    assert (
        answerkey(
            "-C",
            root,
            "score",
            "t@v1",
            "--split",
            "heldout",
            "--replies",
            tmp_path / "replies.json",
        ).code
        == 0
    )
    assert [each["what"] for each in answerkey("-C", root, "ledger", "t", "--json").json] == uses
    suspects = answerkey("-C", root, "audit", "t@v1", "--json").json["suspect_replies"]
    assert {each["why"] for each in suspects} == {"it passes when written plainly"}
    waiting = read_review_queue(project := open_project(root), "t", "dispute").items
    project.database.close()
    assert {why_it_waits(each) for each in waiting} == {"The annotators differ."}


def test_a_row_that_was_frozen_with_a_text_check_keeps_it_until_it_is_loosened(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/0.1.0/project.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as old, old:
        old.execute(
            "UPDATE sampled_rows SET key = 'Lisbon', outcome = 'reviewed' WHERE side = 'dev'"
        )

    def checks():
        gates = [part for gate in GATES for part in ("--waive", gate)]
        made = answerkey("-C", tmp_path, "freeze", "t", *gates, "--reason", "a test", "--json").json
        rows = read_lines(Path(made["path"], "dev.jsonl"))
        return {row["check"]["type"] for row in rows if row["key"] == "Lisbon"}

    assert checks() == {"text"}
    assert answerkey("-C", tmp_path, "resolve", "t", "--loosen", "--json").json["loosened"] > 0
    assert checks() == {"written"}


def test_a_reply_that_was_stored_after_its_item_was_erased_goes_in_the_upgrade(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/0.1.0/project.zip", tmp_path)
    count = "SELECT count(*) FROM replies WHERE subject = ?"
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as old, old:
        ((kept,),) = old.execute("SELECT subject FROM replies WHERE id = 1")
        old.execute("UPDATE replies SET subject = 'gone' WHERE id = 1")
        old.executemany("INSERT INTO erasures (subject) VALUES (?)", [("gone",), (kept,)])
    assert answerkey("-C", tmp_path, "status").code == 0
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as new:
        assert [bool(*new.execute(count, [each]).fetchone()) for each in ("gone", kept)] == [
            False,
            True,
        ]
        assert new.execute("PRAGMA foreign_key_check").fetchall() == []


def test_an_earlier_top_up_gets_its_real_weights_and_its_imports_can_be_undone(tmp_path):
    """The task's six rows become three of three items, and three of twelve that came later."""
    shutil.unpack_archive(ROOT / "tests/released/0.2.0/project.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as old, old:
        old.executescript("""
            UPDATE sources SET last_item = 17 WHERE id = 3;
            INSERT INTO sources SELECT 4, 3, 'later', NULL, 'f', 16, 12, created_at + 9, 0, 18, 29,
                NULL, 1 FROM sources WHERE id = 3;
            INSERT INTO samples SELECT 4, 3, seed, size, strata, census, created_at + 10
                FROM samples WHERE id = 3;
            INSERT INTO items SELECT id + 20, 3, name, content, NULL, NULL,
                (SELECT meta FROM items WHERE id = 15), digest, 1, NULL FROM items WHERE id < 10;
            UPDATE items SET traffic = 7, name = SUBSTR(digest, 1, 16) WHERE id = 15;
            INSERT INTO repeats VALUES (15, 4, 4);
            UPDATE sampled_rows SET side = NULL WHERE task_id = 3;
        """)

    def weights():
        rows = answerkey("-C", tmp_path, "rows", "bot", "--heldout", "--reason", "x", "--json").json
        return sorted(each["weight"] for each in rows)

    assert weights() == [1, 1, 4, 4, 4, 7]
    assert answerkey("-C", tmp_path, "imports", "undo", "bot", 2, "--yes").code == 0
    assert weights() == [1, 1, 3]


def test_what_judges_found_in_a_vote_joins_the_record_of_verdicts(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/0.2.0/project.zip", tmp_path)
    found = json.dumps(["j", "k"]), json.dumps({"polite": True, "brief": False})
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as old, old:
        update = "UPDATE votes SET judges = ?, findings = ? WHERE rowid = 1 RETURNING reply_id"
        ((reply,),) = old.execute(update, found).fetchall()
    assert answerkey("-C", tmp_path, "status").code == 0
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as new:
        query = "SELECT name, part, value FROM judgements JOIN judges ON judge_id = judges.id"
        said = new.execute(f"{query} WHERE about_reply = ?", [reply]).fetchall()
    assert set(said) == {
        (who, *each) for who in "jk" for each in (("polite", "yes"), ("brief", "no"))
    }
