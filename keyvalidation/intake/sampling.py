"""Drawing a stratified sample, or topping one up."""

import heapq
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import Text, bindparam, cast
from sqlmodel import Session, col, select

from keyvalidation.content.likeness import likeness
from keyvalidation.content.types import exact_group
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.hashing import stable_hash
from keyvalidation.intake import clusters, groups
from keyvalidation.intake.reading.records import column_form
from keyvalidation.intake.strata import (
    CLUSTER,
    DERIVED,
    LONG_TAIL,
    MISSING,
    Census,
    Member,
    Strata,
    latest_sample,
    members,
    take_census,
)
from keyvalidation.intake.terms import asked_text
from keyvalidation.intake.weights import (
    DrawnRow,
    Weights,
    chances_after_draw,
    drawn_rows,
    picked_rows,
    store_chances,
)
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches, expect_bulk, insert_many
from keyvalidation.store.tables import (
    NO_ROUND,
    PICKED,
    Cause,
    Decision,
    Item,
    Label,
    Row,
    Sample,
    State,
)
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.tasks.rows import row_ids
from keyvalidation.wording import counted, listed, quoted, suggestion

ROWS_PER_STRATUM = 20
DEFAULT_CLUSTERS = 8
DEFAULT_FIELD = "stratum"
DRAWS = ("traffic", "even")
_TEXTS_CLUSTERED = 20_000


@dataclass(frozen=True)
class SampleRequest:
    """`size` is the number of rows that the task should have in all; None takes every item."""

    size: int | None
    by: str | None = None
    seed: int = 0  # of the first draw, whose order a top-up continues
    oversample: float = 1.0  # the long tail gets rows as if it had this many times its traffic
    clusters: int = DEFAULT_CLUSTERS
    draw: str | None = (
        None  # one of `DRAWS`. By default the task's own, which at first is by traffic
    )
    stratum: str | None = None  # to top up alone. `size` is then the rows that it should have


@dataclass(frozen=True)
class SampleResult:
    sampled: int
    added: int
    strata: dict[str, int]
    traffic: dict[str, int]
    draw: str
    unseen_traffic: float  # the share that no row stands for
    grouped: groups.GroupCounts | None = None  # None in a plan, or where the sample is too large

    @property
    def shares(self) -> list[tuple[str, int, float, float]]:
        """Each stratum's name and rows, and its shares of the sample and of traffic."""
        traffic = sum(self.traffic.values())
        return [
            (name, rows, rows / self.sampled, self.traffic[name] / traffic)
            for name, rows in self.strata.items()
        ]


@dataclass(frozen=True)
class SamplePlan:
    seed: int
    strata: Strata
    census: Census
    chosen: dict[str, list[Member]]  # the new rows of each stratum
    chances: dict[int, float]  # by item, of those and of the earlier rows whose chances change
    result: SampleResult


def plan_sample(session: Session, task: CurrentTask, request: SampleRequest) -> SamplePlan:
    if not 0 < request.oversample <= 1000:
        raise AnswerkeyError(
            "The long tail's factor should be above 0 and up to 1000, such as 3.",
            code="out_of_range",
            option="oversample",
        )
    require_known("draw", request.draw, DRAWS)
    strata, pool = _population(session, task, request)
    if request.draw:
        strata = replace(strata, by_traffic=request.draw == "traffic")
    if earlier := latest_sample(session, task.id):
        request = replace(request, seed=earlier.seed)
    if (picked := picked_rows(session, task.id)) and request.size and not request.stratum:
        is_all = request.size >= len(pool)
        request = replace(request, size=None if is_all else max(request.size - len(picked), 0))
    plan = plan_draw(request, strata, pool, drawn_rows(session, task.id))
    return _beside_picked(plan, picked) if picked else plan


def _beside_picked(plan: SamplePlan, picked: set[int]) -> SamplePlan:
    """A picked item takes its turn like any other. If it is drawn, only its chance changes."""
    chosen = {
        name: [one for one in own if one.id not in picked] for name, own in plan.chosen.items()
    }
    added = sum(map(len, chosen.values()))
    sampled = plan.result.sampled - plan.result.added + added + len(picked)
    return replace(plan, chosen=chosen, result=replace(plan.result, sampled=sampled, added=added))


