"""What the demo's finished task shows."""

from collections.abc import Iterator

from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.demo.story import DemoResult
from keyvalidation.reports.blocks import Block, Columns, joined, table_of
from keyvalidation.reports.scores.board_sentences import board_sentence
from keyvalidation.wording import dollars


def tell_story(result: DemoResult) -> Iterator[Block]:
    for row in result.corrected:
        yield (
            f"A wrong key was planted in {row.id}: {row.evidence['imported_key']}. Both simulated "
            f"annotators agreed with it. The vote contested it, and it was corrected to {row.key}."
        )
    yield "A naive scorer, which wants the exact line “ANSWER: key”, ranks the models by their formatting:"
    columns: Columns[BoardEntry] = {
        "Model": lambda each: each.shown,
        "Naive scorer": lambda each: f"{result.naive[each.model]:.1%}",
        "True accuracy": lambda each: each.accuracy.as_percent(),
        "Gate": lambda each: "pass" if each.gate else "FAIL",
        "Rank": lambda each: each.rank,
        "Cost": lambda each: dollars(each.cost),
    }
    yield table_of(result.board.models, columns)
    caution = "These are simulated models at invented prices, and no real model's scores."
    yield joined(board_sentence(result.board), caution)
