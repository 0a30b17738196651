"""Agreement on each question of a form."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import TYPE_CHECKING

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.agreement.rounds import AgreementReport, round_agreement
from keyvalidation.questions.forms import FormQuestion
from keyvalidation.questions.highlight import highlights_in, markable_texts, shared_length
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.rows import counted_rows
from keyvalidation.wording import quoted

if TYPE_CHECKING:
    from keyvalidation.stats.overlap import Overlap

OVERLAP_GATE = 0.5  # lower than for labels, since people who mean one phrase start and end apart


@dataclass(frozen=True)
class QuestionAgreement:
    """Highlights have an `overlap`, and every other question a `report`."""

    question: FormQuestion
    report: AgreementReport | None = None
    overlap: "Overlap | None" = None
    is_gated: bool = True  # a freeze waits for agreement on it

    @property
    def raw(self) -> tuple[Estimate, int]:
        """Return the agreement with no correction for chance, and the items that it rests on."""
        if self.overlap:
            return self.overlap.raw, self.overlap.items
        assert self.report
        return self.report.figures.percent, self.report.figures.items

    @property
    def passes(self) -> bool | None:
        if not self.overlap:
            return self.report.passes if self.report else None
        value = self.overlap.corrected.value
        return None if value is None else round(value, 12) >= OVERLAP_GATE


def form_agreement(session: Session, task: CurrentTask) -> list[QuestionAgreement]:
    """Free text has none, and nor does a task without a form."""
    return [_measured(session, task, each) for each in (task.form.measured if task.form else ())]


def task_form_agreement(project: Project, task_name: str) -> list[QuestionAgreement]:
    with project.read() as session:
        return form_agreement(session, load_task(session, task_name))


def highlight_agreement(
    project: Project, task_name: str, question: str
) -> QuestionAgreement | None:
    """None for a question that `agreement_detail` measures."""
    with project.read() as session:
        task = load_task(session, task_name).about(question)
        if task.kind.agreement == "none":
            raise AnswerkeyError(
                f"{quoted(question)} is free text, which has no agreement. Read it among the notes.",
                code="does_not_apply",
            )
        asked = task.question
        return _measured(session, task, asked) if asked and asked.marks else None


def _measured(session: Session, task: CurrentTask, question: FormQuestion) -> QuestionAgreement:
    own, is_gated = task.about(question.name), not task.form or question in task.form.gated
    if question.marks:
        return QuestionAgreement(question, None, _overlap(session, own, question), is_gated)
    return QuestionAgreement(question, round_agreement(session, own), None, is_gated)


def _overlap(session: Session, task: CurrentTask, question: FormQuestion) -> "Overlap":
    """Where only turns can be marked, each counts once. Otherwise each character does."""
    import numpy as np

    from keyvalidation.stats.overlap import measure_overlap
    from keyvalidation.stats.table import coded

    counts_turns = question.marks == ("turns",)
    units, marked, shared, groups = [], [], [], []
    for sampled in counted_rows(session, task, Row.round == task.round.number):
        everyone = list(map(highlights_in, task.values_of(sampled.independent_labels)))
        if not (pairs := list(combinations(everyone, 2))):
            continue
        texts = markable_texts(task.content(sampled.item), question.marks)
        alone, together = dict.fromkeys(question.labels, 0.0), dict.fromkeys(question.labels, 0.0)
        for mark in (mark for own in everyone for mark in own):
            alone[mark.label] += (1 if counts_turns else mark.end - mark.start) / len(everyone)
        for one, other in (both for pair in pairs for both in product(*pair)):
            length = shared_length(one, other)
            together[one.label] += (bool(length) if counts_turns else length) / len(pairs)
        units.append(len(texts) if counts_turns else sum(map(len, texts.values())))
        marked.append(list(alone.values()))
        shared.append(list(together.values()))
        groups.append(sampled.row.group)
    return measure_overlap(
        np.array(units, dtype=float), np.array(marked), np.array(shared), coded(groups)
    )


def gated_agreement(session: Session, task: CurrentTask) -> list[QuestionAgreement]:
    """Measure the questions that a freeze waits for."""
    return [each for each in form_agreement(session, task) if each.is_gated]
