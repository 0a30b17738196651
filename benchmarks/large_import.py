"""Importing a million log lines beside pandas, and fetching the next item from that pool."""

import json
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import measured

from keyvalidation.labeling.queue.assigning import assign_items
from support.shell import COMMAND, Workspace

LINES = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
PANDAS = """
import sqlite3, sys, pandas
pandas.read_json(sys.argv[1], lines=True).to_sql("logs", sqlite3.connect(sys.argv[2]))
"""


def write_log(path, lines):
    """Invented requests, with random ids."""
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshrdlucm", k=draw.randint(2, 9))) for _ in range(5000)]
    with path.open("w") as file:
        for line in range(lines):
            record = {
                "id": f"{draw.getrandbits(64):016x}",
                "input": " ".join(draw.choices(words, k=draw.randint(4, 40))),
                "category": f"topic-{int(draw.expovariate(0.2))}",
                "user": f"user-{draw.randrange(50_000)}",
                "latency_ms": line % 900,
            }
            file.write(json.dumps(record) + "\n")


def imported(folder, lines):
    ak = Workspace(folder)
    write_log(folder / "log.jsonl", lines)
    ak("task", "add", "t", "--kind", "label", "--labels", "yes,no")
    return ak, measured([*COMMAND, "-C", ak.root, "import", "t", folder / "log.jsonl"])


def fetch_time(ak):
    """Every item is sampled, so the queue is as large as the pool."""
    seconds, memory = measured(
        [*COMMAND, "-C", ak.root, "sample", "t", "--all", "--by", "category"]
    )
    person, times = ak.annotator("first"), []
    for _ in range(200):
        started = time.perf_counter()
        (card,) = assign_items(person.project, "t", 1).cards
        times.append(1000 * (time.perf_counter() - started))
        person.save(card, "yes")
    print(f"sampling all: {seconds:.0f} s, {memory:.0f} MB; next item: {median(times):.1f} ms")
    return median(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        large, (seconds, memory) = imported(Path(scratch, "large"), LINES)
        peer = measured(
            [sys.executable, "-c", PANDAS, large.folder / "log.jsonl", Path(scratch, "pandas.db")]
        )
        print(
            f"answerkey: {seconds:.1f} s, {memory:.0f} MB. pandas: {peer[0]:.1f} s, {peer[1]:.0f} MB"
        )
        print(
            f"Importing {LINES:,} lines takes {seconds / peer[0]:.2f} times as long as with pandas",
            flush=True,
        )
        ratio = fetch_time(large) / fetch_time(imported(Path(scratch, "small"), 10_000)[0])
        print(f"The next item costs {ratio:.2f} times what it does among 10,000")
