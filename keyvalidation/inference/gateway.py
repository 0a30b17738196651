"""One attempt at one call through LiteLLM."""

import json
import time
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from keyvalidation.content.types import Prompt
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Completion, Ending, Transient
from keyvalidation.inference.library import load_library
from keyvalidation.inference.prices import Tariff
from keyvalidation.inference.replaying import replayed
from keyvalidation.inference.servers import api_key, blanked_headers
from keyvalidation.inference.tools import SentTools
from keyvalidation.wording import encodable

# LiteLLM reports these finish reasons as "stop", and keeps the provider's own beside it.
_FAULTS = {"error", "abort", "network_error", "insufficient_system_resource"}


def takes_schema(model: Model) -> bool:
    """Whether a model can be given a JSON schema for its reply. That is part of a fingerprint."""
    if model.settings.structured is not None:
        return model.settings.structured
    known = load_library().model_cost
    listing = known.get(model.id) or known.get(model.id.partition("/")[2]) or {}
    return bool(listing.get("supports_response_schema"))


class Gateway:
    def __init__(self, model: Model) -> None:
        self.model, self.tariff = model, Tariff(model)
        self._key, headers = api_key(model), blanked_headers(model)
        self._headers = {"extra_headers": headers} if headers else {}

    def attempt(self, prompt: Prompt, parameters: Mapping[str, Any]) -> Completion:
        """Make one call, with no retry."""
        model, started = self.model, time.perf_counter()
        tools = SentTools(parameters.get("tools"), prompt)
        try:
            response = load_library().completion(
                **deepcopy({**tools.among(parameters), **self._headers}),
                model=model.id,
                messages=replayed(model.id, model.settings.api_base, prompt, tools),
                api_base=model.settings.api_base,
                api_key=self._key,
                timeout=model.settings.patience,
                max_retries=0,  # `calls` owns retries
            )
        except Exception as error:  # LiteLLM lets its providers' own errors through as well
            from keyvalidation.inference.failures import failure  # which loads an HTTP client

            raise failure(model, error, self._key, parameters) from None
        return _completion(self.tariff, tools, response, time.perf_counter() - started)


def _completion(tariff: Tariff, tools: SentTools, response: Any, seconds: float) -> Completion:
    whole = json.dumps(response.model_dump(), ensure_ascii=False, default=str)
    body = json.loads(encodable(whole))
    if not body.get("choices"):
        raise Transient("the server's answer had no choices", cost=None)
    choice, usage = body["choices"][0], body.get("usage") or {}
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    if fault := _FAULTS & {str(native).lower(), choice.get("finish_reason")}:
        raise Transient(
            f"the provider broke off its reply, with the reason {min(fault)}", cost=None
        )
    message = choice.get("message") or {}
    calls = [
        json.dumps(tools.as_defined(call.get("function")), ensure_ascii=False)
        for call in message.get("tool_calls") or ()
    ]
    text = "\n".join(filter(None, [str(message.get("content") or ""), *calls]))
    reply = Completion(text, _ending(text, choice, message), body, seconds=seconds)
    if not (given := usage.get("prompt_tokens")):  # missing usage arrives as zeros
        return reply
    written = usage.get("completion_tokens") or 0
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    cost = tariff.cost(response._hidden_params.get("response_cost"), given, written, cached)
    return replace(
        reply, input_tokens=given, output_tokens=written, cached_tokens=cached, cost=cost
    )


def _ending(text: str, choice: dict[str, Any], message: dict[str, Any]) -> Ending:
    reason, own = choice.get("finish_reason"), message.get("provider_specific_fields") or {}
    if reason == "length":
        return "cut off"
    if message.get("refusal") or own.get("refusal") or reason in ("content_filter", "refusal"):
        return "refused"
    return "complete" if text.strip() else "empty"
