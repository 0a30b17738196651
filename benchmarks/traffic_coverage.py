"""Do rates of traffic hold the truth, over three imports and top-ups of skewed logs?

Usage: python benchmarks/traffic_coverage.py [TRIALS] [FIRST_SEED]. The logs, the people, the judge
and the model are simulated. Each trial draws its own settings, and goes through the commands with
no flag about drawing.

In about a fifth of the trials the last month is not topped up. The intervals are wider than they
need be, since a common input counts as one row that could have been another.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import harness  # noqa: F401 (it makes `support` importable)
import numpy as np

from support.items import stored
from support.shell import Workspace, read_lines

MONTHS = ("2026-01", "2026-04", "2026-07")
CHANNELS = ("web", "mail", "app")


def logs(random):
    """Return each month's requests, as numbers of inputs, and whether each input has a fault.

    Inputs come and go, and their chance of a fault depends on when, and on how common they are.
    """
    inputs, skew, churn = random.integers(400, 3000), random.uniform(0.5, 1.4), random.random()
    by_month, if_common = random.uniform(0.05, 0.9, 3), random.uniform(0.02, 0.98)
    ranks, months, faults = np.arange(inputs), [], np.zeros(3 * inputs, bool)
    chances = 1 / (ranks + 1) ** skew
    current = ranks.copy()
    for month in range(3):
        is_new = random.random(inputs) < (churn if month else 1)
        current[is_new] = (ranks + month * inputs)[is_new]
        usual = np.where(ranks < inputs // 50, if_common, by_month[month])
        faults[current[is_new]] = (random.random(inputs) < usual)[is_new]
        risen = random.choice(inputs, 10, replace=False)  # which swap places with common ones
        current[:10], current[risen] = current[risen].copy(), current[:10].copy()
        months.append(random.choice(current, random.integers(500, 3000), p=chances / chances.sum()))
    return months, faults


def trial(seed, ak):
    random = np.random.default_rng(seed)
    months, faults = logs(random)
    ak("task", "add", "t", "--kind", "rating", "--labels", "1,2", "--annotators", 1)
    by, size, is_stale = ["--by", "channel"] * (seed % 2), 0, random.random() < 0.25
    for month, requests in zip(MONTHS, months, strict=True):
        lines = [
            {
                "input": f"Case {each}",
                "response": "Done.",
                "channel": CHANNELS[each % 7 % 3],
                "timestamp": f"{month}-{1 + at % 28:02}T08:{at // 60:02}:{at % 60:02}Z",
            }
            for at, each in enumerate(requests.tolist())
        ]
        ak("import", "t", ak.file(f"{month}.jsonl", lines))
        if month != MONTHS[-1] or not is_stale:  # in a quarter of the trials, nobody tops up last
            size += random.integers(10, 80) if size else random.integers(60, 150)
            ak("sample", "t", "-n", size, "--seed", seed, *by)
    numbers = {name: int(item.content["input"].split()[1]) for name, item in stored(ak).items()}
    rows = [each["item"] for each in ak("rows", "t")]
    ak.labels(*[(item, "simulated", 2 - faults[numbers[item]]) for item in rows])
    truth = faults[np.concatenate(months)].mean()
    kind = "not topped up" if is_stale else "topped up"

    found = ak("findings", "t")["questions"][0]["answers"][0]
    yield f"findings, {kind}", found["rate"], truth
    for period in found["periods"]:
        if period["name"] in MONTHS:
            own = faults[months[MONTHS.index(period["name"])]].mean()
            yield f"a month's findings, {kind}", period["rate"], own

    misses, alarms = random.uniform(0.05, 0.5), random.uniform(0, 0.2)
    verdicts = [
        (item, "judge", 2 - (random.random() < (1 - misses if faults[number] else alarms)), "true")
        for item, number in numbers.items()
    ]
    file = ak.file("verdicts.csv", [("item", "judge", "verdict", "simulated"), *verdicts])
    rate = ak("judge", "t", "--verdicts", file)["rates"][-1]["corrected"]
    yield f"corrected rate, {kind}", rate, 1 - truth

    dev = read_lines(ak.freeze(waive=("vote", "strata", "agreement", "checks")) / "dev.jsonl")
    replies = [
        {"id": row["id"], "model": "m", "reply": "ANSWER: 2", "simulated": True} for row in dev
    ]
    board = ak("score", "t", "--replies", ak.file("replies.jsonl", replies))
    yield f"weighted score, {kind}", board["models"][0]["weighted_to_traffic"], 1 - truth


def main(trials=300, first_seed=0):
    results = defaultdict(list)
    for seed in range(first_seed, first_seed + trials):
        with tempfile.TemporaryDirectory() as scratch:
            ak = Workspace(Path(scratch))
            for figure, found, truth in trial(seed, ak):
                results[figure].append((found["low"], found["value"], found["high"], truth))
            ak.project.database.close()
    print("| Figure | Cases | Coverage | Mean error | Median width |\n|---|---|---|---|---|")
    lowest = 1
    for figure, own in sorted(results.items()):
        low, value, high, truth = np.array(own).T
        coverage = ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).mean()
        error, width = 100 * (value - truth).mean(), 100 * np.median(high - low)
        print(f"| {figure} | {len(own)} | {coverage:.1%} | {error:+.1f} | {width:.0f} |")
        lowest = min(lowest, coverage)
    sys.exit(int(lowest < 0.93))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
