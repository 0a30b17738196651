"""Getting a stored reply for every request, and paying for none twice.

One thread owns the database. It starts a call only when an earlier reply is committed, so a kill
loses no more than the calls in flight.
"""

import gc
import math
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import update
from sqlmodel import Session, col
from tenacity import retry, retry_if_exception_type, wait_fixed

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.budget import Budget, Work
from keyvalidation.inference.claims import release_abandoned
from keyvalidation.inference.completion import BLOCKED, CallFailed, Completion, Fatal, NotAsked
from keyvalidation.inference.dispatch import dispatching
from keyvalidation.inference.lanes import Lane
from keyvalidation.inference.responders import ModelRequest, Responder
from keyvalidation.inference.stored import (
    ReplyKey,
    StoredReply,
    find_stored,
    store_replies,
    with_stored,
)
from keyvalidation.inference.withholding import Withholder
from keyvalidation.store.database import Busy, Unavailable, batches
from keyvalidation.store.erasures import erased_since, last_erasure
from keyvalidation.store.locks import CALLS, REPLIES, Locks
from keyvalidation.store.project import Project
from keyvalidation.store.tables.replies import Reply

_LOOK_AHEAD = 500
_KEPT_AT_ONCE = 250
_HAND_OVER_SECONDS = 1.0
_BETWEEN_COLLECTIONS = 2000
_ERASED = "its item was erased"
_CAPPED = "the cost cap was reached; start it again to go on"
_STOPPED = "it was stopped; start it again to go on"
_FEWEST_REFUSALS = 10
_ALL_REFUSED = {
    "too long": "every prompt was refused as too long; see that max_tokens leaves room in the context",
    "filtered": "every prompt was filtered; see to the system prompt, or the provider's filter",
}
# Replies that have been paid for wait for as long as another writer holds the lock.
_until_unlocked = retry(retry=retry_if_exception_type(Busy), wait=wait_fixed(1))


@dataclass(frozen=True)
class Answered:
    responder: Responder
    request: ModelRequest
    reply: StoredReply | None
    failure: Exception | None = None
    is_erased: bool = False  # its item, while the sweep went on
    reading: Any = None  # what the sweep's `read` made of it

    @property
    def error(self) -> str | None:
        return (str(self.failure) or type(self.failure).__name__) if self.failure else None

    @property
    def is_unasked(self) -> bool:
        return isinstance(self.failure, NotAsked)


@dataclass
class Progress:
    """`calls` and `spent` are for replies that were not stored before."""

    total: int
    done: int = 0
    failed: int = 0
    unasked: int = 0  # of the failed
    calls: int = 0
    spent: float = 0.0
    errors: Counter[tuple[str, str]] = field(default_factory=Counter)  # by model and message
    long_prompts: Counter[str] = field(default_factory=Counter)  # that may be cut, by model
    unmetered: Counter[str] = field(default_factory=Counter)  # replies with no usage, under a cap
    started: float = field(default_factory=time.monotonic)

    def add(self, later: "Progress") -> None:
        """Count in a sweep that followed this one."""
        self.failed += later.failed
        self.unasked += later.unasked
        self.calls += later.calls
        self.spent += later.spent
        self.errors += later.errors
        self.unmetered += later.unmetered
        self.long_prompts += later.long_prompts


OnAnswers = Callable[[Session, list[Answered]], None]
OnProgress = Callable[[Progress], None]


class Stopped(Exception):
    """Raised by whoever watches a sweep, to end it once the calls in flight are stored."""


class _Result(NamedTuple):
    lane: Lane
    key: ReplyKey
    outcome: Completion | Exception


