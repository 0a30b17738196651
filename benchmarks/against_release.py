"""Commands beside those of a release, on the same input and in the same run.

Usage: python benchmarks/against_release.py [RELEASE] [start] [freeze] [log] [sample] [growth]
"""

import random
import sys
import tempfile
from pathlib import Path

from harness import measured
from releases import RELEASED, RELEASES, Installation, both

from support.shell import sums

WAIVED = ("--waive", "vote", "--reason", "timing")


def timed(own: Installation, *arguments, times=1):
    return min(measured(own.command(*arguments), env=own.environment) for _ in range(times))


def start(own):
    own.task(sums(200), "--kind", "answer")
    yield "--help", timed(own, "--help", times=5)
    yield "status", timed(own, "status", "t", times=5)


def freeze(own):
    own.task(sums(100_000), "--kind", "answer", "--annotators", 0)
    yield "Freezing 100,000 rows", timed(own, "freeze", "t", "--heldout", 0, *WAIVED)
    replies = [
        {
            "id": f"q{n}",
            "model": model,
            "reply": f"ANSWER: {2 * n + (n % gap == 0)}",
            "simulated": True,
        }
        for n in range(100_000)
        for model, gap in (("m", 5), ("n", 7))
    ]
    own.run("score", "t", "--replies", own.file("replies.jsonl", replies))
    yield "Auditing two runs on them", timed(own, "audit", "t")


def log(own):
    own.run("task", "add", "t", "--kind", "label", "--labels", "yes,no")
    lines = ({"input": f"message {n}", "channel": f"c{n % 7}"} for n in range(1_000_000))
    yield "Importing a million lines", timed(own, "import", "t", own.file("log.jsonl", lines))


def sample(own):
    list(log(own))
    yield "Sampling them all", timed(own, "sample", "t", "--all", "--by", "channel")


def growth(own):
    chance, words = (
        random.Random(0),
        "parcel late card lost refund broken order again where".split(),
    )
    rows = [{"input": "\n".join(" ".join(chance.choices(words, k=85)) for _ in range(190))}]
    own.run("task", "add", "long", "--kind", "answer")
    own.run("import", "long", own.file("long.jsonl", rows))
    yield "Sampling a 100 kB row of 190 lines", timed(own, "sample", "long", "--all")

    labels = [f"intent_{n}" for n in range(1000)]
    rows = [{"id": n, "input": f"message {n}", "key": labels[n]} for n in range(1000)]
    own.task(rows, "--kind", "label", "--labels", ",".join(labels), "--annotators", 0)
    replies = [
        {"id": n, "model": model, "reply": f"ANSWER: {labels[n]}", "simulated": True}
        for n in range(1000)
        for model in "abc"
    ]
    recorded = ("--models", "a,b,c", "--replies", own.file("votes.jsonl", replies))
    yield "A vote on 1,000 rows with 1,000 labels", timed(own, "vote", "t", *recorded)

    given = [{"item": n, "annotator": f"simulated-{n}", "label": labels[n]} for n in range(1000)]
    file = own.file("labels.jsonl", given)
    yield (
        "Importing labels by 1,000 people",
        timed(own, "labels", "import", "t", file, "--source", "simulated"),
    )


if __name__ == "__main__":
    release = next((each for each in sys.argv if each in RELEASES), RELEASED)
    asked = [each for each in sys.argv[1:] if each != release]
    print(f"| | {release} | Now | Times as fast |\n|---|---|---|---|")
    for part in (start, freeze, log, sample, growth):
        if part.__name__ in asked or not asked:
            with tempfile.TemporaryDirectory() as scratch:
                before, now = (dict(part(each)) for each in both(Path(scratch), release=release))
            for name, (seconds, memory) in now.items():
                was, held = before[name]
                print(
                    f"| {name} | {was:.2f} s, {held:.0f} MB "
                    f"| {seconds:.2f} s, {memory:.0f} MB | {was / seconds:.1f} |",
                    flush=True,
                )
