"""Finding where a reply mentions an answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from keyvalidation.checks.numbers.numerals import SCALES
from keyvalidation.checks.prose.lookup import Prose, forms_of, root
from keyvalidation.checks.prose.wordings import RELATIONS
from keyvalidation.checks.prose.words import FILLING, MONTHS, Word, plain_form

_Range = tuple[int, int]
_SHORT = 4  # words. Half of so short a description is enough, and two thirds of a longer one
_LOOSE = 4  # common words. A description with more must stand in the reply as it is
# One of these turns a phrase into another, so it can be neither left out nor put in.
_TURNING = forms_of(
    "not no never without off out up down before after over under above below more less left right "
    "increase decrease higher lower"
)
# One of these makes a name another name.
DISTINGUISHING = forms_of(
    "new north south east west northern southern eastern western upper lower great little old anti non "
    "equatorial central inner outer"
)
# These follow a full name. After a first name alone, they name a monarch.
_NUMERALS = forms_of("ii iii iv")
_TITLES = forms_of(
    "the mr sir lord king queen prince princess emperor president general doctor professor saint"
)
# The sort of thing that a name is of. The name is the same with it or without.
SORTS_OF_THING = forms_of(
    "river lake sea ocean mountain mount island desert city county state province valley bay strait "
    "peninsula range republic kingdom empire dynasty inc ltd corporation company jr sr fc club "
    "prize award station school disambiguation stadium arena racecourse racetrack airport"
)


@dataclass(frozen=True)
class Mention:
    """The places of a mention's first and last word. An `echo` stands in the question too."""

    first: int
    last: int
    echo: bool = False


def find_mentions(answer: Sequence[Word], reply: Prose, question: Prose) -> Iterator[Mention]:
    """The surest come first."""
    forms = [word.form for word in answer]
    is_echo = any(in_a_row(forms, question))
    yield from (Mention(*each, is_echo) for each in in_a_row(forms, reply))
    new = [word for word in answer if word.form not in question]
    if new and not any(word.is_unspaced or word.form == "a" for word in answer):
        yield from (Mention(*each) for each in _spaced_otherwise(forms, reply))
        yield from (Mention(*each) for each in _run_together(answer, reply, question))
        yield from (Mention(*each) for each in _loosely(answer, new, reply, question))


def in_a_row(forms: Sequence[str], text: Prose) -> Iterator[_Range]:
    """Yield each range where the text has the words in order, with only filler between."""
    for first in text.places(forms[0]):
        place = first
        for form in forms[1:]:
            place += 1
            while text.form(place) != form and text.form(place) in FILLING:
                place += 1
            if text.form(place) != form:
                break
        else:
            yield first, place


def _spaced_otherwise(forms: Sequence[str], text: Prose) -> Iterator[_Range]:
    """Yield the ranges that differ only in spacing, as "FedEx Field" does from "FedExField"."""
    joined = "".join(forms)
    if not 5 <= len(joined) <= 60 or any(char.isdigit() for char in joined):
        return
    starts = (text.places(joined[:end]) for end in range(1, len(joined) + 1))
    for first in sorted(place for each in starts for place in each):
        place, said = first, text.form(first)
        while len(said) < len(joined) and joined.startswith(said) and text.form(place + 1):
            place += 1
            said += text.form(place)
        if said == joined and place - first + 1 != len(forms):
            yield first, place


def _run_together(answer: Sequence[Word], reply: Prose, question: Prose) -> Iterator[_Range]:
    """Text from a web page loses spaces, and joins a footnote's number to a year, as in 19781."""
    forms = [word.form for word in answer]
    if len(forms) == 1 and re.fullmatch(r"1\d{3}|20\d\d", forms[0]):
        if "when" in question or "year" in question:
            for place in (at for note in range(1, 24) for at in reply.places(f"{forms[0]}{note}")):
                yield place, place
    elif len(forms) > 1:
        for small in sorted(FILLING - {"s"}):
            first, last = plain_form(small + answer[0].text), plain_form(answer[-1].text + small)
            for joined in ([first, *forms[1:]], [*forms[:-1], last]):
                yield from in_a_row(joined, reply)


