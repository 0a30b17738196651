"""Opening the rows behind a figure of a judge's card."""

import time

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.judging.roster import one_question
from keyvalidation.judges import figures
from keyvalidation.judges.judged_items import load_judged_task
from keyvalidation.judges.versions import find_version
from keyvalidation.store.project import Project, is_viewer
from keyvalidation.tasks.current import CurrentTask, read_task, write_task


def items_behind(
    session: Session, task: CurrentTask, question: str | None, judge: str | None, figure: str | None
) -> list[int]:
    """Return the items that a figure counts. `judge` is NAME or NAME@VERSION."""
    task = one_question(task, question)
    require_known("judged", figure, (*figures.FIGURES, figures.LABELLED_TWICE))
    if figure == figures.LABELLED_TWICE:
        return [each.item.id for each in figures.labelled_twice(load_judged_task(session, task))]
    if not judge:
        raise AnswerkeyError("Name the judge whose rows are wanted.", code="no_judges")
    judged_task = load_judged_task(session, task, [version := find_version(session, task, judge)])
    both = judged_task.beside_people(version)
    rows = figures.rows_behind(judged_task, both, figure or "compared")
    return [each.judged.item.id for each in rows]


def note_opening(
    project: Project, task_name: str, question: str | None, judge: str, figure: str | None
) -> None:
    """Record that someone listed a version's mistakes, which include those on measuring rows.

    Those rows go on measuring. Without them, the judge would be measured only where it is right.
    A viewer cannot change a judge, so their look is not recorded.
    """
    if figure not in figures.MISTAKES:
        return
    with read_task(project, task_name) as (session, task):
        if (
            is_viewer(session)
            or find_version(session, one_question(task, question), judge).opened_at
        ):
            return
    with write_task(project, task_name) as (session, task):
        find_version(session, one_question(task, question), judge).opened_at = time.time()
