"""One person's answers to a form, and the key that they come to."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from keyvalidation.content.types import Content, Scheme
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.questions.answer import ANSWER
from keyvalidation.questions.answer_keys import json_in, names_a_check
from keyvalidation.questions.form_kinds import REVIEWED
from keyvalidation.questions.forms import FormQuestion, TaskForm
from keyvalidation.wording import quoted

Answers = dict[str, str]  # by question, for those that were asked and answered
NO_KEY = "(no key)"  # the key question was not asked, and nothing stands in for it
_LONGEST_PLAIN_KEY = 2000  # a longer response keeps its layout, inside a check


def parse_answers(
    form: TaskForm,
    given: Mapping[str, str | None],
    content: Content,
    scheme_of: Callable[[FormQuestion], Scheme],
    swapped: bool,
) -> Answers:
    """A whole card, whose values name the sides as they were on screen."""
    answers: Answers = {}
    for name in given:
        form.question(name)
    shown = replace(content, a=content.b, b=content.a) if swapped else content
    for question in form.questions:
        if not form.is_asked(question, answers):
            continue
        kind = form.kinds[question.name]
        if (text := given.get(question.name)) is not None:
            answers[question.name] = kind.layout.swap_sides(
                kind.values.parse(text, shown, scheme_of(question)), swapped
            )
        elif not question.optional:
            raise AnswerkeyError(
                f"{quoted(question.ask or question.name)} needs an answer.", code="unanswered"
            )
    return answers


def on_screen(form: TaskForm, answers: Mapping[str, str], swapped: bool) -> str:
    """The answers as a card holds them."""
    known = (each.name for each in form.questions if each.name in answers)
    return canonical(
        {name: form.kinds[name].layout.swap_sides(answers[name], swapped) for name in known}
    )


def key_from(form: TaskForm, answers: Answers, content: Content) -> str | None:
    """None where a file gave too few answers to tell."""
    if not (key := form.key):
        return REVIEWED
    if key.name in answers:
        return answers[key.name]
    is_open = form.is_asked(key, answers) or _lacks_an_answer(form, key, answers)
    return None if is_open else unasked_key(form, content)


def without_unasked(form: TaskForm, given: Mapping[str, str]) -> Answers:
    """Leave out the answers that the others rule out. One whose earlier question is still open stays."""
    answers: Answers = {}
    for each in (each for each in form.questions if each.name in given):
        if form.is_asked(each, answers) or _lacks_an_answer(form, each, answers):
            answers[each.name] = given[each.name]
    return answers


def _lacks_an_answer(form: TaskForm, question: FormQuestion, answers: Answers) -> bool:
    earlier = [form.question(name) for name in question.when if name not in answers]
    return any(
        (form.is_asked(each, answers) and not each.optional)
        or _lacks_an_answer(form, each, answers)
        for each in earlier
    )


def unasked_key(form: TaskForm, content: Content) -> str:
    """The key of a row on which the key question was not asked."""
    assert form.key
    text = (content.response or "").strip()
    if not (form.key.otherwise and text):
        return NO_KEY
    if names_a_check(data := json_in(text)):  # a model's text is never a check
        text = canonical({"type": "json_value", "value": data})
    elif data is None and len(text) > _LONGEST_PLAIN_KEY:
        text = canonical({"type": "written", "value": text})
    for each in (text, canonical({"type": "written", "value": text})):
        try:
            # On one line, unlike a correction: votes and versions rest on the keys so derived.
            return ANSWER.values.parse(each, content, Scheme())
        except AnswerkeyError:
            continue
    return NO_KEY
