"""100 simulated annotators, each giving a label a second, on PostgreSQL with two apps.

Usage: python benchmarks/many_annotators.py [SECONDS]. Release 0.2.0 does the same beside it.
"""

import json
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from annotators import SimulatedAnnotator
from harness import percentile
from releases import both

from support.app import App
from support.postgres import Postgres
from support.shell import texts

SECONDS = int(sys.argv[1]) if len(sys.argv) > 1 else 60
PEOPLE = 100


def work(person):
    """It fetches ahead and saves as the workbench does at this pace."""
    time.sleep(person.random.uniform(0, 10))  # people do not all start in one instant
    person.fetch()
    start, times = time.monotonic(), []
    for second in range(SECONDS):
        time.sleep(max(start + second + person.random.random() - time.monotonic(), 0))
        while not person.deck:
            person.fetch()
        began = time.perf_counter()
        person.save(person.deck[0])
        times.append(1000 * (time.perf_counter() - began))
        person.deck.pop(0)
        if len(person.deck) <= 15 and not person.fetching.locked():
            threading.Thread(target=person.fetch).start()
    with person.fetching:
        return times


def trial(own):
    own.task(texts(100 * PEOPLE + 2000), "--kind", "label", "--labels", "yes,no")
    apps = [App(own.root, environment=own.environment) for _ in range(2)]
    try:
        people = [
            SimulatedAnnotator(own.database, apps[n % 2].port, f"simulated-{n}")
            for n in range(PEOPLE)
        ]
        with ThreadPoolExecutor(PEOPLE) as pool:
            times = [each for theirs in pool.map(work, people) for each in theirs]
    finally:
        for app in apps:
            app.close()
    own.run("labels", "export", "t", "--history", "--out", out := own.folder / "labels.jsonl")
    labels = Counter(json.loads(line)["item"] for line in out.read_bytes().splitlines())
    print(
        f"{own.name}: {len(times):,} saves, {len(times) - labels.total()} lost, "
        f"{sum(count > 2 for count in labels.values())} rows over-assigned; "
        f"median {percentile(times, 0.5):.0f} ms, 95th percentile {percentile(times, 0.95):.0f} ms",
        flush=True,
    )
    return percentile(times, 0.95)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        before, now = map(trial, both(Path(scratch), postgres.new_database))
    print(f"The 95th percentile is {before / now:.1f} times better")
