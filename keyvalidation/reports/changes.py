"""What putting a mistake right came to, or would."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from keyvalidation.datasets.counts import COUNT_NAMES
from keyvalidation.decisions.undo import ListedAct
from keyvalidation.labeling.label_changes import LabelChange
from keyvalidation.projects.imports import ListedImport, UndoneImport
from keyvalidation.projects.previews import ActPreview
from keyvalidation.projects.shrinking import ShrunkSample
from keyvalidation.projects.task_changes import DeletedTask, Reconfigured
from keyvalidation.reports.blocks import Columns, TextTable, When, joined, table_of, to_rows
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.reports.redaction import values_text
from keyvalidation.rows.changes import BulkDrop, ChangedRows
from keyvalidation.rows.editing import EditedItem
from keyvalidation.wording import ago, counted, listed, moment, quoted


def label_change_sentence(change: LabelChange) -> str:
    old, new = quoted(change.old), quoted(change.new)
    values = counted(change.values, "label or key", "labels or keys")
    stands = "Labels, decisions and votes stand."
    return {
        "renamed": f"Renamed {old} to {new}, in {values}. {stands}",
        "merged": f"Merged {old} into {new}, in {values}. {stands} It can be undone.",
        "added": f"Added {new}. {stands} "
        "Those were given without it on offer, so send any row that may need it to review.",
        "removed": f"Removed {old}. {stands}",
        "unmerged": f"Parted {old} from {new} again, in {values}.",
    }[change.action]


def imports_table(imports: Iterable[ListedImport]) -> TextTable:
    columns: Columns[ListedImport] = {
        "Number": lambda each: each.number,
        "File": lambda each: each.file,
        "When": lambda each: When(each.when),
        "Records": lambda each: each.records,
        "New items": lambda each: each.items,
        "Items now": lambda each: (
            "undone" if each.undone else to_rows(each.held, imported=each.number)
        ),
    }
    return table_of(imports, columns, if_empty="Nothing has been imported.")


def undone_import_sentence(undone: UndoneImport, is_plan: bool = False) -> str:
    verb = (
        "Undoing import {} ({}) would take out" if is_plan else "Undid import {} ({}), and took out"
    )
    labels = f"{counted(undone.labels, 'label')} {'would be' if is_plan else 'are'} set aside"
    return joined(
        f"{verb.format(undone.number, undone.file)} {counted(undone.items, 'item')}, "
        f"{undone.rows:,} of them sampled.",
        undone.labels and f"Their {labels}, and come back if the same text is imported again.",
        f"Another import holds {undone.kept:,} more, which stay." if undone.kept else None,
    )


def shrunk_sentence(shrunk: ShrunkSample, is_plan: bool = False) -> str:
    if not shrunk.removed:
        return f"The sample has {counted(shrunk.sampled, 'row')}, so none needs to leave it."
    rows = counted(shrunk.removed, "unlabelled row")
    leave, has = ("would leave", "would have") if is_plan else ("left", "has")
    return (
        f"{rows} {leave} the sample, which {has} {shrunk.sampled:,}. Topping up brings them back."
    )


def renamed_sentence(old: str, new: str, folder: Path | None) -> str:
    moved = (
        f"Its frozen versions are now in {folder}, so change any path that names the old folder."
    )
    return joined(f"Renamed {old} to {new}.", moved if folder else None)


def reconfigured_sentence(result: Reconfigured, is_plan: bool = False) -> str:
    if not result.changed:
        return "The task has those settings already."
    said = f"{'This would change' if is_plan else 'Changed'}: {listed(result.changed)}."
    if result.accepted == result.accepted_before:
        return said
    return (
        f"{said} Accepted rows go from {result.accepted_before:,} to {result.accepted:,}, and "
        f"{result.waiting:,} wait for labels. No label is lost, and the old settings take it back."
    )


def deleted_sentence(task: DeletedTask, is_plan: bool = False) -> str:
    parts = [counted(getattr(task, f"{noun}s"), noun) for noun in ("item", "label", "version")]
    folders = f"Its frozen versions are in {task.folder}."
    if is_plan:
        folders = "The folders of its frozen versions stay."
    revoked = f"It is the only task of {listed(task.revoked)}, whose links stop working."
    return joined(
        f"{'This would delete' if is_plan else 'Deleted'} {task.task} for good, "
        f"with {listed(parts)} and {counted(task.runs, 'run')}.",
        revoked if task.revoked else None,
        folders if task.folder else None,
        "Models' replies and the history stay.",
    )


def changed_rows_sentence(changed: ChangedRows, is_plan: bool = False) -> str:
    plan, done, applies = {
        "drop": ("drop {}", "Dropped {}", "not sampled, or dropped already"),
        "restore": ("restore {}", "Restored {}", "not dropped by a decision"),
        "review": ("send {} to review", "Sent {} to review", "without a settled key"),
    }[changed.action]
    said = (f"This would {plan}" if is_plan else done).format(counted(changed.rows, "row"))
    return joined(
        f"{said}, {changed.accepted:,} of them accepted."
        if is_plan and changed.accepted
        else f"{said}.",
        f"Passed over {changed.passed_over:,}: {applies}." if changed.passed_over else None,
        "Their labels stay, and they can be restored."
        if changed.action == "drop" and changed.rows
        else None,
    )


def preview_sentence(found: ActPreview[Any], plan: str | None) -> str:
    """Say what an act would do. It is empty if there is neither a `plan` nor an effect on the rows."""
    moved = (
        f"{name} rows go from {before:,} to {after:,}"
        for name in COUNT_NAMES[2:]
        if (before := getattr(found.before, name)) != (after := getattr(found.after, name))
    )
    other = f"{counted(found.other_keys, 'row')} would get another key"
    effect = "; ".join([*moved, *[other] * bool(found.other_keys)])
    return joined(plan, effect and f"{effect[0].upper()}{effect[1:]}.")


def act_sentence(act: ListedAct) -> str:
    return f"{act.what[0].upper()}{act.what[1:]} ({act.who or 'command line'}, {ago(moment(act.when))})"


def dated_json(acts: Iterable[ListedAct | BulkDrop]) -> list[JsonObject]:
    return [json_of(each, when=moment(each.when)) for each in acts]


def acts_table(acts: Iterable[ListedAct]) -> TextTable:
    rows = [
        [each.number, moment(each.when), each.who or "command line", each.what] for each in acts
    ]
    return TextTable(["Number", "When", "Who", "What"], rows, if_empty="There is nothing to undo.")


def drops_table(drops: Iterable[BulkDrop]) -> TextTable:
    columns: Columns[BulkDrop] = {
        "Number": lambda each: each.number,
        "When": lambda each: moment(each.when),
        "Rows": lambda each: to_rows(each.rows, state="dropped", act=each.number),
        "Reason": lambda each: each.reason,
    }
    return table_of(drops, columns, if_empty="No rows are dropped in bulk.")


def edited_sentence(edited: EditedItem) -> str:
    aside = counted(edited.labels_set_aside, "label is", "labels are")
    return joined(
        "The last change was an undo, so this made the edit again." if edited.is_redo else None,
        f"Changed the {listed(edited.fields)} of {edited.item}.",
        edited.files_removed
        and f"It has lost {counted(edited.files_removed, 'image or PDF', 'images and PDFs')}.",
        f"Placeholders take the place of {values_text(edited.redacted)}."
        if edited.redacted
        else None,
        edited.labels_set_aside and f"{aside} set aside, and undoing this brings them back.",
        edited.labels_returned and f"{counted(edited.labels_returned, 'label')} came back.",
    )
