"""Least squares with errors that treat a cluster as one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from keyvalidation.stats.estimate import Estimate, student
from keyvalidation.stats.table import Codes, Floats, renumbered

_LEAST_CLUSTERS = 10


@dataclass(frozen=True)
class Effect:
    size: Estimate
    p: float = 1.0


def effects(
    outcome: Floats, control: Floats, features: Mapping[str, Floats], clusters: Codes
) -> dict[str, Effect]:
    """Each feature's effect on the outcome, with the control and the other features held fixed."""
    too_few = Effect(Estimate.undefined("too few labelled rows differ in this"))
    found = dict.fromkeys(features, too_few)
    columns = [np.ones(len(outcome)), *([control] if len(set(control)) > 1 else [])]
    places = {}
    for name, feature in features.items():
        usual = np.median(feature) if len(feature) and len(set(feature)) < 3 else 0
        if len(set(clusters[feature != usual])) < _LEAST_CLUSTERS:
            continue
        if np.linalg.matrix_rank(np.array([*columns, feature])) > len(columns):
            places[name] = len(columns)
            columns.append(feature)
        else:
            found[name] = Effect(Estimate.undefined("it goes wholly with something else here"))
    if not places:
        return found
    design, owner = np.array(columns).T, renumbered(clusters)
    inverse, groups = np.linalg.inv(design.T @ design), int(owner.max()) + 1
    sizes = inverse @ design.T @ outcome
    residuals = outcome - design @ sizes
    pulls = np.array([np.bincount(owner, each * residuals) for each in columns])
    robust = np.diag(inverse @ pulls @ pulls.T @ inverse) * groups / (groups - len(columns))
    # Half a row's worth of doubt, so that a few rows with no error do not look like certainty.
    plain = np.diag(inverse) * (residuals @ residuals + 0.5) / (len(outcome) - len(columns))
    for name, place in places.items():
        size, error = float(sizes[place]), float(np.sqrt(max(robust[place], plain[place])))
        half = student(groups - 1) * error
        p = 2 * float(stdtr(groups - 1, -abs(size) / error))
        found[name] = Effect(Estimate(size, size - half, size + half), p)
    return found
