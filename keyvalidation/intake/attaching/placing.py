"""Putting each of a row's files where its placeholder stands, or else after the question.

<image1> is the file in the column `image_1`, or else the row's first, and <image> is the next in
order. If the text has several numbers and the row one file, that is taken to show them all.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from keyvalidation.content.parts import FILE_LEFT_OUT, IMAGE_LEFT_OUT, with_texts
from keyvalidation.intake.formats.files import FileReference, Stood
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.reading.records import as_text

# A part of a message that is only {"type": "image"} is one too, as in Hugging Face's chat sets.
_PLACEHOLDER = re.compile(
    r"<\|?(?:image|img|picture|figure|document|pdf)[ _-]?(\d{1,3})\|?>|\[image[ _-]?(\d{1,3})\]"
    rf"|<\|?(?:image|imagehere|image_placeholder|pdf)\|?>|{re.escape(str(FileReference(Stood.IMAGE)))}",
    re.IGNORECASE,
)
_RECORDING = re.compile(r"<\|?(?:audio|video)(?:[ _-]?\d{1,3})?\|?>", re.IGNORECASE)


class RowFile(NamedTuple):
    mark: str
    number: int | None = None  # of its column, as in `image_2`


class Placed(NamedTuple):
    texts: list[Any]
    rest: list[str]  # the marks that have no placeholder
    is_composite: bool  # one file stands for several pictures


def has_placeholder(value: Any) -> bool:
    return bool(_PLACEHOLDER.search(as_text(value)))


def without_placeholders(text: str) -> str:
    return _PLACEHOLDER.sub(" ", text)


def numbers_in(value: Any) -> set[int]:
    found = map(_number, _PLACEHOLDER.finditer(as_text(value)))
    return {each for each in found if each is not None}


def placed(texts: list[Any], files: Sequence[RowFile], losses: Losses) -> Placed:
    """`texts` are the JSON values that make up a question, in the order in which they are read."""
    numbers = numbers_in(texts)
    marks = [each.mark for each in files]
    by_number = dict(enumerate(marks, 0 if 0 in numbers else 1))
    own = {each.number: each.mark for each in files if each.number is not None}
    if len(own) == len(files) and min(own) >= min(by_number):
        by_number = own
    if len(files) == 1 and (len(numbers) > 1 and not own):
        return Placed(texts, marks, True)  # the text's own names for its parts stay
    if len(files) == 1 and len(numbers) == 1 and not own:
        by_number = dict.fromkeys(numbers, marks[0])
    named = {by_number.get(each) for each in numbers}
    in_order = iter([each for each in marks if each not in named] if numbers else marks)
    used: set[str] = set()

    def filled(text: str) -> str:
        times, seen = Counter(map(_number, _PLACEHOLDER.finditer(text))), set[int]()

        def replaced(each: re.Match[str]) -> str:
            number = _number(each)
            if number in seen:  # the picture is sent once, and the text may refer to it again
                return each[0]
            if not (mark := next(in_order, None) if number is None else by_number.get(number)):
                losses[Loss.IMAGES] += 1
                return IMAGE_LEFT_OUT
            used.add(mark)
            if number is None or times[number] == 1:
                return mark
            seen.add(number)
            return f"{each[0]} {mark}"

        return _PLACEHOLDER.sub(replaced, text)

    texts = with_texts(texts, filled)
    return Placed(texts, [each for each in dict.fromkeys(marks) if each not in used], False)


def without_pictures(texts: list[Any], losses: Losses) -> list[Any]:
    """Put the mark of an image that was left out in the place of each placeholder."""
    losses[Loss.IMAGES] += len(_PLACEHOLDER.findall(as_text(texts)))
    return list(with_texts(texts, lambda text: _PLACEHOLDER.sub(IMAGE_LEFT_OUT, text)))


def with_recording_marked(given: Any) -> Any:
    if _RECORDING.search(as_text(given)):
        return with_texts(given, lambda text: _RECORDING.sub(FILE_LEFT_OUT, text))
    return appended(given, [FILE_LEFT_OUT])


def appended(given: Any, marks: Sequence[str]) -> Any:
    """Add marks to an input's text, or to the first turn in which the user speaks."""
    if not marks:
        return given
    if not (isinstance(given, list) and given and all(map(_is_message, given))):
        return "\n".join(filter(None, [as_text(given), *marks]))
    at = next((at for at, each in enumerate(given) if each["role"] in ("user", "human")), 0)
    turn = {**given[at], "content": appended(as_text(given[at].get("content")), marks)}
    return [*given[:at], turn, *given[at + 1 :]]


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def _number(placeholder: re.Match[str]) -> int | None:
    digits = placeholder[1] or placeholder[2]
    return int(digits) if digits else None
