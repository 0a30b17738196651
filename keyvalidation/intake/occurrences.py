"""Each request for an item, as each import logged it. An item's traffic is counted from these.

Exports overlap. So where two imports have an item with the same stamp, it counts as often as the
one that has it most.

Without ids, the stamp is the time. Where that is only a day, the other columns must be equal too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Subquery, bindparam, case, delete, func, select, update
from sqlalchemy.orm import aliased
from sqlmodel import Session, col

from keyvalidation.hashing import stable_hash
from keyvalidation.intake import times
from keyvalidation.intake.new_item import NewItem
from keyvalidation.intake.reading.records import Record, as_text
from keyvalidation.store.arrivals import count_sources
from keyvalidation.store.database import batches, insert_many
from keyvalidation.store.tables import Item, Occurrence, Source

_ONCE = 0  # the stamp of a row with an id, which is one request however often it comes
_COLUMNS = ("task_id", "source", "item_id", "day", "stamp", "requests")


class Moment(NamedTuple):
    day: int | None
    stamp: int


_NAMED = Moment(None, _ONCE)


class RequestLog:
    """The requests of one import. `newest` is the last item that was there before it."""

    def __init__(self, session: Session, task_id: int, column: str | None, newest: int) -> None:
        self._task_id, self._newest, self.column = task_id, newest, column
        self._number, self._repeats = count_sources(session, task_id) + 1, 0
        self.is_timed, self._undated = False, Moment(None, -self._number)
        self.gains: dict[int, int] = {}  # the traffic that each of the earlier items gains

    @property
    def counted_before(self) -> int:
        return max(self._repeats - sum(self.gains.values()), 0)

    def read(self, record: Record, item: NewItem, is_earlier_item: bool) -> Moment:
        self._repeats += is_earlier_item and not item.named
        return self.moment(record, item)

    def moment(self, record: Record, item: NewItem) -> Moment:
        self.column = self.column or times.time_column(record.fields)
        if not (text := as_text(record.get(self.column)).strip() if self.column else ""):
            return _NAMED if item.named else self._undated
        day = found.toordinal() if (found := times.day_of(text)) else None
        is_timed = bool(day or times.is_time(text))
        self.is_timed |= is_timed
        if item.named or not is_timed:
            return Moment(day, _ONCE if item.named else -self._number)
        # A day alone does not tell one server's log from another's, but the other columns may.
        telling = text if times.has_clock(text) else item.meta
        return Moment(day, max(times.milliseconds(text) or 0, 0) or stable_hash(telling))

    def store(
        self, session: Session, ids: Mapping[str, int], requests: Mapping[tuple[str, Moment], int]
    ) -> None:
        own = self._task_id, self._number
        rows = [(*own, ids[name], *moment, count) for (name, moment), count in requests.items()]
        insert_many(session.connection(), Occurrence.__tablename__, _COLUMNS, rows)

    def count(self, session: Session) -> None:
        """Work out the `gains`, once all is stored. It only reads."""
        if self._repeats:
            self.gains = traffic_changes(session, self._task_id, self._number, self._newest)

    def take_the_place_of(self, session: Session, earlier: Source) -> None:
        """Put these requests in the place of an earlier import's, which were the same records."""
        before = col(Source.task_id) == self._task_id, col(Source.id) <= earlier.id
        database = session.connection()
        number = database.execute(select(func.count()).where(*before)).scalar_one()
        remove_requests(session, self._task_id, number)
        stamp = case((col(Occurrence.stamp) < 0, -number), else_=Occurrence.stamp)
        own = update(Occurrence).where(*_logged_by(self._task_id, self._number))
        database.execute(own.values(source=number, stamp=stamp))
        add_traffic(session, traffic_changes(session, self._task_id, number))


def _logged_by(task_id: int, number: int, table: Any = Occurrence) -> tuple[Any, ...]:
    return col(table.task_id) == task_id, col(table.source) == number


def remove_requests(session: Session, task_id: int, number: int) -> None:
    session.connection().execute(delete(Occurrence).where(*_logged_by(task_id, number)))


def held_by(task_id: int, number: int) -> Any:
    """The condition on the items that an import added or repeated."""
    return col(Item.id).in_(_items_of(task_id, number))


