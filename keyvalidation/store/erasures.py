"""The record of erasures, by which work that is under way learns what it must not store."""

from collections.abc import Iterable

from sqlalchemy import bindparam, func
from sqlmodel import Session, select

from keyvalidation.store.tables import Erasure

# Marks a text that has given way to its redacted form. Unlike an erased one, it may be imported.
_REDACTED = "redacted "
_SINCE = select(Erasure.subject).where(Erasure.serial > bindparam("serial"))


def last_erasure(session: Session) -> int:
    return session.exec(select(func.max(Erasure.serial))).one() or 0


def erased_since(session: Session, serial: int) -> set[str]:
    found = session.connection().scalars(_SINCE, {"serial": serial})
    return {each.removeprefix(_REDACTED) for each in found}


def record_erasures(session: Session, subjects: Iterable[str]) -> None:
    serial = last_erasure(session) + 1
    for subject in subjects:
        session.merge(Erasure(subject=subject, serial=serial))


def record_redactions(session: Session, subjects: Iterable[str]) -> None:
    record_erasures(session, (_REDACTED + each for each in subjects))
