"""Importing items: all of a file, or nothing."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, func
from sqlmodel import Session, col, select

from keyvalidation.content.types import Content, subject_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.bad_rows import refusal
from keyvalidation.intake.columns import listed_columns
from keyvalidation.intake.doubts import Doubt, telling_differences
from keyvalidation.intake.first_row import FirstRow, Reading
from keyvalidation.intake.formats import LogReader
from keyvalidation.intake.formats.base import as_objects, without
from keyvalidation.intake.groups import GroupCounts
from keyvalidation.intake.items import ItemMaker, NewItem
from keyvalidation.intake.links import CONTEXT, NO_GROUPS, group_value
from keyvalidation.intake.occurrences import Moment, RequestLog, add_traffic
from keyvalidation.intake.pairs import SOURCE_FIELDS, build_pairs, can_build
from keyvalidation.intake.published.habits import Habits
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.grid import no_such_columns
from keyvalidation.intake.reading.records import (
    Record,
    as_structure,
    as_text,
    column_form,
    find_column,
)
from keyvalidation.intake.redaction.arriving import ImportRedaction
from keyvalidation.intake.redaction.highlights import moved_marks
from keyvalidation.intake.strata import Census, refresh_census
from keyvalidation.store.arrivals import remove_arrivals
from keyvalidation.store.database import batches, expect_bulk, insert_many
from keyvalidation.store.history import add_history
from keyvalidation.store.tables import Erasure, Item, Source
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.wording import counted, quoted

_STORED = ("name", "content", "key", "check", "meta", "digest", "task_id", "traffic")
_NAMED = select(Item.name, Item.digest, Item.meta, Item.id).where(
    Item.task_id == bindparam("task"), col(Item.name).in_(bindparam("names", expanding=True))
)
_IDS = _NAMED.with_only_columns(col(Item.name), col(Item.id))


@dataclass(frozen=True)
class ImportRequest:
    """`mapping` gives the column or path of each field that does not go by its own name."""

    file: InputFile
    mapping: Mapping[str, str] = field(default_factory=dict)
    format: str | None = None
    question: str | None = None
    skip_bad: bool = False
    credit: str | None = None
    redact: Sequence[str] = ()
    redact_patterns: Sequence[str] = ()
    pairs: int | None = None  # build at most this many pairs from single responses
    seed: int = 0
    unmapped: Sequence[str] = ()  # fields whose columns are only metadata
    habits: Habits = Habits()  # noqa: RUF009 (it is frozen)
    numbered: bool = False  # rows with no id are named by their places, and none are merged
    limit: int | None = None  # on the records that are read
    time: str | None = None  # the column that says when each was logged. By default it is found
    group: str | None = None  # a column whose rows share a group, from now on


@dataclass
class ImportResult:
    imported: int
    duplicates: int
    rejected: int
    format: str
    skipped: int
    redacted: dict[str, int]
    reading: Reading
    forgotten: int = 0  # records that `forget` keeps out
    labels: int = 0
    returned: int = 0  # labels from before an import was undone
    rejected_file: str | None = None
    losses: dict[str, int] = field(default_factory=dict)  # by `Loss`
    nested: int = 0  # spans that repeat a call
    counted_before: int = 0  # requests that an earlier import logged at the same time
    grouped: GroupCounts | None = None  # of the sample, if this import changed how it is grouped


@dataclass(frozen=True)
class SortedBatch:
    """What there is to store of a batch of records."""

    fresh: list[tuple[Any, ...]]
    repeats: Counter[str]  # of items that this import has added, by name
    requests: Counter[tuple[str, Moment]]


def _newest_item(session: Session) -> int:
    return session.exec(select(func.max(Item.id))).one() or 0


class Importer:
    """One import. `run` does it all in its caller's transaction, and `intake.staging` in several."""

    def __init__(self, session: Session, task: CurrentTask, request: ImportRequest) -> None:
        self.task, self.request = task, request
        self.redaction = ImportRedaction(
            session, task, request.redact, request.redact_patterns, request.mapping
        )
        mapped = bool(request.mapping.keys() & {"input", "response"})
        form = list(task.form.kinds) if task.form else []
        self.reader = LogReader(request.file, request.format, request.question, mapped, form)
        self.records = self.imported = self.forgotten = 0
        self.erased = set(session.exec(select(Erasure.subject)))
        self.fingerprint = 0  # a sum of hashes, which the records' order does not change
        self.other_fingerprints = Counter[int]()  # how far it is off for each of `other_forms`
        self.may_know = bool(self.erased or task.record.items)  # a record, in one of those forms
        self.bad: list[Record] = []
        self.newest = _newest_item(session)  # of those that were there before
        self.log = RequestLog(session, task.id, request.time, self.newest)
        self.has_groups = request.group in (None, NO_GROUPS)
        mapping = request.mapping
        own = mapping if request.pairs is None else without(mapping, "id", "model", "response")
        self.maker = ItemMaker(task, own, self.reader.losses, request.unmapped, request.habits)
        self.first: FirstRow | None = None
        self.merged, self.merged_rows = Counter[str](), 0  # by the columns in which they differ
        self.joined: list[str] = []
        self.in_json = 0  # rows whose options are JSON objects
        self.names: dict[int, str] = {}  # of items that bring labels, by their record's identity

    def run(self, session: Session) -> ImportResult:
        remove_arrivals(session, self.task.record)
        expect_bulk(session.connection())
        for batch in batches(self.items()):
            self.store(session, self.sort(session, batch))
        self.require_usable()
        self.log.count(session)
        return self.finish(session, self.task)

    def require_usable(self) -> None:
        request = self.request
        if self.bad and not (request.skip_bad and self.records):
            raise refusal(self.bad, self.redaction, may_skip=not request.skip_bad)
        if not (self.records or self.forgotten):
            raise AnswerkeyError(
                f"{request.file.name}: no record has a chat in it ({self.reader.format} format).",
                code="no_chats",
            )
        for option, is_met, what in (
            ("time", not request.time or self.log.is_timed, "no date and no Unix time"),
            ("group", self.has_groups, "no value, or is one of an item's own fields"),
        ):
            if self.records and not is_met:
                column = quoted(getattr(request, option))
                raise AnswerkeyError(
                    f"{request.file.name}: the column {column} has {what}. Name another.",
                    code="bad_value",
                    option=option,
                )

    @property
    def group_column(self) -> str | None:
        group, context = self.request.group, self.request.mapping.get(CONTEXT, CONTEXT)
        return CONTEXT if group and column_form(group) == column_form(context) else group

    def finish(
        self, session: Session, task: CurrentTask, census: Census | None = None
    ) -> ImportResult:
        """Record the import. `census` is that of the task with it, if it has been taken already."""
        request = self.request
        source = Source(
            task_id=self.task.id,
            name=request.file.name,
            credit=request.credit,
            fingerprint=f"{self.fingerprint:x}",
            records=self.records,
            items=self.imported,
            merged=self.merged_rows if "check" in self.task.kind.optional_fields else 0,
            time_column=self.log.column,
        )
        prints = [f"{self.fingerprint + off:x}" for off in (0, *self.other_fingerprints.values())]
        same = (Source.task_id == source.task_id, col(Source.fingerprint).in_(prints))
        if earlier := session.exec(select(Source).where(*same)).first():
            self._import_again(session, task, earlier)
        else:
            session.add(source)
            add_traffic(session, self.log.gains)
            revise_task(task)
            task.record.redaction = self.redaction.rules_to_store()
            task.record.items += self.imported
            task.record.arriving_after = task.record.arriving_by = None
            add_history(session, self.task.name, "imported", counted(self.imported, "item"))
            refresh_census(session, task.id, census)
        return ImportResult(
            imported=self.imported,
            duplicates=self.records - self.imported,
            rejected=len(self.bad),
            format=self.reader.format,
            skipped=self.reader.skipped,
            forgotten=self.forgotten,
            losses=dict(+self.reader.losses),
            nested=self.reader.nested,
            counted_before=0 if earlier else self.log.counted_before,
            reading=self._reading(),
            redacted=self.redaction.result().replaced,
        )

    def _import_again(self, session: Session, task: CurrentTask, earlier: Source) -> None:
        """The same records are no new traffic, but they may bring the times that were not read then."""
        column = self.request.time or earlier.time_column or self.log.column
        if self.imported or column == earlier.time_column:
            session.rollback()
            return
        earlier.time_column = column
        self.log.take_the_place_of(session, earlier)
        task.record.arriving_after = task.record.arriving_by = None
        revise_task(task)
        refresh_census(session, task.id)

    def _reading(self) -> Reading:
        maker, unused = self.maker, self.maker.unused_options
        doubts = [
            *maker.shapes.doubts(),
            Doubt("unused_options", self.records if unused else 0, unused),
            Doubt("merged_rows", self.merged_rows, [name for name, _ in self.merged.most_common()]),
            Doubt("options_in_json", self.in_json),
            Doubt("joined_lines", len(self.joined), self.joined[:3]),
        ]
        found = [each for each in doubts if each.rows]
        several, redactions = maker.habits.several, self.redaction.result()
        return Reading(
            self.first, maker.notations, maker.option_columns, several, found, redactions
        )

    def labels(self, session: Session) -> Iterator[Record]:
        """The labels that the file brought, as rows of item, annotator, label and question."""
        form = self.task.form
        marking = [each.name for each in form.questions if each.marks] if form else []
        markable = {each.name.casefold(): each.marks for each in form.questions} if form else {}
        for record, given in self.reader.chosen_labels(marking):
            if not record.problem and id(record) in self.names:
                name, value = self.names[id(record)], given.value
                if form and (marks := as_objects(value)) and "start" in marks[0]:
                    parts = markable.get(given.question.casefold(), ())
                    stored = select(Item.content).where(Item.task_id == self.task.id)
                    after = session.exec(stored.where(Item.name == name)).one()
                    before = (
                        json.loads(raw.content) if (raw := self.maker.remake(record)) else after
                    )
                    value = moved_marks(marks, parts, Content(**before), Content(**after))
                else:
                    value = self.redaction.beside(record, value)
                row = {"item": name, "annotator": given.annotator, "label": as_text(value)}
                yield Record(record.origin, record.number, {**row, "question": given.question})

    def items(self) -> Iterator[tuple[Record, NewItem]]:
        """The records that can be read, with their items."""
        return ((record, item) for record, item in self.every_record() if item)

    def every_record(self) -> Iterator[tuple[Record, NewItem | None]]:
        """A record has no item if that was erased, or if it cannot be read and so is added to `bad`."""
        request, mapping, maker = self.request, self.request.mapping, self.maker
        if request.pairs is None:
            records = self._read(maker.needs)
        else:
            if not can_build(self.task.kind):
                raise AnswerkeyError(
                    "Pairs are built only for a pairwise task.",
                    code="does_not_apply",
                    option="pairs",
                )
            needs = [mapping.get(name, name) for name in SOURCE_FIELDS]
            records = build_pairs(self._read(needs), request.mapping, request.pairs, request.seed)
        for place, record in enumerate(maker.surveyed(iter(records)), 1):
            self.joined += [record.where] if record.may_be_several else []
            redacted = self.redaction.redacted(record)
            try:
                if record.problem is None:
                    item = self._item(record, redacted, str(place) if request.numbered else "")
                    forms = (item, *item.other_forms) if self.erased else ()
                    if any(subject_of(json.loads(each.content)) in self.erased for each in forms):
                        self.forgotten += 1
                        yield record, None
                    else:
                        self.first = self.first or FirstRow.of(self.task, item)
                        self.in_json += '"options":["{\\"' in item.content
                        yield record, item
                    continue
            except AnswerkeyError as error:
                record.reject(error)
            self.bad.append(record)
            yield record, None

    def _item(self, record: Record, redacted: Record, otherwise: str) -> NewItem:
        item = self.maker.make(redacted, otherwise)
        forms = self.redaction.other_forms(record) if self.may_know else ()
        if all(each.fields == redacted.fields for each in forms):
            return item
        others = [self.maker.remake(each, otherwise) or item for each in forms]
        return item._replace(other_forms=others)

    def _read(self, needs: list[str]) -> Iterator[Record]:
        named = (*self.request.mapping.values(), self.request.time, self.request.group)
        unseen = [each for each in named if each and each != NO_GROUPS]
        columns: list[str] = []
        for record in islice(self.reader.records(needs), self.request.limit):
            if unseen and not record.problem:
                unseen = [each for name in unseen for each in self._lacking(record, name)]
                columns = columns or list(record.fields)
            yield record
        if unseen and columns:
            raise no_such_columns(self.request.file.name, columns, unseen, "mistyped_column")

    def _lacking(self, record: Record, name: str) -> list[str]:
        if record.get(name) is not None or find_column(record.fields, name):
            return []
        is_list = name == self.request.mapping.get("options")
        names = listed_columns(name) if is_list else [name]
        return [each for each in names if record.get(each) is None]

    def sort(self, session: Session, batch: list[tuple[Record, NewItem]]) -> SortedBatch:
        """Tell new items from repeats and clashes. It only reads."""
        task_id = self.task.id
        names = [each.name for _, item in batch for each in (item, *item.other_forms)]
        stored = session.connection().execute(_NAMED, {"task": task_id, "names": names}).all()
        known = {name: digest for name, digest, _, _ in stored}
        metadata: dict[str, Any] = {name: meta for name, _, meta, _ in stored}
        older = {name: item_id for name, _, _, item_id in stored if item_id <= self.newest}
        fresh, repeats, requests = [], Counter[str](), Counter[tuple[str, Moment]]()
        for record, made in batch:
            item = made.as_stored(known) if made.other_forms else made
            if item.name not in known:
                known[item.name], metadata[item.name] = item.digest, item.meta
                fresh.append((*item[:6], task_id, 1))
            elif known[item.name] != item.digest:
                record.problem = (
                    f"the id {quoted(item.name)} is already taken by a row with other content. "
                    "Give this row a new id."
                )
                record.code = "id_taken"
                self.bad.append(record)
                continue
            elif not item.named:
                repeats[item.name] += item.name not in older
                if item.key and item.meta != (first := metadata[item.name]):
                    self._note_merge(record, as_structure(first), json.loads(item.meta))
            requests[item.name, self.log.read(record, item, item.name in older)] += 1
            self.has_groups = self.has_groups or bool(
                group_value(
                    self.group_column or "", json.loads(item.content), json.loads(item.meta)
                )
            )
            self.records += 1
            self.fingerprint += made.fingerprint
            for at, other in enumerate(made.other_forms):
                self.other_fingerprints[at] += other.fingerprint - made.fingerprint
            if made.other_forms and item.name in older:
                self.redaction.note_stored(session, older[item.name])
        if self.reader.labels:
            self.names |= {id(record): item.as_stored(known).name for record, item in batch}
        self.imported += len(fresh)
        return SortedBatch(fresh, +repeats, requests)

    def store(self, session: Session, batch: SortedBatch) -> None:
        insert_many(session.connection(), Item.__tablename__, _STORED, batch.fresh)
        names = {"task": self.task.id, "names": list({name for name, _ in batch.requests})}
        ids: dict[str, int] = dict(session.connection().execute(_IDS, names).all())
        add_traffic(session, {ids[name]: count for name, count in batch.repeats.items()})
        self.log.store(session, ids, batch.requests)

    def _note_merge(
        self, record: Record, first: Mapping[str, str], again: Mapping[str, str]
    ) -> None:
        differing = telling_differences(first, again)
        differing.pop(self.maker.key_column(record) or "", None)
        self.merged += differing
        self.merged_rows += bool(differing)
