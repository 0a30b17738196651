"""One worker against two, on a sweep that is bound by a simulated model's latency."""

import tempfile
import time
from collections import Counter
from pathlib import Path

import harness  # noqa: F401

from support.model_server import ModelServer, adds_correctly
from support.postgres import Postgres
from support.shell import Workspace, in_own_process, sums
from support.workers import workers

ROWS, LATENCY = 960, 1.0


def slowly(call):
    time.sleep(LATENCY)
    return adds_correctly(call)


times = []
with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
    ak, server = Workspace(Path(scratch), postgres.new_database()), ModelServer(slowly)
    ak.frozen(sums(ROWS), "--heldout", 0)
    ak.models(server.url, "m1", "m2")
    for count in (1, 2):
        server.calls.clear()
        with workers(ak, count):
            started = time.monotonic()
            (entry,) = in_own_process(
                "-C", ak.root, "run", "t", "--model", f"m{count}", "--json"
            ).json["models"]
            times.append(time.monotonic() - started)
        twice = sum(each > 1 for each in Counter(call.number for call in server.calls).values())
        print(
            f"{count}: {entry['correct']} of {ROWS} in {times[-1]:.1f} s with start-up; "
            f"{twice} calls made twice"
        )
print(f"Two workers are {times[0] / times[1]:.2f} times as fast")
