"""How often the 95% intervals hold the truth, and comparisons of equal models raise an alarm.

Usage: python benchmarks/interval_coverage.py [TRIALS]. Everything here is simulated.
Width is measured against the spread of the estimate itself over the trials: 1 is just enough.
"""

import sys
from collections import defaultdict
from itertools import combinations, product

import numpy as np

from keyvalidation.stats import agreement, cohen
from keyvalidation.stats.bradley_terry import fit_strengths
from keyvalidation.stats.classes import ClassOutcomes, macro_f1
from keyvalidation.stats.estimate import clustered_rate
from keyvalidation.stats.paired import holm, paired_test
from keyvalidation.stats.scales import NOMINAL, Scale
from keyvalidation.stats.table import LabelTable

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
SIZES = (20, 50, 500)
# The tests hold the kernels equal to these libraries, which would take most of the time here.
agreement._MAX_CELLS_FOR_KRIPPENDORFF = cohen._MAX_VALUES_FOR_SKLEARN = 0
random = np.random.default_rng(0)

# Shares of the labels, the chance that an annotator guesses, annotators, rows in a group, scale.
AGREEMENT = {
    "balanced": ([0.5, 0.5], 0.2, 2, 1, NOMINAL),
    "skewed": ([0.9, 0.1], 0.2, 2, 1, NOMINAL),
    "near-perfect": ([0.5, 0.3, 0.2], 0.02, 2, 1, NOMINAL),
    "skewed, near-perfect": ([0.85, 0.15], 0.04, 2, 1, NOMINAL),
    "ten labels, three annotators": ([0.1] * 10, 0.15, 3, 1, NOMINAL),
    "ordered": ([0.1, 0.2, 0.4, 0.2, 0.1], 0.2, 2, 1, Scale("interval")),
    "clustered": ([0.6, 0.4], 0.2, 2, 5, NOMINAL),
}
# Accuracy, rows in a group, and how far a group's rows go together.
ACCURACY = {
    **{f"{rate:.0%}": (rate, 1, 0) for rate in (0.5, 0.8, 0.95, 0.99)},
    "70%, loose clusters": (0.7, 5, 0.2),
    "70%, tight clusters": (0.7, 5, 0.8),
    "95%, clusters": (0.95, 5, 0.5),
}
# Shares of the labels, the chance that the model guesses, and rows in a group.
LABELS = {
    "two labels": ([0.5, 0.5], 0.3, 1),
    "skewed labels": ([0.6, 0.3, 0.1], 0.2, 1),
    "ten labels": ([0.1] * 10, 0.15, 1),
    "77 labels": ([1 / 77] * 77, 0.3, 1),
    "clustered": ([0.4, 0.3, 0.3], 0.2, 5),
}

# The traffic of the commonest of 20,000 inputs, and how many of them count as common.
GROUPS = np.repeat(np.arange(84), [40, 10, 10, 10] + [1] * 80)


