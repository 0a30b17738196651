"""Keeping held-out rows out of the messages of failed calls, since a provider may quote its prompt."""

import re
from functools import cached_property

from sqlmodel import select

from keyvalidation.heldout.rows import visible
from keyvalidation.inference.completion import CallFailed, Fatal, NotAsked
from keyvalidation.inference.responders import ModelRequest
from keyvalidation.kinds.content import subject_of
from keyvalidation.store.database import Database
from keyvalidation.store.tables import Item, Row

_QUOTATION = re.compile("“.*”", re.DOTALL)  # as `failures.quotation` marks it
_WITHHELD = "an error whose text is withheld, since it may quote a held-out row"


class Withholder:
    """Knows the project's held-out rows by their text. `all_held_out` covers a folder from elsewhere."""

    def __init__(self, database: Database, all_held_out: bool) -> None:
        self._database, self._all_held_out = database, all_held_out

    @cached_property
    def _subjects(self) -> set[str]:
        query = select(Item.content).join(Row).where(~visible())
        with self._database.read() as session:
            return set(map(subject_of, session.exec(query.execution_options(yield_per=5000))))

    def showable(self, failure: Exception, request: ModelRequest) -> Exception:
        """Return the failure, with only answerkey's own words if the request's row is held out."""
        if isinstance(failure, NotAsked):
            return failure
        if not (self._all_held_out or request.subject in self._subjects):
            return failure
        if not isinstance(failure, CallFailed):
            return CallFailed(f"{type(failure).__name__}: {_WITHHELD}")
        said = _QUOTATION.sub(_WITHHELD, str(failure))
        return Fatal(said) if isinstance(failure, Fatal) else CallFailed(said)
