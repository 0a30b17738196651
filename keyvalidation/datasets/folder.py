"""The bytes of a frozen folder: sealing them, and proving that they have not changed.

docs/format.md is the specification.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from keyvalidation.content.parts import ATTACHMENTS, files_of
from keyvalidation.datasets.schema import Manifest
from keyvalidation.errors import AnswerkeyError, Refused
from keyvalidation.hashing import canonical, sha256
from keyvalidation.splits import FILES, HELDOUT, SPLITS, attached_path

FORMAT = 4
CRITERIA_FORMAT = 3  # for a set with no attachments, and nothing of agents
FORM_FORMAT = 2  # for a set with no criteria
PLAIN_FORMAT = 1  # for a set with no form and English prompts
MANIFEST, CARD, DEV_ONLY = "manifest.json", "README.md", "DEV-ONLY.txt"
RUNS = "runs.jsonl"  # in a dev-only copy
DATA_FILES = {split: f"{split}.jsonl" for split in SPLITS}
_HASHED = (*DATA_FILES.values(), CARD)
_DESKTOP_LITTER = ("Thumbs.db", "desktop.ini")
_FAULTS_NAMED = 10
_RUNS_LINE = re.compile(rb"SHA-256 ([0-9a-f]{64})")
_DIGEST_LINE = re.compile(rb'^  "digest": "([0-9a-f]{64})",\n', re.MULTILINE)


def json_lines(rows: Iterable[object]) -> bytes:
    text = "".join(canonical(row) + "\n" for row in rows)
    for character in "\x85\u2028\u2029":  # many readers take these for the end of a line
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text.encode()


def manifest_bytes(manifest: Mapping[str, Any]) -> bytes:
    return (json.dumps(manifest, ensure_ascii=False, indent=2, sort_keys=True) + "\n").encode()


def sealed(manifest: Manifest, files: Mapping[str, bytes]) -> Manifest:
    """Return the manifest with the files' hashes, and a digest over all the rest of it."""
    body: Manifest = {**manifest, "files": {name: sha256(files[name]) for name in _HASHED}}
    return {**body, "digest": _digest(body)}


def _digest(manifest: Mapping[str, Any]) -> str:
    return sha256(manifest_bytes({name: manifest[name] for name in manifest.keys() - {"digest"}}))


def dev_only_marker(digest: str, runs: str | None = None) -> bytes:
    """`runs` is the hash of the copy's runs, if it has any."""
    further = f"Its {RUNS} has the SHA-256 {runs}.\n" if runs else ""
    return f"A copy of {digest} without its held-out rows.\n{further}".encode()


def runs_hash(folder: Path) -> str | None:
    """Return the hash that a dev-only copy gives for its runs, or None if it has none."""
    found = _RUNS_LINE.search((folder / DEV_ONLY).read_bytes())
    return found[1].decode() if found else None


def is_frozen_folder(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (MANIFEST, *DATA_FILES.values()))


def _not_intact(folder: Path, faults: Mapping[str, list[str]]) -> Refused:
    words = {"changed": "has changed", "missing": "is missing", "extra": "does not belong to it"}
    found = [f"{name} {words[fault]}" for fault in words for name in faults[fault]]
    more = [f"and {len(found) - _FAULTS_NAMED:,} more"] if found[_FAULTS_NAMED:] else []
    said = "; ".join([*found[:_FAULTS_NAMED], *more])
    message = f"{folder} fails verification: {said}. Get a fresh copy."
    return Refused(message, code="not_intact", verified=False, **faults)


