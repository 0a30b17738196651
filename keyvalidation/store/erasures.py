"""The record of erasures, by which work that is under way learns what it must not store."""

from collections.abc import Iterable, Mapping

from sqlalchemy import bindparam, func
from sqlmodel import Session, col, select

from keyvalidation.store.tables import Erasure

# A text that gave way to its redacted form is entered as "redacted OLD NEW", by their subjects.
# Unlike one that was erased, it may be imported again.
_REDACTED = "redacted "
_SINCE = select(Erasure.subject).where(Erasure.serial > bindparam("serial"))


def last_erasure(session: Session) -> int:
    return session.exec(select(func.max(Erasure.serial))).one() or 0


def erased_since(session: Session, serial: int) -> set[str]:
    found = session.connection().scalars(_SINCE, {"serial": serial})
    return {each.removeprefix(_REDACTED).partition(" ")[0] for each in found}


def record_erasures(session: Session, subjects: Iterable[str]) -> None:
    serial = last_erasure(session) + 1
    for subject in subjects:
        session.merge(Erasure(subject=subject, serial=serial))


def record_redactions(session: Session, new_subjects: Mapping[str, str]) -> None:
    record_erasures(session, (f"{_REDACTED}{old} {new}" for old, new in new_subjects.items()))


def with_unredacted(session: Session, subjects: set[str]) -> set[str]:
    """Return these subjects, and those that their texts had before each redaction."""
    found = set(subjects)
    entries = select(Erasure.subject).where(col(Erasure.subject).startswith(_REDACTED))
    for entry in session.exec(entries.order_by(col(Erasure.serial).desc())):
        _, old, new = entry.split()
        found |= {old} if new in found else set()
    return found
