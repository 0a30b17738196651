"""Quick, seeded runs of benchmarks/judged_scores.py, whose figures on fresh seeds are the measure."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from support.source import ROOT

simulation = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "judged_scores.py")))
JUDGES = simulation.JUDGES


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_weaker_judge_gives_a_wider_interval_that_still_covers(random):
    names = ("near perfect", "good", "fair", "lenient", "useless")
    found = [simulation.unchecked(random, 100, JUDGES[name], 0.8) for name in names]
    covered, widths, without_value = zip(*found, strict=True)
    assert np.mean(covered) >= 0.93 and list(widths) == sorted(widths)
    assert without_value[0] < 0.05 and without_value[-1] > 0.9


@pytest.mark.slow
def test_a_checked_score_covers_wherever_people_stop_although_the_judge_errs_otherwise(random):
    found = [simulation.checked(random, 50, judge, 0.8) for judge in JUDGES.values()]
    assert min(np.mean(found, axis=0)) >= 0.93


@pytest.mark.slow
def test_looking_after_each_decision_finds_few_false_differences(random):
    assert max(simulation.false_findings(random, 200, JUDGES["good"], True)) <= 0.07


@pytest.mark.slow
def test_100_checks_are_worth_200_plain_ones(random):
    width, covered, plain = simulation.worth(random, 400)
    assert width <= plain and covered >= 0.93
