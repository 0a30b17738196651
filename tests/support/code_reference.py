"""The reference of checks, settings, forms, limits and the Python API. `make docs` writes it.

It is made from the code's own models, signatures, constants and docstrings.
"""

import ast
import dataclasses
import inspect
import json
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import keyvalidation
from keyvalidation.checks import registry
from keyvalidation.checks.base import KeyedCheck
from keyvalidation.checks.sql import engine, results
from keyvalidation.checks.types import own
from keyvalidation.intake import groups, items
from keyvalidation.intake.attaching import fetching
from keyvalidation.intake.formats.losses import Loss
from keyvalidation.intake.reading import folders, grid, json_files, records
from keyvalidation.labeling import known_answers
from keyvalidation.media import limits
from keyvalidation.questions import base, forms, typed
from keyvalidation.reports.intake import _LOSSES
from keyvalidation.store import settings

_LIMITS = {
    "Characters in a row, apart from its files": records.MAX_RECORD_CHARACTERS,
    "Characters of the files inside a row of JSON": records.MAX_EMBEDDED_CHARACTERS,
    "Levels of nesting in a row": records.MAX_DEPTH,
    "Characters in an id": items.MAX_ID_CHARACTERS,
    "Filled rows that are searched for the header": grid.HEADER_SEARCH_ROWS,
    "Characters in one JSON document": json_files.MAX_DOCUMENT_CHARACTERS,
    "Times its own size that a large zip may unpack to": folders.MOST_GROWTH,
    "Bytes in an image or a PDF": limits.MAX_FILE_BYTES,
    "Pixels in an image": limits.MAX_PIXELS,
    "Pages in a PDF": limits.MAX_PAGES,
    "Seconds to fetch a file": fetching.SECONDS,
    "Redirects in fetching it": fetching.MOST_REDIRECTS,
    "Bytes in a database for SQL keys": limits.MAX_DATABASE_BYTES,
    "Seconds for a query": results.SECONDS,
    "Rows in its result": engine.MOST_ROWS,
    "Seconds for your own check": own.SECONDS,
    "Rows in a sample, past which only equal inputs are grouped": groups.MAX_ROWS,
    "Labels of a task": base.MAX_LABELS,
    "Questions on a form": forms.MAX_QUESTIONS,
    "Characters in a typed answer or note": typed.MAX_TYPED_CHARACTERS,
    "Items for practice and attention": known_answers.MAX_EXERCISES,
}
# These classes have further members, which are no part of the API.
_ONLY = {"Check": ["apply"], "Estimate": [], "FrozenRow": ["attachments", "score"]}
_ONLY["AnswerkeyError"] = []


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:]])


def _field_notes(model: type[BaseModel]) -> dict[str, str]:
    """Return the docstring that stands under each field, also in the model's bases."""
    notes = {}
    for each in reversed(model.__mro__):
        if each.__module__.startswith("keyvalidation") and "[" not in each.__name__:
            body = ast.parse(textwrap.dedent(inspect.getsource(each))).body[0].body
            for field, after in pairwise(body):
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                    notes[field.target.id] = " ".join(after.value.value.split())
    return notes


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return "" if field.default in (None, "", (), {}) else f"`{json.dumps(field.default)}`"


def _fields_table(model: type[BaseModel], names: Iterable[str] = ()) -> str:
    notes, fields = _field_notes(model), model.model_fields
    rows = [
        (f"`{fields[name].alias or name}`", _default(fields[name]), notes[name])
        for name in names or fields
    ]
    return _table(("Field", "Default", "Meaning"), rows)


def described_checks() -> Iterator[tuple[str, list[str], str]]:
    """Yield each check's type, its docstring's paragraphs, and the JSON that ends that."""
    for name, check in sorted(registry._TYPES.items()):
        paragraphs = inspect.cleandoc(check.__doc__).split("\n\n")
        example = paragraphs.pop() if paragraphs[-1].startswith("{") else ""
        yield name, paragraphs, example


def _checks() -> Iterator[str]:
    shared = list(_field_notes(KeyedCheck))
    yield "## Checks"
    yield "Several types of check share these fields. Each type lists those that it takes."
    yield _fields_table(KeyedCheck, shared)
    for name, paragraphs, example in described_checks():
        fields = [
            f"`{field.alias or each}`" + (f" ({_default(field)})" if _default(field) else "")
            for each, field in sorted(
                registry._TYPES[name].model_fields.items(), key=lambda pair: pair[0] in shared
            )
            if each not in ("type", "met")
        ]
        yield f"### {name}"
        yield " ".join(" ".join(paragraphs).split())
        yield from [f"```json\n{example}\n```"] if example else []
        yield f"Fields: {', '.join(fields)}."


def _signature(function: Any) -> str:
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return str(inspect.Signature(bare))


def _summary(described: Any) -> str:
    return " ".join((described.__doc__ or "").split())


def _members(name: str, public: type) -> Iterator[str]:
    defined = {
        each: member
        for owner in reversed(public.__mro__)
        for each, member in vars(owner).items()
        if not each.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
    }
    shown = {each: defined[each] for each in _ONLY.get(name, defined)}
    fields = dataclasses.fields(public) if dataclasses.is_dataclass(public) else ()
    attributes = [each.name for each in fields]
    attributes += [each for each, member in shown.items() if isinstance(member, property)]
    if attributes:
        yield f"Attributes: {', '.join(f'`{each}`' for each in attributes)}."
    methods = [
        f"- `{each}{_signature(member)}` {_summary(member)}".rstrip()
        for each, member in shown.items()
        if inspect.isfunction(member)
    ]
    yield from ["\n".join(methods)] if methods else []


def _api() -> Iterator[str]:
    yield "## Python API"
    for name in sorted(keyvalidation.__all__, key=lambda each: (each[0].isupper(), each)):
        public = getattr(keyvalidation, name)
        yield f"### {name}"
        if inspect.isfunction(public):
            yield from (f"`{name}{_signature(public)}`", _summary(public))
        elif issubclass(public, Exception):
            yield _summary(public).partition(" `code`")[0]
        else:
            yield from (_summary(public), *_members(name, public))


def code_reference() -> str:
    losses = [(f"`{each}`", _LOSSES[each][1].format(f"N {_LOSSES[each][0]}s")) for each in Loss]
    blocks = [
        "# Reference",
        "This page is generated by `make docs`. It has [answerkey.toml](#answerkeytoml), "
        "[form files](#form-files), [checks](#checks), [limits](#limits), "
        "[an import's losses](#an-imports-losses) and the [Python API](#python-api).",
        *("## answerkey.toml", _fields_table(settings.Settings)),
        *("### `[models.NAME]`", _fields_table(settings.ModelSettings)),
        *("### `[oidc]`", _fields_table(settings.Oidc)),
        *("## Form files", _fields_table(forms.TaskForm)),
        *("### `[[questions]]`", _fields_table(forms.FormQuestion)),
        *("### `[run]`", _fields_table(forms.RunSettings)),
        *_checks(),
        "## Limits",
        _table(("What", "At most"), [(what, f"{most:,}") for what, most in _LIMITS.items()]),
        *("## An import's losses", _table(("Under `losses` in JSON", "The import says"), losses)),
        *_api(),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    print(code_reference(), end="")
