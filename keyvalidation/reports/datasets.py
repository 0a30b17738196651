"""Gates, frozen versions and what is done with them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from keyvalidation.datasets.criteria import own_judge
from keyvalidation.datasets.diff import Diff, describe_changes
from keyvalidation.datasets.freeze import FreezeResult
from keyvalidation.datasets.gates import Gate
from keyvalidation.datasets.schema import Manifest
from keyvalidation.projects.new_version import NewVersion
from keyvalidation.reports.blocks import Block, Surface, TextTable, When, joined, to_row
from keyvalidation.reports.output import JsonObject, Output
from keyvalidation.reports.terminal_advice import REVISE_THE_GUIDELINE
from keyvalidation.reports.traffic import left_apart
from keyvalidation.store.tables import HeldoutUse
from keyvalidation.tasks.ledger import described
from keyvalidation.wording import counted, listed, marked, moment, quoted

MATCH_THE_ANSWERS = "Match them on the Adjudicate page."
_NEARLY_ALL, _ENOUGH_TO_TELL = 0.9, 10  # a share of the rows, and a number of them
_ON_UNDECIDED = "Review them, or vote with a judge if the rules could not tell. A vote says why."
_GATE_FIXES = {
    "actions": "Correct the names among the form's actions.",
    "agreement": REVISE_THE_GUIDELINE,
    "strata": "Finish their open rows, or sample more.",
    "settled": "Label, adjudicate or review them.",
    "vote": "Run the vote.",
    "judge": "Ask it again, or choose another.",
}
_CHANGES_SHOWN, _FAULTS_NAMED = 200, 3


class GateJson(Output):
    name: str
    state: str
    detail: str
    fix: str | None
    reason: str | None
    trivial: dict[str, int] | None


class FreezeJson(Output):
    path: Path
    version: int
    dev: int
    heldout: int
    digest: str
    changed: bool
    gates: list[GateJson]
    labels_without_rows: list[str]


def usual_judge_sentence(manifest: Manifest, default: str | None) -> str | None:
    """Say who judges a run that names nobody."""
    if (judge := own_judge(manifest)) and not judge["recorded"]:
        return f"The judge is {marked(judge['name'], judge['simulated'])}, as it was at the freeze."
    if default:
        return f"{default}, the project's default judge, takes any reply that needs one."
    return (
        "This version has no judge that can be asked. Name one." if "judges" in manifest else None
    )


def gate_fix(gate: Gate, surface: Surface) -> str | None:
    if gate.state != "failed" and not gate.left_out:
        return None
    if gate.is_empty:
        return "Draw a sample." if gate.name == "strata" else "Have the rows labelled."
    name = gate.name.partition(":")[0]
    if gate.needs_people:
        return MATCH_THE_ANSWERS if name == "agreement" else _ON_UNDECIDED
    if name in _GATE_FIXES:
        return _GATE_FIXES[name]
    faults = [f"{name}: {fault}" for name, fault in gate.faults.items()][:_FAULTS_NAMED]
    if (more := len(gate.faults) - _FAULTS_NAMED) > 0:
        faults.append(f"and {counted(more, 'more row')}")
    if gate.held_out_faults:
        listing = (
            ", which `rows --state unsound --heldout` lists" if surface == Surface.TERMINAL else ""
        )
        faults.append(f"{counted(gate.held_out_faults, 'held-out row')}{listing}")
    how = "with `resolve --from`" if surface == Surface.TERMINAL else "on each row's own page"
    return f"{'; '.join(faults)}. Correct their keys, or drop them, {how}."


def gates_json(gates: Iterable[Gate]) -> list[GateJson]:
    return [GateJson.of(each, fix=gate_fix(each, Surface.TERMINAL)) for each in gates]


def failed_gates(gates: Iterable[Gate], surface: Surface) -> Iterator[str]:
    failed = [gate for gate in gates if gate.state == "failed"]
    yield from (f"  {gate.name}: {gate.detail} {gate_fix(gate, surface)}" for gate in failed)
    how = "tick “Waive” beside each, and give a reason."
    if surface == Surface.TERMINAL:
        how = " ".join(f"--waive {gate.name}" for gate in failed) + " --reason TEXT"
    yield f"To go on regardless, and say so in the dataset: {how}"


def gates_table(gates: Iterable[Gate]) -> TextTable:
    return TextTable(
        ["Gate", "State", "Finding"], [[each.name, each.state, each.detail] for each in gates]
    )


def freeze_sentence(made: FreezeResult) -> str:
    opening = "Froze" if made.changed else "No row has changed since"
    rows = f"{made.dev:,} dev and {made.heldout:,} held-out rows"
    said = f"{opening} version {made.version}: {rows} in {made.path}"
    if made.unmet_share is None:
        return said
    why = "because a group stays together, and text that any task has frozen keeps its side"
    return f"{said}\nThe held-out share is not {made.unmet_share:.0%}, {why}."


def missing_labels_warning(labels: Sequence[str]) -> str | None:
    if not labels:
        return None
    named = f"{'labels' if labels[1:] else 'label'} {listed(map(quoted, labels), 12)}"
    them = "them" if labels[1:] else "it"
    return f"No dev row has the {named}, so no score can show a model missing {them}."


def version_warnings(version: NewVersion, surface: Surface = Surface.TERMINAL) -> list[str]:
    problem = version.problem and f"Stored replies were not carried over: {version.problem}"
    missing = missing_labels_warning(version.made.labels_without_rows)
    weak = _weak_checks(version.made.gates, surface)
    lost = version.made.incomplete and (
        "The import left out an image, a recording or another part of "
        f"{counted(version.made.incomplete, 'row')}. The card and the board say so."
    )
    return list(
        filter(
            None,
            [
                missing,
                _constant_warning(version.made),
                lost or None,
                *weak,
                *left_apart(version.made.grouped),
                problem,
            ],
        )
    )


def _constant_warning(made: FreezeResult) -> str | None:
    passed = max(((each.trivial or {}).get("constant", 0) for each in made.gates), default=0)
    rows = made.dev + made.heldout
    if rows < _ENOUGH_TO_TELL or passed < _NEARLY_ALL * rows:
        return None
    return (
        f"One constant answer passes {min(passed, rows):,} of the {rows:,} rows, so a high score here "
        "shows little. Add rows that have other keys."
    )


def _weak_checks(gates: Iterable[Gate], surface: Surface) -> Iterator[str]:
    for gate in gates:
        passed = [rows for name, rows in (gate.trivial or {}).items() if name != "constant"]
        if gate.left_out or any(passed):
            listing = "`rows --state unsound` lists them." if surface == Surface.TERMINAL else None
            yield joined(gate.detail, gate_fix(gate, surface), listing)


def carried_sentence(version: NewVersion) -> str | None:
    if not (runs := version.carried):
        return None
    if version.is_judged_otherwise:
        return (
            "The judge, the criteria or the guideline have changed, so the judge's verdicts were not "
            f"carried over. Run again: {listed(marked(one.model, one.simulated) for one in runs)}. "
            "A model's stored replies are not paid for twice."
        )
    total = sum(each.carried for each in runs)
    said = (
        f"Carried over {counted(total, 'stored reply', 'stored replies')}, scored on the new keys."
    )
    if not total:
        said = "No stored reply could be carried over: every row's prompt has changed since the last run."
    left = [f"{marked(each.model, each.simulated)} {each.to_ask:,}" for each in runs if each.to_ask]
    return f"{said} Left to ask: {listed(left, 20) or 'nothing'}."


def diff_blocks(found: Diff) -> Iterator[Block]:
    rows = [
        [to_row(each.id), listed(each.fields), each.old_key, each.new_key, each.reason]
        for each in sorted(found.rows, key=lambda each: "key" not in each.fields)
        if each.fields != ["weight"]
    ]
    yield f"From v{found.old} to v{found.new}. {describe_changes(found.counts)}"
    yield TextTable(["Row", "Change", "Old key", "New key", "Reason"], rows[:_CHANGES_SHOWN])
    if len(rows) > _CHANGES_SHOWN:
        yield f"And {len(rows) - _CHANGES_SHOWN:,} more, which the `diff` command's JSON lists."


def use_json(use: HeldoutUse) -> JsonObject:
    """Its fields are the ledger's columns, in their order."""
    when, what = moment(use.created_at), described(use)
    return {
        "when": when,
        "who": use.who,
        "version": use.version,
        "what": what,
        "reason": use.reason,
    }


def ledger_table(entries: Iterable[HeldoutUse]) -> TextTable:
    uses = map(use_json, entries)
    rows = [list((each | {"when": When(str(each["when"]))}).values()) for each in uses]
    header = ["When", "Who", "Version", "What", "Reason"]
    return TextTable(header, rows, if_empty="Nobody has used the held-out rows.")
