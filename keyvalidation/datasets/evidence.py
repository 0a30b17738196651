"""Turning accepted rows into frozen ones, with their evidence and without anyone's name."""

import re
from collections.abc import Container, Iterable
from itertools import tee
from math import inf
from typing import cast

from sqlmodel import Session, select

from keyvalidation.checks import Check
from keyvalidation.checks.calls.transcripts import transcript_in
from keyvalidation.checks.types.rubric import ReviewedReply
from keyvalidation.datasets.check_gate import CheckedRow
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.datasets.schema import Evidence, FindingMade, LabelGiven, RowItem, VoteCast
from keyvalidation.grading.reply_decisions import DecidedAnswers
from keyvalidation.intake.reading.records import as_structure, as_text
from keyvalidation.intake.weights import Weights
from keyvalidation.store.tables import BRIDGE, Cause, Item, Label, Outcome, Person, Row, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.form_states import rejecting_the_response
from keyvalidation.tasks.rows import STANDS, RowWithLabels, load_rows, narrowed
from keyvalidation.validation.ballots import with_ballots
from keyvalidation.validation.voters import NOT_ASKED, Ballot

_FOLDERS = re.compile(r"(?<![\w:.])(?<!:/)(?:~|[A-Za-z]:)?[/\\](?:[\w.-]+[/\\])+(?=[\w.-])")


class Pseudonyms:
    """Annotators are numbered in order of name, so the order in which labels came plays no part."""

    def __init__(self, session: Session, task: CurrentTask) -> None:
        people = sorted(session.exec(select(Person)), key=lambda person: person.name.casefold())
        labelled = set(
            session.exec(select(Label.person_id).where(Label.task_id == task.id, STANDS).distinct())
        )
        annotators = [person for person in people if person.id in labelled]
        self.by_id = {each.id: f"annotator-{place}" for place, each in enumerate(annotators, 1)}
        self._by_name = {
            each.name.casefold(): self.by_id.get(each.id, "a colleague") for each in people
        }
        self._since = {
            each.name.casefold(): each.created_at for each in people if each.id not in labelled
        }
        # One or two letters, such as an annotator called "a", are more often a word than a name.
        names = sorted((each for each in self._by_name if len(each) > 2), key=len, reverse=True)
        known = "|".join(map(re.escape, names)) or "$^"
        self._names = re.compile(rf"(?<![a-z\d])(?:{known})(?![a-z\d])", re.IGNORECASE)

    def within(self, text: str, written_at: float = inf) -> str:
        """Free text, such as a reason, with people's names replaced and folders left out.

        Someone who joined later, and labelled nothing here, was not meant, and must not change a row.
        """

        def replaced(match: re.Match[str]) -> str:
            name = match[0].casefold()
            return (
                match[0] if self._since.get(name, 0) > written_at else self._by_name.get(name, "")
            )

        return self._names.sub(replaced, without_folders(text))


def without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)


def frozen_rows(
    session: Session,
    task: CurrentTask,
    accepted: Iterable[CheckedRow],
    weights: Weights,
    names: Pseudonyms,
    canary: str,
) -> list[FrozenRow]:
    rows, decided = [], DecidedAnswers(session, task.name)
    for_votes, for_checks = tee(accepted)
    voted = with_ballots(session, task, (each.sampled for each in for_votes))
    for (sampled, ballots), (_, check) in zip(voted, for_checks, strict=True):
        item, row = sampled.item, sampled.row
        assert row.key is not None
        weight = weights.of[item.id]
        check = rejecting_the_response(task, sampled, check)
        check = with_review(task, sampled, check)
        check = decided.added_to(check, item.name, item.content)
        rows.append(
            FrozenRow(
                id=item.name,
                prompt=task.prompt(item),
                check=check.to_json(),
                key=task.kind.prompting.frozen_key(row.key, check),
                stratum=row.stratum,
                weight=round(weight, 6),
                group=row.group,
                item=_item(task, item),
                evidence=_with_findings(task, sampled, names, _evidence(sampled, ballots, names)),
                canary=canary,
            )
        )
    return sorted(rows, key=lambda row: row.id)


def with_review(task: CurrentTask, sampled: RowWithLabels, check: Check) -> Check:
    """A rubric of a form's criteria holds the logged reply, and what people found of it.

    A run that they passed also gives the actions that a new one must take.
    """
    if not (task.form and task.criteria):
        return check
    met = {
        own.finding: bool(own.passes(sampled.findings[own.finding].value or ""))
        for own in task.criteria
    }
    reply = sampled.item.content.get(task.form.reply_field) or ""
    found: dict[str, object] = {"reviewed": ReviewedReply(reply=reply, met=met)}
    if (run := task.form.run) and run.actions and all(met.values()):
        actions = run.check.taken_from(transcript_in(reply) or ())
        found["actions"] = actions.with_tools(sampled.item.content.get("tools", ()))
    return check.model_copy(update=found)


