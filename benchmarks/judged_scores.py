"""How honest and how narrow scores and comparisons are where a judge decides a set's criteria.

Usage: python benchmarks/judged_scores.py [TRIALS [SEED]]. Without a seed, it takes a fresh one.
Bots, judges and people are simulated. The code that scores and compares them is the product's.
"""

import secrets
import sys
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from keyvalidation.analysis.deciding.sample import Draw, Mark
from keyvalidation.analysis.gaps import gap_between
from keyvalidation.analysis.judged_scores import JudgedRun
from keyvalidation.stats.detection import BothVerdicts, ErrorRates
from keyvalidation.stats.estimate import ALPHA, wilson
from keyvalidation.store.tables import Pool

# The shares of faults that a judge catches, and of sound replies that it fails.
JUDGES = {
    "useless": (0.5, 0.5),
    "lenient": (0.2, 0.04),
    "fair": (0.75, 0.25),
    "good": (0.9, 0.1),
    "near perfect": (0.99, 0.01),
}
_BLANK = dict.fromkeys(Mark._fields) | {"repeat": 0, "reply_id": 1, "pool": Pool.FAR}


def erring_otherwise(judge):
    """On the new bot, the judge misses a third of the faults that it would have caught."""
    return judge[0] * 2 / 3, judge[1] / 2


@dataclass
class Bot:
    right: np.ndarray
    passed: np.ndarray


class World:
    """Rows in groups. A bot meets a group's own luck half of the time, so its misses cluster."""

    def __init__(self, random, rows, judge, logged_rate=0.7, group_size=1):
        self.random, self.rows = random, np.ones(rows, dtype=bool)
        self.groups = np.arange(rows) // group_size
        self.places = {str(at): at for at in range(rows)}
        self.luck, self.order = random.random(rows)[self.groups], str(random.integers(2**62))
        logged = self.bot(logged_rate, judge)
        both = map(BothVerdicts, map(str, self.groups), logged.right, logged.passed)
        self.errors = ErrorRates.of(both)
        marks = [
            each._replace(judged=None, by_people=True, pool=Pool.CREDITED)
            for each in self._marks(Bot(logged.right, logged.right))
        ]
        self.logged = JudgedRun(marks, self.places, self.groups).scores(None)

    def bot(self, rate, judge):
        own, shares, errs = self.random.random((3, len(self.rows)))
        right = np.where(shares < 0.5, self.luck, own) < rate
        return Bot(right, errs >= np.where(right, judge[1], judge[0]))

    def _marks(self, bot):
        blank = Mark(**_BLANK)
        return [
            blank._replace(row=row, verdict="correct" if said else "wrong", judged=said)
            for row, said in zip(self.places, bot.passed.tolist(), strict=True)
        ]

    def checking(self, bot, sizes, every_decision=False):
        """Yield the bot's scores with no check, and as people work through samples of these sizes.

        A score moves with each decision only in the last tenth of the first sample, or of all replies.
        At any other size it moves once, so the decisions that change nothing are passed over.
        """
        marks = self._marks(bot)
        yield self._scores(marks, None)
        for look in range(len(sizes)):
            draw = Draw(self.order, 0, {"bot": sizes[: look + 1]})
            plan = draw.plan("bot", marks)
            waiting = [int(each.row) for each in draw.drawn("bot", marks) if not each.by_people]
            for done, at in enumerate(self.random.permutation(waiting), 1):
                verdict = "correct" if bot.right[at] else "wrong"
                marks[at] = marks[at]._replace(verdict=verdict, by_people=True)
                left = len(waiting) - done
                is_near = left <= sizes[look] / 10 and (not look or sizes[look] == len(marks))
                if not left or (every_decision and is_near):
                    yield self._scores(marks, plan)

    def _scores(self, marks, plan):
        found = JudgedRun(marks, self.places, self.groups, plan).scores(self.errors)
        if found.checks.unchecked:  # as its replies' texts would be, this is like no other run's
            found.wordings = self.random.random(len(marks))
        return found

    def is_settled(self, one, other):
        return gap_between(one, other, self.rows).firm_p < ALPHA


def holds(score, truth):
    return score.low <= truth <= score.high


