"""A page of a task's items, by search, filters and order. Held-out rows come only through the ledger."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks.calls.transcripts import transcript_in
from keyvalidation.content.display import brief, plain_texts
from keyvalidation.content.parts import Attachment
from keyvalidation.content.types import input_panels
from keyvalidation.datasets.frozen import FrozenVersion, labels_of_check
from keyvalidation.datasets.versions import open_for_reading, stored_manifests
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.strata import Census, latest_sample
from keyvalidation.people.directory import display_names
from keyvalidation.questions.form_answers import NO_KEY
from keyvalidation.rows.filters import (
    RowFilter,
    named,
    row_conditions,
    scored_rows,
    whole_number,
)
from keyvalidation.rows.indexing import index_more, is_behind, read_through
from keyvalidation.runs.stored import current_runs, on_board
from keyvalidation.splits import DEV
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project
from keyvalidation.store.search import INDEX, holding, search_terms
from keyvalidation.store.tables import Item, Label, Person, Row, Run, Score
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, load_task, read_task
from keyvalidation.tasks.held_out import count_held_out, visible
from keyvalidation.tasks.ledger import current_access
from keyvalidation.tasks.rows import load_items, load_rows
from keyvalidation.validation.tally import UNSAMPLED, bring_up_to_date, state_name
from keyvalidation.wording import marked, quoted

COUNT_MATCHES_UP_TO = 1000  # counting further would make a search cost time in the size of the task
_ORDERS: dict[str, list[Any]] = {
    "imported": [],
    "id": [Item.name],
    "state": [Row.state, Row.outcome],
    "stratum": [Row.stratum],
    "key": [Row.key],
    "traffic": [Item.traffic],
}
ORDERS = tuple(_ORDERS)


@dataclass(frozen=True)
class MatchedRow:
    item: str
    state: str
    stratum: str | None
    split: str | None
    key: str | None
    labels: list[tuple[str, str]]  # each annotator, and what they gave
    traffic: int
    input: str
    text: str  # all that an annotator sees
    replies: list[tuple[str, str, str | None]]  # each model, its verdict and its answer
    attachments: Sequence[Attachment] = ()
    response: str = ""  # the logged one, unless that is a whole run


@dataclass(frozen=True)
class RowList:
    rows: list[MatchedRow]
    total: int
    total_is_exact: bool
    held_out: int  # of all the task's rows, whatever the filter, which must not tell of them
    shows_held_out: bool


@dataclass(frozen=True)
class FilterChoices:
    strata: list[str]
    labels: Sequence[str]
    annotators: dict[str, str]  # each name, and how it is shown
    models: dict[str, str]
    is_voted: bool


def filter_choices(project: Project, task_name: str, wanted: RowFilter) -> FilterChoices:
    with read_task(project, task_name) as (session, task):
        task = task.about(wanted.question if task.form else None)
        sample, dataset = latest_sample(session, task.id), _version(project, session, task, wanted)
        has_labels = select(Label.id).where(Label.task_id == task.id, Label.person_id == Person.id)
        people = session.exec(select(Person).where(has_labels.exists()).order_by(col(Person.name)))
        runs = (
            session.exec(select(Run).where(*on_board(dataset, DEV, True))).all() if dataset else []
        )
        return FilterChoices(
            list(Census(**sample.census).items) if sample else [],
            task.scheme.labels,
            {each.name: each.shown for each in people},
            dict(sorted((run.name, marked(run.name, run.simulated)) for run in runs)),
            task.kind.voted,
        )


def _version(
    project: Project, session: Session, task: CurrentTask, wanted: RowFilter
) -> FrozenVersion | None:
    manifests = {each["version"]: each for each in stored_manifests(session, task)}
    if wanted.version:
        require_known("version", wanted.version, list(map(str, manifests)))
    number = (
        whole_number(wanted.version, "version") if wanted.version else max(manifests, default=0)
    )
    return open_for_reading(project, task.name, manifests[number]) if number else None


class RowQuery:
    """The items that a filter lets through. Making one brings the rows' states up to date."""

    def __init__(self, project: Project, task_name: str, wanted: RowFilter) -> None:
        bring_up_to_date(project, task_name)
        self.task_name, self.wanted = task_name, wanted
        self.is_search = bool((wanted.search or "").strip())
        if self.is_search:
            if not search_terms(wanted.search or ""):
                raise AnswerkeyError(
                    f"{quoted(wanted.search)} has no letter or digit to search for.",
                    code="bad_value",
                    option="search",
                )
            index_more(project, task_name)
        if wanted.judge:
            from keyvalidation.judges.opening import note_opening  # which loads NumPy

            note_opening(project, task_name, wanted.question, wanted.judge, wanted.judged)
        self.runs: list[Run] = []
        self.frozen_rows: set[str] | None = None
        if wanted.is_about_replies:
            self._find_runs(project)
        elif wanted.within:
            with read_task(project, task_name) as (session, task):
                dataset = _version(project, session, task, RowFilter(version=wanted.within))
            self.frozen_rows = {row.id for row in dataset.rows(DEV)} if dataset else set()

    def _find_runs(self, project: Project) -> None:
        wanted = self.wanted
        with project.read() as session:
            dataset = _version(project, session, load_task(session, self.task_name), wanted)
        attempts = [whole_number(wanted.attempt, "attempt")] if wanted.attempt else None
        if dataset is None or not (
            runs := current_runs(project, dataset, DEV, attempts, with_tries=True)
        ):
            raise AnswerkeyError("No model has been scored on this version.", code="no_runs")
        require_known("model", wanted.model, runs)
        self.runs = [run for name, run in sorted(runs.items()) if wanted.model in (None, name)]
        if wanted.key:
            rows = dataset.rows(DEV)
            self.frozen_rows = {
                row.id for row in rows if wanted.key in (labels_of_check(row.check) or [row.key])
            }

    def ids(
        self,
        session: Session,
        task: CurrentTask,
        access: Access | None,
        order: str = "imported",
        most: int | None = None,
    ) -> list[int]:
        """`order` is one of `ORDERS`, with a minus before it for the reverse."""
        if not (self.is_search and is_behind(session, task.id)):
            query = self._statement(session, task, access, order, by_index=self.is_search)
            return list(session.exec(query.limit(most)))
        query = self._statement(session, task, access, order)
        with closing(read_through(session, query, task.id, self.wanted.search or "")) as found:
            return list(islice(found, most))

    def count(self, session: Session, task: CurrentTask, access: Access | None) -> int:
        """Count the items that the filters let through, whatever the search."""
        query = self._statement(session, task, access).order_by(None)
        return session.exec(select(func.count()).select_from(query.subquery())).one()

    def _statement(
        self,
        session: Session,
        task: CurrentTask,
        access: Access | None,
        order: str = "imported",
        by_index: bool = False,
    ) -> Any:
        require_known("sort", order.removeprefix("-"), ORDERS)
        wanted = self.wanted
        conditions = list(row_conditions(session, task, wanted))
        if self.runs:
            conditions.append(scored_rows(session, task, [run.id for run in self.runs], wanted))
        if self.frozen_rows is not None:
            conditions.append(named(session, task, self.frozen_rows))
        query = select(Item.id)
        place: Any = col(Item.id)  # the order in which the database finds them at least cost
        if by_index:
            query = query.select_from(INDEX).join(Item, col(Item.id) == INDEX.c.rowid)
            place = INDEX.c.rowid
            query = query.where(
                holding(session, task.id, wanted.search or ""), Item.task_id + 0 == task.id
            )
        elif self._needs_a_row():
            query, place = query.where(Row.task_id == task.id), col(Row.item_id)
        else:
            query = query.where(items_of(task.id))
        query = query.outerjoin(Row).where(
            col(Row.item_id).is_(None) | visible(access), *conditions
        )
        columns = [*map(col, _ORDERS[order.removeprefix("-")]), place]
        turned = [each.desc() if order.startswith("-") else each.asc() for each in columns]
        return query.order_by(*(each.nulls_last() for each in turned[:-1]), turned[-1])

    def _needs_a_row(self) -> bool:
        wanted = self.wanted
        about_rows = wanted.chosen.keys() - {"search", "imported", "version", "question"}
        return bool(about_rows) and wanted.state != UNSAMPLED


