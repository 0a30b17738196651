"""Freezing the accepted rows into the next version: a whole version, or none."""

import json
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Update, text, update
from sqlmodel import Session

from keyvalidation.datasets.attached import files_named_in, write_attached
from keyvalidation.datasets.card import write_card
from keyvalidation.datasets.check_gate import CheckedRow
from keyvalidation.datasets.criteria import judge_terms, own_judge
from keyvalidation.datasets.diff import changes, count_changes
from keyvalidation.datasets.evidence import Pseudonyms, frozen_rows
from keyvalidation.datasets.folder import (
    CARD,
    CRITERIA_FORMAT,
    DATA_FILES,
    FORM_FORMAT,
    FORMAT,
    MANIFEST,
    PLAIN_FORMAT,
    json_lines,
    manifest_bytes,
    sealed,
)
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.datasets.gates import (
    GATES,
    Gate,
    accepted_rows,
    check_gates,
)
from keyvalidation.datasets.judges import add_examples, chosen_judge, frozen_judge, measured_judges
from keyvalidation.datasets.manifest import provenance
from keyvalidation.datasets.schema import GateState, Manifest, Parent
from keyvalidation.datasets.sides import (
    FreezeRequest,
    assign_splits,
    group_for_freezing,
    labels_in,
    share_to_hold_out,
)
from keyvalidation.datasets.split import RowToSplit
from keyvalidation.datasets.versions import (
    open_version,
    packed,
    store_version,
    stored_files,
    stored_manifests,
    version_folder,
)
from keyvalidation.errors import AnswerkeyError, Refused, require_known
from keyvalidation.files import staged, write_files
from keyvalidation.hashing import digest, sha256
from keyvalidation.intake.groups import GroupCounts
from keyvalidation.intake.strata import Census, latest_sample
from keyvalidation.intake.weights import task_weights
from keyvalidation.labeling.agreement.rounds import round_agreement
from keyvalidation.splits import DEV, HELDOUT, SPLITS
from keyvalidation.store.attachments import attach_to_version
from keyvalidation.store.database import batches, expect_bulk
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, Version
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.revisions import (
    TaskRevision,
    again_if_changed,
    require_revision,
    revise_task,
    task_revision,
)
from keyvalidation.validation.tally import counted_snapshot


@dataclass(frozen=True)
class FreezeResult:
    path: Path
    version: int
    dev: int
    heldout: int
    digest: str
    changed: bool  # otherwise the rows are those of the latest version, and none was made
    gates: list[Gate]
    unmet_share: float | None = (
        None  # the share asked for, where groups and earlier sides prevent it
    )
    labels_without_rows: Sequence[str] = ()  # among the dev rows, so no score can show them
    grouped: GroupCounts | None = None
    incomplete: int = 0  # rows whose import left a part out


@dataclass(frozen=True)
class _Draft:
    task: str
    revision: TaskRevision
    began: float
    latest: Manifest | None
    changed: bool
    manifest: Manifest
    files: dict[str, bytes]
    gates: list[Gate]
    sides: dict[int, str]  # by item, of the rows that had none
    labels_without_rows: list[str]
    share: float


def freeze(
    project: Project,
    task_name: str,
    request: FreezeRequest,
    progress: Callable[[int], None] | None = None,
) -> FreezeResult:
    _validate(request)
    with project.read() as session:
        task = load_task(session, task_name)
    share = share_to_hold_out(task, request.heldout)
    with project.database.alone(f"freeze {task.id}", lambda: progress(0) if progress else None):
        grouped = again_if_changed(lambda: group_for_freezing(project, task_name, request.waive))
        draft = again_if_changed(
            lambda: _store(project, _draft(project, task_name, request, progress))
        )
    manifest, changed = draft.manifest, draft.changed
    if not changed:
        manifest = open_version(project, task_name).manifest
    number, rows = manifest["version"], manifest["rows"]
    path = version_folder(project, task_name, number)
    rounding = max(0.05, 1 / (rows[DEV] + rows[HELDOUT]))
    unmet = share if abs(_share_held_out(manifest) - share) > rounding else None
    return FreezeResult(
        path,
        number,
        rows[DEV],
        rows[HELDOUT],
        manifest["digest"],
        changed,
        draft.gates,
        unmet,
        draft.labels_without_rows,
        grouped,
        sum(manifest.get("incomplete", {}).values()),
    )


