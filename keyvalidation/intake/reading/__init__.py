"""The one reader for every file that users give: CSV, TSV, JSON, JSON Lines, YAML, xlsx and Parquet."""

import posixpath
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any, TextIO

from keyvalidation.content.parts import Attachment
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.delimited import read_delimited
from keyvalidation.intake.reading.folders import DiskFolder, Folder, ZipFolder, is_zipped_folder
from keyvalidation.intake.reading.grid import (
    HEADER_SEARCH_ROWS,
    empty_file,
    require_columns,
    require_one_kind,
)
from keyvalidation.intake.reading.json_files import is_named_as_lines, read_json
from keyvalidation.intake.reading.nested import Picker
from keyvalidation.intake.reading.parquet import read_parquet
from keyvalidation.intake.reading.records import (
    FENCE,
    MAX_RECORD_CHARACTERS,
    Origin,
    ReadOptions,
    Record,
    has_columns,
)
from keyvalidation.intake.reading.sheet_names import named_tables, names_table
from keyvalidation.intake.reading.text import NO_CONFIDENCE, FoundEncoding, encoding_of
from keyvalidation.intake.reading.unpacking import unpack
from keyvalidation.intake.reading.workbook import read_workbook
from keyvalidation.intake.reading.yaml_files import read_yaml
from keyvalidation.media.limits import MAX_FILE_BYTES
from keyvalidation.wording import listed, quoted

STANDARD_INPUT = Path("-")
_JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".eval", *_JSON)
YAML = (".yaml", ".yml")  # in a folder, these are settings and no tables
# The samples in a log of Inspect or of lm-evaluation-harness. Its other files sum them up.
_SAMPLES = re.compile(
    r"samples/[^/]+_epoch_\d+\.json$|(?:.*/)?samples_[^/]+_[\d-]{10}T[\d.-]+\.jsonl$"
)
IMAGE_FOLDER_TABLE = re.compile(r"(?:^|/)metadata\.(?:csv|jsonl|parquet)$")  # Hugging Face's
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".pdf")
_HIDDEN = re.compile(r"(?:^|/)(?:[.~]|__MACOSX/)")