def _loosely(
    answer: Sequence[Word], new: Sequence[Word], reply: Prose, question: Prose
) -> Iterator[_Range]:
    forms = [word.form for word in answer]
    if any(form in MONTHS for form in forms) and any(word.is_number for word in answer):
        date = [word.form for word in answer if word.is_number or word.form in MONTHS]
        yield from _close_together(date, reply, room=1 if len(date) < 4 else len(date))
        return
    is_a_name = len(forms) <= 4 and not any(word.is_number for word in answer)
    if question.asks_for_a_person and is_a_name and all(word.is_capital for word in answer):
        yield from _by_name(answer, reply, question)
        if len(forms) == 1:
            return
    is_a_name &= all(word.is_capital for word in answer)
    if len(forms) == 1:
        alike = reply.places_of_root(forms[0]) if len(forms[0]) > 3 else []
        yield from ((place, place) for place in alike if reply.form(place) not in question)
        return
    yield from _with_a_slip(answer, reply)
    if sum(not (word.is_capital or word.is_number) for word in answer) > _LOOSE:
        return
    needed = [word for word in new if word.form not in SORTS_OF_THING] or new
    found = {word.form for word in needed if reply.places_of_root(word.form)}
    missing = [word for word in needed if word.form not in found]
    if missing and not _may_leave_out(missing, needed, answer, reply):
        return
    for first, last in _close_together(sorted(found), reply, room=3 * len(forms) + 4):
        inside = {reply.form(place) for place in range(first, last + 1)}
        left_out = [word for word in answer if not reply.places_of_root(word.form)]
        places = range(first, last + 1)
        is_replaced = any(_is_replaced(word, answer, places, reply, question) for word in left_out)
        is_loose = len(places) > len(forms) + 1 and not _is_a_pair(answer)
        is_scattered = is_a_name and is_loose and ("and" in inside or question.asks_for_a_person)
        if not (is_replaced or is_scattered) and _keeps_its_sense(answer, places, reply):
            yield first, last


def _keeps_its_sense(answer: Sequence[Word], places: range, reply: Prose) -> bool:
    """Whether each number still has its unit, and the words that turn a phrase are in its order."""
    said = list(map(reply.form, places))
    turns = [each.form for each in answer if each.form in _TURNING]
    if [each for each in said if each in _TURNING] != turns:
        return False
    for number, unit in pairwise(answer):
        is_an_amount = number.is_number and len(number.form) < 4 and not unit.is_number
        if is_an_amount and unit.start - number.end < 2 and root(unit.form) in map(root, said):
            pairs = ((one, root(other)) for one, other in pairwise(said))
            if (number.form, root(unit.form)) not in pairs:
                return False
    return True


def _may_leave_out(
    missing: Sequence[Word], needed: Sequence[Word], answer: Sequence[Word], reply: Prose
) -> bool:
    """A description may be shortened. A name keeps its end: "North Ridge Annex" is not "North Ridge"."""
    found = [word for word in needed if word not in missing]
    if len(found) < len(needed) * (1 / 2 if len(answer) <= _SHORT else 2 / 3):
        return False
    telling = _TURNING | DISTINGUISHING | RELATIONS
    if any(word.is_number or word.form in telling for word in missing):
        return False
    if any(re.search("[,&]", word.gap) for word in answer[1:]) or _is_a_pair(answer):
        return False
    names = [word for word in answer if word.is_capital]
    if any(word.is_capital for word in missing):
        return sum(word.is_capital for word in found) > 1 and names[-1] not in missing
    if len(found) > 1 or reply.has_as_a_name(found[0].form):
        return True
    if answer[-1] in missing:  # "nine" is "nine years", but "carbon" is not "carbon dioxide"
        return found[0].is_number and len(reply.content) == 1 and missing[0].form not in SCALES
    return len(answer) > 2 or len(reply.content) > len(answer)


def _is_a_pair(answer: Sequence[Word]) -> bool:
    """Whether it is two things, as "salt and pepper" is."""
    return len(answer) <= _SHORT and any(word.follows_and for word in answer)


