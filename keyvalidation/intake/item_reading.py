"""From a file to its items, with the records that give none. It writes nothing."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sqlmodel import Session

from keyvalidation.content.parts import DATABASE
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.attaching import Attacher
from keyvalidation.intake.attaching.databases import with_databases
from keyvalidation.intake.columns import listed_columns
from keyvalidation.intake.first_row import FirstRow
from keyvalidation.intake.formats import LogReader
from keyvalidation.intake.formats.base import without
from keyvalidation.intake.items import ItemMaker
from keyvalidation.intake.keyed_files import labels_as_keys
from keyvalidation.intake.links import CONTEXT, NO_GROUPS
from keyvalidation.intake.new_item import NewItem
from keyvalidation.intake.pairs import SOURCE_FIELDS, build_pairs, can_build
from keyvalidation.intake.reading.embedded import without_embedded
from keyvalidation.intake.reading.grid import no_such_columns, paths_of
from keyvalidation.intake.reading.paths import dotted_path
from keyvalidation.intake.reading.records import Record, columns_in, find_column, is_derived
from keyvalidation.intake.readings import Erasures
from keyvalidation.intake.redaction.arriving import ImportRedaction
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.runs import WholeRuns
from keyvalidation.intake.several_sheets import SeveralSheets
from keyvalidation.tasks.current import CurrentTask


class ItemReader:
    """Its owner calls `close`, which removes the files that still wait on disk."""

    def __init__(self, session: Session, task: CurrentTask, request: ImportRequest) -> None:
        self.task, self.request, mapping = task, request, request.mapping
        self.redaction = ImportRedaction(
            session, task, request.redact, request.redact_patterns, mapping
        )
        self.erased = Erasures(session)
        # It may know a record in one of its other forms.
        self.may_know = bool(self.erased or task.record.items)
        form = list(task.form.kinds) if task.form else []
        self.reader = LogReader(
            request.file,
            request.format,
            request.question,
            mapping,
            form,
            lambda each: self.attacher.lightened(each),
            as_runs=bool(task.form and task.form.run),
        )
        self.runs = WholeRuns()
        own = mapping if request.pairs is None else without(mapping, "id", "model", "response")
        self.maker = ItemMaker(
            task, own, self.reader.losses, request.unmapped, request.habits, request.file.options
        )
        fields = self.maker.fields if request.pairs is None else (*SOURCE_FIELDS, CONTEXT)
        self.attacher: Attacher = Attacher(request, fields, self.may_know)
        self.forgotten = 0
        self.bad: list[Record] = []
        self.first: FirstRow | None = None
        self.joined: list[str] = []
        self.path = ""  # at which the records lie, in nested values
        self.in_json = 0  # rows whose options are JSON objects

    def close(self) -> None:
        self.attacher.files.close()

    def items(self) -> Iterator[tuple[Record, NewItem]]:
        """The records that can be read, with their items."""
        return ((record, item) for record, item in self.every_record() if item)

    def every_record(self, keeps_given: bool = False) -> Iterator[tuple[Record, NewItem | None]]:
        """A record has no item if that was erased, or if it cannot be read and so is added to `bad`."""
        request, mapping, maker = self.request, self.request.mapping, self.maker
        self.attacher.keeps_given = keeps_given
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
        sheets = SeveralSheets(request, maker)
        for place, record in enumerate(sheets.surveyed(records), 1):
            if record.may_be_several:
                self.joined.append(record.where)
            otherwise = str(place) if request.numbered else ""
            item = sheets.with_own_id(record, self._unless_erased(record, otherwise), otherwise)
            if item:
                self.in_json += '"options":["{\\"' in item.content
            elif record.problem is None:
                self.forgotten += 1
            else:
                record.fields, record.former = without_embedded(record.fields), None
                self.bad.append(record)
            yield record, item

    def _unless_erased(self, record: Record, otherwise: str) -> NewItem | None:
        """A record that cannot be read gives no item either, and is left with its problem."""
        redacted = self.redaction.redacted(record)
        if record.problem is not None:
            return None
        try:
            item = self._item(record, redacted, otherwise)
            if self.may_know and self.erased and self.erased.bar(item):
                return None
            self.first = self.first or FirstRow.of(self.task, item, self._used_columns(record))
        except AnswerkeyError as error:
            if not (self.erased and self._has_erased_text(record, redacted)):
                record.reject(error)
            return None
        return item

    def _used_columns(self, record: Record) -> list[str]:
        return [*self.request.mapping.values(), self.maker.key_column(record) or "key"]

    def _has_erased_text(self, record: Record, redacted: Record) -> bool:
        """A record with a bad key or id would otherwise bring that text back among the rejected rows."""
        forms = (redacted, *self.redaction.other_forms(record))
        items = (self.maker.remake(self.maker.texts_alone(each)) for each in forms)
        return any(item and self.erased.bar(item) for item in items)

    def _item(self, record: Record, redacted: Record, otherwise: str) -> NewItem:
        item = self.maker.make(redacted, otherwise)
        if self.may_know:
            item = self._with_other_forms(item, record, redacted, otherwise)
        if not record.former:
            return item
        before, record.former = replace(record, fields=record.former, attachments=()), None
        redacted = self.redaction.redacted(before, is_counted=False)
        former = self.maker.remake(redacted, otherwise)
        if not former or former.digest == item.digest:
            return item
        return item._replace(former=self._with_other_forms(former, before, redacted, otherwise))

    def _with_other_forms(
        self, item: NewItem, record: Record, redacted: Record, otherwise: str
    ) -> NewItem:
        forms = self.redaction.other_forms(record)
        if item.key and (merges := self.task.choices.before_merges):
            made = (
                self.maker.remake(form, otherwise, each)
                for form in (redacted, *forms)
                for each in merges
            )
            item = item._replace(unmerged=[one for one in made if one and one.key != item.key])
        if all(each.fields == redacted.fields for each in forms):
            return item
        others = [self.maker.remake(each, otherwise) or item for each in forms]
        return item._replace(other_forms=others)

    def _read(self, needs: list[str]) -> Iterator[Record]:
        records = self._checked(needs)
        if DATABASE in self.maker.fields:
            records = with_databases(
                records, self.request, self.attacher.files, self.attacher.tally
            )
        return self.attacher.attached(records, self.reader.losses)

    def _checked(self, needs: list[str]) -> Iterator[Record]:
        """The records, and after them an error if none had a column that the user named."""
        request = self.request
        named = (
            *request.mapping.values(),
            request.time,
            request.group,
            *self.attacher.columns.named,
        )
        unseen = [each for each in named if each and each != NO_GROUPS]
        columns: list[str] = []
        records: Iterator[Record] = islice(self.reader.records(needs), request.limit)
        if request.labels_are_keys:
            records = labels_as_keys(self.reader, records)
        if self.reader.as_runs:
            records = self.runs.among(records)
        for record in records:
            self.path = record.origin.path
            if unseen and not record.problem:
                unseen = [each for name in unseen for each in self._lacking(record, name)]
                columns = columns or [
                    each for each in paths_of(record) if dotted_path(each, record.fields)
                ]
            yield record
        if unseen and columns:
            raise no_such_columns(self.request.file.name, columns, unseen, "mistyped_column")

    def _lacking(self, record: Record, name: str) -> list[str]:
        is_several = name == self.request.mapping.get("key") and not is_derived(name)
        if is_several and not dotted_path(name, record.fields):
            return [each for each in columns_in(name) if self._lacking(record, each)]
        if record.get(name) is not None or find_column(record.fields, name):
            return []
        is_list = name == self.request.mapping.get("options")
        names = listed_columns(name) if is_list else [name]
        return [each for each in names if record.get(each) is None]
