"""The files that an import has taken. They wait on disk until their items are stored."""

import posixpath
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from keyvalidation.content.parts import PDF, Attachment
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest, sha256
from keyvalidation.intake.attaching.fetching import NOT_FETCHED, Fetcher
from keyvalidation.intake.formats.files import is_url
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.embedded import decoded, is_embedded, media_type_of
from keyvalidation.media import admitted, admitted_database
from keyvalidation.media.limits import MAX_DATABASE_BYTES
from keyvalidation.media.sketches import sketch_of

_HELD = "\0held "  # begins a source that stands for an embedded file which has been taken already


class WaitingFiles:
    """A source is a file itself, its URL, or its path from `start`, the folder of its table."""

    def __init__(
        self, file: InputFile, fetcher: Fetcher | None, known: Mapping[str, Attachment]
    ) -> None:
        self._folder, self._fetcher = file.folder(), fetcher
        self._home = posixpath.dirname(file.table)
        self.linked = dict(known)  # by a hash of the path or the URL
        self._taken: dict[str, Attachment] = {}  # by the hash of the bytes as they came
        self._refused: dict[str, tuple[str, str]] = {}  # the message and the code, by a file's link
        self._disk: tempfile.TemporaryDirectory[str] | None = None

    def __len__(self) -> int:
        return len(self._taken)

    def can_get(self, start: str, source: str) -> bool:
        if self._link(start, source) in self.linked:
            return True
        return bool(self._fetcher) if is_url(source) else self._folder.has(start, source)

    def is_picture(self, start: str, path: str) -> bool:
        """Whether an image or a PDF lies at this path, whatever its name."""
        if self._link(start, path) in self.linked:
            return True
        with suppress(AnswerkeyError):
            found = media_type_of(self._folder.read(start, path)) or ""
            return found.startswith(("image/", PDF))
        return False

    def take(self, source: str, start: str | None = None) -> Attachment:
        """Without `start`, no path is followed. An error's message is a clause about the file."""
        if source.startswith(_HELD) and (held := source.removeprefix(_HELD)) in self._taken:
            return self._taken[held]
        if is_embedded(source):
            return self._taken[self._admit(decoded(source))]
        name = self._link(start or "", source)
        if is_url(source):
            if name not in self.linked:
                self.linked[name] = self._fetched(name, source)
        elif start is None:
            raise AnswerkeyError("is not in the log.", code="bad_attachment")
        elif name not in self.linked:
            self.linked[name] = self._taken[self._admit(self._folder.read(start, source))]
        return self.linked[name]

    def take_database(self, path: str, start: str) -> Attachment:
        """An error's message is a clause about the file."""
        if (name := self._link(start, path)) in self._refused:
            message, code = self._refused[name]
            raise AnswerkeyError(message, code=code)
        if name not in self.linked:
            try:
                log = f"{path}-wal"
                has_log = self._folder.has(start, log) and self._folder.read(
                    start, log, MAX_DATABASE_BYTES
                )
                data = self._folder.read(start, path, MAX_DATABASE_BYTES)
                self.linked[name] = found = admitted_database(data, bool(has_log))
            except AnswerkeyError as error:
                self._refused[name] = str(error), error.code
                raise
            self._keep(found.sha256, data)
        return self.linked[name]

    def shortened(self, embedded: str) -> str:
        """Take an embedded file now, and return a short source for it."""
        return _HELD + self._admit(decoded(embedded))

    def read(self, sha256: str) -> bytes:
        return self._path(sha256).read_bytes()

    def sketch(self, sha256: str) -> str | None:
        path = self._path(f"{sha256}.sketch")
        return path.read_text() if path.exists() else None

    def release(self, hashes: Iterable[str]) -> None:
        """The database has these now."""
        for each in hashes:
            for name in (each, f"{each}.sketch"):
                self._path(name).unlink(missing_ok=True)

    def close(self) -> None:
        self._folder.close()
        if self._disk:
            self._disk.cleanup()

    def _link(self, start: str, source: str) -> str:
        """A table's paths keep their hashes when it is read again without its folder."""
        return digest(["" if is_url(source) or start == self._home else start, source])[:32]

    def _fetched(self, name: str, url: str) -> Attachment:
        if not self._fetcher:
            raise AnswerkeyError("was not fetched.", code=NOT_FETCHED)
        if name not in self._refused:  # a chat repeats its URLs in every later call
            try:
                return self._taken[self._admit(self._fetcher.fetch(url))]
            except AnswerkeyError as error:
                self._refused[name] = str(error), error.code
        message, code = self._refused[name]
        raise AnswerkeyError(message, code=code)

    def _admit(self, data: bytes) -> str:
        if (given := sha256(data)) in self._taken:
            return given
        found, kept = admitted(data)
        self._keep(found.sha256, kept)
        if found.kind == "image" and (sketch := sketch_of(kept)):
            self._keep(f"{found.sha256}.sketch", sketch.encode())
        self._taken[given] = found
        return given

    def _keep(self, name: str, data: bytes) -> None:
        try:
            self._path(name).write_bytes(data)
        except OSError as error:
            raise NoRoom(error.strerror) from error

    def _path(self, name: str) -> Path:
        self._disk = self._disk or tempfile.TemporaryDirectory(prefix="answerkey-files-")
        return Path(self._disk.name, name)


class NoRoom(Exception):
    """The temporary folder cannot take a file. It is no fault of a row, so it ends the import."""
