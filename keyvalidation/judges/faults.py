"""Which answers to a question say that a reply has a fault."""

from collections.abc import Callable
from dataclasses import dataclass

from keyvalidation.grading.judging.roster import judging_of
from keyvalidation.tasks.current import CurrentTask

# Each is a label that passes, and the one that evidently fails beside it.
_OPPOSITES = (
    *(("yes", "no"), ("true", "false"), ("pass", "fail"), ("good", "bad"), ("right", "wrong")),
    *(("correct", "incorrect"), ("correct", "wrong"), ("是", "否")),
)


@dataclass(frozen=True)
class FaultRule:
    fails: Callable[[str], bool]
    labels: tuple[str, ...]  # that fail. A checklist has none, and fails with any criterion unmet
    is_assumed: bool = False  # the form does not say which label passes


def takes_one_label(task: CurrentTask) -> bool:
    """Whether an answer is one label. Otherwise a judge has a finding for each."""
    return "" in judging_of(task).findings(None, "", task.scheme)


def fault_rule(task: CurrentTask) -> FaultRule | None:
    """Return None where no answer can be said to fail, as with a choice between two responses."""
    judging, scheme = judging_of(task), task.scheme
    if task.asked and task.asked.passing:
        failing = tuple(each for each in scheme.labels if not task.passes(each))
        return FaultRule(lambda value: not task.passes(value), failing)
    if judging.orders:
        return None
    if judging.has_worth:
        is_scale = task.kind.values.scale(scheme).ordered
        low = tuple(
            each for each in scheme.labels if is_scale and not judging.outcome(each, scheme)
        )
        return FaultRule(lambda value: not judging.outcome(value, scheme), low)
    spelled = {each.casefold(): each for each in scheme.labels}
    bad = next((spelled[bad] for good, bad in _OPPOSITES if spelled.keys() == {good, bad}), None)
    if bad is None or not takes_one_label(task):
        return None
    return FaultRule(lambda value: value == bad, (bad,), is_assumed=True)
