"""What every reader yields, whatever the file's format."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from pydantic_core import PydanticSerializationError, to_json

from keyvalidation.content.parts import Attachment
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.embedded import without_embedded
from keyvalidation.wording import quoted

MAX_RECORD_CHARACTERS = 10_000_000
MAX_EMBEDDED_CHARACTERS = 30_000_000  # of the files in a JSON record, beyond its own limit
MAX_DEPTH = 64
TOO_LONG = f"it is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters. Shorten it."
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it."
BAD_RECORD = "bad_record"  # the code of a problem that leaves a row without its fields
PLACEHOLDER = re.compile(r"\{([^{}\n]{1,100})\}")  # of a column, in a template
FENCE = r"(?:```|~~~)[\w-]{0,20}"  # around a table that was copied from a chat
Fields = dict[str, Any]

_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[. \u00a0\u202f]\d{3})+)(?:,\d+)? ?%?")
_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")
_NUMPY_ARRAY = re.compile(r"array\((\[.*?\])(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3} ?%?")


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about a file. None leaves it to the reader."""

    encoding: str | None = None
    separator: str | None = None
    decimal: Literal["comma", "point"] | None = None
    sheet: str | None = None
    no_header: bool = False  # the columns are then named 1, 2, 3…
    records: str | None = None  # the path of the records, in nested values
    where: Sequence[str] = ()  # each is COLUMN=VALUE, which the rows to be read have
    maps: Mapping[str, str] = field(default_factory=dict)  # for keys, labels, verdicts and replies

    def mapped(self, value: Any) -> Any:
        """Return what a value stands for. A list's members are mapped one by one."""
        if not self.maps:
            return value
        text = as_text(value)
        found = (new for old, new in self.maps.items() if same_value(old, text))
        if (new := self.maps.get(text, next(found, None))) is not None:
            return new
        members = as_literal(value)
        new_members = list(map(self.mapped, members)) if isinstance(members, list) else members
        return value if new_members == members else [each for each in new_members if each != ""]


@dataclass(frozen=True)
class Placement:
    """Where a table stands in its file, so that the file can be written again."""

    header: int  # its line or row, or 0 if there is none
    columns: tuple[str, ...]
    separator: str = ""
    is_literal: bool = False  # quotes are ordinary characters
    is_padded: bool = False  # a space follows each separator
    sheet: str = ""


@dataclass(frozen=True)
class Origin:
    name: str
    unit: str = "line"
    # "unsure" is for semicolon files, which come from both conventions.
    decimal: Literal["comma", "point", "unsure"] = "point"
    placement: Placement | None = None
    is_one_value: bool = False  # the whole file is one JSON object
    path: str = ""  # at which the records were picked out of nested values


class Typed(float):
    """A JSON number that remembers its spelling, so that 1.10 stays 1.10."""

    __slots__ = ("text",)
    text: str


@dataclass(slots=True)
class Record:
    """One row of a file. A row that could not be read has a `problem`, and its text as `fields`."""

    origin: Origin
    number: int
    fields: dict[str, Any]
    problem: str | None = None
    code: str = BAD_RECORD  # of the problem
    may_be_several: bool = False  # its lines could each be a row, joined by a stray quote
    attachments: Sequence[Attachment] = ()  # whose marks stand in its fields
    database: Attachment | None = None
    format: str = ""  # of the log that it was read from, if any
    # Its fields as a release that attached no files read them, if that matters and they differ.
    former: dict[str, Any] | None = None
    given: dict[str, Any] | None = None  # its fields with their files, for writing them back
    whole: Fields | None = None  # a JSON document's object, in which the records may lie
    # Which of the file's values it is, from 0, and the steps into that. It is None while each value
    # is a record, and empty for a record that stands in no one place.
    address: tuple[Any, ...] | None = None

    @property
    def where(self) -> str:
        return f"{self.origin.name}, {self.origin.unit} {self.number}"

    def reject(self, error: AnswerkeyError) -> None:
        self.problem, self.code = str(error), error.code

    def get(self, name: str) -> Any:
        """A field by name in any letter case, or by a path such as request.messages.0.content."""
        return lookup(self.fields, name)

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if type(value) is str else as_text(lookup(self.fields, name))

    def required(self, name: str) -> str:
        text = self.text(name).strip()
        if not text:
            raise AnswerkeyError(
                f"{quoted(name)} is empty. Fill it in, or remove the {self.origin.unit}.",
                code="empty_field",
            )
        return text

    def present(self, name: str) -> str:
        """The text of a field that must be there, but may be empty."""
        if name not in self.fields and not has_columns(list(self.fields), [name]):
            raise missing_field(name)
        return self.text(name)

    def figure(self, text: str) -> str:
        """Text that may be a number, with the file's decimal comma turned into a point."""
        text = text.strip()
        if self.origin.decimal == "point" or not _DECIMAL_COMMA.fullmatch(text):
            return text
        if self.origin.decimal == "unsure" and _EITHER_WAY.fullmatch(text):
            raise AnswerkeyError(
                f"{quoted(text)} could have a decimal or a thousands separator.",
                code="decimal_unclear",
            )
        return re.sub(r"[. \u00a0\u202f]", "", text).replace(",", ".")

    def blamed(self) -> "_Blame":
        """Put this record's place in front of its own problem, or of any error in the block."""
        return _Blame(self)


