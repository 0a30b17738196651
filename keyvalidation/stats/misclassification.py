"""A rate that was measured by a judge whose two error rates are themselves estimates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.table import Floats

_FURTHEST = 2.0  # that a rate, or a difference of two, can lie from its estimate


def lead_of(errors: ErrorRates) -> float:
    return (errors.catches.value or 0) - (errors.false_alarms.value or 0)


def miss_rate(errors: ErrorRates) -> float:
    """Return the share of faulty replies that the judge passes."""
    return 1 - (errors.catches.value or 0)


def sound_replies(errors: ErrorRates, judged: Floats, passed: Floats) -> Floats:
    """Estimate how many of the `judged` replies are sound (Rogan and Gladen, 1978).

    One estimate can be negative or over its count. Only their sum means anything.
    """
    return (passed - miss_rate(errors) * judged) / lead_of(errors)


@dataclass(frozen=True)
class JudgedShare:
    """The part of a mean that rests on one judge, and how much of that is estimated to be sound.

    In a difference of two means, both are differences.
    """

    errors: ErrorRates
    judged: float
    sound: float

    def margin(self, shift: float, is_below: bool) -> float:
        """Return what the error rates add to the margin, if the truth is `shift` from the estimate."""
        sound = self.sound + shift
        terms = ((self.judged - sound, self.errors.catches), (sound, self.errors.false_alarms))
        margins = (abs(part) * _reach(rate, is_below == (part > 0)) for part, rate in terms)
        return hypot(*margins) / lead_of(self.errors)


def _reach(rate: Estimate, is_below: bool) -> float:
    return abs((rate.value or 0) - ((rate.low if is_below else rate.high) or 0))


def net_shares(added: JudgedShare | None, taken: JudgedShare | None) -> list[JudgedShare]:
    """Return the judged parts of a difference. One judge's errors move both sides alike."""
    if added and taken and added.errors == taken.errors:
        return [JudgedShare(added.errors, added.judged - taken.judged, added.sound - taken.sound)]
    negated = taken and JudgedShare(taken.errors, -taken.judged, -taken.sound)
    return [each for each in (added, negated) if each]


def margin_at(shift: float, margin: float, shares: Sequence[JudgedShare]) -> float:
    """Return the whole margin at `shift` from an estimate that has `margin` if error rates are exact."""
    return hypot(margin, *(each.margin(shift, shift < 0) for each in shares))


def widened(below: float, above: float, shares: Sequence[JudgedShare]) -> tuple[float, float]:
    """Widen an estimate's two margins for the uncertainty of judges' error rates.

    The estimate is a ratio, so its interval holds each value that a test would not reject
    (Fieller, 1954). That test's margins add in quadrature (Donner and Zou, 2012).
    """

    def reach(sign: int, margin: float) -> float:
        near, far = 0.0, _FURTHEST
        for _ in range(40):
            middle = (near + far) / 2
            is_held = middle <= margin_at(sign * middle, margin, shares)
            near, far = (middle, far) if is_held else (near, middle)
        return far

    return (reach(-1, below), reach(1, above)) if shares else (below, above)


def true_rate(errors: ErrorRates, flagged: Estimate) -> Estimate:
    """Return the share of faults among replies of which the judge fails `flagged`.

    A share that no rate could give is first moved to the nearest that one could.
    """
    if not errors.beats_guessing or flagged.value is None:
        return Estimate.undefined(flagged.reason or "the judge does not beat guessing")
    faults = (flagged.value - (errors.false_alarms.value or 0)) / lead_of(errors)
    return _faults(min(max(faults, 0), 1), flagged, errors, judged=1)


def true_change(errors: ErrorRates, change: Estimate) -> Estimate:
    """Return the change in faults behind this change in the share that the judge fails."""
    if not errors.beats_guessing or change.value is None:
        return Estimate.undefined(change.reason or "the judge does not beat guessing")
    return _faults(min(max(change.value / lead_of(errors), -1), 1), change, errors, judged=0)


def _faults(value: float, flagged: Estimate, errors: ErrorRates, judged: int) -> Estimate:
    """`judged` is 1 for a rate, and 0 for a difference of two. More faults are fewer sound replies."""
    more, fewer = (_reach(flagged, is_below) / lead_of(errors) for is_below in (False, True))
    more, fewer = widened(more, fewer, [JudgedShare(errors, judged, judged - value)])
    return Estimate(value, max(value - fewer, judged - 1), min(value + more, 1))