def count_held(session: Session, task_id: int, number: int) -> int:
    """Count the items that an import added or repeated, and that are still there."""
    counting = select(func.count(col(Occurrence.item_id).distinct()))
    return session.connection().execute(counting.where(*_logged_by(task_id, number))).scalar_one()


def _items_of(task_id: int, number: int) -> Any:
    own = aliased(Occurrence)
    return select(col(own.item_id)).where(*_logged_by(task_id, number, own))


def _requests(*conditions: Any) -> Subquery:
    """A query for each item's distinct stamps, with their days, their requests and their first import."""
    item, stamp = col(Occurrence.item_id), col(Occurrence.stamp)
    count = case((stamp == _ONCE, 1), else_=func.sum(Occurrence.requests)).label("requests")
    source = col(Occurrence.source)
    logged = select(item, stamp, source, func.max(Occurrence.day).label("day"), count).where(
        *conditions
    )
    each = logged.group_by(item, stamp, source).subquery().c
    day, requests = func.max(each.day).label("day"), func.max(each.requests).label("requests")
    found = select(each.item_id, day, requests, func.min(each.source).label("source"))
    return found.group_by(each.item_id, each.stamp).subquery()


def traffic_changes(
    session: Session, task_id: int, number: int, up_to: int | None = None, without: int = 0
) -> dict[int, int]:
    """Count again the items of one import, `up_to` an id, and `without` the import of that number.

    Return how far each item's traffic differs from that count.
    """
    item = col(Occurrence.item_id)
    own = item.in_(_items_of(task_id, number)), col(Occurrence.source) != without
    each = _requests(*own, *([] if up_to is None else [item <= up_to])).c
    change = func.sum(each.requests) - Item.traffic
    query = select(col(Item.id), change).where(col(Item.id) == each.item_id)
    query = query.group_by(col(Item.id), col(Item.traffic)).having(change != 0)
    return {item_id: int(more) for item_id, more in session.connection().execute(query)}


def add_traffic(session: Session, changes: Mapping[int, int]) -> None:
    if more := [{"item": item, "more": count} for item, count in changes.items() if count]:
        adding = update(Item).values(traffic=Item.traffic + bindparam("more"))
        session.connection().execute(adding.where(col(Item.id) == bindparam("item")), more)


def requests_by_day(
    session: Session, task_id: int, item_ids: Iterable[int]
) -> dict[int, Counter[date]]:
    """Return the dated requests for each of these items."""
    found = defaultdict[int, Counter[date]](Counter)
    recorded = col(Occurrence.source) <= count_sources(session, task_id)
    for batch in batches(item_ids):
        each = _requests(col(Occurrence.item_id).in_(batch), recorded).c
        query = select(each.item_id, each.day, func.sum(each.requests)).where(each.day.is_not(None))
        for item, day, count in session.connection().execute(
            query.group_by(each.item_id, each.day)
        ):
            found[item][date.fromordinal(day)] = int(count)
    return found


def traffic_by_day(session: Session, task_id: int) -> dict[date, int]:
    """Return the dated requests for all of a task's items."""
    recorded = col(Occurrence.source) <= count_sources(session, task_id)
    each = _requests(col(Occurrence.task_id) == task_id, recorded).c
    query = (
        select(each.day, func.sum(each.requests)).where(each.day.is_not(None)).group_by(each.day)
    )
    return {date.fromordinal(day): int(count) for day, count in session.connection().execute(query)}


def daily_requests(session: Session, task_id: int) -> dict[date, Counter[int]]:
    """Return each day's requests, by item. A log with no times counts on the day of its import."""
    imports = select(col(Source.created_at), col(Source.time_column)).order_by(col(Source.id))
    imported = [
        None if column else datetime.fromtimestamp(at, UTC).date()
        for at, column in session.connection().execute(
            imports.where(col(Source.task_id) == task_id)
        )
    ]
    each = _requests(col(Occurrence.task_id) == task_id, col(Occurrence.source) <= len(imported)).c
    found = defaultdict[date, Counter[int]](Counter)
    for item, ordinal, requests, source in session.connection().execute(select(*each)):
        if day := date.fromordinal(ordinal) if ordinal else imported[source - 1]:
            found[day][item] += int(requests)
    return found
