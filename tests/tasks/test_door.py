"""Nothing outside keyvalidation/heldout can read a held-out row.

The lists here are the whole of the code that is trusted to show nothing of what it reads. Before
adding to one, see whether a loader that leaves held-out rows out would do.
"""

import ast
import re

import pytest

from keyvalidation.datasets import unshown
from keyvalidation.datasets.diff import diff
from keyvalidation.datasets.frozen import read_version
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.agreement.insights import confusions
from keyvalidation.runs.asking import forecast_run
from keyvalidation.runs.candidates import function_candidate
from keyvalidation.runs.plan import plan_run
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.stored import scored_replies
from keyvalidation.tasks.current import load_task
from keyvalidation.tasks.rows import find_row, load_rows, row_ids, rows_where
from support.shell import read_lines
from support.source import importers, nodes

COUNTING = """
    tasks/rows tasks/settle datasets/unshown datasets/gates datasets/judges decisions/in_bulk
    analysis/deciding/files validation/ballots validation/casting validation/challenges
    validation/criteria_votes validation/tally projects/steps
    projects/carried_decisions
"""
# They store items, give them to annotators or voters, or read a label against its item.
QUERYING_ITEMS = """
    tasks/held_out tasks/rows tasks/record intake/groups intake/importing intake/sampling intake/strata
    labeling/queue/assigning labeling/queue/saving labeling/queue/exercises labeling/known_answers
    labeling/agreement/rounds labeling/label_files labeling/label_changes validation/casting
    grading/judging/roster projects/imports rows/editing rows/indexing
    intake/earlier_import
    intake/readings intake/redaction/arriving projects/erasure/forgetting projects/erasure/reach
    projects/erasure/redacting projects/erasure/stored_text projects/erasure/strata
"""
OPENING_FILES = """
    datasets/attached datasets/exports/copies datasets/freeze datasets/frozen datasets/versions
    datasets/erased
"""


def files(names):
    return {f"{name}.py" for name in names.split()}


def test_only_the_door_makes_access_and_only_listed_code_has_it_unrecorded():
    makers = {name for name, node in nodes(ast.Call) if ast.unparse(node.func) == "Access"}
    assert makers == files("tasks/access tasks/ledger")
    assert importers("UNSHOWN") == files(COUNTING)
    assert importers("UNRECORDED") == files("api/datasets")


def test_frozen_rows_are_handed_only_to_the_scorer_and_the_search():
    handed = {
        (name, ast.unparse(node.args[-1]))
        for name, node in nodes(ast.Call)
        if ast.unparse(node.func) in ("scorer", "feed_search")
    }
    assert handed == {
        ("runs/scoring.py", "scored_in_full"),
        ("contamination/overlap.py", "partial(self._add, split)"),
        ("contamination/overlap.py", "partial(_add_texts, texts, identities)"),
    }


def test_the_door_to_frozen_rows_gives_back_no_text(ak):
    rows = [{"id": f"r{n}", "input": f"Which quince {n}?", "key": f"quince {n}"} for n in range(6)]
    dataset = read_version(ak.frozen(rows, "--heldout", 0.5))
    plan = plan_run(dataset, [function_candidate(ak.project, "f", str)], RunRequest("heldout"))
    outline = unshown.SplitOutline(dataset, "heldout")
    given = [
        *outline.rows,
        *unshown.subjects(dataset, "heldout"),
        outline.best_constant(),
        unshown.field_hashes(dataset, "heldout"),
        forecast_run(ak.project, plan),
        plan,
    ]
    assert "quince" not in str(given)
    with pytest.raises(PermissionError):
        plan.rows.checks(None)
    with pytest.raises(PermissionError):
        list(plan.rows.work(plan.repeats, None)[0][1])


def test_only_listed_code_goes_round_the_loaders():
    reading = re.compile(
        r"(select|get|get_one)\((\w+, )*Item[,)]|find_item\(|items_where\(|.*Item\.(content|key|meta|check)"
    )
    found = {
        name for name, node in nodes((ast.Call, ast.Attribute)) if reading.search(ast.unparse(node))
    }
    assert found == files(QUERYING_ITEMS)
    assert importers("DATA_FILES") | importers("stored_files") == files(OPENING_FILES)


def test_only_the_door_tells_which_rows_of_a_task_are_held_out():
    comparing = {
        name
        for name, node in nodes(ast.Compare)
        if re.search(r"\bHELDOUT|'heldout'", ast.unparse(node))
    }
    assert comparing == files("tasks/access tasks/held_out datasets/split")


@pytest.fixture
def copied(ak):
    """Ten rows, half held out. Each is then imported again, and the copies are disputed."""
    words = "amber birch cedar delta ember fjord grove heath islet jetty".split()
    rows = [{"id": f"first-{word}", "input": f"Which {word}?"} for word in words]
    ak.task(rows)
    ak.labels(
        *[
            (row["id"], who, f"key {word}")
            for row, word in zip(rows, words, strict=True)
            for who in "xy"
        ]
    )
    folder = ak.freeze("--heldout", 0.5)
    ak.add([{"id": f"copy-{word}", "input": f"which {word}, please"} for word in words])
    ak(
        "import",
        "t",
        ak.file(
            "more.jsonl", [{"id": f"loose-{word}", "input": f"Which {word}?"} for word in words]
        ),
    )
    ak.labels(
        *[
            (f"{kind}-{word}", who, f"{who} {word}")
            for kind in ("copy", "loose")
            for word in words
            for who in "xy"
        ]
    )
    hidden = {row["id"].removeprefix("first-") for row in read_lines(folder / "heldout.jsonl")}
    assert len(hidden) == 5

    def shows_only_dev(found):
        return {word for word in words if word in str(found)} == set(words) - hidden

    return folder, sorted(hidden), shows_only_dev