@dataclass(frozen=True)
class InputFile:
    """A file, a folder or zip of files, or standard input, with what the user said about it."""

    path: Path
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
    # It is told of each file that is read as something other than UTF-8.
    on_encoding: Callable[[str, FoundEncoding], None] = lambda name, encoding: None
    is_alone: bool = False  # it was uploaded, so no file that lies beside it may be read
    table: str = ""  # of a folder or a zip, the only one that is read
    join: "InputFile | None" = None  # whose columns are added to the records with its ids
    # For a file of labels, replies or verdicts. An import has these in its request.
    columns: Mapping[str, str] = field(default_factory=dict)  # by field
    format: str | None = None

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir() or is_zipped_folder(self.path)

    @property
    def can_be_read_twice(self) -> bool:
        return self.path != STANDARD_INPUT and not self.path.is_fifo()

    def quiet(self) -> "InputFile":
        """Return this file for a further look, which does not report its encoding again."""
        return replace(self, on_encoding=lambda name, encoding: None)

    def folder(self) -> Folder:
        """Return the place of the files that the records may name. The caller closes it."""
        if is_zipped_folder(self.path):
            return ZipFolder(self.path)
        if self.is_alone:
            return Folder()
        return DiskFolder(self.path if self.path.is_dir() else self.path.parent)

    def start_of(self, record: Record) -> str:
        """Return the part of that folder in which a record's table lies."""
        return posixpath.dirname(self.table or record.origin.name)

    def sole_table(self) -> "InputFile":
        """Return this file, or the one table in this folder or zip."""
        if not self.is_folder:
            return self
        with closing(self.folder()) as folder:
            tables = self.tables(folder)
        if _SAMPLES.match(tables[0]):
            return self
        if tables[1:]:
            fix = "Name a file." if self.path.is_dir() else "Name one as the sheet."
            said = f"{self.name}: there is no one file to give back, among {listed(tables)}. {fix}"
            raise AnswerkeyError(said, code="unreadable_file")
        return replace(self, table=tables[0])

    @property
    def name(self) -> str:
        if self.table:
            return posixpath.basename(self.table)
        return "standard input" if self.path == STANDARD_INPUT else self.path.absolute().name

    def records(
        self,
        needs: Sequence[str],
        refusal: str | None = "missing_column",
        picker: Picker | None = None,
    ) -> Iterator[Record]:
        """Stream the records. `needs` are the columns that mark the header.

        A file without them is refused, with `refusal` as the error's code. With None it is read all the same,
        from the row that looks most like a header.
        """
        picker = picker or Picker(
            lambda fields: bool(needs) and has_columns(list(fields), needs), needs
        )
        for path, name in self._files():
            empty, found = True, self._read(path, name, needs, refusal)
            try:
                for record in (picked := picker.over(found, self.options, needs, refusal)):
                    if empty and refusal and not (record.problem or picker.fits(record.fields)):
                        if not has_columns(list(record.fields), needs):
                            later = islice(picked, HEADER_SEARCH_ROWS)
                            require_one_kind(
                                record, [one for one in later if picker.fits(one.fields)]
                            )
                        require_columns(record, needs, refusal)
                    empty = False
                    yield record
            except (OSError, EOFError, zlib.error) as error:
                raise unreadable_file(path, error) from error
            except MemoryError:
                is_in_lines = is_named_as_lines(name) or ".csv" in name.lower()
                fix = "split the file" if is_in_lines else "save the file as JSON Lines or CSV"
                raise AnswerkeyError(
                    f"{name}: there is not enough memory to read it. A row may have "
                    f"{MAX_RECORD_CHARACTERS:,} characters, and a file in it {MAX_FILE_BYTES // 10**6} MB. "
                    f"If none is larger, {fix}.",
                    code="too_large",
                ) from None
            if empty and (self.table or not self.is_folder):
                raise empty_file(name)

    def data(self) -> bytes:
        try:
            if not self.table:
                return self.path.read_bytes()
            with closing(self.folder()) as folder, self._on_disk(folder, self.table) as path:
                return path.read_bytes()
        except OSError as error:
            raise unreadable_file(self.path, error) from error

    def text(self) -> str:
        """The whole file as text."""
        try:
            with (
                _as_plain_file(self.path, self.name) as path,
                self._opened(path, self.name, None) as file,
            ):
                return file.read().removeprefix("\ufeff")
        except (OSError, EOFError, zlib.error) as error:
            raise unreadable_file(self.path, error) from error

    def _read(
        self, given: Path, name: str, needs: Sequence[str], refusal: str | None
    ) -> Iterator[Record]:
        """The format is told by content, since files are often misnamed."""
        with _as_plain_file(given, name) as path:
            magic, options = _first_bytes(path), self.options
            if names_table(options.sheet, self.table or name):
                options = replace(options, sheet=None)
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
                    plain = name.lower().removesuffix(".gz")
                    origin = Origin(name, decimal=options.decimal or "point")
                    if plain.endswith(YAML):
                        yield from read_yaml(file, origin)
                    elif plain.endswith(_JSON) or re.match(rf'(?:{FENCE})?(?:{{"|\[{{)', start):
                        yield from read_json(file, origin)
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

    def _files(self) -> Iterator[tuple[Path, str]]:
        if not self.is_folder:
            yield self.path, self.name
            return
        with closing(self.folder()) as folder:
            for name in self.tables(folder):
                with self._on_disk(folder, name) as path:
                    if name.endswith(".eval") and isinstance(folder, DiskFolder):
                        parts = replace(self, path=path, table="")._files()
                        yield from ((part, f"{name}/{own}") for part, own in parts)
                    else:
                        yield path, self.name if self.table else name

    def _on_disk(self, folder: Folder, name: str) -> AbstractContextManager[Path]:
        return (
            folder.unpacked(name)
            if isinstance(folder, ZipFolder)
            else nullcontext(self.path / name)
        )

    def tables(self, folder: Folder) -> list[str]:
        if self.table:
            return [self.table]
        names = [name for name in folder.names() if not _HIDDEN.search(name)]
        found = [name for name in names if name.lower().removesuffix(".gz").endswith(SUFFIXES)]
        if not found:
            what = "folder" if self.path.is_dir() else "zip"
            raise AnswerkeyError(
                f"{self.path if what == 'folder' else self.name}: the {what} has no file that "
                f"ends in {', '.join(SUFFIXES)}. Name a file.",
                code="no_files",
            )
        if asked := named_tables(self.name, self.options.sheet, found):
            return asked
        if samples := list(filter(_SAMPLES.match, found)):
            return samples
        has_pictures = any(name.lower().endswith(_PICTURES) for name in names)
        return (has_pictures and list(filter(IMAGE_FOLDER_TABLE.search, found))) or found


@dataclass(frozen=True)
class MadeFile(InputFile):
    """Records that the program made itself, to be imported like any others."""

    rows: Sequence[dict[str, Any]] = ()
    attached: Sequence[Sequence[Attachment]] = ()  # for each row, the stored files that it marks

    @property
    def is_folder(self) -> bool:
        return False

    def folder(self) -> Folder:
        return Folder() if self.is_alone else DiskFolder(Path())

    @classmethod
    def of(cls, name: str, rows: Sequence[dict[str, Any]]) -> "MadeFile":
        return cls(Path(name), is_alone=True, rows=rows)

    def records(
        self,
        needs: Sequence[str],
        refusal: str | None = "missing_column",
        picker: Picker | None = None,
    ) -> Iterator[Record]:
        origin = Origin(self.name, "record")
        rows = enumerate(zip_longest(self.rows, self.attached), 1)
        made = (Record(origin, at, row, attachments=files or ()) for at, (row, files) in rows)
        return Picker(lambda fields: True).over(made, self.options, needs, refusal)


def unreadable_file(path: Path, error: Exception) -> AnswerkeyError:
    why = getattr(error, "strerror", None) or error
    return AnswerkeyError(
        f"{path}: cannot be read ({why}). Check the path and the file.", code="unreadable_file"
    )


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


@contextmanager
def _as_plain_file(path: Path, name: str) -> Iterator[Path]:
    """A path that can be read twice: pipes and gzip are first copied to a temporary file."""
    with ExitStack() as stack:

        def copy(write: Callable[[IO[bytes]], None]) -> Path:
            target = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "copy"
            with target.open("wb") as file:
                write(file)
            return target

        if path == STANDARD_INPUT:
            path = copy(partial(shutil.copyfileobj, sys.stdin.buffer))
        elif not path.is_file():
            path = copy(partial(shutil.copyfileobj, stack.enter_context(path.open("rb"))))
        if _first_bytes(path).startswith(b"\x1f\x8b"):
            path = copy(partial(unpack, path, name))
        yield path
