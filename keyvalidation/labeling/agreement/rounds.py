"""A task's agreement in its current round, and the gate that reads it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.content.types import Content
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.matching import answers_to_match
from keyvalidation.people.directory import display_names
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.scales import Scale
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    Cause,
    Decision,
    Item,
    Label,
    Matching,
    Row,
)
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.independent import independent
from keyvalidation.tasks.rows import STANDS, counted_rows, excluded_people
from keyvalidation.wording import quoted

if TYPE_CHECKING:  # NumPy and SciPy take half a second to load, which most commands should not pay
    from keyvalidation.stats.agreement import Agreement
    from keyvalidation.stats.table import LabelTable, LabelTriple

GATE = 0.80
_LOW_KAPPA = 0.6
_DOMINANT_SHARE = 0.7


@dataclass(frozen=True)
class WrittenAgreement:
    """The counts are of items: by what a third person said of their answers, or has yet to."""

    as_typed: Estimate
    same: int
    both: int
    unmatched: int
    reviews: int


@dataclass(frozen=True)
class AgreementReport:
    """Where people write their answers, `figures` are after matching."""

    figures: "Agreement"
    round: int | None = None
    written: WrittenAgreement | None = None

    @property
    def could_pass(self) -> bool:
        """Whether it fails only because answers have yet to be matched."""
        if self.passes is not False or not self.written:
            return False
        return (
            self.figures.percent.value or 0
        ) + self.written.unmatched / self.figures.items >= GATE - 1e-12

    @property
    def passes(self) -> bool | None:
        value = self.figures.percent.value
        return None if value is None else round(value, 12) >= GATE

    @property
    def is_skewed(self) -> bool:
        """Whether agreement passes while kappa is low, because one label dominates."""
        kappa, share = self.figures.fleiss.value, self.figures.commonest_share
        is_low = kappa is not None and kappa < _LOW_KAPPA
        return bool(self.passes) and is_low and share >= _DOMINANT_SHARE


def task_agreement(project: Project, task_name: str) -> AgreementReport:
    with project.read() as session:
        return round_agreement(session, load_task(session, task_name))


def leading_question(task: CurrentTask) -> CurrentTask:
    """A form with no key question is summed up by its first that has labels to compare."""
    if not task.form or task.asked:
        return task
    kinds = task.form.kinds
    return next((task.about(name) for name in kinds if kinds[name].agreement == "labels"), task)


def round_agreement(session: Session, task: CurrentTask) -> AgreementReport:
    """The overall figures alone. `agreement_detail` breaks them down."""
    from keyvalidation.stats.agreement import measure_agreement

    task = leading_question(task)
    table, scale = round_table(session, task), task.kind.values.scale(task.scheme)
    figures = measure_agreement(table, scale, False, labels_on_offer(task))
    return AgreementReport(figures, task.round.number, written_agreement(session, task, figures))


def written_agreement(
    session: Session, task: CurrentTask, matched: "Agreement"
) -> WrittenAgreement | None:
    from keyvalidation.stats.agreement import measure_agreement

    if task.scheme.labels or not matched.items:
        return None
    said = Counter(latest_matches(session, task).values())
    typed = matched
    if said[Matching.SAME]:
        typed = measure_agreement(round_table(session, task, as_typed=True), pairs=False)
    in_round = (Row.task_id == task.id, Row.round == task.round.number)
    of_the_key = [] if task.question else [Row.why == Cause.LABELS_DIFFER]
    rows = counted_rows(session, task, *in_round, *of_the_key)
    differing = (each for each in rows if each.row.why == Cause.LABELS_DIFFER)
    reviewed = select(func.count(col(Label.item_id).distinct())).where(
        Label.task_id == task.id,
        Label.round == task.round.number,
        col(Label.is_review).is_(True),
        STANDS,
    )
    return WrittenAgreement(
        typed.percent,
        said[Matching.SAME],
        said[Matching.BOTH],
        sum(answers_to_match(task, each) is not None for each in differing),
        session.exec(reviewed).one(),
    )


def latest_matches(session: Session, task: CurrentTask) -> dict[int, str | None]:
    """The latest word on each row's answers. A later review of its key does not change it."""
    query = (
        select(Decision.item_id, Decision.match)
        .join(Row, (col(Row.item_id) == Decision.item_id) & (col(Row.round) == Decision.round))
        .where(Row.task_id == task.id, Row.round == task.round.number)
        .where(Decision.question == task.finding, col(Decision.match).is_not(None))
        .where(col(Decision.voided_by).is_(None))
    )
    return dict(session.exec(query.order_by(col(Decision.id))).all())


