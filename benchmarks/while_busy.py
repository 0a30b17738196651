"""How long saves and fetches take during an import, a freeze and a scoring run.

Usage: python benchmarks/while_busy.py [sqlite] [postgres] [released]

Requests leave on a timetable, whether or not earlier ones have been answered, so that a stall
counts for every request that it holds up. The import goes into the task that is being labelled.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

from annotators import SimulatedAnnotator
from harness import HERE, percentile
from releases import RELEASED, Installation, released_code

from support.app import App
from support.postgres import Postgres
from support.shell import sums, texts

PEOPLE, GAP_SECONDS, IDLE_SECONDS = 20, 0.2, 15


def visit(person):
    """The milliseconds of one fetch and one save."""
    began = time.perf_counter()
    with person.fetching:
        card = person.post("deal", want=1, have=person.deck)["cards"][0]["id"]
        person.deck.append(card)
    # On a connection just used, TCP's delayed acknowledgement would add 40 ms to the idle time too.
    person.idle = []
    fetched = time.perf_counter()
    person.save(card)
    return 1000 * (time.perf_counter() - fetched), 1000 * (fetched - began)


def during(command, own, people):
    process = subprocess.Popen(command, env=own.environment, stdout=subprocess.DEVNULL)
    start, visits = time.monotonic(), []
    with ThreadPoolExecutor(400) as pool:
        for turn in count():
            time.sleep(max(start + turn * GAP_SECONDS - time.monotonic(), 0))
            if process.poll() is not None:
                break
            visits.append(pool.submit(visit, people[turn % PEOPLE]))
        seconds = time.monotonic() - start
    assert process.returncode == 0
    return seconds, *(
        percentile(each, 0.95) for each in zip(*(each.result() for each in visits), strict=True)
    )


def trial(own):
    own.task(texts(5000), "--kind", "label", "--labels", "yes,no")
    own.task(sums(100_000), "--kind", "answer", "--annotators", 0, name="set")
    log = own.file(
        "log.jsonl", ({"input": f"line {n}", "channel": f"c{n % 7}"} for n in range(1_000_000))
    )
    replies = (
        {"id": f"q{n}", "model": "m", "reply": f"ANSWER: {2 * n}", "simulated": True}
        for n in range(100_000)
    )
    work = {
        "Idle": ["sleep", str(IDLE_SECONDS)],
        "Importing a million lines": own.command("import", "t", log),
        "Freezing 100,000 rows": own.command(
            "freeze", "set", "--waive", "vote", "--reason", "timing"
        ),
        "Scoring 80,000 replies": own.command(
            "score", "set", "--replies", own.file("replies.jsonl", replies)
        ),
    }
    with closing(App(own.root, environment=own.environment)) as app:
        people = [
            SimulatedAnnotator(own.database, app.port, f"simulated-{n}") for n in range(PEOPLE)
        ]
        for person in people:
            visit(person)
        idle = None
        for name, command in work.items():
            seconds, save, fetch = during(command, own, people)
            idle = idle or (save, fetch)
            print(
                f"{own.name}. {name} ({seconds:.0f} s): save {save:.0f} ms, {save / idle[0]:.1f} times idle; "
                f"fetch {fetch:.0f} ms, {fetch / idle[1]:.1f} times",
                flush=True,
            )


if __name__ == "__main__":
    asked = sys.argv[1:] or ["sqlite", "postgres", "released"]
    codes = {"Now": HERE.parent} | ({RELEASED: released_code()} if "released" in asked else {})
    for kind in (each for each in ("sqlite", "postgres") if each in asked):
        for name, code in codes.items():
            with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
                url = postgres.new_database() if kind == "postgres" else None
                trial(Installation(f"{name} on {kind}", code, Path(scratch), url))
