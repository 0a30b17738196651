"""The memory that images take, from the import to a run against a simulated model on loopback.

Usage: python benchmarks/large_attachments.py [FEW MANY]. It needs 1.2 MB of disk for each image.
"""

import json
import random
import sys
import tempfile
from collections import deque
from pathlib import Path

from harness import measured
from PIL import Image

from support.model_server import ModelServer
from support.shell import COMMAND, Workspace

SIDE = 477  # pixels of noise, which come to 200 kB
WAIVERS = ("--waive", "vote", "--waive", "strata", "--reason", "a benchmark")


def peaks(count, folder, server):
    ak, chance = Workspace(folder), random.Random(count)
    with (folder / "rows.jsonl").open("w") as rows:
        for n in range(count):
            noise = Image.frombytes("RGB", (SIDE, SIDE), chance.randbytes(3 * SIDE * SIDE))
            noise.save(folder / f"{n}.jpg", quality=90)
            row = {"id": n, "input": "What is the total?", "key": n, "image": f"{n}.jpg"}
            print(json.dumps(row), file=rows)
    print(f"{count:,} images of {(folder / '0.jpg').stat().st_size / 1000:.0f} kB", flush=True)
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    commands = (
        ("import", "t", folder / "rows.jsonl", "--image", "image"),
        ("sample", "t", "--all"),
        ("freeze", "t", *WAIVERS),
        ("backup", "--out", folder / "backup.zip"),
        ("restore", folder / "backup.zip", folder / "restored"),
        ("run", "t", "--model", "openai/m", "--api-base", server.url),
    )
    return {each[0]: measured([*COMMAND, "-C", ak.root, *each]) for each in commands}


server = ModelServer(lambda call: f"ANSWER: {len(call.files)}")
server.calls = deque(maxlen=1)
found = []
for count in map(int, sys.argv[1:] or (1000, 10_000)):
    with tempfile.TemporaryDirectory() as scratch:
        found.append(peaks(count, Path(scratch), server))
few, many = found
for name in few:
    (_, small), (seconds, large) = few[name], many[name]
    print(
        f"{name}: {small:.0f} MB, then {large:.0f} MB in {seconds:.0f} s: {large / small:.2f} times"
    )
sys.exit(any(many[name][1] > 2 * few[name][1] for name in few))