@dataclass(slots=True)
class _Blame:
    """The context of `Record.blamed`. It is entered for every row, and a generator takes twice as long."""

    record: Record

    def __enter__(self) -> None:
        if problem := self.record.problem:
            raise self._placed(AnswerkeyError(problem, code=self.record.code))

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, AnswerkeyError):
            raise self._placed(error) from error

    def _placed(self, error: AnswerkeyError) -> AnswerkeyError:
        facts = {**error.facts, "where": (where := self.record.where)}
        return AnswerkeyError(f"{where}: {error}", code=error.code, **facts)


def missing_field(name: str) -> AnswerkeyError:
    message = f"it has no field {quoted(name)}. Add it; it may be empty."
    return AnswerkeyError(message, code="missing_field")


@lru_cache(maxsize=4096)
def column_form(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]+", "_", name.casefold()).strip("_")


def find_column(columns: Iterable[str], name: str) -> str | None:
    return _columns_by_form(tuple(columns)).get(column_form(name))


@lru_cache(maxsize=64)
def _columns_by_form(columns: tuple[str, ...]) -> dict[str, str]:
    """Most records of a file have the same columns. Of two with one form, the first is meant."""
    return {column_form(each): each for each in reversed(columns)}


class AnyOf(str):
    """A needed column for which others may stand in. As text, it is the first."""

    names: tuple[str, ...]

    def __new__(cls, *names: str) -> "AnyOf":
        need = super().__new__(cls, names[0])
        need.names = names
        return need


def has_columns(columns: Sequence[str], needs: Sequence[str]) -> bool:
    def has(name: str) -> bool:
        if find_column(columns, name) or is_jsonpath(name):
            return True
        known = dict.fromkeys(columns)
        return all(
            find_column(columns, each) or _first_field(known, _steps(each))[0] in known
            for each in columns_in(name)
        )

    return all(any(map(has, getattr(need, "names", [need]))) for need in needs)


def columns_in(name: str) -> list[str]:
    """Return the columns and dotted paths in a template, or in a list such as `a,b`."""
    return PLACEHOLDER.findall(name) or [each.strip() for each in name.split(",")]


def is_jsonpath(name: str) -> bool:
    return name.startswith(("$.", "$[")) or "[*]" in name


def is_derived(name: str) -> bool:
    """Whether this is a JSONPath or a template, and not a column's name or a dotted path."""
    return is_jsonpath(name) or bool(PLACEHOLDER.search(name))


def is_named_in(column: str, names: Iterable[str]) -> bool:
    """Whether any of these columns, paths and templates reads the column."""
    parts = (part for name in names for part in (name, *re.split(r"""[$@.,{}\[\]'"]+""", name)))
    return column_form(column) in map(column_form, filter(None, parts))


def same_value(one: str, other: str) -> bool:
    """Case, spacing, width and a full stop do not count, and 1.0 or 1E+00 is 1."""
    return _value_form(one) == _value_form(other)


@lru_cache(maxsize=4096)
def _value_form(text: str) -> str:
    form = unicodedata.normalize("NFKC", text).strip().casefold()
    if re.fullmatch(r"-?\d(?:[.,]\d{1,15})?e\+\d\d", form):
        form = str(float(form.replace(",", ".")))
    return re.sub(r"(?<=\d)[.,]0{1,2}$|(?<=\w)[.。]$", "", form)