def find_rows(
    project: Project,
    task_name: str,
    wanted: RowFilter,
    order: str = "imported",
    skip: int = 0,
    limit: int = 50,
) -> RowList:
    query = RowQuery(project, task_name, wanted)
    with project.read() as session:
        task, access = load_task(session, task_name), current_access(session, task_name)
        most = max(COUNT_MATCHES_UP_TO, skip + limit) + 1 if query.is_search else None
        ids = query.ids(session, task, access, order, most or skip + limit)
        held_out = count_held_out(session, Row.task_id == task.id)
        rows = list(_described(session, task, query, ids[skip : skip + limit], access))
        if query.is_search:
            total = len(ids)
        elif wanted.chosen:
            total = query.count(session, task, access)
        else:
            total = task.record.items - (0 if access else held_out)
        if not skip and total <= limit:
            total = len(rows)  # without the unsampled copies of held-out rows
        return RowList(rows, total - (total == most), total != most, held_out, access is not None)


def every_row(
    project: Project, task_name: str, wanted: RowFilter, order: str = "imported"
) -> Iterator[MatchedRow]:
    query = RowQuery(project, task_name, wanted)
    with project.read() as session:
        task, access = load_task(session, task_name), current_access(session, task_name)
        for batch in batches(query.ids(session, task, access, order), 1000):
            yield from _described(session, task, query, batch, access)


