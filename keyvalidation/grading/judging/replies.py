"""Judges' verdicts on the replies of voters and candidates, and the findings that they come to."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import delete
from sqlmodel import Session, col, select

from keyvalidation.checks.questions import NO_FINDINGS, YES, Findings, JudgeQuestion
from keyvalidation.checks.registry import judged_parts
from keyvalidation.content.parts import ATTACHMENTS
from keyvalidation.content.types import Content, Prompt, input_panels
from keyvalidation.grading.judging.asking import JudgeCall, VerdictSlot, ask_judges, judge_request
from keyvalidation.grading.judging.models import family_mean
from keyvalidation.grading.judging.roster import judge_of_replies, terms_of
from keyvalidation.inference.budget import Forecast, Work, forecast
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.stored import with_stored
from keyvalidation.questions.criteria import JudgedCriteria
from keyvalidation.store.database import batches
from keyvalidation.store.locks import Locks
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge, Judgement

_USUAL_REPLY = "lorem " * 130  # about 200 tokens, which no rule settles
Questions = dict[tuple[str, str], JudgeQuestion]  # by a form's question, or "", and then by part
Said = list[tuple[Judge, Judgement]]


@dataclass(frozen=True)
class JudgePanel:
    """The judges of a vote or a run, and how they are asked. A form's set has `criteria`."""

    judges: Sequence[Responder] = ()
    max_length: int | None = None  # of what they see of a reply
    criteria: JudgedCriteria | None = None
    folder: str = ""  # of the frozen version, with its attachments

    def questions(
        self, check: Mapping[str, Any], prompt: Prompt, item: Mapping[str, Any], reply: str
    ) -> Questions:
        """Return what the judges must say of a reply."""
        if self.criteria:
            return self.criteria.questions(item, reply, self.max_length)
        asked = prompt_text(prompt)
        found = (part.questions(asked, reply, self.max_length) for part in judged_parts(check))
        files = item.get(ATTACHMENTS, ())
        return {
            ("", name): replace(question, attachments=files)
            for own in found
            for name, question in own.items()
        }

    def register(self, session: Session) -> dict[Responder, dict[str, int]]:
        """Return the id of each judge, by the form's question that it is asked."""
        briefs = self.criteria.briefs if self.criteria else {"": None}
        return {
            judge: {
                name: judge_of_replies(
                    session, judge.identity, name, terms_of(judge, brief, self.max_length)
                )
                for name, brief in briefs.items()
            }
            for judge in self.judges
        }


@dataclass(frozen=True)
class ReplyToJudge:
    """One answer to a row, and the stored replies that give it."""

    row: str
    subject: str
    questions: Questions
    reply_ids: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class JudgedReply:
    """`findings` are None if a call failed or none was made, and `NO_FINDINGS` if one was unreadable."""

    findings: Findings | None
    error: str | None = None


def judge_replies(
    project: Project,
    panel: JudgePanel,
    replies: Sequence[ReplyToJudge],
    watch: OnProgress | None,
    budget: Budget | None,
    locks: Locks,
    held_out: bool = False,
) -> tuple[list[int], Progress]:
    """Ask the panel about these replies. Return the ids of its judges, for `judged_reply`."""
    with project.write(locks) as session:
        ids = panel.register(session)
        judge_ids = [each for own in ids.values() for each in own.values()]
        # A call that came to nothing may have been on a question that is no longer asked.
        lapsed = col(Judgement.judge_id).in_(judge_ids), col(Judgement.value).is_(None)
        for batch in batches(each for reply in replies for each in reply.reply_ids):
            session.exec(delete(Judgement).where(col(Judgement.about_reply).in_(batch), *lapsed))

    def calls(own: Mapping[str, int]) -> Iterator[JudgeCall]:
        for reply in replies:
            for (name, part), question in reply.questions.items():
                slots = [
                    VerdictSlot(own[name], part, None, at, reply.row) for at in reply.reply_ids
                ]
                yield JudgeCall(question, reply.subject, slots, panel.folder)

    total = len(ids) * sum(len(each.questions) for each in replies)
    work = {judge: calls(own) for judge, own in ids.items()}
    return judge_ids, ask_judges(project, work, total, watch, budget, locks, held_out)


def verdicts_on(session: Session, reply_ids: Iterable[int]) -> dict[tuple[int, str], Said]:
    """Return every judge's verdicts on these replies, by the reply and its row."""
    found = defaultdict[tuple[int, str], Said](list)
    for batch in batches(reply_ids):
        query = select(Judge, Judgement).join(Judge).where(col(Judgement.about_reply).in_(batch))
        for judge, said in session.exec(query.order_by(col(Judgement.id))):
            found[said.about_reply or 0, said.row].append((judge, said))
    return found


def judged_reply(
    verdicts: Said, judge_ids: Collection[int], criteria: JudgedCriteria | None = None
) -> JudgedReply:
    """A finding holds if more than half of the judges, by family, say so."""
    parts = defaultdict[str, dict[Identity, dict[str, str | None]]](lambda: defaultdict(dict))
    for judge, said in (each for each in verdicts if each[0].id in judge_ids):
        if said.error:
            return JudgedReply(None, f"the judge's call failed: {said.error}")
        parts[judge.question or said.part][Identity(**judge.identity)][said.part] = said.value
    findings: Findings = {}
    for name, by_judge in parts.items():
        votes = {who: _is_met(name, own, criteria) for who, own in by_judge.items()}
        if not (readable := {who: float(met) for who, met in votes.items() if met is not None}):
            return JudgedReply(NO_FINDINGS)
        findings[name] = family_mean(readable) > 0.5
    return JudgedReply(findings or None)


def _is_met(
    name: str, parts: Mapping[str, str | None], criteria: JudgedCriteria | None
) -> bool | None:
    if criteria:
        return criteria.is_met(name, parts)
    return None if parts[name] is None else parts[name] == YES


def with_judges(
    project: Project,
    found: Forecast,
    work: Work,
    checks: Mapping[str, str],
    panel: JudgePanel,
    items: Mapping[str, Mapping[str, Any]],
) -> Forecast:
    """Add the panel's calls to a forecast. `checks`, as JSON text, and a form's `items` are by row.

    A reply that is not yet stored is taken to need the judges.
    """

    def requests() -> Iterator[ModelRequest]:
        for responder, own in work:
            judged = (each for each in own if each.row in checks)
            for asked, key, stored in with_stored(project, responder, judged):
                reply = stored.text if stored else f"{_USUAL_REPLY}{key}"
                about = json.loads(checks[asked.row]), asked.prompt
                item = items.get(asked.row, {ATTACHMENTS: asked.attachments})
                for question in panel.questions(*about, item, reply).values():
                    yield judge_request(asked.row, question, asked.subject)

    if not panel.judges:
        return found
    every = list(requests())
    more = forecast(project, [(judge, every) for judge in panel.judges], hidden=())
    return found.plus(more, by_judges=True)


def prompt_text(prompt: Prompt) -> str:
    return input_panels(Content(prompt))[0].text
