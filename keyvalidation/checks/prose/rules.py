"""The rules that look for an accepted answer in prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from keyvalidation.checks.numbers.numbering import has_its_numbering, is_another_numbering
from keyvalidation.checks.prose.denials import is_denied, is_unasserted
from keyvalidation.checks.prose.echoes import is_an_echo
from keyvalidation.checks.prose.guesses import is_a_guess
from keyvalidation.checks.prose.lookup import Prose
from keyvalidation.checks.prose.mentions import find_mentions
from keyvalidation.checks.prose.near_misses import has_its_codes, is_a_near_miss
from keyvalidation.checks.prose.passing import is_in_passing
from keyvalidation.checks.prose.surroundings import Surroundings, pattern
from keyvalidation.checks.prose.wordings import wordings
from keyvalidation.checks.prose.words import MONTHS, Word
from keyvalidation.checks.reading.refusals import Refusal, declines_in, refusal_in
from keyvalidation.checks.reading.yes_or_no import first_word_polarity, opening_polarity, polarity
from keyvalidation.checks.verbatim import is_short_answer

GIVEN = "it gives an accepted answer"
_SAYS_THERE_IS_NONE = pattern(
    r"\b(?:none|nothing|not|no(?![.,])|never|zero|n/a)\b|n['’]t|^\W*0\W*$|[无没不]"
)
_GLOSSED = re.compile(r"((?:[A-Z][\w'’.-]*+ ?){1,5}+), (?:who|which)\b[^.]*+\.?")
_MOST_READ = 20_000  # characters
# Why a mention earns no credit.
_DOUBTS = {
    is_denied: "it denies the answer",
    is_unasserted: "it mentions the answer without giving it",
    is_a_guess: "it gives the answer as one of several guesses",
    is_an_echo: "it only repeats the answer from the question",
    is_a_near_miss: "the answer is only part of another name, amount or date",
    is_in_passing: "it mentions the answer in passing, and may give another",
}


@dataclass(frozen=True)
class ProseFinding:
    """What the rules found in prose. `is_right` is None where they cannot tell.

    `near` says that part of an answer is there.
    """

    is_right: bool | None
    reason: str
    span: tuple[int, int] | None = None
    near: bool = False


def look_for(
    answers: Sequence[str], text: str, question_text: str, is_marked: bool = False
) -> ProseFinding:
    """A reply that `is_marked` as an answer gives it in its first sentence."""
    if not (short := list(filter(is_short_answer, map(_without_gloss, answers)))):
        return _beside_a_long_key(answers, text)
    answers = short
    polar = [each for each in map(polarity, answers) if each is not None]
    if polar and (said := opening_polarity(text, polar[0])) is not None:
        is_right = said in polar
        return ProseFinding(is_right, GIVEN if is_right else "it gives the opposite answer")
    if not (answers := [each for each in answers if polarity(each) is None]):
        return ProseFinding(None, "it does not open with a plain yes or no")
    reply, question = Prose(text), Prose(question_text)
    every = [each for answer in answers for each in wordings(answer, "where" in question)]
    coded = (each for each in answers if has_its_codes(each, text))
    possible = [each for each in coded if has_its_numbering(each, text, question_text)]
    accepted = {word.form for answer in every for word in answer}
    doubted: ProseFinding | None = None
    spoiled: set[int] = set()  # a looser match of the same words would only dodge the doubt
    for answer in (each for key in possible for each in wordings(key, "where" in question)):
        for mention in find_mentions(answer, reply, question):
            if {mention.first, mention.last} <= spoiled:
                continue
            around = Surroundings(mention, answer, reply, question, accepted, is_marked)
            span = around.first.start, around.last.end
            if (doubt := next((each for each in _DOUBTS if each(around)), None)) is None:
                return ProseFinding(True, GIVEN, span)
            doubted = doubted or ProseFinding(None, _DOUBTS[doubt], span, near=True)
            if doubt in (is_denied, is_unasserted):
                spoiled.update(range(mention.first, mention.last + 1))
            if doubt is is_denied:
                break
    if doubted:
        return doubted
    if _gives_another_figure(every, reply) or is_another_numbering(answers, text, question_text):
        return ProseFinding(False, "it gives another number or date")
    if any(form in reply and form not in question for form in accepted):
        return ProseFinding(None, "it has only part of an accepted answer", near=True)
    return ProseFinding(None, "it has no accepted answer, but may say the same in other words")


def refuses(text: str, answers: Sequence[str], question_text: str) -> bool:
    """Whether a reply declines, where nothing in it or in the key suggests that it may be right."""
    refusal = refusal_in(text)
    if refusal < Refusal.SOURCE_LACKS or any(map(declines_in, answers)):
        return False
    if refusal == Refusal.SOURCE_LACKS and any(map(_SAYS_THERE_IS_NONE.search, answers)):
        return False
    reply, question = Prose(text[:_MOST_READ]), Prose(question_text)
    for answer in (each for each in answers if polarity(each) is None):
        new = {word.form for word in Prose(answer).content if word.form not in question}
        if new and sum(form in reply for form in new) > len(new) / 2:
            return False
    return True


def _without_gloss(answer: str) -> str:
    """The name alone, of a key such as "Ada Quill, who was the mayor"."""
    return found[1] if (found := _GLOSSED.fullmatch(answer)) else answer


def _beside_a_long_key(answers: Sequence[str], text: str) -> ProseFinding:
    """The rules can show only that a reply opens with the opposite yes or no."""
    wanted, said = {first_word_polarity(each) for each in answers}, first_word_polarity(text)
    if said is not None and wanted == {not said}:
        return ProseFinding(False, "it gives the opposite answer")
    reply, forms = Prose(text), {word.form for word in Prose(answers[0]).content}
    is_near = sum(form in reply for form in forms) > len(forms) / 2
    return ProseFinding(None, "it is not the key word for word, but may say the same", near=is_near)


def _gives_another_figure(answers: Sequence[Sequence[Word]], reply: Prose) -> bool:
    """Whether the key and the whole reply are each just a number or a date, and they conflict."""

    def figures(words: Sequence[Word]) -> set[str] | None:
        is_figure = all(word.is_number or word.form in MONTHS for word in words)
        plain = all(word.form.isalnum() and not word.form.endswith("s") for word in words)
        return {word.form for word in words} if words and is_figure and plain else None

    said, keys = figures(reply.content), list(map(figures, answers))
    if not (said and keys):
        return False
    return all(key and not (said <= key or key <= said) for key in keys)
