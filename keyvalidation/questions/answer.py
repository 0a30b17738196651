"""`answer`: the annotator writes the key. It is an option, or what `answer_keys.py` describes.

A row may bring a check that has no single answer. The annotator then accepts or rejects that check.
"""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from keyvalidation.checks import Check, parse_check
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.reading.abstention import ABSTENTION, is_abstention
from keyvalidation.checks.reading.languages import writes_decimal_comma
from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.types.choice import ChoiceCheck
from keyvalidation.checks.types.choices import ChoicesCheck, letters_in
from keyvalidation.checks.types.reference import ReferenceCheck
from keyvalidation.checks.types.tool_calls import NO_CALL
from keyvalidation.checks.verbatim import is_code
from keyvalidation.content.display import brief
from keyvalidation.content.lettered import options_in_prompt
from keyvalidation.content.types import (
    ACCEPT,
    DISSENT,
    REJECT,
    Content,
    Prompt,
    Scheme,
    as_it_came,
    last_turn,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.questions.answer_keys import (
    accepting_all,
    as_asked,
    check_of,
    json_in,
    lists,
    may_mean_the_same,
    names_a_check,
    normal_key,
    rejecting,
)
from keyvalidation.questions.base import (
    Choice,
    Form,
    Kind,
    Layout,
    Prompting,
    Values,
    instructed,
    parse_label,
)
from keyvalidation.questions.queries import asks_for_a_query, parse_query, query_check
from keyvalidation.questions.typed import typed_answer, within_limit
from keyvalidation.wording import listed, quoted

_LETTER = re.compile(r"\(?([A-Za-z])[).]?")
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+,\d{1,2}|0,\d+|\d+,\d{4,}) ?%?")
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:commas?|list|both|(?:find|give|enter|name|state|determine|compute) all|roots|solutions|zeros"
    r"|eigenvalues|coordinates|values|integers|numbers)\b",
    re.IGNORECASE,
)
# Competitions write 25 as 025. Anywhere else, a zero at the start makes a code.
_PADDED_NUMBER = re.compile(r"0\d\d?")
_ASKS_FOR_AN_AMOUNT = re.compile(
    r"\bhow (?:many|much)\b|\b(?:compute|calculate|remainder)\b|\bfind (?:the|\$)|\$\S[^$]*\$",
    re.IGNORECASE,
)


class _Values(Values):
    def label_set(self, given: Sequence[str]) -> tuple[str, ...]:
        if given:
            raise AnswerkeyError(
                "In an answer task people write the key, so it takes no labels.",
                code="labels_unwanted",
            )
        return ()

    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        if not content.options and (value := json_in(text.strip())) is not None:
            return _parse_json(text.strip(), value, content)
        if content.open_ended:
            return parse_label(text, Scheme((ACCEPT, REJECT)))
        if asks_for_a_query(content) and not is_abstention(text):
            return parse_query(text)
        if content.tools and not content.options and fold(text) == fold(NO_CALL):
            return NO_CALL
        spaced = " ".join(text.split())
        has_layout = not content.options and spaced != text.strip()
        text = _laid_out(text) if has_layout and is_code(text) else spaced
        typed_answer(text)
        if content.several:
            letters = letters_in(text, len(content.options))
            return canonical(letters or [_parse_option(text, content)])
        if content.options:
            return _parse_option(text, content)
        if is_abstention(text):
            return ABSTENTION
        if _DECIMAL_COMMA.fullmatch(text):
            return _list_or_decimal(text, last_turn(content))
        is_padded = _PADDED_NUMBER.fullmatch(text) and _ASKS_FOR_AN_AMOUNT.search(
            last_turn(content)
        )
        return str(int(text)) if is_padded else text

    def normal(self, value: str, content: Content) -> str:
        if content.options or not value:
            return value
        if check := query_check(value, content):  # two queries agree if their results do
            return check.meaning(check.value)
        return normal_key(as_asked(value, last_turn(content)))

    def describe(self, value: str, content: Content) -> str:
        if content.several:
            letters = letters_in(value, len(content.options))
            return "; ".join(_described(each, content) for each in letters) or value
        is_plain = content.options or json_in(value) is None
        return _described(value, content) if is_plain else expected_by(check_of(value))

    def is_free(self, value: str) -> bool:
        return check_of(value).type not in ("number", "abstain")

    def covers(self, key: str, value: str, content: Content) -> bool:
        return not content.options and lists(key, value)

    def joined(self, values: Sequence[str], content: Content) -> str | None:
        is_written = not (content.options or content.open_ended or content.database)
        is_written &= DISSENT not in values
        return accepting_all(values) if is_written and may_mean_the_same(values) else None

    def preferred(self, value: str, others: Sequence[str]) -> str:
        return rejecting(value, others)

    def proposed_check(self, value: str, content: Content) -> Check | None:
        is_facts = not content.open_ended and isinstance(check_of(value), ReferenceCheck)
        return check_of(value) if is_facts else None

    def drops(self, value: str, content: Content) -> bool:
        return value == DISSENT or (content.open_ended and value == REJECT)


class CorrectionValues(_Values):
    """A corrected reply keeps its lines and paragraphs, unless they would make it another key."""

    def parse(self, text: str, content: Content, scheme: Scheme) -> str:
        key, as_typed = super().parse(text, content, scheme), text.strip().replace("\r\n", "\n")
        has_lines = "\n" in as_typed and " ".join(as_typed.split()) == key
        is_same = has_lines and normal_key(as_typed) == normal_key(key)
        return within_limit(as_typed) if is_same else key


