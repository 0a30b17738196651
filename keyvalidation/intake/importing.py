"""Importing items: all of a file, or nothing."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.content.parts import has_lost_a_part
from keyvalidation.content.types import Content
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.bad_rows import refusal
from keyvalidation.intake.doubts import Doubt, telling_differences
from keyvalidation.intake.earlier_import import EarlierImport
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.formats.base import as_objects
from keyvalidation.intake.groups import GroupCounts
from keyvalidation.intake.item_reading import ItemReader
from keyvalidation.intake.links import CONTEXT, NO_GROUPS, group_value
from keyvalidation.intake.new_item import NewItem
from keyvalidation.intake.occurrences import Moment, RequestLog, add_traffic
from keyvalidation.intake.published.keys import Notation
from keyvalidation.intake.reading.records import (
    Record,
    as_structure,
    as_text,
    column_form,
)
from keyvalidation.intake.readings import FullerItem, FullerItems
from keyvalidation.intake.recipes import FileRecipe, last_recipe
from keyvalidation.intake.redaction.highlights import moved_marks
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.strata import Census, refresh_census
from keyvalidation.store.arrivals import remove_arrivals, with_names
from keyvalidation.store.attachments import attach_to_items
from keyvalidation.store.database import batches, expect_bulk, insert_numbered
from keyvalidation.store.history import add_history
from keyvalidation.store.tables import Item, Source
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.wording import counted, listed, quoted

_BATCH_BYTES = 30_000_000
_STORED = ("name", "content", "key", "check", "meta", "digest", "task_id", "traffic")
_KNOWN = select(Item.name, Item.digest, Item.meta, Item.id)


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
    ids: dict[str, int]  # of the others, by name
    repeats: Counter[str]  # of items that this import has added, by name
    requests: Counter[tuple[str, Moment]]
    held: list[tuple[str, str]]  # the name of a fresh item, with the hash of each of its files
    files: set[str]  # the hashes of the files that the database has, once this batch is stored


def _newest_item(session: Session) -> int:
    return session.exec(select(func.max(Item.id))).one() or 0


class Importer(ItemReader):
    """One import. `run` does it all in its caller's transaction, and `intake.staging` in several."""

    def __init__(self, session: Session, task: CurrentTask, request: ImportRequest) -> None:
        self.reused: dict[str, Any] = {}  # the choices that it takes from an earlier import
        if request.reuses_recipe and not FileRecipe.of(request).choices:
            last = last_recipe(session, task)
            if last and last.fits(request):
                request, self.reused = last.under(request), last.choices
        super().__init__(session, task, request)
        self.stop: AnswerkeyError | None = None  # what `as_is` sets aside
        self.records = self.imported = 0
        self.batch_size = 2000
        self.earlier = EarlierImport.of(session, task, request.file.name)
        self.first_added: NewItem | None = None
        self.items_before = task.record.items
        self.twins = 0  # records with files, which would stand beside their items without them
        self.fingerprint = 0  # a sum of hashes, which the records' order does not change
        self.other_fingerprints = Counter[int]()  # how far it is off for each of `other_forms`
        self.newest = _newest_item(session)  # of those that were there before
        self.log = RequestLog(session, task.id, request.time, self.newest)
        self.fuller = FullerItems(task.id, self.newest)
        self.has_groups = request.group in (None, NO_GROUPS)
        self.merged, self.merged_rows = Counter[str](), 0  # by the columns in which they differ
        self.names: dict[int, str] = {}  # of items that bring labels, by their record's identity

    def run(self, session: Session) -> ImportResult:
        remove_arrivals(session, self.task.record)
        expect_bulk(session.connection())
        with closing(self):
            for batch in self.batches():
                self.store(session, self.sort(session, batch))
        self.require_usable()
        self.log.count(session)
        return self.finish(session, self.task)

    def require_usable(self) -> None:
        request = self.request
        if self.bad and not (request.skip_bad and self.records):
            raise refusal(self.bad, self.redaction, may_skip=not request.skip_bad)
        if not (self.records or self.forgotten):
            said = f"{request.file.name}: no record has a chat"
            if path := self.reader.unread_chat:
                said += (
                    f" where the {self.reader.format} format keeps one, but there is one at {path}."
                )
                raise AnswerkeyError(said, code="chat_elsewhere", path=path)
            raise AnswerkeyError(f"{said} in it ({self.reader.format} format).", code="no_chats")
        self._require_no_misreading()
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

    def _require_no_misreading(self) -> None:
        request, maker = self.request, self.maker
        is_whole = request.limit is None or self.records + len(self.bad) < request.limit
        is_mapped = maker.notations[Notation.MAPPED] or self.reader.labels
        is_earlier = self.reused or request.has_earlier_maps
        if request.file.options.maps and is_whole and not (is_mapped or is_earlier):
            raise AnswerkeyError(
                f"{request.file.name}: no key is any of {listed(request.file.options.maps)}. "
                "See that the key's column is named, and how it writes them.",
                code="bad_value",
                option="map",
            )
        self.stop = maker.suspicions.stop(request.file.name, is_whole)
        if self.earlier and self.first_added and not self.stop:
            self.stop = self.earlier.stop(self.records, self.imported, self.first_added)
        self.stop = self.stop or self._stop_about_files()
        if self.stop and not request.as_is:
            raise self.stop

    def _stop_about_files(self) -> AnswerkeyError | None:
        """A few texts may well come again with new pictures. If most do, they are the same rows."""
        name = self.request.file.name
        if self.twins and 2 * self.twins > min(self.imported, self.items_before):
            return AnswerkeyError(
                f"{name}: an earlier import read {counted(self.twins, 'row')} of this file without "
                "images or PDFs, so they would be in the task twice.",
                code="read_without_files",
                task=self.task.name,
            )
        return self.attacher.tally.stop_at_unused(name) if self.request.needs_its_files else None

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
            recipe=FileRecipe.of(request).as_stored(self.task),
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
            nested=self.reader.nested + self.runs.left_out,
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
        maker, unused = self.maker, self.maker.option_columns.unused
        answers = maker.option_columns.like_the_key
        doubts = [
            *maker.shapes.doubts(),
            Doubt("unused_options", self.records if unused else 0, unused),
            Doubt("unused_answers", self.records if answers else 0, answers),
            Doubt("merged_rows", self.merged_rows, [name for name, _ in self.merged.most_common()]),
            Doubt("options_in_json", self.in_json),
            Doubt("joined_lines", len(self.joined), self.joined[:3]),
            *self.attacher.tally.doubts(),
        ]
        found = [each for each in doubts if each.rows]
        several, redactions = maker.habits.several, self.redaction.result()
        return Reading(
            self.first,
            +maker.notations,
            maker.option_columns.names,
            several,
            found,
            redactions,
            self.attacher.tally.attached,
            maker.habits.shuffle,
            self.path,
            self.reused,
            self.stop,
        )

    def labels(self, session: Session) -> Iterator[Record]:
        """The labels that the file brought, as rows of item, annotator, label and question."""
        form = self.task.form
        marking = [each.name for each in form.questions if each.marks] if form else []
        markable = {each.name.casefold(): each.marks for each in form.questions} if form else {}
        for record, given in self.reader.chosen_labels(marking):
            if not record.problem and id(record) in self.names:
                name, value = self.names[id(record)], self.request.file.options.mapped(given.value)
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

    def batches(self) -> Iterator[list[tuple[Record, NewItem]]]:
        """The items, in batches of `batch_size`, or fewer if they are too heavy to write quickly."""
        batch, weight, seen = [], 0, set[str]()
        for record, item in self.every_record():
            if not item:
                continue
            batch.append((record, item))
            weight += len(item.content) + len(item.meta)
            for each in item.files:
                weight += each.size * (each.sha256 not in seen)
                seen.update([each.sha256] if each.kind == "database" else ())
            if len(batch) >= self.batch_size or weight > _BATCH_BYTES:
                yield batch
                batch, weight = [], 0
        if batch:
            yield batch

    def sort(self, session: Session, batch: list[tuple[Record, NewItem]]) -> SortedBatch:
        """Tell new items from repeats and clashes. It only reads."""
        task_id = self.task.id
        names = [item.name for _, item in batch]
        if self.may_know:
            names = [each.name for _, item in batch for each in item.every_form()]
        stored = [
            row
            for some in batches(sorted(names))
            for row in session.connection().execute(
                _KNOWN.where(with_names(session, task_id, some))
            )
        ]
        known = {name: digest for name, digest, _, _ in stored}
        metadata: dict[str, Any] = {name: meta for name, _, meta, _ in stored}
        ids = {name: item_id for name, _, _, item_id in stored}
        older = {name: item_id for name, item_id in ids.items() if item_id <= self.newest}
        fresh, repeats, requests = [], Counter[str](), list[tuple[str, Moment]]()
        held, files = list[tuple[str, str]](), set[str]()
        if self.may_know:
            batch = [(record, self._as_known(made, known)) for record, made in batch]
        for record, made in batch:
            item = made.as_stored(known) if made.other_forms or made.unmerged else made
            if self.may_know and (fuller := self._fuller(session, record, item, known)):
                item = item._replace(name=fuller.name, digest=fuller.digest, files=())
                known[item.name], older[item.name] = fuller.digest, fuller.id
                metadata.setdefault(item.name, item.meta)
            if self.reader.labels:
                self.names[id(record)] = item.name
            if item.name not in known:
                known[item.name], metadata[item.name] = item.digest, item.meta
                fresh.append((*item[:6], task_id, 1))
                self.first_added = self.first_added or item
                if item.files:
                    held += [(item.name, each.sha256) for each in item.files]
                    self.attacher.tally.add(item.files)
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
            for each in item.files:
                files.add(each.sha256)
            requests.append((item.name, self.log.read(record, item, item.name in older)))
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
        self.imported += len(fresh)
        return SortedBatch(fresh, ids | older, +repeats, Counter(requests), held, files)

    def _as_known(self, made: NewItem, digests: Mapping[str, str]) -> NewItem:
        """An item that came in without its files keeps its id and its labels, and stays as it is.

        Without an id, that item may stand for any picture, so the record makes a new one.
        """
        if not made.former or any(
            digests.get(each.name) == each.digest for each in (made, *made.other_forms)
        ):
            return made
        former = made.former.as_stored(digests)
        is_stored = digests.get(former.name) == former.digest
        self.attacher.tally.stored_without += is_stored and bool(made.files)
        self.twins += is_stored and bool(made.files) and not made.named
        return made.former if is_stored and (made.named or not made.files) else made

    def _fuller(
        self, session: Session, record: Record, item: NewItem, digests: Mapping[str, str]
    ) -> FullerItem | None:
        """A record that comes again without its files, as when URLs are not fetched, is no new item."""
        if item.named:
            is_doubtful = digests.get(item.name, item.digest) != item.digest
        else:
            is_doubtful = has_lost_a_part(item.content)
        if not is_doubtful:
            return None
        return self.fuller.take(session, item, self.log.moment(record, item).stamp)

    def store(self, session: Session, batch: SortedBatch) -> None:
        new = insert_numbered(session.connection(), Item.__tablename__, _STORED, batch.fresh)
        ids = batch.ids | {row[0]: number for row, number in zip(batch.fresh, new, strict=True)}
        held = [(ids[name], sha256) for name, sha256 in batch.held]
        attach_to_items(session, held, (files := self.attacher.files).read, files.sketch)
        files.release(batch.files)
        add_traffic(session, {ids[name]: count for name, count in batch.repeats.items()})
        self.log.store(session, ids, batch.requests)

    def _note_merge(
        self, record: Record, first: Mapping[str, str], again: Mapping[str, str]
    ) -> None:
        differing = telling_differences(first, again)
        differing.pop(self.maker.key_column(record) or "", None)
        self.merged += differing
        self.merged_rows += bool(differing)
