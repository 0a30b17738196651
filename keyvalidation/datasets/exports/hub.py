"""A folder for Hugging Face's `datasets`. Parquet, since from JSON it would guess each column's type."""

import json
from functools import partial
from typing import IO, Any

from keyvalidation.datasets.exports.attached import with_placeholders
from keyvalidation.datasets.exports.bundle import Bundle, plain_fields
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.hashing import canonical
from keyvalidation.store.database import batches

_METADATA = """\
---
configs:
  - config_name: default
    data_files:
      - split: {split}
        path: {split}.parquet
---

"""


def write(bundle: Bundle) -> None:
    bundle.files[f"{bundle.split}.parquet"] = partial(_write_table, bundle)
    bundle.note_flattened()
    bundle.note_placeholders()
    with_tools = sum(bool(row.tools) for row in bundle.rows)
    bundle.note(with_tools, "their tools are in `item`, as `tools`.")
    bundle.notes.append(
        "Nothing here scores a reply. `check` is JSON text, for `keyvalidation.check_reply`; "
        "comparing replies with `key` will give other scores."
    )
    bundle.describe('datasets.load_dataset("FOLDER")', _METADATA.format(split=bundle.split))


def _write_table(bundle: Bundle, out: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    schema = pa.Table.from_pylist([_record(bundle, bundle.rows[0])]).schema
    has_files = "attachments" in bundle.dataset.manifest
    if has_files:
        files = pa.list_(pa.struct({"bytes": pa.binary(), "path": pa.string()}))
        schema = schema.append(pa.field("images", files))
    if has_files and not any(
        one.kind == "document" for row in bundle.rows for one in row.attachments
    ):
        features = {"images": [{"_type": "Image"}]}  # so that `datasets` opens them
        schema = schema.with_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    with parquet.ParquetWriter(out, schema) as writer:
        for rows in batches(bundle.rows, 20 if has_files else 100_000):
            records = [_record(bundle, row) | {"images": _files(bundle, row)} for row in rows]
            writer.write_table(pa.Table.from_pylist(records, schema))


def _record(bundle: Bundle, row: FrozenRow) -> dict[str, Any]:
    prompt, item = with_placeholders(row, [bundle.messages(row), row.item])
    as_json = {"check": canonical(row.check), "item": canonical(item)}
    return {**plain_fields(row), "prompt": prompt, **as_json}


def _files(bundle: Bundle, row: FrozenRow) -> list[dict[str, Any]]:
    return [{"bytes": bundle.dataset.read(one), "path": one.file_name} for one in row.attachments]
