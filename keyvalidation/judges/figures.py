"""The figures that set a judge beside people, and the rows behind each of them."""

from collections.abc import Sequence
from itertools import permutations

from keyvalidation.judges.judged_items import BesidePeople, JudgedItem, JudgedTask
from keyvalidation.stats.agreement import Agreement, measure_agreement
from keyvalidation.stats.detection import BothVerdicts, ErrorRates
from keyvalidation.stats.table import LabelTable

# By figure, whether people passed the reply and whether the judge did.
_PASSED = {"caught": (False, False), "missed": (False, True), "false alarms": (True, False)}
MISTAKES = ("missed", "false alarms", "differs")
FIGURES = ("compared", "agreed", "caught", *MISTAKES)
LABELLED_TWICE = "labelled twice"  # the rows behind the annotators' own figures


def rows_behind(
    judged_task: JudgedTask, both: Sequence[BesidePeople], figure: str
) -> list[BesidePeople]:
    """Return the rows that one of the `FIGURES` counts."""
    if figure in _PASSED:
        verdicts = zip(both, _verdicts(judged_task, both), strict=False)
        return [each for each, said in verdicts if said[1:] == _PASSED[figure]]
    wanted = {"agreed": [True], "differs": [False]}.get(figure, [True, False])
    return [each for each in both if (each.by_judge == each.by_people) in wanted]


def _verdicts(judged_task: JudgedTask, both: Sequence[BesidePeople]) -> list[BothVerdicts]:
    if not (rule := judged_task.faults):
        return []
    return [
        BothVerdicts(each.group, not rule.fails(by_people), not rule.fails(by_judge))
        for each, by_judge, by_people in both
    ]


def error_rates(judged_task: JudgedTask, both: Sequence[BesidePeople]) -> ErrorRates | None:
    return ErrorRates.of(_verdicts(judged_task, both)) if judged_task.faults else None


def agreement_on(judged_task: JudgedTask, both: Sequence[BesidePeople]) -> Agreement:
    task = judged_task.task
    table = LabelTable.of(
        (each.item.id, who, value)
        for each, *values in both
        for who, value in zip(("judge", "people"), values, strict=True)
    )
    table = table.clustered(each.judged.group for each in both)
    return measure_agreement(table, task.kind.values.scale(task.scheme), pairs=False)


def beats_guessing(errors: ErrorRates | None, agreement: Agreement) -> bool:
    """Where no answer fails, the interval of chance-corrected agreement must lie above 0."""
    return errors.beats_guessing if errors else (agreement.alpha.low or 0) > 0


def labelled_twice(judged_task: JudgedTask) -> list[JudgedItem]:
    return [each for each in judged_task.items if each.labels[1:]]


def annotators_errors(judged_task: JudgedTask) -> ErrorRates | None:
    """Measure each annotator as a judge of each other one, on the rows that judges have seen."""
    pairs = [
        BesidePeople(each, one, other)
        for each in labelled_twice(judged_task)
        for one, other in permutations(each.labels, 2)
    ]
    return error_rates(judged_task, pairs) if pairs else None
