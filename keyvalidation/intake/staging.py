"""An import in short transactions, whose items appear all at once or not at all.

An import stops if the task's labels or settings change under it, or if items are erased or
redacted. A killed one leaves hidden items, which the task's next import or any `forget` removes.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.importing import Importer, ImportResult
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.strata import Census, Strata, latest_sample, members, take_census
from keyvalidation.store.arrivals import remove_arrivals
from keyvalidation.store.attachments import drop_unheld_files
from keyvalidation.store.database import expect_bulk
from keyvalidation.store.erasures import last_erasure
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import CurrentTask, load_task

_AT_A_TIME = 500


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
        importer = self.importer
        for records in importer.batches(_AT_A_TIME):
            with self._project.read() as session:
                expect_bulk(session.connection())
                batch = importer.sort(session, records)
            if batch.requests:
                with self._project.write(self._locks) as session:
                    self._unchanged_task(session)
                    importer.store(session, batch)
            if progress:
                progress(importer.records)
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
