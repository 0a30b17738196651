"""A worker: it makes the calls that sweeps hand over, and stores their replies."""

import asyncio
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import delete, inspect, update
from sqlmodel import col
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Completion, Fatal, NotAsked, Transient
from keyvalidation.inference.dispatch import SILENT_SECONDS, TASK, outcome_json
from keyvalidation.inference.library import load_library
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import LiveModel
from keyvalidation.inference.stored import Replies, ReplyKey, find_stored, store_replies
from keyvalidation.store.database import Database, DatabaseFault, Unavailable
from keyvalidation.store.engines import FOR_POOLERS, is_postgres, postgres_url
from keyvalidation.store.erasures import erased_since, last_erasure
from keyvalidation.store.locks import REPLIES
from keyvalidation.store.settings import ModelSettings
from keyvalidation.store.tables import Call

_BEAT_SECONDS = 2
_STORING_TRIES = 60
_ABANDONED_SECONDS = 24 * 3600


class _Calls:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._models: dict[str, tuple[LiveModel, threading.Semaphore]] = {}

    def make(self, call_id: int, is_taken_over: bool) -> None:
        with self.database.read() as session:
            call, erasure = session.get(Call, call_id), last_erasure(session)
        if call is None or call.outcome:
            return
        request, replies = ModelRequest(**call.order["ask"]), {}
        key = (call.request.partition(" ")[0], request.repeat)
        outcome: Completion | Exception
        try:
            responder, room = self._model(call.order)
            responder.prepare()
            with room:
                outcome = self._answer(call_id, key, responder, request, is_taken_over)
            # The sweep decides whether a refusal is its row's result, and then stores it.
            if outcome.is_answer and not (outcome.is_stored or request.is_trial):
                replies[key] = (responder.identity.id, call.subject, outcome)
                outcome = replace(outcome, is_stored=True)
        except Unavailable:
            raise  # the job is tried again
        except Exception as error:  # the sweep waits for an outcome, so there must always be one
            outcome = error
        try:
            self._keep(call_id, replies, outcome_json(outcome), erasure)
        except DatabaseFault as error:
            self._keep(call_id, {}, outcome_json(Fatal(str(error), cost=None)), erasure)

    def _answer(
        self,
        call_id: int,
        key: ReplyKey,
        responder: LiveModel,
        request: ModelRequest,
        is_taken_over: bool,
    ) -> Completion:
        """Make the call, unless it was withdrawn or answered while it waited for its turn."""
        with self.database.read() as session:
            if session.get(Call, call_id) is None:
                raise NotAsked("the call was withdrawn")
            stored = find_stored(session, [key]).get(key)
        if stored and stored.serves(responder):
            return Completion("", "complete", cost=0, is_stored=True)
        if is_taken_over and request.is_capped:  # the first worker may have spent its money
            raise Transient("its worker was lost", cost=None)
        return responder.respond(request, threading.Event())

    def _model(self, order: dict[str, Any]) -> tuple[LiveModel, threading.Semaphore]:
        name = canonical([order["name"], order["settings"]])
        if name not in self._models:
            settings = ModelSettings.model_validate(order["settings"])
            responder = LiveModel(Model(order["name"], settings, self.database))
            self._models.setdefault(name, (responder, threading.Semaphore(settings.concurrency)))
        return self._models[name]

    @retry(
        retry=retry_if_exception_type(Unavailable),
        stop=stop_after_attempt(_STORING_TRIES),
        wait=wait_fixed(1),
        reraise=True,
    )
    def _keep(self, call_id: int, replies: Replies, outcome: dict[str, Any], erasure: int) -> None:
        """The reply has been paid for, so a restart of the database is waited out."""
        with self.database.write(REPLIES) as session:
            store_replies(session, replies, erased_since(session, erasure))
            session.exec(update(Call).where(col(Call.id) == call_id).values(outcome=outcome))


def work(database: Database, concurrency: int, say: Callable[[str], None]) -> None:
    """Make calls until SIGINT or SIGTERM, and then finish those in flight."""
    if not is_postgres(database.engine):
        raise AnswerkeyError(
            "This project is on SQLite, where each command makes its own calls and no worker is needed.",
            code="needs_postgres",
        )
    if sys.platform == "win32":
        raise AnswerkeyError(
            "A worker does not run on Windows. Start it under WSL or on another machine. "
            "Without one, each command makes its own calls.",
            code="unsupported_system",
        )
    try:
        import procrastinate
    except ImportError:
        raise AnswerkeyError(
            "A worker needs an extra. In answerkey's folder, run: pip install '.[postgres]'",
            code="missing_extra",
        ) from None
    for name in ("procrastinate", "psycopg"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with database.write() as session:
        session.exec(delete(Call).where(col(Call.created_at) < time.time() - _ABANDONED_SECONDS))
        if not inspect(connection := session.connection()).has_table("procrastinate_jobs"):
            connection.connection.cursor().execute(procrastinate.schema.SchemaManager.get_schema())
    load_library()
    with ThreadPoolExecutor(concurrency) as pool:
        asyncio.run(_until_stopped(database, pool, concurrency, say))


async def _until_stopped(
    database: Database, pool: ThreadPoolExecutor, concurrency: int, say: Callable[[str], None]
) -> None:
    import procrastinate
    import psycopg

    calls, loop, stopped = _Calls(database), asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopped.set)
    address = postgres_url(str(database.place)).render_as_string()
    connector = procrastinate.PsycopgConnector(conninfo=address, min_size=2, kwargs=FOR_POOLERS)
    app = procrastinate.App(connector=connector)

    names: set[int] = set()  # under which Procrastinate has known this worker
    again = procrastinate.RetryStrategy(wait=2, retry_exceptions=[Unavailable])

    @app.task(name=TASK, retry=again, pass_context=True)
    async def make_call(context: Any, call: int) -> None:
        names.add(context.job.worker_id)
        await loop.run_in_executor(pool, calls.make, call, context.job.attempts > 0)

    while not stopped.is_set():
        with suppress(procrastinate.exceptions.ConnectorException, psycopg.Error):
            async with app.open_async():
                say(
                    f"Making up to {concurrency} calls at a time for {database.place}. Ctrl-C stops it."
                )
                await _serve(app, concurrency, stopped, names)
        if not stopped.is_set():
            say(f"{database.place} cannot be reached. Trying again.")
            await asyncio.sleep(_BEAT_SECONDS)


async def _serve(app: Any, concurrency: int, stopped: asyncio.Event, names: set[int]) -> None:
    from procrastinate.exceptions import ConnectorException

    worker = asyncio.create_task(
        app.run_worker_async(
            concurrency=concurrency,
            delete_jobs="always",
            install_signal_handlers=False,
            fetch_job_polling_interval=1,
            update_heartbeat_interval=_BEAT_SECONDS,
        )
    )
    try:
        while not (worker.done() or stopped.is_set()):
            stalled = await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=SILENT_SECONDS)
            for job in stalled:
                await app.job_manager.retry_job(job)
            await asyncio.wait([worker], timeout=1)
    finally:
        # Procrastinate lets the running jobs finish, but first stops its heartbeat. Another
        # worker would then take this one for dead, and make its calls again.
        worker.cancel()
        while not (await asyncio.wait([worker], timeout=_BEAT_SECONDS))[0]:
            with suppress(ConnectorException):
                for name in list(names):
                    await app.job_manager.update_heartbeat(name)
        with suppress(asyncio.CancelledError):
            await worker
