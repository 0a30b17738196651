"""A pairwise task's choices as results between models, and a rating task's as anchors for them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from sqlmodel import Session

from keyvalidation.content.types import Scheme
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.roster import judging_of
from keyvalidation.labeling.agreement.rounds import require_position
from keyvalidation.questions.base import Kind, Preferences
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, Row, State
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.rows import RowWithLabels, counted_rows
from keyvalidation.tasks.states import majority


@dataclass(frozen=True)
class PairResult:
    """`score` is a's: 1, 0.5 or 0. `longer` is how much longer a's response is, from -1 to 1."""

    a: str
    b: str
    score: float
    group: str
    longer: float

    @classmethod
    def of(cls, task: CurrentTask, item: Item, group: str, score: float) -> "PairResult":
        first, second = judging_of(task).authors(item.meta)
        return cls(first, second, score, group, preferences_of(task).length_gap(item.content))


def peoples_choice(task: CurrentTask, sampled: RowWithLabels) -> str | None:
    """Return the settled key or, on a row that is still disputed, the majority's label."""
    return majority(task, sampled) if sampled.row.state == State.DISPUTED else sampled.row.key


def _choices(session: Session, task: CurrentTask) -> Iterator[tuple[RowWithLabels, str]]:
    for sampled in counted_rows(session, task, Row.state != State.DROPPED):
        if (choice := peoples_choice(task, sampled)) is not None:
            yield sampled, choice


def preferences_of(task: CurrentTask) -> Preferences:
    if not task.kind.preferences:
        raise AnswerkeyError(
            f"Ranking needs a pairwise task, and the kind of {task.name} is {task.kind.name}. "
            "For scores on a frozen set, see its board.",
            code="wrong_kind",
        )
    return task.kind.preferences


def gives_ratings(kind: Kind) -> bool:
    """Whether a kind's labels place a model's responses on a scale."""
    return kind.judging is not None and kind.values.scale(Scheme()).ordered


def peoples_pair_results(project: Project, task_name: str) -> list[PairResult]:
    with read_task(project, task_name) as (session, task):
        score = preferences_of(task := task.on_pairs).score
        return [
            PairResult.of(task, sampled.item, sampled.row.group, score(choice))
            for sampled, choice in _choices(session, task)
        ]


def mean_ratings(project: Project, task_name: str) -> dict[str, float]:
    """Return the mean rating of each `model` of a rating task. A scale of words counts from 1."""
    ratings = defaultdict(list)
    with read_task(project, task_name) as (session, task):
        labels = task.scheme.labels
        try:
            places = {label: require_position(label, "interval") for label in labels}
        except AnswerkeyError:
            places = {label: place for place, label in enumerate(labels, 1)}
        for sampled, choice in _choices(session, task) if gives_ratings(task.kind) else ():
            if model := judging_of(task).authors(sampled.item.meta)[0]:
                ratings[model].append(places[choice])
    if not ratings:
        raise AnswerkeyError(
            f"{task.name} should be a rating task whose labelled items have a column model.",
            code="wrong_kind",
            option="ratings",
        )
    return {model: fmean(own) for model, own in ratings.items()}
