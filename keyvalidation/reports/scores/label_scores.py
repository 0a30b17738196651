"""A model's scores on each label, and the rows behind them."""

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.label_scores import LabelScore
from keyvalidation.reports.blocks import TextTable, percent_cell, to_rows
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate

_MOST_MISTAKES = 15


def rows_of(board: Board, value: object, entry: BoardEntry, **filters: object) -> object:
    """Held-out rows are behind no link."""
    return (
        to_rows(value, version=board.version, model=entry.model, **filters)
        if board.split == DEV
        else value
    )


def labels_table(board: Board, entry: BoardEntry, title: str = "") -> TextTable:
    """The lowest F1 is first. A label that is neither a key nor an answer is last."""

    def figure(each: Estimate, **filters: object) -> object:
        return rows_of(board, percent_cell(each), entry, **filters)

    def row(name: str, each: LabelScore) -> list[object]:
        # The filter would also list the rows that an incomplete run left unanswered.
        support = rows_of(board, each.support, entry, key=name) if entry.complete else each.support
        missed = "not correct" if each.recall.value != 1 else None
        precision, f1 = figure(each.precision, answer=name), figure(each.f1, key=name)
        return [name, support, precision, figure(each.recall, key=name, verdict=missed), f1]

    f1s = {
        name: 2 if each.f1.value is None else each.f1.value for name, each in entry.labels.items()
    }
    rows = [row(name, entry.labels[name]) for name in sorted(f1s, key=f1s.__getitem__)]
    return TextTable(["Label", "Rows", "Precision", "Recall", "F1"], rows, title)


def _cell(board: Board, entry: BoardEntry, key: str, answer: str) -> object:
    """A right reply counts for its key, even if people accepted it and no label was read from it."""
    count = entry.confusion[key].get(answer, 0)
    if answer == key:
        return rows_of(board, count, entry, key=key, verdict="correct")
    return rows_of(board, count, entry, key=key, answer=answer, verdict="not correct")


def confusion_cells(board: Board, entry: BoardEntry) -> list[tuple[str, str, object]]:
    """Every key with every answer, and the number of replies."""
    answers = dict.fromkeys(
        [*entry.labels, *(name for own in entry.confusion.values() for name in own)]
    )
    return [
        (key, answer, _cell(board, entry, key, answer))
        for key in entry.labels
        if key in entry.confusion
        for answer in answers
    ]


def confusion_grid(board: Board, entry: BoardEntry) -> TextTable:
    lines: dict[str, dict[str, object]] = {}
    for key, answer, count in confusion_cells(board, entry):
        lines.setdefault(key, {})[answer] = count or ""
    header = ["Key, and across it the answer", *next(iter(lines.values()), ())]
    return TextTable(header, [[key, *counts.values()] for key, counts in lines.items()])


def mistakes_table(board: Board, entry: BoardEntry) -> TextTable:
    counts = [
        (count, key, answer)
        for key, own in entry.confusion.items()
        for answer, count in own.items()
        if answer != key
    ]
    rows = [
        [key, answer, _cell(board, entry, key, answer)]
        for _, key, answer in sorted(counts, key=lambda each: -each[0])[:_MOST_MISTAKES]
    ]
    return TextTable(
        ["Key", "Answer", "Replies"], rows, "The commonest mistakes", total=len(counts)
    )
