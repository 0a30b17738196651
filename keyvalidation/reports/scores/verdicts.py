"""A comparison's answer in plain words: better, worse or not known, and by how much."""

from dataclasses import dataclass
from typing import Literal

from keyvalidation.analysis.comparing import Comparison, Comparisons
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.states import Tone
from keyvalidation.runs.metrics import ACCURACY, CRITERION, GRADE, LABEL, STRATUM
from keyvalidation.wording import counted, points

Outcome = Literal["better", "worse", "not known"]
_TONES: dict[Outcome, Tone] = {"better": "good", "worse": "error", "not known": "warning"}
_SCOPES = {
    CRITERION: " at meeting “{}”",
    STRATUM: " on cases of the kind “{}”",
    LABEL: " on cases whose answer is “{}”",
}


@dataclass(frozen=True)
class PlainVerdict:
    outcome: Outcome
    sentence: str  # short, with no figure
    detail: str  # by how much, and what is missing for an answer

    @property
    def tone(self) -> Tone:
        return _TONES[self.outcome]


def plain_verdict(result: Comparisons, comparison: Comparison | None = None) -> PlainVerdict:
    """Word one of the comparisons, by default the headline."""
    each = comparison or result.comparisons[0]
    on, size = scope_of(each.metric), _size(each)
    unknown = f"It is not known yet whether {each.a} is better or worse than {each.b}{on}."
    if not result.is_whole:
        why = "A run is unfinished, or the two were not given the same cases."
        return PlainVerdict("not known", unknown, joined(why, "So far:", size))
    if each.significant:
        outcome: Outcome = "worse" if each.is_worse else "better"
        said = f"{each.a} is {outcome} than {each.b}{on}."
        why = "That is more than chance would explain"
        if {each.a, each.b} & set(result.assume_judge):
            why += ", if the AI judge makes mistakes here as often as when people checked it"
        return PlainVerdict(outcome, said, joined(size, f"{why}."))
    if each.unsettled or each.difference.value is None:
        why = "It depends on replies that have no sure grade yet."
        return PlainVerdict("not known", unknown, joined(why, size))
    said = f"There is no clear difference between {each.a} and {each.b}{on}."
    return PlainVerdict("not known", said, joined(size, _why_unclear(each)))


def scope_of(metric: str) -> str:
    if metric in (ACCURACY, GRADE):
        return "" if metric == ACCURACY else " with partial credit"
    kind, name = metric.split(":", 1)
    return _SCOPES[f"{kind}:"].format(name)


def _size(each: Comparison) -> str:
    value, low, high = each.difference.value, each.difference.low, each.difference.high
    if low is None or high is None:
        return ""
    ends = f"{_way(low)} and {_way(high)}"
    if low > 0 or high < 0:
        least, most = sorted((abs(low), abs(high)))
        ends = f"{100 * least:.1f} and {_way(most if low > 0 else -most)}"
    if value is None:
        return f"Its score is somewhere between {ends}."
    scored = "It scored the same"
    if round(value, 3):
        scored = f"It scored {100 * abs(value):.1f} percentage points {'higher' if value > 0 else 'lower'}"
    return f"{scored}, and the true figure is probably between {ends}."


def _way(difference: float) -> str:
    return f"{points(abs(difference))} {'lower' if difference < 0 else 'higher'}"


def _why_unclear(each: Comparison) -> str:
    if each.trend:
        return "This was not the measure that was chosen in advance, so it proves nothing."
    said = "That could be chance, and it does not show that they are equally good."
    if each.settling and each.settling.replies:
        replies = counted(each.settling.replies, "more reply", "more replies")
        return f"{said} It may be settled if people check {replies}."
    if each.is_corrected:
        return said
    if each.detectable is None:
        return f"{said} These cases are too few to tell."
    return f"{said} A test of this size can miss a gap of under {points(each.detectable)}."