def _item(task: CurrentTask, item: Item) -> RowItem:
    """The content, and the columns that the board and the contamination tests read."""
    meta = item.meta
    named = {name: meta[name] for name in ("model_a", "model_b", "formula") if meta.get(name)}
    kept = cast(RowItem, item.content | named)
    if shown := task.shown(meta):
        kept["shown"] = shown
    if meta.get("sanity_gate", "").lower() == "true":
        kept["sanity_gate"] = True
    if isinstance(traps := as_structure(meta.get("traps")), dict):
        kept["traps"] = {name: as_text(value) for name, value in traps.items()}
    if isinstance(names := as_structure(meta.get("entities")), list):
        kept["entities"] = [each for each in names if isinstance(each, str) and each.strip()]
    return kept


def _evidence(sampled: RowWithLabels, ballots: list[Ballot], names: Pseudonyms) -> Evidence:
    is_undecided = sampled.row.outcome == Outcome.UNDECIDED  # which the format has no word for
    found = Evidence(
        labels=[],
        imported_key=sampled.item.key,
        resolution=None,
        votes=[],
        outcome=Outcome.INCOMPLETE if is_undecided else sampled.row.outcome or "",
    )
    for label in sorted(sampled.labels, key=lambda each: names.by_id[each.person_id]):
        given = LabelGiven(
            annotator=names.by_id[label.person_id], label=label.value, source=label.source
        )
        found["labels"].append({**given, "passed": label.passed} if label.passed else given)
    if decided := sampled.resolution:
        reason = names.within(sampled.reason_for_key, decided.created_at)
        found["resolution"] = {"stage": decided.stage, "method": decided.method, "reason": reason}
    for ballot in sorted(ballots, key=lambda each: each.voter.name):
        voter = without_folders(ballot.voter.shown)
        judges = list(map(without_folders, ballot.judges))
        vote = VoteCast(voter=voter, verdict=ballot.verdict, answer=ballot.answer)
        if ballot.verdict != NOT_ASKED:
            found["votes"].append({**vote, "judges": judges} if judges else vote)
    return found


def _with_findings(
    task: CurrentTask, sampled: RowWithLabels, names: Pseudonyms, evidence: Evidence
) -> Evidence:
    if not (form := task.form):
        return evidence

    def stated(question: str, value: str) -> str:
        return names.within(value) if form.kinds[question].agreement == "none" else value

    by_name = {names.by_id[label.person_id]: task.answers_of(label) for label in sampled.labels}
    for given in evidence["labels"]:
        answers = by_name[given["annotator"]]
        given["answers"] = {
            name: stated(name, answers[name]) for name in form.kinds if name in answers
        }
    evidence["findings"] = {}
    for each in form.findings:
        own = narrowed(sampled, each.name)
        if (value := own.row.key) is not None:
            evidence["findings"][each.name] = found = FindingMade(
                answer=stated(each.name, value),
                labels=form.kinds[each.name].values.labels_in(value, task.scheme_of(each)),
                decided=own.row.why == Cause.RESOLUTION,
            )
            if (made := own.resolution) and made.is_stated:
                found["reason"] = names.within(own.reason_for_key, made.created_at)
    return evidence


def why_absent(
    session: Session, task: CurrentTask, split: str, frozen: Container[str], names: Pseudonyms
) -> dict[str, str]:
    """By id, why each row of this split in an earlier version is not among the `frozen` ones."""
    query = (
        select(Item.name, Row.item_id).join(Item).where(Row.task_id == task.id, Row.split == split)
    )
    absent = [item_id for name, item_id in session.exec(query) if name not in frozen]
    rows = load_rows(session, task, sorted(absent))
    return {each.item.name: why_left_out(each, names) for each in rows}


def why_left_out(sampled: RowWithLabels, names: Pseudonyms) -> str:
    if sampled.row.state != State.DROPPED:
        if sampled.row.group == BRIDGE:
            return "It is like both a dev row and a held-out one."
        return f"It is open again ({sampled.row.outcome or sampled.row.state})."
    if made := sampled.resolution:
        return names.within(made.reason)
    if sampled.row.why == Cause.NOT_ASKED:
        return "The key question did not apply to it."
    if sampled.row.why == Cause.UNANSWERED:
        return "A maintainer left one of its criteria without an answer."
    return "The annotators rejected its check."
