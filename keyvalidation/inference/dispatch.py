"""Handing a sweep's calls to workers.

The command that started the sweep still decides each call, so its cost cap holds however many
workers there are. A call is a row in `calls`, and a Procrastinate job that names it. The worker
stores an answer itself, so the reply is kept even if that command has died.
"""

import threading
import time
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import asdict, replace
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any

from sqlalchemy import delete, inspect, text
from sqlmodel import Session, col, select

from keyvalidation.inference.completion import (
    CallFailed,
    Completion,
    Fatal,
    NotAsked,
    Outgrown,
    Transient,
)
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import LiveModel
from keyvalidation.store.attachments import stored_among
from keyvalidation.store.database import Database, Unavailable
from keyvalidation.store.engines import is_postgres
from keyvalidation.store.locks import CALLS
from keyvalidation.store.tables import Call

TASK = "answerkey.call"
SILENT_SECONDS = 10  # a worker that has not been heard for this long is taken for dead
_POLL_SECONDS = 0.05
_FAILURES = {each.__name__: each for each in (CallFailed, Fatal, NotAsked, Outgrown, Transient)}


def live_workers(database: Database) -> int:
    if not is_postgres(database.engine) or not find_spec("procrastinate"):
        return 0
    with database.read() as session:
        has_queue = inspect(session.connection()).has_table("procrastinate_workers")
        return _heard(session) if has_queue else 0


def _heard(session: Session) -> int:
    query = "SELECT count(*) FROM procrastinate_workers "
    query += "WHERE last_heartbeat > now() - :seconds * interval '1 second'"
    return int(session.connection().scalar(text(query), {"seconds": SILENT_SECONDS}))


class Dispatcher:
    def __init__(self, database: Database, workers: int) -> None:
        import procrastinate

        self.database, self.workers = database, workers
        self._queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
        self._new: SimpleQueue[tuple[Call, Future[Completion]]] = SimpleQueue()
        self._sent: dict[int, Future[Completion]] = {}
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._ended, self._heard_at = threading.Event(), time.monotonic()
        self._thread.start()

    def respond(
        self, responder: LiveModel, request: ModelRequest, stop: threading.Event
    ) -> Completion:
        if not self._has_files(request):  # a worker may be on a machine without the folder
            return responder.respond(request, stop)
        model, future = responder.model, Future[Completion]()
        settings = model.settings.model_dump()
        ask = asdict(replace(request, folder=""))
        order = {"name": model.name, "settings": settings, "ask": ask}
        key = f"{responder.fingerprint(request)} {request.repeat}"
        self._new.put((Call(request=key, subject=request.subject, order=order), future))
        return future.result()

    def _has_files(self, request: ModelRequest) -> bool:
        if not (hashes := {each.sha256 for each in request.attached}):
            return True
        with self.database.read() as session:
            return stored_among(session, hashes) == hashes

    def close(self) -> None:
        """What is still queued is withdrawn, so that after Ctrl-C nothing more is spent."""
        self._ended.set()
        self._thread.join()
        with suppress(Unavailable), self.database.write(CALLS) as session:
            session.exec(delete(Call).where(col(Call.id).in_(self._sent)))
        self._fail([], "the sweep was stopped")

    def _serve(self) -> None:
        while not self._ended.wait(_POLL_SECONDS):
            new = [self._new.get() for _ in range(self._new.qsize())]
            try:
                self._exchange(new)
            except Exception as error:  # the sweep waits for a result, so there must always be one
                self._fail([future for _, future in new], str(error))

    def _fail(self, unsent: list[Future[Completion]], why: str) -> None:
        for future in {*self._sent.values(), *unsent}:
            if not future.done():
                future.set_exception(Fatal(why, cost=None))

    def _exchange(self, new: list[tuple[Call, Future[Completion]]]) -> None:
        with self.database.read() as session:
            query = select(Call.id, Call.outcome).where(col(Call.id).in_(self._sent))
            standing = dict(session.exec(query).all())
            if _heard(session):
                self._heard_at = time.monotonic()
        if time.monotonic() - self._heard_at > 2 * SILENT_SECONDS:
            raise Fatal("no worker is alive. Start one, or start again to make the calls here")
        gone = outcome_json(CallFailed("the call was withdrawn", cost=None))
        ended = {name: outcome for name in self._sent if (outcome := standing.get(name, gone))}
        if not (new or ended):
            return
        with self.database.write(CALLS) as session:
            session.exec(delete(Call).where(col(Call.id).in_(ended)))
            session.add_all(call for call, _ in new)
            session.flush()
            # Jobs with one lock run in turn, so of two sweeps with the same request only one pays.
            jobs = [
                self._queue.configure_task(TASK, lock=call.request).make_new_job(call=call.id)
                for call, _ in new
            ]
            if jobs:
                driver = session.connection().connection.driver_connection
                self._queue.job_manager.batch_defer_jobs(jobs, driver)
        self._sent |= {call.id: future for call, future in new}
        for name, outcome in ended.items():
            if (future := self._sent.pop(name)).done():
                continue
            if "error" in outcome:
                kind = _FAILURES[outcome["kind"]]
                future.set_exception(kind(outcome["error"], **outcome["facts"]))
            else:
                future.set_result(Completion(**outcome))


def outcome_json(outcome: Completion | Exception) -> dict[str, Any]:
    """Return what a worker sends back. A reply that it has stored needs only its figures."""
    if isinstance(outcome, Completion):
        return asdict(replace(outcome, text="", response=None) if outcome.is_stored else outcome)
    known = outcome if type(outcome) in _FAILURES.values() else Fatal(str(outcome))
    return {"error": str(known), "kind": type(known).__name__, "facts": vars(known)}


def dispatching(database: Database) -> AbstractContextManager[Dispatcher | None]:
    """A dispatcher, or None where no worker is alive."""
    workers = live_workers(database)
    return closing(Dispatcher(database, workers)) if workers else nullcontext()
