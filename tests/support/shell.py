"""Using answerkey as a person at a terminal does."""

import contextlib
import csv
import io
import json
import secrets
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from keyvalidation.cli.root import run
from keyvalidation.labeling.queue.assigning import assign_items
from keyvalidation.labeling.queue.saving import Save, save_labels
from keyvalidation.store.project import create_project, open_project

COMMAND = [sys.executable, "-m", "keyvalidation"]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def answerkey(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run([str(each) for each in arguments])
    return Result(code, out.getvalue(), err.getvalue())


def in_own_process(*arguments, python_flags=(), **options):
    command = [sys.executable, *python_flags, "-m", "keyvalidation", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def imported_packages(result):
    """From the standard error of a process that was started with -X importtime."""
    lines = [line for line in result.err.splitlines() if line.startswith("import time:")]
    assert lines
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def sums(count, start=0):
    return [
        {"id": f"q{n}", "input": f"What is {n} + {n}?", "key": str(2 * n)}
        for n in range(start, start + count)
    ]


def rubrics(count):
    """Sums that only a judge can score."""
    check = {"type": "rubric", "criteria": ["It is polite."]}
    return [{"id": row["id"], "input": row["input"], "check": check} for row in sums(count)]


def texts(count, **fields):
    return [{"id": f"m{n}", "input": f"message {n}.", **fields} for n in range(count)]


@cache
def _empty_database():
    """The migrations run once in each process, and not for each test."""
    with tempfile.TemporaryDirectory() as folder:
        create_project(Path(folder)).database.close()
        return Path(folder, "answerkey.db").read_bytes()


class Workspace:
    """A project, with a folder beside it for input files."""

    def __init__(self, folder, database=None):
        self.folder, self.root = folder, folder / "project"
        if not database:
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / "answerkey.db").write_bytes(_empty_database())
        made = answerkey("init", self.root, *["--database", database] * bool(database))
        assert made.code == 0, made.err
        self.project = open_project(self.root)

    def run(self, *arguments):
        return answerkey("-C", self.root, *arguments)

    def __call__(self, *arguments, code=0):
        result = self.run(*arguments, "--json")
        assert result.code == code, result.err
        return result.json

    def refuses(self, *arguments, code=2):
        result = self.run(*arguments)
        assert result.code == code, result.out + result.err
        return result.err

    def file(self, name, content):
        path = self.folder / name
        if isinstance(content, list) and name.endswith(".csv"):
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(content)
        elif isinstance(content, list):
            path.write_text("".join(json.dumps(row) + "\n" for row in content))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def task(self, rows, *flags, name="t", kind="answer"):
        self("task", "add", name, "--kind", kind, *flags)
        self.add(rows, name)

    def add(self, rows, name="t"):
        self("import", name, self.file("items.jsonl", rows))
        self("sample", name, "--all")

    def labels(self, *rows, name="t", flags=()):
        path = self.file("labels.csv", [("item", "annotator", "label"), *rows])
        return self("labels", "import", name, path, *flags)

    def decide(self, *rows, header=("item", "label", "reason")):
        return self("resolve", "t", "--from", self.file("decisions.csv", [header, *rows]))

    def exported(self, *flags, name="t"):
        self("labels", "export", name, "--out", self.folder / "out.jsonl", *flags)
        return read_lines(self.folder / "out.jsonl")

    def frozen(self, rows, *flags):
        """A dataset of imported keys, with no vote."""
        self.task(rows, "--annotators", 0)
        return self.freeze(*flags)

    def freeze(self, *flags, waive=("vote", "strata")):
        waivers = [part for gate in waive for part in ("--waive", gate)]
        made = self("freeze", "t", *waivers, "--reason", "a test", *flags)
        return self.root / "datasets" / "t" / f"v{made['version']}"

    def models(self, url, *names, extra="", provider="openai"):
        with (self.root / "answerkey.toml").open("a") as file:
            for name in names:
                file.write(
                    f'\n[models.{name}]\nid = "{provider}/{name}"\napi_base = "{url}"\n{extra}\n'
                )

    def token(self, name, role="annotator"):
        return self("people", "add", name, "--role", role)["link"].rpartition("/")[2]

    def annotator(self, name, task="t"):
        return Annotator(self.project.signed_in(self.token(name)), task)


class Annotator:
    """Does what the workbench does, without a browser."""

    def __init__(self, project, task):
        self.project, self.task = project, task

    def deal(self, want=80):
        return assign_items(self.project, self.task, want).cards

    def save(self, card, value=None, receipt=None, guideline=1, **fields):
        save = Save(
            receipt=receipt or secrets.token_hex(8),
            card=card.id,
            value=value,
            guideline=guideline,
            **fields,
        )
        return save_labels(self.project, self.task, [save])

    def label_all(self, choose, **fields):
        labelled = []
        while cards := self.deal():
            for card in cards:
                assert self.save(card, choose(card) if callable(choose) else choose, **fields).saved
            labelled += cards
        return labelled