def _draft(
    project: Project, task_name: str, request: FreezeRequest, progress: Callable[[int], None] | None
) -> _Draft:
    """All the long work, on a snapshot and with no lock."""
    with counted_snapshot(project, task_name) as session:
        task, began = load_task(session, task_name), time.time()
        of_questions = (
            [f"agreement:{each.name}" for each in task.form.measured] if task.form else []
        )
        for name in request.waive:
            require_known("waive", name, [*GATES, *of_questions])
        latest = next(reversed(stored_manifests(session, task)), None)
        canary, judge = latest["canary"] if latest else None, project.settings.judge
        manifest, splits, gates, sides = _build(session, task, request, canary, judge, progress)
        files = {DATA_FILES[split]: json_lines(map(vars, rows)) for split, rows in splits.items()}
        changed = not latest or any(latest["files"][name] != sha256(files[name]) for name in files)
        changed = changed or _judging(latest or manifest) != _judging(manifest)
        if changed:
            earlier = stored_files(project, session, task, latest["version"]) if latest else {}
            parent = _as_parent(latest, earlier, splits) if latest else None
            if latest:  # its rows keep their sides, whatever share is asked for now
                manifest["split"]["heldout"] = round(_share_held_out(manifest), 3)
            manifest = _complete(manifest, files, parent)
        in_dev = {
            label for key in {row.key for row in splits[DEV]} for label in labels_in(task, key)
        }
        absent = [
            each for each in task.scheme.labels if each not in in_dev and not task.kind.preferences
        ]
        return _Draft(
            task_name,
            task_revision(session, task),
            began,
            latest,
            changed,
            manifest,
            files,
            gates,
            sides,
            absent,
            share_to_hold_out(task, request.heldout),
        )


def _judging(manifest: Manifest) -> list[object]:
    """A changed judge is a changed scorer, even on the same rows."""
    return [judge_terms(manifest), manifest.get("judge"), manifest.get("judges")]


def _store(project: Project, draft: _Draft) -> _Draft:
    """The folder is written first, and takes its name only after the commit."""
    manifest, name = draft.manifest, draft.task
    folder = version_folder(project, name, manifest["version"])
    attached = files_named_in(draft.files) if draft.changed else {}
    with ExitStack() as after_commit:
        if draft.changed:
            _clear_the_way(folder)
            written = after_commit.enter_context(staged(folder, unless_there=True))
            write_files(written, draft.files)
            with project.read() as session:
                write_attached(session, written, attached)
        files = packed(draft.files) if draft.changed else {}
        marking = list(_marking_sides(draft.sides))
        with project.write(shared_task_lock(name)) as session:
            task = load_task(session, name)
            require_revision(session, task, draft.revision)
            if draft.changed:
                expect_bulk(connection := session.connection())
                for statement in marking:
                    connection.execute(statement)
                store_version(session, task, manifest, files)
                attach_to_version(session, task.id, manifest["version"], set(attached.values()))
                revise_task(task)
                task.record.heldout = draft.share
                if (judge := own_judge(manifest)) and judge["errors"]["beats_guessing"]:
                    task.record.judge = judge["name"]  # so that only a person changes the scorer
                for gate in (each for each in draft.gates if each.state == "waived"):
                    add_history(session, name, "waived", f"the {gate.name} gate of {folder.name}")
                add_history(
                    session, name, "froze", f"{folder.name}, digest {manifest['digest'][:12]}"
                )
            number = (manifest if draft.changed else draft.latest or manifest)["version"]
            session.get_one(Version, (task.id, number)).checked_at = draft.began
    return draft


def _marking_sides(sides: dict[int, str]) -> Iterator[Update]:
    """Batches go in the order of ids, as annotators' row locks do.

    The ids are written into the statements here, since binding them would happen under the lock.
    """
    for batch in batches(sorted(sides), 10_000):
        for split in SPLITS:
            if ids := ",".join(f"{each:d}" for each in batch if sides[each] == split):
                yield update(Row).where(text(f"item_id IN ({ids})")).values(split=split)


def _share_held_out(manifest: Manifest) -> float:
    rows = manifest["rows"]
    return rows[HELDOUT] / (rows[DEV] + rows[HELDOUT])


def _validate(request: FreezeRequest) -> None:
    if not 0 <= (request.heldout or 0) < 1:
        raise AnswerkeyError(
            "The share to hold out is from 0 up to, but not including, 1, such as 0.2.",
            code="out_of_range",
            option="heldout",
        )
    if request.waive and not (request.reason or "").strip():
        raise AnswerkeyError(
            "A waiver needs a reason, which stays in the dataset.", code="reason_needed"
        )


