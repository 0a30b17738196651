"""Which column of a file holds each field of an item."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from keyvalidation.intake.published.options import in_columns
from keyvalidation.intake.reading.records import column_form, find_column, lookup
from keyvalidation.questions.base import Kind

KEPT_AS_METADATA = ("model_a", "model_b", "stratum")
_STAYING = ("key", "tools", "database")
_ALSO_CALLED = {"tools": ("function", "functions")}


def item_fields(kind: Kind) -> tuple[str, ...]:
    texts = kind.fields or ["response"]
    return (
        "input",
        *texts,
        "id",
        "context",
        "key",
        *kind.optional_fields,
        "tools",
        *KEPT_AS_METADATA,
    )


def offered_fields(kind: Kind) -> list[str]:
    """The fields that are worth mapping: authors are, only where the kind reads them."""
    read = kind.judging.author_columns if kind.judging else ()
    return [name for name in item_fields(kind) if name in read or not name.startswith("model_")]


def needed_columns(kind: Kind, mapping: Mapping[str, str]) -> list[str]:
    return [mapping.get(field, field) for field in ("input", *kind.fields)]


@dataclass(frozen=True)
class Columns:
    """Where the fields are in records that have the same columns."""

    named: dict[str, str]  # field: column
    paths: dict[str, str]  # field: nested path
    options: Sequence[str]  # where each option has its own column or path
    metadata: list[str]
    kept: list[str]  # fields that are stored among the metadata
    tools: str | None  # a column that is metadata, unless it defines functions

    @classmethod
    def among(
        cls,
        names: Sequence[str],
        fields: Collection[str],
        mapping: Mapping[str, str],
        options: Sequence[str],
    ) -> "Columns":
        named, paths = {}, {}
        apart = [each if each in names else find_column(names, each) or each for each in options]
        taken = {column_form(column) for column in (*mapping.values(), *apart)}
        for field in fields:
            source = mapping.get(field, field)
            if field in _ALSO_CALLED and field not in mapping and not find_column(names, field):
                source = next(
                    (one for one in _ALSO_CALLED[field] if find_column(names, one)), field
                )
            if (field not in mapping and field in taken) or (field == "options" and apart):
                continue
            if column := source if source in names else find_column(names, source):
                named[field] = column
            elif field in mapping:
                paths[field] = source
        # The column of a key or a stratum stays in the metadata too, so that `sample --by` finds it.
        used = {column for field, column in named.items() if field not in _STAYING} | set(apart)
        used -= {named[field] for field in KEPT_AS_METADATA if field in named and field in mapping}
        metadata = sorted(name for name in names if name not in used)
        kept = [field for field in KEPT_AS_METADATA if field in named or field in paths]
        return cls(named, paths, apart, metadata, kept, named.get("tools"))

    def values(self, record: Mapping[str, Any]) -> dict[str, Any]:
        values = {}
        for field, column in self.named.items():
            values[field] = record[column]
        for field, path in self.paths.items():
            values[field] = lookup(record, path)
        if self.options:
            values["options"] = in_columns([lookup(record, each) for each in self.options])
        return values


HIDDEN_FIELDS = ("key", "check", "model_a", "model_b")


def listed_columns(text: str) -> list[str]:
    """The names in "A,B,C". One that holds a comma is put in double quotes."""
    cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def listed_labels(text: str) -> list[str]:
    """Split a list as `listed_columns` does, even where a Chinese keyboard gave the commas."""
    names = listed_columns(text)
    if len(names) == 1 and '"' not in text:
        return listed_columns(re.sub("[，、]", ",", text))
    return names


def column_list(names: Sequence[str]) -> str:
    """The text that `listed_columns` reads as these names."""
    return ",".join('"' + name.replace('"', '""') + '"' for name in names)
