"""What every check shares."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, field_validator

from keyvalidation.checks.calls.transcripts import last_said
from keyvalidation.checks.questions import NO, YES, Findings, JudgeQuestion
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.markers import find_stated
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.reading.thinking import without_thinking
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.verbatim import without_announcement
from keyvalidation.hashing import digest

# Raise this whenever any reply could get another verdict: stored scores are then worked out again.
SCORER_VERSION = 4
_MOST_OF_A_QUESTION = 600  # characters, from its end
_AN_END = 40  # characters of a context
_SENTENCE_END = re.compile(r"[.!?]\s|[。\n]")

ACCEPTED_BY_PEOPLE = "people accepted this answer"
REJECTED_BY_PEOPLE = "people rejected this answer"
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
VerdictName = Literal["correct", "wrong", "unreadable"]
WHOLE = "the whole answer"  # the name of a finding that a judge made elsewhere
_ASKING = (
    "Does the response give an answer to the input that means the same as one of the expected "
    "answers? Take those as right. Other wording and further true detail are fine. A response that "
    "contradicts them, leaves out their substance or offers several guesses does not."
)


class Fault(StrEnum):
    """What went wrong in a call or a query, as the board counts it."""

    TOOL = "wrong tool"
    MISSING_ARGUMENT = "missing argument"
    VALUE = "wrong value"
    INVENTED_ARGUMENT = "invented argument"
    MISSING_CALL = "missing call"
    EXTRA_CALL = "extra call"
    ORDER = "wrong order"
    REPEATED = "the faulted step"
    QUERY_FAILS = "query fails"
    COLUMNS = "other columns"
    ROWS = "other rows"


@dataclass(frozen=True)
class Verdict:
    """`span` is where the answer stands in the reply, as start and end character offsets.

    `grade` is the share of the check that was met, where it has parts, and `fields` says which.
    An `undecided` reply is `unreadable`, and waits for a judge or for people. `near` says that
    the verdict rests on words found in a longer text: an accepted answer, or part of one.
    """

    verdict: VerdictName
    answer: str | None
    span: tuple[int, int] | None
    reason: str
    grade: float | None = None
    undecided: bool = False
    near: bool = False
    by_people: bool = False  # the check holds their decision on this very answer
    fields: dict[str, bool] | None = field(default=None, hash=False)
    fault: Fault | None = None  # the first, in a reply that fails

    @property
    def declined(self) -> bool:
        """Whether the reply refuses to answer, although there is an answer."""
        return self.verdict == "wrong" and self.answer == ABSTENTION


class Check(BaseModel):
    """A check's fields are its JSON. A subclass that reads the whole reply needs only `apply`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    type: str
    passes: tuple[str, ...] = ()
    """Replies that must pass, before the row can be frozen."""
    fails: tuple[str, ...] = ()
    """Replies that must not pass."""

    @abstractmethod
    def apply(self, reply: str) -> Verdict:
        """Return the `Verdict` on the text of a reply."""

    @property
    def key(self) -> str | None:
        """The right answer as a person would write it, or None where there is no single one."""
        return None

    def right_replies(self) -> list[str]:
        return []

    def near_misses(self) -> list[str]:
        return []

    def for_row(self, context: str | None, markers: tuple[str, ...]) -> Self:
        """This check with what it needs from its row and task, so that it can stand alone."""
        return self

    def with_question(self, question: str, context: str | None = None) -> Self:
        """This check with its row's question, if it can use that to tell an answer from an aside."""
        return self

    def with_tools(self, tools: Sequence[Mapping[str, Any]]) -> Self:
        """This check with what it needs to know of its row's tools."""
        return self

    def meaning(self, answer: str) -> str:
        """Two answers that it has read are the same one if this is equal."""
        return answer

    @property
    def tells_replies_apart(self) -> bool:
        """False if replies that are nothing like its key may rightly pass."""
        return True

    def to_json(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", exclude_defaults=True, by_alias=True)
        return {"type": self.type, **fields}


def undecided(
    reason: str, answer: str | None, span: tuple[int, int] | None, near: bool = False
) -> Verdict:
    return Verdict("unreadable", answer, span, reason, undecided=True, near=near)


def declined(span: tuple[int, int] | None) -> Verdict:
    return Verdict("wrong", ABSTENTION, span, "it declines to answer")


def judged(faults: Sequence[str], answer: str | None, span: tuple[int, int] | None) -> Verdict:
    """Return a wrong verdict that gives the first faults, or a correct one if there are none."""
    if faults:
        return Verdict("wrong", answer, span, "; ".join(faults[:3]))
    return Verdict("correct", answer, span, "it meets the check")


class WholeCheck(Check):
    """The base of the built-in checks, which leave out a reply's thinking before they read it."""

    reads_runs: ClassVar[bool] = False  # otherwise it reads only the last thing that an agent said

    def apply(self, reply: str) -> Verdict:
        if not self.reads_runs and (said := last_said(reply)) is not reply:
            return replace(self.apply(said), span=None)
        try:
            return self.judge(without_thinking(reply))
        except Unreadable as why:
            return Verdict("unreadable", None, None, str(why))

    @abstractmethod
    def judge(self, text: str) -> Verdict:
        """`text` is the reply with its thinking blanked out."""


class MarkedCheck(WholeCheck):
    """A check that can be told where a reply's answer is: after a marker, or in a JSON field."""

    markers: tuple[str, ...] = ()
    """Further texts that come before an answer. One such as `$.result.label` names a JSON field."""

    @field_validator("markers")
    @classmethod
    def _not_blank(cls, markers: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(str.strip, markers)):
            raise ValueError("a marker cannot be blank")
        return markers

    def for_row(self, context: str | None, markers: tuple[str, ...]) -> Self:
        if not (markers or self.markers):
            return self
        return self.model_copy(update={"markers": tuple(dict.fromkeys(self.markers + markers))})


class KeyedCheck(MarkedCheck):
    """A check that asks whether a reply gives its key.

    Where the rules cannot tell, a judge may: `met` holds its findings. The question and the context
    let the rules tell an answer from an echo.
    """

    question: str = ""
    """The row's question, which a freeze adds."""
    context_ends: tuple[str, ...] = ()
    """The two ends of the row's context, likewise."""
    accepted: tuple[Text, ...] = ()
    """Whole answers that people have found right."""
    rejected: tuple[Text, ...] = ()
    """Whole answers that people have found wrong."""
    met: Findings | None = None
    reads_the_question: ClassVar[bool] = False

    def with_question(self, question: str, context: str | None = None) -> Self:
        if self.question or not self.reads_the_question:
            return self
        text = (context or "").strip()
        is_a_passage = len(_SENTENCE_END.findall(text, 0, _MOST_OF_A_QUESTION)) > 1
        ends = (text[:_AN_END], text[-_AN_END:]) if is_a_passage else ()
        return self.model_copy(
            update={"question": question[-_MOST_OF_A_QUESTION:], "context_ends": ends}
        )

    @staticmethod
    def form_of(answer: str) -> str:
        """A decision holds for the answers of one form."""
        return answer

    @property
    def _decisions(self) -> list[tuple[str, bool]]:
        return [(each, True) for each in self.accepted] + [(each, False) for each in self.rejected]

    @cached_property
    def _decided(self) -> dict[str, bool]:
        return {self.form_of(answer): is_right for answer, is_right in self._decisions}

    def by_people(self, answer: str, span: tuple[int, int] | None) -> Verdict | None:
        if not (self.accepted or self.rejected):
            return None
        forms = map(self.form_of, (answer, without_announcement(answer).strip()))
        is_right = next((self._decided[each] for each in forms if each in self._decided), None)
        if is_right is None:
            return None
        if is_right:
            return Verdict("correct", answer[:200], span, ACCEPTED_BY_PEOPLE, by_people=True)
        return Verdict("wrong", answer[:200], span, REJECTED_BY_PEOPLE, by_people=True)

    def with_decisions(self, decisions: Iterable[tuple[str, bool]]) -> Self:
        """This check with further answers accepted or rejected. A later decision stands."""
        every = [*self._decisions, *decisions]
        latest = {self.form_of(answer): (answer, is_right) for answer, is_right in every}
        accepted = sorted(answer for answer, is_right in latest.values() if is_right)
        rejected = sorted(answer for answer, is_right in latest.values() if not is_right)
        return self.model_validate(self.to_json() | {"accepted": accepted, "rejected": rejected})

    @property
    def answers(self) -> tuple[str, ...]:
        """The right answers, as a judge is shown them."""
        return (self.key or "",)

    @abstractmethod
    def by_rules(self, text: str) -> Verdict:
        """`text` is the reply with its thinking blanked out."""

    def stated(self, reply: str) -> str:
        """What a judge or a person reads of a reply."""
        return without_thinking(reply if self.reads_runs else last_said(reply)).strip()

    def judge(self, text: str) -> Verdict:
        found = self.by_rules(text)
        if not (self.question or self.context_ends or self.accepted or self.rejected or self.met):
            return found
        said = text.strip()
        if not found.by_people and (decided := self.by_people(said, found.span)):
            found = replace(decided, answer=found.answer)
        if found.verdict == "correct" and not found.by_people and self._is_echoed(said, found):
            found = undecided("it only repeats the question or its context", None, None)
        return self._with_finding(found, self.met) if self.met and found.undecided else found

    def _is_echoed(self, text: str, found: Verdict) -> bool:
        if self.context_ends and found.near and all(each in text for each in self.context_ends):
            return find_stated(text, self.markers) is None
        is_repeated = bool(self.question) and text.endswith(self.question)
        return is_repeated and fold(self.question) not in map(fold, self.answers)

    def _with_finding(self, found: Verdict, met: Findings) -> Verdict:
        if (is_met := met.get(self._finding_name, met.get(WHOLE))) is None:
            return found
        said = "gives an accepted answer" if is_met else "gives no accepted answer"
        verdict = Verdict("wrong", found.answer, found.span, f"the judge finds that it {said}")
        return replace(verdict, verdict="correct") if is_met else verdict

    @property
    def _finding_name(self) -> str:
        """A judge's finding is void once the answers that it was shown have changed."""
        return f"says {digest(self.answers)[:12]}"

    def questions(self, asked: str, reply: str, max_length: int | None) -> dict[str, JudgeQuestion]:
        """What a judge must say before the reply has a verdict."""
        if not self.apply(reply).undecided:
            return {}
        data = [
            ("Input", asked),
            ("Expected answers", "\n".join(f"- {each}" for each in self.answers)),
            ("Response", self.stated(reply)[:max_length]),
        ]
        return {self._finding_name: JudgeQuestion(data, _ASKING, {YES: YES, NO: NO})}