def _described(
    session: Session, task: CurrentTask, query: RowQuery, ids: Sequence[int], access: Access | None
) -> Iterator[MatchedRow]:
    items = {each.id: each for each in load_items(session, task, ids, access)}
    sampled = {each.item.id: each for each in load_rows(session, task, ids, access)}
    people = display_names(session)
    replies = _replies(session, query.runs, [each.name for each in items.values()])
    for item in (items[each] for each in ids if each in items):
        content, own = task.content(item), sampled.get(item.id)
        row, key = (own.row, own.row.key) if own else (None, item.key)
        settled = None if key is None else described_value(task, item, key)
        yield MatchedRow(
            item=item.name,
            state=state_name(row),
            stratum=row.stratum if row else None,
            split=row.split if row else None,
            key=(own and task.on_criteria(own.answers)) or settled,
            labels=[
                (
                    people[label.person_id],
                    label.passed
                    or task.on_criteria(task.answers_of(label))
                    or described_value(task, item, label.value or ""),
                )
                for label in (own.labels if own else ())
            ],
            traffic=item.traffic,
            input=input_panels(content)[-1].turns[-1].text,
            text=plain_texts(task.kind.layout.panels(content)),
            replies=replies.get(item.name, []),
            attachments=content.attached,
            response="" if transcript_in(content.response) else content.response or content.a or "",
        )


def described_value(task: CurrentTask, item: Item, value: str) -> str:
    """A value that is no longer one of the task's is shown as it is stored."""
    is_usable = value != NO_KEY and task.is_value(item, value)
    content = task.content(item)
    return (
        brief(task.kind.values.describe(value, content), content.attached) if is_usable else value
    )


def _replies(
    session: Session, runs: Sequence[Run], names: list[str]
) -> dict[str, list[tuple[str, str, str | None]]]:
    found: dict[str, list[tuple[str, str, str | None]]] = {}
    for run in runs:
        for score in session.exec(
            select(Score).where(Score.run_id == run.id, col(Score.row).in_(names))
        ):
            verdict = "undecided" if score.undecided else score.verdict
            found.setdefault(score.row, []).append(
                (marked(run.name, run.simulated), verdict, score.answer)
            )
    return found
