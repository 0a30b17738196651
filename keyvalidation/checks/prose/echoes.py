"""Whether a reply gives an answer that the question already holds, or only repeats it."""

import re
from collections.abc import Sequence

from keyvalidation.checks.prose.lookup import Prose
from keyvalidation.checks.prose.mentions import in_a_row
from keyvalidation.checks.prose.surroundings import DRESS, Surroundings, pattern
from keyvalidation.checks.prose.words import FILLING, Word, plain_form

_GIVES = pattern(
    rf"(?:\b(?:is|are|was|were|called|named|as|it['’]s)|:|是)(?:\ (?:the|an?))?{DRESS}$"
)
_DECLINES = pattern(r"\b(?:not|no|cannot|unable|sorry|ask\w*|question)\b|n['’]t|[不没无问]")
_COMPARED_BEFORE = pattern(
    r"\b(?:and|than|versus|vs|unlike|compared\ \w+)\W+(?:the\W+)?$|[和与比]$"
)
_QUOTES = pattern(r"\b(?:titled|called|spelled|spelt|named)\ [\"“'‘]$")
_REPEATS_A_CHOICE = pattern(r"\bor\b")
_THAN = pattern(r"\b(?:than|while|whereas|because)\b|,\ not\b|比")


def is_an_echo(around: Surroundings) -> bool:
    """Whether a mention only repeats the question's words, and does not choose them."""
    mention = around.mention
    if not mention.echo or len(around.reply.content) <= mention.last - mention.first + 1:
        return False
    # It may be quoted as a title or a spelling, as in 'It is spelled "lakh"'.
    if _QUOTES.search(around.before) and not _REPEATS_A_CHOICE.search(around.before + around.rest):
        return False
    rivals = _rivals(around.answer, around.question)
    return not _chooses(around, rivals) if rivals else _repeats(around)


def _repeats(around: Surroundings) -> bool:
    """Whether it stands beside the same words as in the question."""
    mention, reply, question = around.mention, around.reply, around.question
    previous, following = reply.beside(mention.first, -1), reply.beside(mention.last, 1)
    for first, last in in_a_row([word.form for word in around.answer], question):
        if previous and previous == question.beside(first, -1) and not _GIVES.search(around.before):
            return True
        if following and following == question.beside(last, 1):
            return True
    return _DECLINES.search(around.before + around.rest) is not None


def _chooses(around: Surroundings, rivals: set[str]) -> bool:
    """Whether the reply says of this answer, and of no rival, what the question asks."""
    before, rest, question = around.before, around.rest, around.question
    if _COMPARED_BEFORE.search(before) or re.match(r"\W*(?:and|versus|vs)\b|[和与]", rest):
        return False
    compared = re.search(r"(\w+) than\b", rest)
    if compared and plain_form(compared[1]) not in question:
        return False
    said = Prose(f"{re.split('[,，:]', before)[-1]} {_THAN.split(rest)[0]}")
    if any(form in said for form in (*rivals, "not", "不")):
        return False
    strange = [word for word in said.content if word.form not in question and word.form != "是"]
    return not strange or len(said.content) - len(strange) >= max(len(strange) // 2, 1)


def _rivals(own: Sequence[Word], question: Prose) -> set[str]:
    """The words on either side of the question's "or", apart from the answer's own."""
    found = set()
    for place in (*question.places("or"), *question.places("还")):
        before = [word.form for word in question.words[max(place - 3, 0) : place]]
        after = [word.form for word in question.words[place + 1 : place + 4]]
        found.update([form for form in before if form not in FILLING][-1:])
        found.update([form for form in after if form not in FILLING and form != "是"][:1])
    return found - {word.form for word in own}
