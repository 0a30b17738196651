"""Signs that a file has been misread, although each row gives an item. Any of them stops an import.

- One option is the key in 90% of at least 10 rows, or any other key in 95% of at least 20.
- Some keys list answers, and others are an empty list.
- Over half of the inputs are raw JSON.
- A column says that some rows were rejected, ignored or discarded.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.types.tool_calls import NO_CALL
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.paths import texts_in
from keyvalidation.intake.reading.records import as_literal, as_text, column_form
from keyvalidation.wording import counted, listed, quoted

# Those of the errors that `as_is` sets aside.
STOP_CODES = (
    *("raw_input", "verdict_column", "verdict_on_labels", "constant_key", "constant_option"),
    *("empty_lists", "read_before", "files_left_out", "read_without_files"),
)
_ACCEPTING = {"accept", "accepted", "approve", "approved", "keep", "submitted", ""}
_REFUSING = {"reject", "rejected", "ignore", "ignored", "discard", "discarded", "skip", "skipped"}
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
_ASKING = re.compile(r"(?i)\.(?:messages|question|query|prompt|input|stem|instruction)$")
_SURVEYED = 5000  # rows, for all but the count of keys
_MOST_KEYS = 1000
# The fewest keys, and the share of them, from which one is too common: among options, and otherwise.
_TOO_COMMON = {True: (10, 0.9), False: (20, 0.95)}


class VerdictColumns:
    """Finds a column that says whether each row's label was accepted."""

    def __init__(self) -> None:
        self._seen: dict[str, Counter[str]] | None = None

    def add(self, fields: Mapping[str, Any]) -> None:
        if self._seen is None:
            self._seen = {name: Counter() for name in fields}
        for name, seen in list(self._seen.items()):
            value = fields.get(name)
            text = "?" if isinstance(value, dict | list) else as_text(value)[:20].strip().casefold()
            seen[text] += 1
            if not any(text in each for each in _words(name)):
                del self._seen[name]

    def stop(self, file: str, apart: Iterable[str | None], code: str) -> AnswerkeyError | None:
        """`apart` are the columns that are read as the label itself."""
        used = {column_form(each) for each in apart if each}
        for name, seen in (self._seen or {}).items():
            accepting, refusing = _words(name)
            if column_form(name) in used or not (refused := sorted(seen.keys() & refusing)):
                continue
            rows = counted(sum(seen[each] for each in refused), "row has", "rows have")
            return AnswerkeyError(
                f"{file}: {rows} {quoted(refused[0])} under {quoted(name)}, which looks like a "
                "verdict against the row's label.",
                code=code,
                column=name,
                condition=f"{name}={max(sorted(accepting), key=seen.__getitem__)}",
            )
        return None


def _words(column: str) -> tuple[set[str], set[str]]:
    """Return the values that would accept a row in this column, and those that would refuse it."""
    name = column_form(column).removeprefix("is_").removeprefix("was_")
    if name in ("accepted", "approved"):
        return _YES | _ACCEPTING, _NO | _REFUSING
    if name in ("rejected", "discarded", "cancelled"):
        return _NO | {""}, _YES
    return _ACCEPTING, _REFUSING


class Suspicions:
    """What the rows of one file show, taken together."""

    def __init__(self) -> None:
        self._rows = self._raw = self._with_options = self._empty_lists = 0
        self._inside: dict[str, str] = {}  # the texts in the first raw input, by path
        self._keys, self._verdicts = Counter[str](), VerdictColumns()
        self._key_column: str | None = None
        self.lists = 0  # keys that list the accepted answers

    def add_input(self, given: Any, column: str) -> None:
        self._rows += self._rows < _SURVEYED
        if self._rows == _SURVEYED or not isinstance(given, str) or given.lstrip()[:1] not in "[{":
            return
        value = as_literal(given)
        members = value if isinstance(value, list) else [value] * isinstance(value, dict)
        if any(
            isinstance(each, str | dict)
            or (isinstance(each, list) and each[:1] and isinstance(each[0], dict))
            for each in members
        ):
            self._raw += 1
            self._inside = self._inside or dict(texts_in(value, column))

    def add_key(
        self, key: str, has_options: bool, fields: Mapping[str, Any], column: str | None
    ) -> None:
        self._keys[key if key in self._keys or len(self._keys) < _MOST_KEYS else ""] += 1
        self._with_options += has_options
        self._empty_lists += key == "[]"
        if self._rows < _SURVEYED:
            self._key_column = column
            self._verdicts.add(fields)

    def stop(self, file: str, is_whole: bool) -> AnswerkeyError | None:
        """The start of a file, which may be sorted by its key, says nothing about how common one is."""
        if 2 * self._raw > self._rows:
            inside = self._inside
            return AnswerkeyError(
                f"{file}: the input is raw JSON, which people and models would be shown as it is. "
                f"Its parts are {listed(inside)}.",
                code="raw_input",
                path=max(
                    inside, key=lambda at: (bool(_ASKING.search(at)), len(inside[at])), default=""
                ),
            )
        if self.lists and self._empty_lists:
            return AnswerkeyError(
                f"{file}: {counted(self._empty_lists, 'key is', 'keys are')} an empty list, while others "
                "list the accepted answers. Only a reply of [] would be right there.",
                code="empty_lists",
                column=self._key_column or "key",
            )
        return self._verdicts.stop(file, [self._key_column], "verdict_column") or (
            self._constant_key(file) if is_whole else None
        )

    def _constant_key(self, file: str) -> AnswerkeyError | None:
        total = self._keys.total()
        fewest, share = _TOO_COMMON[has_options := 2 * self._with_options > total]
        key, count = max(self._keys.items(), key=lambda each: each[1], default=("", 0))
        if total < fewest or count < share * total or key in ("", ABSTENTION, NO_CALL):
            return None
        return AnswerkeyError(
            f"{file}: {count:,} of {total:,} keys are {quoted(key)}, so always giving that answer "
            f"would score {count / total:.1%}.",
            code="constant_option" if has_options else "constant_key",
        )
