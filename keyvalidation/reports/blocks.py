"""A report as sentences and tables, which the terminal, the pages and the exports each draw."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from html import escape
from typing import TypeVar

from keyvalidation.stats.estimate import Estimate

# An interval or a time, which should not break across lines.
_SMALL = re.compile(r"\([-+\d.%]+ to [-+\d.%]+\)$|^[\d-]{10}T[\d:+]+$")


_T = TypeVar("_T")
Columns = dict[str, Callable[[_T], object]]  # each heading, and how to fill its cell


class Surface(IntEnum):
    """Where a message is shown."""

    TERMINAL = 0
    PAGE = 1


@dataclass(frozen=True)
class Link:
    """A cell that the app links to one of its pages. Anywhere else it is only its value."""

    value: object
    page: str
    query: Mapping[str, object]

    def __str__(self) -> str:
        return cell_text(self.value)


def to_row(item: str) -> Link:
    return Link(item, "row", {"id": item})


def to_rows(value: object, **filters: object) -> object:
    """The filters are those of `RowFilter`. A count of nothing leads nowhere."""
    return Link(value, "rows", filters) if value else value


@dataclass(frozen=True)
class TextTable:
    """A table with no rows is not drawn. The sentence `if_empty` stands in its place."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    if_empty: str = ""


Block = str | TextTable | None


def cells_of(items: Iterable[_T], columns: Columns[_T]) -> Iterator[list[object]]:
    return ([cell(each) for cell in columns.values()] for each in items)


def table_of(
    items: Iterable[_T], columns: Columns[_T], title: str = "", if_empty: str = ""
) -> TextTable:
    return TextTable(list(columns), list(cells_of(items, columns)), title, if_empty)


def drawn(blocks: Iterable[Block]) -> list[str | TextTable]:
    shown = (
        each.if_empty if isinstance(each, TextTable) and not each.rows else each for each in blocks
    )
    return [each for each in shown if each]


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def cell_text(value: object) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def percent_cell(figure: Estimate | None) -> str | None:
    return None if figure is None or figure.value is None else figure.as_percent()


def number_cell(figure: Estimate) -> str | None:
    return None if figure.value is None else figure.as_number()


def answers_cell(answers: Mapping[str, str]) -> str:
    """A line for each question. That of a plain task has no name."""
    return "\n".join(f"{name}: {value}" if name else value for name, value in answers.items())


def html_table(table: TextTable, address: Callable[[Link], str] | None = None) -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in table.header)
    rows = (
        "".join(f'<td dir="auto">{html_cell(each, address)}</td>' for each in row)
        for row in table.rows
    )
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def html_cell(value: object, address: Callable[[Link], str] | None = None) -> str:
    if isinstance(value, Link) and address:
        return f'<a href="{escape(address(value))}">{html_cell(value.value)}</a>'
    return _SMALL.sub(r"<small>\g<0></small>", escape(cell_text(value)))
