"""The corrected win rate on PandaLM, from many random draws of 100 human labels.

Usage: python benchmarks/corrected_rates.py PANDALM_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from keyvalidation.questions.pairwise import SCORES
from keyvalidation.stats.prediction import corrected_rate
from keyvalidation.stats.table import coded

DRAWS, LABELS = 4000, 100

folder, random, missed = Path(sys.argv[1]), np.random.default_rng(0), False
pairs = (
    pd.read_json(folder / "pairs.jsonl", lines=True, dtype=False)
    .astype({"id": str})
    .set_index("id")
)
labels, verdicts = (pd.read_csv(folder / name, dtype=str) for name in ("labels.csv", "judges.csv"))
people = (
    labels.groupby("item")["label"]
    .agg(lambda own: own.mode()[0])
    .map(SCORES)[pairs.index]
    .to_numpy()
)
for judge, own in verdicts.groupby("judge"):
    judged = (
        own.set_index("item")["verdict"].str.lower().map(SCORES).fillna(0.5)[pairs.index].to_numpy()
    )
    samples = (random.choice(len(people), LABELS, replace=False) for _ in range(DRAWS))
    found = [
        corrected_rate(judged, coded(pairs["input"]), each, people[each], np.ones(LABELS))
        for each in samples
    ]
    covered = np.mean([not each.corrected.excludes(people.mean()) for each in found])
    width = np.mean([each.corrected.high - each.corrected.low for each in found])
    alone = np.mean([each.people.high - each.people.low for each in found])
    saved = np.mean([each.labels_saved for each in found])
    print(
        f"{judge}: covers {covered:.1%}; {width:.3f} wide against {alone:.3f}; {saved:.0f} labels saved"
    )
    missed |= covered < 0.93 or width >= alone
sys.exit(int(missed))
