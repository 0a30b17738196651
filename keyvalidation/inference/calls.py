"""Calling one model from many threads: its rate limit, and the one layer of retries."""

import threading
import time
from collections.abc import Callable
from concurrent import futures
from functools import partial

from sqlalchemy import text
from tenacity import (
    RetryCallState,
    Retrying,
    sleep_using_event,
    wait_exponential,
    wait_random_exponential,
)

from keyvalidation.hashing import digest
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Blocked, Completion, Fatal, NotAsked, Transient
from keyvalidation.store.engines import is_postgres
from keyvalidation.store.locks import Lock
from keyvalidation.store.tables.replies import RateLimit

# Half fixed and half random: from 0.25 to 0.5 s at first, and from 15 to 30 s at most.
_BACK_OFF = wait_exponential(0.25, 15) + wait_random_exponential(0.25, 15)
_LONGEST_RETRY_AFTER = 300.0
_GRACE_SECONDS = (
    1.0  # in which the client's own time-out, which closes the connection, can come first
)


class Caller:
    def __init__(self, model: Model) -> None:
        self.model = model
        per_minute = model.settings.requests_per_minute
        self._gap = 60 / per_minute if per_minute else 0.0
        self._lock = threading.Lock()
        self._not_before = 0.0  # one 429 holds back every thread of this model

    def call(
        self, attempt: Callable[[], Completion], stop: threading.Event, is_capped: bool = False
    ) -> Completion:
        """Under a cap, an attempt that may have been charged ends the call, since its money is gone."""

        def is_to_retry(state: RetryCallState) -> bool:
            error = state.outcome and state.outcome.exception()
            if not isinstance(error, Transient) or (is_capped and error.cost is None):
                return False
            return not error.is_final(state.attempt_number, self.model.settings.retries)

        retrying = Retrying(
            retry=is_to_retry,
            wait=self._back_off,
            sleep=sleep_using_event(stop),
            before=lambda _: self._wait_for_turn(stop),
        )
        started = time.perf_counter()
        try:
            timed = partial(self._in_time, attempt)
            return retrying(attempt if self.model.settings.python else timed)
        except Blocked as refusal:
            return refusal.as_reply(time.perf_counter() - started)
        except Transient as error:
            if not error.unreachable:
                raise
            address = "endpoint" if self.model.settings.endpoint else "api_base"
            raise Fatal(f"{error}. Start it, or check {self.model.setting(address)}.") from None

    def _in_time(self, attempt: Callable[[], Completion]) -> Completion:
        """An HTTP client's time-out is for each read, so it never ends a reply that trickles in."""
        outcome: futures.Future[Completion] = futures.Future()

        def run() -> None:
            try:
                outcome.set_result(attempt())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        if not futures.wait([outcome], self.model.settings.patience + _GRACE_SECONDS).done:
            from keyvalidation.inference.failures import too_slow  # which loads an HTTP client

            raise too_slow(self.model)
        return outcome.result()

    def _back_off(self, state: RetryCallState) -> float:
        """A wait that the provider asks for is spent in `_wait_for_turn`, by every thread."""
        error = state.outcome and state.outcome.exception()
        if not isinstance(error, Transient) or error.retry_after is None:
            return _BACK_OFF(state)
        if error.retry_after > _LONGEST_RETRY_AFTER:
            raise Fatal(
                f"the provider asks for a wait of {error.retry_after:,.0f} seconds ({error}). "
                "Start it again after that."
            )
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + error.retry_after)
        return 0

    def _wait_for_turn(self, stop: threading.Event) -> None:
        while not stop.is_set():
            with self._lock:
                now = time.monotonic()
                if (wait := self._not_before - now) <= 0:
                    wait = self._seconds_until_turn() if self._gap else 0
                    self._not_before = now + (wait or self._gap)
                    if not wait:
                        return
            stop.wait(wait)
        raise NotAsked("the sweep was stopped")

    def _seconds_until_turn(self) -> float:
        """The wait under a rate limit that every process on the project's database shares.

        A wait of 0 means that the turn has been taken.
        """
        settings = self.model.settings
        name = digest([settings.id, settings.api_base, settings.python, settings.endpoint])
        with self.model.database.write((Lock(f"rate {name}"),)) as session:
            now = time.time()
            if is_postgres(connection := session.connection()):  # machines' own clocks may differ
                now = float(connection.scalar(text("SELECT extract(epoch FROM clock_timestamp())")))
            limit = session.get(RateLimit, name) or RateLimit(model=name, last_at=0)
            if 0 < (wait := limit.last_at + self._gap - now) <= self._gap:
                return wait
            limit.last_at = now
            session.add(limit)
        return 0