@pytest.mark.both_databases
def test_the_loaders_leave_out_a_held_out_row_and_its_later_copies(ak, copied):
    folder, hidden, shows_only_dev = copied
    with ak.project.read() as session:
        task = load_task(session, "t")
        for rows in (rows_where(session, task), load_rows(session, task, row_ids(session, task))):
            names = [each.item.name for each in rows]
            assert len(names) == 10 and shows_only_dev(names)
        for name in (f"first-{hidden[0]}", f"copy-{hidden[0]}"):
            with pytest.raises(AnswerkeyError, match="held out"):
                find_row(session, task, name)
        with pytest.raises(PermissionError):
            scored_replies(session, read_version(folder), "heldout")
    with pytest.raises(PermissionError):
        next(read_version(folder).rows("heldout"))


def test_no_report_gives_a_held_out_row_away_through_a_copy(ak, copied):
    _, _, shows_only_dev = copied
    waiting = read_review_queue(ak.project, "t", "dispute")
    assert (waiting.total, waiting.held_out) == (5, 5)
    ak("rows", "t", "--out", ak.folder / "rows.csv")
    for found in (
        waiting,
        confusions(ak.project, "t"),
        (ak.folder / "rows.csv").read_text(),
        ak.exported(),
        ak("agreement", "t"),
    ):
        assert shows_only_dev(found)
    assert ak("ledger", "t") == []


def test_a_copy_is_listed_or_labelled_only_through_the_ledger(ak, copied):
    assert len(ak("rows", "t", "--heldout")) == 20
    assert "--reason" in ak.refuses("rows", "t", "--heldout", "--out", ak.folder / "rows.csv")
    assert not (ak.folder / "rows.csv").exists()
    ak("sample", "t", "--all")
    ak.add([{"id": "again", "input": f"Which {copied[1][0]}?"}])
    ak.annotator("z").label_all("1")
    assert [each["what"] for each in ak("ledger", "t")] == [
        "list them",
        "label them again in round 1",
    ]


def test_no_warning_board_or_diff_names_a_held_out_row(ak, copied):
    folder, hidden, shows_only_dev = copied
    ids = [each["item"] for each in ak("rows", "t", "--heldout")]
    strange = ak.file("strange.jsonl", [{"id": "nowhere", "model": "m", "reply": "1"}])
    assert "first-" not in ak.refuses("score", "t", "--replies", strange, "--split", "heldout")
    replies = [
        {"id": f"first-{word}", "model": "m", "repeat": repeat, "reply": f"ANSWER: {said}"}
        for word in hidden
        for repeat, said in enumerate([f"key {word}", "wrong"], 1)
    ]
    ak(
        "score",
        "t",
        "--replies",
        ak.file("replies.jsonl", replies),
        "--split",
        "heldout",
        "--reason",
        "a test",
    )
    assert "first-" not in str(ak("board", "t", "--split", "heldout"))
    assert re.search(
        r"m +5 +–", ak.run("board", "t", "--split", "heldout").out.partition("repeats only")[2]
    )
    ak.decide(*[(name, f"new {name}", "a change") for name in ids])
    ak.labels(*[(name, "late", "other") for name in ids])
    assert shows_only_dev(ak("status", "t")["late_labels"])
    later = ak.freeze(waive=("vote", "strata", "agreement"))
    changed = diff(read_version(folder), read_version(later))
    assert changed.counts["heldout"]["key"] == 5 and shows_only_dev(changed)


def test_a_look_that_fails_is_not_a_use(ak, copied):
    out = ak.folder / "pairs"
    assert "pairwise" in ak.refuses(
        "export", "t", "--format", "pairs", "--split", "heldout", "--out", out
    )
    assert ak("ledger", "t") == [] and not out.exists()


def test_an_unsound_check_on_a_held_out_row_is_counted_and_can_be_found(ak):
    check = {"type": "text", "value": "north"}
    ak.frozen(
        [{"id": f"r{n}", "input": f"question {n}", "check": check} for n in range(2)],
        "--heldout",
        0.5,
    )
    unsound = {**check, "fails": ["ANSWER: north"]}
    ak.add([{"id": f"copy{n}", "input": f"question {n}", "check": unsound} for n in range(2)])
    said = ak.refuses("freeze", "t", "--waive", "vote", "--reason", "a test", code=1)
    assert len(re.findall(r"copy\d", said)) == 1 and "1 held-out row" in said
    assert len(ak("rows", "t", "--state", "unsound")) == 1
    assert [each["item"] for each in ak("rows", "t", "--state", "unsound", "--heldout")] == [
        "copy0",
        "copy1",
    ]


def test_commands_say_where_the_held_out_rows_that_wait_are(ak, copied):
    for command in (("status", "t"), ("rows", "t"), ("resolve", "t", "--majority")):
        assert "5 held-out rows wait for a decision" in ak.run(*command).out
