"""A judge's brief: all that it is told about one question, apart from the item."""

from dataclasses import dataclass, replace
from functools import cached_property

from keyvalidation.checks.questions import JudgeQuestion, ShownExample
from keyvalidation.content.types import Content, Scheme
from keyvalidation.hashing import digest
from keyvalidation.questions.base import Judging

_BLANK = Content("", response="", a="", b="")


@dataclass(frozen=True)
class BriefExample:
    """A row with people's answer on it, and the reason that the judge is given."""

    row: str
    content: Content
    answer: str
    why: str = ""


@dataclass(frozen=True)
class Brief:
    judging: Judging
    scheme: Scheme
    instructions: str = ""
    examples: tuple[BriefExample, ...] = ()

    @property
    def is_tuned(self) -> bool:
        return bool(self.instructions or self.examples)

    @cached_property
    def parts(self) -> int:
        """The number of calls for one item."""
        return len(self.judging.questions(_BLANK, self.scheme))

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes whenever the judge would be asked otherwise."""
        return digest([each.text for each in self.questions(_BLANK).values()])[:24]

    def questions(
        self, content: Content, max_length: int | None = None
    ) -> dict[str, JudgeQuestion]:
        """Return what the judge is asked about an item, by part."""
        texts = {name: getattr(content, name) for name in ("response", "a", "b")}
        cut = {name: text[:max_length] for name, text in texts.items() if text}
        plain = self.judging.questions(replace(content, **cut), self.scheme)
        contents = (content, *(each.content for each in self.examples))
        attachments = [file for each in contents for file in each.attachments]
        return {
            part: replace(
                question,
                instructions=self.instructions,
                examples=self._shown(part, question),
                attachments=attachments,
            )
            for part, question in plain.items()
        }

    def _shown(self, part: str, question: JudgeQuestion) -> list[ShownExample]:
        """An example of a pair stands in the order in which the pair is asked."""
        judging, words = self.judging, {value: word for word, value in question.values.items()}
        is_swapped = part in judging.orders[1:]
        return [
            ShownExample(
                judging.texts(each.content, is_swapped),
                words[judging.findings(each.answer, part, self.scheme)[part] or ""],
                each.why,
            )
            for each in sorted(self.examples, key=lambda each: each.row)
        ]
