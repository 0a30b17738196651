"""A log's record with its files left out. Releases up to 0.2.0 read every record so."""

from collections.abc import Collection

from keyvalidation.content.parts import FILE_LEFT_OUT, IMAGE_LEFT_OUT, with_texts
from keyvalidation.intake.formats.base import Fields, first_of, is_blank
from keyvalidation.intake.formats.files import FileReference, Stood, resolved
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.reading.records import as_structure, as_text

TRAINING_FORMATS = ("chat", "sharegpt")  # which list files in columns beside the messages
MEDIA = ("image", "audio", "video")
_NOTHING = "\0nothing\0"


def with_columns_marked(
    fields: Fields, format: str, losses: Losses, media: Collection[str] = MEDIA
) -> Fields:
    """Count a training set's files, and put a mark in the place of each token such as <image>.

    In a log of requests, a column called `image` may be anything, so it counts only beside a token.
    """
    if format not in TRAINING_FORMATS or not isinstance(messages := fields["input"], list):
        return fields
    for medium in media:
        given, token = as_structure(first_of(fields, f"{medium}s", medium)), f"<{medium}>"
        loss, mark = (
            (Loss.IMAGES, IMAGE_LEFT_OUT) if medium == "image" else (Loss.FILES, FILE_LEFT_OUT)
        )
        if is_blank(given):
            continue
        if any(token in as_text(each.get("content")) for each in messages):
            messages = [_marked(each, token, mark) for each in messages]
        elif format == "chat":
            continue
        else:
            text = f"{as_text(messages[-1].get('content'))}\n{mark}"
            messages = [*messages[:-1], {**messages[-1], "content": text}]
        losses[loss] += len(given) if isinstance(given, list) else 1
    return {**fields, "input": messages}


def _marked(message: Fields, token: str, mark: str) -> Fields:
    text = message.get("content")
    return {**message, "content": text.replace(token, mark)} if isinstance(text, str) else message


def former_fields(fields: Fields, format: str) -> Fields:
    """Return a record as it was read then, by which an item that was stored or erased is known."""

    def former(each: FileReference) -> str:
        if each.stood == Stood.DATA:
            return each.source
        return _NOTHING if each.stood == Stood.STEP else each.left_out(Losses())

    def closed_up(text: str) -> str:
        for gap in (
            f"{_NOTHING}\n\n",
            f"\n\n{_NOTHING}",
            f"{_NOTHING}\n",
            f"\n{_NOTHING}",
            _NOTHING,
        ):
            text = text.replace(gap, "")
        return text

    fields = resolved(fields, former)
    if format and isinstance(given := fields.get("input"), list):
        fields["input"] = [
            each
            for each in given
            if not (isinstance(each, dict) and each.get("content") == _NOTHING)
        ]
    return with_columns_marked(with_texts(fields, closed_up), format, Losses())
