"""A dev-only copy carries the board's runs, so that CI can compare with them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from keyvalidation.datasets.folder import dev_only_marker
from keyvalidation.hashing import sha256
from support.checking import GOOD, judged_set
from support.random_runs import RandomRuns
from support.shell import Workspace, answerkey, read_lines, sums
from support.source import ROOT


class Copy:
    """An export, used in a folder with no project."""

    def __init__(self, ak, name="copy", *flags, task="t"):
        self.path, self.place = ak.folder / name, ak.folder / "ci"
        self.place.mkdir(exist_ok=True)
        self.made = ak("export", task, "--format", "dev", "--out", self.path, *flags)

    def run(self, command, *arguments):
        return answerkey("-C", self.place, command, self.path, *arguments, "--json")

    def __call__(self, *arguments, code=0):
        result = self.run(*arguments)
        assert result.code == code, result.err
        return result.json

    @property
    def names(self):
        return sorted(each["model"] for each in self("board")["models"])

    def reseal(self, old, new):
        data = (self.path / "runs.jsonl").read_bytes().replace(old, new)
        digest = self("verify")["digest"]
        (self.path / "runs.jsonl").write_bytes(data)
        (self.path / "DEV-ONLY.txt").write_bytes(dev_only_marker(digest, sha256(data)))


def replies(ak, model, said="ANSWER: {}", count=20):
    lines = [
        {"id": row["id"], "model": model, "reply": said.format(row["key"]), "cost": 0.01}
        for row in sums(count)
    ]
    return "--replies", ak.file("replies.jsonl", lines)


@pytest.mark.parametrize("seed", range(4))
def test_the_copy_gives_the_projects_scores_whatever_people_have_decided(ak, seed):
    (runs := RandomRuns(ak, seed)).score_and_decide()
    ak("task", "rename", "t", "renamed")
    copy, board = Copy(ak, task="renamed"), ak("board", "renamed")
    assert copy("board")["models"] == board["models"]
    assert copy("compare", "first", "second") == ak("compare", "renamed", "first", "second")
    (again,) = copy.run("score", "--replies", runs.file("first", "again")).json["models"]
    (first,) = (each for each in board["models"] if each["model"] == "first")
    assert (again["accuracy"], again["by_people"]) == (first["accuracy"], first["by_people"])


def test_a_judges_correction_and_peoples_checks_come_along(ak):
    own = judged_set(ak)
    for name, step in (("checked", 10), ("judged", 4)):
        own.score(name, lambda n, step=step: n % step == 0, GOOD)
    own.check(40, "--model", "checked")
    copy, board = Copy(ak), ak("board", "t")
    by_name = {each["model"]: each for each in board["models"]}
    assert by_name["judged"]["assumes_judge"] and by_name["checked"]["corrected"]["value"]
    assert copy("board")["models"] == board["models"]
    assert copy("compare", "checked", "judged") == ak("compare", "t", "checked", "judged")


@pytest.mark.both_databases
def test_the_cost_is_at_the_projects_prices_and_the_prompt_stays_behind(ak, server):
    ak.frozen(sums(6), "--heldout", 0)
    ak.models(server.url, "m", extra='system = "Our own prompt."\nprice = {input = 3, output = 9}')
    ak("run", "t", "--model", "m", "--repeats", 2)
    copy, (entry,) = Copy(ak), ak("board", "t")["models"]
    assert entry["cost"] and copy("board")["models"] == [entry]
    text = (copy.path / "runs.jsonl").read_text()
    assert "own prompt" not in text and "127.0.0.1" not in text


def test_nothing_of_the_held_out_rows_or_of_hidden_runs_is_carried(ak):
    held = {
        row["id"] for row in read_lines(ak.frozen(sums(20), "--heldout", 0.5) / "heldout.jsonl")
    }
    for name in ("shown", "hidden"):
        ak("score", "t", *replies(ak, name, "It is {} or 77."))
    ak("runs", "t", "--hide", "hidden")
    before = (Copy(ak, "before").path / "runs.jsonl").read_bytes()
    heldout = ("--split", "heldout", "--reason", "a test")
    ak("score", "t", *replies(ak, "shown", "Is it {} or 77?"), *heldout)
    ak("audit", "t", "--decide", 10, "--out", sheet := ak.folder / "open.jsonl", *heldout)
    filled = ak.file("filled.jsonl", [each | {"correct": True} for each in read_lines(sheet)])
    assert ak("audit", "t", "--decisions", filled, *heldout)["models"][0]["by_people"] == 10
    copy = Copy(ak)
    assert (copy.path / "runs.jsonl").read_bytes() == before and copy.names == ["shown"]
    assert not held & {each.get("row") for each in read_lines(copy.path / "runs.jsonl")}


def test_a_newer_copy_replaces_the_runs_and_decisions_of_an_older_one_and_back(ak):
    ak.frozen(sums(20), "--heldout", 0)
    ak("score", "t", *replies(ak, "one", "It is {} or 77."))
    older = Copy(ak, "older")
    ak(
        "audit",
        "t",
        "--decisions",
        ak.file("d.csv", [("id", "model", "correct"), ("q1", "one", "yes")]),
    )
    ak("score", "t", *replies(ak, "two"))
    newer, bare = Copy(ak, "newer"), Copy(ak, "bare", "--without-runs")
    older("score", *replies(ak, "own", "It is {} or 77."))

    def correct(copy):
        return {each["model"]: each["correct"] for each in copy("board")["models"]}

    for _ in range(2):
        assert correct(older) == {"one": 0, "own": 0}
        assert correct(newer) == correct(newer) == {"one": 1, "two": 20, "own": 1}
        assert len(newer("runs")) == 3
    assert correct(bare) == {"own": 0} and not (bare.path / "runs.jsonl").exists()


def test_a_copy_brings_nothing_back_into_its_project_or_into_a_task_of_the_same_name(ak, tmp_path):
    ak.frozen(sums(20), "--heldout", 0)
    ak("score", "t", *replies(ak, "one", "A quince. ANSWER: {}"))
    copy = Copy(ak)
    ak("forget", "t", "q1")
    assert "quince" not in ak.run("replay", copy.path, "--id", "q1").out
    assert len(ak("runs", copy.path)) == 1
    assert "forgotten" in ak.refuses("export", "t", "--format", "dev", "--out", tmp_path / "again")
    (other := Workspace(tmp_path / "other")).task(sums(2, 50))
    result = other.run("board", copy.path, "--json")
    other.project.database.close()
    assert result.json["models"] == [] and "another task named t" in result.err


def test_damaged_runs_are_named_and_none_of_them_is_entered(ak):
    ak.frozen(sums(20), "--heldout", 0)
    ak("score", "t", *replies(ak, "one"))
    copies = [Copy(ak, name) for name in "abcde"]
    (path := copies[0].path / "runs.jsonl").write_bytes(path.read_bytes().replace(b"one", b"two"))
    assert copies[0]("verify", code=1)["changed"] == ["runs.jsonl"]
    path.unlink()
    assert copies[0]("verify", code=1)["missing"] == ["runs.jsonl"]
    faults = {
        (b'"q9"', b'"q99"'): '"q99" is no dev row',
        (b'"format":1', b'"format":2'): "a newer answerkey",
        (b'"repeat":0', b'"repeat":"first"'): "line 3",
    }
    for copy, (change, said) in zip(copies[1:], faults.items(), strict=False):
        copy.reseal(*change)
        result = copy.run("board")
        assert result.code == 2 and said in result.err
    (path := copies[4].path / "runs.jsonl").write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert len(copies[4]("runs")) == 1


BOT = """
import re