def _with_a_slip(name: Sequence[Word], reply: Prose) -> Iterator[_Range]:
    """A name of several words, one of which is spelled with one letter changed, added or left out."""
    for odd, word in enumerate(name if len(name) <= _SHORT else ()):
        if len(word.form) < 5 or not word.is_capital or word.form in DISTINGUISHING:
            continue
        anchor = 1 if odd == 0 else 0
        for first in (place - anchor for place in reply.places(name[anchor].form)):
            said = [reply.form(first + at) for at in range(len(name))]
            others = [at for at in range(len(name)) if at != odd]
            is_rest_same = all(said[at] == name[at].form for at in others)
            if is_rest_same and len(said[odd]) < 40 and _is_a_slip(said[odd], word.form):
                yield first, first + len(name) - 1


def _is_a_slip(one: str, other: str) -> bool:
    edits = [each for each in SequenceMatcher(None, one, other).get_opcodes() if each[0] != "equal"]
    changed = sum(max(end - start, to - at) for _, start, end, at, to in edits)
    return changed == 1 and one[:1] == other[:1]


def _is_replaced(
    word: Word, answer: Sequence[Word], places: range, reply: Prose, question: Prose
) -> bool:
    """Whether another word stands in its place, as in "the volume button" for "the power button"."""
    at, own = answer.index(word), {root(each.form) for each in answer}
    for step in (-1, 1):
        neighbour = answer[at - step] if 0 <= at - step < len(answer) else None
        if neighbour is None or max(word, neighbour, key=answer.index).gap not in (" ", "-"):
            continue
        if abs(neighbour.start - word.start) > len(min(word, neighbour, key=answer.index).text) + 1:
            continue
        for place in (each for each in places if root(reply.form(each)) == root(neighbour.form)):
            other = reply.form(place + step)
            is_joined = other and reply.words[max(place, place + step)].gap in (" ", "-")
            if is_joined and other not in FILLING and root(other) not in own:
                return other not in question
    return False


def _close_together(forms: Sequence[str], text: Prose, room: int) -> Iterator[_Range]:
    """Yield the ranges with all the words, in any order, and at most `room` others among them."""
    wanted = set(map(root, forms))
    latest: dict[str, int] = {}
    for place in sorted({place for form in forms for place in text.places_of_root(form)}):
        latest[root(text.form(place))] = place
        first = min(latest.values())
        if len(latest) == len(wanted) and place - first < len(forms) + room:
            yield first, place


def _by_name(name: Sequence[Word], reply: Prose, question: Prose) -> Iterator[_Range]:
    """A person's name with a middle name left out or put in, with initials, or a surname alone."""
    ending = name[-1].form
    has_a_suffix = ending in ("junior", "senior") or (name[2:] and ending in _NUMERALS)
    *given, surname = name[:-1] if has_a_suffix and name[1:] else name
    for last, word in enumerate(reply.words):
        if word.form == surname.form:
            if word.form in question:
                continue
        elif not (given and _is_spelled_alike(word.form, surname.form)):
            continue
        first = last
        while last - first < 3 and first and _joins_a_name(*reply.words[first - 1 : first + 1]):
            first -= 1
        said = reply.words[first:last]
        said = [each for each in said if each.form not in _TITLES]
        ends = last + 1 == len(reply.words) or not _goes_on(reply.words[last + 1])
        is_alone = not said and word.form == surname.form and word.is_capital and ends
        if is_alone and any(each.form in DISTINGUISHING for each in given):
            continue
        if len(said) > 1 < len(given) and not any(_is_short_for(each, given[1]) for each in said):
            continue  # another middle name
        if is_alone or any(_is_short_for(one, other) for one in said for other in given):
            yield first, last


def _goes_on(word: Word) -> bool:
    return word.is_capital and word.gap in (" ", "-")


def _is_spelled_alike(one: str, other: str) -> bool:
    """The same but for a last letter, or a short word that has been run into it."""
    short, long = sorted((one, other), key=len)
    extra = long.removeprefix(short)
    return len(short) > 3 and extra != long and (len(extra) == 1 or extra in FILLING)


def _is_short_for(one: Word, other: Word) -> bool:
    short, long = sorted((one, other), key=lambda word: len(word.form))
    is_initial = len(short.form) == 1 or "." in short.text
    return long.form.startswith(short.form[0] if is_initial else short.form)


def _joins_a_name(word: Word, following: Word) -> bool:
    gap = following.gap.strip(" \"“”'‘’*-")
    return word.is_capital and (not gap or (gap == "." and len(word.text) == 1))
