"""Changes to one row, a form's labels, notes and vast rows, beside release 0.2.0 in the same run.

Usage: python benchmarks/large_changes.py BANKING77_FOLDER [rows] [labels] [notes] [gzip]

The texts are Banking77's queries. Every label and note is simulated.
"""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from itertools import cycle, islice, pairwise
from pathlib import Path

from harness import HERE, measured
from releases import both

ROWS = (1000, int(os.environ.get("ROWS", 100_000)))
LABELLED = 20_000
SIMULATED = ("--source", "simulated")
FORM = """
[[questions]]
name = "correct"
kind = "label"
labels = ["yes", "no"]

[[questions]]
name = "grounded"
kind = "label"
labels = ["yes", "no"]

[[questions]]
name = "where"
kind = "highlight"
labels = ["unsupported"]
when = { grounded = "no" }

[[questions]]
name = "problem"
kind = "multilabel"
labels = ["invented a fact", "missed the question", "incomplete", "refused"]
when = { correct = "no" }

[[questions]]
name = "reference"
kind = "answer"
key = true
when = { correct = "no" }
otherwise = "response"
"""
# It reports a refusal as a result, where `measured` would raise.
REFUSED = (
    "import subprocess, sys; assert subprocess.run(sys.argv[1:], capture_output=True).returncode"
)


def items(queries, count):
    for number, text in enumerate(islice(cycle(queries), count)):
        paragraph = " ".join(queries[(at := number % (len(queries) - 6)) : at + 6])
        yield {"id": f"m{number}", "input": f"Case {number}. {text}", "response": paragraph}


def cell(seconds, memory):
    return f"{seconds:.1f} s, {memory:.0f} MB"


def rows(queries, releases):
    """Rows 0 to 9 are disputed, 10 to 19 wait for labels, and the others are frozen."""
    columns = []
    for count in ROWS:
        for own in releases(f"rows-{count}"):
            own.task(items(queries, count), "--kind", "label", "--labels", "yes,no")
            said = [(n, who, "yes" if n % 2 else "no") for n in range(20, count) for who in "xy"]
            said += [(n, *each) for n in range(10) for each in (("x", "yes"), ("y", "no"))]
            labels = ({"item": f"m{n}", "annotator": who, "label": one} for n, who, one in said)
            own.run("labels", "import", "t", own.file("labels.jsonl", labels), *SIMULATED)
            waived = (f"--waive={each}" for each in ("vote", "strata", "agreement", "settled"))
            own.run("freeze", "t", *waived, "--reason", "timing")
            rounds = 1 if own.name == "0.2.0" and count > ROWS[0] else 5
            command = [sys.executable, "-P", HERE / "one_row.py", own.root, str(rounds)]
            columns.append(json.loads(subprocess.check_output(command, env=own.environment)))
    columns = columns[::2] + columns[1::2]
    sizes = [f"{name}, {count:,} rows" for name in ("0.2.0", "Now") for count in ROWS]
    yield ["One row", *sizes, "Times as long in the large task, now"]
    for name in columns[0][0]:
        times = [found[name] for found, _ in columns]
        yield [name, *(f"{1000 * each:,.0f} ms" for each in times), f"{times[3] / times[2]:.1f}"]
    yield ["Peak memory", *(f"{memory:.0f} MB" for _, memory in columns), ""]


def form_answers(chance, is_right, is_grounded):
    yield "correct", "yes" if is_right else "no"
    yield "grounded", "yes" if is_grounded else "no"
    if not is_grounded:
        yield "where", json.dumps([{"start": chance.randrange(8), "end": 14}])
    if not is_right:
        yield "problem", chance.choice(["incomplete", "incomplete; refused", "invented a fact"])
        yield "reference", f"Your card arrives within {chance.randrange(2, 4)} days."


