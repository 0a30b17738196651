"""A judge's card: the faults that it catches and its false alarms, beside guessing and annotators."""

from collections.abc import Iterable, Iterator

from keyvalidation.judges.assessment import JudgeAssessment
from keyvalidation.judges.confirming import JudgeConfirmation
from keyvalidation.judges.figures import LABELLED_TWICE
from keyvalidation.judges.scorecards import Scorecard
from keyvalidation.reports.blocks import (
    Block,
    TextTable,
    joined,
    number_cell,
    percent_cell,
    to_rows,
)
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.wording import counted, dollars, listed, quoted

_ERRORS = ("catches", "false_alarms", "faults", "caught", "sound", "alarms")


def errors_json(errors: ErrorRates | None) -> JsonObject:
    return {name: errors and getattr(errors, name) for name in _ERRORS}


def card_json(card: Scorecard) -> JsonObject:
    return json_of(card, without="caution max_length errors") | errors_json(card.errors)


def best_first(cards: Iterable[Scorecard]) -> list[Scorecard]:
    """Order by what is sure: the low end of each judge's lead over guessing."""

    def merit(card: Scorecard) -> tuple[bool, float]:
        low = (card.errors.lead if card.errors else card.alpha).low
        return card.beats_guessing, -2 if low is None else low

    return sorted(cards, key=merit, reverse=True)


def card_sentence(card: Scorecard) -> str:
    """A judge that does not beat guessing says so first."""
    if not (card.compared and card.guessing):
        untuned = ", apart from those that it was tuned on" if card.tuned_rows else ""
        return f"{card.shown} has no verdict on a row that people have settled{untuned}."
    return joined(
        *trust_sentences(card),
        f"It agrees with people on {card.agreement.as_percent()} of {counted(card.compared, 'row')}, "
        f"where always saying {quoted(card.guessing.answer)} scores {card.guessing.agreement.value:.1%}.",
        card.beats_guessing and bool(card.flags) and f"It is biased by {listed(card.flags)}.",
    )


def trust_sentences(card: Scorecard) -> Iterator[str]:
    if not card.beats_guessing:
        yield f"{card.shown} does not beat guessing."
    who = card.shown if card.beats_guessing else "It"
    if errors := card.errors:
        caught, alarms = percent_cell(errors.catches), percent_cell(errors.false_alarms)
        sound = counted(errors.sound, "sound reply", "sound replies")
        yield (
            f"{who} catches {errors.caught:,} of {counted(errors.faults, 'fault')}"
            f"{f', {caught}' if caught else ''}, with {counted(errors.alarms, 'false alarm')} in "
            f"{sound}{f', {alarms}' if alarms else ''}."
        )
    if card.beats_guessing and errors:
        yield "That beats guessing."
        yield from ["But it misses most faults."] if misses_most(card) else ()
    elif card.beats_guessing:
        yield f"{who} beats guessing."


def misses_most(card: Scorecard) -> bool:
    return card.errors is not None and 2 * card.errors.caught < card.errors.faults


def card_notes(card: Scorecard) -> Iterator[str]:
    if not card.up_to_date:
        yield (
            f"The card of {card.shown} is out of date: the question, the guideline or an example "
            "has changed since it was asked. Ask it again."
        )
    if card.tuned_rows:
        yield (
            f"{card.shown} is at version {card.version}, after {counted(card.tries, 'try', 'tries')} "
            f"at the measuring rows. Its card leaves out the {counted(card.tuned_rows, 'row')} that "
            "it was tuned on."
            + (" The best of several tries looks better than it is." if card.tries > 1 else "")
        )
    if card.corrected_labels:
        yield (
            f"{counted(card.corrected_labels, 'label was', 'labels were')} corrected to what "
            f"{card.shown} says. A label that is corrected after seeing a judge flatters that judge."
        )


def fault_notes(found: JudgeAssessment) -> Iterator[str]:
    if not (rule := found.faults):
        return
    labels = listed(map(quoted, rule.labels))
    if rule.is_assumed:
        yield f"The form does not say which answer passes, so {labels} is taken as the fault."
    elif found.question is None or rule.labels[1:]:
        yield f"A fault is {f'any of {labels}' if labels else 'a reply with any criterion unmet'}."


