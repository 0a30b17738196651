"""Whatever answers prompts in a sweep."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from keyvalidation.content.messages import attached_to
from keyvalidation.content.parts import Attachment
from keyvalidation.content.types import Content, Prompt, input_panels
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical, digest
from keyvalidation.inference.calls import Caller
from keyvalidation.inference.catalog import Identity, Model, find_model
from keyvalidation.inference.completion import (
    Blocked,
    CallFailed,
    Completion,
    Fatal,
    Outgrown,
    SchemaRefused,
)
from keyvalidation.inference.gateway import Gateway, takes_schema
from keyvalidation.inference.ollama import OllamaContext, is_ollama
from keyvalidation.inference.prices import REPLY_LIMITS, WorstCase, own_reply_limit
from keyvalidation.inference.replaying import loses_thinking
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.servers import require_usable, server_of
from keyvalidation.inference.sight import Sight, cannot_see
from keyvalidation.store.project import Project
from keyvalidation.store.settings import ModelSettings

_PLACEHOLDER = re.compile(r"\{(prompt|input|context|options)\}")
_BYTES_PER_TOKEN = 4
_USUAL_REPLY_TOKENS = 200
# What a provider adds to a prompt: its chat template, and its instructions for tools or a schema.
_TEMPLATE_TOKENS, _INSTRUCTION_TOKENS = 100, 1000
_LEAST_LOWERED_LIMIT = 256
_MAY_BE_THE_LIMIT = ("too long", "rejected")


class Responder(ABC):
    identity: Identity
    concurrency: int
    immediate = False  # its replies are at hand, so it needs no threads
    owes_text = False  # so that an empty reply is a fault, and not its answer
    volatile = False  # it may have changed since its replies were stored
    resumed = 0  # replies that a volatile one keeps from an unfinished attempt
    revision = ""  # of a volatile one's code, as far as that can be seen
    salt = ""  # set by a run that is to ask afresh, and part of each request
    has_answered = False  # set by a vote, which leaves out the rows that it has answered

    def prompt(self, request: ModelRequest) -> Prompt:
        return request.prompt

    def terms(self) -> dict[str, Any] | None:
        """What it adds to each row's prompt, and who is asked, for the record of a run."""
        return None

    def estimate(self, request: ModelRequest) -> float | None:
        """What a call will cost, roughly, or None if there is no known price."""
        return None

    def worst_case(self, request: ModelRequest) -> WorstCase | None:
        """The most that a call can cost, or None if there is no known price."""
        return None

    def server(self) -> str | None:
        """The server that its prompts go to, or None if they stay in this process."""
        return None

    def own_server(self) -> str | None:
        """That server, if it is not the provider's usual one."""
        return None

    def prepare(self) -> None:  # noqa: B027 (most have nothing to do)
        """Refuse what can be seen to be wrong, before a sweep changes anything."""

    def require_sight(self) -> None:  # noqa: B027
        """Refuse, if it cannot be sent attachments."""

    def sends_files(self, request: ModelRequest) -> bool:
        """Whether the request takes attachments to a model."""
        return False

    def draws_pages(self, request: ModelRequest) -> bool:
        """Whether it gets the request's PDFs as images."""
        return False

    def loses_thinking(self, request: ModelRequest) -> bool:
        """Whether its provider answers the request without the thinking that its settings ask for."""
        return False

    @abstractmethod
    def fingerprint(self, request: ModelRequest) -> str:
        """A hash of everything that decides the reply. Replies are stored under it."""

    @abstractmethod
    def respond(self, request: ModelRequest, stop: threading.Event) -> Completion:
        """The reply, or `CallFailed`."""


