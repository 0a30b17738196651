"""What a check of keys has found, for each row of the user's file."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from keyvalidation.content.types import Content
from keyvalidation.intake.published.notation import in_file_order, in_notation
from keyvalidation.intake.reading.paths import without_derived
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.rewriting.own_form import OwnForm, own_form
from keyvalidation.projects.option_texts import by_text, doubt_by_text
from keyvalidation.projects.read_files import ReadFile, ReadRow, read_file
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Outcome, Row
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.held_out import count_held_out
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


@dataclass(frozen=True, slots=True)
class KeyFinding:
    """Options that were shuffled are in the file's order here, and are named by their texts."""

    record: Record
    status: KeyStatus
    id: str = ""
    content: Content | None = None
    key: str | None = None  # the file's own
    suggested: str | None = None  # by the models, or by review once the row is `CORRECTED`
    cell: Any = None  # that, as the key's column would have it
    corrections: Mapping[str, Any] = field(default_factory=dict)  # that would make it the key
    as_written: str | None = None  # the key's cell, where it is a place, a text or a mapped value
    rank: int | None = None
    ballots: Sequence[Ballot] = ()  # unless the vote kept it, and nothing casts doubt on it
    doubt: RowDoubt = field(default_factory=RowDoubt)
    note: str | None = (
        None  # a reviewer's reason, why it was sent to review, or why it is unreadable
    )
    is_held_out: bool = False  # and so `WITHHELD`

    @property
    def sheet(self) -> str:
        return place.sheet if (place := self.record.origin.placement) else ""


@dataclass(frozen=True)
class KeyFindings:
    task: str
    items: ImportRequest
    needs: Sequence[str]  # the columns that mark the file's header
    rows: list[KeyFinding]  # one for each record, in the file's order
    voters: list[Voter]
    patterns: list[KeyPattern]
    outlook: ReviewOutlook
    has_same_rows: bool  # as the task, so the file is the one that was checked
    other_sheets: Sequence["KeyFindings"] = ()  # from other checks of the same workbook

    @cached_property
    def own_form(self) -> OwnForm | None:
        """None for a file that can come back only as a flat table."""
        return own_form(self.items, self.needs)

    @property
    def sheets(self) -> list[str]:
        return list(dict.fromkeys(each.sheet for each in self.rows if each.sheet))

    @property
    def held_out(self) -> int:
        """Count the rows that are withheld because they are held out, in other sheets too."""
        own = sum(each.is_held_out for each in self.rows)
        return own + sum(each.held_out for each in self.other_sheets)

    def without_sheets(self, sheets: Collection[str]) -> "KeyFindings":
        return replace(self, rows=[each for each in self.rows if each.sheet not in sheets])

    @property
    def counts(self) -> Counter[KeyStatus]:
        return Counter(each.status for each in self.rows)

    @property
    def suspects(self) -> list[KeyFinding]:
        by_rank = {each.rank: each for each in reversed(self.rows) if each.rank}
        return [by_rank[rank] for rank in sorted(by_rank)]


