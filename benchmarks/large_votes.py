"""A vote from recorded replies, and `check-keys` on a workbook, beside release 0.2.0.

Usage: python benchmarks/large_votes.py MMLU_REDUX_FOLDER [ROWS]

The rows are MMLU-Redux's questions, repeated with new ids and a changed text until there are 20,000.
Each has its three real replies.
"""

import csv
import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from harness import measured
from openpyxl import Workbook
from releases import both

VOTERS = (
    "anthropic_claude-3-5-sonnet-20240620",
    "openai_gpt-4o-2024-05-13",
    "meta_llama-3.1-405b-instruct-turbo",
)
COLUMNS = "--input question --key answer --options A,B,C,D --stratum subject".split()


def write_inputs(data, folder, count):
    """Write questions.jsonl, questions.xlsx and replies.csv."""
    questions = list(map(json.loads, (data / "questions.jsonl").read_bytes().splitlines()))
    with (data / "replies.csv").open(newline="") as file:
        replies = {(each["id"], each["model"]): each["reply"] for each in csv.DictReader(file)}
    book = Workbook()
    book.active.append(["id", "subject", "question", "A", "B", "C", "D", "answer"])
    with (
        (folder / "questions.jsonl").open("w") as lines,
        (folder / "replies.csv").open("w", newline="") as table,
    ):
        (writer := csv.writer(table)).writerow(["id", "model", "reply"])
        for number, each in enumerate(islice(cycle(questions), count)):
            paper = number // len(questions) + 1
            row = each | {"id": f"{each['id']}-{paper}", "input": f"Paper {paper}. {each['input']}"}
            lines.write(json.dumps(row) + "\n")
            book.active.append(
                [row["id"], row["subject"], row["input"], *row["options"], row["key"]]
            )
            writer.writerows([row["id"], model, replies[each["id"], model]] for model in VOTERS)
    for cells in book.active.iter_rows():
        for cell in cells:
            cell.data_type = "s"  # an option that starts with = is no formula
    book.save(folder / "questions.xlsx")


def timings(own, inputs):
    recorded = ("--models", ",".join(VOTERS), "--replies", inputs / "replies.csv")
    check = ("check-keys", inputs / "questions.xlsx", *COLUMNS, *recorded)
    own.run("task", "add", "t", "--kind", "answer", "--annotators", 0)
    own.run("import", "t", inputs / "questions.jsonl", "--stratum", "subject")
    own.run("sample", "t", "--all")
    yield "A vote", measured(own.command("vote", "t", *recorded), env=own.environment)
    own.root = own.folder / "other project"  # which has none of the vote's replies
    own.run("init", own.root)
    command = own.command(*check, "--out", own.folder / "checked.xlsx")
    yield "`check-keys`", measured(command, env=own.environment)


def main(data, count, scratch):
    write_inputs(data, scratch, count)
    before, now = (dict(timings(own, scratch)) for own in both(scratch))
    print(f"| {count:,} rows | 0.2.0 | Now | Times as fast | Share of the memory |")
    print("|---|---|---|---|---|")
    for name, (seconds, memory) in now.items():
        was, held = before[name]
        print(
            f"| {name} | {was:.1f} s, {held:.0f} MB | {seconds:.1f} s, {memory:.0f} MB "
            f"| {was / seconds:.1f} | {memory / held:.2f} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), int((*sys.argv, 20_000)[2]), Path(folder))
