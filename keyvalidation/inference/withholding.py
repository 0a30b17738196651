"""Keeping held-out rows out of the messages of failed calls, since a provider may quote its prompt."""

import re
from copy import copy
from functools import cached_property

from keyvalidation.inference.completion import CallFailed, NotAsked
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.store.database import Database
from keyvalidation.tasks.held_out import held_out_subjects

_QUOTATION = re.compile("“.*”", re.DOTALL)  # as `failures.quotation` marks it
_WITHHELD = "an error whose text is withheld, since it may quote a held-out row"


class Withholder:
    """Knows the project's held-out rows by their text. `all_held_out` covers a folder from elsewhere."""

    def __init__(self, database: Database, all_held_out: bool) -> None:
        self._database, self._all_held_out = database, all_held_out

    @cached_property
    def _subjects(self) -> set[str]:
        with self._database.read() as session:
            return held_out_subjects(session)

    def showable(self, failure: Exception, request: ModelRequest) -> Exception:
        """Return the failure, with only answerkey's own words if the request's row is held out."""
        if isinstance(failure, NotAsked) or request.is_trial:
            return failure
        if not (self._all_held_out or request.subject in self._subjects):
            return failure
        if not isinstance(failure, CallFailed):
            return CallFailed(f"{type(failure).__name__}: {_WITHHELD}")
        withheld = copy(failure)
        withheld.args = (_QUOTATION.sub(_WITHHELD, str(failure)),)
        return withheld
