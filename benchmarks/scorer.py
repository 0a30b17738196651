"""Replies scored a second, and accuracy, beside Math-Verify and Inspect.

Usage: python benchmarks/scorer.py GSM8K_FOLDER. Each scorer runs in a fresh process, and the
best of five counts.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import HERE, peer

from keyvalidation import check_reply
from support.shell import read_lines

TRIES = 5
SCORERS = {
    "answerkey": """
from keyvalidation import check_reply
def passes(check, reply): return check_reply(check, reply).verdict == "correct"
""",
    "Math-Verify": """
from math_verify import parse, verify
def passes(check, reply): return verify(parse(check["value"]), parse(reply))
""",
    "Inspect": """
from inspect_ai.scorer._common import match_str
def passes(check, reply): return match_str(reply, check["value"], numeric=True)[1]
""",
}
STOPWATCH = """
import json, sys, time
for cases in json.load(open(sys.argv[1])):
    passes(*cases[0][:2])
    started = time.perf_counter()
    found = [(bool(passes(check, reply)), right) for check, reply, right in cases]
    rate = len(cases) / (time.perf_counter() - started)
    print(json.dumps([rate, sum(a == b for a, b in found), sum(a and not b for a, b in found), len(cases)]))
"""
FLOODS = {
    "digits": "1",
    "braces": "{",
    "markers": "ANSWER: ",
    "boxes": r"\boxed{",
    "sums": "1 + ",
    "quotes": '"a ',
}
CHECKS = [
    {"type": "number", "value": "1"},
    {"type": "choice", "value": "A", "options": ["x", "y"]},
    {"type": "text", "value": "x"},
    {"type": "written", "value": "a 1 x", "question": "a or x?"},
    {"type": "json_value", "value": [1]},
    {"type": "date", "value": "2024-01-02"},
    {"type": "json"},
    {"type": "citations", "context": "x"},
    {"type": "regex", "pattern": "(1+)+x"},
]


def beside_peers(folder):
    keys = {row["id"]: row["key"] for row in read_lines(folder / "questions.jsonl")}
    real = [
        [
            {"type": "number", "value": keys[row["id"]], "markers": ["A:"]},
            row["reply"],
            row["published_correct"],
        ]
        for row in read_lines(folder / "replies.jsonl")
    ]
    written = [
        [case["check"], case["reply"], case["expected"] == "correct"]
        for case in read_lines(HERE.parent / "tests/checks/replies.jsonl")
        if case["check"]["type"] == "number" and len(case["check"]) == 2
    ]
    pythons = {
        "answerkey": sys.executable,
        "Math-Verify": peer("math-verify", "math-verify==0.9.*") / "python",
        "Inspect": peer("inspect", "inspect-ai==0.3.*", "openai") / "python",
    }
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "cases.json").write_text(json.dumps([real, written]))
        rates = {}
        for name, python in pythons.items():
            command = [python, "-c", SCORERS[name] + STOPWATCH, Path(scratch, "cases.json")]
            tries = (subprocess.check_output(command).splitlines() for _ in range(TRIES))
            first, second = max(list(map(json.loads, each)) for each in tries)
            rates[name] = first[0]
            print(f"{name}: {first[0]:,.0f} a second")
            for title, (_, right, credits, total) in (("gsm8k", first), ("number cases", second)):
                print(f"  {title}: {right} of {total} right, {credits} false credits")
    for name in ("Math-Verify", "Inspect"):
        print(f"{rates['answerkey'] / rates[name]:.2f} times {name}'s rate")


def growth():
    def seconds(unit, size):
        body = unit * (size // len(unit))
        started = time.perf_counter()
        for check in CHECKS:
            for reply in (body, f"ANSWER: {body}"):
                check_reply(check, reply)
        return time.perf_counter() - started

    seconds("warm", 10)
    for name, unit in FLOODS.items():
        small, large = seconds(unit, 100_000), seconds(unit, 1_000_000)
        print(f"1 MB of {name}: {large / 2 / len(CHECKS):.2f} s, {large / small:.1f} times 100 kB")


if __name__ == "__main__":
    beside_peers(Path(sys.argv[1]))
    growth()
