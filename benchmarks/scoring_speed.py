"""Number and choice keys, scored by release 0.2.0 and by today's code in the same run.

Usage: python benchmarks/scoring_speed.py FOLDER, which holds the public data's gsm8k and mmlu-redux.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import measured
from public_written import ANSWERS, UNVOTED
from releases import both

from support.shell import sums

ROUNDS = 5
SUMS = 20_000


def seconds(own, name, replies):
    """Each round starts from the same project, with no reply stored."""
    shutil.copytree(own.root, saved := own.folder / "saved", dirs_exist_ok=True)
    found = measured(own.command("score", name, "--replies", replies), env=own.environment)[0]
    shutil.rmtree(own.root)
    saved.rename(own.root)
    return found


def main(data, scratch):
    installations = list(both(scratch))
    simulated = [
        {"id": f"q{n}", "model": "m", "reply": f"ANSWER: {2 * n + (n % 5 == 0)}", "simulated": True}
        for n in range(SUMS)
    ]
    first = installations[0]
    sets = {
        "gsm8k": (data / "gsm8k/questions.jsonl", data / "gsm8k/replies.jsonl"),
        "mmlu-redux": (data / "mmlu-redux/questions.jsonl", data / "mmlu-redux/replies.csv"),
        "sums": (first.file("sums.jsonl", sums(SUMS)), first.file("replies.jsonl", simulated)),
    }
    print("| | 0.2.0 | Now | Times as long |\n|---|---|---|---|")
    for name, (questions, replies) in sets.items():
        for own in installations:
            own.run("task", "add", name, *ANSWERS, *(["--marker", "A:"] if name == "gsm8k" else []))
            own.run("import", name, questions)
            own.run("sample", name, "--all")
            own.run("freeze", name, *UNVOTED)
        rounds = [[seconds(own, name, replies) for own in installations] for _ in range(ROUNDS)]
        before, now = map(min, zip(*rounds, strict=True))
        print(f"| {name} | {before:.2f} s | {now:.2f} s | {now / before:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), Path(folder))
