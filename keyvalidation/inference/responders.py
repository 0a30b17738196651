"""Whatever answers prompts in a sweep."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from keyvalidation.content.types import Prompt, Tool
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical, digest
from keyvalidation.inference.calls import Caller
from keyvalidation.inference.catalog import Identity, Model, find_model
from keyvalidation.inference.completion import Completion, SchemaRefused
from keyvalidation.inference.gateway import attempt, price_of, require_usable, takes_schema
from keyvalidation.store.project import Project
from keyvalidation.store.settings import ModelSettings, Price

_PLACEHOLDER = re.compile(r"\{(prompt|input|context|options)\}")
_BYTES_PER_TOKEN = 4
_USUAL_REPLY_TOKENS = 200
_OLLAMA_CONTEXT = 4096  # tokens, on most machines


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
    tools: Sequence[Tool] = ()  # that the model may call

    @classmethod
    def of_text(cls, row: str, text: str) -> "ModelRequest":
        return cls(row, [{"role": "user", "content": text}], content={"input": text})


class Responder(ABC):
    identity: Identity
    concurrency: int
    immediate = False  # its replies are at hand, so it needs no threads
    volatile = False  # it may have changed since its replies were stored
    resumed = 0  # replies that a volatile one keeps from an unfinished attempt
    revision = ""  # of a volatile one's code, as far as that can be seen
    salt = ""  # set by a run that is to ask afresh, and part of each request

    def prompt(self, request: ModelRequest) -> Prompt:
        return request.prompt

    def terms(self) -> dict[str, Any] | None:
        """What it adds to each row's prompt, and who is asked, for the record of a run."""
        return None

    def estimate(self, request: ModelRequest) -> float | None:
        """What a call will cost, roughly, or None if there is no known price."""
        return None

    def may_be_cut(self, request: ModelRequest) -> bool:
        """Whether the server may shorten the prompt, with no error."""
        return False

    def prepare(self) -> None:  # noqa: B027 (most have nothing to do)
        """Refuse what can be seen to be wrong, before a sweep changes anything."""

    @abstractmethod
    def fingerprint(self, request: ModelRequest) -> str:
        """A hash of everything that decides the reply. Replies are stored under it."""

    @abstractmethod
    def respond(self, request: ModelRequest, stop: threading.Event) -> Completion:
        """The reply, or `CallFailed`."""


class LiveModel(Responder):
    def __init__(self, model: Model) -> None:
        self.model, self.identity = model, model.identity
        self.concurrency = model.settings.concurrency
        self._caller = Caller(model)
        self._refuses_schema = False

    def prepare(self) -> None:
        require_usable(self.model)

    def terms(self) -> dict[str, Any] | None:
        return self.model.settings.model_dump(
            include={"id", "system", "template", "parameters"}, exclude_defaults=True
        )

    def prompt(self, request: ModelRequest) -> Prompt:
        return shaped_prompt(self.model.settings, request)

    def fingerprint(self, request: ModelRequest) -> str:
        settings = self.model.settings
        asked = [settings.id, settings.api_base, self._parameters(request), self.prompt(request)]
        return digest([*asked, self.salt] if self.salt else asked)

    def respond(self, request: ModelRequest, stop: threading.Event) -> Completion:
        """A provider that refuses the schema is asked without it, and is not sent it again."""
        ask = partial(attempt, self.model, self.prompt(request))
        if not self._refuses_schema:
            with suppress(SchemaRefused):
                return self._caller.call(partial(ask, self._parameters(request)), stop)
        reply = self._caller.call(partial(ask, self._without_schema(request)), stop)
        self._refuses_schema = True
        return reply

    def may_be_cut(self, request: ModelRequest) -> bool:
        if not self.model.id.startswith("ollama"):
            return False
        room = self.model.settings.parameters.get("num_ctx")
        return self._tokens_in(request) > (room if isinstance(room, int) else _OLLAMA_CONTEXT)

    def _tokens_in(self, request: ModelRequest) -> float:
        sent = [*self.prompt(request), *request.tools]
        return len(canonical(sent).encode()) / _BYTES_PER_TOKEN

    def _without_schema(self, request: ModelRequest) -> dict[str, Any]:
        """A row's tools take the place of any in the model's settings."""
        own = self.model.settings.parameters
        return {**own, "tools": list(request.tools)} if request.tools else own

    def _parameters(self, request: ModelRequest) -> dict[str, Any]:
        own = self._without_schema(request)
        if request.schema is None or not self._takes_schema:
            return own
        schema = {"name": "verdict", "strict": True, "schema": request.schema}
        return {"response_format": {"type": "json_schema", "json_schema": schema}, **own}

    @cached_property
    def _takes_schema(self) -> bool:
        return takes_schema(self.model)

    @cached_property
    def _price(self) -> Price | None:
        return price_of(self.model)

    def estimate(self, request: ModelRequest) -> float | None:
        if self._price is None:
            return None
        limit = self.model.settings.parameters.get("max_tokens")
        output = min(limit, _USUAL_REPLY_TOKENS) if isinstance(limit, int) else _USUAL_REPLY_TOKENS
        return self._price.of(self._tokens_in(request), output)


def shaped_prompt(settings: ModelSettings, request: ModelRequest) -> Prompt:
    """The row's prompt under a candidate's system prompt, with its template around the last turn."""
    prompt = list(request.prompt)
    if settings.template and prompt:
        parts = {"prompt": prompt[-1].get("content"), **request.content}

        def filled(name: re.Match[str]) -> str:
            value = parts.get(name[1]) or ""
            return value if isinstance(value, str) else canonical(value)

        # In one pass, so that braces in the row's own text stay as they are.
        prompt[-1] = {**prompt[-1], "content": _PLACEHOLDER.sub(filled, settings.template)}
    return [{"role": "system", "content": settings.system}, *prompt] if settings.system else prompt


def plain_models(project: Project, names: Iterable[str], to: str, **access: Any) -> list[Responder]:
    """Models for voting or judging, whose prompts must reach them as they are."""
    models = [find_model(project, name, **access) for name in names]
    for model in models:
        if not model.settings.id or model.settings.template:
            raise AnswerkeyError(
                f"{model.name} is an application or has a template, so it cannot {to}.",
                code="not_a_plain_model",
            )
    return [LiveModel(model) for model in models]


def of_unknown_family(responders: Iterable[Responder]) -> list[str]:
    """The models that are called, and to which the rules about families cannot be applied."""
    called = (each.identity for each in responders if isinstance(each, LiveModel))
    return list(dict.fromkeys(each.name for each in called if not (each.family or each.simulated)))
