"""Putting questions to judges, and keeping a judge from judging its own family."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any

from sqlmodel import Session

from keyvalidation.checks.questions import YES, Findings, JudgeQuestion
from keyvalidation.checks.registry import judged_parts
from keyvalidation.content.types import Content, Prompt, input_panels
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.completion import EMPTY
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.responders import ModelRequest, Responder, plain_models
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.store.project import Project

NO_FINDINGS: Findings = {}  # the judges have given no verdict, and asking again would not help
# A judge's reply with one of these endings and no verdict is a failed call.
UNFINISHED = {
    "cut off": "it was cut off before its verdict; raise max_tokens in its parameters",
    "empty": EMPTY,
}


def find_judges(project: Project, names: Iterable[str], **access: Any) -> list[Responder]:
    return plain_models(project, dict.fromkeys(names), "judge", **access)


def judges_beside(
    project: Project, names: Iterable[str], access: Mapping[str, str | None]
) -> list[Responder]:
    """Find the judges of a vote or a run. They go to its server too, and its key only goes there."""
    return find_judges(project, names, **(access if access["api_base"] else {}))


def require_judges(judges: Sequence[Responder]) -> None:
    if not judges:
        raise AnswerkeyError("Some rows have a rubric, which needs a judge.", code="judge_needed")


def same_family_warning(judges: Iterable[Identity], candidates: Sequence[Identity]) -> str | None:
    for judge, candidate in product(judges, candidates):
        if judge.shares_family_with(candidate):
            return f"The judge {judge.shown} is of one family with {candidate.shown}, and may favour it."
    return None


def reject_same_family(
    judges: Iterable[Identity], candidates: Sequence[Identity], waiver: str | None
) -> str | None:
    """Returns what must be said wherever the result shows, if the rule was waived."""
    if not (warning := same_family_warning(judges, candidates)):
        return None
    if not (waiver or "").strip():
        raise AnswerkeyError(warning, code="same_family")
    return f"{warning} That was waived: {waiver}"


def family_mean(scores: Mapping[Identity, float]) -> float:
    """Each family has one voice, however many of the judges belong to it."""
    families: dict[str, list[float]] = {}
    for judge, score in scores.items():
        families.setdefault(judge.family or judge.id, []).append(score)
    return fmean(map(fmean, families.values()))


def judge_request(name: str, question: JudgeQuestion, subject: str) -> ModelRequest:
    prompt = [{"role": "user", "content": question.text}]
    return ModelRequest(name, prompt, schema=question.schema, subject=subject)


def questions_on(
    check: Mapping[str, Any], prompt: Prompt, reply: str, max_length: int | None = None
) -> Iterator[tuple[str, JudgeQuestion]]:
    """Yield what a judge must say of a reply, each question with the name of its finding."""
    for part in judged_parts(check):
        yield from part.questions(prompt_text(prompt), reply, max_length).items()


@dataclass(frozen=True)
class ReplyToJudge:
    prompt: Prompt
    check: Mapping[str, Any]
    reply: str
    subject: str


@dataclass(frozen=True)
class JudgedReply:
    """`findings` are None if a call failed, and `NO_FINDINGS` if a criterion got no readable verdict."""

    findings: Findings | None
    error: str | None = None


def judge_replies(
    project: Project,
    judges: Sequence[Responder],
    replies: Sequence[ReplyToJudge],
    watch: OnProgress | None = None,
    budget: Budget | None = None,
    max_length: int | None = None,
    held_out: bool = False,
) -> tuple[list[JudgedReply], Progress]:
    """A criterion is met if more than half of the judges, by family, say so."""
    questions = [
        (place, criterion, question)
        for place, each in enumerate(replies)
        for criterion, question in questions_on(each.check, each.prompt, each.reply, max_length)
    ]
    said: list[dict[Identity, float]] = [{} for _ in questions]
    errors: dict[int, str] = {}
    unfinished = Counter[tuple[str, str]]()

    def keep(_: Session, answered: list[Answered]) -> None:
        for each in answered:
            place, _criterion, question = questions[int(each.request.row)]
            if each.reply is None:
                errors[place] = f"the judge's call failed: {each.error}"
            elif verdict := question.read(each.reply.text):
                said[int(each.request.row)][each.responder.identity] = verdict == YES
            elif why := UNFINISHED.get(each.reply.ending):
                errors[place] = f"the judge's call failed: {why}"
                unfinished[each.responder.identity.shown, why] += 1

    def requests() -> Iterator[ModelRequest]:
        for n, (place, _, question) in enumerate(questions):
            yield judge_request(str(n), question, replies[place].subject)

    work = [(judge, requests()) for judge in judges]
    total = len(questions) * len(judges)
    progress = sweep(project, work, total, keep, watch, budget, held_out=held_out)
    progress.add(Progress(0, failed=unfinished.total(), errors=unfinished))
    findings: list[Findings] = [{} for _ in replies]
    unread = set()
    for (place, criterion, _), votes in zip(questions, said, strict=True):
        if votes:
            findings[place][criterion] = family_mean(votes) > 0.5
        elif place not in errors:
            unread.add(place)
    if unread:
        progress.errors["The judge", "its verdict was unreadable"] += len(unread)
    found = [
        JudgedReply(None if n in errors else NO_FINDINGS if n in unread else own, errors.get(n))
        for n, own in enumerate(findings)
    ]
    return found, progress


def prompt_text(prompt: Prompt) -> str:
    return input_panels(Content(prompt))[0].text
