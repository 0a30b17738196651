"""Step tests, and where two runs of an agent part."""

from collections.abc import Iterator, Sequence

from keyvalidation.analysis.partings import Parting
from keyvalidation.projects.steps import StepsMade
from keyvalidation.reports.blocks import TextTable, to_row
from keyvalidation.wording import counted, shorten

_ENDS, _ONLY_WORDS = "(no other call)", "(only its words)"


def steps_sentences(made: StepsMade) -> Iterator[str]:
    changes = {"new": made.added, "with a new correction": made.changed, "dropped": made.dropped}
    said = ", ".join(f"{count:,} {what}" for what, count in changes.items() if count)
    yield f"{made.task} has {counted(made.rows, 'step')} to test: {said or 'nothing has changed'}."
    if open_steps := made.in_words + made.uncorrected:
        yield (
            f"{counted(open_steps, 'step has', 'steps have')} no corrected call. The rules fail a "
            "reply that repeats the fault, and leave any other to a judge or to people."
        )
    if made.disputed:
        runs = counted(made.disputed, "run is", "runs are")
        yield f"{runs} still disputed. Decide those on the Adjudicate page, and make the steps again."
    if made.left:
        yield (
            f"{counted(made.left, 'row differs', 'rows differ')} from the review, but a maintainer's "
            f"decision in {made.task} stands."
        )
    if made.unusable:
        marks = counted(made.unusable, "mark is", "marks are")
        yield f"{marks} on no step that the agent took after a request."
    if made.tools_inferred:
        yield (
            "The log does not define its tools, so a model is offered those that were called, with "
            "no descriptions. To offer the real ones, import the runs with a column of tools."
        )


def parting_sentence(found: Parting, names: Sequence[str]) -> str:
    if found.calls == (None, None):
        return f"Both runs make the same {counted(found.shared, 'call')}, and differ only in their words."
    each = (f"{name}: {call or _ENDS}" for name, call in zip(names, found.calls, strict=True))
    return "\n".join(
        [f"Beside {counted(found.shared, 'call')} in common, the runs part here.", *each]
    )


def partings_table(found: Sequence[Parting], names: Sequence[str]) -> TextTable:
    rows = [
        [
            to_row(each.id),
            names[not each.first_passes],
            counted(each.shared, "action" if each.only_actions else "call"),
            *(
                shorten(call or (_ENDS if any(each.calls) else _ONLY_WORDS), 120)
                for call in each.calls
            ),
        ]
        for each in found
    ]
    header = ["Row", "Passed by", "In common", *(f"Only {each}" for each in names)]
    return TextTable(header, rows, "Where the runs part")
