import os

import pytest

from keyvalidation.checks.types import own
from support.shell import answerkey, read_lines

CODE = """
def passes(reply, tests):
    print("noise")
    names = {}
    try:
        exec(reply, names)
    except SyntaxError:
        return False
    for each in tests:
        assert eval(each, names), each
    return True
"""
DOUBLE = {"type": "tests", "tests": ["double(2) == 4"]}


@pytest.fixture
def project(ak):
    (ak.root / "mine.py").write_text(CODE)
    with (ak.root / "answerkey.toml").open("a") as file:
        file.write('\n[checks]\ntests = "mine:passes"\n')
    return ak


def scored(ak, **replies):
    lines = [{"id": "a", "model": name, "reply": text} for name, text in replies.items()]
    ak("score", "t", "--replies", ak.file("replies.jsonl", lines))
    return {each["model"]: each for each in ak("replay", "t")}


def test_a_projects_function_scores_generated_code_and_the_dataset_holds_none(project, monkeypatch):
    folder = project.frozen(
        [{"id": "a", "input": "Write double(x).", "check": DOUBLE}], "--heldout", 0
    )
    assert read_lines(folder / "dev.jsonl")[0]["check"] == DOUBLE
    assert not any("mine" in each.read_text() for each in folder.iterdir())
    monkeypatch.setattr(own._PROCESS, "seconds", 2)
    found = scored(
        project,
        right="def double(x): return 2 * x",
        wrong="def double(x): return x",
        raises="x = 1",
        exits="import os; os._exit(1)",
        hangs="while True: pass",
    )
    assert (found["right"]["verdict"], found["wrong"]["reason"]) == ("correct", "double(2) == 4")
    assert "NameError" in found["raises"]["reason"]
    assert all(found[each]["undecided"] for each in ("raises", "exits", "hangs"))
    elsewhere = answerkey(
        "-C", project.folder, "score", folder, "--replies", project.folder / "replies.jsonl"
    )
    assert elsewhere.code == 2 and "under [checks] in answerkey.toml" in elsewhere.err


def test_a_changed_function_takes_effect(project):
    project.frozen([{"id": "a", "input": "Write double(x).", "check": DOUBLE}], "--heldout", 0)
    assert scored(project, m="def double(x): return x")["m"]["verdict"] == "wrong"
    (path := project.root / "mine.py").write_text("def passes(reply, tests): return 'def' in reply")
    os.utime(path, (1, 1))
    assert scored(project, m="def double(x): return x")["m"]["verdict"] == "correct"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def other(): ...", "cannot be loaded"),
        ("def passes(reply): ...", "does not take the reply and the check's fields"),
    ],
)
def test_a_function_that_cannot_be_used_is_named(project, code, said):
    (project.root / "mine.py").write_text(code)
    file = project.file("checks.jsonl", [{"check": DOUBLE, "reply": "a secret"}])
    error = project.refuses("check", file)
    assert f"mine:passes, {said}" in error
    assert "secret" not in error  # the reply may be to a held-out row


@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("return __import__('numpy').float64(2) > 1", "correct", "meets"),
        ("__import__('pytest').fail('too slow')", "wrong", "too slow"),
        ("return None", "unreadable", "gave NoneType"),
    ],
)
def test_an_odd_outcome_costs_only_its_reply(project, body, verdict, said):
    project.frozen([{"id": "a", "input": "Write double(x).", "check": DOUBLE}], "--heldout", 0)
    (project.root / "mine.py").write_text(f"def passes(reply, tests): {body}")
    found = scored(project, m="anything")["m"]
    assert found["verdict"] == verdict and said in found["reason"]


def test_a_row_with_a_field_that_the_function_lacks_is_named_at_the_freeze(project):
    project.task([{"id": "odd", "input": "x", "check": DOUBLE | {"test": 1}}], "--annotators", 0)
    said = project.refuses("freeze", "t", "--waive", "vote", "--reason", "a test", code=1)
    assert "odd" in said and "does not take the reply and the check's fields" in said


def test_a_function_cannot_take_a_built_in_checks_name(ak):
    with (ak.root / "answerkey.toml").open("a") as file:
        file.write('\n[checks]\nnumber = "mine:passes"\n')
    assert "choose another name" in ak.refuses("status")
