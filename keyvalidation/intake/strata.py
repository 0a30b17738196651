"""Which stratum an item belongs to, and how large each stratum is."""

import json
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Text, cast, literal
from sqlmodel import Session, col, select

from keyvalidation.intake.clusters import Weights, placer
from keyvalidation.intake.reading.records import as_text, lookup
from keyvalidation.intake.terms import asked_text
from keyvalidation.intake.traits import length_band, script
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.tables import Item, Sample

LONG_TAIL = "long-tail"
EVERYTHING = "all"
MISSING = "(none)"
POOLED_BELOW = 0.01
CLUSTER = "cluster"
TRAITS: dict[str, Callable[[str], str]] = {"length": length_band, "script": script}
DERIVED = (*TRAITS, CLUSTER)


class Wave(NamedTuple):
    """The items of a stratum that waited for the same draw. The last wave is still waiting."""

    stratum: str
    number: int


class WaveSize(NamedTuple):
    items: int
    traffic: int


@dataclass(frozen=True)
class Strata:
    """`by` is a field or, if `derived`, something worked out from the input's text.

    Each of its values is `named`, and so a stratum, or `pooled` in the long tail.
    """

    by: str | None
    derived: bool = False
    clusters: Weights = field(default_factory=dict)
    named: Mapping[str, str] = field(default_factory=dict)  # the usual spelling, by `value_form`
    pooled: Sequence[str] = ()
    by_traffic: bool = False  # within a stratum, an item is drawn in proportion to its traffic
    waves: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the last item of each

    def reader(self) -> Callable[[Mapping[str, Any]], str]:
        """A function that gives an item's value: from its content if `derived`, or else its metadata."""
        if (by := self.by) is None:
            return lambda _: EVERYTHING
        if not self.derived:
            return lambda meta: as_text(lookup(meta, by)).strip() or MISSING
        trait = TRAITS.get(by) or placer(self.clusters)
        return lambda content: trait(asked_text(content))

    def stratum(self, value: str) -> str:
        return self.named.get(value_form(value), LONG_TAIL)

    @property
    def wave_ends(self) -> list[int]:
        """The last items of the waves of all strata, in order."""
        return sorted({end for own in self.waves.values() for end in own})

    def wave(self, stratum: str, item_id: int) -> Wave:
        return Wave(stratum, bisect_left(self.waves.get(stratum, ()), item_id))

    def after_draw(self, drawn: Mapping[str, Sequence[int]], last_item: int) -> "Strata":
        """Close the waiting wave of each stratum in which items were drawn.

        If none of its own was, it had much the same chances as the wave before, and joins that.
        """
        waves = dict(self.waves)
        for name, item_ids in drawn.items():
            if item_ids:
                ends = waves.get(name, ())
                is_joined = ends and max(item_ids) <= ends[-1]
                waves[name] = [*(ends[:-1] if is_joined else ends), last_item]
        return replace(self, waves=waves)

    def extended(self, traffic: Mapping[str, int]) -> "Strata":
        """Place the values that are new. Known ones keep their place, whatever their traffic now."""
        totals, usual = Counter[str](), {}
        for value in sorted(traffic, key=lambda each: (traffic[each], each)):
            totals[value_form(value)] += traffic[value]
            usual[value_form(value)] = value
        new = sorted(totals.keys() - self.named.keys() - set(self.pooled))
        least = POOLED_BELOW * totals.total()
        named = {form: usual[form] for form in new if totals[form] >= least}
        pooled = [form for form in new if form not in named]
        return replace(self, named={**self.named, **named}, pooled=[*self.pooled, *pooled])


@lru_cache(maxsize=4096)
def value_form(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


class Member(NamedTuple):
    id: int
    name: str
    value: str
    traffic: int


@dataclass(frozen=True)
class Census:
    """Distinct items and traffic in each stratum."""

    items: dict[str, int]
    traffic: dict[str, int]
    waves: Mapping[str, Sequence[Sequence[int]]]  # the same two figures, for each of its waves

    def size_of(self, wave: Wave) -> WaveSize:
        own = self.waves.get(wave.stratum)
        return WaveSize(*own[wave.number]) if own else WaveSize(0, 0)


def latest_sample(session: Session, task_id: int) -> Sample | None:
    query = select(Sample).where(Sample.task_id == task_id).order_by(col(Sample.id).desc())
    return session.exec(query.limit(1)).first()


def members(
    session: Session, task_id: int, strata: Strata, with_arrivals: bool = False
) -> Iterator[Member]:
    """Logs repeat their metadata, so each text of it is read once while it stays in a cache."""
    source, read = Item.content if strata.derived else Item.meta, strata.reader()
    value_in = lru_cache(maxsize=0 if strata.derived else 1024)(lambda text: read(json.loads(text)))
    as_json = cast(source, Text) if strata.by else literal("0")
    query = select(Item.id, Item.name, as_json, Item.traffic)
    query = query.where(Item.task_id == task_id if with_arrivals else items_of(task_id))
    for part in session.connection().execute(query.execution_options(yield_per=5000)).partitions():
        yield from [
            Member(item_id, name, value_in(text), traffic) for item_id, name, text, traffic in part
        ]


def take_census(pool: Iterable[Member], strata: Strata) -> tuple[Strata, Census]:
    """The strata with any new values placed, and their sizes."""
    ends = strata.wave_ends
    items, traffic = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for member in pool:
        part = member.value, bisect_left(ends, member.id)
        items[part] += 1
        traffic[part] += member.traffic
    by_value = Counter[str]()
    for (value, _), count in traffic.items():
        by_value[value] += count
    strata = strata.extended(by_value)
    names = sorted(set(map(strata.stratum, by_value)))
    waves = {name: [[0, 0] for _ in range(len(strata.waves.get(name, ())) + 1)] for name in names}
    for (value, place), count in items.items():
        name, number = strata.wave(strata.stratum(value), ends[place - 1] + 1 if place else 0)
        waves[name][number][0] += count
        waves[name][number][1] += traffic[value, place]
    sizes = ({name: sum(each[at] for each in waves[name]) for name in names} for at in (0, 1))
    return strata, Census(next(sizes), next(sizes), waves)


def refresh_census(session: Session, task_id: int, taken: Census | None = None) -> None:
    """Count the strata after an import. The census is stored, so that no report reads every item."""
    if sample := latest_sample(session, task_id):
        strata = Strata(**sample.strata)
        sample.census = vars(taken or take_census(members(session, task_id, strata), strata)[1])
