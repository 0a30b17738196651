"""When a logged request was made."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

from keyvalidation.intake.reading.records import as_text, column_form

_USUAL = (
    *("timestamp", "time", "date", "created_at", "createdat", "created"),
    *("start_time", "starttime", "时间", "日期"),
)
_LIKELY = re.compile(r"(?:time|timestamp|_at|^ts|时间)$")  # if its values have a time of day
_SINCE_1970 = re.compile(r"(1\d{9})((?:\d{3}){0,3})(?:\.(\d+))?")  # seconds, to nanoseconds
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})(?!\d)")
_ANY_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|[A-Z][a-z]{2}\b.*\b\d{4}\b")
_CLOCK = re.compile(r"\d:\d\d")


def time_column(fields: Mapping[str, Any]) -> str | None:
    """Return the column of a record that says when it was logged."""
    for name, is_usual in _candidates(tuple(fields)):
        text = as_text(fields[name]).strip()
        if is_time(text) and (is_usual or has_clock(text)):
            return name
    return None


@lru_cache(maxsize=256)
def _candidates(names: Iterable[str]) -> list[tuple[str, bool]]:
    forms = {column_form(name): name for name in sorted(names)}
    usual = [(forms[each], True) for each in _USUAL if each in forms]
    return usual + [(name, False) for form, name in forms.items() if _LIKELY.search(form)]


def is_time(text: str) -> bool:
    return bool(day_of(text) or _ANY_DATE.search(text))


def has_clock(text: str) -> bool:
    return bool(_SINCE_1970.fullmatch(text) or _CLOCK.search(text))


def day_of(text: str) -> date | None:
    """01/02/2026 could be either of two days, so it is none."""
    if moment := _SINCE_1970.fullmatch(text):
        return datetime.fromtimestamp(int(moment[1]), UTC).date()
    try:
        return date(*map(int, parts.groups())) if (parts := _YEAR_FIRST.match(text)) else None
    except ValueError:
        return None


def milliseconds(text: str) -> int | None:
    """Return the time since 1970, which is the same however an export writes it."""
    if moment := _SINCE_1970.fullmatch(text):
        return int(moment[1] + f"{moment[2] or moment[3] or ''}000"[:3])
    with suppress(ValueError):
        if _CLOCK.search(text) and (day := day_of(text)):
            found = datetime.fromisoformat(_YEAR_FIRST.sub(day.isoformat(), text, 1))
            seconds = found.replace(microsecond=0, tzinfo=found.tzinfo or UTC).timestamp()
            return int(seconds) * 1000 + found.microsecond // 1000
    return None