def plan_picks(session: Session, task: CurrentTask, item_ids: Collection[int]) -> SamplePlan:
    """Plan to add these items to the sample, with no draw."""
    sample = latest_sample(session, task.id)
    assert sample, "items are picked by a judge, which was measured on a sample"
    strata, census = Strata(**sample.strata), Census(**sample.census)
    wanted, chosen = set(item_ids) - set(row_ids(session, task)), defaultdict(list)
    for member in (each for each in members(session, task.id, strata) if each.id in wanted):
        chosen[strata.stratum(member.value)].append(member)
    chances = {each.id: PICKED for own in chosen.values() for each in own}
    result = SampleResult(sample.size + len(chances), len(chances), {}, census.traffic, "", 0)
    return SamplePlan(sample.seed, strata, census, chosen, chances, result)


def plan_draw(
    request: SampleRequest, strata: Strata, pool: list[Member], rows: list[DrawnRow]
) -> SamplePlan:
    """Choose from all of a task's items, of which `rows` are in the sample already."""
    strata, census = take_census(pool, strata)
    free: dict[str, list[Member]] = defaultdict(list)
    held, stratum_of = {each.item_id for each in rows}, cache(strata.stratum)
    for member in pool:
        if member.id not in held:
            free[stratum_of(member.value)].append(member)
    have = {name: size - len(free[name]) for name, size in census.items.items()}
    if request.stratum is None:
        wanted = allocate(request, census.items, census.traffic, have)
    else:
        wanted = _one_stratum(request, census.items, have)
    # Each item has its own hash, so the file's order plays no part.
    turn = partial(turn_of, request.seed, strata.by_traffic)
    chosen, reach = dict[str, list[Member]](), dict[str, float]()
    for name, size in wanted.items():
        if size > have[name]:
            is_whole = size == census.items[name]
            chosen[name] = (
                free[name] if is_whole else heapq.nsmallest(size - have[name], free[name], key=turn)
            )
            reach[name] = 1 if is_whole else turn(chosen[name][-1])
    drawn = {name: [each.id for each in own] for name, own in chosen.items()}
    strata, census = take_census(pool, strata.after_draw(drawn, max(each.id for each in pool)))
    new = [DrawnRow(one.id, name, one.traffic, 0) for name, own in chosen.items() for one in own]
    chances = chances_after_draw(strata, census, rows + new, reach)
    rows = [DrawnRow(*each[:3], chances.get(each.item_id, each.chance)) for each in rows + new]
    unseen = Weights(strata, census, rows).unseen()
    draw = "traffic" if strata.by_traffic else "even"
    result = SampleResult(len(rows), len(new), wanted, census.traffic, draw, unseen)
    return SamplePlan(request.seed, strata, census, chosen, chances, result)


def turn_of(seed: int, by_traffic: bool, member: Member) -> float:
    """With traffic, this is sequential Poisson sampling (Ohlsson, 1998)."""
    return (stable_hash(seed, member.name) + 1) / 2**60 / (member.traffic if by_traffic else 1)


class NewRow(NamedTuple):
    item_id: int
    stratum: str
    group: str
    position: int
    likeness: str
    chance: float


@dataclass(frozen=True)
class PreparedDraw:
    """A plan with all that takes long to work out for it."""

    plan: SamplePlan
    rows: list[NewRow]
    grouping: groups.Grouping | None  # None where it is not wanted, or the sample is too large


def prepare_draw(
    session: Session, task: CurrentTask, plan: SamplePlan, is_grouped: bool = True
) -> PreparedDraw:
    """Unless it `is_grouped`, only equal rows share a group until the next draw or freeze."""
    strata = {member.id: stratum for stratum, chosen in plan.chosen.items() for member in chosen}
    is_grouped &= plan.result.sampled <= groups.MAX_ROWS
    grouping = groups.find_groups(session, task.id, sorted(strata)) if is_grouped else None
    return PreparedDraw(plan, list(_new_rows(session, task, strata, plan.chances)), grouping)


