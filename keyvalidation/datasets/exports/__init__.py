"""A frozen dataset in the layouts of other tools. Each format is a function in a module here."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from keyvalidation.checks.registry import types_in
from keyvalidation.datasets.exports import (
    copies,
    hub,
    inspect_ai,
    lm_eval,
    pairs,
    promptfoo,
    sheets,
)
from keyvalidation.datasets.exports.bundle import BoardRuns, Bundle
from keyvalidation.datasets.frozen import FrozenVersion, no_rows_in
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.files import require_empty, staged, write_files, write_into
from keyvalidation.memory import Memory
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.ledger import Purpose, Use, looking

FORMATS: dict[str, Callable[[Bundle], None]] = {
    "dev": copies.dev_only,
    "inspect": inspect_ai.write,
    "lm-eval": lm_eval.write,
    "promptfoo": promptfoo.write,
    "huggingface": hub.write,
    "csv": sheets.write_csv,
    "xlsx": sheets.write_xlsx,
    "pairs": pairs.write,
}
ReadRuns = Callable[[], BoardRuns | None]  # which is called only for a dev-only copy
_examples = Memory(8)
_UNSUITED = ("wrong_kind", "not_exportable", "all_need_judges")  # the codes of errors
_MOST_FOR_A_BROWSER = 200_000_000
_ALSO_CALLED = {"hf": "huggingface", "lm-evaluation-harness": "lm-eval", "dev-only": "dev"}


@dataclass(frozen=True)
class Exported:
    path: Path
    format: str
    split: str
    rows: int
    files: list[str]
    notes: list[str]  # what was approximated or left out


def _format_named(given: str) -> str:
    name = given.lower().replace("_", "-")
    require_known("format", name := _ALSO_CALLED.get(name, name), FORMATS)
    return name


def _bundle(
    dataset: FrozenVersion,
    name: str,
    runs: ReadRuns,
    split: str = DEV,
    access: Access | None = None,
) -> Bundle:
    dataset.require_unerased()
    bundle = Bundle(dataset, name, split, list(dataset.rows(split, access)))
    if not bundle.rows:
        raise no_rows_in(split)
    if name == "dev" and split == DEV:
        bundle.runs = runs()
    FORMATS[name](bundle)
    bundle.files |= bundle.attached.writers
    return bundle


def formats_for(dataset: FrozenVersion) -> list[str]:
    """List the formats that can take these rows. One row for each sort of check shows that."""
    rows = _examples.recall(
        dataset.identity, lambda: {frozenset(types_in(row.check)): row for row in dataset.rows(DEV)}
    ).values()

    def takes(name: str) -> bool:
        try:
            FORMATS[name](Bundle(dataset, name, DEV, list(rows)))
        except AnswerkeyError as error:
            return error.code not in _UNSUITED
        return True

    return [name for name in FORMATS if name == "dev" or takes(name)]


def export(
    open_project: Callable[[], Project],
    dataset: FrozenVersion,
    format_: str,
    out: Path,
    split: str = DEV,
    reason: str | None = None,
    runs: ReadRuns = lambda: None,
) -> Exported:
    """Write a split to a new folder in another format. The project is opened only for its ledger."""
    require_empty(out := out.resolve())
    if dataset.path.resolve() in out.parents:
        raise AnswerkeyError(
            f"{out} is inside the frozen folder, which must not change. Name another.",
            code="inside_frozen_folder",
        )
    use = Use(dataset.task, Purpose.EXPORT, _format_named(format_), reason, dataset.version)
    with staged(out) as draft, looking(open_project, use, is_held_out(split)) as access:
        bundle = _bundle(dataset, use.detail, runs, split, access)
        write_files(draft, bundle.files)
    names = sorted({name.partition("/")[0] for name in bundle.files})
    return Exported(out, bundle.format, split, len(bundle.rows), names, bundle.notes)


def zipped(dataset: FrozenVersion, format_: str, runs: ReadRuns = lambda: None) -> bytes:
    """Return the dev rows' export as a zip file, for a browser."""
    buffer, attached = io.BytesIO(), dataset.manifest.get("attachments")
    if attached and attached[DEV]["bytes"] > _MOST_FOR_A_BROWSER:
        raise AnswerkeyError(
            f"Its images and PDFs come to more than {_MOST_FOR_A_BROWSER // 10**6} MB, which is "
            "too much for a download. Export it from a terminal.",
            code="too_large",
        )
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _bundle(dataset, format_, runs).files.items():
            with archive.open(name, "w") as file:
                write_into(file, data)
    return buffer.getvalue()
