"""Importing labels from tables, which have a line for each item, annotator and question."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sqlmodel import Session, col, select

from keyvalidation.content.types import Content
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats import PLAIN
from keyvalidation.intake.preview import first_cells
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.writing import restored
from keyvalidation.labeling.tables.layouts import LabelReader, TableReading, TableRequest
from keyvalidation.labeling.tables.sources import COLUMNS
from keyvalidation.people.directory import new_person
from keyvalidation.questions.form_answers import Answers, key_from, without_unasked
from keyvalidation.store.arrivals import items_of, with_names
from keyvalidation.store.database import batches
from keyvalidation.store.engines import also_hold
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import NEW_PEOPLE
from keyvalidation.store.project import Project
from keyvalidation.store.tables import NO_ROUND, ActKind, Item, Label, Person, Role, Row
from keyvalidation.tasks.current import CurrentTask, StoredLabel, load_task, read_task
from keyvalidation.tasks.record import add_labels, begin_act, stored_values
from keyvalidation.tasks.rows import STANDS, items_where, labels_where, no_such_item
from keyvalidation.wording import counted, listed, quoted

LabelSource = Literal["people", "model", "simulated", "imported"]
_ARTIFICIAL = ("model", "simulated")


@dataclass
class LabelImport:
    """In a form, each answer counts as a label."""

    imported: int = 0
    replaced: int = 0  # of those imported: the person had given another
    unchanged: int = 0
    blank: int = 0
    unsampled: int = 0  # of those imported; they count once their items are sampled
    unasked: int = 0  # answers that were left out, since the person's other answers rule them out
    other_source: int = 0  # of those unchanged: stored as another source's, which stands
    reading: TableReading | None = None
    act: int | None = None  # by which it is undone


@dataclass(slots=True)
class _Card:
    """What a file says that one person answered on one item."""

    annotator: str
    source: str
    line: int
    answers: Answers = field(default_factory=dict)
    note: str = ""


def import_labels(
    project: Project,
    task_name: str,
    file: InputFile,
    source: LabelSource = "imported",
    request: TableRequest | None = None,
    question: str | None = None,
) -> LabelImport:
    """`question` is the one of a form that the table answers, if it has no column to say so."""
    with project.write_task(task_name) as session:
        task = load_task(session, task_name)
        reader = LabelReader(file, replace(request or TableRequest(), question=question), task)
        _require_names(file, reader.reading)
        task.about(question if task.form or reader.reading.format == PLAIN else None)
        result = store_labels(session, task, file.name, _as_long_table(reader), source, question)
        result.reading = reader.reading
        return result


def first_labels(
    project: Project, task_name: str, file: InputFile, request: TableRequest, question: str | None
) -> tuple[TableReading, list[list[str]]]:
    """Return how an import would read the table, with the item, annotator and label of its first cells."""
    with read_task(project, task_name) as (_, task):
        reader = LabelReader(file, replace(request, question=question), task)
    _require_names(file, reader.reading)
    return reader.reading, first_cells(_as_long_table(reader), COLUMNS)


def _require_names(file: InputFile, reading: TableReading) -> None:
    if reading.layout == "counts":
        raise AnswerkeyError(
            f"{file.name}: a table of counts does not say who gave each label, which a task needs.",
            code="counts_have_no_names",
        )
    if not (reading.item or reading.annotator):
        what = "item" if reading.layout != "annotators-in-rows" else "annotator"
        raise AnswerkeyError(
            f"{file.name}: no column names each row's {what}. Name the one that does.",
            code="names_needed",
            option=what,
        )


def _as_long_table(reader: LabelReader) -> Iterator[Record]:
    for record, item, annotator, text in reader.given_cells():
        more = record.fields if reader.reading.layout == "long" else {}
        if text or item:
            fields = {**more, "item": item, "annotator": annotator, "label": text}
            yield Record(record.origin, record.number, fields)


def store_labels(
    session: Session,
    task: CurrentTask,
    file_name: str,
    records: Iterable[Record],
    source: LabelSource,
    question: str | None = None,
) -> LabelImport:
    """A file's answers go over those that a person has already given, which otherwise stand."""
    importer = _Importer(session, task, source, file_name)
    for batch in batches(records):
        importer.read(batch, question)
    add_labels(session, task, importer.new_labels())
    for name, count in importer.by_annotator.items():
        said = f"{counted(count, 'label')} by {name}, from a file ({source})"
        add_history(session, task.name, "labelled", said)
    return importer.result


