"""The user's own application as a candidate: a Python callable, or an HTTP endpoint."""

import importlib
import inspect
import json
import os
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from keyvalidation.checks.calls.transcripts import Message, messages_in, transcript_text
from keyvalidation.content.messages import attached_to, sent_part, with_files
from keyvalidation.content.parts import ATTACHMENTS, PDF
from keyvalidation.content.runs import after_prompt
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.inference.calls import Caller
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import CallFailed, Completion
from keyvalidation.inference.failures import failure, quotation, without_secrets
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import LiveModel, Responder, shaped_prompt
from keyvalidation.inference.servers import require_key_variable, server_of
from keyvalidation.inference.sight import cannot_see
from keyvalidation.wording import encodable

if TYPE_CHECKING:
    import httpx

Function = Callable[[dict[str, Any]], object]
TranscriptReader = Callable[[Any], Sequence[Message] | None]  # from any provider's layout


class Application(Responder):
    """A change to an application cannot be seen. So unless its settings give a `version`,
    its stored replies serve only to finish the run that they belong to."""

    def __init__(
        self, model: Model, root: Path, read: TranscriptReader, function: Function | None = None
    ) -> None:
        """A `function` that is given is not imported by its name."""
        self._function, self._read = function, read
        self.model, self.identity, self.root = model, model.identity, root
        self.concurrency = model.settings.concurrency
        self.volatile = model.settings.version is None
        self._caller = Caller(model)

    def prepare(self) -> None:
        require_key_variable(self.model)
        _ = self._send
        if self.volatile and (target := self.model.settings.python):
            self.revision = _revision(self._function or _imported(target, self.root))

    def require_sight(self) -> None:
        if self.model.settings.vision is False:
            raise cannot_see(self.model)

    def server(self) -> str | None:
        return server_of(self.model)

    def fingerprint(self, request: ModelRequest) -> str:
        settings = self.model.settings
        target = [settings.python, settings.endpoint, settings.version]
        files = [each.sha256 for each in request.attached]
        return digest([*target, self.salt, self._payload(request), *files])

    def respond(self, request: ModelRequest, stop: threading.Event) -> Completion:
        return self._caller.call(lambda: self._attempt(request), stop)

    def _payload(self, request: ModelRequest) -> dict[str, Any]:
        settings = self.model.settings
        return {
            **settings.parameters,
            **request.content,
            **({"tools": list(request.tools)} if request.tools else {}),
            "messages": shaped_prompt(settings, request),
        }

    def _with_files(self, payload: dict[str, Any], request: ModelRequest) -> dict[str, Any]:
        """An application gets the files as they are stored, in the messages and in a list."""
        if not (files := attached_to(payload["messages"], request.attached)):
            return payload
        data = {one: request.read(self.model.database, one) for one in files}
        listed = [
            {"mark": one.mark, "media_type": one.media_type, "data": b64encode(own).decode()}
            for one, own in data.items()
        ]
        messages = with_files(
            payload["messages"], files, lambda one: [sent_part(one.media_type, data[one])]
        )
        return {**payload, "messages": messages, ATTACHMENTS: listed}

    def _attempt(self, request: ModelRequest) -> Completion:
        # A copy, which it may change.
        payload = json.loads(json.dumps(self._with_files(self._payload(request), request)))
        started = time.perf_counter()
        reply = self._send(payload)
        if not isinstance(reply, str):
            reply = self._as_transcript(reply, request)
        if reply.lstrip().startswith(("data:image/", f"data:{PDF}")):
            raise CallFailed("the application should give text, but gave a file")
        text, seconds = encodable(reply), time.perf_counter() - started
        return Completion(text, "complete" if text.strip() else "empty", seconds=seconds)

    def _as_transcript(self, reply: object, request: ModelRequest) -> str:
        """A library's own objects, such as LangChain's messages, are read as their fields."""
        with suppress(ValueError, RecursionError):
            given = to_jsonable_python(reply)
            is_one = isinstance(given, dict) and "role" in given
            if messages := self._read([given] if is_one else given):
                return transcript_text(after_prompt(messages, request.prompt))
        raise CallFailed(
            f"the application should give text or a list of messages, but gave {type(reply).__name__}"
        )

    @cached_property
    def _send(self) -> Function:
        settings = self.model.settings
        if settings.python:
            return partial(_call, self._function or _imported(settings.python, self.root))
        import httpx

        client = httpx.Client(timeout=settings.patience, limits=httpx.Limits(max_connections=None))
        return partial(self._post, client)

    def _post(self, client: "httpx.Client", payload: dict[str, Any]) -> object:
        import httpx

        settings = self.model.settings
        key = os.environ[settings.api_key_env].strip() if settings.api_key_env else None
        try:
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            response = client.post(str(settings.endpoint), json=payload, headers=headers)
            media_type = response.raise_for_status().headers.get("content-type", "")
            if "html" in media_type:
                raise httpx.DecodingError("the endpoint sent a web page, not a reply")
            body = response.json() if "json" in media_type else response.text
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise failure(self.model, error, key) from None
        if isinstance(body, dict) and ("reply" in body or not {"messages", "role"} & body.keys()):
            return body.get("reply")
        return body


def _imported(target: str, root: Path) -> Function:
    module, _, name = target.partition(":")
    sys.path += [str(folder) for folder in (Path.cwd(), root) if str(folder) not in sys.path]
    try:
        function: Function = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise AnswerkeyError(
            f"{target} cannot be loaded ({without_secrets(repr(error))}). "
            "Name a function as module:function.",
            code="bad_application",
        ) from error
    return function


def _revision(function: Function) -> str:
    """A hash of the function's module, or in a notebook of its own source."""
    for holder in filter(None, [inspect.getmodule(function), function]):
        with suppress(OSError, TypeError):
            return digest(inspect.getsource(holder))[:12]
    return ""


def _call(function: Function, payload: dict[str, Any]) -> object:
    import asyncio

    try:
        reply = function(payload)
        return asyncio.run(reply) if asyncio.iscoroutine(reply) else reply
    except (Exception, SystemExit) as error:
        raise CallFailed(f"the application raised {quotation(repr(error))}") from None


def _as_messages(given: Any) -> Sequence[Message] | None:
    return messages_in(json.dumps(given))


def responder_for(model: Model, root: Path, read: TranscriptReader = _as_messages) -> Responder:
    return LiveModel(model) if model.settings.id else Application(model, root, read)
