"""Erased and redacted text in frozen versions: taking it out of the database, and never sending it again.

An erased row gives way to a stand-in with no text, which keeps its id, stratum, group, weight and
labels, so scores and ranks stand. If release 0.2.0 or earlier erased a row, the database has no
copy of that version, and the next `forget` in the task makes one from the folder.
"""

import json
from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.folder import DATA_FILES, MANIFEST, json_lines
from keyvalidation.datasets.frozen import ERASED_TEXT, FrozenRow, FrozenVersion
from keyvalidation.datasets.schema import Evidence, RowItem
from keyvalidation.datasets.unshown import subjects
from keyvalidation.datasets.versions import (
    store_redacted,
    stored_files,
    stored_manifests,
    version_folder,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.database import batches
from keyvalidation.store.erasures import last_erasure
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Contamination, Erasure, Item, Run, Score, Task
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.wording import counted


class _Erasures:
    """A text that was erased from another task, and is still an item of this one, may be used."""

    def __init__(self, session: Session, task_name: str) -> None:
        self.subjects = set(session.exec(select(Erasure.subject)))
        items = select(Item.name).join(Task).where(Task.name == task_name)
        self._kept = set(session.exec(items) if self.subjects else ())

    def cover(self, row_id: str, subject: str | None) -> bool:
        return subject is None or (subject in self.subjects and row_id not in self._kept)


def refuse_erased_rows(
    project: Project, dataset: FrozenVersion, split: str, used: Container[str] | None = None
) -> None:
    """Raise if any of the `used` rows, by default all, has been erased or redacted since."""
    with project.read() as session:
        erasures, has_any = _Erasures(session, dataset.task), last_erasure(session) > 0
    rows = subjects(dataset, split) if has_any or erasures.subjects else ()
    if gone := sum(erasures.cover(*row) for row in rows if used is None or row[0] in used):
        raise AnswerkeyError(
            f"{dataset.task} v{dataset.version} holds {counted(gone, 'row')} whose text was erased "
            "or redacted. Freeze the task again, use the new version, and delete this one's folder.",
            code="erased_rows",
        )


def stand_ins(
    session: Session, task: CurrentTask, erased: Container[str]
) -> Callable[[FrozenRow], FrozenRow]:
    """Return a function that gives a stand-in for a row with one of these subjects, or an earlier one."""
    earlier = _Erasures(session, task.name)

    def replacement(row: FrozenRow) -> FrozenRow:
        is_gone = (subject := subject_of(row.item)) in erased or earlier.cover(row.id, subject)
        return _stand_in(row) if is_gone else row

    return replacement


def release_versions(
    project: Project,
    session: Session,
    task: CurrentTask,
    replacement: Callable[[FrozenRow], FrozenRow],
) -> Iterator[str]:
    """Replace rows in the database's copy of each version. Yield the folders that hold what it lacks."""
    for manifest in stored_manifests(session, task):
        number, gone = manifest["version"], []
        files, redacted = stored_files(project, session, task, number), {}
        for name in DATA_FILES.values():
            lines = files.get(name, b"").splitlines(keepends=True)
            for place, line in enumerate(lines):
                if (new := replacement(row := FrozenRow(**json.loads(line)))) != row:
                    lines[place] = json_lines([vars(new)])
                    gone.append(row.id)
            redacted[name] = b"".join(lines)
        if gone:
            store_redacted(session, task, number, redacted)
            _erase_quotations(session, manifest["digest"], gone)
        folder = version_folder(project, task.name, number)
        if (gone or MANIFEST not in files) and folder.exists():
            yield str(folder)


def _stand_in(row: FrozenRow) -> FrozenRow:
    """Keep only the row's outline, so that the scores on it stand. A label is the task's own word."""
    key, check = ERASED_TEXT, {"type": "text", "value": ERASED_TEXT}
    if row.check["type"] in ("label", "labels"):
        key, check = row.key, {name: row.check[name] for name in ("type", "value", "labels")}
    elif row.key == ABSTENTION:
        key, check = row.key, {"type": "abstain"}
    in_gate = row.item.get("sanity_gate", False)
    item = RowItem(input=ERASED_TEXT, erased=row.rules_hash, sanity_gate=in_gate)
    evidence = Evidence(labels=[], imported_key=None, resolution=None, votes=[], outcome="")
    evidence["findings"] = {
        name: each | {"answer": ""} for name, each in row.evidence.get("findings", {}).items()
    }
    return replace(row, prompt=[], check=check, key=key, item=item, evidence=evidence)


def _erase_quotations(session: Session, digest: str, row_ids: list[str]) -> None:
    """A contamination test quotes rows, and so may the provider's message on a call that failed."""
    session.exec(delete(Contamination).where(col(Contamination.dataset) == digest))
    runs = select(Run.id).where(Run.dataset == digest)
    failed = update(Score).where(col(Score.run_id).in_(runs), col(Score.verdict) == "failed")
    for batch in batches(row_ids):
        session.exec(failed.where(col(Score.row).in_(batch)).values(reason="its item was erased"))
