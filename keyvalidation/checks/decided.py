"""The base of the checks that can hold people's decisions on whole answers."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Self

from pydantic import StringConstraints

from keyvalidation.checks.base import KeyedCheck, Verdict
from keyvalidation.checks.verbatim import form_of, without_announcement

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
ACCEPTED_BY_PEOPLE = "people accepted this answer"
REJECTED_BY_PEOPLE = "people rejected this answer"


class DecidedCheck(KeyedCheck):
    """`accepted` and `rejected` are whole answers that people have decided."""

    value: Text
    accepted: tuple[Text, ...] = ()
    rejected: tuple[Text, ...] = ()

    @cached_property
    def _decided(self) -> dict[str, bool]:
        right = dict.fromkeys(map(form_of, self.accepted), True)
        return right | dict.fromkeys(map(form_of, self.rejected), False)

    def by_people(self, answer: str, span: tuple[int, int] | None) -> Verdict | None:
        forms = map(form_of, (answer, without_announcement(answer)) if self._decided else ())
        is_right = next((self._decided[each] for each in forms if each in self._decided), None)
        if is_right is None:
            return None
        if is_right:
            return Verdict("correct", answer[:200], span, ACCEPTED_BY_PEOPLE, by_people=True)
        return Verdict("wrong", answer[:200], span, REJECTED_BY_PEOPLE, by_people=True)

    def with_decisions(self, decisions: Iterable[tuple[str, bool]]) -> Self:
        """This check with further answers accepted or rejected. A later decision stands."""
        earlier = [(each, True) for each in self.accepted] + [
            (each, False) for each in self.rejected
        ]
        latest = {
            form_of(answer): (answer, is_right) for answer, is_right in (*earlier, *decisions)
        }
        return self.model_validate(
            self.to_json()
            | {
                name: sorted(answer for answer, is_right in latest.values() if is_right == wanted)
                for name, wanted in (("accepted", True), ("rejected", False))
            }
        )
