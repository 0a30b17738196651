"""Putting questions to judges, and keeping a judge from judging its own family."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sqlmodel import Session

from keyvalidation.checks.questions import YES, Question
from keyvalidation.checks.rubric import Findings, rubrics_in
from keyvalidation.errors import AnswerkeyError
from keyvalidation.kinds.content import Content, Prompt, input_panels
from keyvalidation.models.catalog import Identity
from keyvalidation.store.project import Project
from keyvalidation.sweeps.engine import Answered, Progress, Watch, sweep
from keyvalidation.sweeps.money import Budget
from keyvalidation.sweeps.responders import Ask, Responder, plain_models


def find_judges(project: Project, names: Iterable[str], **access: Any) -> list[Responder]:
    return plain_models(project, dict.fromkeys(names), "judge", **access)


def require_judges(judges: Sequence[Responder]) -> None:
    if not judges:
        raise AnswerkeyError(
            "Some rows have a rubric, which needs a judge. Name one with --judge MODEL."
        )


def kin_warning(judges: Iterable[Identity], candidates: Sequence[Identity]) -> str | None:
    kin = next(
        ((one, other) for one in judges for other in candidates if one.is_kin_of(other)), None
    )
    return (
        kin and f"The judge {kin[0].shown} is of one family with {kin[1].shown}, and may favour it."
    )


def refuse_kin(
    judges: Iterable[Identity], candidates: Sequence[Identity], waiver: str | None
) -> str | None:
    """Returns what must be said wherever the result shows, if the rule was waived."""
    if not (warning := kin_warning(judges, candidates)):
        return None
    if not (waiver or "").strip():
        raise AnswerkeyError(
            f"{warning} Choose another judge or, to go on and say so: --waive family --reason TEXT"
        )
    return f"{warning} That was waived: {waiver}"


def family_mean(scores: Mapping[Identity, float]) -> float:
    """Each family has one voice, however many of the panel belong to it."""
    families: dict[str, list[float]] = {}
    for judge, score in scores.items():
        families.setdefault(judge.family or judge.id, []).append(score)
    return fmean(map(fmean, families.values()))


def ask_for(name: str, question: Question, subject: str) -> Ask:
    return Ask(
        name, [{"role": "user", "content": question.text}], schema=question.schema, subject=subject
    )


@dataclass(frozen=True)
class ToJudge:
    prompt: Prompt
    check: Mapping[str, Any]
    reply: str
    subject: str


@dataclass(frozen=True)
class Judged:
    """There are no `findings` if a call failed, or no judge gave a readable verdict on a criterion."""

    findings: Findings | None
    error: str | None = None


def judge_rubrics(
    project: Project,
    judges: Sequence[Responder],
    replies: Sequence[ToJudge],
    watch: Watch | None = None,
    budget: Budget | None = None,
    max_length: int | None = None,
) -> tuple[list[Judged], Progress]:
    """A criterion is met if more than half of the panel, by family, says so."""
    questions = [
        (place, criterion, question)
        for place, each in enumerate(replies)
        for rubric in rubrics_in(each.check)
        for criterion, question in rubric.questions(
            _as_text(each.prompt), each.reply, max_length
        ).items()
    ]
    said: list[dict[Identity, float]] = [{} for _ in questions]
    errors: dict[int, str] = {}

    def keep(_: Session, answered: list[Answered]) -> None:
        for each in answered:
            place, _criterion, question = questions[int(each.ask.row)]
            if each.reply is None:
                errors[place] = f"the judge's call failed: {each.error}"
            elif verdict := question.read(each.reply.text):
                said[int(each.ask.row)][each.responder.identity] = verdict == YES

    work = [
        (
            judge,
            (
                ask_for(str(n), asked, replies[place].subject)
                for n, (place, _, asked) in enumerate(questions)
            ),
        )
        for judge in judges
    ]
    progress = sweep(project, work, len(questions) * len(judges), keep, watch, budget)
    findings: list[Findings] = [{} for _ in replies]
    for (place, criterion, _), votes in zip(questions, said, strict=True):
        if votes:
            findings[place][criterion] = family_mean(votes) > 0.5
        elif place not in errors:
            errors[place] = "its verdict was unreadable"
            progress.errors["The judge", errors[place]] += 1
    found = [
        Judged(None, errors[n]) if n in errors else Judged(own) for n, own in enumerate(findings)
    ]
    return found, progress


def _as_text(prompt: Prompt) -> str:
    return input_panels(Content(prompt))[0].text
