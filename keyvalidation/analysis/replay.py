"""Raw replies, with the answer that was read from each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.analysis.partings import calls_in_run
from keyvalidation.checks import check_reply, parse_check
from keyvalidation.checks.base import WHOLE
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.questions import reason_in
from keyvalidation.checks.registry import needs_judge, types_in, with_markers
from keyvalidation.checks.types.own import own_checks
from keyvalidation.content.parts import Attachment, attachments_of
from keyvalidation.content.passages import as_prose
from keyvalidation.content.types import Content, last_turn, question_text, response_panel
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import require_known
from keyvalidation.grading.grade import criteria_in
from keyvalidation.grading.judging.replies import verdicts_on
from keyvalidation.grading.judging.roster import identity_of
from keyvalidation.inference.completion import BLOCKED, why_blocked
from keyvalidation.runs.scoring import FURTHER_VERDICTS
from keyvalidation.runs.stored import ScoredReply, current_runs, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Reply, Score

VERDICTS = ("correct", "wrong", "declined", "unreadable", "undecided", "failed", "suspect")
_LONGEST_REASON = 1000


@dataclass(frozen=True)
class JudgeReason:
    """A judge's verdict on one question about a reply. One that was recorded has no reason."""

    judge: str
    question: str
    verdict: str | None
    reason: str


@dataclass(frozen=True)
class ReplayedReply:
    id: str
    model: str
    simulated: bool
    stratum: str
    input: str
    key: str
    expected: str
    verdict: str
    answer: str | None
    reason: str
    suspicion: str | None
    reply: str
    span: tuple[int, int] | None
    undecided: bool
    fields: dict[str, bool] | None
    has_criteria: bool
    judge_reasons: list[JudgeReason]
    attachments: Sequence[Attachment] = ()  # the row's
    calls: Sequence[str] | None = None  # where it is a whole run

    asked: str = ""  # the question itself, which ends `input`
    given: str = ""  # the passages and the turns before it, for people to read

    @property
    def pieces(self) -> tuple[str, str, str]:
        """The reply before, within and after the answer that was read."""
        start, end = self.span or (len(self.reply), len(self.reply))
        return self.reply[:start], self.reply[start:end], self.reply[end:]


def replay(
    project: Project,
    dataset: FrozenVersion,
    model: str | None = None,
    stratum: str | None = None,
    verdict: str | None = None,
    row_id: str | None = None,
    limit: int = 20,
    skip: int = 0,
) -> list[ReplayedReply]:
    """Return the stored replies to dev rows that match the filters."""
    attempts, conditions = _matching(project, dataset, model, stratum, verdict)
    in_stratum = (row for row in dataset.rows(DEV) if stratum in (None, row.stratum))
    wanted = (row for row in in_stratum if row_id in (None, row.id))
    with project.read() as session:
        found = (  # a few rows at a time, so that a page of a large set does not read it all
            (rows[each.score.row], each)
            for batch in batches(wanted if attempts else (), 200)
            for rows in [{row.id: row for row in batch}]
            for each in scored_replies(
                session, dataset, DEV, col(Score.row).in_(rows), *conditions, attempts=attempts
            )
        )
        return [replayed(session, *each) for each in list(islice(found, skip, skip + limit))]


def count_replies(
    project: Project,
    dataset: FrozenVersion,
    model: str | None,
    stratum: str | None,
    verdict: str | None,
) -> Counter[str]:
    """Count by verdict all the replies of which `replay` gives some."""
    attempts, conditions = _matching(project, dataset, model, stratum, verdict)
    rows = {row.id for row in dataset.rows(DEV) if row.stratum == stratum} if stratum else None
    query = select(Score.row, Score.verdict, Score.undecided)
    with project.read() as session:
        found = session.exec(query.where(col(Score.run_id).in_(attempts), *conditions))
        return Counter(
            "undecided" if is_undecided else said
            for row, said, is_undecided in found
            if rows is None or row in rows
        )


def _matching(
    project: Project,
    dataset: FrozenVersion,
    model: str | None,
    stratum: str | None,
    verdict: str | None,
) -> tuple[list[int], list[Any]]:
    """Return the attempts, and the conditions on their scores."""
    runs = current_runs(project, dataset, DEV, with_tries=True)
    require_known("model", model, runs)
    require_known("stratum", stratum, list(dataset.manifest["strata"]))
    require_known("verdict", verdict, VERDICTS)
    attempts = [run.id for name, run in runs.items() if model in (None, name)]
    conditions = [FURTHER_VERDICTS.get(verdict, col(Score.verdict) == verdict)] if verdict else []
    return attempts, conditions


def replayed(session: Session, row: FrozenRow, scored: ScoredReply) -> ReplayedReply:
    """Set a scored reply beside its row, with the place where its answer was read."""
    score, text = scored.score, scored.reply.text if scored.reply else ""
    ending = scored.reply.ending if scored.reply else None
    check, calls = with_markers(row.check, scored.run.markers), calls_in_run(text, row.check)
    context, whole = row.item.get("context") or "", question_text(row.item)
    asked = last_turn(Content(row.item["input"]))
    return ReplayedReply(
        *(row.id, scored.run.name, scored.run.simulated, row.stratum),
        input=whole,
        asked=asked,
        given=whole.replace(context, as_prose(context), 1).strip().removesuffix(asked).strip(),
        key=row.key,
        expected=expected_by(parse_check(row.check)),
        verdict=score.verdict,
        answer=score.answer,
        reason=why_blocked(ending) if ending and ending in BLOCKED else score.reason,
        suspicion=score.suspicion,
        reply=text if calls is None else response_panel(Content("", response=text)).text,
        span=_span(check, text) if calls is None else None,
        calls=calls,
        undecided=bool(score.undecided),
        fields=score.fields,
        has_criteria=bool(criteria_in(row.check)),
        judge_reasons=_judge_reasons(session, scored),
        attachments=attachments_of(row.item),
    )


def _span(check: Mapping[str, Any], reply: str) -> tuple[int, int] | None:
    """A project's own check may run a program, which a page must not wait for."""
    is_own = not types_in(check).isdisjoint(own_checks.names())
    return None if is_own or needs_judge(check) else check_reply(check, reply).span


def _judge_reasons(session: Session, scored: ScoredReply) -> list[JudgeReason]:
    """Give the run's own judges' latest verdicts. Another run may share the reply, and not the judge."""
    if not (scored.reply and scored.score.findings and scored.run.judged_by):
        return []
    found = {}
    for judge, said in verdicts_on(session, [scored.reply.id])[scored.reply.id, scored.score.row]:
        if (name := identity_of(judge).shown) in scored.run.judged_by:
            own = session.get(Reply, said.reply_id) if said.reply_id else None
            question = ", ".join(filter(None, [judge.question, said.part.removeprefix(WHOLE)]))
            reason = reason_in(own.text)[:_LONGEST_REASON] if own else ""
            found[name, question] = JudgeReason(name, question, said.value, reason)
    return list(found.values())
