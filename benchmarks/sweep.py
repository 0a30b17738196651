"""A run against a simulated server with 0.5 s of latency, beside Inspect; and a run's memory, beside 0.2.0.

It runs 1,280 rows with 32 calls in flight, so that 64 calls a second are possible.
"""

import json
import os
import tempfile
import time
from pathlib import Path

from harness import measured, peer
from releases import both

from support.model_server import ModelServer, adds_correctly
from support.shell import COMMAND, Workspace, read_lines, sums

ROWS, IN_FLIGHT, LATENCY = 1280, 32, 0.5
INSPECT = f"""
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
task = Task(dataset=json_dataset("rows.jsonl"), scorer=match(numeric=True))
model = {{"model": "openai-api/local/m", "model_base_url": sys.argv[1]}}
(log,) = eval(task, **model, max_connections={IN_FLIGHT}, display="none")
assert log.results.completed_samples == {ROWS}
"""


def speed(folder):
    server = ModelServer(lambda call: time.sleep(LATENCY) or adds_correctly(call))
    ak = Workspace(folder)
    rows = read_lines(ak.frozen(sums(ROWS), "--heldout", 0) / "dev.jsonl")
    ak.file("rows.jsonl", [{"input": row["prompt"], "target": row["key"]} for row in rows])
    ak.models(server.url, "m", extra=f"concurrency = {IN_FLIGHT}")
    commands = {
        "answerkey": [*COMMAND, "-C", ak.root, "run", "t", "--model", "m"],
        "Inspect": [
            peer("inspect", "inspect-ai==0.3.*", "openai") / "python",
            "-c",
            INSPECT,
            server.url,
        ],
    }
    for name, command in commands.items():
        server.calls.clear()
        seconds, _ = measured(command, cwd=folder, env={**os.environ, "LOCAL_API_KEY": "none"})
        rate = len(server.calls) / (server.calls[-1].at + LATENCY - server.calls[0].at)
        print(
            f"{name}: {seconds:.1f} s in all; from first call to last reply {rate:.1f} calls a second, "
            f"{rate * LATENCY / IN_FLIGHT:.0%} of what is possible",
            flush=True,
        )
    server.close()


def memory(folder, rows):
    """The candidate is a function, since LiteLLM's own memory would hide any growth."""
    for own in both(folder):
        own.task(sums(rows), "--kind", "answer", "--annotators", 0)
        own.run("freeze", "t", "--heldout", 0, "--waive", "vote", "--reason", "timing")
        (own.root / "app.py").write_text(
            f"def answer(request): return {json.dumps('word ' * 100)} + 'ANSWER: 2'"
        )
        run = own.command("run", "t", "--python", "app:answer")
        seconds, megabytes = measured(run, env=own.environment)
        print(f"{own.name}, {rows:,} rows: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch, "speed"))
        for rows in (10_000, 100_000):
            memory(Path(scratch, str(rows)), rows)
