"""A project's frozen versions. The database holds their bytes; the folders are copies."""

import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from sqlalchemy import delete
from sqlmodel import Session, col, select

from keyvalidation.datasets.attached import files_named_in, write_attached
from keyvalidation.datasets.folder import DATA_FILES, MANIFEST, is_frozen_folder
from keyvalidation.datasets.frozen import FrozenVersion, ProjectVersion, folder_gone, read_version
from keyvalidation.datasets.schema import Manifest
from keyvalidation.errors import AnswerkeyError, Refused
from keyvalidation.files import staged, write_files
from keyvalidation.store.attachments import attach_to_version
from keyvalidation.store.project import Project, open_project
from keyvalidation.store.tables import Task, Version, VersionFile
from keyvalidation.tasks.current import CurrentTask, load_task, read_task
from keyvalidation.wording import listed

_REFERENCE = re.compile(r"(?P<task>[\w.-]+)(?:@[vV]?(?P<number>\d{1,9}))?")

_verified: dict[Path, tuple[object, ...]] = {}


def version_folder(project: Project, task_name: str, number: int) -> Path:
    return project.root / "datasets" / task_name / f"v{number}"


def stored_manifests(session: Session, task: CurrentTask) -> list[Manifest]:
    """Return the manifest of each version, oldest first."""
    query = select(Version.manifest).where(Version.task_id == task.id).order_by(col(Version.number))
    return cast(list[Manifest], list(session.exec(query)))


def list_versions(project: Project, task_name: str) -> list[Manifest]:
    with project.read() as session:
        return stored_manifests(session, load_task(session, task_name))


def packed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: zlib.compress(data, 1) for name, data in files.items()}


def store_version(
    session: Session, task: CurrentTask, manifest: Manifest, files: Mapping[str, bytes]
) -> None:
    """Store a new version, whose `files` are already `packed`."""
    number = manifest["version"]
    session.add(Version(task_id=task.id, number=number, manifest=dict(manifest)))
    _store_files(session, task, number, files)


def _store_files(
    session: Session, task: CurrentTask, number: int, files: Mapping[str, bytes]
) -> None:
    session.add_all(
        VersionFile(task_id=task.id, number=number, name=name, compressed=data)
        for name, data in files.items()
    )


def open_version(project: Project, task_name: str, number: int | None = None) -> FrozenVersion:
    """Open and verify a version, by default the latest. A lost folder is first written again."""
    manifests = {each["version"]: each for each in list_versions(project, task_name)}
    if not manifests:
        raise AnswerkeyError(
            f"{task_name} has no frozen version yet.", code="not_frozen", task=task_name
        )
    number = max(manifests) if number is None else number
    if number not in manifests:
        raise AnswerkeyError(
            f"{task_name} has no version {number}. It has {listed(f'v{each}' for each in manifests)}.",
            code="no_such_version",
        )
    _verified.pop(version_folder(project, task_name, number), None)
    return open_for_reading(project, task_name, manifests[number])


def open_for_reading(project: Project, task_name: str, manifest: Manifest) -> FrozenVersion:
    """Open a version for a page that reads a few rows. It is verified again only if its files change."""
    number = manifest["version"]
    with read_task(project, task_name) as (session, task):
        folder = version_folder(project, task.name, number)
        redacted = _redacted_files(session, task.id, number)
        if not (redacted or folder.exists()):
            if not (files := stored_files(project, session, task, number)):
                raise folder_gone(folder, task.name)
            with staged(folder, unless_there=True) as draft:
                write_files(draft, files)
                write_attached(session, draft, files_named_in(files))
    times = [(each.name, each.stat().st_mtime_ns) for each in sorted(folder.glob("*"))]
    if folder.exists() and _verified.get(folder) != (stamp := (manifest["digest"], *times)):
        if read_version(folder).digest != manifest["digest"]:
            raise Refused(
                f"{folder / MANIFEST} is not the one that this project froze. "
                "Delete the folder, and it will be written again.",
                code="foreign_version",
            )
        _verified[folder] = stamp
    return ProjectVersion(folder.absolute(), manifest, task.name, redacted)


