"""How a task's traffic, and the requests for each reviewed item, fall into days, weeks or months."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake import times
from keyvalidation.intake.occurrences import requests_by_day, traffic_by_day
from keyvalidation.intake.reading.records import find_column
from keyvalidation.store.tables import Item, Source
from keyvalidation.wording import quoted

_MOST_DAYS, _MOST_WEEKS = 14, 16


@dataclass(frozen=True)
class Periods:
    column: str | None = None
    requests: dict[int, Counter[str]] = field(default_factory=dict)  # by item, if it has a date
    traffic: Counter[str] = field(default_factory=Counter)  # all that the imports dated


def find_periods(
    session: Session, task_id: int, items: Sequence[Item], column: str | None
) -> Periods:
    """An item's metadata is its first request's, so a column that no import read dates only that."""
    standing = select(Source.time_column).where(Source.task_id == task_id)
    read = sorted(filter(None, set(session.exec(standing.where(col(Source.undone_at).is_(None))))))
    if column and items:
        names = sorted({*read, *(name for each in items for name in each.meta)})
        require_known("time", column := find_column(names, column) or column, names)
    is_recorded = bool(read) and column in (None, *read)
    days = requests_by_day(session, task_id, (each.id for each in items)) if is_recorded else {}
    used = column or next(iter(read), None)
    for item in (each for each in items if each.id not in days):
        name = column or times.time_column(item.meta)
        if name and (day := times.day_of(item.meta.get(name, "").strip())):
            days[item.id], used = Counter([day]), used or name
    if column and items and not days:
        raise AnswerkeyError(
            f"The column {quoted(column)} has no date that starts with its year, as 2026-03-01 does, "
            "and no Unix time. Name another.",
            code="bad_value",
            option="time",
        )
    if not (every_day := {day for each in days.values() for day in each}):
        return Periods(used)
    span = (max(every_day) - min(every_day)).days
    traffic = _by_period(traffic_by_day(session, task_id) if is_recorded else {}, span)
    return Periods(used, {item: _by_period(own, span) for item, own in days.items()}, traffic)


def _by_period(days: Mapping[date, int], span: int) -> Counter[str]:
    found = Counter[str]()
    for day, count in days.items():
        found[_period(day, span)] += count
    return found


def _period(day: date, span: int) -> str:
    if span <= _MOST_DAYS:
        return day.isoformat()
    if span <= 7 * _MOST_WEEKS:
        return f"week of {day - timedelta(days=day.weekday())}"
    return f"{day:%Y-%m}"
