"""Parquet files.

They are read a page at a time, which takes 600 to 800 MB if a page has 1,000 files of 200 kB. The
files inside one row may come to 50 MB, where JSON allows 22 MB and CSV 7 MB.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.embedded import data_url, media_type_of
from keyvalidation.intake.reading.records import (
    MAX_RECORD_CHARACTERS,
    TOO_LONG,
    Origin,
    Record,
    is_too_long,
)
from keyvalidation.media.limits import MAX_FILE_BYTES

_VAST_BYTES = 5 * MAX_RECORD_CHARACTERS
_BATCH_BYTES = 8_000_000
_FILES_TOO_LARGE = (
    f"it holds a file larger than the limit of {MAX_FILE_BYTES // 10**6} MB, or more than "
    f"{_VAST_BYTES // 10**6} MB in all. Save smaller copies."
)


def read_parquet(path: Path, name: str) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    origin = Origin(name, "row")
    try:
        # Unbuffered, a whole group of rows would be read at once.
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            _require_no_vast_row(file.metadata, name)
            number = 0
            for batch in file.iter_batches(_rows_at_a_time(file), use_threads=False):
                may_be_long = batch.nbytes > MAX_RECORD_CHARACTERS // 10  # as JSON, it grows
                for row in batch.to_pylist():
                    number += 1
                    yield _record(origin, number, row, may_be_long)
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise AnswerkeyError(
            f"{name}: this is not a readable Parquet file ({error}). Export it again.",
            code="unreadable_file",
        ) from error


def _rows_at_a_time(file: Any) -> int:
    """A column's stated size says little where it repeats a file, since it keeps that only once."""
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    widest = max((each.total_byte_size // max(each.num_rows, 1) for each in groups), default=0)
    has_bytes = any(
        each.physical_type == "BYTE_ARRAY" and each.logical_type.type == "NONE"
        for each in file.schema
    )
    if has_bytes:
        return 1 if widest > 10_000 else 16
    return max(1, min(2000, _BATCH_BYTES // max(widest, 1)))


def _record(origin: Origin, number: int, row: dict[str, Any], may_be_long: bool) -> Record:
    if may_be_long:
        sizes: list[int] = []
        rest = _plain(row, lambda data: sizes.append(len(data)))
        if max(sizes, default=0) > MAX_FILE_BYTES or sum(sizes) > _VAST_BYTES:
            return Record(origin, number, {"text": ascii(rest)[:1000]}, _FILES_TOO_LARGE)
        if is_too_long(rest):
            return Record(origin, number, {"text": ascii(rest)[:1000]}, TOO_LONG)
    return Record(origin, number, _plain(row, data_url))


def _require_no_vast_row(metadata: Any, name: str) -> None:
    """The sizes that the file states can show such a row before any of it is unpacked."""
    first = 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if group.total_byte_size > _VAST_BYTES * max(group.num_rows, 1):
            raise AnswerkeyError(
                f"{name}, rows {first:,} to {first + group.num_rows - 1:,}: a row is longer than the "
                f"limit of {MAX_RECORD_CHARACTERS:,} characters, or has more than "
                f"{_VAST_BYTES // 10**6} MB of files. Shorten it.",
                code="too_large",
            )
        first += group.num_rows


def _plain(value: Any, as_file: Callable[[bytes], str | None]) -> Any:
    """The value in JSON's types."""
    if isinstance(value, dict):
        if isinstance(value.get("bytes"), bytes) and "path" in value:  # Hugging Face's files
            value = {**value, "bytes": as_file(value["bytes"])}
        return {str(name): _plain(child, as_file) for name, child in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(child, as_file) for child in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return as_file(value) if media_type_of(value) else value.decode(errors="backslashreplace")
    return value if value is None or isinstance(value, str | int) else str(value)
