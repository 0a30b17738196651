"""An import in short transactions, whose items appear all at once or not at all.

An import stops if the task's labels or settings change under it, or if items are erased or
redacted. A killed one leaves hidden items, which the task's next import or any `forget` removes.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.importing import Importer, ImportResult, SortedBatch
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.strata import Census, Strata, latest_sample, members, take_census
from keyvalidation.store.arrivals import remove_arrivals
from keyvalidation.store.attachments import drop_unheld_files
from keyvalidation.store.database import expect_bulk
from keyvalidation.store.erasures import last_erasure
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Label
from keyvalidation.tasks.current import CurrentTask, load_task

# Items in one transaction. Ids that are hashes put each item on its own page of the index, so large
# batches write far less. But a save waits for a whole batch, so they are small while people label.
_AT_A_TIME, _MOST_AT_A_TIME = 512, 16_384
_QUIET_SECONDS = 120


class StagedImport:
    def __init__(self, project: Project, task_name: str, request: ImportRequest) -> None:
        self._project, self._name, self._token = project, task_name, secrets.token_hex(8)
        self._locks = shared_task_lock(task_name)
        self._census: dict[int, Census] = {}  # by the sample whose strata it counts
        with project.write(self._locks) as session:
            task = load_task(session, task_name)
            self.importer, self._terms = Importer(session, task, request), _terms(session, task)
            task.record.arriving_after, task.record.arriving_by = self.importer.newest, self._token

    def read_file(self, progress: Callable[[int], None] | None) -> None:
        """A second thread stores each batch while the next one is read."""
        importer = self.importer
        importer.batch_size = _AT_A_TIME
        with ThreadPoolExecutor(1) as writer:
            commit = writer.submit(lambda: None)

            def wait_for_commit() -> None:
                commit.result()
                if progress and importer.records:
                    progress(importer.records)

            for records in importer.batches():
                wait_for_commit()
                with self._project.read() as session:
                    expect_bulk(session.connection())
                    batch = importer.sort(session, records)
                    is_urgent = bool(batch.files) or _are_people_labelling(session)
                if batch.requests:
                    commit = self._store(writer, batch, is_urgent)
                larger = min(2 * importer.batch_size, _MOST_AT_A_TIME)
                importer.batch_size = _AT_A_TIME if is_urgent else larger
            wait_for_commit()
        importer.require_usable()
        with self._project.read() as session:
            importer.log.count(session)
            if sample := latest_sample(session, importer.task.id):
                strata, more = Strata(**sample.strata), importer.log.gains
                pool = (
                    each._replace(traffic=each.traffic + more[each.id]) if each.id in more else each
                    for each in members(session, sample.task_id, strata, with_arrivals=True)
                )
                self._census[sample.id] = take_census(pool, strata)[1]

    def _store(self, writer: Executor, batch: SortedBatch, is_urgent: bool) -> Future[None]:
        """Reading would slow the writer and touch its files, so an urgent batch shares only its commit."""
        is_stored = threading.Event()

        def store() -> None:
            with self._project.write(self._locks) as session:
                self._unchanged_task(session)
                self.importer.store(session, batch)
                is_stored.set()

        commit = writer.submit(store)
        commit.add_done_callback(lambda _: is_stored.set())
        if is_urgent:
            is_stored.wait()
        return commit

    def finish(self, session: Session) -> tuple[CurrentTask, ImportResult]:
        """The items appear when this transaction commits."""
        task = self._unchanged_task(session)
        sample = latest_sample(session, task.id)
        census = self._census.get(sample.id) if sample else None
        return task, self.importer.finish(session, task, census)

    def _unchanged_task(self, session: Session) -> CurrentTask:
        task = load_task(session, self._name, shows_nothing=True)
        if task.record.arriving_by != self._token or _terms(session, task) != self._terms:
            raise AnswerkeyError(
                f"While the file was being read, someone changed the labels or settings of {task.name}, "
                "or took items out. Nothing was imported. Import it again.",
                code="changed_meanwhile",
            )
        return task


def _are_people_labelling(session: Session) -> bool:
    last = session.exec(select(Label.created_at).order_by(col(Label.id).desc()).limit(1)).first()
    return last is not None and time.time() - last < _QUIET_SECONDS


def _terms(session: Session, task: CurrentTask) -> tuple[object, ...]:
    """What the reading of a file depends on."""
    settings = task.record.model_dump(include={"id", "markers", "shown", "language", "redaction"})
    return settings, task.guideline.labels, task.guideline.form, last_erasure(session)


@contextmanager
def staged_import(
    project: Project, task_name: str, request: ImportRequest, on_wait: Callable[[], None]
) -> Iterator[StagedImport]:
    """Whatever has not appeared when the block ends is removed, as is what a killed import left."""
    with project.read() as session:
        task_id = load_task(session, task_name).id
    with project.database.alone(f"import {task_id}", on_wait):
        _clear(project, task_name)
        try:
            staged = StagedImport(project, task_name, request)
            with closing(staged.importer):
                yield staged
        finally:
            with suppress(AnswerkeyError):  # they stay hidden, and the next import removes them
                _clear(project, task_name)


def _clear(project: Project, task_name: str) -> None:
    with project.read() as session:
        record = load_task(session, task_name, shows_nothing=True).record
    if record.arriving_after is None:
        return
    while record.arriving_after is not None:
        with project.write_batch(shared_task_lock(task_name)) as session:
            record = load_task(session, task_name, shows_nothing=True).record
            remove_arrivals(session, record, _AT_A_TIME)
    # Apart from the deletes, so that of two imports which fail together, the later sees both.
    with project.write_batch(shared_task_lock(task_name)) as session:
        drop_unheld_files(session)
