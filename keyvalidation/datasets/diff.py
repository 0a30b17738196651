"""What changed between two versions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from keyvalidation.datasets.evidence import Pseudonyms, why_left_out
from keyvalidation.datasets.frozen import COMPARED, FrozenRow, FrozenVersion
from keyvalidation.datasets.unshown import field_hashes
from keyvalidation.errors import AnswerkeyError
from keyvalidation.splits import DEV, HELDOUT, SPLITS
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import load_task, task_names
from keyvalidation.tasks.ledger import Purpose, Use, looking
from keyvalidation.tasks.rows import rows_where
from keyvalidation.wording import listed


@dataclass(frozen=True)
class RowChange:
    """`fields` is ["added"], ["removed"], or the fields of the row that differ."""

    id: str
    split: str
    fields: list[str]
    old_key: str | None
    new_key: str | None
    reason: str | None


@dataclass(frozen=True)
class Diff:
    old: int
    new: int
    counts: dict[str, dict[str, int]]  # by split, then by field
    rows: list[RowChange]


def changes(old: Iterable[FrozenRow], new: Iterable[FrozenRow], split: str) -> Iterator[RowChange]:
    """Yield each row that was added, changed or removed."""
    before = {row.id: (row.key, row.field_hashes) for row in old}
    for row in new:
        key, hashes = before.pop(row.id, (None, None))
        if fields := _changed_fields(hashes, row.field_hashes):
            decided = row.evidence["resolution"]
            reason = decided["reason"] if decided and "key" in fields else None
            yield RowChange(row.id, split, fields, key, row.key, reason)
    for name, (key, _) in before.items():
        yield RowChange(name, split, ["removed"], key, None, None)


def _changed_fields(old: list[int] | None, new: list[int] | None) -> list[str]:
    if old is None or new is None:
        return ["added" if old is None else "removed"]
    fields = [name for name, then, now in zip(COMPARED, old, new, strict=True) if then != now]
    following = ("check", "evidence") if "key" in fields else ()
    return [name for name in fields if name not in following]


def count_changes(found: Iterable[RowChange]) -> dict[str, int]:
    return _count(each.fields for each in found)


def _count(fields: Iterable[list[str]]) -> dict[str, int]:
    return dict(sorted(Counter(name for each in fields for name in each).items()))


def describe_changes(counts: Mapping[str, Mapping[str, int]]) -> str:
    def phrase(name: str, rows: int) -> str:
        return f"{rows:,} {name}" if name in ("added", "removed") else f"{name} changed in {rows:,}"

    return " ".join(
        f"{'Dev' if split == DEV else 'Held-out'} rows: "
        f"{listed((phrase(*each) for each in own.items()), 9) or 'no change'}."
        for split, own in counts.items()
    )


def diff(old: FrozenVersion, new: FrozenVersion, access: Access | None = None) -> Diff:
    """Compare two versions. Held-out rows are counted, and named only with `access`."""
    if old.task != new.task:
        raise AnswerkeyError(
            f"{old.task} and {new.task} are different tasks. Name two versions of one.",
            code="different_tasks",
        )
    found = {
        split: list(changes(old.rows(split, access), new.rows(split, access), split))
        for split in (SPLITS if access else [DEV])
    }
    counts = {split: count_changes(own) for split, own in found.items()}
    if not (access or old.dev_only or new.dev_only):
        then, now = field_hashes(old, HELDOUT), field_hashes(new, HELDOUT)
        counts[HELDOUT] = _count(_changed_fields(then.get(row), now.get(row)) for row in then | now)
    found[DEV] = _with_reasons(found[DEV], new.manifest["left_out"].get("removed", {}))
    return Diff(old.version, new.version, counts, [each for own in found.values() for each in own])


def diff_with_heldout(
    project: Project, old: FrozenVersion, new: FrozenVersion, reason: str | None
) -> Diff:
    """Compare two versions and name the held-out rows too, which is a use in the ledger."""
    use = Use(new.task, Purpose.DIFF, str(old.version), reason, new.version)
    with looking(lambda: project, use, wanted=True) as access:
        found = diff(old, new, access)
    with project.read() as session:  # a manifest names no held-out row, so only the project knows
        if new.task not in task_names(session):
            return found
        task = load_task(session, new.task)
        dropped = rows_where(session, task, Row.state == State.DROPPED, access=access)
        names = Pseudonyms(session, task)
        reasons = {each.item.name: why_left_out(each, names) for each in dropped}
    return replace(found, rows=_with_reasons(found.rows, reasons))


def _with_reasons(rows: list[RowChange], reasons: Mapping[str, str]) -> list[RowChange]:
    return [
        replace(each, reason=each.reason or reasons.get(each.id))
        if each.fields == ["removed"]
        else each
        for each in rows
    ]
