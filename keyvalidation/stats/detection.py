"""How well a judge tells the replies that people failed from those that they passed."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from keyvalidation.stats.estimate import Estimate, difference
from keyvalidation.stats.rates import grouped_rate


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
