"""How well a judge tells the replies that people failed from those that they passed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from keyvalidation.stats.estimate import Estimate, difference
from keyvalidation.stats.rates import grouped_rate
from keyvalidation.stats.table import Floats

_STEPS = 2000


class BothVerdicts(NamedTuple):
    """Whether people passed a reply, and whether the judge did."""

    group: str
    by_people: bool
    by_judge: bool


@dataclass(frozen=True)
class ErrorRates:
    """People failed `faults` replies and passed `sound` ones. The judge failed `caught` and `alarms`."""

    faults: int
    caught: int
    sound: int
    alarms: int
    catches: Estimate
    false_alarms: Estimate

    @classmethod
    def of(cls, verdicts: Iterable[BothVerdicts]) -> "ErrorRates":
        faults, sound = list[tuple[str, bool]](), list[tuple[str, bool]]()
        for each in verdicts:
            (sound if each.by_people else faults).append((each.group, not each.by_judge))
        caught, alarms = (sum(is_failed for _, is_failed in own) for own in (faults, sound))
        return cls(
            len(faults), caught, len(sound), alarms, grouped_rate(faults), grouped_rate(sound)
        )

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "ErrorRates":
        counts = {name: fields[name] for name in ("faults", "caught", "sound", "alarms")}
        rates: dict[str, Any] = {
            name: Estimate(**fields[name]) for name in ("catches", "false_alarms")
        }
        return cls(**counts | rates)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"beats_guessing": self.beats_guessing}

    @property
    def lead(self) -> Estimate:
        """Catches less false alarms (Youden, 1950). Every way of guessing has a lead of 0."""
        return difference(self.catches, self.false_alarms)

    @property
    def beats_guessing(self) -> bool:
        return (self.lead.low or 0) > 0

    def true_rate(self, flagged: Estimate) -> Estimate:
        """Return the share of faults among replies of which the judge fails `flagged`.

        This is Rogan and Gladen's estimate (1978). Its interval has each rate that the three
        figures allow. A share that no rate could give is first moved to the nearest that one could.
        """
        catches, alarms = self.catches.value, self.false_alarms.value
        if not self.beats_guessing or flagged.value is None or catches is None or alarms is None:
            return Estimate.undefined(flagged.reason or "the judge does not beat guessing")
        possible = min(max(flagged.value, alarms), catches)
        rates, moved = np.linspace(0, 1, _STEPS + 1), flagged.scaled(1, possible - flagged.value)
        terms = [(1, moved), (-rates, self.catches), (rates - 1, self.false_alarms)]
        return _solved((possible - alarms) / (catches - alarms), rates, terms)

    def true_change(self, change: Estimate) -> Estimate:
        """Return the change in faults behind this change in the share that the judge fails."""
        if not (self.beats_guessing and self.lead.value) or change.value is None:
            return Estimate.undefined(change.reason or "the judge does not beat guessing")
        changes = np.linspace(-1, 1, 2 * _STEPS + 1)
        value = min(max(change.value / self.lead.value, -1), 1)
        return _solved(value, changes, [(1, change), (-changes, self.lead)])


def _solved(value: float, tried: Floats, terms: Sequence[tuple[Any, Estimate]]) -> Estimate:
    """Return `value`, with the range of those `tried` for which the sum of the terms could be 0.

    Each term is an estimate and its factor. Their margins add in quadrature (MOVER).
    """
    total, below, above = np.zeros((3, len(tried)))
    for factor, each in terms:
        assert each.value is not None and each.low is not None and each.high is not None
        ends = factor * (each.low - each.value), factor * (each.high - each.value)
        total += factor * each.value
        below += np.minimum(*ends) ** 2
        above += np.maximum(*ends) ** 2
    allowed = [value, *tried[(total <= np.sqrt(below)) & (-total <= np.sqrt(above))]]
    return Estimate(value, float(min(allowed)), float(max(allowed)))