def matched_as_same(session: Session, task: CurrentTask) -> set[int]:
    return {item for item, match in latest_matches(session, task).items() if match == Matching.SAME}


def labels_on_offer(task: CurrentTask) -> int:
    return 0 if task.kind.values.scale(task.scheme).distance else len(task.scheme.labels)


def round_table(session: Session, task: CurrentTask, as_typed: bool = False) -> "LabelTable":
    """Return the round's independent labels. An item is its id in the database."""
    from keyvalidation.stats.table import LabelTable

    same = set() if as_typed or task.scheme.labels else matched_as_same(session, task)
    first: dict[object, str] = {}
    table = LabelTable.of(
        (item, person, first.setdefault(item, value) if item in same else value)
        for item, person, value in _independent_labels(session, task)
    )
    groups = row_field(session, task, Row.group) if len(table.items) else {}
    return table.clustered(map(groups.get, table.items))


def row_field(session: Session, task: CurrentTask, column: str) -> dict[object, str]:
    query = select(Row.item_id, column).where(
        Row.task_id == task.id, Row.round == task.round.number
    )
    return dict(session.connection().execute(query).all())


def _independent_labels(session: Session, task: CurrentTask) -> "Iterator[LabelTriple]":
    """What `RowWithLabels.independent_labels` gives, for a million labels."""
    names, asked = display_names(session), task.asked
    lettered = cache(lambda: rows_with_choices(session, task))  # which reads every item
    if task.kind.agreement != "labels":
        return
    query = (
        select(Label.item_id, Label.person_id, Label.value, Label.answers)
        .add_columns(col(Label.id), col(Label.passed))
        .join(Row, (col(Row.item_id) == Label.item_id) & (col(Row.round) == Label.round))
        .where(col(Row.task_id) == task.id, col(Row.round) == task.round.number)
        .where(STANDS, col(Label.person_id).not_in(excluded_people(session, task)))
        .order_by(col(Label.item_id), col(Label.person_id), col(Label.id))
    )
    stepped_in = select(Row.item_id, Row.adjudicated_after, Row.extra_labels).where(
        Row.task_id == task.id, col(Row.adjudicated_after).is_not(None)
    )
    cuts = {item: (cut, further) for item, cut, further in session.exec(stepped_in)}
    wordings: dict[str, str] = {}

    @cache
    def normal(value: str) -> str:
        """Values that agree go under the first wording of them."""
        value = task.named(value)
        return wordings.setdefault(task.kind.values.normal(value, Content("")), value)

    found = session.connection().execute(query.execution_options(yield_per=10_000))
    for item, revisions in groupby(chain.from_iterable(found.partitions()), itemgetter(0)):
        labels: Iterable[Any] = revisions
        if item in cuts:
            labels = sorted(independent(sorted(labels, key=attrgetter("id")), *cuts[item]))
        for _, person, value, answers, _, _ in {each[1]: each for each in labels}.values():
            if asked and (answers is not None or not asked.key):
                value = (answers or {}).get(asked.name)
            if value is not None:
                yield item, names[person], value if item in lettered() else normal(value)


def rows_with_choices(session: Session, task: CurrentTask) -> set[int]:
    if "options" not in task.kind.optional_fields:
        return set()
    query = select(Item.id, Item.content).join(Row).where(Row.task_id == task.id)
    found = session.exec(query.execution_options(yield_per=10_000))
    return {item for item, content in found if content.keys() & {"options", "open_ended"}}


def scale_at(level: str | None, task: CurrentTask, values: Iterable[str]) -> Scale:
    own = task.kind.values.scale(task.scheme)
    if level is None or level == own.level:
        return own
    scale = Scale(level)
    try:
        for value in values if scale.ordered else ():
            require_position(value, level)
    except AnswerkeyError:
        if level != "ordinal" or not labels_on_offer(task):
            raise
        return replace(scale, position=task.scheme.labels.index)
    return scale


def require_position(value: str, level: str) -> float:
    try:
        number = float(value)
    except ValueError:
        number = float("nan")
    if not abs(number) < 1e100:
        raise AnswerkeyError(
            f"{quoted(value)} is not a number, which the {level} level needs. Use nominal.",
            code="wrong_level",
            option="level",
        )
    if level == "ratio" and number < 0:
        raise AnswerkeyError(
            f"{quoted(value)} is negative, which the ratio level forbids. Use interval.",
            code="wrong_level",
            option="level",
        )
    return number