def verified_manifest(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest, or refuse it and name each changed, missing or extra file."""
    faults: dict[str, list[str]] = {"changed": [], "missing": [], "extra": []}
    manifest, intact = _read_manifest(folder)
    if intact and manifest["format"] > FORMAT:
        raise AnswerkeyError(
            f"{folder}: a newer answerkey froze this dataset (format {manifest['format']}; "
            f"this version reads {FORMAT}). Upgrade answerkey to open it.",
            code="newer_format",
        )
    if not intact:
        faults["changed" if (folder / MANIFEST).is_file() else "missing"].append(MANIFEST)
    # A manifest that has been tampered with may still say which other files were.
    expected = {name: manifest.get("files", {}).get(name) for name in _HASHED}
    if (folder / DEV_ONLY).exists():
        del expected[DATA_FILES[HELDOUT]]
        runs = runs_hash(folder)
        expected[DEV_ONLY] = sha256(dev_only_marker(manifest["digest"], runs)) if intact else None
        expected |= {RUNS: runs} if runs else {}
    found = {name: _file_hash(folder / name) for name in expected if (folder / name).is_file()}
    faults["missing"] += [name for name in expected if name not in found]
    if intact or not _seals(manifest, found):
        faults["changed"] += [
            name for name in found if (intact or expected[name]) and found[name] != expected[name]
        ]
    has_files = ATTACHMENTS in manifest or "databases" in manifest
    known = (MANIFEST, *expected, *_DESKTOP_LITTER, *([FILES] if has_files else ()))
    names = sorted(path.name for path in folder.iterdir())
    faults["extra"] = [name for name in names if name not in known and name[0] != "."]
    if has_files and not any(faults.values()):  # or the rows' lists cannot be trusted
        faults = _faults_of_attachments(
            folder, [each for each in SPLITS if DATA_FILES[each] in found]
        )
    if any(faults.values()):
        raise _not_intact(folder, faults)
    return manifest


def attached_paths(split: str, lines: Iterable[bytes]) -> dict[str, str]:
    """Return the hash of each attachment in a data file's rows, by its path in the folder."""
    holding = (line for line in lines if b'"attachments":' in line or b'"database":' in line)
    files = (each for line in holding for each in files_of(json.loads(line)["item"]))
    return {attached_path(split, each.file_name): each.sha256 for each in files}


def _faults_of_attachments(folder: Path, splits: Iterable[str]) -> dict[str, list[str]]:
    expected: dict[str, str] = {}
    for split in splits:
        with (folder / DATA_FILES[split]).open("rb") as lines:
            expected |= attached_paths(split, lines)
    files = (path for path in (folder / FILES).rglob("*") if path.is_file())
    own = (path for path in files if path.name[0] != "." and path.name not in _DESKTOP_LITTER)
    found = {path.relative_to(folder).as_posix() for path in own}

    def has_changed(name: str) -> bool:
        with (folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() != expected[name]

    return {
        "changed": sorted(filter(has_changed, found & expected.keys())),
        "missing": sorted(expected.keys() - found),
        "extra": sorted(found - expected.keys()),
    }


def _seals(manifest: Mapping[str, Any], hashes: Mapping[str, str]) -> bool:
    """Whether these hashes make the digest hold, so that the damage is to the manifest's own."""
    with suppress(ValueError):
        return _digest({**manifest, "files": hashes}) == manifest.get("digest")
    return False


def _read_manifest(folder: Path) -> tuple[dict[str, Any], bool]:
    """Return as much of the manifest as can be read, and whether its digest holds."""
    with suppress(
        FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError, RecursionError
    ):
        data = (folder / MANIFEST).read_bytes().replace(b"\r\n", b"\n")
        manifest, line = json.loads(data), _DIGEST_LINE.search(data)
        if isinstance(manifest["files"], dict) and isinstance(manifest["format"], int):
            rest = sha256(_DIGEST_LINE.sub(b"", data, 1))
            return manifest, bool(line and line[1].decode() == rest)
    return {}, False


def _file_hash(path: Path) -> str:
    """Git may turn LF into CRLF. No frozen file holds a CR of its own, so that is undone first."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            chunk += file.read(1) if chunk.endswith(b"\r") else b""
            hashed.update(chunk.replace(b"\r\n", b"\n") if b"\r" in chunk else chunk)
    return hashed.hexdigest()
