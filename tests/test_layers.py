import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from keyvalidation.questions import KINDS
from support.source import ROOT, TREES, imports, nodes

# A package may import only those on later lines.
LAYERS = [
    "cli api",
    "reports",
    "demo",
    "rows",
    "projects",
    "analysis",
    "judges contamination",
    "runs",
    "datasets",
    "decisions",
    "validation",
    "labeling",
    "grading",
    "people",
    "intake",
    "inference",
    "tasks",
    "store",
    "questions grounding media",
    "content",
    "checks stats",
]
DEPTH = {package: depth for depth, line in enumerate(LAYERS) for package in line.split()}


def package_of(name):
    return name.partition("/")[0]


def test_every_package_has_a_layer():
    assert {package_of(name) for name in TREES if "/" in name} == {"annotate", *DEPTH}


@pytest.mark.parametrize("package", DEPTH)
def test_imports_point_downwards(package):
    """Alembic loads a migration by its path, so no package imports one."""
    own = [name for name in TREES if package_of(name) == package and "/versions/" not in name]
    used = {parts[1] for name in own for parts in imports(name) if parts[0] == "keyvalidation"}
    assert {each for each in used & DEPTH.keys() if DEPTH[each] <= DEPTH[package]} <= {package}


def test_no_modules_import_each_other_in_a_circle():
    def file_of(parts):
        stems = ("/".join(parts[:end]).removeprefix("keyvalidation/") for end in (None, -1))
        names = (f"{stem}{ending}" for stem in stems for ending in (".py", "/__init__.py"))
        return next((name for name in names if name in TREES), None)

    graph = {name: set(filter(None, map(file_of, imports(name)))) for name in TREES}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("checks/types/combined.py") < order.index("checks/registry.py")


# They start a process, or find the files that it needs.
BOUNDED = ("checks/bounded.py", "checks/sql/results.py", "checks/types/own.py")


def test_each_library_stays_behind_its_door():
    for name in TREES:
        used, package = {parts[0] for parts in imports(name)}, package_of(name)
        if package in ("annotate", "cli", "api"):
            assert not used & {"sqlmodel", "sqlalchemy", "sqlite3"}, name
        if package != "annotate":
            assert not used & {"streamlit", "annotate"}, name
        if package != "inference":
            assert "litellm" not in used, name
        if package in ("grounding", "questions", "content", "checks", "stats"):
            starts_a_process = name in BOUNDED
            assert starts_a_process or not used & {"sqlmodel", "pathlib", "os"}, name


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef) if node.name[0] != "_")
    assert [name for name, count in names.items() if count > 1] == []


def test_no_code_outside_the_kinds_asks_which_kind_it_has():
    def is_name_of_a_kind(node):
        return any(getattr(each, "value", None) in list(KINDS) for each in ast.walk(node))

    asking = [
        (name, ast.unparse(node))
        for name, node in nodes(ast.Compare)
        if "kind" in ast.unparse(node) and is_name_of_a_kind(node)
    ]
    assert asking == []
    modules = {
        name
        for name in TREES
        for parts in imports(name)
        if parts[1:3] in (["questions", kind] for kind in KINDS)
    }
    assert {package_of(name) for name in modules} == {"questions"}


def test_results_leave_their_wording_to_the_reports():
    wording = {"sentence", "sentences", "cells", "blocks", "summary"}
    found = {package_of(name) for name, node in nodes(ast.FunctionDef) if node.name in wording}
    assert found <= {"grounding"}  # whose sentences are the rows that it makes


def test_every_script_that_is_linted_is_type_checked_too():
    left_out = re.findall(r'"!(.+)"', (ROOT / "biome.jsonc").read_text("utf-8"))
    scripts = set((ROOT / "annotate").rglob("*.js")) - {ROOT / name for name in left_out}
    assert scripts
    for path in scripts:
        assert path.read_text("utf-8").startswith("// @ts-check\n"), path


def test_only_the_record_writes_what_people_said_and_only_one_module_what_follows_from_it():
    def writers(*tables):
        calls = ((name, ast.unparse(node)) for name, node in nodes(ast.Call))
        pattern = rf"((insert|update|delete)\(({'|'.join(tables)})\)$|({'|'.join(tables)})\()"
        return {name for name, text in calls if re.match(pattern, text)}

    assert writers("Label", "Decision") == {"tasks/record.py"}
    assert writers("ReplyDecision") == {
        "grading/reply_decisions.py",
        "projects/erasure/forgetting.py",
    }
    assert writers("RowFinding") == {"tasks/settle.py"}
    reading = (name for name, node in nodes(ast.Call) if ast.unparse(node) == "select(Label)")
    assert list(reading) == []  # its values would lack today's names
