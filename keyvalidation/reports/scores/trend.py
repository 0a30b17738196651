"""Scores over time."""

from collections.abc import Callable, Iterator

from keyvalidation.analysis.trend import Trend, TrendRun, TrendStep
from keyvalidation.reports.blocks import Columns, Link, TextTable, When, joined, table_of, to_rows
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.reports.scores.board_sentences import RANGE_NOTE
from keyvalidation.reports.scores.checks import assumption_sentence
from keyvalidation.wording import counted, dollars, listed, minute, p_value, quoted


def trend_json(trend: Trend) -> JsonObject:
    unprinted = "is_same_model is_drop may_be_drop"
    runs = [json_of(each, step=each.step and json_of(each.step, unprinted)) for each in trend.runs]
    return json_of(trend, "has_criteria", runs=runs, sentence=trend_sentence(trend))


def latest_regression(trend: Trend) -> TrendRun | None:
    """Return the last run that fell, may have fallen or lost a label, and has not been run since.

    The newest run also counts against its own model under another name, since people name each build anew.
    """
    asked = [each for each in trend.runs if not each.carried]
    newest = {each.model: each for each in asked}.values()
    fallen = [
        run
        for run in reversed(asked)
        if run in newest and (step := run.step) and (step.is_same_model or run is asked[-1])
        if step.may_be_drop or step.lost_labels
    ]
    return max(fallen, key=lambda run: bool(run.step and run.step.is_drop), default=None)


def trend_sentence(trend: Trend) -> str:
    if not trend.versions:
        return "No model has been scored on a whole dev split yet."
    if not trend.rows:
        return "The scored versions share no dev row. Start from a later version."
    basis = f"{counted(len(trend.runs), 'run')} on {counted(trend.rows, 'dev row')}"
    versions = listed(f"v{each}" for each in trend.versions)
    basis += f" that {versions} share." if trend.versions[1:] else "."
    if not (run := latest_regression(trend)) or not (step := run.step):
        steps = [each.step for each in trend.runs if each.step and not each.carried]
        said = "No model's latest run is significantly below its run before."
        return f"{basis} {said if steps else 'No model has been run twice.'}"
    against = "its run before" if step.is_same_model else step.model
    figures = f"{step.difference.as_points()}, p {p_value(step.p)}."
    if step.is_drop:
        said = f"{run.shown} fell against {against}: {figures}"
    elif step.may_be_drop:
        said = (
            f"{run.shown} may have fallen against {against}: {step.difference.as_points()}. "
            "That is not known until its replies are decided."
        )
    else:
        said = f"{run.shown} moved, not significantly, against {against}: {figures}"
    lost = f"It now gets no row right of: {listed(map(quoted, step.lost_labels), 5)}."
    return joined(said, lost if step.lost_labels else None, basis)


def to_flips(value: object, trend: Trend, run: TrendRun, way: str = "worse") -> object:
    """Link a value to the rows that flipped this way since the run before."""
    if not (run.step and value):
        return value
    versions = ",".join(map(str, trend.versions))
    asked = {"attempt": run.attempt, "before": run.step.attempt, "versions": versions}
    return Link(value, "compare", {**asked, "show": way})


def to_cause(trend: Trend, run: TrendRun) -> object:
    """Link to the rows that a run lost or, if it lost none, to all of its rows."""
    if run.step and run.step.worse:
        return to_flips(run.shown, trend, run)
    return to_rows(run.shown, version=run.version, attempt=run.attempt)


def _change(run: TrendRun) -> str | None:
    if not (step := run.step):
        return None
    finding = "not known yet" if step.unsettled else "within noise"
    if step.significant:
        finding = "worse" if step.is_drop else "better"
    return f"{finding}: {step.difference.as_points()}"


def _date(run: TrendRun) -> object:
    if run.replies_from and not run.carried:
        return f"{minute(run.date)}, with replies of {minute(run.replies_from)}"
    return When(run.date)


def trend_table(trend: Trend) -> TextTable:
    def rows(way: str, count: Callable[[TrendStep], int]) -> Callable[[TrendRun], object]:
        return lambda each: to_flips(each.step and count(each.step), trend, each, way)

    columns: Columns[TrendRun] = {
        "Date": _date,
        "Model": lambda each: each.shown,
        "Version": lambda each: f"v{each.version}" + (", carried over" if each.carried else ""),
        "Accuracy": lambda each: to_rows(
            each.accuracy.as_percent(), version=each.version, attempt=each.attempt
        ),
        "Against": lambda each: (
            each.step and ("its run before" if each.step.is_same_model else each.step.model)
        ),
        "Change": _change,
        "Rows lost": rows("worse", lambda step: step.worse),
        "Rows won": rows("better", lambda step: step.better),
    }
    if any(each.step and each.step.open_rows for each in trend.runs):
        columns["Rows undecided"] = rows("undecided", lambda step: step.open_rows)
    columns |= {
        "Cost": lambda each: dollars(each.cost),
        "Latency": lambda each: None if each.seconds is None else f"{each.seconds:.2f} s",
    }
    return table_of(reversed(trend.runs), columns)


def trend_notes(trend: Trend) -> Iterator[str]:
    if trend.left_out:
        yield f"Left out, for lack of a reply to some shared row: {listed(trend.left_out)}."
    if trend.judged_otherwise:
        yield (
            "Left out, because their judge, criteria or guideline differ from the latest run's: "
            f"{listed(trend.judged_otherwise)}."
        )
    assuming = dict.fromkeys(each.shown for each in trend.runs if each.assumes_judge)
    yield from filter(None, [assumption_sentence(list(assuming))])
    if any(each.accuracy.is_range for each in trend.runs):
        yield RANGE_NOTE
    if trend.runs and trend.versions[1:] and not trend.has_criteria:
        yield f"Every run is scored by the keys of v{trend.versions[-1]}, so a corrected key is no change."
    if trend.runs:
        yield (
            "Times are UTC, cost is of one pass, and latency is the median reply's. "
            "No p-value is adjusted for the number of runs."
        )
