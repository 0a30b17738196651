"""A form's findings, the rows behind them, and annotators' own words."""

from collections.abc import Iterator, Sequence

from keyvalidation.analysis.reviews.findings import (
    AnswerRate,
    FoundRows,
    PartialRate,
    QuestionFindings,
    TaskFindings,
)
from keyvalidation.analysis.reviews.notes import GroupedNotes, WrittenNote
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    TextTable,
    joined,
    table_of,
    to_row,
    to_rows,
)
from keyvalidation.reports.labels.origins import labels_not_by_people
from keyvalidation.reports.output import JsonObject, json_of, json_of_each
from keyvalidation.reports.traffic import NOTABLE_SHARE, traffic_reach
from keyvalidation.wording import counted, quoted

_EXAMPLES = 5


def findings_json(found: TaskFindings) -> JsonObject:
    questions = [
        json_of(each, without="ask", answers=json_of_each(each.answers, without="giving"))
        for each in found.questions
    ]
    notes = list(findings_notes(found))
    return json_of(
        found, without="sampled undated undated_repeats sources", questions=questions, notes=notes
    )


def findings_notes(found: TaskFindings) -> Iterator[str]:
    if not found.sampled or not any(each.reviewed or each.earlier for each in found.questions):
        yield "There are no findings yet. They come from reviewed rows, on questions that have labels."
    yield from (f"The findings rest on {each}." for each in labels_not_by_people(found.sources))
    if found.undated:
        yield (
            f"In no period: {counted(found.undated, 'row')} with no date in {quoted(found.time_column)}. "
            "A date must start with its year, or be a Unix time."
        )
    if found.undated_repeats:
        yield (
            f"Of {counted(found.undated_repeats, 'row')}, not every request has a date, and the "
            "periods' intervals allow for that. To date them, import the same logs again, with "
            f"{quoted(found.time_column)} as their column of times."
        )


def question_sentence(found: QuestionFindings, sampled: int) -> str:
    return joined(
        f"{found.reviewed:,} of {counted(sampled, 'sampled row')} count towards {found.question}.",
        found.disputed
        and f"On {found.disputed:,}, people still differ, and each opinion counts in part.",
        found.unanswered
        and f"On {found.unanswered:,}, nobody answered it, so the shares allow for any answer there.",
        found.earlier and f"Left out: {found.earlier:,} that were reviewed with other labels.",
        traffic_reach(found.unseen_traffic) if found.reviewed else None,
    )


def rate_title(found: QuestionFindings) -> str:
    if found.unseen_traffic < NOTABLE_SHARE:
        return "Share of all traffic"
    return f"Share, from {1 - found.unseen_traffic:.0%} of the traffic"


def to_answer(value: object, found: QuestionFindings, answer: AnswerRate) -> object:
    wanted = {"question": found.question, "label": answer.answer, "counted": "findings"}
    return to_rows(value, **wanted) if answer.giving else value


def answers_table(found: QuestionFindings, title: str = "") -> TextTable:
    columns: Columns[AnswerRate] = {
        "Answer": lambda each: each.answer,
        "Rows": lambda each: to_answer(each.giving, found, each),
        f"{rate_title(found)} (95% interval)": lambda each: each.rate.as_percent(),
    }
    if found.disputed:  # such a row counts by the share of its annotators who gave the answer
        columns["Counted as"] = lambda each: f"{each.rows:,g}"
    if any(each.where_asked for each in found.answers):
        columns["Where it was answered"] = lambda each: (
            each.where_asked and each.where_asked.as_percent()
        )
    return table_of(found.answers, columns, title)


def parts_table(found: QuestionFindings, by_period: bool) -> TextTable:
    """A single stratum or period would repeat the whole."""
    columns = [each.periods if by_period else each.strata for each in found.answers]
    lines: list[Sequence[PartialRate]] = list(zip(*columns, strict=True))
    rows = [
        [own[0].name, own[0].reviewed, *(each.rate.as_percent() for each in own)] for own in lines
    ]
    answers = [each.answer for each in found.answers]
    return TextTable(
        ["Period" if by_period else "Stratum", "Rows", *answers], rows if rows[1:] else []
    )


def findings_blocks(found: TaskFindings) -> Iterator[Block]:
    for each in found.questions:
        yield answers_table(each, f"{each.question}: {each.ask}" if each.ask else each.question)
        yield parts_table(each, by_period=False)
        yield parts_table(each, by_period=True)
        yield question_sentence(each, found.sampled)
    yield from findings_notes(found)


def found_rows_blocks(found: FoundRows) -> list[Block]:
    rows = [
        [to_row(each.item), each.input, each.response or None, each.answers] for each in found.rows
    ]
    unlisted = found.total - found.held_out - len(rows)
    said = joined(
        f"{counted(found.total, 'row')}.",
        f"Held out, and not shown: {found.held_out:,}." if found.held_out else None,
        f"The first {len(rows):,} follow." if unlisted else None,
    )
    return [said, TextTable(["Item", "Input", "Response", "People said"], rows)]


def notes_table(
    notes: Sequence[WrittenNote], title: str = "", most: int | None = None
) -> TextTable:
    rows = [[to_row(each.item), each.question, each.text] for each in notes[:most]]
    return TextTable(["Item", "Written as", "Text"], rows, title, total=len(notes))


def notes_blocks(found: GroupedNotes) -> Iterator[Block]:
    if not (found.groups or found.alone):
        yield "No note or free text was found."
    for group in found.groups:
        title = f"{', '.join(group.terms)} ({counted(len(group.notes), 'note')})"
        yield notes_table(group.notes, title, _EXAMPLES)
    yield notes_table(found.alone, "Like no other")