def key_findings(
    project: Project, task_name: str, items: ImportRequest, access: Access | None = None
) -> KeyFindings:
    """Without `access`, a held-out row is withheld."""
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        rows = {each.item.name: each for each in rows_where(session, task, access=access)}
        keyed = [each for each in rows.values() if each.row.key]
        doubts = doubts_on(session, task, keyed)
        suspects = doubted_rows(session, task, with_waiting=True)
        ranks = {name: rank for rank, name in enumerate(suspects, 1)}
        open_rows = (
            one for one in keyed if one.row.outcome != Outcome.KEPT or one.item.name in ranks
        )
        cast = {each.item.id: ballots for each, ballots in with_ballots(session, task, open_rows)}
        digests = {name: each.item.digest for name, each in rows.items()}
        hidden = 0 if access else count_held_out(session, Row.task_id == task.id)
        file, found, unknown = read_file(session, task, items), list[KeyFinding](), set[str]()
        is_shuffled, no_doubt = False, RowDoubt()
        for read in file.rows:
            # The file is written back with its own paths and pictures.
            given = without_derived(read.record.given or read.record.fields, items.mapping.values())
            record = replace(read.record, fields=given)
            new = read.item.as_stored(digests) if read.item else None
            sampled = rows.get(new.name) if new else None
            if new and not sampled:
                unknown.add(new.name)
                found.append(KeyFinding(record, KeyStatus.WITHHELD, is_held_out=bool(hidden)))
                continue
            if not (new and sampled and sampled.item.digest == new.digest):
                problem = file.redaction.beside(read.record, record.problem) or (
                    _ID_TAKEN if sampled else None
                )
                status = KeyStatus.UNREADABLE if problem else KeyStatus.WITHHELD
                found.append(KeyFinding(record, status, note=problem))
                continue
            item, doubt = sampled.item, doubts.get(sampled.item.id, no_doubt)
            status, rank = _status(sampled, cast.get(item.id)), ranks.get(item.name)
            suggested, note = _suggestion(sampled, status, doubt.suggested if rank else None)
            finding = KeyFinding(
                record,
                status,
                item.name,
                task.content(item),
                item.key,
                suggested,
                rank=rank,
                ballots=cast.get(item.id, ()),
                doubt=doubt,
                note=note,
            )
            found.append(_in_files_terms(task, items, file, read, finding))
            is_shuffled |= read.maker.habits.shuffle
        patterns = key_patterns([keyed_row(task, each) for each in keyed])
        return KeyFindings(
            task_name,
            items,
            file.needs,
            found,
            current_voters(task),
            [each for each in patterns if not (is_shuffled and each.place)],
            review_outlook(session, task),
            rows.keys() <= {each.id for each in found} and len(unknown) == hidden,
        )


def _asked_for_review(sampled: RowWithLabels) -> str | None:
    """Return why a person sent the row to review. The ranking's own doubt is not such a reason."""
    return (
        request.reason
        if (request := sampled.open_review()) and request.method != IN_DOUBT
        else None
    )


def _status(sampled: RowWithLabels, ballots: Sequence[Ballot] | None) -> KeyStatus:
    """A row with a key comes without its `ballots` only if the vote kept it."""
    row = sampled.row
    if _asked_for_review(sampled):
        return KeyStatus.CONTESTED
    if made := sampled.resolution:
        if made.key is None:
            return KeyStatus.DROPPED
        return KeyStatus.CONFIRMED if made.key == sampled.item.key else KeyStatus.CORRECTED
    if not row.key:
        return KeyStatus.NO_KEY
    voted = Outcome.KEPT if ballots is None else outcome(ballots)
    return KeyStatus.INCOMPLETE if voted == Outcome.UNVOTED else KeyStatus(voted)


def _suggestion(
    sampled: RowWithLabels, status: KeyStatus, by_models: str | None
) -> tuple[str | None, str | None]:
    """Return the key that is suggested, and the note beside it."""
    if status in DECIDED:
        return sampled.row.key if status == KeyStatus.CORRECTED else None, sampled.reason_for_key
    return by_models, _asked_for_review(sampled)


def _in_files_terms(
    task: CurrentTask, items: ImportRequest, file: ReadFile, read: ReadRow, finding: KeyFinding
) -> KeyFinding:
    maker, record, key = read.maker, read.record, finding.suggested
    options = finding.content.options if finding.content else ()
    if options and maker.habits.shuffle:
        # The options were shuffled as they stand once they are redacted.
        _, given = maker.key_as_given(file.redaction.redacted(record, is_counted=False))
        key = in_file_order(key, options, given.texts) if key and given else None
        finding = _by_texts(finding, given.texts if given else options)
    if not (key and (column := maker.key_column(record))):
        return finding
    if options or items.file.options.maps:
        finding = replace(finding, as_written=record.text(column))
    if not (written := in_notation(task, maker, items, record, key)):
        return finding
    return replace(finding, cell=written.value, corrections=written.cells)


def _by_texts(finding: KeyFinding, in_file: Sequence[str]) -> KeyFinding:
    assert finding.content
    shuffled = finding.content.options
    return replace(
        finding,
        content=replace(finding.content, options=tuple(in_file)),
        key=by_text(finding.key, shuffled),
        suggested=by_text(finding.suggested, shuffled),
        ballots=[replace(each, answer=by_text(each.answer, shuffled)) for each in finding.ballots],
        doubt=doubt_by_text(finding.doubt, shuffled),
    )
