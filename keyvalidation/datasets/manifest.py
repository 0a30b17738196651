"""What a manifest says about how its rows came to be."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import cast

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.datasets.attached import (
    count_attached,
    count_databases,
    count_in_both,
    count_incomplete,
)
from keyvalidation.datasets.counts import count_rows
from keyvalidation.datasets.evidence import Pseudonyms, why_absent, why_left_out, without_folders
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.datasets.schema import (
    Detectable,
    ExcludedLabels,
    LabelCounts,
    LeftOut,
    Provenance,
    RoundAgreement,
    Sampling,
    VoterUsed,
)
from keyvalidation.intake.strata import Census, latest_sample
from keyvalidation.labeling.agreement.rounds import AgreementReport
from keyvalidation.labeling.rounds import list_rounds, round_result
from keyvalidation.splits import DEV
from keyvalidation.stats.power import (
    USUAL_BASELINE,
    USUAL_DISCORDANCE,
    detectable_paired,
    detectable_unpaired,
)
from keyvalidation.store.tables import BRIDGE, Exclusion, Label, Person, Role, Row, Source, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import STANDS, counted_rows, row_ids
from keyvalidation.validation.voters import all_voters


def provenance(
    session: Session,
    task: CurrentTask,
    splits: Mapping[str, Sequence[FrozenRow]],
    census: Census,
    agreement: AgreementReport,
    names: Pseudonyms,
) -> Provenance:
    rows = [row for each in splits.values() for row in each]
    sample = latest_sample(session, task.id)
    assert sample, "rows come from a sample"
    sources = select(Source).where(Source.task_id == task.id, col(Source.undone_at).is_(None))
    sampling: Sampling = {"by": sample.strata["by"], "seed": sample.seed, "sampled": sample.size}
    if sample.strata.get("by_traffic"):
        sampling["draw"] = "traffic"
    sizes = {split: Counter(row.stratum for row in each) for split, each in splits.items()}
    found: Provenance = {
        "task": task.name,
        "kind": task.kind.name,
        "rows": {split: len(each) for split, each in splits.items()},
        "detectable": {split: _detectable(each) for split, each in splits.items()},
        "sources": [
            {"name": names.within(each.name), "records": each.records, "credit": each.credit}
            for each in session.exec(sources.order_by(col(Source.id)))
        ],
        "sampling": sampling,
        "redacted": bool(task.record.redaction),
        "strata": {
            name: {"traffic": traffic, **{split: sizes[split][name] for split in splits}}
            for name, traffic in sorted(census.traffic.items())
        },
        "guideline": {
            "version": task.guideline.version,
            "labels": task.guideline.labels,
            "text": task.guideline.text,
        },
        "labels": _labels(session, task, rows, names),
        "agreement": [
            cast(RoundAgreement, {"round": each.round, **(each.result or round_result(agreement))})
            for each in (() if task.criteria else list_rounds(session, task))  # see their gates
        ],
        "voters": [cast(VoterUsed, asdict(voter)) for voter in all_voters(task)],
        "outcomes": dict(Counter(row.evidence["outcome"] for row in rows)),
        "left_out": _left_out(session, task, rows, names),
    }
    for voter in found["voters"]:
        voter["name"], voter["id"] = without_folders(voter["name"]), without_folders(voter["id"])
    if any("attachments" in row.item for row in rows):
        found["attachments"] = {split: count_attached(each) for split, each in splits.items()}
        found["in_both_splits"] = count_in_both(splits)
    if any("database" in row.item for row in rows):
        found["databases"] = {split: count_databases(each) for split, each in splits.items()}
    if any((lost := {split: count_incomplete(each) for split, each in splits.items()}).values()):
        found["incomplete"] = lost
    if task.form:
        found["form"] = task.form.as_json()
    if task.record.language != "en":
        found["prompts"] = task.record.language
    findings = (each for row in rows for each in row.evidence.get("findings", {}).values())
    if decided := sum(each["decided"] for each in findings):
        found["labels"]["findings_decided"] = decided
    maintainers = session.exec(select(Person.id).where(Person.role == Role.MAINTAINER))
    labelled = {label["annotator"] for row in rows for label in row.evidence["labels"]}
    if count := sum(names.by_id.get(each) in labelled for each in maintainers):
        found["labels"]["maintainers"] = count
    return found


def _detectable(rows: Sequence[FrozenRow]) -> Detectable:
    """The smallest differences that 80% power reaches, if each group counts once."""
    groups = len({row.group for row in rows})
    paired = detectable_paired(groups, USUAL_DISCORDANCE)
    unpaired = detectable_unpaired(groups, USUAL_BASELINE)
    return {
        "groups": groups,
        # Two models cannot be further apart than the share of rows on which they differ.
        "paired": round(paired, 4) if paired and paired <= USUAL_DISCORDANCE else None,
        "unpaired": unpaired and round(unpaired, 4),
    }


def _labels(
    session: Session, task: CurrentTask, rows: Sequence[FrozenRow], names: Pseudonyms
) -> LabelCounts:
    labels = [label for row in rows for label in row.evidence["labels"]]
    resolutions = filter(None, (row.evidence["resolution"] for row in rows))
    excluded: list[ExcludedLabels] = []
    for each in session.exec(select(Exclusion).where(Exclusion.task_id == task.id)).all():
        theirs = select(func.count(col(Label.item_id).distinct())).where(
            Label.task_id == task.id, Label.person_id == each.person_id, STANDS
        )
        excluded.append({"rows": session.exec(theirs).one(), "reason": names.within(each.reason)})
    return {
        "asked_per_row": task.record.annotators,
        "annotators": len({label["annotator"] for label in labels}),
        "by_source": dict(Counter(label["source"] for label in labels)),
        "imported_keys": sum(row.evidence["imported_key"] is not None for row in rows),
        "resolved": dict(Counter(made["method"] for made in resolutions)),
        "excluded": excluded,
    }


def _left_out(
    session: Session, task: CurrentTask, rows: Sequence[FrozenRow], names: Pseudonyms
) -> LeftOut:
    counts = count_rows(session, task)
    drops = list(counted_rows(session, task, Row.state == State.DROPPED))
    bridging = len(row_ids(session, task, Row.group == BRIDGE, Row.state != State.DROPPED))
    found: LeftOut = {
        "open": counts.sampled - counts.dropped - bridging - len(rows),
        "bridging": bridging,
        "dropped": len(drops),
        "dropped_unreviewed": sum(
            each.resolution.method == "bulk" for each in drops if each.resolution
        ),
        "reasons": dict(Counter(why_left_out(each, names) for each in drops)),
    }
    if removed := why_absent(session, task, DEV, {row.id for row in rows}, names):
        found["removed"] = removed
    return found
