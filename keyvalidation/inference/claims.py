"""Claims on calls, so that of two sweeps with the same request only one pays.

The second waits for the first one's reply, and takes the call over if the first is killed.
"""

import secrets
import time
from collections.abc import Iterable

from sqlalchemy import delete, insert, update
from sqlmodel import Session, col, select

from keyvalidation.inference.stored import ReplyKey
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Claim

SILENT_SECONDS = 10  # after which a holder is taken for dead


def _name(key: ReplyKey) -> str:
    return f"{key[0]} {key[1]}"


class Claims:
    """One holder's claims. Each method needs a writing transaction."""

    def __init__(self) -> None:
        self._holder = secrets.token_hex(8)
        self._own = col(Claim.holder) == self._holder

    def take(self, session: Session, keys: Iterable[ReplyKey]) -> list[ReplyKey]:
        """Claim those that nobody holds, and return them."""
        taken: list[ReplyKey] = []
        for batch in batches(keys):
            query = select(Claim.request).where(col(Claim.request).in_(map(_name, batch)))
            held = set(session.exec(query))
            taken += (key for key in batch if _name(key) not in held)
        if taken:
            claim = insert(Claim).values(holder=self._holder, beat_at=time.time())
            session.connection().execute(claim, [{"request": _name(key)} for key in taken])
        return taken

    def renew(self, session: Session, finished: Iterable[ReplyKey]) -> None:
        for batch in batches(map(_name, finished)):
            session.exec(delete(Claim).where(self._own, col(Claim.request).in_(batch)))
        session.exec(update(Claim).where(self._own).values(beat_at=time.time()))

    def release(self, session: Session) -> None:
        session.exec(delete(Claim).where(self._own))


def release_abandoned(session: Session) -> None:
    """Delete the claims whose holders have gone silent."""
    session.exec(delete(Claim).where(col(Claim.beat_at) < time.time() - SILENT_SECONDS))
