"""Reading a table of labels, whichever way it is laid out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, takewhile
from typing import Literal, NamedTuple

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats import PLAIN
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.grid import no_such_columns
from keyvalidation.intake.reading.records import (
    Record,
    as_text,
    columns_in,
    find_column,
    has_columns,
    is_derived,
)
from keyvalidation.intake.stops import VerdictColumns
from keyvalidation.labeling.tables import signs
from keyvalidation.labeling.tables.sources import COLUMNS as COLUMNS
from keyvalidation.labeling.tables.sources import label_records
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.wording import listed, quoted

LayoutName = Literal["long", "wide", "counts", "annotators-in-rows", "lists"]
MOST_VOTES = 1000  # on one item of a table of counts
_SURVEYED = 1000
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"}
_APPLIES = {
    "long": ("item", "annotator", "label"),
    "wide": ("item", "annotator_columns"),
    "counts": ("item",),
    "annotators-in-rows": ("annotator",),
    "lists": ("item", "label"),
}


@dataclass(frozen=True)
class TableRequest:
    """What the user said about a table. `gaps` are texts that stand for a missing label."""

    layout: LayoutName | None = None
    item: str | None = None
    annotator: str | None = None
    label: str | None = None
    annotator_columns: Sequence[str] = ()
    gaps: Sequence[str] = ()
    set_separator: str | None = None
    question: str | None = None
    as_is: bool = False  # no sign of a misreading stops it


@dataclass(frozen=True)
class TableReading:
    """Where there is no `item` or `annotator` column, each row is one."""

    layout: LayoutName
    item: str | None = None
    annotator: str | None = None
    columns: Sequence[str] = ()  # that hold the labels or the counts
    left_out: Sequence[str] = ()
    odd_columns: Sequence[str] = ()  # that are named unlike the other annotators
    maybe_gaps: Sequence[str] = ()
    maybe_set: Sequence[str] = ()  # a separator, and two labels that differ only in their order
    maybe_same: Sequence[str] = ()  # two labels that differ only in punctuation
    maybe_notes: Sequence[str] = ()  # columns that are read as items, and share no label
    at_chance: Sequence[str] = ()  # columns that agree with no other, while the others do
    maybe_counts: bool = False
    format: str = PLAIN
    is_stated: bool = field(default=False, compare=False)


class GivenCell(NamedTuple):
    record: Record
    item: str
    annotator: str
    text: str  # empty for a gap


class LabelReader:
    def __init__(
        self, file: InputFile, request: TableRequest, task: CurrentTask | None = None
    ) -> None:
        """Without a `task` for the labels to go into, they are read to compare their annotators."""
        self._name, self._options = file.name, file.options
        self._gaps = {each.strip().casefold() for each in request.gaps}
        named = {at: one for at in COLUMNS if (one := getattr(request, at) or file.columns.get(at))}
        format, self._rest = label_records(
            file,
            named,
            request.annotator_columns,
            request.question,
            task.form if task else None,
            not task,
        )
        self._request = replace(request, **named) if format == PLAIN else TableRequest()  # type: ignore[arg-type]
        self._head = list(islice(self._rest, _SURVEYED))
        if not self._head:
            raise AnswerkeyError(f"{file.name}: it holds no annotator's label.", code="no_labels")
        for record in self._head[:1]:
            with record.blamed():
                pass
        self._good = [each for each in self._head if not each.problem]
        self._columns = list(dict.fromkeys(name for each in self._good for name in each.fields))
        is_stated = request.as_is or request.annotator_columns or request.layout == "counts"
        if not (is_stated or file.options.no_header) and signs.is_header_a_row(
            self._good, self._columns
        ):
            raise AnswerkeyError(
                f"{file.name}: its first row, {listed(self._columns)}, looks like those below it.",
                code="header_is_data",
            )
        self.reading = replace(self._read_layout(), format=format)

    def given_cells(self) -> Iterator[GivenCell]:
        for place, record in enumerate(chain(self._head, self._rest), 1):
            with record.blamed():
                found = list(self._cells_of(record, place))
            for item, annotator, text in found:
                is_gap = (
                    text := as_text(self._options.mapped(text)).strip()
                ).casefold() in self._gaps
                yield GivenCell(record, item, annotator, "" if is_gap else text)

    def _cells_of(self, record: Record, place: int) -> Iterator[tuple[str, str, str]]:
        reading = self.reading
        if reading.layout == "long":
            text = (
                _marked(record, reading.columns)
                if reading.columns[1:]
                else record.text(reading.columns[0])
            )
            read = record.required if text.strip() else record.text
            yield read(reading.item or "").strip(), read(reading.annotator or "").strip(), text
            return
        column = reading.item or reading.annotator
        own = record.required(column) if column else f"row {place}"
        first = record.text(self._columns[0]) if not column else own
        if first.casefold().strip(": ") in _SUMMARY_ROWS:
            raise AnswerkeyError(
                f"{quoted(first)} looks like a summary, not an item. Remove or rename it.",
                code="summary_row",
            )
        if reading.layout == "lists":
            yield from ((own, *each) for each in signs.members(record, reading.columns[0]).items())
            return
        # In JSON, an annotator or an item may first turn up far into the file.
        later = () if reading.is_stated else (n for n in record.fields if n not in self._columns)
        cells = [(name, record.text(name)) for name in (*reading.columns, *later)]
        if reading.layout == "counts":
            votes = [name for name, text in cells for _ in range(_count(text))]
            yield from ((own, f"vote {n}", name) for n, name in enumerate(votes, 1))
        elif reading.layout == "wide":
            yield from ((own, name, text) for name, text in cells)
        else:
            yield from ((name, own, text) for name, text in cells)

    def _read_layout(self) -> TableReading:
        layout = self._request.layout or self._implied_layout()
        request = self._request
        for name in ("item", "annotator", "label", "annotator_columns"):
            if getattr(request, name) and name not in _APPLIES[layout]:
                raise AnswerkeyError(
                    f"This does not apply to the {layout} layout. Leave it out.",
                    code="does_not_apply",
                    option=name.replace("_", "-"),
                )
        ways = {"long": self._long, "annotators-in-rows": self._by_annotator}
        reading = ways.get(layout, self._by_item)(layout)
        used = {reading.item, reading.annotator, *reading.columns}
        left_out = [] if layout == "long" else [name for name in self._columns if name not in used]
        return replace(reading, left_out=left_out)

    def _implied_layout(self) -> LayoutName:
        request, wide = self._request, self._request.annotator_columns
        if not wide and (request.annotator or has_columns(self._columns, self._long_columns())):
            return "long"
        columns = [request.label] if request.label else wide or self._columns
        lists = [name for name in columns if signs.holds_several_labels(self._good, name)]
        if len(lists) == 1 and not (wide[1:] or signs.annotators_among(self._good, columns)):
            self._request = replace(request, label=lists[0], annotator_columns=())
            return "lists"
        return "long" if request.label and not wide else "wide"

    def _long_columns(self) -> list[str]:
        return [getattr(self._request, name) or name for name in COLUMNS]

    def _long(self, layout: LayoutName) -> TableReading:
        if not has_columns(self._columns, names := self._long_columns()):
            raise no_such_columns(self._name, self._columns, names, "long_columns")
        item, annotator, label = (find_column(self._columns, name) or name for name in names)
        if label not in self._columns and "," in label and not is_derived(label):
            own = [find_column(self._columns, name) or name for name in columns_in(label)]
            return TableReading(layout, item, annotator, own)
        verdicts = VerdictColumns()
        for each in () if self._request.as_is else self._good:
            verdicts.add(each.fields)
        if stop := verdicts.stop(self._name, [label], "verdict_on_labels"):
            raise stop
        return TableReading(layout, item, annotator, [label])

    def _by_annotator(self, layout: LayoutName) -> TableReading:
        given = self._request.annotator
        who = find_column(self._columns, given) if given else signs.person_column(self._columns)
        first = self._columns[0]
        if not (
            who
            or signs.is_bookkeeping(first)
            or signs.holds_labels(self._good, first, self._columns[1:])
        ):
            who = first
        items = [name for name in self._columns if name != who and not signs.is_bookkeeping(name)]
        return TableReading(
            layout, annotator=who, columns=items, maybe_notes=signs.lone_columns(self._good, items)
        )

    def _by_item(self, layout: LayoutName) -> TableReading:
        request, columns = self._request, self._columns
        given = [request.label or "label"] if layout == "lists" else request.annotator_columns
        named = [find_column(columns, name) or name for name in given]
        others = [name for name in columns if name not in named]
        item = request.item and (find_column(columns, request.item) or request.item)
        item = item or self._item_column(others, layout)
        own = named or [name for name in columns if name not in (item, "column 1")]
        if layout == "counts":
            own = [one for one in own if signs.holds_counts(self._good, one)]
        if layout == "counts" and len(own) < 2:
            raise AnswerkeyError(
                f"{self._name}: a table of counts needs a column of whole numbers for each label. "
                f"The columns are {listed(columns)}.",
                code="missing_column",
            )
        if not has_columns(columns, request.annotator_columns):
            raise no_such_columns(self._name, columns, named, "mistyped_column")
        reading = TableReading(layout, item, columns=own, is_stated=bool(named))
        if layout == "counts" or named:
            return reading
        return _unless_in_doubt(self._name, reading, self._good, request.layout is not None)

    def _item_column(self, columns: list[str], layout: LayoutName) -> str | None:
        found = (
            find_column(columns, "item") or find_column(columns, "id") or next(iter(columns), None)
        )
        if found is None or not (self._request.annotator_columns or layout != "wide"):
            return found
        names = Counter(as_text(each.fields.get(found)).strip() for each in self._good)
        is_count = (
            layout == "counts"
            and signs.holds_counts(self._good, found)
            and not signs.names_items(found)
        )
        return None if is_count or "" in names or max(names.values()) > 1 else found


def _unless_in_doubt(
    name: str, reading: TableReading, rows: Sequence[Record], is_stated: bool
) -> TableReading:
    """A table is taken to have a column for each annotator only if nothing speaks against that."""
    item, own = reading.item or "", reading.columns
    columns = f"{name}: the columns are {listed([item, *own], 12)}."
    who, what = signs.person_column([item, *own]), next(filter(signs.names_items, [item, *own]), "")
    marking = signs.marking_columns(rows, own) if who and what else []
    if marking[1:]:
        raise AnswerkeyError(
            f"{columns} Each row seems to be one annotator's, with a column for each label.",
            code="label_columns",
            item=what,
            annotator=who,
            columns=",".join(marking),
        )
    if (
        not is_stated
        and (signs.is_bookkeeping(item) or signs.person_column([item]))
        and not signs.names_items(item)
    ):
        raise AnswerkeyError(
            f"{columns} Each row seems to be one annotator's.", code="annotators_in_rows"
        )
    has_one_label = not own or (not is_stated and signs.speak_of_one_label(own))
    is_label = not signs.names_items(item) and (
        signs.are_kin(item, own) or signs.holds_labels(rows, item, own)
    )
    likely = signs.annotators_among(rows, [item, *own] if is_label else own)
    if has_one_label and (not likely or signs.person_column(own)):
        raise AnswerkeyError(f"{columns} Each row seems to hold one label.", code="long_columns")
    counts = signs.like_counts(rows, own) if not is_stated else None
    if counts == "surely":
        raise AnswerkeyError(
            f"{name}: its cells seem to be numbers of votes.", code="table_of_counts"
        )
    faults = ["The first seems to hold labels, and not to name the items."] * is_label
    faults += [
        f"The column {quoted(each)} {why}."
        for each in own
        if (why := signs.stray(rows, each, likely))
    ]
    if faults or has_one_label:
        advised = [each for each in likely if each not in signs.unlike_the_rest(likely)]
        raise AnswerkeyError(
            f"{columns} {[*faults, 'One of them seems to be the final label.'][0]}",
            code="annotator_columns" if advised else "long_columns",
            columns=",".join(advised),
        )
    return replace(reading, odd_columns=signs.unlike_the_rest(own), maybe_counts=counts == "maybe")


def _marked(record: Record, columns: Sequence[str]) -> str:
    """Return the label whose column is marked, or a list. A name that all begin with is left out."""
    marks = {name: signs.is_marked(record.text(name)) for name in columns}
    if odd := next((name for name in columns if marks[name] is None), None):
        raise AnswerkeyError(
            f"{quoted(record.text(odd))} under {quoted(odd)} does not say whether that label applies. "
            "Write 1 or 0.",
            code="bad_value",
        )
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*columns, strict=False))
    shared = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in alike))
    labels = [name.removeprefix(shared) for name in columns if marks[name]]
    return as_text(labels) if labels[1:] else "".join(labels)


def _count(text: str) -> int:
    if not re.fullmatch(r"\d{0,9}(?:\.0)?", text := text.strip()) or float(text or 0) > MOST_VOTES:
        raise AnswerkeyError(
            f"{quoted(text)} should be a number of votes, from 0 to {MOST_VOTES:,}.",
            code="bad_value",
        )
    return int(float(text or 0))