def labels(queries, releases):
    """Two people answer five questions, three of them only about a faulty reply."""
    chance, form = random.Random(0), []
    for number in range(LABELLED):
        truth = chance.random() < 0.7, chance.random() < 0.8
        for who in "xy":
            answers = form_answers(chance, *(each != (chance.random() < 0.05) for each in truth))
            own = {"item": f"m{number}", "annotator": who}
            form += [own | {"question": name, "label": label} for name, label in answers]
    plain = [each for each in form if each["question"] == "correct"]
    more = [
        {"item": f"m{n // 2}", "annotator": "xy"[n % 2], "label": each["label"]}
        for n, each in enumerate(islice(cycle(plain), len(form)))
    ]
    found = []
    for own in releases("labels"):
        (path := own.folder / "form.toml").write_text(FORM)
        times, label = [], ("--kind", "label", "--labels", "yes,no")
        for name, flags, count, lines in (
            ("form", ("--form", path), LABELLED, form),
            ("plain", label, LABELLED, more[: len(plain)]),
            ("more", label, len(more) // 2 + 1, more),
        ):
            own.task(items(queries, count), *flags, name=name)
            command = own.command("labels", "import", name, own.file("labels.jsonl", lines))
            times.append(measured([*command, *SIMULATED], env=own.environment))
        found.append(times)
    yield ["Importing labels", "0.2.0", "Now", "The form's time over this, in 0.2.0 and now"]
    for at, name in enumerate(
        (
            f"A form: {len(form):,} answers on {LABELLED:,} rows",
            f"A plain task: {len(plain):,} labels on as many rows",
            f"A plain task: {len(more):,} labels",
        )
    ):
        ratios = " and ".join(f"{own[0][0] / own[at][0]:.1f}" for own in found)
        yield [name, *(cell(*own[at]) for own in found), ratios if at else ""]


def notes(queries, releases):
    yield ["`notes`", "0.2.0", "Now"]
    pairs = [f"{one} {other}" for one, other in pairwise(queries)]
    texts = list(dict.fromkeys([*queries, *pairs, *(f"{each} Again." for each in queries)]))
    random.Random(0).shuffle(texts)
    for count in (2500, 4000, 20_000):
        found = []
        for own in releases(f"notes-{count}"):
            own.task(items(queries, count // 2), "--kind", "label", "--labels", "yes,no")
            lines = (
                {"item": f"m{n // 2}", "annotator": "xy"[n % 2], "label": "no", "note": text}
                for n, text in enumerate(texts[:count])
            )
            own.run("labels", "import", "t", own.file("labels.jsonl", lines), *SIMULATED)
            try:
                quietly = {"env": own.environment, "stderr": subprocess.DEVNULL}
                found.append(cell(*measured(own.command("notes", "t"), **quietly)))
            except subprocess.CalledProcessError:
                found.append("refused")
        yield [f"{count:,} different notes", *found]


def vast_rows(queries, releases):
    yield ["Refusing a row of 2 GB", "0.2.0", "Now"]
    installations, letters = list(releases("gzip")), gzip.compress(b"a" * 10**7)
    for own in installations:
        own.run("task", "add", "t", "--kind", "answer")
    for name, before, after in (
        ("alone.jsonl.gz", b'{"input": "', b'"}\n'),
        ("second.jsonl.gz", b'{"input": "short"}\n{"input": "', b'"}\n'),
        ("table.csv.gz", b"input\n", b"\n"),
        ("array.json.gz", b'[{"input": "', b'"}]'),
    ):
        path = installations[0].folder / name
        path.write_bytes(gzip.compress(before) + letters * 200 + gzip.compress(after))
        found = (
            measured(
                [sys.executable, "-c", REFUSED, *own.command("import", "t", path)],
                env=own.environment,
            )
            for own in installations
        )
        yield [name, *(cell(*each) for each in found)]


def main(data, wanted, scratch):
    with (data / "queries.csv").open(newline="", encoding="utf-8") as file:
        queries = [each["text"] for each in csv.DictReader(file)]
    for name, part in {"rows": rows, "labels": labels, "notes": notes, "gzip": vast_rows}.items():
        if name in (wanted or [name]):
            header, *lines = part(queries, lambda own: both(scratch / own))
            for cells in (header, ["---"] * len(header), *lines):
                print(f"| {' | '.join(cells)} |")
            print(flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), sys.argv[2:], Path(folder))
