"""Each sampled row's chance of being drawn, and the traffic that it therefore stands for.

An item has one random number for good, so its chance over several draws is the greatest that any
of them gave it. Items that waited for the same draw are a wave of their stratum.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, update
from sqlmodel import Session, col, select

from keyvalidation.intake.strata import Census, Strata, Wave
from keyvalidation.store.tables import PICKED, Item, Row, Sample


class DrawnRow(NamedTuple):
    item_id: int
    stratum: str
    traffic: int
    chance: float  # above 1 for a row that would be certain in a smaller sample too

    @property
    def weight(self) -> float:
        return self.traffic / min(self.chance, 1)  # Horvitz and Thompson, 1952


def drawn_rows(session: Session, task_id: int) -> list[DrawnRow]:
    query = select(Row.item_id, Row.stratum, Item.traffic, Row.chance).join(Item)
    found = session.connection().execute(query.where(Row.task_id == task_id, Row.chance != PICKED))
    return list(map(DrawnRow._make, found))


def picked_rows(session: Session, task_id: int) -> set[int]:
    """Return the rows that no draw has reached. One that a later draw reaches gets its chance then."""
    return set(
        session.exec(select(Row.item_id).where(Row.task_id == task_id, Row.chance == PICKED))
    )


def store_chances(session: Session, chances: Mapping[int, float]) -> None:
    if values := [{"row": row, "new": new} for row, new in chances.items()]:
        statement = update(Row).where(col(Row.item_id) == bindparam("row"))
        session.connection().execute(statement.values(chance=bindparam("new")), values)


def by_wave(strata: Strata, rows: Iterable[DrawnRow]) -> dict[Wave, list[DrawnRow]]:
    waves = defaultdict(list)
    for row in rows:
        waves[strata.wave(row.stratum, row.item_id)].append(row)
    return waves


def calibrated(rows: Sequence[DrawnRow], total: float) -> dict[int, float]:
    """Scale the rows' chances alike, so that their weights add up to `total`.

    The likeliest rows become certain, and stand for themselves (Duffield, Lund and Thorup, 2007).
    """
    if total <= sum(each.traffic for each in rows):
        return {each.item_id: max(each.chance, 1) for each in rows}
    unscaled = sum(each.traffic / each.chance for each in rows)
    for row in sorted(rows, key=lambda each: -each.chance)[:-1]:
        if row.chance * unscaled <= total:
            break
        total, unscaled = total - row.traffic, unscaled - row.traffic / row.chance
    return {each.item_id: each.chance * unscaled / total for each in rows}


def chances_after_draw(
    strata: Strata, census: Census, rows: Iterable[DrawnRow], reach: Mapping[str, float]
) -> dict[int, float]:
    """Return the chances in the strata that gained rows. `reach` is the last turn drawn in each."""
    chances: dict[int, float] = {}
    for wave, own in by_wave(strata, (each for each in rows if each.stratum in reach)).items():
        raised = []
        for item_id, stratum, traffic, chance in own:
            size = traffic if strata.by_traffic else 1
            raised.append(DrawnRow(item_id, stratum, size, max(chance, reach[stratum] * size)))
        known = census.size_of(wave)
        chances |= calibrated(raised, known.traffic if strata.by_traffic else known.items)
    return chances


def chances_after_shrinking(
    strata: Strata,
    rows: Iterable[DrawnRow],
    going: Collection[int],
    reach: Mapping[str, float],
    fixed: Mapping[str, float],
) -> dict[int, float]:
    """Return the chances in the strata that lose rows. Each wave keeps the sum of its weights.

    `reach` is the first turn that goes, and `fixed` the share of rows that stay whatever their turn.
    """
    chances: dict[int, float] = {}
    for wave, own in by_wave(strata, (each for each in rows if each.stratum in reach)).items():
        sized = own if strata.by_traffic else [each._replace(traffic=1) for each in own]
        share, staying = fixed[wave.stratum], []
        for row in (each for each in sized if each.item_id not in going):
            by_turn = min(row.chance, reach[wave.stratum] * row.traffic)
            chance = max(by_turn, share * min(row.chance, 1) + (1 - share) * by_turn)
            staying.append(row._replace(chance=chance))
        if staying:
            chances |= calibrated(staying, sum(each.weight for each in sized))
    return chances


class Weights:
    """The weights of the `counted` rows of a sample, or of all of them.

    A row that is not counted passes its weight to the others of its wave. Traffic that no counted
    row stands for is `unseen`.
    """

    def __init__(
        self,
        strata: Strata,
        census: Census,
        rows: Iterable[DrawnRow],
        counted: Collection[int] | None = None,
    ) -> None:
        self.of: dict[int, float] = {}  # by item
        self.traffic, self._seen = census.traffic, defaultdict[str, float](float)
        for wave, own in by_wave(strata, rows).items():
            if not (
                present := [each for each in own if counted is None or each.item_id in counted]
            ):
                continue
            traffic = census.size_of(wave).traffic
            weights = (
                _drawn_by_traffic(own, present, traffic)
                if strata.by_traffic
                else _drawn_evenly(own, present)
            )
            self.of |= weights
            self._seen[wave.stratum] += min(sum(weights.values()), traffic)

    def unseen(self, stratum: str | None = None) -> float:
        """Return the share of all traffic, or of one stratum's, that the rows do not stand for."""
        names = self.traffic if stratum is None else [stratum]
        traffic = sum(self.traffic.get(name, 0) for name in names)
        return round(1 - sum(self._seen[name] for name in names) / traffic, 4) if traffic else 0


def _drawn_evenly(rows: list[DrawnRow], present: list[DrawnRow]) -> dict[int, float]:
    return {each.item_id: each.weight * len(rows) / len(present) for each in present}


def _drawn_by_traffic(
    rows: list[DrawnRow], present: list[DrawnRow], traffic: int
) -> dict[int, float]:
    """An input with more traffic than the average weight neither passes weight on nor takes any."""
    average = sum(each.weight for each in rows) / len(present)
    passed, taking = (
        sum(one.weight for one in each if one.traffic <= average) for each in (rows, present)
    )
    weights = [
        each.weight * (passed / taking if each.traffic <= average else 1) for each in present
    ]
    # Traffic that has changed since the draw can make them add up to more than there is.
    own = sum(each.traffic for each in present)
    beyond = sum(weights) - own
    kept = max(traffic - own, 0) / beyond if beyond > max(traffic - own, 0) else 1
    return {
        each.item_id: each.traffic + kept * (weight - each.traffic)
        for each, weight in zip(present, weights, strict=True)
    }


def task_weights(
    session: Session, sample: Sample, counted: Collection[int] | None = None
) -> Weights:
    strata, census = Strata(**sample.strata), Census(**sample.census)
    weights = Weights(strata, census, drawn_rows(session, sample.task_id), counted)
    picked = picked_rows(session, sample.task_id)
    weights.of |= {each: 0.0 for each in picked if counted is None or each in counted}
    return weights
