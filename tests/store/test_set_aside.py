"""A project of release 0.2.0 with work that it had set aside. set_aside/make.py says what is in it."""

import json
from pathlib import Path

import pytest

from keyvalidation.analysis.deciding.desk import read_answer_queue
from keyvalidation.datasets.versions import open_version
from keyvalidation.decisions.queue import QueueOrder, read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.labeling.queue.saving import Save, save_labels
from keyvalidation.store.project import open_project
from keyvalidation.tasks.current import load_task
from keyvalidation.tasks.rows import row_ids
from keyvalidation.tasks.settle import derive
from support.router import given
from support.shell import answerkey

STORED = Path(__file__).with_name("set_aside")
BEFORE = json.loads((STORED / "before.json").read_bytes())
pytestmark = pytest.mark.both_databases


@pytest.fixture
def old(ak, request, database):
    ak.project.database.close()
    ak.root = ak.folder / "old"
    target = ["--database", request.getfixturevalue("postgres").new_database()] if database else []
    assert answerkey("restore", STORED / "backup.zip", ak.root, *target).code == 0
    ak.project = open_project(ak.root)
    return ak


def keys(ak, *items):
    found = {each["item"]: each["settled_key"] for each in ak("rows", "t")}
    return [found[each] for each in items]


def test_it_opens_as_it_was_and_freezes_the_same_bytes(old):
    assert {name: old("rows", name) for name in ("t", "bot")} == BEFORE["rows"]
    with old.project.read() as session:
        for task in (load_task(session, name) for name in ("t", "bot")):
            assert [
                each.columns
                for each in derive(session, task, row_ids(session, task))
                if each.differs
            ] == []
    waivers = [part for gate in ("vote", "strata", "agreement") for part in ("--waive", gate)]
    made = old("freeze", "bot", *waivers, "--reason", "a test", "--heldout", 0)
    assert (made["changed"], made["digest"]) == (False, BEFORE["digest"])
    assert old("board", "bot")["models"][0]["correct"] == 1


def test_its_set_aside_work_comes_back_under_todays_names(old):
    assert old("row", "undo-edit", "t", "m0")["labels_returned"] == 2
    assert old("import", "t", old.file("again.jsonl", BEFORE["withdrawn"]))["imported"] == 3
    assert keys(old, "m0", "m2", "m15", "m16", "m17") == [
        "crimson",
        "green",
        "crimson",
        "green",
        "green",
    ]
    old("labels", "unmerge", "t")
    assert keys(old, "m2", "m16", "m17") == ["blue", "green", "blue"]
    (drop,) = old("drops", "list", "t")
    assert old("drops", "undo", "t", drop["number"])["rows"] == 2


def test_a_label_that_waited_in_a_browser_is_saved_and_desks_can_still_undo(old):
    lead, waiting = old.project.signed_in(BEFORE["lead"]), BEFORE["waiting"]
    assert [each.item for each in read_review_queue(lead, "t", "dispute").undoable] == ["m9", "m10"]
    save = Save(receipt="from-a-browser", card=waiting["card"], value="red", guideline=1)
    assert save_labels(old.project.signed_in(waiting["token"]), "t", [save]).saved
    assert [label for _, who, label in given(old) if who == "z"] == ["crimson"]
    undo_action(lead, "t", "m9", "receipt-9")
    assert keys(old, "m9") == [None]
    (answer,) = read_answer_queue(lead, open_version(old.project, "bot"), QueueOrder()).undoable
    undo_action(lead, "bot", answer.item, answer.receipt)
    assert old("board", "bot@v1")["models"][0]["correct"] == 0