def _build(
    session: Session,
    task: CurrentTask,
    request: FreezeRequest,
    canary: str | None,
    default_judge: str | None,
    progress: Callable[[int], None] | None,
) -> tuple[Manifest, dict[str, list[FrozenRow]], list[Gate], dict[int, str]]:
    agreement, names = round_agreement(session, task), Pseudonyms(session, task)
    reason = request.reason and names.within(request.reason.strip())
    accepted = list(_counted_off(accepted_rows(session, task, request.waive), progress))
    gates = check_gates(session, task, agreement, request.waive, reason, accepted, default_judge)
    if any(gate.state == "failed" for gate in gates):
        raise Refused(f"{task.name} cannot be frozen yet.", code="gates_failed", gates=gates)
    left_out = {item_id for gate in gates for item_id in gate.left_out}
    assigned = assign_splits(session, task, request, left_out)
    sample = latest_sample(session, task.id)
    if not assigned or not sample:
        raise Refused(f"{task.name} has no accepted row.", code="nothing_ready", task=task.name)
    census, canary = Census(**sample.census), canary or _canary(assigned)
    split_of = {each.name: own_split for each, own_split in assigned.items()}
    accepted = [each for each in accepted if each.sampled.item.name in split_of]
    weights = task_weights(session, sample, {each.item_id for each in assigned})
    judges = measured_judges(session, task, [each.sampled for each in accepted])
    rows = frozen_rows(session, task, _counted_off(accepted, progress), weights, names, canary)
    add_examples(rows, judges, names)
    splits = {split: [row for row in rows if split_of[row.id] == split] for split in SPLITS}
    origins = provenance(session, task, splits, census, agreement, names)
    manifest: Manifest = {
        **origins,
        "format": _format_for(task, rows),
        "frozen_on": datetime.now(UTC).date().isoformat(),
        "canary": canary,
        "split": {"heldout": share_to_hold_out(task, request.heldout), "seed": request.seed},
        "gates": [
            GateState(
                name=each.name, state=each.state, detail=each.detail, fix=None, reason=each.reason
            )
            for each in gates
        ],
        # `_complete` fills in the rest.
        "version": 1,
        "parent": None,
        "files": {},
        "digest": "",
    }
    if task.criteria:
        chosen = chosen_judge(task, judges, default_judge)
        manifest["judges"] = list(map(frozen_judge, judges))
        manifest["judge"] = chosen.name if chosen else None
    sides = {each.item.id: split_of[each.item.name] for each, _ in accepted if not each.row.split}
    return manifest, splits, gates, sides


def _format_for(task: CurrentTask, rows: Iterable[FrozenRow]) -> int:
    """A version takes the earliest format that can hold it."""
    newer = {"attachments", "database", "as_chat", "step"}
    if (task.form and task.form.run) or any(not newer.isdisjoint(row.item) for row in rows):
        return FORMAT
    if task.criteria:
        return CRITERIA_FORMAT
    return FORM_FORMAT if task.form or task.record.language != "en" else PLAIN_FORMAT


def _counted_off(
    rows: Iterable[CheckedRow], progress: Callable[[int], None] | None
) -> Iterator[CheckedRow]:
    for done, row in enumerate(rows):
        if progress and done % 500 == 0:
            progress(done)
        yield row


def _canary(rows: Collection[RowToSplit]) -> str:
    """The canary is fixed by the first version's rows, so that freezing stays repeatable."""
    hashed = digest(sorted([each.name, each.group] for each in rows))
    return f"answerkey-canary-{uuid.UUID(hashed[:32])}"


def _as_parent(
    latest: Manifest, files: dict[str, bytes], splits: dict[str, list[FrozenRow]]
) -> Parent:
    counts = {}
    for split, rows in splits.items() if files else ():
        before = (FrozenRow(**json.loads(line)) for line in files[DATA_FILES[split]].splitlines())
        counts[split] = count_changes(changes(before, rows, split))
    return {"version": latest["version"], "digest": latest["digest"], "changes": counts}


def _complete(manifest: Manifest, files: dict[str, bytes], parent: Parent | None) -> Manifest:
    """Number and seal the manifest, and add it and its card to `files`."""
    if parent:
        manifest = {**manifest, "version": parent["version"] + 1, "parent": parent}
    files[CARD] = write_card(manifest)
    manifest = sealed(manifest, files)
    files[MANIFEST] = manifest_bytes(manifest)
    return manifest


def _clear_the_way(folder: Path) -> None:
    if folder.exists():
        raise AnswerkeyError(
            f"{folder} is in the way: this project did not freeze it. Move it, then freeze again.",
            code="folder_in_the_way",
        )
    for draft in folder.parent.glob(f".{folder.name}.*.draft"):  # from a freeze that was killed
        shutil.rmtree(draft, ignore_errors=True)
