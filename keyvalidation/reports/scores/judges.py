"""Judges beside people, and the rates that rest on them."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from keyvalidation.content.types import Panel
from keyvalidation.grading.judging.items import JudgingResult
from keyvalidation.judges.assessment import JudgeAssessment
from keyvalidation.judges.biases import FIRST_SLOT
from keyvalidation.judges.rates import ModelRate
from keyvalidation.judges.scorecards import VERDICT_STATES, Disagreement, Scorecard
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    TextTable,
    number_cell,
    percent_cell,
    table_of,
    to_row,
)
from keyvalidation.reports.labels.origins import labels_not_by_people
from keyvalidation.reports.output import JsonObject, json_of, json_of_each
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.reports.traffic import NOTABLE_SHARE, traffic_reach
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import counted, dollars, listed, shorten


def judges_json(found: JudgeAssessment) -> JsonObject:
    cards = json_of_each(found.judges, without="caution max_length")
    notes = list(judge_notes(found))
    return json_of(found, without="sources held_out", judges=cards, notes=notes)


def judge_blocks(found: JudgeAssessment) -> list[Block]:
    if not found.judges:
        return ["No judge has seen this task yet."]
    return [*map(_sentence, found.judges), *judge_notes(found), *_scorecards(found), _rates(found)]


def judge_notes(found: JudgeAssessment) -> Iterator[str]:
    for card in found.judges:
        if card.caution:
            yield card.caution
        if card.max_length:
            yield f"{card.shown} saw only the first {counted(card.max_length, 'character')} of each response."
    yield from held_out_notes(found.held_out)
    if len(found.judges) > 1:
        yield "The rates average the judges, with one voice for each family."
    if keys := found.sources["key"]:
        yield f"On {counted(keys, 'row')} nobody labelled here, so “people” is the key as it was given."
    yield from (f"“People” here includes {each}." for each in labels_not_by_people(found.sources))
    if found.rates and (found.unseen_traffic or 0) >= NOTABLE_SHARE:
        yield traffic_reach(found.unseen_traffic or 0, "The labelled rows")


def held_out_notes(items: int) -> Iterator[str]:
    if items:
        yield f"{counted(items, 'judged item is', 'judged items are')} held out, and left out."


def differences_table(items: Iterable[tuple[Disagreement, list[Panel]]]) -> TextTable:
    def text(panels: list[Panel]) -> str:
        return "\n".join(f"{panel.title}: {shorten(panel.text, 300)}" for panel in panels)

    rows = [[to_row(each.item), each.judge, each.people, text(panels)] for each, panels in items]
    return TextTable(["Item", "The judge", "People", "Text"], rows, "Rows where it differs")


def _sentence(card: Scorecard) -> str:
    said = f"{card.shown} has no verdict on a row that people have settled."
    if card.compared:
        rows = f"{card.agreement.as_percent()} of {counted(card.compared, 'row')}"
        said = f"{card.shown} agrees with people on {rows}."
    tests = {**({FIRST_SLOT: card.first_slot} if card.first_slot else {}), **card.leans}
    untested = [name for name, size in tests.items() if size.value is None]
    if card.flags:
        said += f" It is biased by {listed(card.flags)}."
    elif len(untested) < len(tests):
        said += f" No bias is flagged for {listed(name for name in tests if name not in untested)}."
    if untested:
        said += f" Its bias could not be tested for {listed(untested)}."
    if card.uncontrolled:
        said += f" Uncontrolled: {counted(card.uncontrolled, 'pair')} had one order only."
    return said


def _scorecards(found: JudgeAssessment) -> Iterator[Block]:
    def figures(agreement: Estimate, alpha: Estimate) -> list[str | None]:
        return [percent_cell(agreement), number_cell(alpha)]

    rows: list[list[object]] = [
        [card.shown, card.compared, *figures(card.agreement, card.alpha), dollars(card.cost)]
        for card in found.judges
    ]
    if found.annotators.value is not None:
        among = figures(found.annotators, found.annotators_alpha)
        rows.append(["Annotators, with each other", None, *among, None])
    yield TextTable(["Judge", "Rows", "Agreement", "Alpha", "Cost"], rows, "Against people")
    columns: Columns[Scorecard] = {
        "Judge": lambda each: each.shown,
        **{state.capitalize(): attrgetter(state) for state in VERDICT_STATES},
        "Same both ways": lambda each: percent_cell(each.consistency),
        "First slot": lambda each: percent_cell(each.first_slot),
    }
    telling = (each for each in found.judges if found.paired or each.unreadable or each.failed)
    yield table_of(telling, columns, "Verdicts")
    if not found.judges[0].leans:
        return
    header = ["Judge", "Length", "Formatting", "Own family"]
    rows = [
        [card.shown, *(None if by.value is None else by.as_points() for by in card.leans.values())]
        for card in found.judges
    ]
    if found.paired:
        header.append("Prefers the longer")
        for row, card in zip(rows, found.judges, strict=True):
            row.append(percent_cell(card.prefers_longer))
        rows.append(["People", None, None, None, percent_cell(found.people_prefer_longer)])
    yield TextTable(header, rows, "Biases")
    yield (
        "A leaning is what a feature adds to the judge's score among rows that people scored alike. "
        "So a judge can lean to length, and yet pick the longer response no more often than people do."
    )


def _rates(found: JudgeAssessment) -> TextTable:
    columns: Columns[ModelRate] = {
        "Model": lambda each: each.model,
        "Items": lambda each: each.items,
        "Judged": lambda each: percent_cell(each.judged),
        "At equal length": lambda each: percent_cell(each.length_controlled),
        "Labelled": lambda each: each.labelled,
        "By people": lambda each: percent_cell(each.people),
        "Corrected": lambda each: percent_cell(each.corrected),
        "Labels saved": lambda each: each.labels_saved,
    }
    if not found.paired:
        del columns["At equal length"]
    return table_of(found.rates, columns, "Win rates" if found.paired else "Pass rates")


def judging_warnings(result: JudgingResult) -> list[str]:
    kept = [
        f"This attempt is incomplete, so the card of {name} keeps its verdicts from the earlier settings."
        for name in result.kept_back
    ]
    return kept + sweep_warnings(result.progress)
