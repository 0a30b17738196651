"""Freezing and verifying 10,000 and 100,000 rows, beside hashing the files alone."""

import hashlib
import tempfile
import timeit
from pathlib import Path

from harness import measured

from keyvalidation import load_dataset
from support.shell import COMMAND, Workspace, sums

totals = []
for rows in (10_000, 100_000):
    with tempfile.TemporaryDirectory() as scratch:
        ak = Workspace(Path(scratch))
        ak.task(sums(rows), "--annotators", 0)
        freeze, memory = measured(
            [*COMMAND, "-C", ak.root, "freeze", "t", "--waive", "vote", "--reason", "timing"]
        )
        folder = ak.root / "datasets/t/v1"
        verify, plain = (
            min(timeit.repeat(work, number=1, repeat=5))
            for work in (
                lambda folder=folder: load_dataset(folder),
                lambda folder=folder: [
                    hashlib.sha256(each.read_bytes()) for each in folder.iterdir()
                ],
            )
        )
        totals.append(freeze + verify)
        print(
            f"{rows:,} rows: freeze {freeze:.1f} s in {memory:.0f} MB ({freeze / plain:,.0f} times hashing), "
            f"verify {verify:.3f} s ({verify / plain:.1f} times), hashing {plain:.3f} s"
        )
print(f"Ten times the rows take {totals[1] / totals[0]:.1f} times as long")
