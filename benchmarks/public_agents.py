"""The figures of the public data on agents, tool calls and SQL. public_figures.py runs these."""

import json
import random
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from public_written import ANSWERS, UNVOTED, read_lines, verdicts, write_lines

ACTIONS = ["book_reservation", "cancel_reservation", "send_certificate", "update_reservation_*"]
VOTERS = "dail-gpt-4,codes-15b,graphix"
SPOILED = 100
# Each makes one small change to a query.
SPOILERS = (
    (r"(?<= )>(?= )", "<"),
    (r"(?<= )=(?= +['\"\d])", "!="),
    (r"\bDESC\b", "ASC"),
    (r"\bmax\(", "min("),
    (r"\bavg\(", "sum("),
    (r"\bDISTINCT ", ""),
    (r"\bINTERSECT\b|\bEXCEPT\b", "UNION"),
    (r"\bNOT IN\b", "IN"),
)


def compared(check, task, replies, column):
    """Return the verdicts, and those that differ from the published ones."""
    ours = {(each["id"], each["model"]): each for each in verdicts(check, task)}
    pairs = [(ours[each["id"], each["model"]], each[column]) for each in replies]
    return pairs, [own for own, theirs in pairs if (own["verdict"] == "correct") != theirs]


def tau_bench(check, folder):
    check.run("task", "add", "runs", "--form", "agent")
    imported = check.run("import", "runs", folder / "airline.json")["imported"]
    check.same("tau-bench runs imported", imported, 50)
    runs = json.loads((folder / "airline.json").read_text())
    rows = {
        str(each["task_id"]): {
            "id": str(each["task_id"]),
            "input": each["info"]["task"]["instruction"],
            "check": {
                "type": "actions",
                "calls": each["info"]["task"]["actions"],
                "among": ACTIONS,
                "failed_if": "^Error",
            },
        }
        for each in runs
    }
    check.load("tau", write_lines(check, "tasks.jsonl", rows.values()), *ANSWERS)
    check.run("freeze", "tau", *UNVOTED)
    replies = [
        {"id": str(each["task_id"]), "model": f"trial-{each['trial']}", "reply": each["traj"]}
        | {"passed": bool(each["reward"])}
        for each in runs
    ]
    check.run("score", "tau", "--replies", write_lines(check, "trials.jsonl", replies))
    _, differing = compared(check, "tau", replies, "passed")
    what = f"tau-bench rewards given by actions, {50 - len(differing)} of 50, are 48 or more"
    check.same(what, len(differing) <= 2, True)


def bfcl(check, folder):
    check.run("task", "add", "bfcl", *ANSWERS)
    columns = ("--input", "question", "--key", "ground_truth", "--join", folder / "keys.jsonl")
    imported = check.run("import", "bfcl", folder / "questions.jsonl", *columns)["imported"]
    check.run("sample", "bfcl", "--all")
    check.same("bfcl rows", (imported, check.run("freeze", "bfcl", *UNVOTED)["dev"]), (200, 200))
    models = check.run("score", "bfcl", "--replies", folder / "replies.jsonl")["models"]
    pairs, differing = compared(
        check, "bfcl", read_lines(folder / "replies.jsonl"), "published_correct"
    )
    what = f"bfcl verdicts as published, on {len(pairs) - len(differing)} of {len(pairs)}, are 94% or more"
    check.same(what, len(differing) <= 0.06 * len(pairs), True)
    print("      of the others:", dict(Counter(each["verdict"] for each in differing)))
    print("      faults:", dict(sum((Counter(each["faults"]) for each in models), Counter())))


def spider_results(check, folder):
    file, replies = folder / "questions.jsonl", folder / "replies.jsonl"
    check.load("sql", file, *ANSWERS)
    check.same("spider rows frozen", check.run("freeze", "sql", *UNVOTED)["dev"], 493)
    check.run("score", "sql", "--replies", replies)
    pairs, differing = compared(check, "sql", read_lines(replies), "same_rows")
    agreed = len(pairs) - len(differing)
    what = f"spider verdicts equal to same_rows, on {agreed} of {len(pairs)}, are 98% or more"
    check.same(what, agreed >= 0.98 * len(pairs), True)
    print("      of the others:", dict(Counter(each["reason"] for each in differing)))
    print("      undecided:", dict(Counter(own["reason"] for own, _ in pairs if own["undecided"])))
    found = checked(check, file, replies)
    flagged = Counter(
        flaw
        for each in found
        for flaw in ("returns no rows", "cuts a tie", "query fails")
        if flaw in (each["answerkey_reason"] or "")
    )
    check.same("spider keys flagged as empty", flagged["returns no rows"], 12)
    print(
        "      flagged:", dict(flagged), dict(Counter(each["answerkey_status"] for each in found))
    )
    spoiled_keys(check, folder)


def checked(check, file, replies):
    out = Path(check.root, f"checked-{file.name}")
    check.run("check-keys", file, "--out", out, "--models", VOTERS, "--replies", replies)
    return read_lines(out)


def spoiled_keys(check, folder):
    """A key counts as spoiled if one small change gives it another result."""
    rows, chance, spoiled = read_lines(folder / "questions.jsonl"), random.Random(0), set()
    Path(check.root, "databases").mkdir()
    for each in (folder / "databases").iterdir():
        Path(check.root, "databases", each.name).write_bytes(each.read_bytes())
    for row in chance.sample(rows, len(rows)):
        keys = [re.sub(old, new, row["key"], count=1, flags=re.I) for old, new in SPOILERS]
        with closing(sqlite3.connect(Path(check.root, row["database"]))) as database:
            right = database.execute(row["key"]).fetchall()
            keys = [each for each in keys if database.execute(each).fetchall() != right]
        if keys and len(spoiled) < SPOILED:
            row["key"] = chance.choice(keys)
            spoiled.add(row["id"])
    found = checked(check, write_lines(check, "spoiled.jsonl", rows), folder / "replies.jsonl")
    caught = {each["id"] for each in found if each["answerkey_status"] != "kept"}
    top = {each["id"] for each in found if (each["answerkey_rank"] or 999) <= SPOILED}
    what = (
        f"spider spoiled keys sent to review, {len(caught & spoiled)} of {len(spoiled)}, are most"
    )
    check.same(what, len(caught & spoiled) > len(spoiled) / 2, True)
    print(f"      with {len(caught - spoiled)} others; {len(top & spoiled)} in the first {SPOILED}")
