"""Comparing two judges, and mending one."""

from collections.abc import Iterator

from keyvalidation.content.display import attachments_in, brief, plain_text
from keyvalidation.judges.comparison import ComparedJudge, JudgeComparison
from keyvalidation.judges.improving import ROUNDS, Improvement
from keyvalidation.judges.trying import Tried
from keyvalidation.judges.tuning import Mistake, TuningSheet
from keyvalidation.reports.blocks import Block, Columns, TextTable, joined, table_of
from keyvalidation.reports.output import JsonObject, json_of, json_of_each
from keyvalidation.reports.scores.judge_cards import errors_json
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import counted, dollars, marked, p_value

_UNCHANGED = Estimate(0.0, 0.0, 0.0, "no new version was tried")
_OUTCOMES = {
    "kept": "{judge} has improved, and version {version} is now its current one.",
    "not better": "No gain was shown, so {judge} stays at version {version}.",
    "no draft": "No draft did better on the tuning rows, so {judge} stays at version {version}, "
    "and no try at the measuring rows was used.",
    "no mistakes": "{judge} makes no mistake on the tuning rows, so there is nothing to learn from.",
    "incomplete": "Calls failed, were stopped or met the cost cap, so {judge} stays at version "
    "{version}. Asking again goes on from the stored replies.",
}


def comparison_json(found: JudgeComparison) -> JsonObject:
    judges = [json_of(each, without="errors") | errors_json(each.errors) for each in found.judges]
    return json_of(
        found,
        judges=judges,
        better=found.better and found.better.reference,
        sentence=comparison_sentence(found),
        notes=list(comparison_notes(found)),
    )


def comparison_sentence(found: JudgeComparison) -> str:
    first, second = map(found.shown, found.judges)
    if found.difference.value is None:
        return f"{first} and {second} cannot be compared: {found.difference.reason}."
    said = f"There is no proof that either of {first} and {second} is better."
    if not found.is_complete:
        said = f"Too many calls failed to say whether {first} or {second} is better."
    elif leader := found.leader:
        ahead, behind = (first, second) if leader is found.judges[0] else (second, first)
        said = f"{ahead} is better than {behind}."
        if not found.better:
            said = f"{ahead} is ahead of {behind}, but does not beat guessing."
    measure = "balanced accuracy" if found.balanced else "accuracy"
    return (
        f"{said} On {counted(found.rows, 'row')}, the {measure} of {first} less that of {second} is "
        f"{found.difference.as_points()}, p {p_value(found.p)}."
    )


def comparison_notes(found: JudgeComparison) -> Iterator[str]:
    if found.tries:
        yield (
            f"This is try {found.tries} at the measuring rows, so a gain needs p of "
            f"{found.p_needed:.2g} or less."
        )
    if found.tuned_rows:
        yield f"{counted(found.tuned_rows, 'row was', 'rows were')} used for tuning, and left out."
    if found.failed:
        yield f"{counted(found.failed, 'row is', 'rows are')} left out, since a call failed."
    if found.opened:
        yield (
            "Mistakes on the measuring rows have been opened from the card. Instructions that were "
            "written to fit them would look better here than they are, so confirm on held-out rows."
        )
    if found.corrected_labels:
        yield (
            f"{counted(found.corrected_labels, 'label on these rows was', 'labels on these rows were')} "
            "corrected, which flatters any judge that prompted the correction."
        )
    for each in (each for each in found.judges if not each.up_to_date):
        yield f"{found.shown(each)} was asked before the question, the guideline or an example changed."


def comparison_table(found: JudgeComparison) -> TextTable:
    columns: Columns[ComparedJudge] = {
        "Judge": found.shown,
        "Faults caught": lambda one: (
            one.errors and f"{one.errors.caught:,} of {one.errors.faults:,}"
        ),
        "False alarms": lambda one: one.errors and f"{one.errors.alarms:,} of {one.errors.sound:,}",
        "Right": lambda one: f"{one.right:,} of {found.rows:,}",
        "Only it is right": lambda one: one.only_right,
        "Beats guessing": lambda one: "yes" if one.beats_guessing else "no",
    }
    if not found.judges[0].errors:
        del columns["Faults caught"], columns["False alarms"]
    return table_of(found.judges if found.rows else (), columns)


