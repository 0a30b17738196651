"""Comparisons between models, and the rows that they need."""

from collections.abc import Iterator

from keyvalidation.analysis.comparing import Comparison, Comparisons
from keyvalidation.analysis.flips import Flips
from keyvalidation.analysis.partings import Parting
from keyvalidation.analysis.power import PowerEstimate, PowerQuestion
from keyvalidation.analysis.settling import Settling
from keyvalidation.content.display import brief, displayed_turns
from keyvalidation.content.passages import as_prose
from keyvalidation.content.types import Content
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion, find_frozen_row
from keyvalidation.reports.blocks import Block, Columns, TextTable, joined, table_of
from keyvalidation.reports.output import Output
from keyvalidation.reports.scores.board_sentences import blocked_notes, judge_sentence
from keyvalidation.reports.scores.checks import (
    assumption_sentence,
    distrust_sentences,
    settling_sentence,
)
from keyvalidation.reports.steps import partings_table
from keyvalidation.runs.metrics import ACCURACY
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import counted, listed, minute, p_value, points, quoted, shorten

_FLIPS_SHOWN = 5


class ComparisonJson(Output):
    a: str
    b: str
    metric: str
    test: str
    rows: int
    a_better: int
    b_better: int
    difference: Estimate
    p: float
    discordance: float
    adjusted_p: float | None
    detectable: float | None
    significant: bool
    trend: bool
    unsettled: bool
    open_rows: int
    corrected: Estimate | None
    settling: Settling | None
    a_better_rows: list[str]
    b_better_rows: list[str]


class CompareJson(ComparisonJson):
    sentence: str
    comparisons: list[ComparisonJson]
    primary: str | None
    lost_labels: dict[str, list[str]]
    assume_judge: list[str]
    notes: list[str]
    partings: list[Parting]


def compare_json(result: Comparisons) -> CompareJson:
    first = result.comparisons[0]
    return CompareJson.of(
        first, result, sentence=comparison_headline(result), notes=list(comparison_notes(result))
    )


def comparison_blocks(result: Comparisons, dataset: FrozenVersion) -> Iterator[Block]:
    first = result.comparisons[0]
    yield comparison_headline(result)
    yield comparisons_table(result)
    yield partings_table(result.partings, (first.a, first.b))
    yield _flipped_table(first, dataset)
    yield joined(
        f"{first.a} did better on {counted(first.a_better, 'row')}, and {first.b} on {first.b_better:,}.",
        (first.is_corrected or bool(result.assume_judge))
        and "Those counts take each verdict as it stands, so they can lean the other way from the "
        "corrected gap.",
    )
    yield f"The test is {first.test}."
    yield from comparison_notes(result)


def _flipped_table(each: Comparison, dataset: FrozenVersion) -> TextTable:
    """Show the first few each way. Held-out rows are never named, so they give no table."""
    rows = [
        [model, name, _opening(row)]
        for model, names in ((each.a, each.a_better_rows), (each.b, each.b_better_rows))
        for name in names[:_FLIPS_SHOWN]
        if (row := find_frozen_row(dataset, name, DEV))
    ]
    return TextTable(["Did better", "Row", "Input"], rows, "Some rows that flipped")


def _opening(row: FrozenRow) -> str:
    """A conversation is known by its last request, and an input with a context by both."""
    content = Content(row.item["input"], row.item.get("context"))
    turns = displayed_turns(content)
    parts = [turns[-1].text] if turns else [str(content.input)]
    parts += [as_prose(content.context)] if content.context else []
    return shorten(" ".join(brief(" · ".join(parts), row.attachments).split()), 80)


def flips_sentence(flips: Flips) -> str:
    this, other = (f"{each.model} on v{each.version} ({minute(each.date)})" for each in flips.sides)
    worse, better, undecided = flips.counts.values()
    said = f"{this} lost {counted(worse, 'row')} and won {better:,}, against {other}."
    return joined(said, f"Undecided replies could tip {undecided:,} more." if undecided else None)


def comparisons_table(result: Comparisons) -> TextTable:
    columns: Columns[Comparison] = {
        "Against": lambda each: each.b,
        "Metric": lambda each: each.metric,
        "Difference (95% interval)": lambda each: each.difference.as_points(),
        "Rows won": lambda each: f"{each.a_better:,} to {each.b_better:,}",
        "p": lambda each: f"{each.p:.3g}",
        "Holm's p": lambda each: None if each.adjusted_p is None else f"{each.adjusted_p:.3g}",
        "Finding": _finding,
    }
    return table_of(result.comparisons if result.comparisons[1:] else [], columns)


