"""Judges beside people, and the rates that rest on them."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from keyvalidation.grading.judging.items import JudgingResult
from keyvalidation.judges.assessment import JudgeAssessment
from keyvalidation.judges.biases import FIRST_SLOT
from keyvalidation.judges.rates import ModelRate
from keyvalidation.judges.scorecards import VERDICT_STATES, Scorecard
from keyvalidation.judges.versions import NextFreeze
from keyvalidation.reports.blocks import Block, Columns, TextTable, joined, percent_cell, table_of
from keyvalidation.reports.labels.origins import labels_not_by_people
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.reports.scores import judge_cards
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.reports.traffic import NOTABLE_SHARE, traffic_reach
from keyvalidation.wording import counted, listed

NO_JUDGES = "No judge has seen this task yet."
_NEXT_FREEZE = {
    "chosen": "The next freeze takes {}, which a maintainer or an earlier freeze chose.",
    "default": "The next freeze takes {}, the project's default judge.",
    "best": "The next freeze takes {}, the best over all criteria, unless another is chosen.",
    "lapsed": "{} was chosen, but has not judged every criterion as it now stands. "
    "Ask it again or choose another, or the next freeze will stop.",
    "none": "No judge has been measured on every criterion, so the next freeze takes none.",
}


def judges_json(found: Sequence[JudgeAssessment], freeze: NextFreeze | None) -> JsonObject:
    """`judges` has the cards on every question. With several, all else is under `questions`."""
    reports = list(map(_question_json, found))
    cards = [judge_cards.card_json(card) for each in found for card in each.judges]
    own = {"task": found[0].task, "questions": reports} if found[1:] else reports[0]
    return own | {"judges": cards, "next_freeze": freeze and json_of(freeze, without="shown")}


def _question_json(found: JudgeAssessment) -> JsonObject:
    among = found.annotators_errors
    return json_of(
        found,
        without="sources held_out faults annotators_errors",
        judges=list(map(judge_cards.card_json, found.judges)),
        fault_labels=found.faults and found.faults.labels,
        annotators_catches=among and among.catches,
        annotators_false_alarms=among and among.false_alarms,
        notes=list(judge_notes(found)),
    )


def judge_blocks(found: Sequence[JudgeAssessment], freeze: NextFreeze | None) -> list[Block]:
    if not any(each.judges for each in found):
        return [NO_JUDGES]
    blocks: list[Block] = []
    for each in found:
        blocks.append(f"On the question {each.question}:" if found[1:] else None)
        if not each.judges:
            blocks.append("No judge has answered it yet.")
            continue
        blocks += map(judge_cards.card_sentence, judge_cards.best_first(each.judges))
        blocks += [judge_cards.cards_table(each), *judge_notes(each)]
        blocks += [*bias_blocks(each), rates_table(each)]
    return [*blocks, next_freeze_sentence(freeze)]


def next_freeze_sentence(freeze: NextFreeze | None) -> str | None:
    return _NEXT_FREEZE[freeze.why].format(freeze.shown) if freeze else None


def judge_notes(found: JudgeAssessment) -> Iterator[str]:
    for card in found.judges:
        if card.caution:
            yield card.caution
        if card.max_length:
            yield f"{card.shown} saw only the first {counted(card.max_length, 'character')} of each response."
        yield from judge_cards.card_notes(card)
    yield from judge_cards.fault_notes(found)
    yield from held_out_notes(found.held_out)
    if found.rates and len(found.judges) > 1:
        yield "The rates average the judges, with one voice for each family."
    if keys := found.sources["key"]:
        yield f"On {counted(keys, 'row')} nobody labelled here, so “people” is the key as it was given."
    yield from (f"“People” here includes {each}." for each in labels_not_by_people(found.sources))
    if found.rates and (found.unseen_traffic or 0) >= NOTABLE_SHARE:
        yield traffic_reach(found.unseen_traffic or 0, "The labelled rows")


def held_out_notes(items: int) -> Iterator[str]:
    if items:
        yield f"{counted(items, 'judged item is', 'judged items are')} held out, and left out."


def _bias_sentence(card: Scorecard) -> str:
    tests = {**({FIRST_SLOT: card.first_slot} if card.first_slot else {}), **card.leans}
    untested = [name for name, size in tests.items() if size.value is None]
    tested = [name for name in tests if name not in untested]
    return joined(
        f"{card.shown} is biased by {listed(card.flags)}."
        if card.flags
        else bool(tested) and f"No bias of {card.shown} is flagged for {listed(tested)}.",
        bool(untested) and f"The bias of {card.shown} could not be tested for {listed(untested)}.",
        card.uncontrolled > 0
        and f"Uncontrolled: {counted(card.uncontrolled, 'pair')} had one order only.",
    )


def bias_blocks(found: JudgeAssessment) -> Iterator[Block]:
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
    yield from map(_bias_sentence, found.judges)
    yield (
        "A leaning is what a feature adds to the judge's score among rows that people scored alike. "
        "So a judge can lean to length, and yet pick the longer response no more often than people do."
    )


def rates_table(found: JudgeAssessment) -> TextTable:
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