def comparison_blocks(found: JudgeComparison) -> list[Block]:
    return [comparison_sentence(found), comparison_table(found), *comparison_notes(found)]


def tried_json(tried: Tried) -> JsonObject:
    progress = tried.progress
    spending = {"calls": progress.calls, "spent": progress.spent, "complete": not progress.failed}
    return (
        comparison_json(tried.comparison)
        | {"version": tried.comparison.judges[0].version}
        | spending
    )


def improvement_json(found: Improvement) -> JsonObject:
    compared = found.comparison
    return json_of(
        found,
        without="progress",
        kept=found.outcome == "kept",
        difference=compared.difference if compared else _UNCHANGED,
        p=compared.p if compared else 1.0,
        comparison=compared and comparison_json(compared),
        calls=found.progress.calls,
        spent=found.progress.spent,
        sentence=improvement_sentence(found),
    )


def improvement_sentence(found: Improvement) -> str:
    judge = marked(found.judge, found.simulated)
    return _OUTCOMES[found.outcome].format(judge=judge, version=found.version)


def improvement_blocks(found: Improvement) -> list[Block]:
    return [
        improvement_sentence(found),
        *(comparison_blocks(found.comparison) if found.comparison else ()),
        found.instructions and f"The instructions that were tried:\n{found.instructions}",
    ]


def improvement_warnings(found: Improvement) -> list[str]:
    said = sweep_warnings(found.progress)
    if found.unusable:
        proposals = counted(found.unusable, "proposal was", "proposals were")
        said.append(f"{proposals} unreadable or quoted a row, and not used.")
    if found.cap is None:
        said.append(f"A model has no known price, so only the {ROUNDS} rounds limited the cost.")
    elif found.progress.is_capped:
        said.append(f"The cost cap was {dollars(found.cap)}.")
    return said


def sheet_json(sheet: TuningSheet) -> JsonObject:
    mistakes = json_of_each(sheet.mistakes, without="marks panels")
    for fields, each in zip(mistakes, sheet.mistakes, strict=True):
        fields["texts"] = {panel.title: panel.text for panel in each.panels}
    return json_of(sheet, without="labels takes_one_label", mistakes=mistakes)


def sheet_sentence(sheet: TuningSheet) -> str:
    return (
        f"Version {sheet.version} of {marked(sheet.judge, sheet.simulated)} differs from people on "
        f"{len(sheet.mistakes):,} of {counted(sheet.tuning_rows, 'tuning row')}. "
        f"{counted(sheet.measuring_rows, 'other row is', 'other rows are')} kept for measuring."
    )


def mistake_sentence(mistake: Mistake) -> str:
    sort = {True: "A missed fault.", False: "A false alarm.", None: None}[mistake.is_missed_fault]
    said = f"The judge said {mistake.judge}" if mistake.judge else "Its verdict was unreadable"
    return joined(sort if mistake.judge else None, f"{said}, and people said {mistake.people}.")


def sheet_blocks(sheet: TuningSheet) -> Iterator[Block]:
    for each in sheet.mistakes:
        yield f"{each.item}: {mistake_sentence(each)}"
        yield from (
            f"[{one.title}]\n{brief(plain_text(one), attachments_in(one))}" for one in each.panels
        )
        yield f"[The judge's reason]\n{each.reason}"
        yield "\n".join(["[What people added]", *(each.remarks or ["Nothing."]), ""])
    rows = [
        [
            one.version,
            "yes" if one.is_current else None,
            one.tried,
            ", ".join(one.examples),
            one.instructions,
        ]
        for one in sheet.versions
    ]
    yield TextTable(["Version", "Current", "Try", "Examples", "Instructions"], rows)
    yield sheet_sentence(sheet)