class _Importer:
    def __init__(self, session: Session, task: CurrentTask, source: LabelSource, file: str) -> None:
        self.session, self.task, self.source, self.file = session, task, source, file
        self.result, self.by_annotator = LabelImport(), Counter[str]()
        self._people: dict[str, int] | None = None
        self._cards: dict[tuple[int, int], _Card] = {}  # by item and person

    def read(self, records: list[Record], question: str | None) -> None:
        session, task = self.session, self.task
        names = set(map(restored, {record.text("item").strip() for record in records}))
        found = items_where(session, task, items_of(task.id), with_names(session, task.id, names))
        items = {each.name: (each, task.content(each)) for each in found}
        for record in records:
            with record.blamed():
                name = restored(record.required("item"))
                if name not in items:
                    raise no_such_item(task, name)
                text = restored(record.text("label").strip())
                if text and (text != "[]" or task.form or task.kind.values.takes_several):
                    self._add_answer(record, *items[name], self._asked(record, question), text)
                else:
                    self.result.blank += 1

    def _asked(self, record: Record, question: str | None) -> CurrentTask:
        if not self.task.form:
            return self.task
        if not (name := record.text("question").strip() or question):
            raise AnswerkeyError(
                f"it names no question. Add a column question ({listed(self.task.questions, 30)}).",
                code="missing_column",
            )
        return self.task.about(name)

    def _add_answer(
        self, record: Record, item: Item, content: Content, asked: CurrentTask, text: str
    ) -> None:
        try:
            value = asked.kind.values.parse(record.figure(text), content, asked.scheme)
        except AnswerkeyError as error:
            raise AnswerkeyError(str(error), code=error.code, causes=[]) from error
        name = restored(record.required("annotator"))
        if not (card := self._cards.get(whose := (item.id, self._person(name)))):
            # An exported label that a model or a simulation made never comes back as anything else.
            stated = record.text("source").strip().lower()
            source = stated if stated in _ARTIFICIAL else self.source
            card = self._cards[whose] = _Card(name, source, record.number)
        self.result.unchanged += asked.asked_name in card.answers
        if (earlier := card.answers.setdefault(asked.asked_name, value)) != value:
            raise AnswerkeyError(
                f"this annotator already gave {quoted(item.name)} the label {quoted(earlier)} in "
                f"{record.origin.unit} {card.line}{' or later' if asked.form else ''}. Keep one of the two.",
                code="conflicting_records",
            )
        if (note := restored(record.text("note").strip())) not in card.note:
            card.note = f"{card.note}\n{note}".strip()

    def new_labels(self) -> Iterator[dict[str, Any]]:
        session, task = self.session, self.task
        for batch in batches(sorted(self._cards)):
            ids = {item_id for item_id, _ in batch}
            placed = select(Row.item_id, Row.round).where(col(Row.item_id).in_(ids))
            rounds = dict(session.exec(placed).all())
            stored = labels_where(session, task, col(Label.item_id).in_(ids), STANDS)
            latest = {(each.item_id, each.person_id, each.round): each for each in stored}
            items = items_where(session, task, col(Item.id).in_(ids)) if task.form else []
            contents = {each.id: task.content(each) for each in items}
            keys: dict[tuple[Any, ...], str | None] = {}  # people who agree come to the same one
            for item_id, person in batch:
                card, number = self._cards[item_id, person], rounds.get(item_id, NO_ROUND)
                before = latest.get((item_id, person, number))
                if not (answers := self._merged(card, before, item_id in rounds)):
                    continue
                if task.form and (said := (item_id, *answers.items())) not in keys:
                    keys[said] = key_from(task.form, answers, contents[item_id])
                value = keys[said] if task.form else answers[""]
                # A card with a model's answer on it never passes for a person's.
                kept = before if task.form else None
                yield stored_values(task, value, answers) | {
                    "item_id": item_id,
                    "person_id": person,
                    "round": number,
                    "note": card.note or (kept.note if kept else ""),
                    "source": kept.source if kept and kept.source in _ARTIFICIAL else card.source,
                    "guideline": task.guideline.version,
                    "act_id": self._act_id(),
                }

    def _merged(self, card: _Card, before: StoredLabel | None, is_sampled: bool) -> Answers | None:
        """Count the card's answers, and return all of the person's if any has changed."""
        result, form = self.result, self.task.form
        earlier = self.task.answers_of(before) if before else {}
        answers = without_unasked(form, {**earlier, **card.answers}) if form else card.answers
        given = [name for name in card.answers if name in answers]
        changed = [name for name in given if earlier.get(name) != answers[name]]
        result.unchanged += len(given) - len(changed)
        if before and card.source not in (before.source, "imported"):
            result.other_source += len(given) - len(changed)
        result.unasked += len({*card.answers, *(earlier if changed else ())} - answers.keys())
        if not changed:
            return None
        result.imported += len(changed)
        result.replaced += sum(name in earlier for name in changed)
        result.unsampled += 0 if is_sampled else len(changed)
        self.by_annotator[card.annotator] += len(changed)
        return answers

    def _act_id(self) -> int:
        """A file that changes nothing is no act."""
        if not self.result.act:
            details = {"file": self.file}
            act = begin_act(self.session, self.task.id, ActKind.LABEL_FILE, details=details)
            self.result.act = act.id
        return self.result.act

    def _person(self, name: str) -> int:
        if self._people is None:
            also_hold(self.session.connection(), NEW_PEOPLE)
            known = self.session.exec(select(Person.name, Person.id))
            self._people = {each.casefold(): person_id for each, person_id in known}
        if (form := name.strip().casefold()) not in self._people:
            self._people[form] = new_person(
                self.session, name, Role.ANNOTATOR, self.source == "simulated"
            ).id
        return self._people[form]