def opening(card: Scorecard, value: object, figure: str) -> object:
    """Link a figure to the rows that it counts."""
    return to_rows(value, question=card.question, judge=card.reference, judged=figure)


def headline_figures(card: Scorecard) -> list[tuple[str, object]]:
    if not (errors := card.errors):
        return [
            ("Agrees with people", opening(card, percent_cell(card.agreement), "agreed")),
            ("Guessing scores", card.guessing and percent_cell(card.guessing.agreement)),
            ("Rows where it differs", opening(card, len(card.differs), "differs")),
        ]
    caught = f"Faults caught: {errors.caught:,} of {errors.faults:,}"
    alarms = f"False alarms: {errors.alarms:,} of {errors.sound:,}"
    return [
        (caught, opening(card, percent_cell(errors.catches), "caught")),
        (alarms, opening(card, percent_cell(errors.false_alarms), "false alarms")),
        ("Faults missed", opening(card, errors.faults - errors.caught, "missed")),
    ]


def _share(count: int, total: int, share: str | None) -> str | None:
    return share and f"{count:,} of {total:,}\n{share}"


def cards_table(found: JudgeAssessment) -> TextTable:
    rows = [_row(each) for each in best_first(found.judges)]
    fullest = max(found.judges, key=lambda each: each.compared)
    if guess := fullest.guessing:
        share = opening(fullest, percent_cell(guess.agreement), "compared")
        always = None
        if rule := found.faults:
            always = "all" if rule.fails(guess.value) else "none"
        rows.append([f"Always {quoted(guess.answer)}", None, always, always, share, None, None])
    if found.annotators.value is not None:
        among = found.annotators_errors
        rates = (among.catches, among.false_alarms) if among else (None, None)
        about = {"question": found.question}
        rows.append(
            [
                "One annotator, against another",
                None,
                *(to_rows(percent_cell(each), judged=LABELLED_TWICE, **about) for each in rates),
                to_rows(percent_cell(found.annotators), counted="agreement", **about),
                number_cell(found.annotators_alpha),
                None,
            ]
        )
    header = [
        "Judge",
        "Beats guessing",
        "Faults caught",
        "False alarms",
        "Agreement",
        "Alpha",
        "Cost",
    ]
    # Alpha is shown only where it is the test of whether a judge beats guessing.
    shown = (0, 1, 2, 3, 4, 6) if found.faults else (0, 1, 4, 5, 6)
    header, rows = [header[at] for at in shown], [[row[at] for at in shown] for row in rows]
    return TextTable(header, rows, "Against people")


def _row(card: Scorecard) -> list[object]:
    errors, caught, alarms = card.errors, None, None
    if errors:
        caught = _share(errors.caught, errors.faults, percent_cell(errors.catches))
        alarms = _share(errors.alarms, errors.sound, percent_cell(errors.false_alarms))
    return [
        joined(
            card.shown,
            card.version > 1 and f"v{card.version}",
            not card.up_to_date and "(out of date)",
        ),
        "yes" if card.beats_guessing else "no",
        opening(card, caught, "caught"),
        opening(card, alarms, "false alarms"),
        opening(card, percent_cell(card.agreement), "agreed"),
        number_cell(card.alpha),
        dollars(card.cost),
    ]


def confirmation_json(found: JudgeConfirmation) -> JsonObject:
    cards = list(map(card_json, found.cards))
    return {"task": found.task, "judges": cards, "complete": not found.progress.failed}


def confirmation_blocks(found: JudgeConfirmation) -> list[Block]:
    def on_held_out(card: Scorecard) -> str:
        on = f", for {card.question}" if card.question else ""
        return f"On the held-out rows{on}: {card_sentence(card)}"

    lacking = counted(found.progress.failed, "verdict")
    if found.progress.failed:
        return [f"The confirmation lacks {lacking}. Asking again resumes it, and is no new use."]
    return [*map(on_held_out, found.cards), "This use of the held-out rows is in the ledger."]
