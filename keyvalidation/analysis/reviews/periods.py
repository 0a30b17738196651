"""The day, week or month in which each item was logged."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.reading.records import column_form, find_column
from keyvalidation.wording import quoted

_USUAL = (
    "timestamp",
    "time",
    "date",
    "created_at",
    "createdat",
    "created",
    "start_time",
    "starttime",
    "时间",
    "日期",
)
_SINCE_1970 = re.compile(r"(1\d{9})(?:\d{3}){0,3}(?:\.\d+)?")  # in seconds, or up to nanoseconds
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})(?!\d)")
_MOST_DAYS, _MOST_WEEKS = 14, 16


def find_periods(
    metas: Mapping[int, Mapping[str, str]], column: str | None
) -> tuple[str | None, dict[int, str]]:
    """Return the column of times, and the period of each item that has a date there."""
    names = sorted({name for meta in metas.values() for name in meta})
    if column and metas:
        require_known("time", find_column(names, column) or column, names)
    usual = [name for each in _USUAL for name in names if column_form(name) == each]
    for name in [find_column(names, column) or column] if column else usual:
        if days := {item: day for item, meta in metas.items() if (day := _day(meta.get(name, "")))}:
            span = (max(days.values()) - min(days.values())).days
            return name, {item: _period(day, span) for item, day in days.items()}
    if column and metas:
        raise AnswerkeyError(
            f"The column {quoted(column)} has no date that starts with its year, as 2026-03-01 does, "
            "and no Unix time. Name another.",
            code="bad_value",
            option="time",
        )
    return None, {}


def _day(text: str) -> date | None:
    """01/02/2026 could be either of two days, so it is none."""
    if moment := _SINCE_1970.fullmatch(text := text.strip()):
        return datetime.fromtimestamp(int(moment[1]), UTC).date()
    try:
        return date(*map(int, parts.groups())) if (parts := _YEAR_FIRST.match(text)) else None
    except ValueError:
        return None


def _period(day: date, span: int) -> str:
    if span <= _MOST_DAYS:
        return day.isoformat()
    if span <= 7 * _MOST_WEEKS:
        return f"week of {day - timedelta(days=day.weekday())}"
    return f"{day:%Y-%m}"
