"""A prompt as it is sent: in OpenAI's layout, with its attachments in place of their marks."""

import base64
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from keyvalidation.content.parts import Attachment, Part, parts_of
from keyvalidation.content.types import Message, Prompt

SentPart = dict[str, Any]


def as_data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def sent_part(media_type: str, data: bytes) -> SentPart:
    url = as_data_url(media_type, data)
    if media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": "document.pdf", "file_data": url}}


def attached_to(prompt: Prompt, attachments: Sequence[Attachment]) -> list[Attachment]:
    """Return each attachment as often as the prompt would send it."""
    parts = (part for each in (prompt if attachments else ()) for part in _parts(each, attachments))
    return [part for part in parts if isinstance(part, Attachment)]


def with_files(
    prompt: Prompt, attachments: Sequence[Attachment], sent: Callable[[Attachment], list[SentPart]]
) -> Prompt:
    """Providers take files only from the user. One in another's turn goes in the user's next turn,
    and its mark names it in both places."""
    messages, waiting = Prompt(), list[SentPart]()
    for message in prompt:
        role, parts = message["role"], list(_parts(message, attachments))
        files = [part for part in parts if isinstance(part, Attachment)]
        if waiting and role == "assistant":
            messages.append({"role": "user", "content": waiting})
            waiting = []
        if role != "user":
            waiting += (part for each in files for part in (_text(each.mark), *sent(each)))
        elif files or waiting:
            for part in parts:
                if isinstance(part, Attachment):
                    waiting += sent(part)
                elif part.strip():  # Anthropic and Bedrock refuse a blank text
                    waiting.append(_text(part))
            message, waiting = {**message, "content": waiting}, []
        messages.append(message)
    return [*messages, {"role": "user", "content": waiting}] if waiting else messages


def _parts(message: Message, attachments: Sequence[Attachment]) -> Iterator[Part]:
    body = message.get("content") or ""
    for each in body if isinstance(body, list) else [body]:
        yield from parts_of(
            str(each.get("text", "") if isinstance(each, dict) else each), attachments
        )


def _text(text: str) -> SentPart:
    return {"type": "text", "text": text}