def comparison_headline(result: Comparisons) -> str:
    first = result.comparisons[0]
    said = joined(
        comparison_sentence(first, result.has_criteria, is_checked=not result.assume_judge),
        *distrust_sentences(result.distrusted, result.judged_by),
        assumption_sentence(result.assume_judge, result.judged_by),
        settling_sentence(first.settling),
    )
    for other, labels in result.lost_labels.items():
        said += (
            f" Unlike {other}, {first.a} gets no row right of: {listed(map(quoted, labels), 5)}."
        )
    if result.is_whole:
        return said
    return f"{said} A run is incomplete, so this is not the whole comparison: finish it first."


def comparison_sentence(
    each: Comparison, has_criteria: bool = False, is_checked: bool = True
) -> str:
    p = f"p {p_value(each.p)}"
    if each.adjusted_p is not None and each.adjusted_p != each.p:
        p = f"Holm's p {p_value(each.adjusted_p)}"
    figures = f"{each.difference.as_points()} on {counted(each.rows, 'row')}, {p}"
    on = "" if each.metric == ACCURACY else f" on {each.metric}"
    if each.is_corrected:
        figures += ", by corrected scores"
    if is_checked and each.settling and not each.settling.is_first:
        figures += "; p allows for looking again as people check"
    if each.unsettled:
        unknown = "are undecided or may be misread, or on prompts that were blocked"
        if has_criteria and each.settling:
            unknown = "people have not checked"
        return (
            f"{each.a} against {each.b}{on}: not known yet, {each.difference.as_points()} on "
            f"{counted(each.rows, 'row')}. It depends on replies that {unknown}."
        )
    if each.significant:
        return f"{each.a} is {_finding(each)} than {each.b}{on}: {figures}."
    reach = "These rows are too few to detect any difference."
    if each.is_corrected or each.difference.is_range:
        return f"{each.a} against {each.b}{on}: {_finding(each)}, {figures}."
    if each.detectable is not None:
        reach = f"These rows could have detected about {points(each.detectable)} or more."
    return f"{each.a} against {each.b}{on}: {_finding(each)}, {figures}. {reach}"


def _finding(each: Comparison) -> str:
    if each.trend:
        return "trend only"
    if each.unsettled:
        return "not known yet"
    if not each.significant:
        return "no significant difference observed"
    return "worse" if each.is_worse else "better"


def comparison_notes(result: Comparisons) -> Iterator[str]:
    for model in result.outdated:
        yield f"The latest attempt of {model} is incomplete, so this compares an earlier one."
    for model, rows in result.unanswered.items():
        yield f"{model} has no reply to {counted(rows, 'row')}, left out here."
    for model, endings in result.blocked.items():
        yield from blocked_notes(model, endings)
    verdicts = 0 if result.has_criteria else result.judged
    if judged := judge_sentence(verdicts, result.judged_by, result.judge_agreement):
        yield judged
    for model, count in result.open.items():
        replies = counted(count, "reply that is", "replies that are")
        yield f"{model} has {replies} undecided or possibly misread."
    if result.primary and len(result.comparisons) > result.corrected_for:
        yield f"The primary metric, {result.primary}, was declared before the run. The rest are trends."
    if result.by_stratum:
        yield (
            f"For a stratum, Holm's correction covers all {result.corrected_for} comparisons. "
            "The others are corrected as without the strata. Intervals are not adjusted."
        )
    elif result.corrected_for > 1:
        yield f"Holm's correction covers {result.corrected_for} comparisons. Intervals are not adjusted."


def power_sentence(question: PowerQuestion, found: PowerEstimate) -> str:
    if question.win_rate:
        unit, given = "judged pairs", "from a win rate of 50%"
    elif question.discordance is not None:
        unit = "rows that both models answer"
        given = f"if they differ on {question.discordance:.0%} of rows"
    else:
        unit, given = "rows for each model", f"from {question.baseline:.0%}"
    terms = f"{given} ({question.power:.0%} power, two-sided {question.alpha * 100:g}%)"
    if found.difference is None:
        return f"{found.rows:,} {unit} can detect no difference at all, {terms}."
    gap = points(abs(found.difference))
    if question.difference is None:
        return f"{found.rows:,} {unit} can detect about {gap} or more, {terms}."
    return f"Detecting {gap} takes about {found.rows:,} {unit}, {terms}."
