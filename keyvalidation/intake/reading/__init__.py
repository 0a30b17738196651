"""The one reader for every file that users give: CSV, TSV, JSON, JSON Lines, xlsx and Parquet."""

import gzip
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.delimited import read_delimited
from keyvalidation.intake.reading.grid import empty_file, require_columns
from keyvalidation.intake.reading.json_files import read_json
from keyvalidation.intake.reading.parquet import read_parquet
from keyvalidation.intake.reading.records import MAX_RECORD_CHARACTERS, Origin, ReadOptions, Record
from keyvalidation.intake.reading.text import NO_CONFIDENCE, FoundEncoding, encoding_of
from keyvalidation.intake.reading.workbook import read_workbook
from keyvalidation.wording import quoted

STANDARD_INPUT = Path("-")
_JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *_JSON)


@dataclass(frozen=True)
class InputFile:
    """A file, a folder of files or standard input, with what the user said about it."""

    path: Path
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
    # It is told of each file that is read as something other than UTF-8.
    on_encoding: Callable[[str, FoundEncoding], None] = lambda name, encoding: None

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path.absolute().name

    def records(
        self, needs: Sequence[str], refusal: str | None = "missing_column"
    ) -> Iterator[Record]:
        """Stream the records. `needs` are the columns that mark the header.

        A file without them is refused, with `refusal` as the error's code. With None it is read all the same,
        from the row that looks most like a header.
        """
        for path, name in self._files():
            empty = True
            try:
                for record in self._read(path, name, needs, refusal):
                    if empty and refusal and not record.problem:
                        require_columns(record, needs, refusal)
                    empty = False
                    yield record
            except (OSError, EOFError, zlib.error) as error:
                raise unreadable_file(path, error) from error
            except MemoryError:
                raise AnswerkeyError(
                    f"{name}: there is not enough memory to read it. A row may have "
                    f"{MAX_RECORD_CHARACTERS:,} characters. If none is longer, "
                    "save the file as JSON Lines or CSV.",
                    code="too_large",
                ) from None
            if empty and not self.path.is_dir():
                raise empty_file(name)

    def data(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise unreadable_file(self.path, error) from error

    def text(self) -> str:
        """The whole file as text."""
        try:
            with _as_plain_file(self.path) as path, self._opened(path, self.name, None) as file:
                return file.read().removeprefix("\ufeff")
        except (OSError, EOFError, zlib.error) as error:
            raise unreadable_file(self.path, error) from error

    def _read(
        self, given: Path, name: str, needs: Sequence[str], refusal: str | None
    ) -> Iterator[Record]:
        """The format is told by content, since files are often misnamed."""
        with _as_plain_file(given) as path:
            magic, options = _first_bytes(path), self.options
            if magic == b"PK\x03\x04":
                yield from read_workbook(path, name, needs, refusal, options)
            elif magic == b"PAR1":
                yield from read_parquet(path, name)
            elif magic == b"\xd0\xcf\x11\xe0":
                raise AnswerkeyError(
                    f"{name}: this is an old or locked Excel file. Save it as xlsx or CSV.",
                    code="unreadable_file",
                )
            else:
                with self._opened(path, name, newline="") as file:
                    start = "".join(file.read(4096).split()).lstrip("\ufeff")
                    file.seek(0)
                    is_named_json = name.lower().removesuffix(".gz").endswith(_JSON)
                    if is_named_json or start.startswith(('{"', "[{")):
                        origin = Origin(name, decimal=options.decimal or "point")
                        yield from read_json(file, origin, needs)
                    else:
                        yield from read_delimited(file, name, needs, refusal, options)

    @contextmanager
    def _opened(self, path: Path, name: str, newline: str | None) -> Iterator[TextIO]:
        with path.open("rb") as raw:
            encoding = encoding_of(iter(partial(raw.readline, 2**20), b""), self.options.encoding)
        if encoding.confidence < NO_CONFIDENCE:
            raise AnswerkeyError(f"{name}: its encoding cannot be told.", code="encoding_unclear")
        try:
            file = path.open(encoding=encoding.name, newline=newline)
        except LookupError:
            message = (
                f"{quoted(encoding.name)} is not a text encoding. Try utf-8, cp1252 or gb18030."
            )
            raise AnswerkeyError(message, code="bad_value", option="encoding") from None
        if not encoding.is_utf8:
            self.on_encoding(name, encoding)
        try:
            with file:
                yield file
        except UnicodeError as error:
            with (
                path.open(encoding=encoding.name, errors="replace") as text,
                suppress(UnicodeError),
            ):
                damaged = (f", line {n}" for n, line in enumerate(text, 1) if "\ufffd" in line)
                name += next(damaged, "")
            raise AnswerkeyError(
                f"{name}: the text is not valid {encoding.name}.", code="encoding_unclear"
            ) from error

    def _files(self) -> list[tuple[Path, str]]:
        if not self.path.is_dir():
            return [(self.path, self.name)]
        found = []
        for path in sorted(self.path.rglob("*")):
            inside = path.relative_to(self.path)
            is_data = path.name.lower().removesuffix(".gz").endswith(SUFFIXES) and path.is_file()
            if is_data and not any(part[0] in ".~" for part in inside.parts):
                found.append((path, inside.as_posix()))
        if not found:
            raise AnswerkeyError(
                f"{self.path}: the folder has no file that ends in {', '.join(SUFFIXES)}. Name a file.",
                code="no_files",
            )
        return found


@dataclass(frozen=True)
class MadeFile(InputFile):
    """Records that the program made itself, to be imported like any others."""

    rows: Sequence[dict[str, Any]] = ()

    @classmethod
    def of(cls, name: str, rows: Sequence[dict[str, Any]]) -> "MadeFile":
        return cls(Path(name), rows=rows)

    def records(
        self, needs: Sequence[str], refusal: str | None = "missing_column"
    ) -> Iterator[Record]:
        origin = Origin(self.name, "record")
        return (Record(origin, number, row) for number, row in enumerate(self.rows, 1))


def unreadable_file(path: Path, error: Exception) -> AnswerkeyError:
    why = getattr(error, "strerror", None) or error
    return AnswerkeyError(
        f"{path}: cannot be read ({why}). Check the path and the file.", code="unreadable_file"
    )


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


@contextmanager
def _as_plain_file(path: Path) -> Iterator[Path]:
    """A path that can be read twice: pipes and gzip are first copied to a temporary file."""
    with ExitStack() as stack:

        def copy(stream: IO[bytes] | gzip.GzipFile) -> Path:
            target = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "copy"
            with target.open("wb") as file:
                shutil.copyfileobj(stream, file)
            return target

        if path == STANDARD_INPUT:
            path = copy(sys.stdin.buffer)
        elif not path.is_file():
            path = copy(stack.enter_context(path.open("rb")))
        if _first_bytes(path).startswith(b"\x1f\x8b"):
            path = copy(stack.enter_context(gzip.open(path)))
        yield path