def together(draw, rows, size, share):
    """A draw for each row, of which `share` are their group's common one."""
    own, common = draw(rows), draw(rows // size).repeat(size, axis=0)
    copies = random.random(rows) < share**0.5
    own[copies] = common[copies]
    return own


def agreement_trial(rows, shares, guessing, annotators, size, scale):
    def draw(count):
        labels = random.choice(len(shares), (count, annotators + 1), p=shares)
        return np.where(random.random((count, annotators)) < guessing, labels[:, 1:], labels[:, :1])

    grid = together(draw, rows, size, 0.5)
    table = LabelTable.of(
        (item, str(who), str(label)) for (item, who), label in np.ndenumerate(grid)
    )
    found = agreement.measure_agreement(
        table.clustered(np.arange(rows) // size), scale, annotators == 2, len(shares)
    )
    kappa, chance = (1 - guessing) ** 2, np.square(shares).sum()
    raw, gwet = kappa + (1 - kappa) * chance, (1 - chance) / (len(shares) - 1)
    yield "raw agreement", found.percent, raw
    yield "Fleiss' kappa", found.fleiss, kappa
    yield "AC1", found.ac1, (raw - gwet) / (1 - gwet)
    yield "alpha", found.alpha, kappa
    for pair in found.cohen:
        yield "Cohen's kappa", pair.kappa, kappa
        if pair.quadratic:
            yield "weighted kappa", pair.quadratic, kappa


def accuracy_trial(rows, rate, size, share):
    def marks(chance):
        return together(lambda count: 1.0 * (random.random(count) < chance), rows, size, share)

    groups, right = np.arange(rows) // size, marks(rate)
    yield "accuracy", clustered_rate([(hits, size) for hits in np.bincount(groups, right)]), rate
    weights = random.choice([1.0, 4.0], rows)
    sums = zip(np.bincount(groups, weights * right), np.bincount(groups, weights), strict=True)
    yield (
        "weighted accuracy",
        clustered_rate(list(sums), weights.sum() ** 2 / (weights**2).sum()),
        rate,
    )
    yield "difference", paired_test(right - marks(rate - 0.05), groups).difference, 0.05


def label_trial(rows, shares, guessing, size):
    """A model that gives the key, or else guesses evenly among the labels."""
    count, shares = len(shares), np.array(shares)

    def draw(number):
        keys = random.choice(count, number, p=shares)
        guesses = random.integers(0, count, number)
        return np.c_[keys, np.where(random.random(number) < guessing, guesses, keys)]

    (keys, answers), groups = together(draw, rows, size, 0.5).T, np.arange(rows) // size
    classes = []
    for label in range(count):
        own = (keys == label) | (answers == label)
        classes.append(
            ClassOutcomes(groups[own], 1.0 * (keys[own] == label), 1.0 * (answers[own] == label))
        )
    hits = shares * (1 - guessing + guessing / count)
    truth = 2 * hits / (shares + shares * (1 - guessing) + guessing / count)
    yield "F1 of the rarest label", classes[-1].f1(), truth[-1]
    yield "macro F1", macro_f1(classes), truth.mean()


def ranking_trial(rows, size):
    truth = np.array([0.6, 0.0, -0.6])
    first = random.integers(0, 3, rows)
    second = (first + random.integers(1, 3, rows)) % 3
    luck = together(random.random, rows, size, 0.5)
    scores = 1.0 * (luck < 1 / (1 + np.exp(truth[second] - truth[first])))
    yield (
        "strength",
        fit_strengths(first, second, scores, np.arange(rows) // size).strengths[0],
        truth[0],
    )


def false_alarm(rows, size):
    """Four equal models, and every pair of them."""
    models = [
        together(lambda count: 1.0 * (random.random(count) < 0.7), rows, size, 0.5)
        for _ in range(4)
    ]
    ps = [paired_test(a - b, np.arange(rows) // size).p for a, b in combinations(models, 2)]
    return min(holm(ps)) < 0.05


def unequal_group_trials(rate, share):
    """Two models 5 points apart, on groups of 40, 10, 10 and 10 rows and 80 single rows."""

    def marks(chance):
        own, common = random.random(len(GROUPS)), random.random(GROUPS.max() + 1)[GROUPS]
        return 1.0 * (np.where(random.random(len(GROUPS)) < share**0.5, common, own) < chance)

    for _ in range(TRIALS):
        yield paired_test(marks(rate) - marks(rate - 0.05), GROUPS).difference, 0.05


def report_hard_settings():
    """Print the coverage in each, and return the lowest."""
    settings = {
        f"Unequal groups, {rate:.0%}, correlation {share}": unequal_group_trials(rate, share)
        for rate, share in product((0.7, 0.9), (0.2, 0.5, 0.9))
    }
    print("| Setting | Coverage | Median width in points |\n|---|---|---|")
    lowest = 1
    for name, trials in settings.items():
        low, high, truth = np.array([(each.low, each.high, truth) for each, truth in trials]).T
        coverage = ((low <= truth) & (truth <= high)).mean()
        print(f"| {name} | {coverage:.1%} | {100 * np.median(high - low):.0f} |")
        lowest = min(lowest, coverage)
    return lowest


def main():
    results = defaultdict(list)
    rankings = {"single": (1,), "clustered": (5,)}
    for trial, settings in (
        (agreement_trial, AGREEMENT),
        (accuracy_trial, ACCURACY),
        (ranking_trial, rankings),
        (label_trial, LABELS),
    ):
        for (name, setting), rows in product(settings.items(), SIZES):
            found = defaultdict(list)
            for _ in range(TRIALS):
                for figure, estimate, truth in trial(rows, *setting):
                    if estimate.value is not None:
                        found[figure].append((estimate.value, estimate.low, estimate.high, truth))
            for figure, trials in found.items():
                value, low, high, truth = np.array(trials).T
                width = (high - low).mean() / (2 * 1.96 * value.std())
                results[figure].append(
                    (((low <= truth) & (truth <= high)).mean(), width, rows, name)
                )
    print(
        "| Figure | Mean coverage | Lowest | Median width at 20, 50 and 500 rows |\n|---|---|---|---|"
    )
    missed = False
    for figure, own in results.items():
        mean, (lowest, _, rows, name) = np.mean([each[0] for each in own]), min(own)
        widths = ", ".join(
            f"{np.median([each[1] for each in own if each[2] == size]):.2f}" for size in SIZES
        )
        print(f"| {figure} | {mean:.1%} | {lowest:.1%} ({name}, {rows} rows) | {widths} |")
        missed |= mean < 0.93 or lowest < 0.9
    alarms = [
        np.mean([false_alarm(rows, size) for _ in range(2 * TRIALS)])
        for rows, size in product(SIZES, (1, 5))
    ]
    print(f"False alarms over a family of six: at most {max(alarms):.1%}")
    missed |= report_hard_settings() < 0.93
    sys.exit(int(missed or max(alarms) > 0.05))


if __name__ == "__main__":
    main()
