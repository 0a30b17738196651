"""What each test found, stored so that they make one report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from typing import Any

from sqlmodel import col, select

from keyvalidation.datasets.erased import refuse_erased_rows
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind, Contamination, Item, Row, State
from keyvalidation.tasks.current import load_task
from keyvalidation.tasks.record import NewDecision, add_decisions, begin_act
from keyvalidation.wording import counted

FEWEST_ROWS = 6  # with fewer, a paired test cannot reach significance
OVERLAP, ACROSS_SPLITS = "overlap", "dev against held-out"


@dataclass(frozen=True)
class Flag:
    id: str
    split: str
    why: str
    passage: str | None = None


@dataclass(frozen=True)
class Finding:
    """`subject` is the corpus or the model. `effect` is the drop, or the recital beyond the control."""

    test: str
    subject: str
    rows: int
    flagged: bool
    sentence: str
    flags: list[Flag]
    effect: Estimate | None = None
    p: float | None = None
    complete: bool = True
    leads: Sequence[Flag] = ()  # rows that share a passage, as two problems on one story do
    source: str | None = None  # which rows a model saw, or a hash of where the corpus is

    @classmethod
    def stored(cls, fields: Mapping[str, Any]) -> "Finding":
        parts: dict[str, Any] = {
            name: [Flag(**each) for each in fields[name]] for name in ("flags", "leads")
        }
        parts["effect"] = fields["effect"] and Estimate(**fields["effect"])
        return cls(**{**fields, **parts})


@dataclass(frozen=True)
class ContaminationResults:
    """Held-out rows are counted, and neither named nor shown."""

    findings: list[Finding]
    flagged: list[str]
    flagged_heldout: int
    heldout_tested: bool  # only a search of a corpus looks for them


def untested(rows: int) -> str:
    """A sentence on the rows whose replies could show nothing, if there are any."""
    why = "no usable reply: it failed, was cut off, was refused or is undecided."
    return f"{counted(rows, 'row has', 'rows have')} {why}" if rows else ""


def keep_finding(project: Project, dataset: FrozenVersion, finding: Finding) -> None:
    """An incomplete test does not replace a whole one, nor does one corpus replace another."""
    for split in {each.split for each in (*finding.flags, *finding.leads)}:
        refuse_erased_rows(project, dataset, split)  # their passages quote the rows
    with project.write_task(dataset.task) as session:
        subject = finding.subject
        for number in count(2):
            stored = session.get(Contamination, (dataset.digest, finding.test, finding.subject))
            if stored is None:
                break
            earlier = Finding.stored(stored.finding)
            if earlier.complete and not finding.complete:
                return
            is_same_result = (earlier.sentence, earlier.flags) == (finding.sentence, finding.flags)
            if earlier.source == finding.source or is_same_result:
                break
            finding = replace(finding, subject=f"{subject} ({number})")
        place = {"dataset": dataset.digest, "test": finding.test, "subject": finding.subject}
        session.merge(Contamination(**place, finding=asdict(finding)))


def stored_findings(project: Project, dataset: FrozenVersion) -> list[Finding]:
    query = select(Contamination.finding).where(Contamination.dataset == dataset.digest)
    with project.read() as session:
        found = session.exec(query.order_by(col(Contamination.test), col(Contamination.subject)))
        return [Finding.stored(each) for each in found]


def read_results(project: Project, dataset: FrozenVersion) -> ContaminationResults:
    findings = stored_findings(project, dataset)
    splits = {flag.id: flag.split for each in findings for flag in each.flags}
    shown = [replace(one, flags=_of_dev(one.flags), leads=_of_dev(one.leads)) for one in findings]
    dev = sorted(name for name, split in splits.items() if split == DEV)
    has_both = not dataset.dev_only and all(dataset.manifest["rows"].values())
    is_searched = any(each.test == OVERLAP and each.subject != ACROSS_SPLITS for each in findings)
    return ContaminationResults(shown, dev, len(splits) - len(dev), has_both and is_searched)


def _of_dev(flags: Sequence[Flag]) -> list[Flag]:
    return [each for each in flags if each.split == DEV]


def leave_out(project: Project, dataset: FrozenVersion, dry_run: bool = False) -> int:
    """Drop the flagged rows from the task, and so from its next version."""
    findings = stored_findings(project, dataset)
    tests = {flag.id: each.test for each in findings for flag in each.flags}
    with project.write_task(dataset.task) as session:
        task = load_task(session, dataset.task)
        own = select(Item.name, Item.id).join(Row).where(Row.task_id == task.id)
        decisions = [
            NewDecision(item, None, f"Flagged for contamination in v{dataset.version}: {test}.")
            for name, item in session.exec(own.where(Row.state != State.DROPPED)).all()
            if (test := tests.get(name))
        ]
        if decisions and not dry_run:
            act = begin_act(session, task.id, ActKind.BULK)
            add_decisions(session, task, act, decisions, "contamination")
    return len(decisions)
