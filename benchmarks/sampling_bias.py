"""Are weighted estimates unbiased? Usage: python benchmarks/sampling_bias.py BANKING77.csv

The known rate is the share of queries that mention a card, which differs much between categories.
"""

import csv
import sys
import tempfile
from pathlib import Path
from statistics import fmean, stdev

import harness  # noqa: F401 (it makes `support` importable)

from keyvalidation.intake.sampling import SampleRequest, plan_sample
from keyvalidation.tasks.current import load_task
from support.items import stored
from support.shell import Workspace

SEEDS, ROWS = 300, 1500


def estimates(plan, hit):
    chosen = [each for own in plan.chosen.values() for each in own]
    rows = [(each.traffic / min(plan.chances[each.id], 1), hit[each.name]) for each in chosen]
    weighted = sum(weight * value for weight, value in rows) / sum(weight for weight, _ in rows)
    return weighted, fmean(value for _, value in rows)


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        truth = fmean("card" in row["text"].lower() for row in csv.DictReader(file))
    with tempfile.TemporaryDirectory() as scratch:
        ak = Workspace(Path(scratch))
        ak("task", "add", "t", "--kind", "answer")
        ak("import", "t", sys.argv[1], "--input", "text")
        hit = {name: "card" in item.content["input"].lower() for name, item in stored(ak).items()}
        print(f"True rate {truth:.4f}; {SEEDS} seeds of {ROWS} rows")
        with ak.project.read() as session:
            task = load_task(session, "t")
            for factor in (1, 10):
                requests = (SampleRequest(ROWS, "category", seed, factor) for seed in range(SEEDS))
                found = [estimates(plan_sample(session, task, each), hit) for each in requests]
                for name, values in zip(
                    ("weighted", "unweighted"), zip(*found, strict=True), strict=True
                ):
                    error = stdev(values) / SEEDS**0.5
                    print(
                        f"long tail x{factor}, {name}: "
                        f"bias {fmean(values) - truth:+.4f} (standard error {error:.4f})"
                    )
