"""A folder for Hugging Face's `datasets`. Parquet, since from JSON it would guess each column's type."""

import io

from keyvalidation.datasets.exports.bundle import Bundle, plain_fields
from keyvalidation.hashing import canonical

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
    import pyarrow as pa
    from pyarrow import parquet

    rows = []
    for row in bundle.rows:
        as_json = {"check": canonical(row.check), "item": canonical(row.item)}
        rows.append({**plain_fields(row), "prompt": bundle.messages(row), **as_json})
    buffer = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(rows), buffer)
    bundle.files[f"{bundle.split}.parquet"] = buffer.getvalue()
    bundle.note_flattened()
    with_tools = sum(bool(row.tools) for row in bundle.rows)
    bundle.note(with_tools, "their tools are in `item`, as `tools`.")
    bundle.notes.append(
        "Nothing here scores a reply. `check` is JSON text, for `keyvalidation.check_reply`; "
        "comparing replies with `key` will give other scores."
    )
    bundle.describe('datasets.load_dataset("FOLDER")', _METADATA.format(split=bundle.split))