def answer(messages):
    n = int(re.search(r"What is (\\d+)", str(messages))[1])
    return f"ANSWER: {{2 * n + (n >= {right})}}"
"""


def recipe(name):
    """Return a recipe's commands, and those that run even after a failure."""
    page = (ROOT / "docs/automating.md").read_text("utf-8")
    github, gitlab = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
    if name == "gitlab":
        return gitlab["evals"]["script"], []
    steps = [each for each in github["jobs"]["evals"]["steps"] if "run" in each]
    return tuple(
        [each["run"] for each in steps if ("if" in each) == last] for last in (False, True)
    )


@pytest.mark.slow
@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_the_ci_recipes_pass_a_sound_change_and_fail_a_worse_one(ak, service):
    ak.frozen(sums(30), "--heldout", 0)
    ak("task", "rename", "t", "routing")
    (tools := ak.folder / "bin").mkdir()
    for name in ("pip", "gh"):
        (tools / name).write_text(f'#!/bin/sh\necho "$@" > {name}.txt\n')
        (tools / name).chmod(0o755)
    path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md", "PR": "7"}

    def shell(lines, folder, right):
        (folder / "bot.py").write_text(BOT.format(right=right))
        return subprocess.run(["sh", "-ec", "\n".join(lines)], cwd=folder, env=env).returncode

    setup = re.search(
        r"```sh\n(.*?)```", (ROOT / "docs/automating.md").read_text("utf-8"), re.DOTALL
    )[1]
    assert shell([setup], ak.root, 28) == 0
    steps, last = recipe(service)
    for right, code, said in ((27, 0, "no clear difference"), (10, 1, "is worse than current")):
        (checkout := ak.folder / f"checkout {right}").mkdir()
        (checkout / "evals").symlink_to(ak.root / "evals")
        assert (shell(steps, checkout, right), shell(last, checkout, right)) == (code, 0)
        assert said in (checkout / ("summary.md" if last else "comparison.html")).read_text("utf-8")
    if last:
        assert "--body-file comparison.md" in (checkout / "gh.txt").read_text()
    else:
        failure = ElementTree.parse(checkout / "report.xml").find(".//*[@name='q20']/failure")
        assert failure.text.startswith(failure.get("message"))
        assert "Expected: 40" in failure.text and failure.text.endswith("ANSWER: 41")
