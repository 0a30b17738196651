"""The frozen folder itself, without its held-out rows and with its board's dev runs."""

from keyvalidation.content.parts import files_of
from keyvalidation.datasets.attached import AS_BINARY
from keyvalidation.datasets.exports.bundle import Bundle
from keyvalidation.datasets.folder import (
    CARD,
    DATA_FILES,
    DEV_ONLY,
    MANIFEST,
    RUNS,
    dev_only_marker,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import sha256
from keyvalidation.splits import DEV, attached_path
from keyvalidation.wording import listed


def dev_only(bundle: Bundle) -> None:
    if bundle.split != DEV:
        raise AnswerkeyError("A dev-only copy has no held-out rows.", code="dev_only_export")
    for name in (MANIFEST, CARD, DATA_FILES[DEV]):
        bundle.files[name] = (bundle.dataset.path / name).read_bytes()
    for file in (each for row in bundle.rows for each in files_of(row.item)):
        bundle.attached.copy(file, attached_path(DEV, file.file_name))
    bundle.files |= AS_BINARY if bundle.attached.writers else {}
    if runs := bundle.runs:
        bundle.files[RUNS] = runs.data
        bundle.notes.append(f"It carries these runs, to compare with: {listed(runs.names, 20)}.")
    bundle.files[DEV_ONLY] = dev_only_marker(
        bundle.dataset.digest, sha256(runs.data) if runs else None
    )