class LiveModel(Responder):
    owes_text = True

    def __init__(self, model: Model) -> None:
        self.model, self.identity = model, model.identity
        self.concurrency = model.settings.concurrency
        self._caller = Caller(model)
        self._refuses_schema = False
        self._sight = Sight(model)
        self._ollama = OllamaContext(model) if is_ollama(model) else None

    def prepare(self) -> None:
        require_usable(self.model)

    def require_sight(self) -> None:
        if not self._sight.sees:
            raise cannot_see(self.model)

    def sends_files(self, request: ModelRequest) -> bool:
        return bool(self._files(request))

    def draws_pages(self, request: ModelRequest) -> bool:
        return self._sight.draws_pages(self._files(request))

    def loses_thinking(self, request: ModelRequest) -> bool:
        return loses_thinking(self.model.id, self.model.settings.parameters, request.prompt)

    def _files(self, request: ModelRequest) -> list[Attachment]:
        return attached_to(self.prompt(request), request.attached) if request.attachments else []

    def server(self) -> str | None:
        return server_of(self.model)

    def own_server(self) -> str | None:
        return self.model.settings.api_base

    def terms(self) -> dict[str, Any] | None:
        return self.model.settings.model_dump(
            include={"id", "system", "template", "parameters"}, exclude_defaults=True
        )

    def prompt(self, request: ModelRequest) -> Prompt:
        prompt = shaped_prompt(self.model.settings, request)
        if request.tools and not request.may_call_tools:
            tools = input_panels(Content("", tools=request.tools))[0]
            text = f"# {tools.title}\n{tools.text}\n\n{prompt[-1]['content']}"
            prompt[-1] = {**prompt[-1], "content": text}
        return prompt

    def fingerprint(self, request: ModelRequest) -> str:
        settings = self.model.settings
        asked: list[object] = [
            settings.id,
            settings.api_base,
            self._parameters(request),
            self.prompt(request),
        ]
        if files := self._files(request):
            asked += [[each.sha256 for each in files], self._sight.draws_pages(files)]
        if self._ollama and self._ollama.is_long(self._usual_tokens(request)):
            asked.append("uncut")  # a reply that was stored without this may be to part of it
        return digest([*asked, self.salt] if self.salt else asked)

    def respond(self, request: ModelRequest, stop: threading.Event) -> Completion:
        """A cap's limit on the reply may be more than the server allows. Then a lower one is tried."""
        reply, limit = self._ask(request, stop), request.reply_limit
        while limit and limit // 4 >= _LEAST_LOWERED_LIMIT and reply.ending in _MAY_BE_THE_LIMIT:
            reply = self._ask(replace(request, reply_limit=(limit := limit // 4)), stop)
        if not (limit and _has_reached(reply, limit)):
            return reply
        if limit == request.reply_limit:
            raise Outgrown("its reply was longer than the cost cap left room for", reply.cost)
        raise CallFailed(
            f"its reply was longer than {limit:,} tokens, and the server refused a limit of "
            f"{4 * limit:,}. To use a cost cap, set max_tokens in {self.model.setting('parameters')}",
            reply.cost,
        )

    def _ask(self, request: ModelRequest, stop: threading.Event) -> Completion:
        """A provider that refuses the schema is asked without it, and is not sent it again."""
        try:
            room, prompt = self._room(request), self._sent(request)
        except Blocked as refusal:
            return refusal.as_reply(0)

        def call(parameters: Mapping[str, Any]) -> Completion:
            attempt = partial(self._gateway.attempt, prompt, {**parameters, **room})
            return self._caller.call(attempt, stop, request.is_capped)

        if not self._refuses_schema:
            with suppress(SchemaRefused):
                return call(self._parameters(request))
        reply = call(self._without_schema(request))
        self._refuses_schema |= reply.is_answer
        return reply

    def _sent(self, request: ModelRequest) -> Prompt:
        if not (files := self._files(request)):
            return self.prompt(request)
        if not self._sight.sees:
            raise Fatal(str(cannot_see(self.model)))
        read = partial(request.read, self.model.database)
        return self._sight.sent(self.prompt(request), files, read)

    def _room(self, request: ModelRequest) -> dict[str, Any]:
        """Return the parameters that make room for the prompt, and that limit the reply."""
        room, own = {}, self.model.settings.parameters
        if self._ollama:
            room = self._ollama.parameters(self._usual_tokens(request), self._most_tokens(request))
        if request.reply_limit:
            names = [name for name in REPLY_LIMITS if name in own] or ["max_tokens"]
            room |= dict.fromkeys(names, request.reply_limit)
        return room

    def _usual_tokens(self, request: ModelRequest) -> float:
        sent = [*self.prompt(request), *(request.tools if request.may_call_tools else ())]
        of_files = self._sight.usual_tokens(self._files(request))
        return len(canonical(sent).encode()) / _BYTES_PER_TOKEN + of_files

    def _most_tokens(self, request: ModelRequest) -> int:
        """No tokenizer makes more than one token of a byte."""
        parameters = self._parameters(request)
        extras = [parameters[name] for name in ("tools", "response_format") if name in parameters]
        size = len(canonical([*self.prompt(request), *extras]).encode())
        size += self._sight.most_tokens(self._files(request))
        return size + (_INSTRUCTION_TOKENS if extras else _TEMPLATE_TOKENS)

    def _without_schema(self, request: ModelRequest) -> dict[str, Any]:
        """A row's tools take the place of any in the model's settings."""
        own = self.model.settings.parameters
        is_offered = request.tools and request.may_call_tools
        return {**own, "tools": list(request.tools)} if is_offered else own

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
    def _gateway(self) -> Gateway:
        return Gateway(self.model)

    def estimate(self, request: ModelRequest) -> float | None:
        if (price := self._gateway.tariff.price) is None:
            return None
        limit = own_reply_limit(self.model.settings.parameters) or _USUAL_REPLY_TOKENS
        return price.of(self._usual_tokens(request), min(limit, _USUAL_REPLY_TOKENS))

    def worst_case(self, request: ModelRequest) -> WorstCase | None:
        return self._gateway.tariff.worst_case(self._most_tokens(request))


def _has_reached(reply: Completion, limit: int) -> bool:
    """Some providers report a little less than the limit, and `ollama/` never reports a cut."""
    written = reply.output_tokens
    is_near = written is None or 2 * written > limit
    return written == limit or (reply.ending == "cut off" and is_near)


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
