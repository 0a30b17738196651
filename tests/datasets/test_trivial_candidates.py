"""The checks gate puts candidates that know nothing to every check."""

import json
from pathlib import Path

import pytest

from keyvalidation.checks.trivial import Constants, changes_of
from support.shell import read_lines

KEYS = [
    "1577",
    "Lisbon",
    "Sir Henry Cole",
    "Jack Nicklaus (6)",
    "Lamps can be returned within 30 days if they are not used.",
    "SELECT name FROM parcels WHERE weight > 10",
    "def total(xs):\n    return sum(x + 1 for x in xs)",
    json.dumps({"nights": 2, "paid": True}),
]
ROWS = [{"id": f"q{n}", "input": f"Question {n}?", "key": key} for n, key in enumerate(KEYS)]
ECHOED = {"id": "echo", "input": 'Put this in JSON: {"town": "Skell"}', "key": '{"town": "Skell"}'}


def frozen(ak, rows):
    ak.task(rows, "--annotators", 0)
    waivers = ("--waive", "vote", "--waive", "strata", "--reason", "a test")
    made = ak("freeze", "t", "--heldout", 0, *waivers)
    names = [row["id"] for row in read_lines(Path(made["path"], "dev.jsonl"))]
    return made, next(each for each in made["gates"] if each["name"] == "checks"), names


@pytest.mark.parametrize(
    ("key", "changed"),
    [
        ("It is due in 30 days.", {"It is due in 31 days.", "It is not due in 30 days."}),
        ("Do not boil it.", {"Do boil it."}),
        ("a >= b AND c", {"a < b AND c", "not a >= b AND c"}),
        ('{"paid": true}', {'{"paid": false}'}),
    ],
)
def test_a_key_is_changed_in_one_thing_at_a_time(key, changed):
    assert set(changes_of(key)) - {key} == changed


def test_checks_made_from_keys_fail_every_trivial_candidate(ak):
    made, gate, names = frozen(ak, ROWS)
    assert gate["trivial"] == {"constant": 1, "nothing": 0, "echo": 0, "other_key": 0, "changed": 0}
    assert len(names) == len(KEYS) and not made["warnings"]


def test_a_row_that_an_echo_passes_does_not_freeze_until_its_key_is_corrected(ak):
    made, gate, names = frozen(ak, [*ROWS, ECHOED])
    assert "echo" not in names and len(names) == len(KEYS)
    assert "1 row is left out" in gate["detail"] and "echo: the question echoed" in gate["fix"]
    assert "left out" in made["warnings"][0]
    assert [each["item"] for each in ak("rows", "t", "--state", "unsound")] == ["echo"]
    ak.decide(("echo", '{"city": "Skell"}'))
    assert len(read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")) == len(KEYS) + 1


def test_a_text_that_needs_no_correction_is_its_own_key(ak):
    same = {"id": "same", "input": "She has two cats.", "key": "She has two cats."}
    assert "same" in frozen(ak, [*ROWS, same])[2]


def test_one_answer_in_two_notations_is_not_another_rows_key(ak):
    keys = ["3 May 2021", "2021-05-03", "Lisbon"]
    rows = [{"id": f"q{n}", "input": f"When was {n}?", "key": key} for n, key in enumerate(keys)]
    assert len(frozen(ak, rows)[2]) == 3


def test_a_check_that_a_person_wrote_is_reported_and_frozen(ak):
    words = {"type": "keywords", "required": ["refund"]}
    rows = [{"id": f"w{n}", "input": f"Can I get refund {n}?", "check": words} for n in range(3)]
    made, gate, names = frozen(ak, [*ROWS, *rows])
    assert gate["state"] == "passed" and len(names) == len(KEYS) + 3
    assert (gate["trivial"]["echo"], gate["trivial"]["changed"], gate["trivial"]["constant"]) == (
        3,
    ) * 3
    assert "the question echoed on 3 rows" in made["warnings"][0]


def test_the_best_constant_passes_rows_with_other_keys_too():
    constants = Constants()
    for check in [
        {"type": "written", "value": "Lisbon"},
        {"type": "written", "value": "Lisbon", "question": "Where?"},
        {"type": "written", "value": "Lisboa", "aliases": ["Lisbon"]},
        {"type": "number", "value": "3"},
        {"type": "rubric", "criteria": ["It is polite."]},
    ]:
        constants.add(check)
    assert constants.best() == ("ANSWER: Lisbon", [True, True, True, False, False])
