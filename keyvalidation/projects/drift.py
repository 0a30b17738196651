"""Today's traffic beside that of the latest frozen version.

A stratum is new if the frozen set had none of it and it has 1% of all traffic. It is thin if it has
grown, and has fewer than 20 frozen rows or under two thirds of those that its traffic now calls
for.
"""

from dataclasses import dataclass
from typing import Literal

from sqlmodel import Session

from keyvalidation.datasets.versions import stored_manifests
from keyvalidation.intake.sampling import ROWS_PER_STRATUM
from keyvalidation.intake.strata import Census, latest_sample
from keyvalidation.tasks.current import CurrentTask

_THIN_BELOW = 2 / 3  # of the rows that its share of today's traffic would give it


@dataclass(frozen=True)
class StratumDrift:
    """The three figures of traffic are shares."""

    stratum: str
    frozen: float
    since: float
    now: float
    rows: int
    finding: Literal["new", "thin"] | None


@dataclass(frozen=True)
class Drift:
    version: int
    traffic_since: int
    new: list[str]
    thin: list[str]
    strata: list[StratumDrift]


def measure_drift(session: Session, task: CurrentTask) -> Drift | None:
    """The drift, or None until logs have arrived after a freeze."""
    versions, sample = stored_manifests(session, task), latest_sample(session, task.id)
    if not versions or not sample:
        return None
    census, frozen = Census(**sample.census), versions[-1]["strata"]
    then = {name: each["traffic"] for name, each in frozen.items()}
    rows = {name: each["dev"] + each["heldout"] for name, each in frozen.items()}
    total_then = sum(then.values())
    total_now = sum(census.traffic.values())
    total_rows = sum(rows.values())
    if total_now <= total_then:
        return None
    strata = []
    for name, traffic in census.traffic.items():
        have, before = rows.get(name, 0), then.get(name, 0)
        due = min(
            max(ROWS_PER_STRATUM, _THIN_BELOW * total_rows * traffic / total_now),
            census.items[name],
        )
        strata.append(
            StratumDrift(
                stratum=name,
                frozen=before / total_then,
                since=max(traffic - before, 0) / (total_now - total_then),
                now=traffic / total_now,
                rows=have,
                finding="new"
                if not before
                else "thin"
                if traffic > before and have < due
                else None,
            )
        )
    new, thin = (
        [each.stratum for each in strata if each.finding == word] for word in ("new", "thin")
    )
    return Drift(versions[-1]["version"], total_now - total_then, new, thin, strata)
