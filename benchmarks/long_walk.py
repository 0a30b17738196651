"""The stateful test of the record, for many steps. Every person and model in it is simulated.

Usage: python benchmarks/long_walk.py [STEPS [FIRST_SEED]]. Each 250 steps start a new project.
"""

import gc
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness  # noqa: F401

from support.record_walk import RecordWalk
from support.shell import Workspace

STEPS_IN_A_WALK = 250


def main(steps=20_000, first_seed=100):
    done = Counter()
    gc.set_threshold(50_000)
    for seed in range(first_seed, first_seed + steps // STEPS_IN_A_WALK):
        print(f"seed {seed}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            walk = RecordWalk(Workspace(Path(folder)), seed)
            walk.walk(STEPS_IN_A_WALK)
            walk.project.database.close()
            done += walk.done
    print(f"Every rule held after each of {steps:,} steps. These were carried out:")
    print(", ".join(f"{name} {count:,}" for name, count in sorted(done.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