def lookup(fields: Mapping[str, Any], name: str) -> Any:
    """Return the value of a column, or of a path into one."""
    if name in fields:
        return fields[name]
    if (column := find_column(fields, name)) is not None:
        return fields[column]
    value: Any = fields
    steps: Sequence[str] = _steps(name)
    if steps[0] == name:  # it is no path
        return None
    while steps:
        value = as_structure(value)
        if isinstance(value, dict):
            column, steps = _first_field(value, steps)
            value = value.get(column)
        elif isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", steps[0]):
            at, steps = int(steps[0]), steps[1:]
            value = value[at] if -len(value) <= at < len(value) else None
        else:
            return None
    return value


def _first_field(fields: Mapping[str, Any], steps: Sequence[str]) -> tuple[str, Sequence[str]]:
    """Return the field that a path begins with, whose name may have dots, and the steps after it."""
    for taken in range(1, len(steps) + 1):
        name = ".".join(steps[:taken])
        if column := name if name in fields else find_column(fields, name):
            return column, steps[taken:]
    return steps[0], steps[1:]


def with_value(fields: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """A copy in which `lookup` finds this value under the name or path. It must find one now."""
    column = name if name in fields else find_column(fields, name)
    return dict(_with_value(dict(fields), [column] if column else _steps(name), value))


def _with_value(holder: Any, steps: Sequence[str], value: Any) -> Any:
    if not steps:
        return value
    parsed, step = as_structure(holder), steps[0]
    if not isinstance(parsed, dict | list):
        return holder
    changed: Any = parsed.copy()
    if isinstance(parsed, dict):
        column, rest = _first_field(parsed, steps)
        changed[column] = _with_value(parsed.get(column), rest, value)
    elif re.fullmatch(r"-?\d{1,9}", step) and -len(parsed) <= int(step) < len(parsed):
        changed[int(step)] = _with_value(parsed[int(step)], steps[1:], value)
    return as_text(changed) if isinstance(holder, str) else changed


@lru_cache(maxsize=256)
def _steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path) or [path]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) is int:  # the encoder takes ten times as long, and logs are full of these
        return str(value)
    return value.text if isinstance(value, Typed) else json.dumps(value, ensure_ascii=False)


def spelled_out(value: Any) -> bytes:
    """Return a whole value as JSON, in which to search much more quickly than in each of its texts."""
    try:
        return to_json(value)
    except PydanticSerializationError:  # it holds half of a surrogate pair
        return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")


def as_structure(value: Any) -> Any:
    """A cell that holds a JSON array or object, parsed. Anything else comes back as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            parsed = DECODER.decode(value)
        except (ValueError, RecursionError):
            return value
        return value if unstorable(parsed) else parsed
    return value


def as_literal(value: Any) -> Any:
    """Like `as_structure`, but also for a list or dictionary as Python or NumPy prints it."""
    value = as_structure(value)
    if not isinstance(value, str) or value.lstrip()[:1] not in ("[", "{") or len(value) > 100_000:
        return value
    text = _NUMPY_ARRAY.sub(r"\1", value.strip())
    # NumPy puts no commas between texts, and Python would join them into one.
    text = _QUOTED.sub(lambda each: each[1] + ("," if each[2] else ""), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = DECODER.decode(json.dumps(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return value
    return value if unstorable(parsed) or not isinstance(parsed, list | dict) else parsed


def unstorable(value: Any, depth: int = 0) -> str | None:
    """Why a parsed JSON value cannot be kept, if there is a reason."""
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            return "its text holds half of a surrogate pair, as when an emoji is cut in two. Remove it."
    elif isinstance(value, dict | list):
        if depth == MAX_DEPTH:
            return TOO_DEEP
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            if reason := unstorable(child, depth + 1):
                return reason
    return None


def _typed(text: str) -> Typed | str:
    number = Typed(text)
    number.text = text
    return number if abs(number) != float("inf") else text


# pandas writes a missing value as NaN.
DECODER = json.JSONDecoder(
    parse_float=_typed, parse_constant=lambda word: None if word == "NaN" else word, strict=False
)


def is_too_long(record: Mapping[str, Any] | str) -> bool:
    """Whether a record, or its JSON, is past the limit. The files in it have a limit of their own."""
    if not isinstance(record, str):
        record = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    if len(record) > MAX_RECORD_CHARACTERS + MAX_EMBEDDED_CHARACTERS:
        return True
    return (
        len(record) > MAX_RECORD_CHARACTERS
        and len(without_embedded(record)) > MAX_RECORD_CHARACTERS
    )


def too_long(start: str) -> str:
    """Return the problem of a record that is too long, and which begins so."""
    if without_embedded(start := start[:100_000]) == start:
        return TOO_LONG
    return "it is too long with the files in it. Save them beside the table, and give their paths."
