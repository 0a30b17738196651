"""A task's traffic by week, and the random part of each week that a judge reads.

It reads the last 12 weeks, and a week starts on Monday. Logs with no time count on the day of their
import, and held-out items are not sent.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from sqlmodel import Session, col, select

from keyvalidation.hashing import stable_hash
from keyvalidation.intake.occurrences import daily_requests
from keyvalidation.store.tables import Source


def _turn(item_id: int) -> int:
    return stable_hash("judge", item_id)


@dataclass(frozen=True)
class TrafficWeek:
    """Items stand in one random order for good, so the first few of a week are a sample of it."""

    start: date
    days: list[Counter[int]]  # the requests for each item

    @property
    def requests(self) -> Counter[int]:
        return sum(self.days, Counter())

    def in_turn(self) -> list[int]:
        return sorted(self.requests, key=_turn)

    def sample(self, judged: Container[int], is_hidden: Callable[[int], bool]) -> Counter[int]:
        """Return the requests that each item of the judge's sample stands for.

        A day's sample is its items up to the first that lacks a verdict. Any verdict after that
        may have been asked for because of what the item holds.
        """
        weights = defaultdict[int, float](float)
        for day in self.days:
            taken = list(_leading(sorted(day, key=_turn), judged, is_hidden))
            seen = sum(day[each] for each in taken)
            for each in taken:
                weights[each] += day[each] * day.total() / seen
        return Counter(weights)


def _leading(
    items: list[int], judged: Container[int], is_hidden: Callable[[int], bool]
) -> Iterator[int]:
    for each in items:
        if each in judged:
            yield each
        elif not is_hidden(each):
            return


def traffic_weeks(session: Session, task_id: int) -> list[TrafficWeek]:
    """List the weeks that have traffic, oldest first. A week starts on Monday."""
    weeks = defaultdict[date, list[Counter[int]]](list)
    for day, requests in sorted(daily_requests(session, task_id).items()):
        weeks[day - timedelta(days=day.weekday())].append(requests)
    return [TrafficWeek(start, days) for start, days in weeks.items()]


def undated_imports(session: Session, task_id: int, since: date) -> list[str]:
    """Name the files with no times that were imported from this day on, oldest first."""
    query = select(Source.name).where(
        Source.task_id == task_id,
        col(Source.time_column).is_(None),
        col(Source.undone_at).is_(None),
        Source.created_at >= datetime.combine(since, time(), UTC).timestamp(),
    )
    return list(session.exec(query.order_by(col(Source.id))))
