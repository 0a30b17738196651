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
from typing import Any

from sqlalchemy import delete, inspect, update
from sqlmodel import col
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import CallFailed, Fatal
from keyvalidation.inference.dispatch import SILENT_SECONDS, TASK
from keyvalidation.inference.gateway import load_library
from keyvalidation.inference.responders import LiveModel, ModelRequest
from keyvalidation.inference.stored import Replies, find_stored, store_replies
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

    def make(self, call_id: int) -> None:
        with self.database.read() as session:
            call = session.get(Call, call_id)
            if call is None or call.outcome:
                return
            request = (call.request.partition(" ")[0], call.order["ask"]["repeat"])
            is_stored = request in find_stored(session, [request])
            erasure = last_erasure(session)
        replies, outcome = {}, dict[str, Any](cost=0)
        try:
            if not is_stored:
                responder, room = self._model(call.order)
                responder.prepare()
                with room:
                    reply = responder.respond(ModelRequest(**call.order["ask"]), threading.Event())
                replies[request] = (responder.identity.id, call.subject, reply)
                outcome = {"cost": reply.cost, "seconds": reply.seconds}
        except Unavailable:
            raise  # the job is tried again
        except Exception as error:  # the sweep waits for an outcome, so there must always be one
            is_fatal = isinstance(error, Fatal) or not isinstance(error, CallFailed)
            outcome = {"error": str(error), "fatal": is_fatal}
        try:
            self._keep(call_id, replies, outcome, erasure)
        except DatabaseFault as error:
            self._keep(call_id, {}, {"error": str(error), "fatal": True}, erasure)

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

    @app.task(name=TASK, retry=procrastinate.RetryStrategy(wait=2, retry_exceptions=[Unavailable]))
    async def make_call(call: int) -> None:
        await loop.run_in_executor(pool, calls.make, call)

    while not stopped.is_set():
        with suppress(procrastinate.exceptions.ConnectorException, psycopg.Error):
            async with app.open_async():
                say(
                    f"Making up to {concurrency} calls at a time for {database.place}. Ctrl-C stops it."
                )
                await _serve(app, concurrency, stopped)
        if not stopped.is_set():
            say(f"{database.place} cannot be reached. Trying again.")
            await asyncio.sleep(_BEAT_SECONDS)


async def _serve(app: Any, concurrency: int, stopped: asyncio.Event) -> None:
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
        worker.cancel()  # Procrastinate then lets the running jobs finish
        with suppress(asyncio.CancelledError):
            await worker
