"""Projects made and worked on by a release, from this repository's history, or by today's code."""

import io
import json
import os
import subprocess
import sys
import tarfile

from harness import HERE, PEERS

PACKAGED = (
    "annotate",
    "keyvalidation",
    "data",
    ".streamlit",
)  # its tools' settings would upset ours
RELEASES = {"0.1.0": "c13700d", "0.2.0": "f59f05e"}
RELEASED = "0.2.0"  # the baseline for speed-ups


def released_code(release=RELEASED):
    folder = PEERS / RELEASES[release]
    if not folder.exists():
        archive = subprocess.check_output(
            ["git", "-C", HERE.parent, "archive", folder.name, *PACKAGED]
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder)
    return folder


class Installation:
    def __init__(self, name, code, folder, database=None):
        self.name, self.folder, self.root = name, folder, folder / "project"
        self.database = database or self.root / "answerkey.db"
        self.environment = {**os.environ, "PYTHONPATH": str(code)}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if not self.root.exists():
            self.run("init", self.root, *(["--database", database] if database else []))

    def command(self, *arguments):
        return [
            sys.executable,
            "-P",
            "-m",
            "keyvalidation",
            *map(str, ["-C", self.root, *arguments]),
        ]

    def run(self, *arguments):
        return json.loads(
            subprocess.check_output(self.command(*arguments, "--json"), env=self.environment)
        )

    def file(self, name, records):
        with (path := self.folder / name).open("w") as file:
            file.writelines(json.dumps(each) + "\n" for each in records)
        return path

    def task(self, rows, *flags, name="t"):
        self.run("task", "add", name, *flags)
        self.run("import", name, self.file("items.jsonl", rows))
        self.run("sample", name, "--all")


def both(folder, new_database=lambda: None, release=RELEASED):
    yield Installation(release, released_code(release), folder / "released", new_database())
    yield Installation("Now", HERE.parent, folder / "now", new_database())