def _as_known_to(project: Project, dataset: FrozenVersion) -> FrozenVersion:
    """A folder that this project froze has its task's present name, and lacks its erased rows."""
    query = select(Task.id, Task.name, Version.manifest).join(Version)
    with project.read() as session:
        for task_id, name, manifest in session.exec(query.where(Version.number == dataset.version)):
            if manifest["digest"] == dataset.digest:
                redacted = _redacted_files(session, task_id, dataset.version)
                return ProjectVersion(dataset.path, dataset.manifest, name, redacted)
    return dataset


def _copy_of(task_id: int, number: int) -> tuple[Any, ...]:
    return VersionFile.task_id == task_id, VersionFile.number == number


def _unpacked(session: Session, task_id: int, number: int) -> dict[str, bytes]:
    query = select(VersionFile.name, VersionFile.compressed).where(*_copy_of(task_id, number))
    return {name: zlib.decompress(data) for name, data in session.exec(query)}


def _redacted_files(session: Session, task_id: int, number: int) -> dict[str, bytes]:
    """A redacted copy is one that has no manifest, since its files no longer match it."""
    names = session.exec(select(VersionFile.name).where(*_copy_of(task_id, number))).all()
    return {} if MANIFEST in names else _unpacked(session, task_id, number)


def store_redacted(
    session: Session, task: CurrentTask, number: int, data_files: Mapping[str, bytes]
) -> None:
    """Replace the database's copy of a version with data files in which rows have been erased."""
    session.exec(delete(VersionFile).where(*_copy_of(task.id, number)))
    _store_files(session, task, number, packed(data_files))
    attach_to_version(session, task.id, number, set(files_named_in(data_files).values()))


def stored_files(
    project: Project, session: Session, task: CurrentTask, number: int
) -> dict[str, bytes]:
    """Return the database's copy of a version or, if it has none, an intact folder's data files."""
    if files := _unpacked(session, task.id, number):
        return files
    with suppress(AnswerkeyError):  # `forget` once deleted the copy
        folder = read_version(version_folder(project, task.name, number)).path
        return {name: (folder / name).read_bytes() for name in DATA_FILES.values()}
    return {}


def find_dataset(reference: str, project_folder: Path | None) -> FrozenVersion:
    """Open a dataset named as a folder, TASK or TASK@v2. Only a task's name needs a project."""
    path, named = Path(reference), _REFERENCE.fullmatch(reference)
    if not named or reference in (".", "..") or is_frozen_folder(path):
        inside = project_folder / path if project_folder and not path.exists() else path
        dataset = read_version(inside if inside.exists() else path)
        with suppress(AnswerkeyError):  # there may be no project
            return _as_known_to(open_project(project_folder), dataset)
        return dataset
    number = int(named["number"]) if named["number"] else None
    return open_version(open_project(project_folder), named["task"], number)


def find_parent(dataset: FrozenVersion, project_folder: Path | None) -> FrozenVersion | None:
    """Open the version before: from the folder beside this one, or else from the project."""
    if not (parent := dataset.manifest["parent"]):
        return None
    folder = dataset.path.with_name(f"v{parent['version']}")
    with suppress(AnswerkeyError):
        name = str(folder) if folder.is_dir() else f"{dataset.task}@{folder.name}"
        if (found := find_dataset(name, project_folder)).digest == parent["digest"]:
            return found
    raise AnswerkeyError(
        f"The version before is not in {folder}, or is not intact. Name it yourself.",
        code="no_parent",
    )


def find_ancestors(dataset: FrozenVersion, project_folder: Path | None) -> Iterator[FrozenVersion]:
    """Yield the versions before, latest first. Only the first must be there."""
    parent = find_parent(dataset, project_folder)
    with suppress(AnswerkeyError):
        while parent:
            yield parent
            parent = find_parent(parent, project_folder)
