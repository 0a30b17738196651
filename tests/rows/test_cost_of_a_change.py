"""A change to one row does the same work in a large task as in a small one.

Work is counted in the steps of SQLite's virtual machine, which grow with every row that is read.
"""

from sqlalchemy import event

from keyvalidation.decisions.desk import decide_row, send_to_another_annotator
from keyvalidation.decisions.undo import undo_action
from keyvalidation.rows.changes import change_rows, correct_key, undo_decision
from keyvalidation.rows.editing import edit_item, undo_edit
from keyvalidation.rows.story import open_held_out
from keyvalidation.validation.challenges import reopen_row
from support.shell import Workspace, read_lines

SMALL, LARGE = 60, 600


def task_of(ak, count):
    """Return a dev row and a held-out one. Rows 0 to 9 are disputed, and 10 to 19 wait for labels."""
    rows = [{"id": f"m{n}", "input": f"message {n}"} for n in range(count)]
    ak.task(rows, "--labels", "yes,no", kind="label")
    said = [(n, who, "yes" if n % 2 else "no") for n in range(20, count) for who in "xy"]
    said += [(n, *each) for n in range(10) for each in (("x", "yes"), ("y", "no"))]
    ak.labels(*[(f"m{n}", who, label) for n, who, label in said], flags=("--source", "simulated"))
    folder = ak.freeze(waive=("vote", "strata", "agreement", "settled"))
    replies = [
        {"id": each["id"], "model": model, "reply": "ANSWER: yes", "simulated": True}
        for each in rows
        for model in "abc"
    ]
    ak("vote", "t", "--models", "a,b,c", "--replies", ak.file("replies.jsonl", replies))
    # These leave every row's vote to be counted again.
    ak.labels(*[(f"m{n}", "z", "yes" if n % 2 else "no") for n in range(20, count)])
    return (read_lines(folder / f"{split}.jsonl")[0]["id"] for split in ("dev", "heldout"))


def changes(ak, dev, hidden):
    project, annotator = ak.project, ak.annotator("ann")
    at_desk, card = project.signed_in(ak.token("mai", "maintainer")), annotator.deal(1)[0]
    open_held_out(project, "t", hidden, "a test")
    ak.file("one.csv", [("item", "annotator", "label"), ("m19", "x", "yes")])
    return {
        "edit": lambda: edit_item(project, "t", dev, {"input": "mended"}, "typo", False),
        "undo-edit": lambda: undo_edit(project, "t", dev),
        "held-out edit": lambda: edit_item(project, "t", hidden, {"input": "new"}, "typo", True),
        "correct": lambda: correct_key(project, "t", "m0", "yes", "why"),
        "undo-decision": lambda: undo_decision(project, "t", "m0", "why"),
        "drop": lambda: change_rows(project, "t", "drop", [dev], "why"),
        "restore": lambda: change_rows(project, "t", "restore", [dev], "why"),
        "review": lambda: change_rows(project, "t", "review", [dev], "why"),
        "keep in review": lambda: decide_row(at_desk, "t", dev, "yes"),
        "reopen": lambda: reopen_row(project, "t", dev),
        "decide a dispute": lambda: decide_row(at_desk, "t", "m1", "yes", desk="dispute"),
        "undo at a desk": lambda: undo_action(at_desk, "t", "m1"),
        "another label": lambda: send_to_another_annotator(at_desk, "t", "m2"),
        "label": lambda: annotator.save(card, "yes"),
        "label again": lambda: annotator.save(card, "no"),
    }


def steps_taken(folder, count):
    folder.mkdir()
    ak, steps = Workspace(folder), {}
    every = changes(ak, *task_of(ak, count))

    def count_step():
        steps[name] += 1

    @event.listens_for(ak.project.database.engine, "checkout")
    def watch(connection, *_):
        connection.set_progress_handler(count_step, 1)

    for name, change in every.items():
        steps[name] = 0
        change()
    return steps


def test_a_change_to_one_row_reads_no_more_of_a_large_task(tmp_path):
    small, large = (steps_taken(tmp_path / str(count), count) for count in (SMALL, LARGE))
    assert all(small.values())
    grown = {name: (small[name], each) for name, each in large.items() if each > small[name] + 300}
    assert grown == {}
