import ast
import pickle
import re
from collections import defaultdict

import pytest

from keyvalidation import AnswerkeyError
from keyvalidation.cli.base import asked
from keyvalidation.cli.output import terminal
from keyvalidation.datasets.gates import GATES, Gate
from keyvalidation.errors import Refused
from keyvalidation.intake.reading.text import FoundEncoding
from keyvalidation.labeling.tables.layouts import TableReading
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.errors import FIXES, explain
from keyvalidation.reports.intake import encoding_notice
from keyvalidation.reports.labels.label_tables import table_warnings
from keyvalidation.reports.reading import _DOUBTS
from keyvalidation.store.tables import Person
from support.source import ROOT, nodes

FOR_A_TERMINAL = re.compile(r"(?<![\w-])(--[a-z{]|-[nC] )|`answerkey ")
# These word a thing for each place, and are tried below.
FOR_EACH_PLACE = tuple(
    f"reports/{name}.py"
    for name in "errors datasets intake labels/label_tables reading redaction scores/runs".split()
)
NOT_FOR_PAGES = (
    "reports/terminal_advice.py",
    "cli/",
    "intake/redaction/credentials.py",  # which looks for other programs' flags
    "datasets/card.py",
    "datasets/exports/",
    "reports/projects.py",
    # These two give the flags of the script that loads an export into Argilla.
    "labeling/tool_exports/argilla.py",
    "reports/labels/tool_exports.py",
)


def errors_raised():
    for name, node in nodes(ast.Call):
        if ast.unparse(node.func) in ("AnswerkeyError", "Refused", "Denied", "Erased"):
            yield name, {each.arg: each.value for each in node.keywords}


def test_no_message_that_can_reach_a_page_names_a_flag():
    docstrings = {node.value for _, node in nodes(ast.Expr)}
    naming = [
        (name, node.value)
        for name, node in nodes(ast.Constant)
        if isinstance(node.value, str)
        and node not in docstrings
        and FOR_A_TERMINAL.search(node.value)
        if not name.startswith(FOR_EACH_PLACE + NOT_FOR_PAGES)
    ]
    assert naming == []
    for path in (ROOT / "annotate/ui").glob("*.js"):
        text = path.read_text("utf-8").replace('setProperty("--', "")  # a style sheet's variable
        assert not FOR_A_TERMINAL.search(text), path


def test_each_place_gets_a_fix_in_its_own_terms():
    facts = {
        "task": "t",
        "folder": "f",
        "least": 3,
        "option": "seed",
        "columns": "a,b",
        "number": 2,
        "item": "i",
        "annotator": "a",
        "path": "a.b",
        "column": "c",
        "field": "input",
        "condition": "c=1",
    }
    gates = [Gate(name, "failed", "", faults={"r": "bad"}, held_out_faults=1) for name in GATES]
    errors = [AnswerkeyError("It failed.", code=code, **facts) for code in FIXES]
    for error in (*errors, Refused("It failed.", code="gates_failed", gates=gates)):
        assert FOR_A_TERMINAL.search(explain(error, Surface.TERMINAL))
        assert not FOR_A_TERMINAL.search(explain(error, Surface.PAGE)), error.code
    table = TableReading(
        "wide", None, None, (), (), ["x"], ["NA"], [";", "a", "b"], ["a", "a."], ["n"], ["y"], True
    )
    assert not FOR_A_TERMINAL.search(
        " ".join([*table_warnings(table, Surface.PAGE), *(each[2] for each in _DOUBTS.values())])
    )
    guess = FoundEncoding("cp1252", 0.01, "café")
    assert "--encoding" in encoding_notice("a.csv", guess, Surface.TERMINAL)
    assert not FOR_A_TERMINAL.search(encoding_notice("a.csv", guess, Surface.PAGE))


def test_every_error_has_a_code_and_the_facts_that_its_fix_needs():
    given = defaultdict(list)
    for name, keywords in errors_raised():
        assert "code" in keywords, name
        given[getattr(keywords["code"], "value", None)].append(keywords.keys())
    for code, fixes in FIXES.items():
        needed = set(re.findall(r"(?<!\{)\{(?:typed\[)?(\w+)\]?\}", " ".join(fixes)))
        assert all(needed <= facts for facts in given[code]), code


def test_every_fix_is_for_a_code_that_is_in_use():
    used = {node.value for name, node in nodes(ast.Constant) if name != "reports/errors.py"}
    assert FIXES.keys() - used == {"unmapped_label"}  # which `explain` itself brings in


def test_json_gives_the_code_and_the_facts(ak):
    ak("task", "add", "t", "--kind", "answer")
    found = ak("sample", "t", "--all", code=2)
    assert (found["code"], found["task"]) == ("no_items", "t") and "answerkey import t" in found[
        "error"
    ]


def test_an_error_is_made_and_pickled_as_any_other():
    assert (str(AnswerkeyError("Bad.")), AnswerkeyError().facts) == ("Bad.", {})
    copy = pickle.loads(pickle.dumps(Refused("No.", code="not_intact", missing=["a"])))
    assert (str(copy), copy.code, copy.facts) == ("No.", "not_intact", {"missing": ["a"]})


def test_a_record_of_the_database_has_no_json_form(monkeypatch):
    monkeypatch.setattr(asked, "json", True)
    with pytest.raises(TypeError, match="Person has no JSON form"):
        terminal.show({"who": Person(name="Ada")})
