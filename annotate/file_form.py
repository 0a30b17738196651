"""The form under an uploaded file: its choices, its folded sections, and what is wrong so far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from annotate import widgets
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.stops import STOP_CODES
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.errors import explain
from keyvalidation.reports.states import Tone

_T = TypeVar("_T")


class Fold(Enum):
    LAYOUT = "If the table is laid out otherwise"
    COLUMNS = "Which column holds what"
    MORE = "Images, redaction, grouping and bad rows"
    TEXT = "If the file cannot be read as it is"
    SHAPE = "Nested records, filters, codes and recipes"


# The codes of errors, and the options that they blame, which a choice in each section settles.
_SETTLES = {
    Fold.LAYOUT: {
        *("annotator_columns", "annotators_in_rows", "long_columns", "table_of_counts"),
        *("names_needed", "no_labels", "reply_columns", "verdict_columns", "verdict_on_labels"),
        "label_columns",
    },
    Fold.COLUMNS: {"bad_rows", "no_usable_row", "unmapped_column", *STOP_CODES},
    Fold.MORE: {"bad_rows", "files_left_out", "image", "redact-pattern", "time", "group"},
    Fold.TEXT: {
        *("decimal_unclear", "encoding_unclear", "plain_needed", "question_needed"),
        *("chat_elsewhere", "repeated_column", "header_is_data"),
    },
    Fold.SHAPE: {
        *("constant_option", "records_unclear", "unknown_label", "empty_lists", "mixed_records"),
        *("verdict_column", "verdict_on_labels"),
        *("map", "recipe", "records", "where"),
    },
}


@dataclass
class _Memory:
    opened: set[Fold] = field(default_factory=set)
    # An error that only the whole file showed, with the choices that gave it.
    refusal: tuple[dict[str, Any], AnswerkeyError] | None = None


class FileForm:
    """Its parts have their places from the start, so a choice can be read before it is in view."""

    def __init__(self, upload: widgets.Upload, folds: list[Fold]) -> None:
        self.id = upload.id
        self._memory: _Memory = st.session_state.setdefault(f"form of {self.id}", _Memory())
        self._is_stale = False
        self.body = st.container()
        with st.container(gap="xsmall"):
            self.folds: dict[Fold, DeltaGenerator] = {
                each: st.expander(each.value, each in self._memory.opened) for each in folds
            }
        self.about_rows = self.folds[Fold.SHAPE].container()  # the top of that section
        self._problem = st.empty()
        self.as_is = False  # the person has set a stop aside
        self.is_stopped = False
        self.is_ready = False  # the preview was read, and nothing stops it

    def say_problems_here(self) -> None:
        self._problem = st.empty()

    def kept(self, name: str) -> dict[str, Any]:
        """Return a widget's arguments, so that its choice lasts exactly as long as this upload."""
        return {"key": f"{self.id} {name}", "persist_state": "page"}

    def open(self, fold: Fold) -> None:
        if fold in self.folds and fold not in self._memory.opened:
            self._memory.opened.add(fold)
            self._is_stale = True

    def tried(self, read: Callable[[bool], _T]) -> _T | None:
        """Return a preview, or say why there is none. `read` is told whether to pass over a stop."""
        found, stop = None, None
        try:
            try:
                found = read(False)
            except AnswerkeyError as error:
                if error.code not in STOP_CODES:
                    raise
                found, stop = read(True), error
        except AnswerkeyError as error:
            self._say(error, "warning")
            return None
        if not stop and (refusal := self._memory.refusal) and refusal[0] == self._choices():
            stop = refusal[1]
        if stop:
            if stop.code in STOP_CODES:
                label = "Go on, although it looks misread"
                self.as_is = st.checkbox(label, key=f"as is {self.id} {stop}")
                self.is_stopped = not self.as_is
            self._say(stop, "warning" if self.as_is else "error")
        self.is_ready = not self.is_stopped
        return found

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Show an error beside the choices, and then draw the page again if more must come into view."""
        try:
            yield
        except AnswerkeyError as error:
            self._say(error, "error")
            refusal = (self._choices(), error)
            is_known = self._memory.refusal and self._memory.refusal[0] == refusal[0]
            self._is_stale |= error.code in STOP_CODES and not is_known
            if self._is_stale:
                self._memory.refusal = refusal
        if self._is_stale:
            st.rerun()

    def _say(self, error: AnswerkeyError, tone: Tone) -> None:
        with self._problem:
            widgets.notice(explain(error, Surface.PAGE), tone)
        signs = {error.code, error.facts.get("option"), *error.facts.get("causes", ())}
        for fold, settled in _SETTLES.items():
            if signs & settled:
                self.open(fold)

    def _choices(self) -> dict[str, Any]:
        names = (name for name in map(str, st.session_state) if name.startswith(self.id))
        return {name: st.session_state[name] for name in names}
