"""Getting a stored reply for every request, and paying for none twice.

One thread owns the database. It starts a call only when an earlier reply is committed, so a kill
loses no more than the calls in flight.
"""

import gc
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from sqlmodel import Session
from tenacity import retry, retry_if_exception_type, wait_fixed

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.budget import Work
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.claims import release_abandoned
from keyvalidation.inference.completion import Completion, Doubted, NotAsked, Outgrown
from keyvalidation.inference.dispatch import dispatching
from keyvalidation.inference.lanes import Lane
from keyvalidation.inference.launching import ERASED, Launcher, Result
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.stored import (
    ReplyKey,
    StoredReply,
    find_stored,
    has_seen_files,
    store_replies,
    with_stored,
)
from keyvalidation.inference.withholding import Withholder
from keyvalidation.store.database import Busy, Unavailable, timed_batches
from keyvalidation.store.erasures import erased_since, last_erasure
from keyvalidation.store.locks import CALLS, REPLIES, Locks
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Role

_LOOK_AHEAD = 500
_FEWEST_KEPT, _SECONDS_TO_KEEP = 250, 0.025  # in one transaction
_HAND_OVER_SECONDS = 1.0
_BETWEEN_COLLECTIONS = 2000
_STOPPED = "it was stopped; start it again to go on"
# Replies that have been paid for wait for as long as another writer holds the lock.
_until_unlocked = retry(retry=retry_if_exception_type(Busy), wait=wait_fixed(1))


@dataclass(frozen=True, slots=True)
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
    def is_empty(self) -> bool:
        """Whether a model gave no text for the first time, so that it is to be asked again."""
        return bool(self.reply and self.reply.ending == "empty" and self.responder.owes_text)

    @property
    def is_unasked(self) -> bool:
        return isinstance(self.failure, NotAsked)


OnAnswers = Callable[[Session, list[Answered]], None]


class Stopped(Exception):
    """Raised by whoever watches a sweep, to end it once the calls in flight are stored."""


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
    with project.read(Role.MAINTAINER) as session:
        erasure = last_erasure(session)
    if not all(responder.immediate for responder, _ in work):
        # Commands seldom collect garbage, but each call leaves cycles behind, which would pile up.
        gc.set_threshold(min(gc.get_threshold()[0], _BETWEEN_COLLECTIONS))
    with dispatching(project.database) as workers:
        lanes = [Lane(responder, requests, workers) for responder, requests in work]
        withholder = Withholder(project.database, held_out)
        launcher = Launcher(lanes, budget, withholder, progress := Progress(total))
        run = _Sweep(project, lanes, launcher, progress, keep, watch, erasure, locks, read)
        try:
            run.to_the_end()
        finally:
            run.close()
    return run.progress


@dataclass
class _Sweep:
    project: Project
    lanes: list[Lane]
    launcher: Launcher
    progress: Progress
    keep: OnAnswers
    watch: OnProgress | None
    last_erasure: int  # before it began
    locks: Locks
    read: Callable[[Answered], object] | None
    erased: set[str] = field(default_factory=set)  # since then
    has_claims: bool = False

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
            self.launcher.launch(self.erased)
            ended = all(lane.exhausted and not lane.open for lane in self.lanes)
            # Scoring is done in batches, because no reply can be stored while it goes on.
            has_waited = time.monotonic() - handed_at > _HAND_OVER_SECONDS
            if ended or has_waited or len(answered) >= _LOOK_AHEAD:
                self._hand_over(answered)
                answered, handed_at = [], time.monotonic()
            if ended:
                return
            idle = not any(lane.wants_more for lane in self.lanes)
            answered += self._store(self.launcher.collect(_HAND_OVER_SECONDS if idle else 0))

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
            if stored:
                lane.note_stored(request, stored)
                answered.append(Answered(lane.responder, request, stored))
                continue
            if key not in lane.open:
                (lane.ready if lane.responder.immediate else lane.unclaimed).append(key)
            lane.open.setdefault(key, []).append(request)
        if not lane.pattern.has_seen and any(map(lane.responder.sends_files, requests)):
            with self.project.read() as session:
                lane.pattern.has_seen = has_seen_files(session, lane.responder.identity.id)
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
                lane.note_stored(lane.open[key][0], reply)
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
                stored = {
                    key: known[key]
                    for key in lane.unclaimed
                    if key in known and known[key].serves(lane.responder)
                }
                wanted = [key for key in lane.unclaimed if key not in stored]
                lane.rejected_before.update(
                    key for key in wanted if key in known and known[key].ending == "rejected"
                )
                taken = wanted if lane.stopped_by else lane.claims.take(session, wanted)
                found.append((lane, stored, taken))
        return found

    def _store(self, results: list[Result]) -> list[Answered]:
        stored = self._commit(results)
        answered: list[Answered] = []
        for lane, key, outcome in results:
            if not lane.responder.immediate:
                lane.finished.append(key)
            reply, failure = stored.get(key), None
            if isinstance(outcome, Exception):
                has_own_cause = isinstance(outcome, Outgrown) or not lane.stopped_by
                reply, failure = None, outcome if has_own_cause else lane.stopped_by
            elif reply is None:
                failure = NotAsked(ERASED)
            answered += (
                Answered(lane.responder, each, reply, failure) for each in lane.open.pop(key)
            )
        return answered

    @_until_unlocked
    def _commit(self, results: list[Result]) -> dict[ReplyKey, StoredReply]:
        replies = {
            key: (lane.responder.identity.id, lane.open[key][0].subject, reply)
            for lane, key, outcome in results
            if isinstance(
                reply := outcome.reply if isinstance(outcome, Doubted) else outcome, Completion
            )
        }
        if not replies:
            return {}
        with self.project.database.write(REPLIES) as session:
            self.erased = erased_since(session, self.last_erasure)
            return store_replies(session, replies, self.erased)

    def _hand_over(self, answered: list[Answered]) -> None:
        try:
            if self.read:
                answered = [replace(each, reading=self.read(each)) for each in answered]
            parts = timed_batches(answered, _FEWEST_KEPT, _SECONDS_TO_KEEP)
            answered = [each for batch in parts for each in self._keep(batch)]
        except AnswerkeyError as error:
            if not isinstance(error, Unavailable):
                self._wind_down()
            raise
        self.progress.done += len(answered)
        for each in answered:
            if each.reply and each.request.attachments and each.responder.draws_pages(each.request):
                self.progress.as_pages[each.responder.identity.shown] += 1
            if each.reply and each.responder.loses_thinking(each.request):
                self.progress.without_thinking[each.responder.identity.shown] += 1
            if each.error:
                self.progress.failed += 1
                self.progress.unasked += each.is_unasked
                self.progress.errors[each.responder.identity.shown, each.error] += 1
        self._show()

    @_until_unlocked
    def _keep(self, batch: Sequence[Answered]) -> list[Answered]:
        with self.project.write_batch(self.locks) as session:
            self.erased = erased_since(session, self.last_erasure)
            answered = [
                replace(each, reply=None, failure=NotAsked(ERASED), is_erased=True, reading=None)
                if each.request.subject in self.erased
                else each
                for each in batch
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
            self._store(self.launcher.collect(_HAND_OVER_SECONDS))
            self._claim()
