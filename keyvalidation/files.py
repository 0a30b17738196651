"""Writing files whole or not at all, and finding the ones that ship with the package."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import sha256

Writer = Callable[[IO[bytes]], object]  # of a file that should not be in memory until it is written


def bundled(name: str) -> Path:
    """A top-level folder of the repository, which a wheel carries inside the package."""
    package = Path(__file__).parent
    installed = package / "bundled" / name
    return installed if installed.is_dir() else package.parent / name


def write_into(file: IO[bytes], data: bytes | Writer) -> None:
    if isinstance(data, bytes):
        file.write(data)
    else:
        data(file)


def write_synced(path: Path, data: bytes | Writer) -> None:
    with path.open("wb") as file:
        write_into(file, data)
        file.flush()
        os.fsync(file.fileno())


def write_whole(path: Path, data: bytes) -> None:
    with staged(path) as draft:
        write_synced(draft, data)


def write_files(folder: Path, files: Mapping[str, bytes | Writer]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_synced(folder / name, data)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AnswerkeyError(
            f"{folder} is not an empty folder. Name a new one.", code="folder_not_empty"
        )


@contextmanager
def staged(target: Path, unless_there: bool = False, private: bool = False) -> Iterator[Path]:
    """Yield a free path beside `target`, for a file or a folder, and rename it on success.

    On failure the draft goes, with any parent folders that were made for it. With
    `unless_there`, another process may be writing the same folder, and either one will do.
    A `private` file is for its owner alone.
    """
    target = target.absolute()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.draft")
    new_parents = [parent for parent in target.parents if not parent.exists()]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if private:
            draft.touch(0o600)
        yield draft
        _sync(draft)
        try:
            if draft.is_dir() and target.is_dir() and not unless_there:
                _fill(target, draft)
            else:
                draft.replace(target)
        except OSError:
            if not (unless_there and target.is_dir()):
                raise
            _discard(draft, [])
        _sync(target.parent)
    except BaseException as error:
        _discard(draft, new_parents)
        if isinstance(error, OSError):
            raise AnswerkeyError(
                f"{target}: cannot be written ({error.strerror or error}). "
                "Check the path, its permissions and the free space, then try again.",
                code="unwritable",
            ) from error
        raise


def _fill(folder: Path, draft: Path) -> None:
    """An empty folder is kept, since it may be somebody's working directory or a mount."""
    require_empty(folder)
    with ExitStack() as unless_whole:
        for path in list(draft.iterdir()):
            unless_whole.callback(_discard, folder / path.name, [])
            shutil.move(path, folder)
        unless_whole.pop_all()
    draft.rmdir()


def _discard(draft: Path, new_parents: list[Path]) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    elif draft.exists():
        draft.unlink()
    for parent in new_parents:
        if parent.is_dir() and not any(parent.iterdir()):
            parent.rmdir()


def _sync(path: Path) -> None:
    if os.name != "posix":
        return
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def write_sparing(path: Path, data: bytes, known: Path) -> Path | None:
    """Write a file. If what was there is not among the hashes in `known`, keep it, and say where."""
    written = known.read_text("ascii").split() if known.exists() else []
    spared = None
    if path.is_file() and sha256(old := path.read_bytes()) not in (*written, sha256(data)):
        names = (path.with_name(f"before-{number}.{path.name}") for number in count(1))
        write_whole(spared := next(each for each in names if not each.exists()), old)
    write_whole(known, "\n".join(dict.fromkeys([*written, sha256(data)])).encode())
    write_whole(path, data)
    return spared
