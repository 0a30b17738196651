"""What a maintainer needs to improve a guideline: confused labels, and how each annotator works."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from sqlmodel import select

from keyvalidation.content.display import brief
from keyvalidation.content.types import input_panels
from keyvalidation.labeling.agreement.rounds import leading_question, matched_as_same
from keyvalidation.people.directory import display_names
from keyvalidation.stats.estimate import Estimate, clustered_rate, wilson
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Person, Row
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.rows import RowWithLabels, counted_rows, excluded_people, rows_where
from keyvalidation.tasks.states import FLAGS, SKIPPED
from keyvalidation.wording import shorten

if TYPE_CHECKING:
    import pandas as pd

_WORK = ("person", "passed", "seconds", "chose_left", "agreeing", "others")
_EXAMPLES = 3
_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Example:
    item: str
    excerpt: str
    notes: list[str]


@dataclass(frozen=True)
class Confusion:
    first: str
    second: str
    items: int
    examples: list[Example]


@dataclass(frozen=True)
class AnnotatorReport:
    """`left_share` is how often they chose the left response of a pair, ties aside."""

    name: str
    labelled: int = 0
    skipped: int = 0
    flagged: int = 0
    median_seconds: float | None = None
    agreement: Estimate | None = None
    left_share: Estimate | None = None
    excluded: bool = False
    round: int = 0
    person: str = ""  # their name without the mark of a simulated one


def confusions(project: Project, task_name: str, limit: int = 10) -> list[Confusion]:
    """The pairs of labels that annotators most often give to the same item in this round."""
    with project.read() as session:
        task = leading_question(load_task(session, task_name))
        found: dict[tuple[str, str], list[RowWithLabels]] = defaultdict(list)
        same = matched_as_same(session, task)
        for sampled in rows_where(session, task, Row.round == task.round.number):
            if sampled.item.id in same:
                continue
            content = task.content(sampled.item)
            values = task.values_of(sampled.independent_labels)
            distinct = {
                task.kind.values.normal(value, content): task.kind.values.describe(value, content)
                for value in values
            }
            for pair in combinations(sorted(distinct.values()), 2):
                found[pair].append(sampled)
        ranked = sorted(found.items(), key=lambda entry: (-len(entry[1]), entry[0]))[:limit]
        return [
            Confusion(*pair, len(sampled_rows), _examples(task, sampled_rows))
            for pair, sampled_rows in ranked
        ]


def example_of(task: CurrentTask, sampled: RowWithLabels) -> Example:
    content = task.content(sampled.item)
    text = brief(input_panels(content)[-1].text, content.attached)
    excerpt = shorten(text, _EXCERPT_CHARACTERS)
    return Example(sampled.item.name, excerpt, [each.note for each in sampled.labels if each.note])


def _examples(task: CurrentTask, sampled_rows: list[RowWithLabels]) -> list[Example]:
    examples = [example_of(task, sampled) for sampled in sampled_rows]
    return sorted(examples, key=lambda example: not example.notes)[:_EXAMPLES]


def annotator_reports(
    project: Project, task_name: str, question: str | None = None
) -> list[AnnotatorReport]:
    """Each annotator's work in the current round."""
    import pandas as pd

    with project.read() as session:
        task, names = load_task(session, task_name).about(question), display_names(session)
        asked = [task] if question else task.questions.values()
        measured = (each for each in asked if each.kind.agreement == "labels")
        compared = [(each, matched_as_same(session, each)) for each in measured]
        rows = counted_rows(session, task, Row.round == task.round.number)
        work = pd.DataFrame(
            (each for row in rows for each in _work_on(task, row, compared)), columns=_WORK
        )
        excluded = [
            AnnotatorReport(names[each], excluded=True) for each in excluded_people(session, task)
        ]
        people = {each.id: each for each in session.exec(select(Person))}
        reports = [
            _report(task, people[own["person"].iloc[0]], own) for _, own in work.groupby("person")
        ]
    return sorted([*reports, *excluded], key=lambda report: report.name)


def _matches(
    task: CurrentTask, sampled: RowWithLabels, is_same: bool
) -> dict[int, tuple[int, int]]:
    """Count, for each person, the others who gave their answer, and the others who answered."""
    content = task.content(sampled.item)
    forms = {
        label.person_id: "" if is_same else task.kind.values.normal(given, content)
        for label in sampled.independent_labels
        if (given := task.value_of(label)) is not None
    }
    counts = Counter(forms.values())
    return {person: (counts[form] - 1, len(forms) - 1) for person, form in forms.items()}


def _work_on(
    task: CurrentTask, sampled: RowWithLabels, compared: list[tuple[CurrentTask, set[int]]]
) -> Iterator[tuple[object, ...]]:
    """A row of `_WORK` for each person who saw the item. Agreement is over all `compared` questions."""
    kind = task.kind
    seconds = {each.person_id: each.seconds for each in reversed(sampled.revisions)}
    by_question = [_matches(each, sampled, sampled.item.id in same) for each, same in compared]
    for label in sampled.labels:
        person, value, chose_left = label.person_id, task.value_of(label), None
        names_a_side = value and kind.preferences and kind.layout.swap_sides(value, True) != value
        if value and names_a_side and label.swapped is not None:
            chose_left = kind.layout.swap_sides(value, label.swapped) == task.scheme.labels[0]
        matches = (sum(each.get(person, (0, 0))[part] for each in by_question) for part in (0, 1))
        yield person, label.passed, seconds.get(person), chose_left, *matches


def _report(task: CurrentTask, person: Person, work: "pd.DataFrame") -> AnnotatorReport:
    seconds, lefts = work["seconds"].dropna(), work["chose_left"].dropna()
    matches = list(work[work["others"] > 0][["agreeing", "others"]].itertuples(index=False))
    return AnnotatorReport(
        name=person.shown,
        round=task.round.number,
        person=person.name,
        labelled=int(work["passed"].isna().sum()),
        skipped=int(work["passed"].eq(SKIPPED).sum()),
        flagged=int(work["passed"].isin(FLAGS).sum()),
        median_seconds=float(seconds.median()) if len(seconds) else None,
        agreement=clustered_rate(matches) if matches else None,
        left_share=wilson(int(lefts.sum()), len(lefts)) if len(lefts) else None,
    )
