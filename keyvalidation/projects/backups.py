"""Backing up a live project, restoring it, and moving it to PostgreSQL."""

import tempfile
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from keyvalidation.datasets.frozen import Erased
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import require_empty, staged, write_files, write_whole
from keyvalidation.labeling.tasks import list_tasks
from keyvalidation.projects.settings_file import with_database
from keyvalidation.store import database, settings
from keyvalidation.store.archive import open_archive, write_archive
from keyvalidation.store.database import Database
from keyvalidation.store.engines import retire
from keyvalidation.store.project import Project
from keyvalidation.store.seats import require_open
from keyvalidation.store.tables import Role


@dataclass(frozen=True)
class ProjectCopy:
    path: Path
    tables: dict[str, int]


def back_up(project: Project, out: Path) -> ProjectCopy:
    """Back up the project as it is at one moment, while people go on working."""
    if out.exists() and not _is_backup(out):
        raise AnswerkeyError(
            f"{out} exists, and is not a backup to replace. Name another file.", code="file_exists"
        )
    with project.read(Role.MAINTAINER) as session:
        require_open(session)
        return ProjectCopy(
            out.absolute(),
            write_archive(session.connection(), out, settings.own_files(project.root)),
        )


def _is_backup(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        start = file.read(40)
        return not start or (start.startswith(b"PK") and b"tables/" in start)
    return False


def restore(file: Path, folder: Path, url: str | None = None) -> ProjectCopy:
    """Restore to SQLite, or to the empty database at `url`: never to the one that was backed up."""
    require_empty(folder := folder.resolve())
    with open_archive(file) as archive, staged(folder) as draft:
        text = with_database(
            settings.settings_text(archive.files.get(settings.FILE_NAME, b"")), url
        )
        write_files(draft, {**archive.files, settings.FILE_NAME: text.encode()})
        with closing(Database(url or draft / database.FILE_NAME)) as target:
            with target.write() as session:
                archive.fill(session.connection(), url)
            project = Project(draft, target)
            for task in list_tasks(project):
                for each in list_versions(project, task):
                    with suppress(Erased):
                        open_version(project, task, each["version"])
    return ProjectCopy(folder, archive.rows)


def move_to_postgres(project: Project, url: str) -> ProjectCopy:
    """Copy the project to PostgreSQL. The SQLite file then refuses writes, so that none is lost."""
    if project.settings.database:
        raise AnswerkeyError("This project is on PostgreSQL already.", code="already_on_postgres")
    path = project.root / settings.FILE_NAME
    text = with_database(settings.settings_text(path.read_bytes()), url)
    with ExitStack() as stack:
        target = stack.enter_context(closing(Database(url)))
        copy = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix=".move-", dir=project.root)),
            "copy.zip",
        )
        source = stack.enter_context(project.write()).connection()  # nobody else writes now
        rows = write_archive(source, copy, {})
        with open_archive(copy) as archive, target.write() as session:
            archive.fill(session.connection(), url)
        retire(source)
        write_whole(path, text.encode())
    return ProjectCopy(project.root, rows)
