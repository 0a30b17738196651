"""Keeping Ollama from cutting a prompt to its context, which by default it does with no error.

`num_ctx` is raised until the prompt fits. One that is longer than the model can take, or than a
`num_ctx` in its parameters, is blocked. Ollama before 0.12.6 cannot be told to refuse, so there
that rests on four bytes to a token. The context cannot be set through `openai/MODEL`, so long
prompts are not sent to port 11434 that way.
"""

import threading
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Blocked, NotAsked
from keyvalidation.inference.prices import own_reply_limit
from keyvalidation.inference.servers import provider_of

_USUAL_CONTEXT = 4096  # tokens, on most machines
_PORT = ":11434"
_ROOM_FOR_A_REPLY = 8192
_LEAST_FOR_A_REPLY = 1024
# Since 0.12.6, Ollama then refuses a prompt that does not fit.
_WHOLE_OR_NOTHING = {"truncate": False, "shift": False}


def is_ollama(model: Model) -> bool:
    return model.id.startswith("ollama") or _PORT in (model.settings.address or "")


class OllamaContext:
    def __init__(self, model: Model) -> None:
        self._model, self._lock = model, threading.Lock()
        own = model.settings.parameters.get("num_ctx")
        self._own = own if isinstance(own, int) else None
        self._size = 0  # it only grows, since each change makes Ollama load the model again

    def is_long(self, usual_tokens: float) -> bool:
        """Whether a prompt would be cut if nothing were done about it."""
        return usual_tokens > (self._own or _USUAL_CONTEXT)

    def parameters(self, usual_tokens: float, most_tokens: int) -> dict[str, Any]:
        """Return what makes room for a prompt, or raise if there cannot be enough."""
        model, own = self._model, self._model.settings.parameters
        if not model.id.startswith("ollama"):
            if self.is_long(usual_tokens):
                raise NotAsked(
                    "Ollama may cut a prompt so long, and its context cannot be set in OpenAI's "
                    "format. Name the model ollama_chat/NAME, with no /v1 in its api_base"
                )
            return {}
        extra = own.get("extra_body")
        whole = {
            "extra_body": {**_WHOLE_OR_NOTHING, **(extra if isinstance(extra, Mapping) else {})}
        }
        is_short = most_tokens + _LEAST_FOR_A_REPLY <= _USUAL_CONTEXT
        room = self._own or (None if is_short else self._trained_context)
        if room and usual_tokens > room:
            raise Blocked(f"the prompt is longer than the context of {room:,} tokens", "too long")
        with self._lock:
            if not (self._own or is_short):
                needed = most_tokens + (own_reply_limit(own) or _ROOM_FOR_A_REPLY)
                self._size = max(self._size, _USUAL_CONTEXT, 1 << needed.bit_length())
            return {**whole, "num_ctx": self._size} if self._size else whole

    @cached_property
    def _trained_context(self) -> int | None:
        """The most that the model can take. Ollama lowers a larger `num_ctx` to it."""
        facts = _shown(self._model).get("model_info")
        try:
            return int(facts[f"{facts['general.architecture']}.context_length"])
        except (ValueError, LookupError, TypeError):
            return None


def ollama_sees(model: Model) -> bool | None:
    """What an Ollama server says of its model, if it says."""
    able = _shown(model).get("capabilities") if model.id.startswith("ollama") else None
    return "vision" in able if isinstance(able, list) else None


def _shown(model: Model) -> Any:
    import httpx

    address = model.settings.address or provider_of(model.id).address
    try:
        asked = {"model": model.id.partition("/")[2]}
        return dict(httpx.post(f"{address}/api/show", json=asked).json())
    except (httpx.HTTPError, ValueError, TypeError):
        return {}
