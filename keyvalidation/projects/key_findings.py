"""What a check of keys has found, for each row of the user's file."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from keyvalidation.content.types import Content
from keyvalidation.intake.item_reading import ItemReader
from keyvalidation.intake.items import ItemMaker
from keyvalidation.intake.published.notation import in_notation
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Outcome
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.rows import RowWithLabels, rows_where
from keyvalidation.validation.ballots import with_ballots
from keyvalidation.validation.challenges import IN_DOUBT
from keyvalidation.validation.key_patterns import KeyPattern, key_patterns
from keyvalidation.validation.learning import ReviewOutlook, review_outlook
from keyvalidation.validation.ranking import RowDoubt, doubts_on, keyed_row
from keyvalidation.validation.review import doubted_rows
from keyvalidation.validation.tally import bring_up_to_date, outcome
from keyvalidation.validation.voters import Ballot, Voter, current_voters


class KeyStatus(StrEnum):
    KEPT = "kept"
    CONTESTED = "contested"
    UNDECIDED = "undecided"
    INCOMPLETE = "incomplete"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    DROPPED = "dropped"
    NO_KEY = "no key"
    UNREADABLE = "unreadable"
    WITHHELD = "withheld"  # erased, or held out


DECIDED = (KeyStatus.CONFIRMED, KeyStatus.CORRECTED, KeyStatus.DROPPED)
_ID_TAKEN = "its id is taken by an earlier row with other content."


@dataclass(frozen=True)
class KeyFinding:
    record: Record
    status: KeyStatus
    id: str = ""
    content: Content | None = None
    key: str | None = None  # the file's own
    suggested: str | None = None  # by the models, or by review once the row is `CORRECTED`
    cell: Any = None  # that, as the key's column would have it
    column: str | None = None
    rank: int | None = None
    ballots: Sequence[Ballot] = ()
    doubt: RowDoubt = field(default_factory=RowDoubt)
    note: str | None = (
        None  # a reviewer's reason, why it was sent to review, or why it is unreadable
    )


@dataclass(frozen=True)
class KeyFindings:
    task: str
    items: ImportRequest
    needs: Sequence[str]  # the columns that mark the file's header
    rows: list[KeyFinding]  # one for each record, in the file's order
    voters: list[Voter]
    patterns: list[KeyPattern]
    outlook: ReviewOutlook

    @property
    def counts(self) -> Counter[KeyStatus]:
        return Counter(each.status for each in self.rows)

    @property
    def suspects(self) -> list[KeyFinding]:
        by_rank = {each.rank: each for each in reversed(self.rows) if each.rank}
        return [by_rank[rank] for rank in sorted(by_rank)]


def key_findings(project: Project, task_name: str, items: ImportRequest) -> KeyFindings:
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        rows = {each.item.name: each for each in rows_where(session, task)}
        keyed = [each for each in rows.values() if each.row.key]
        cast = {each.item.id: ballots for each, ballots in with_ballots(session, task, keyed)}
        doubts = doubts_on(session, task, keyed)
        suspects = doubted_rows(session, task, with_waiting=True)
        ranks = {name: rank for rank, name in enumerate(suspects, 1)}
        digests = {name: each.item.digest for name, each in rows.items()}
        found = []
        with closing(importer := ItemReader(session, task, items)):
            read = list(importer.every_record(keeps_given=True))
        for record, made in read:
            new = made.as_stored(digests) if made else None
            sampled = rows.get(new.name) if new else None
            if not (new and sampled and sampled.item.digest == new.digest):
                problem = importer.redaction.beside(record, record.problem) or (
                    _ID_TAKEN if sampled else None
                )
                status = KeyStatus.UNREADABLE if problem else KeyStatus.WITHHELD
                found.append(KeyFinding(record, status, note=problem))
                continue
            item, ballots = sampled.item, cast.get(sampled.item.id, [])
            finding = KeyFinding(
                record,
                _status(sampled, ballots),
                item.name,
                task.content(item),
                item.key,
                rank=ranks.get(item.name),
                ballots=ballots,
                doubt=doubts.get(item.id, RowDoubt()),
            )
            found.append(_with_suggestion(task, importer.maker, sampled, finding))
        for record, _ in read:  # the file is written back with its own paths and pictures
            record.fields = record.given or record.fields
        return KeyFindings(
            task_name,
            items,
            importer.maker.needs,
            found,
            current_voters(task),
            key_patterns([keyed_row(task, each) for each in keyed]),
            review_outlook(session, task),
        )


def _asked_for_review(sampled: RowWithLabels) -> str | None:
    """Return why a person sent the row to review. The ranking's own doubt is not such a reason."""
    return (
        request.reason
        if (request := sampled.open_review()) and request.method != IN_DOUBT
        else None
    )


def _status(sampled: RowWithLabels, ballots: Sequence[Ballot]) -> KeyStatus:
    row = sampled.row
    if _asked_for_review(sampled):
        return KeyStatus.CONTESTED
    if made := sampled.resolution:
        if made.key is None:
            return KeyStatus.DROPPED
        return KeyStatus.CONFIRMED if made.key == sampled.item.key else KeyStatus.CORRECTED
    if not row.key:
        return KeyStatus.NO_KEY
    voted = outcome(ballots)
    return KeyStatus.INCOMPLETE if voted == Outcome.UNVOTED else KeyStatus(voted)


def _with_suggestion(
    task: CurrentTask, maker: ItemMaker, sampled: RowWithLabels, finding: KeyFinding
) -> KeyFinding:
    if finding.status in DECIDED:
        suggested = sampled.row.key if finding.status == KeyStatus.CORRECTED else None
        finding = replace(finding, suggested=suggested, note=sampled.reason_for_key)
    else:
        note = _asked_for_review(sampled)
        finding = replace(
            finding, suggested=finding.doubt.suggested if finding.rank else None, note=note
        )
    if not finding.suggested:
        return finding
    cell = in_notation(task, maker, finding.record, finding.suggested)
    return replace(finding, cell=cell, column=maker.key_column(finding.record))
