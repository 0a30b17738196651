"""One attempt at one call through LiteLLM."""

import gc
import json
import logging
import os
import time
import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

from keyvalidation.content.types import Prompt
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Blocked, Completion, Ending, Transient
from keyvalidation.store.settings import Price
from keyvalidation.wording import encodable, quoted

# Local servers take any key, but the OpenAI client will not start without one.
_NO_KEY = "none"
# LiteLLM reports these finish reasons as "stop", and keeps the provider's own beside it.
_FAULTS = {"error", "abort", "network_error", "insufficient_system_resource"}


@cache
def load_library() -> Any:
    """Importing it takes seconds, and goes to the network unless told not to."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # otherwise it loads any .env nearby
    import litellm

    from keyvalidation.inference.simulated import register

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # its messages can hold keys
    warnings.filterwarnings("ignore", module="pydantic")  # about LiteLLM's own types
    register()
    gc.freeze()  # or each full collection walks its million objects, and stalls every call
    return litellm


def require_key_variable(model: Model) -> None:
    variable = model.settings.api_key_env
    if variable and not os.environ.get(variable, "").strip():
        raise AnswerkeyError(
            f"{model.name}: the environment variable {variable} is not set. "
            f"Put the API key in it, or change {model.setting('api_key_env')}.",
            code="no_api_key",
        )


def _listing(model: Model) -> Mapping[str, Any]:
    known = load_library().model_cost  # the table that ships with it
    return known.get(model.id) or known.get(model.id.partition("/")[2]) or {}


def price_of(model: Model) -> Price | None:
    if model.settings.price:
        return model.settings.price
    listed = _listing(model)
    rates = [1e6 * (listed.get(f"{side}_cost_per_token") or 0) for side in ("input", "output")]
    return Price(input=rates[0], output=rates[1]) if any(rates) else None


def require_usable(model: Model) -> None:
    """Refuse what can be seen to be wrong before any call is made."""
    require_key_variable(model)
    settings, litellm = model.settings, load_library()
    if model.identity.simulated:
        return
    try:
        litellm.get_llm_provider(model.id)
    except litellm.BadRequestError:
        raise AnswerkeyError(
            f"{quoted(model.id)} is neither a model in answerkey.toml nor a name that LiteLLM "
            f"knows. Put its provider in front, as in openai/{model.id}.",
            code="unknown_model",
        ) from None
    if not (settings.api_key_env or settings.api_base) and (keys := _unset_keys(model.id)):
        raise AnswerkeyError(
            f"{model.name}: there is no API key. Set {keys[0]} in the environment, "
            f"or name another variable with {model.setting('api_key_env')}.",
            code="no_api_key",
        )


def _unset_keys(model_id: str) -> list[str]:
    missing = load_library().validate_environment(model_id)["missing_keys"]
    return [name for name in missing if name.endswith("_API_KEY")]


def takes_schema(model: Model) -> bool:
    """Whether a model can be given a JSON schema for its reply."""
    if model.settings.structured is not None:
        return model.settings.structured
    return bool(_listing(model).get("supports_response_schema"))


def attempt(model: Model, prompt: Prompt, parameters: Mapping[str, Any]) -> Completion:
    """Make one call through LiteLLM, with no retry."""
    settings, key = model.settings, _api_key(model)
    started = time.perf_counter()
    try:
        response = load_library().completion(
            **deepcopy(parameters),
            model=model.id,
            messages=[dict(message) for message in prompt],
            api_base=settings.api_base,
            api_key=key,
            timeout=settings.timeout,
            max_retries=0,  # `calls` owns retries
        )
    except Exception as error:  # LiteLLM lets its providers' own errors through as well
        from keyvalidation.inference.failures import failure  # which loads an HTTP client

        fault = failure(model, error, key, parameters)
        if not isinstance(fault, Blocked):
            raise fault from None
        seconds = time.perf_counter() - started
        return Completion("", fault.ending, {"error": str(fault)}, cost=0.0, seconds=seconds)
    return _completion(model, response, time.perf_counter() - started)


def _api_key(model: Model) -> str | None:
    settings = model.settings
    if settings.api_key_env:
        return os.environ.get(settings.api_key_env, "").strip()
    return _NO_KEY if settings.api_base and _unset_keys(model.id) else None


def _completion(model: Model, response: Any, seconds: float) -> Completion:
    whole = json.dumps(response.model_dump(), ensure_ascii=False, default=str)
    body = json.loads(encodable(whole))
    if not body.get("choices"):
        raise Transient("the server's answer had no choices")
    choice, usage = body["choices"][0], body.get("usage") or {}
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    if fault := _FAULTS & {str(native).lower(), choice.get("finish_reason")}:
        raise Transient(f"the provider broke off its reply, with the reason {min(fault)}")
    message = choice.get("message") or {}
    calls = [
        json.dumps(call.get("function"), ensure_ascii=False)
        for call in message.get("tool_calls") or ()
    ]
    text = "\n".join(filter(None, [str(message.get("content") or ""), *calls]))
    reply = Completion(text, _ending(text, choice, message), body, seconds=seconds)
    if not (given := usage.get("prompt_tokens")):  # missing usage arrives as zeros
        return reply
    written = usage.get("completion_tokens") or 0
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    cost = _cost(model, response, given, written, cached)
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


def _cost(model: Model, response: Any, given: int, written: int, cached: int) -> float | None:
    """LiteLLM lists prices for some models whose calls it does not price, such as openai/deepseek-chat."""
    by_litellm = response._hidden_params.get("response_cost") or None  # 0 is its "unknown"
    if by_litellm and not model.settings.price:
        return float(by_litellm)
    price = price_of(model)
    return price.of(given, written, cached) if price else None
