"""What is asked of a model or an application."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from keyvalidation.content.parts import Attachment
from keyvalidation.content.types import Prompt, Tool
from keyvalidation.hashing import canonical
from keyvalidation.inference.completion import CallFailed
from keyvalidation.store.attachments import read_file, read_frozen_file
from keyvalidation.store.database import Database


@dataclass(frozen=True)
class ModelRequest:
    """One question to one responder. It has no room for a key or a label, so it is blind."""

    row: str
    prompt: Prompt
    repeat: int = 0
    swapped: bool = False
    content: Mapping[str, Any] = field(default_factory=dict)  # input, context and options
    schema: Mapping[str, Any] | None = None  # of the reply, for a model that takes one
    subject: str = ""  # see `subject_of`
    tools: Sequence[Tool] = ()  # of the row
    may_call_tools: bool = True  # otherwise the model only reads about them
    attachments: Sequence[Mapping[str, Any]] = ()  # whose marks may stand in the prompt
    folder: str = ""  # of a frozen version, which has their files if the project does not
    is_trial: bool = False  # it only shows whether the model works, so its reply is not stored
    # A cost cap sets these for each attempt. They are no part of the fingerprint.
    is_capped: bool = False
    reply_limit: int | None = None  # in tokens

    @cached_property
    def prompt_json(self) -> str:
        """The prompt in canonical JSON. Voters share a request, and each hashes it twice."""
        return canonical(self.prompt)

    @property
    def attached(self) -> list[Attachment]:
        return [Attachment(**each) for each in self.attachments]

    def read(self, database: Database, file: Attachment) -> bytes:
        """Return an attachment's bytes, from the frozen folder or else from the project."""
        if self.folder and (data := read_frozen_file(Path(self.folder), file)):
            return data
        with database.read() as session:
            if (data := read_file(session, file.sha256)) is None:
                raise CallFailed("its attachment has been erased, or its file has changed")
        return data

    @classmethod
    def of_text(cls, row: str, text: str) -> "ModelRequest":
        return cls(row, [{"role": "user", "content": text}], content={"input": text})


TRIAL = replace(ModelRequest.of_text("", "What is 1234 + 1234? Give only the sum."), is_trial=True)