def sweep(
    project: Project,
    work: Work,
    total: int,
    keep: OnAnswers,
    watch: OnProgress | None = None,
    budget: Budget | None = None,
    locks: Locks = REPLIES,
    read: Callable[[Answered], object] | None = None,
    held_out: bool = False,
) -> Progress:
    """`keep` is handed the answers in batches, each after its replies are committed.

    It runs under `locks`. Slow work on an answer belongs in `read`, which runs before it with none.
    `held_out` says that all the requests are about held-out rows, which may be another project's.
    """
    with project.read() as session:
        erasure = last_erasure(session)
    if not all(responder.immediate for responder, _ in work):
        # Commands seldom collect garbage, but each call leaves cycles behind, which would pile up.
        gc.set_threshold(min(gc.get_threshold()[0], _BETWEEN_COLLECTIONS))
    with dispatching(project.database) as workers:
        lanes = [Lane(responder, requests, workers) for responder, requests in work]
        withholder = Withholder(project.database, held_out)
        run = _Sweep(
            project, lanes, Progress(total), keep, watch, budget, erasure, locks, read, withholder
        )
        try:
            run.to_the_end()
        finally:
            run.close()
    return run.progress


@dataclass
class _Sweep:
    project: Project
    lanes: list[Lane]
    progress: Progress
    keep: OnAnswers
    watch: OnProgress | None
    budget: Budget | None
    last_erasure: int  # before it began
    locks: Locks
    read: Callable[[Answered], object] | None
    withholder: Withholder
    erased: set[str] = field(default_factory=set)  # since then
    results: queue.SimpleQueue[_Result] = field(default_factory=queue.SimpleQueue)
    has_claims: bool = False
    # A model's refusals are held back until it has replied to anything.
    refusals: dict[Responder, list[Answered]] = field(default_factory=dict)
    have_replied: set[Responder] = field(default_factory=set)

    def to_the_end(self) -> None:
        answered: list[Answered] = []
        handed_at = claimed_at = 0.0
        self._show()
        while True:
            hungry = [lane for lane in self.lanes if lane.wants_more]
            for lane in hungry:
                answered += self._look_ahead(lane)
            is_due = time.monotonic() - claimed_at > _HAND_OVER_SECONDS
            if is_due or any(lane.unclaimed for lane in hungry):
                answered += self._claim()
                claimed_at = time.monotonic()
            self._launch()
            ended = all(lane.exhausted and not lane.open for lane in self.lanes)
            # Scoring is done in batches, because no reply can be stored while it goes on.
            has_waited = time.monotonic() - handed_at > _HAND_OVER_SECONDS
            if ended or has_waited or len(answered) >= _LOOK_AHEAD:
                self._hand_over([*self._sifted(answered), *(self._held_back() if ended else ())])
                answered, handed_at = [], time.monotonic()
            if ended:
                return
            idle = not any(lane.wants_more for lane in self.lanes)
            answered += self._store(self._collect(wait=idle))

    def close(self) -> None:
        for lane in self.lanes:
            lane.stop.set()
        if self.has_claims:
            with suppress(Unavailable), self.project.database.write(CALLS) as session:
                for lane in self.lanes:
                    lane.claims.release(session)

    def _look_ahead(self, lane: Lane) -> list[Answered]:
        requests = list(islice(lane.requests, _LOOK_AHEAD))
        lane.exhausted = len(requests) < _LOOK_AHEAD
        answered = []
        for request, key, stored in with_stored(self.project, lane.responder, requests):
            if lane.responder.may_be_cut(request):
                self.progress.long_prompts[lane.responder.identity.shown] += 1
            if stored:
                answered.append(Answered(lane.responder, request, stored))
                continue
            if key not in lane.open:
                (lane.ready if lane.responder.immediate else lane.unclaimed).append(key)
            lane.open.setdefault(key, []).append(request)
        return answered

    def _claim(self) -> list[Answered]:
        """Make ready the calls that no other sweep has, and take the replies that others got."""
        calling = (lane for lane in self.lanes if not lane.responder.immediate)
        lanes = [lane for lane in calling if lane.open or lane.finished]
        answered: list[Answered] = []
        for lane, stored, taken in self._write_claims(lanes) if lanes else ():
            lane.ready += taken
            resolved = {*stored, *taken}
            lane.unclaimed = [key for key in lane.unclaimed if key not in resolved]
            lane.finished = []
            for key, reply in stored.items():
                answered += (Answered(lane.responder, each, reply) for each in lane.open.pop(key))
        return answered

    @_until_unlocked
    def _write_claims(
        self, lanes: list[Lane]
    ) -> list[tuple[Lane, dict[ReplyKey, StoredReply], list[ReplyKey]]]:
        self.has_claims, asked_at, found = True, time.monotonic(), []
        with self.project.write(CALLS) as session:
            self.erased = erased_since(session, self.last_erasure)
            for lane in lanes:
                lane.claims.renew(session, lane.finished)
            # After a wait for the lock, other sweeps have had no chance to renew theirs.
            if time.monotonic() - asked_at < _HAND_OVER_SECONDS:
                release_abandoned(session)
            for lane in lanes:
                known = find_stored(session, lane.unclaimed)
                stored = {key: known[key] for key in lane.unclaimed if key in known}
                wanted = [key for key in lane.unclaimed if key not in known]
                taken = wanted if lane.stopped_by else lane.claims.take(session, wanted)
                found.append((lane, stored, taken))
        return found

    def _launch(self) -> None:
        """Under a cap the models take turns, so that the money finishes rows and not one model."""
        if self.budget:
            while any(map(self._launch_one, sorted(self.lanes, key=lambda lane: lane.started))):
                pass
        for lane in self.lanes:
            while self._launch_one(lane):
                pass

    def _launch_one(self, lane: Lane) -> bool:
        if not (lane.ready and (lane.stopped_by or lane.flying < lane.concurrency)):
            return False
        request = lane.open[lane.ready[0]][0]
        refusal = NotAsked(_ERASED) if request.subject in self.erased else lane.stopped_by
        if not (refusal or lane.responder.immediate or self._can_afford(lane)):
            if any(each.flying for each in self.lanes):
                return False  # the calls in flight may cost less than was set aside
            refusal = lane.stopped_by = NotAsked(_CAPPED)
        key = lane.ready.popleft()
        lane.flying += 1
        lane.started += 1
        if refusal:
            self.results.put(_Result(lane, key, refusal))
        elif lane.responder.immediate:
            self._call(lane, key, request)
        else:
            # Daemons, so that Ctrl-C does not wait for a call that hangs.
            arguments = (lane, key, request, lane.take_turn())
            threading.Thread(target=self._call, args=arguments, daemon=True).start()
        return True

    def _can_afford(self, lane: Lane) -> bool:
        if self.budget is None:
            return True
        # Until a model's first call has ended, nobody knows how much of the money it will take.
        flying = (each.responder for each in self.lanes if each.flying)
        is_trying = any(map(self.budget.is_untried, flying))
        if is_trying or (lane.flying and not self.budget.knows(lane.responder)):
            return False
        amount = self.budget.reserve(lane.responder, lane.open[lane.ready[0]][0])
        if amount is not None:
            lane.reserved[lane.ready[0]] = amount
        return amount is not None

    def _call(self, lane: Lane, key: ReplyKey, request: ModelRequest, delay: float = 0) -> None:
        if delay:
            time.sleep(delay)
        outcome: Completion | Exception
        try:
            outcome = lane.respond(request)
        except Exception as error:  # the sweep waits for a result, so there must always be one
            outcome = error
        self.results.put(_Result(lane, key, outcome))

    def _collect(self, wait: bool) -> list[_Result]:
        results = []
        with suppress(queue.Empty):
            results.append(self.results.get(wait, _HAND_OVER_SECONDS))
            while True:
                results.append(self.results.get_nowait())
        return results

    def _store(self, results: list[_Result]) -> list[Answered]:
        stored = self._commit(results)
        answered: list[Answered] = []
        for lane, key, outcome in results:
            lane.flying -= 1
            if self.budget and key in lane.reserved:
                cost = outcome.cost if isinstance(outcome, Completion) else 0
                if cost is None:
                    self.progress.unmetered[lane.responder.identity.shown] += 1
                self.budget.settle(lane.responder, lane.reserved.pop(key), cost)
            if isinstance(outcome, Exception):
                outcome = self.withholder.showable(outcome, lane.open[key][0])
            if isinstance(outcome, Fatal):
                lane.halt(outcome)
            if not lane.responder.immediate:
                lane.finished.append(key)
                if isinstance(outcome, Completion):
                    lane.fastest = min(lane.fastest, outcome.seconds or math.inf)
                    self.progress.calls += 1
                    self.progress.spent += outcome.cost or 0
            reply, failure = stored.get(key), None
            if reply is None and isinstance(outcome, Exception):
                failure = lane.stopped_by or outcome
            elif reply is None:
                failure = NotAsked(_ERASED)
            answered += (
                Answered(lane.responder, each, reply, failure) for each in lane.open.pop(key)
            )
        return answered

    @_until_unlocked
    def _commit(self, results: list[_Result]) -> dict[ReplyKey, StoredReply]:
        replies = {
            key: (lane.responder.identity.id, lane.open[key][0].subject, outcome)
            for lane, key, outcome in results
            if isinstance(outcome, Completion)
        }
        if not replies:
            return {}
        with self.project.database.write(REPLIES) as session:
            self.erased = erased_since(session, self.last_erasure)
            return store_replies(session, replies, self.erased)

    def _sifted(self, answered: list[Answered]) -> Iterator[Answered]:
        for each in answered:
            responder = each.responder
            if each.reply is None or responder.immediate or responder in self.have_replied:
                yield each
            elif each.reply.ending in BLOCKED:
                self.refusals.setdefault(responder, []).append(each)
            else:
                self.have_replied.add(responder)
                yield from (*self.refusals.pop(responder, ()), each)

    def _held_back(self) -> Iterator[Answered]:
        """When a provider takes no prompt at all, the fault is in the settings and not in the rows."""
        for refusals in self.refusals.values():
            if len(refusals) < _FEWEST_REFUSALS:
                yield from refusals
                continue
            replies = [each.reply for each in refusals if each.reply]
            self._retire({each.id for each in replies})
            failure = CallFailed(_ALL_REFUSED[replies[0].ending])
            yield from (replace(each, reply=None, failure=failure) for each in refusals)

    @_until_unlocked
    def _retire(self, reply_ids: set[int]) -> None:
        """No request finds them again. They stay, since a score or a vote may refer to them."""
        with self.project.database.write(REPLIES) as session:
            for each in reply_ids:
                session.exec(
                    update(Reply).where(col(Reply.id) == each).values(request=f"retired {each}")
                )

    def _hand_over(self, answered: list[Answered]) -> None:
        try:
            if self.read:
                answered = [replace(each, reading=self.read(each)) for each in answered]
            parts = batches(answered, _KEPT_AT_ONCE)
            answered = [each for batch in parts for each in self._keep(batch)]
        except AnswerkeyError as error:
            if not isinstance(error, Unavailable):
                self._wind_down()
            raise
        self.progress.done += len(answered)
        for each in answered:
            if each.error:
                self.progress.failed += 1
                self.progress.unasked += each.is_unasked
                self.progress.errors[each.responder.identity.shown, each.error] += 1
        self._show()

    @_until_unlocked
    def _keep(self, answered: list[Answered]) -> list[Answered]:
        with self.project.write_batch(self.locks) as session:
            self.erased = erased_since(session, self.last_erasure)
            answered = [
                replace(each, reply=None, failure=NotAsked(_ERASED), is_erased=True, reading=None)
                if each.request.subject in self.erased
                else each
                for each in answered
            ]
            self.keep(session, answered)
        return answered

    def _show(self) -> None:
        try:
            if self.watch:
                self.watch(self.progress)
        except Stopped:
            for lane in self.lanes:
                lane.halt(NotAsked(_STOPPED))

    def _wind_down(self) -> None:
        """Stop asking, but store the replies to the calls in flight, which have been paid for."""
        for lane in self.lanes:
            lane.halt(NotAsked(_STOPPED))
        while any(lane.flying for lane in self.lanes):
            self._store(self._collect(wait=True))
            self._claim()