class _Layout(Layout):
    def form(self, content: Content, scheme: Scheme) -> Form:
        if content.open_ended:
            question = "Would a good reply pass this check, and a bad one fail it?"
            choices = [Choice(ACCEPT, "Accept"), Choice(REJECT, "Reject")]
            return Form("one", question, choices, takes_check=True)
        if content.options:
            choices = [
                Choice(letter, brief(_described(letter, content), content.attached))
                for letter in content.lettered_options
            ]
            if content.several:
                return Form("any", "Which options are right?", choices)
            return Form("one", "Which option is right?", choices)
        unknown = Choice(ABSTENTION, "Cannot be determined")
        if content.database:
            return Form("written", "Which query answers it?", [unknown], lines=True)
        nothing = [Choice(NO_CALL, "Call nothing")] if content.tools else []
        return Form("written", "What is the answer?", [unknown, *nothing], takes_check=True)


class _Prompting(Prompting):
    def prompt(self, content: Content, scheme: Scheme, swapped: bool = False) -> Prompt:
        """An open-ended row is sent as it came, turn by turn, with no format asked for.

        The logged response would give the answer away, and a form's question is put to its reviewers.
        """
        if not (content.open_ended or content.as_chat):
            unseen = content if content.response is None else replace(content, response=None)
            return super().prompt(unseen, replace(scheme, ask="") if scheme.ask else scheme)
        return as_it_came(content)

    def offers_tools(self, item: Mapping[str, Any]) -> bool:
        return not item.get("options")

    def instruction(self, content: Content, scheme: Scheme) -> str:
        if content.options:
            options = "\n".join(
                f"{letter}. {text}" for letter, text in content.lettered_options.items()
            )
            if content.several:
                asking = "Choose every right option. There may be one or several:\n{}"
                return instructed(scheme, asking, "letters, separated by commas", options)
            return instructed(scheme, "Choose one option:\n{}", "letter", options)
        if content.database:
            asking = (
                "Write one SQLite query that answers the input, and end your reply with it, in a "
                "```sql block. If the database cannot answer it, the answer is {}."
            )
            return scheme.phrase(asking, ABSTENTION)
        # The same words for every row: they must not hint at the type of the key.
        asking = "Answer the input. If what you are given is not enough, the answer is {}."
        return instructed(scheme, asking, "answer", ABSTENTION)

    def check(self, key: str, content: Content, scheme: Scheme) -> Check:
        if content.several:
            letters, options = tuple(json.loads(key)), tuple(content.options)
            return ChoicesCheck(value=letters, options=options, markers=scheme.markers)
        if content.options:
            return ChoiceCheck(value=key, options=tuple(content.options), markers=scheme.markers)
        if letter := _LETTER.fullmatch(key):
            listed = options_in_prompt(last_turn(content), letter[1].islower())
            if ord(letter[1].upper()) - ord("A") < len(listed) and all(listed):
                return ChoiceCheck(value=letter[1], options=tuple(listed), markers=scheme.markers)
        check = query_check(key, content) or check_of(as_asked(key, last_turn(content)))
        return check.for_row(content.context, scheme.markers)

    def frozen_key(self, key: str, check: Check) -> str:
        if json_in(key) is None or check.type == "text":
            return key
        return check.value if isinstance(check, ReferenceCheck) else check.key or ACCEPT


ANSWER = Kind(
    "answer",
    _Values(),
    _Layout(),
    _Prompting(_Layout()),
    optional_fields=("options", "check", "database"),
)


def _parse_json(text: str, value: object, content: Content) -> str:
    within_limit(text)
    if names_a_check(value):
        try:
            parse_check(value).for_row(content.context, ())
        except ValueError as error:
            raise AnswerkeyError(f"{error}. Choose another check.", code="bad_check") from error
    return text


def _laid_out(code: str) -> str:
    """A program keeps its lines, since their indentation is part of it."""
    lines = [each.rstrip() for each in code.expandtabs(4).splitlines()]
    return textwrap.dedent("\n".join(lines)).strip()


def _list_or_decimal(text: str, question: str) -> str:
    """The question decides what -2,1 is: it asks for several values, or its language has a decimal comma."""
    as_list, as_number = text.replace(",", ", "), text.replace(",", ".")
    if _ASKS_FOR_SEVERAL.search(question):
        return as_list
    if writes_decimal_comma(question):
        return as_number
    raise AnswerkeyError(
        f"{quoted(text)} could be a decimal or a list. Write {as_number} for "
        f"the number, or {as_list} for the list.",
        code="bad_answer",
    )


def _parse_option(text: str, content: Content) -> str:
    options = content.lettered_options
    if (letter := text.strip("(). ").upper()) in options:
        return letter
    named = [letter for letter, option in options.items() if fold(option) == fold(text)]
    # A bare digit may as well be the option's index, counted from 0 or from 1.
    if len(named) != 1 or (text.isdecimal() and len(text) < 3 and int(text) <= len(options)):
        raise AnswerkeyError(
            f"{quoted(text)} does not name one of this item's options. "
            f"Give its letter ({listed(options)}).",
            code="bad_answer",
        )
    return named[0]


def _described(value: str, content: Content) -> str:
    option = content.lettered_options.get(value)
    return value if option is None else f"{value}. {option}"
