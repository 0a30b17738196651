"""Alpha's speed beside Evalica's, and the memory that large tables of labels take."""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from harness import measured, peer

from keyvalidation.stats.agreement import measure_agreement
from keyvalidation.stats.table import LabelTable
from support.shell import COMMAND

EVALICA = """
import sys, timeit, evalica, numpy, pandas
frame = pandas.DataFrame(numpy.load(sys.argv[1]).T)
work = lambda: evalica.alpha_bootstrap(frame, "nominal", n_resamples=2000)
print(min(timeit.repeat(work, number=1, repeat=7)))
"""


def simulated(items, labels):
    random = np.random.default_rng(0)
    drawn = random.integers(0, labels, (items, 3))
    return np.where(random.random((items, 2)) < 0.1, drawn[:, 1:], drawn[:, :1])


def judgements(grid):
    return [
        (f"i{item}", f"a{who}", f"label {label}") for (item, who), label in np.ndenumerate(grid)
    ]


with tempfile.TemporaryDirectory() as folder:
    grid = simulated(10_000, 77)
    np.save(Path(folder, "grid.npy"), grid)
    python = peer("evalica", "evalica>=0.4,<0.5") / "python"
    theirs = float(subprocess.check_output([python, "-c", EVALICA, Path(folder, "grid.npy")]))
    rows = judgements(grid)
    ours = min(
        timeit.repeat(
            lambda: measure_agreement(LabelTable.of(rows), pairs=False), number=1, repeat=7
        )
    )
    print(f"Alpha: {ours:.3f} s, Evalica {theirs:.3f} s: {theirs / ours:.1f} times as fast")
    for items, labels in ((500_000, 77), (20_000, 5000)):
        path = Path(folder, "labels.csv")
        path.write_text(
            "item,annotator,label\n"
            + "".join(f"{','.join(row)}\n" for row in judgements(simulated(items, labels)))
        )
        seconds, memory = measured([*COMMAND, "agreement", path, "--json"], stderr=sys.stderr)
        print(f"{2 * items:,} labels with {labels:,} values: {seconds:.0f} s, {memory:.0f} MB")
