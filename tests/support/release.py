"""What a release promises. Before one, `python tests/support/release.py` stores it in tests/released/."""

import dataclasses
import inspect
import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import typer.main

import keyvalidation
from keyvalidation.cli.root import build_app

REPORTS = (
    *(
        "status t",
        "agreement t",
        "rows t",
        "people list",
        "people report t",
        "round list t",
        "guideline show t",
    ),
    *(
        "verify t@v1",
        "diff t",
        "ledger t",
        "board t@v1",
        "compare t@v1 m n",
        "audit t@v1",
        "replay t@v1",
    ),
    *(
        "contamination t@v1",
        "rank pairs",
        "judge pairs",
        "history",
        "power --baseline 0.75 --difference 0.05",
    ),
)


# Reports that came after the first release, each with the release that has it.
LATER_REPORTS = {
    "0.2.0": (
        "trend t",
        "runs t@v1",
        "imports list t",
        "row find t",
        "findings bot",
        "verify bot",
        "agreement bot",
    ),
    "0.3.0": (
        "row find t --model m",
        "row show t q1",
        "findings bot --rows correct=no",
        "agreement bot --question where",
        "agreement bot --cell yes,yes --question correct",
        "undo t",
    ),
}
EVERY_REPORT = [*REPORTS, *chain(*LATER_REPORTS.values())]


def api():
    """Each public name with its members, and each function with its parameters in order."""

    def parameters(function):
        return list(inspect.signature(function).parameters) if inspect.isfunction(function) else []

    found = {}
    for name in keyvalidation.__all__:
        found[name] = parameters(own := getattr(keyvalidation, name))
        if dataclasses.is_dataclass(own):
            found[name] = [each.name for each in dataclasses.fields(own)]
            found |= {
                f"{name}.{member}": parameters(each)
                for member, each in vars(own).items()
                if member in _DOCUMENTED
            }
    return found


_DOCUMENTED = ("task", "version", "digest", "dev_only", "rows", "score", "to_frame")


def flags(command=None, path="answerkey"):
    command = command or typer.main.get_command(build_app())
    found = [f"{path} {flag}" for each in command.params for flag in each.opts if flag[0] == "-"]
    for name, child in getattr(command, "commands", {}).items():
        found += flags(child, f"{path} {name}")
    return found


def fields(value, path=""):
    if isinstance(value, list):
        return {each for member in value for each in fields(member, f"{path}[]")}
    if isinstance(value, dict):
        return {each for name, member in value.items() for each in fields(member, f"{path}.{name}")}
    return {path} if value is not None else set()


def reports(root, lines=REPORTS):
    from support.shell import answerkey

    return {line: answerkey("-C", root, *line.split(), "--json").json for line in lines}


def stored_facts(found):
    """What people put in, as against what is worked out from it."""
    counts = [
        [each[name] for name in ("model", "correct", "wrong")]
        for each in found["board t@v1"]["models"]
    ]
    rows = [
        [each[name] for name in ("item", "state", "settled_key", "labels", "text")]
        for each in found["rows t"]
    ]
    judged = [[each["judge"], each["consistent"]] for each in found["judge pairs"]["judges"]]
    uses = [each["what"] for each in found["ledger t"]]
    return [
        counts,
        rows,
        judged,
        uses,
        found["verify t@v1"]["digest"],
        len(found["history"]),
        len(found["people list"]),
    ]


def build(ak):
    """Every label and reply here is simulated."""
    ak.task([{"id": f"q{n}", "input": f"{n} 加 {n} 等于几？"} for n in range(10)])
    ak.labels(
        *[(f"q{n}", who, 2 * n + ((n, who) == (1, "y"))) for n in range(10) for who in "xy"],
        flags=("--source", "simulated"),
    )
    ak.decide(("q1", "2", "a slip"))
    ak.token("lead", "maintainer")
    replies = ak.file(
        "replies.jsonl",
        [
            {
                "id": f"q{n}",
                "model": model,
                "reply": f"ANSWER: {2 * n + (model == 'n') * (n % 2)}",
                "simulated": True,
                "cost": 0.01,
            }
            for n in range(10)
            for model in ("v1", "v2", "v3", "m", "n")
        ],
    )
    ak("vote", "t", "--models", "v1,v2,v3", "--replies", replies)
    ak.freeze()
    for split in ("dev", "heldout"):
        ak("score", "t", "--replies", replies, "--split", split)
    ak.decide(("q3", "", "drop", "vague"), header=("item", "label", "action", "reason"))
    ak.freeze()
    pairs = [
        {
            "id": n,
            "input": f"pair {n}",
            "a": "one",
            "b": "other",
            "model_a": "m",
            "model_b": "n",
            "key": "ab"[n % 2],
        }
        for n in range(4)
    ]
    ak.task(pairs, "--annotators", 0, name="pairs", kind="pairwise")
    verdicts = [
        {"item": n, "judge": "j", "verdict": "a", "order": order, "simulated": True}
        for n in range(4)
        for order in ("ab", "ba")
    ]
    ak("judge", "pairs", "--verdicts", ak.file("verdicts.jsonl", verdicts))

    from support import forms

    forms.form_task(ak, rows=forms.replies(6), name="bot")
    forms.give(
        ak, *[(f"r{n}", who, forms.answers(n)) for n in range(6) for who in "xy"], name="bot"
    )
    ak("freeze", "bot", "--waive", "vote", "--waive", "strata", "--reason", "a test")


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    from support import release_of_kinds
    from support.model_server import ModelServer
    from support.shell import Workspace

    os.environ["LOGNAME"] = "simulated"
    target = Path(__file__).parents[1] / "released" / version("answerkey")
    with tempfile.TemporaryDirectory() as scratch:
        build(ak := Workspace(Path(scratch)))
        found = reports(ak.root, EVERY_REPORT)
        shutil.copytree(ak.root / "datasets/t/v1", target / "dataset")
        shutil.copytree(ak.root / "datasets/bot/v1", target / "dataset-of-a-form")
        ak("backup", "--out", target / "backup.zip")
        ak.project.database.close()
        shutil.make_archive(target / "project", "zip", ak.root)
    promised = {"api": api(), "flags": flags(), "facts": stored_facts(found)}
    promised["fields"] = {line: sorted(fields(value)) for line, value in found.items()}
    with tempfile.TemporaryDirectory() as scratch, closing(ModelServer(str)) as server:
        release_of_kinds.build(ak := Workspace(Path(scratch)), server)
        promised["kinds"] = release_of_kinds.store(ak, target)
    (target / "promised.json").write_text(
        json.dumps(promised, ensure_ascii=False, indent=1) + "\n", "utf-8"
    )
