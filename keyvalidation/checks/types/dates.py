"""The `date` check."""

import calendar
import datetime
import re
from contextlib import suppress
from typing import Literal

from keyvalidation.checks.prose.words import MONTHS
from keyvalidation.checks.reading.markers import Passage
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.short_answers import AnswerCheck

_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_FORMS = [
    re.compile(rf"(?<![\da-z]){form}(?!\d)", re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d{1,2}) ?[-/.月] ?(?P<day>\d{1,2})[日号]?",
        rf"{_DAY}[ .-]{{1,2}}(?:of )?{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_MONTH} (?:the )?{_DAY},? (?P<year>\d{{4}})",
        r"(?P<either>\d{1,2})[-/.](?P<other>\d{1,2})[-/.](?P<year>\d{4})",
    )
]
_DOUBT = re.compile(
    r"\b(?:or|not|before|after|by|until|since|between|from|to|and)\b"
    r"|n't|[<>≤≥或至到]|之[前后]|不是|\d ?[-/&,] ?$",
    re.IGNORECASE,
)
_MAX_BARE_EXTRA = 12  # room for a weekday


class DateCheck(AnswerCheck[datetime.date]):
    """01/02/2024 is unreadable unless `order` says which of its numbers is the day.

    {"type": "date", "value": "2024-02-01", "order": "day first"}
    """

    type: Literal["date"] = "date"
    value: datetime.date
    order: Literal["day first", "month first"] | None = None

    def near_answers(self) -> list[str]:
        last = calendar.monthrange(self.value.year, self.value.month)[1]
        other = self.value.replace(day=self.value.day % last + 1).isoformat()
        return [other, f"{self.key} or {other}", f"before {self.key}"]

    def read(self, passage: Passage) -> datetime.date:
        text = passage.text
        matches = (match for form in _FORMS for match in form.finditer(text))
        found = sorted(matches, key=re.Match.start)
        if not found:
            raise Unreadable("the answer is not a whole date")
        first = found[0]
        rest = re.split(r"[.;(]|, (?:because|since|as|which) ", text[first.end() :])[0]
        if passage.found == "bare" and len(text) - len(first[0]) > _MAX_BARE_EXTRA:
            raise Unreadable("the reply has no answer marker")
        another = len(found) > 1 and found[1].start() < first.end() + len(rest)
        if another or _DOUBT.search(text[: first.start()]) or _DOUBT.search(rest):
            raise Unreadable("the reply gives alternatives, a bound or a denial")
        return self._date(first.groupdict())

    def _date(self, parts: dict[str, str]) -> datetime.date:
        if "either" in parts:
            pair = int(parts["either"]), int(parts["other"])
            readings = {"month first": pair, "day first": pair[::-1]}
            options = [each for name, each in readings.items() if self.order in (None, name)]
        else:
            month = parts["month"].lower()
            short_names = [name[:3] for name in MONTHS]
            number = int(month) if month.isdigit() else 1 + short_names.index(month[:3])
            options = [(number, int(parts["day"]))]
        dates = set()
        for month_and_day in options:
            with suppress(ValueError):
                dates.add(datetime.date(int(parts["year"]), *month_and_day))
        if not dates:
            raise Unreadable("there is no such date")
        if len(dates) > 1:
            raise Unreadable("the day and the month could be either way round")
        return dates.pop()

    def mentions_the_key(self, text: str) -> bool:
        return str(self.value.year) in text

    def accepts(self, value: datetime.date) -> bool:
        return value == self.value
