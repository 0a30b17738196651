"""What every check shares."""

import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, field_validator

from keyvalidation.checks.abstention import ABSTENTION, abstains
from keyvalidation.checks.markers import Passage, locate_in
from keyvalidation.checks.markup import fold
from keyvalidation.checks.questions import NO, YES, Findings, JudgeQuestion
from keyvalidation.checks.refusals import Refusal, declines_in, refusal_in
from keyvalidation.checks.thinking import without_thinking
from keyvalidation.checks.unreadable import Unreadable
from keyvalidation.hashing import digest

# Raise this whenever any reply could get another verdict: stored scores are then worked out again.
SCORER_VERSION = 3
_MOST_OF_A_QUESTION = 600  # characters, from its end

VerdictName = Literal["correct", "wrong", "unreadable"]
Value = TypeVar("Value")
WHOLE = "the whole answer"  # the name of a finding that a judge made elsewhere
# A model that does not stop makes up a further question, and answers that too.
RUN_ON = re.compile(
    r"\n[ \t#*]{0,8}(?:(?:Q|Question|Problem|Human|User|问题)[ \d*]{0,6}[:：]|# Input\b)|<\|(?:im_|eot|end)",
    re.IGNORECASE,
)
_ASKING = (
    "Does the response give an answer to the input that means the same as one of the expected "
    "answers? Take those as right. Other wording and further true detail are fine. A response that "
    "contradicts them, leaves out their substance or offers several guesses does not."
)
_LONGEST_STRAY = 3  # words. A longer reply may say the key in other words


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
    passes: tuple[str, ...] = ()  # replies that must pass, and
    fails: tuple[str, ...] = ()  # replies that must not, before the row can be frozen

    @abstractmethod
    def apply(self, reply: str) -> Verdict: ...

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

    def with_question(self, question: str) -> Self:
        """This check with its row's question, if it can use that to tell an answer from an aside."""
        return self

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
    if faults:
        return Verdict("wrong", answer, span, "; ".join(faults[:3]))
    return Verdict("correct", answer, span, "it meets the check")


class MarkedCheck(Check):
    """A check that can be told where a reply's answer is: after a marker, or in a JSON field."""

    markers: tuple[str, ...] = ()

    @field_validator("markers")
    @classmethod
    def _not_blank(cls, markers: tuple[str, ...]) -> tuple[str, ...]:
        if not all(marker.strip() for marker in markers):
            raise ValueError("a marker cannot be blank")
        return markers

    def for_row(self, context: str | None, markers: tuple[str, ...]) -> Self:
        if not (markers or self.markers):
            return self
        return self.model_copy(update={"markers": tuple(dict.fromkeys(self.markers + markers))})


class KeyedCheck(MarkedCheck):
    """A check that asks whether a reply gives its key. Where the rules cannot tell, a judge may:
    `met` holds its findings. The `question` lets the rules tell an answer from an echo or an aside."""

    question: str = ""
    met: Findings | None = None
    reads_the_question: ClassVar[bool] = False

    def with_question(self, question: str) -> Self:
        if self.question or not self.reads_the_question:
            return self
        return self.model_copy(update={"question": question[-_MOST_OF_A_QUESTION:]})

    @property
    def answers(self) -> tuple[str, ...]:
        """The right answers, as a judge is shown them."""
        return (self.key or "",)

    @abstractmethod
    def by_rules(self, text: str) -> Verdict:
        """`text` is the reply with its thinking blanked out."""

    def stated(self, reply: str) -> str:
        """What a judge or a person reads of a reply."""
        return without_thinking(reply).strip()

    def apply(self, reply: str) -> Verdict:
        try:
            text = without_thinking(reply)
        except Unreadable as why:
            return Verdict("unreadable", None, None, str(why))
        found = self.by_rules(text)
        if found.verdict == "correct" and not found.by_people and self._is_echoed(text.strip()):
            found = undecided("it only repeats the question", None, None)
        return self._with_finding(found, self.met) if self.met and found.undecided else found

    def _is_echoed(self, text: str) -> bool:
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
        return {self._finding_name: JudgeQuestion.about(data, _ASKING, {YES: YES, NO: NO})}


class AnswerCheck(KeyedCheck, Generic[Value]):
    """A check on one short answer: find it, read it without the key, then compare."""

    @property
    @abstractmethod
    def key(self) -> str: ...

    @abstractmethod
    def near_answers(self) -> list[str]:
        """Answers that come close to the key, and must fail."""

    @abstractmethod
    def read(self, passage: Passage) -> Value:
        """The passage's value, or `Unreadable`. This must not look at the key."""

    @abstractmethod
    def accepts(self, value: Value) -> bool: ...

    def offers_abstention(self) -> bool:
        """Whether the abstention phrase is one of the options, and so an ordinary value."""
        return False

    def accepts_abstention(self) -> bool:
        return False

    def by_rules(self, text: str) -> Verdict:
        found = self._on_last_answer(text)
        if found.verdict != "wrong" or not (further := RUN_ON.search(text.lstrip())):
            return found
        if self._on_last_answer(text.lstrip()[: further.start()]).verdict != "correct":
            return found
        return undecided("it answers, then runs on into another question", None, found.span, True)

    def _on_last_answer(self, text: str) -> Verdict:
        passage = None
        try:
            passage = locate_in(text, self.markers)
            if self.offers_abstention() or not abstains(passage):
                return self.compared(self.read(passage), passage, text)
        except Unreadable as why:
            return self.unread(text, passage, why)
        if self.accepts_abstention():
            return Verdict("correct", ABSTENTION, passage.span, "it meets the key")
        return declined(passage.span)

    def compared(self, value: Value, passage: Passage, reply: str) -> Verdict:
        if self.accepts(value):
            return Verdict("correct", str(value), passage.span, "it meets the key")
        return Verdict("wrong", str(value), passage.span, "it differs from the key")

    def unread(self, text: str, passage: Passage | None, why: Unreadable) -> Verdict:
        """The verdict on a reply whose answer cannot be read. It is undecided if it could be right."""
        span, said = (passage.span, passage.text) if passage else (None, text)
        if self.mentions_the_key(said):
            return undecided(str(why), None, span, near=True)
        is_answerable = not (self.offers_abstention() or any(map(declines_in, self.answers)))
        if is_answerable and refusal_in(said) >= Refusal.SOURCE_LACKS:
            return declined(span)
        if len(said.split(maxsplit=_LONGEST_STRAY)) > _LONGEST_STRAY or not said.isascii():
            return undecided(str(why), None, span)
        return Verdict("unreadable", None, span, str(why))

    def mentions_the_key(self, text: str) -> bool:
        return fold(self.key) in fold(text)

    def right_replies(self) -> list[str]:
        return reply_formats(self.key)

    def near_misses(self) -> list[str]:
        withdrawn = [f"ANSWER: {self.key}\nNo.\nANSWER: {each}" for each in self.near_answers()[:1]]
        unsaid = f"<think>ANSWER: {self.key}"
        return [*(f"ANSWER: {each}" for each in self.near_answers()), *withdrawn, unsaid]


def reply_formats(answer: str) -> list[str]:
    """The ways in which models commonly dress an answer."""
    formats = [
        f"ANSWER: {answer}",
        f"Some reasoning.\n\n**Answer:** {answer}",
        f"<think>ANSWER: 0</think>\n## Final answer\n- {answer}\n",
        f"<answer>{answer}</answer>",
        json.dumps({"answer": answer}),
        f"答案：{answer}",
    ]
    return (
        formats if set(answer) & set("{}\\") else [*formats, rf"So $\boxed{{\text{{{answer}}}}}$"]
    )
