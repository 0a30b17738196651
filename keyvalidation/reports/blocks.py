"""A report as sentences and tables, which the terminal, the pages and the exports each draw."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from html import escape
from typing import Literal, TypeVar

from keyvalidation.content.parts import Attachment
from keyvalidation.reports.figures import served_figure
from keyvalidation.reports.states import tone_of
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import ago, first_of, minute

# An interval, which should not break across lines.
_SMALL = re.compile(r"\([-+\d.%]+ to [-+\d.%]+\)$")
_FIGURES_IN_A_CELL = 3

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


@dataclass(frozen=True)
class When:
    """A `moment`, which a page gives in words."""

    moment: str

    def __str__(self) -> str:
        return self.moment


@dataclass(frozen=True)
class Badge:
    """A state, which a page gives its colour and its mark."""

    state: str
    text: str = ""  # if that is more than its name

    def __str__(self) -> str:
        return self.text or self.state


@dataclass(frozen=True)
class _Illustrated:
    text: str
    attachments: Sequence[Attachment]

    def __str__(self) -> str:
        return self.text


def with_figures(text: str, attachments: Sequence[Attachment]) -> object:
    """A cell that the app starts with small pictures. Anywhere else it is only its text."""
    return _Illustrated(text, attachments[:_FIGURES_IN_A_CELL]) if attachments else text


def to_row(item: str) -> Link:
    return Link(item, "row", {"id": item})


def to_rows(value: object, **filters: object) -> object:
    """The filters are those of `RowFilter`. A count of nothing leads nowhere."""
    return Link(value, "rows", filters) if value else value


@dataclass(frozen=True)
class TextTable:
    """A table with no rows is not drawn. The sentence `if_empty` stands in its place.

    One that was cut from a `total` of more rows says so under them.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    if_empty: str = ""
    total: int = 0


Block = str | TextTable | None


def cells_of(items: Iterable[_T], columns: Columns[_T]) -> Iterator[list[object]]:
    return ([cell(each) for cell in columns.values()] for each in items)


def table_of(
    items: Iterable[_T],
    columns: Columns[_T],
    title: str = "",
    if_empty: str = "",
    most: int | None = None,
) -> TextTable:
    every = list(items)
    return TextTable(
        list(columns), list(cells_of(every[:most], columns)), title, if_empty, len(every)
    )


def drawn(blocks: Iterable[Block]) -> list[str | TextTable]:
    shown: list[Block] = []
    for each in blocks:
        if isinstance(each, TextTable):
            shown += [each if each.rows else each.if_empty, first_of(len(each.rows), each.total)]
        else:
            shown.append(each)
    return [each for each in shown if each]


def joined(*sentences: str | Literal[0, False] | None) -> str:
    """Anything false is left out, so `count and f"…"` is a sentence only where there is a count."""
    return " ".join(each for each in sentences if each)


def cell_text(value: object) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def percent_cell(figure: Estimate | None) -> str | None:
    return None if figure is None or figure.value is None else figure.as_percent()


def number_cell(figure: Estimate) -> str | None:
    return None if figure.value is None else figure.as_number()


def answers_cell(answers: Mapping[str, str]) -> str:
    """A line for each question. That of a plain task has no name."""
    return "\n".join(f"{name}: {value}" if name else value for name, value in answers.items())


def html_table(
    table: TextTable, address: Callable[[Link], str] | None = None, before: Sequence[str] = ()
) -> str:
    """`before` is the HTML of a further first column, starting with its heading."""
    lines = ["".join(f'<th scope="col">{escape(name)}</th>' for name in table.header)]
    for row in table.rows:
        lines.append("".join(f'<td dir="auto">{html_cell(each, address)}</td>' for each in row))
    for place, html in enumerate(before):
        lines[place] = (f"<td>{html}</td>" if place else f"<th>{html}</th>") + lines[place]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def html_cell(value: object, address: Callable[[Link], str] | None = None) -> str:
    if isinstance(value, Link) and address:
        return f'<a href="{escape(address(value))}">{html_cell(value.value, address)}</a>'
    if isinstance(value, _Illustrated) and address:
        figures = "".join(served_figure(each, "small") for each in value.attachments)
        return figures + escape(value.text)
    if isinstance(value, When) and address:
        exact = f'datetime="{value}" title="{minute(value.moment)} UTC"'
        return f"<time {exact}>{ago(value.moment)}</time>"
    if isinstance(value, Badge) and address:
        return f'<span class="ak-badge ak-{tone_of(value.state)}">{escape(str(value))}</span>'
    return _SMALL.sub(r"<small>\g<0></small>", escape(cell_text(value)))
