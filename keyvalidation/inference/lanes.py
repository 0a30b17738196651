"""One responder's share of a sweep, so that a slow one does not hold up the rest."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from keyvalidation.inference.cap import Reservation
from keyvalidation.inference.claims import Claims
from keyvalidation.inference.completion import (
    UNANSWERED,
    CallFailed,
    Completion,
    Fatal,
    NotAsked,
    Outgrown,
    Transient,
)
from keyvalidation.inference.dispatch import Dispatcher
from keyvalidation.inference.pattern import FailurePattern, Outcome, failed_trial
from keyvalidation.inference.requests import TRIAL, ModelRequest
from keyvalidation.inference.responders import LiveModel, Responder
from keyvalidation.inference.stored import ReplyKey, StoredReply

_WIDEST_SPACING = 0.015
_PAUSE_SECONDS = 0.5  # before a lost attempt is made again, times the number of those so far


class Flight(NamedTuple):
    """A call that has begun."""

    key: ReplyKey | None  # the trial question has none
    request: ModelRequest
    number: int
    reservation: Reservation | None


class Lane:
    """An open request is first unclaimed, then ready, then in flight. Its refusal may then be held."""

    def __init__(
        self, responder: Responder, requests: Iterable[ModelRequest], workers: Dispatcher | None
    ) -> None:
        self.responder, self.requests = responder, iter(requests)
        self.stop = threading.Event()
        self.concurrency = responder.concurrency
        self.respond: Callable[[ModelRequest], Completion] = partial(
            responder.respond, stop=self.stop
        )
        if workers and isinstance(responder, LiveModel):
            self.concurrency *= 2 * workers.workers  # twice what they can take, so that none waits
            self.respond = partial(workers.respond, responder, stop=self.stop)
        self.open: dict[ReplyKey, list[ModelRequest]] = {}  # equal prompts share one call
        self.claims = Claims()
        self.unclaimed: list[ReplyKey] = []
        self.ready: deque[ReplyKey] = deque()
        self.flying = self.started = 0
        self.finished: list[ReplyKey] = []  # whose claims have yet to be given up
        self.exhausted = False
        self.stopped_by: CallFailed | None = None  # the outcome of every request that is left
        self.pattern = FailurePattern(isinstance(responder, LiveModel), responder.has_answered)
        self.outgrown: dict[ReplyKey | None, int] = {}  # the limits that replies have reached
        self._lost: Counter[ReplyKey | None] = Counter()  # attempts under a cap
        self.rejected_before: set[ReplyKey] = set()  # in an earlier sweep
        self._is_on_trial = False
        self._fastest = math.inf  # seconds, of any call so far
        self._next_start = 0.0

    def halt(self, why: CallFailed) -> None:
        """Start no more calls, and retry none. Those in flight are still stored."""
        self.stopped_by = self.stopped_by or why
        self.stop.set()

    def next_up(self) -> tuple[ReplyKey | None, ModelRequest] | None:
        """Return the call that should begin now, if there is one."""
        if not self.stopped_by:
            if self._is_on_trial or self.flying >= self.concurrency:
                return None
            if self.pattern.wants_trial(self._is_idle):
                return None, TRIAL
        return (self.ready[0], self.open[self.ready[0]][0]) if self.ready else None

    def begin(
        self, key: ReplyKey | None, request: ModelRequest, reservation: Reservation | None
    ) -> Flight:
        if key:
            self.ready.popleft()
        self._is_on_trial |= not key
        self.flying += 1
        self.started += 1
        return Flight(key, request, self.started, reservation)

    def delay(self, flight: Flight) -> float:
        """How long a new call should wait. Calls that start together also end together, and then
        all queue for the interpreter; spread out, each has it to itself."""
        now = time.monotonic()
        start = max(now, self._next_start)
        self._next_start = start + min(0.9 * self._fastest / self.concurrency, _WIDEST_SPACING)
        return start - now + _PAUSE_SECONDS * self._lost[flight.key]

    def end(self, flight: Flight, outcome: Outcome) -> dict[ReplyKey, Outcome]:
        """Take a call's outcome. Return it by its key, unless it is held or to be tried again."""
        self.flying -= 1
        key, pattern = flight.key, self.pattern
        self._is_on_trial &= bool(key)
        if isinstance(outcome, Fatal):
            self.halt(outcome)
        if self.responder.immediate or isinstance(outcome, NotAsked | Fatal):
            pass
        elif isinstance(outcome, Completion) and self._is_a_result(outcome):
            self._fastest = min(self._fastest, outcome.seconds or math.inf)
            pattern.note_answer(flight.number, is_trial=not key)
            self._note_sight(flight.request)
        elif self._needs_more_money(flight, outcome):
            self.ready.extendleft(filter(None, [key]))
            return {}
        elif not key:
            self.halt(failed_trial(outcome))
        else:
            return self._fail(key, flight.number, outcome)
        return {key: outcome} if key else {}

    def note_stored(self, request: ModelRequest, reply: StoredReply) -> None:
        """Take note of a reply that another sweep got."""
        if reply.ending not in UNANSWERED:
            self.pattern.has_answered = True
            self._note_sight(request)

    def _note_sight(self, answered: ModelRequest) -> None:
        self.pattern.has_seen = self.pattern.has_seen or self.responder.sends_files(answered)

    def released(self) -> dict[ReplyKey, Outcome]:
        return self.pattern.release(self._is_idle, self.stopped_by)

    def _is_a_result(self, reply: Completion) -> bool:
        """An application that gives no text has given its answer."""
        return reply.is_answer or (reply.ending == "empty" and not self.responder.owes_text)

    def _needs_more_money(self, flight: Flight, outcome: Outcome) -> bool:
        """Whether a capped call is to be made again, with a new reservation."""
        if not (flight.reservation and isinstance(self.responder, LiveModel)):
            return False
        if isinstance(outcome, Outgrown):
            self.outgrown[flight.key] = flight.reservation.reply_limit or 0
            return True
        if not (isinstance(outcome, Transient) and outcome.cost is None):
            return False
        self._lost[flight.key] += 1
        return not outcome.is_final(self._lost[flight.key], self.responder.model.settings.retries)

    def _fail(self, key: ReplyKey, number: int, outcome: Outcome) -> dict[ReplyKey, Outcome]:
        is_rejection = isinstance(outcome, Completion) and outcome.ending == "rejected"
        if is_rejection and key in self.rejected_before:
            return {key: outcome}
        self.pattern.note_failure(outcome)
        if isinstance(outcome, Exception):
            if why := self.pattern.lost_in_a_row():
                self.halt(why)
            return {key: outcome}
        if is_rejection and key not in self.pattern.first_rejected:  # which may be by chance
            self.pattern.first_rejected[key] = number
            if self.responder.sends_files(self.open[key][0]):
                self.pattern.with_files.add(key)
            self.ready.insert(self.concurrency, key)
        else:
            self.pattern.hold(key, outcome, self.started)
        return {}

    @property
    def _is_idle(self) -> bool:
        return self.exhausted and not (self.ready or self.flying)

    @property
    def wants_more(self) -> bool:
        return not self.exhausted and len(self.ready) < self.concurrency