def unchecked(random, trials, judge, rate, rows=300, group_size=1):
    """Return the coverage, the mean width and the share with no value, if the judge errs alike."""
    scores = []
    for _ in range(trials):
        world = World(random, rows, judge, group_size=group_size)
        scores.append(next(world.checking(world.bot(rate, judge), [])).score(world.rows))
    return (
        fmean(holds(each, rate) for each in scores),
        fmean(each.high - each.low for each in scores),
        fmean(each.value is None for each in scores),
    )


def checked(random, trials, judge, rate, rows=500, sizes=(50, 100, 200), group_size=1):
    """Return the coverage at the first size, and where people stop once the bot differs from the logged."""
    first, stopped = [], []
    for _ in range(trials):
        world = World(random, rows, judge, group_size=group_size)
        path = world.checking(world.bot(rate, erring_otherwise(judge)), sizes, True)
        next(path)
        at_first = None
        for scores in path:
            if at_first is None and not scores.sample_lacking:
                at_first = scores.score(world.rows)
            if world.is_settled(scores, world.logged):
                break
        stopped.append(holds(last := scores.score(world.rows), rate))
        first.append(holds(at_first or last, rate))
    return fmean(first), fmean(stopped)


def false_findings(random, trials, judge, is_against_logged, rows=300, sizes=(50, 100, 200, 300)):
    """Return the shares of equal bots found to differ: with no check, and at any time after one.

    The first has the judge err alike. In the second it errs otherwise on one bot, and people go on
    until they have checked every reply.
    """
    before, after = [], []
    for _ in range(trials):
        world = World(random, rows, judge)
        one = world.checking(world.bot(0.7, erring_otherwise(judge)), sizes, True)
        other = world.checking(world.bot(0.7, judge), sizes, not is_against_logged)
        alike, rival = next(world.checking(world.bot(0.7, judge), [])), next(other)
        before.append(world.is_settled(alike, world.logged if is_against_logged else rival))
        next(one)
        rivals = [world.logged] if is_against_logged else list(other)
        pairs = ((each, rivals[min(at, len(rivals) - 1)]) for at, each in enumerate(one))
        after.append(any(world.is_settled(*pair) for pair in pairs))
    return fmean(before), fmean(after)


def worth(random, trials):
    """Return the mean width after 100 checks, its coverage, and the width of 200 plain checks."""
    scores = []
    for _ in range(trials):
        world = World(random, 1000, JUDGES["good"])
        *_, last = world.checking(world.bot(0.7, JUDGES["good"]), [100])
        scores.append(last.score(world.rows))
    plain = wilson(140, 200)
    widths = [each.high - each.low for each in scores]
    return fmean(widths), fmean(holds(each, 0.7) for each in scores), plain.high - plain.low


def main():
    trials = int(sys.argv[1]) if sys.argv[1:] else 400
    seed = int(sys.argv[2]) if sys.argv[2:] else secrets.randbelow(10**6)
    random = np.random.default_rng(seed)
    width, covered, plain = worth(random, trials)
    print(f"Seed {seed}, {trials} trials for each figure.")
    print(f"100 checks: {100 * width:.2f} points wide, covering {covered:.1%}.", end=" ")
    print(f"200 plain ones: {100 * plain:.2f}.")
    print("Judge         Bot  Group  Unchecked: covers  width  no value  Checked: covers  stopped")
    covered = []
    for name, judge in JUDGES.items():
        for rate, size in ((0.6, 1), (0.8, 4), (0.95, 1)):
            covers, width, empty = unchecked(random, trials, judge, rate, group_size=size)
            first, stopped = checked(random, trials, judge, rate, group_size=size)
            covered.append((first, stopped))
            print(
                f"{name:12} {rate:4.0%} {size:6} {covers:18.1%} {100 * width:6.1f} {empty:9.1%}"
                f" {first:16.1%} {stopped:8.1%}",
                flush=True,
            )
    print("{:12} {:65.1%} {:8.1%}".format("All", *np.mean(covered, axis=0)))
    print_false_findings(random, trials)


def print_false_findings(random, trials):
    every, line = [], "{:14} {:30.1%} {:8.1%} {:20.1%} {:8.1%}"
    print("False findings  Against the logged: unchecked  checked   Two new: unchecked  checked")
    for name, judge in JUDGES.items():
        found = [each for at in (True, False) for each in false_findings(random, trials, judge, at)]
        every.append(found)
        print(line.format(name, *found), flush=True)
    print(line.format("All", *np.mean(every, axis=0)))


if __name__ == "__main__":
    main()
