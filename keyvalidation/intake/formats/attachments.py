"""Training sets list a conversation's images and recordings in columns beside its messages."""

from dataclasses import replace

from keyvalidation.intake.formats.base import Fields, LogEntry, first_of, is_blank
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.formats.parts import MARKS
from keyvalidation.intake.reading.records import as_structure, as_text

_MEDIA = {"image": Loss.IMAGES, "audio": Loss.FILES, "video": Loss.FILES}


def with_attachments_marked(entry: LogEntry, record: Fields, needs_token: bool = True) -> LogEntry:
    """Count the attachments, and put a mark in the place of each token such as <image>.

    In a log, a column called `image` may be anything, so there it counts only beside a token.
    """
    messages, losses = entry.fields["input"], Losses(entry.losses)
    for medium, loss in _MEDIA.items():
        given, token = as_structure(first_of(record, f"{medium}s", medium)), f"<{medium}>"
        if is_blank(given):
            continue
        if any(token in as_text(each.get("content")) for each in messages):
            messages = [_marked(each, token, MARKS[loss]) for each in messages]
        elif needs_token:
            continue
        else:
            text = f"{as_text(messages[-1].get('content'))}\n{MARKS[loss]}"
            messages = [*messages[:-1], {**messages[-1], "content": text}]
        losses[loss] += len(given) if isinstance(given, list) else 1
    return replace(entry, fields={**entry.fields, "input": messages}, losses=losses)


def _marked(message: Fields, token: str, mark: str) -> Fields:
    text = message.get("content")
    return {**message, "content": text.replace(token, mark)} if isinstance(text, str) else message