def store_draw(session: Session, task: CurrentTask, draw: PreparedDraw) -> SampleResult:
    """Rows that can only wait for labels enter the round here, which spares writing them twice."""
    expect_bulk(session.connection())
    plan, outside = draw.plan, draw.rows
    if task.round.size is None and task.record.annotators:
        labelled = select(Label.item_id).where(Label.task_id == task.id)
        worked_on = {*session.exec(labelled), *session.exec(select(Decision.item_id))}
        waiting = [each for each in outside if each.item_id not in worked_on]
        _insert(session, task, waiting, task.round.number)
        outside = [each for each in outside if each.item_id in worked_on]
    _insert(session, task, outside)
    new = {each.item_id for each in draw.rows}
    store_chances(session, {row: each for row, each in plan.chances.items() if row not in new})
    size, strata, census = plan.result.sampled, vars(plan.strata), vars(plan.census)
    session.add(Sample(task_id=task.id, seed=plan.seed, size=size, strata=strata, census=census))
    revise_task(task)
    if draw.grouping is None:
        return plan.result
    groups.store_groups(session, draw.grouping.changes)
    return replace(plan.result, grouped=draw.grouping.counts)


def allocate(
    request: SampleRequest,
    sizes: Mapping[str, int],
    traffic: Mapping[str, int],
    have: Mapping[str, int],
    floor: int = ROWS_PER_STRATUM,
) -> dict[str, int]:
    """Rows for each stratum: its floor first, then by traffic (the Sainte-Laguë method)."""
    if request.size is None or request.size >= sum(sizes.values()):
        return dict(sizes)
    if request.size == sum(have.values()) and all(have[name] for name in sizes):
        return {name: have[name] for name in sizes}  # a shrunk sample may be under the floor
    floor = floor if len(sizes) > 1 else 0
    wanted = {name: max(have[name], min(floor, size)) for name, size in sizes.items()}
    least = sum(wanted.values())
    if request.size < least:
        if least == sum(have.values()):
            why = f"the task already has {least:,}, and the size is the total after topping up"
        else:
            why = f"each of the {counted(len(sizes), 'stratum', 'strata')} needs {floor} rows, or all it has"
        raise AnswerkeyError(
            f"A sample of {request.size} is too small: {why}.", code="sample_too_small", least=least
        )

    def claim(name: str) -> tuple[float, str]:
        boost = request.oversample if name == LONG_TAIL else 1
        return -boost * traffic[name] / (2 * wanted[name] + 1), name

    claims = sorted(claim(name) for name in sizes if wanted[name] < sizes[name])
    for _ in range(request.size - least):
        _, name = heapq.heappop(claims)
        wanted[name] += 1
        if wanted[name] < sizes[name]:
            heapq.heappush(claims, claim(name))
    return wanted


def _one_stratum(
    request: SampleRequest, sizes: Mapping[str, int], have: Mapping[str, int]
) -> dict[str, int]:
    if not any(have.values()):
        raise AnswerkeyError(
            "There is no sample to top up. Draw one first.", code="does_not_apply", option="stratum"
        )
    require_known("stratum", name := request.stratum or "", sizes)
    if request.size is not None and request.size < have[name]:
        raise AnswerkeyError(
            f"{quoted(name)} already has {counted(have[name], 'row')}, and the size is its total "
            "after topping up.",
            code="sample_too_small",
            least=have[name],
        )
    return {**have, name: min(request.size or sizes[name], sizes[name])}


