"""Agreement on a table of labels that belongs to no project."""

import re
import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

import numpy as np

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import (
    Origin,
)
from keyvalidation.labeling.agreement.detail import AgreementDetail, table_detail
from keyvalidation.labeling.agreement.rounds import require_position
from keyvalidation.labeling.tables import signs
from keyvalidation.labeling.tables.layouts import LabelReader, TableReading, TableRequest
from keyvalidation.stats.cohen import PairAgreement
from keyvalidation.stats.scales import Scale
from keyvalidation.stats.table import LabelTable, LabelTriple
from keyvalidation.wording import quoted

# Whole numbers and decimals, but not codes such as 007.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,20})(?:\.\d{1,20})?(?:e[-+]?\d{1,2})?")


def file_agreement(
    file: InputFile, level: str = "nominal", request: TableRequest | None = None
) -> tuple[AgreementDetail, TableReading]:
    request = request or TableRequest()
    if request.set_separator and level != "nominal":
        raise AnswerkeyError(
            "Sets of labels have no order. Leave it out.", code="does_not_apply", option="level"
        )
    scale, lines, reader = Scale(level), array("q"), LabelReader(file, request)
    origin, reading = Origin(file.name), reader.reading
    as_written: dict[str, str] = {}

    def judgements() -> Iterator[LabelTriple]:
        nonlocal origin
        spellings: dict[str, str] = {}
        for record, item, annotator, text in reader.given_cells():
            if not text:
                continue
            try:
                value = _value(record.figure(text), scale, request.set_separator)
            except AnswerkeyError:
                with record.blamed():
                    raise
            origin = record.origin
            lines.append(record.number)
            if len(value) < 10:
                as_written.setdefault(value, text)
            yield item, spellings.setdefault(annotator.casefold(), annotator), value

    table = LabelTable.of(judgements())
    table = _without_repeats(table, lines, origin, reading)
    gaps = [] if reading.layout == "counts" else _maybe_gaps(file, set(table.values))
    if reading.layout == "wide" and not (scale.ordered or reading.is_stated):
        _refuse_stray_columns(file, table)
    reading = replace(
        reading,
        maybe_gaps=[as_written[each] for each in gaps],
        maybe_set=signs.maybe_set(table.values),
        maybe_same=signs.maybe_same(set(table.values)),
    )
    table = replace(table, items=())  # their names take most of the memory
    detail = table_detail(table, scale, by_pair=reading.layout != "counts")
    if reading.layout == "wide" and not reading.is_stated:
        reading = replace(reading, at_chance=_at_chance(detail.report.figures.cohen))
    return detail, reading


def _at_chance(pairs: Sequence[PairAgreement]) -> list[str]:
    """A column of batch numbers can hold the same values as the ratings beside it."""
    everyone = {name for pair in pairs for name in (pair.a, pair.b)}
    agreeing = {name for pair in pairs if (pair.kappa.low or 0) > 0 for name in (pair.a, pair.b)}
    return sorted(everyone - agreeing) if agreeing else []


def _without_repeats(
    table: LabelTable, lines: Sequence[int], origin: Origin, reading: TableReading
) -> LabelTable:
    turns = table.item * len(table.annotators) + table.annotator
    _, first, turn = np.unique(turns, return_index=True, return_inverse=True)
    for again in np.flatnonzero(table.value != table.value[first[turn]])[:1]:
        earlier = first[turn[again]]
        raise AnswerkeyError(
            f"{origin.name}, {origin.unit} {lines[again]}: "
            f"{quoted(table.annotators[table.annotator[again]])} already gave "
            f"{quoted(table.items[table.item[again]])} the label "
            f"{quoted(table.values[table.value[earlier]])} in {origin.unit} {lines[earlier]}. "
            "Keep one of the two.",
            code="item_repeats" if reading.layout == "wide" else "conflicting_records",
        )
    return table if len(first) == len(turns) else table.where(first)


@lru_cache(maxsize=10_000)
def _value(text: str, scale: Scale, set_separator: str | None) -> str:
    """Labels are compared without regard to case or spacing, and numbers by their value."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if set_separator:
        return signs.as_set(text, set_separator)
    if scale.ordered:
        return repr(require_position(text, scale.level) + 0.0)
    return f"{Decimal(text).normalize() + 0:f}" if _NUMBER.fullmatch(text) else text


def _maybe_gaps(file: InputFile, values: set[str]) -> list[str]:
    """Among numbers, a lone NA is far more likely a gap than a label, and would change the figures."""
    words = {value for value in values if not _NUMBER.fullmatch(value)}
    has_numbers = len(values) > len(words)
    if words and has_numbers and all(map(signs.is_gap_word, words)):
        word = min(words).upper()
        raise AnswerkeyError(
            f"{file.name}: every label is a number except {quoted(word)}. If it is a label, rename it.",
            code="gap_unclear",
        )
    return signs.maybe_gaps(words, has_numbers)


def _refuse_stray_columns(file: InputFile, table: LabelTable) -> None:
    """A column of notes, or of the items' text, would count as an annotator who never agrees."""
    used = {
        name: set(table.value[table.annotator == code].tolist())
        for code, name in enumerate(table.annotators)
    }
    apart = [
        name
        for name, values in used.items()
        if all(values.isdisjoint(others) for other, others in used.items() if other != name)
    ]
    if 0 < len(apart) < len(used):
        raise AnswerkeyError(
            f"{file.name}: the column {quoted(apart[0])} shares no label with any other, so it seems "
            "not to be an annotator's.",
            code="stray_column",
        )
