"""A form's criteria in the traffic, week by week."""

from collections.abc import Iterator, Sequence

from keyvalidation.analysis.reviews.traffic import (
    LEAST_JUDGED,
    LEAST_LABELLED,
    CriterionTraffic,
    JudgedFault,
    WeeklyTraffic,
    WeekRate,
)
from keyvalidation.projects.watching import WatchResult
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    TextTable,
    joined,
    percent_cell,
    table_of,
    to_row,
)
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.wording import counted, listed, shorten

_LISTED, _OFFERED = 5, 20


def weekly_json(found: WeeklyTraffic) -> JsonObject:
    criteria = [
        json_of(
            each,
            without="ask faults",
            errors=each.errors.to_json(),
            untested=each.untested and str(each.untested),
            weeks=[json_of(one, week=str(one.week)) for one in each.weeks],
            movement=each.movement and json_of(each.movement, week=str(each.movement.week)),
        )
        for each in found.criteria
    ]
    faults = [each.item for each in found.faults]
    return json_of(
        found, criteria=criteria, rose=found.has_risen, faults=faults, to_label=found.to_label
    )


def movement_sentence(found: CriterionTraffic) -> str:
    name, moved = found.question, found.movement
    if found.untested and not (moved and moved.rose):
        return (
            f"On {name}, the week of {found.untested} is not tested: the judge has read fewer than "
            f"{LEAST_JUDGED} of its replies."
        )
    if not (moved and moved.difference.low is not None):
        if not found.errors.beats_guessing:
            return f"On {name}, the judge does not beat guessing, so only people's labels can give a rate."
        return (
            f"On {name}, there are not yet two weeks with {LEAST_JUDGED} judged replies to compare."
        )
    how = "rose" if moved.rose else "fell" if moved.fell else "did not move beyond chance"
    before = "the week" if moved.weeks_before == 1 else f"the {moved.weeks_before} weeks"
    return (
        f"Faults on {name} {how} in the week of {moved.week}: "
        f"{moved.difference.as_points()} beside {before} before"
        + (", going by how many replies the judge fails." if moved.by_judge else ".")
    )


def _corrected_by(week: WeekRate) -> str:
    if not week.by_own_labels:
        return "the judge's card"
    return "labels on its earlier logs" if week.after_labels else "its own labels"


def weeks_table(found: CriterionTraffic) -> TextTable:
    columns: Columns[WeekRate] = {
        "Week of": lambda each: str(each.week),
        "Replies that fail (95% interval)": lambda each: percent_cell(each.rate),
        "Corrected by": _corrected_by,
        "The judge fails": lambda each: percent_cell(each.flagged),
        "Requests": lambda each: each.requests,
        "Judged": lambda each: each.judged,
        "Labelled": lambda each: each.labelled,
    }
    return table_of(found.weeks, columns, f"{found.question}: {found.ask}".removesuffix(": "))


def assumption_sentence(found: WeeklyTraffic) -> str | None:
    return joined(_card_assumption(found), _label_assumption(found)) or None


def _label_assumption(found: WeeklyTraffic) -> str | None:
    weeks = [one for each in found.criteria for one in each.weeks if one.after_labels]
    if not (week := max(weeks, key=lambda each: each.week, default=None)):
        return None
    return (
        f"In the week of {week.week}, {week.after_labels:,} of {counted(week.requests, 'request')} came "
        f"after the labelled rows were drawn. Its rate assumes that {found.judge} errs on them as it "
        "did on those rows."
    )


def undated_warning(found: WeeklyTraffic) -> str | None:
    if not found.undated[1:]:
        return None
    return (
        f"The files {listed(found.undated)} have no times, so they count in the week of their import, "
        "and a change between them cannot show. Give the logs a column of times."
    )


def _card_assumption(found: WeeklyTraffic) -> str | None:
    if all(one.by_own_labels for each in found.criteria for one in each.weeks):
        return None
    return (
        f"A rate that the judge's card corrects assumes that {found.judge} errs in that week as it did "
        f"on the labelled rows. Once people have labelled {LEAST_LABELLED} random rows of a week, "
        "those correct it instead."
    )


def faults_table(faults: Sequence[JudgedFault], title: str) -> TextTable:
    rows = [
        [to_row(each.item), str(each.week), shorten(each.reply, 300), shorten(each.reason, 300)]
        for each in faults
    ]
    return TextTable(["Item", "Week of", "Reply", "The judge's reason"], rows, title)


def weekly_blocks(found: WeeklyTraffic) -> Iterator[Block]:
    yield from map(movement_sentence, found.criteria)
    yield from map(weeks_table, found.criteria)
    yield assumption_sentence(found)
    yield faults_table(found.faults[:_LISTED], "Some new faults, by the judge")


def faults_offered(found: WeeklyTraffic) -> int:
    return min(len(found.faults), _OFFERED)


def added_sentence(at_random: int, faults: int) -> str:
    said = [
        *([counted(at_random, "random row")] if at_random else []),
        *([counted(faults, "reply", "replies") + " that the judge faults"] if faults else []),
    ]
    return f"Added {' and '.join(said) or 'no row'} to the annotators' queue."


def watch_warnings(result: WatchResult) -> list[str]:
    left = counted(result.beyond_budget, "reply", "replies")
    capped = [f"To stay within the cap, a smaller sample was judged: {left} fewer."]
    undated = filter(None, [undated_warning(result.traffic)])
    return [*undated, *capped * bool(result.beyond_budget), *sweep_warnings(result.progress)]