def _population(
    session: Session, task: CurrentTask, request: SampleRequest
) -> tuple[Strata, list[Member]]:
    earlier, by = latest_sample(session, task.id), request.by
    strata = Strata(**earlier.strata) if earlier else Strata(by or DEFAULT_FIELD, by_traffic=True)
    if earlier and by and column_form(by) != column_form(strata.by or ""):
        was = f"by {quoted(strata.by)}" if strata.by else "without strata"
        raise AnswerkeyError(
            f"{task.name} was first sampled {was}, and its strata stay.", code="strata_fixed"
        )
    pool = list(members(session, task.id, strata))
    if not pool:
        raise AnswerkeyError(f"{task.name} has no items.", code="no_items", task=task.name)
    if earlier or any(member.value != MISSING for member in pool):
        return strata, pool
    if by and by not in DERIVED:  # a field of the same name would have won
        raise _no_such_field(session, task, by)
    fitted = _clusters(session, pool, request) if by == CLUSTER else {}
    strata = replace(strata, by=by, derived=bool(by), clusters=fitted)
    return strata, list(members(session, task.id, strata))


def _clusters(session: Session, pool: list[Member], request: SampleRequest) -> clusters.Weights:
    some = heapq.nsmallest(_TEXTS_CLUSTERED, pool, key=lambda one: stable_hash("cluster", one.name))
    texts: list[str] = []
    for batch in batches(member.id for member in some):
        texts += map(asked_text, session.exec(select(Item.content).where(col(Item.id).in_(batch))))
    return clusters.fit_clusters(sorted(texts), request.clusters, request.seed)


def known_fields(session: Session, task: CurrentTask) -> list[str]:
    some = session.exec(select(Item.meta).where(items_of(task.id)).limit(1000))
    return sorted({name for meta in some for name in meta})


def _no_such_field(session: Session, task: CurrentTask, by: str) -> AnswerkeyError:
    choices = [*known_fields(session, task), *DERIVED]
    return AnswerkeyError(
        f"No item of {task.name} has a field {quoted(by)}. "
        f"Sample by one of {listed(choices, 20)}.{suggestion(by, choices)}",
        code="no_such_field",
    )


def return_rows(session: Session, task: CurrentTask, sample: Sample, items: Sequence[Item]) -> None:
    """Put items that were drawn under other ids back in the sample, as a draw of their own."""
    read = (strata := Strata(**sample.strata)).reader()
    pool, drawn = list(members(session, task.id, strata)), defaultdict(list)
    stratum_of = {}
    for item in items:
        stratum_of[item.id] = strata.stratum(read(item.content if strata.derived else item.meta))
        drawn[stratum_of[item.id]].append(item.id)
    strata = strata.after_draw(drawn, max(each.id for each in pool))
    census = take_census(pool, strata)[1]
    new = [DrawnRow(each.id, stratum_of[each.id], each.traffic, 0) for each in items]
    chances = chances_after_draw(strata, census, new, dict.fromkeys(drawn, 1))
    _insert(session, task, list(_new_rows(session, task, stratum_of, chances)))
    sample.strata = vars(strata)


def _new_rows(
    session: Session, task: CurrentTask, strata: Mapping[int, str], chances: Mapping[int, float]
) -> Iterator[NewRow]:
    wanted = col(Item.id).in_(bindparam("ids", expanding=True))
    query, task_name = select(Item.id, Item.name, cast(Item.content, Text)).where(wanted), task.name
    for batch in batches(sorted(strata)):
        for item_id, name, text in session.connection().execute(query, {"ids": batch}).all():
            content, position = json.loads(text), stable_hash("queue", task_name, name)
            group, alike = exact_group(content), likeness(content)
            yield NewRow(item_id, strata[item_id], group, position, alike, chances[item_id])


def _insert(
    session: Session, task: CurrentTask, rows: list[NewRow], number: int = NO_ROUND
) -> None:
    is_in_round = number != NO_ROUND
    same = {
        "task_id": task.id,
        "round": number,
        "state": State.WAITING.value,
        "why": Cause.LABELS.value if is_in_round else Cause.NOT_IN_A_ROUND.value,
        "needed": task.record.annotators if is_in_round else 0,
        "extra_labels": 0,
        "suspicion": 0,
    }
    columns, values = (*NewRow._fields, *same), tuple(same.values())
    for batch in batches(rows, 10_000):
        filled = [each + values for each in batch]
        insert_many(session.connection(), Row.__tablename__, columns, filled)
