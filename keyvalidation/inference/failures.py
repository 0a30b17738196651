"""Sorting a provider's error into one that stops the model, may pass, or concerns one call."""

import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Blocked, CallFailed, Fatal, SchemaRefused, Transient
from keyvalidation.inference.servers import NO_KEY
from keyvalidation.wording import encodable

_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_LITELLM_PREFIX = re.compile(r"^(?:litellm\.\w+: |\w+Error: |\w+Exception ?[-:] ?)+")
_MESSAGE_CHARACTERS = 300
_NO_CREDIT = re.compile("insufficient_quota|credit balance is too low")
_MODERATED = re.compile(
    r"""content_filter|content_policy_violation|requires moderation|flagged_input|["']reasons["']"""
)
_TOO_LONG = re.compile("context_length_exceeded|ContextWindowExceededError|prompt is too long")
_UNSUPPORTED = re.compile(
    "unsupported|not support|don't support|unrecognized|unknown param", re.IGNORECASE
)
_GATEWAY_TIME_OUTS = (408, 504, 524)  # the last is Cloudflare's
_TURNED_AWAY = (409, 429, 503, 529)  # before any work was done. The last is Anthropic's
_RETRY_DELAY = re.compile(r"retryDelay\W{1,8}(\d+(?:\.\d+)?)s")


def failure(
    model: Model, error: Exception, key: str | None, parameters: Collection[str] = ()
) -> CallFailed:
    """Turn a provider's error into the sort of `CallFailed` that says whether to try again."""
    import httpx

    response = error.response if isinstance(error, httpx.HTTPStatusError) else None
    status = response.status_code if response else getattr(error, "status_code", None)
    headers = response.headers if response else getattr(error, "litellm_response_headers", None)
    said = quotation(str(error), key)
    details = _details(error)
    if _NO_CREDIT.search(details) or status == 402:
        return Fatal(f"the account is out of credit or quota ({said}). Add some, and start again.")
    if status in (400, 403, 413, 422) and not response:
        if _MODERATED.search(details):
            return Blocked(said, "filtered")
        if _TOO_LONG.search(details):
            return Blocked(said, "too long")
    if status in (401, 403, 404) or (status == 400 and "not a valid model" in details):
        # A filter or a firewall answers 403 to one row, and a router 404 to a row with tools.
        finding, fix = _access_problem(model, key, is_unknown=status not in (401, 403))
        if status in (403, 404) and not response:
            return Blocked(f"{said}. If every row gets this, {finding}. {fix}.", "rejected")
        return Fatal(f"{finding} ({said}). {fix}.")
    causes = list(_causes(error))
    if any(isinstance(each, httpx.ConnectError | httpx.ConnectTimeout) for each in causes):
        return Transient(f"the server cannot be reached ({said})", unreachable=True)
    if any(isinstance(each, httpx.TimeoutException) for each in causes):
        return too_slow(model)
    if not isinstance(status, int) or status in (408, 409, 429) or status >= 500:
        # LiteLLM makes up a status for a dropped connection, or for an answer that it cannot read.
        errors = (each for each in causes if isinstance(each, httpx.HTTPStatusError))
        sent = next((each.response.status_code for each in errors), None)
        cost = 0.0 if sent in _TURNED_AWAY or status == 429 else None
        wait = _retry_after(headers or {}, details)
        return Transient(said, cost, wait, timed_out=sent in _GATEWAY_TIME_OUTS)
    own = model.settings.parameters
    name = next((each for each in own if each in details), None)
    if name and _UNSUPPORTED.search(details):
        return Fatal(
            f"{model.id} does not take the parameter {name}, or not that value. "
            f"Leave it out of the run, or of {model.setting('parameters')}."
        )
    if "response_format" in parameters and "response_format" not in own:
        return SchemaRefused(said)
    return Blocked(said, "rejected") if status >= 400 else CallFailed(said)


def too_slow(model: Model) -> CallFailed:
    """The provider may still be at work on the call, and charge for it, so it is not sent again."""
    return CallFailed(
        f"the reply took more than {model.settings.patience:g} seconds. "
        f"Raise {model.setting('timeout')}",
        cost=None,
    )


def _access_problem(model: Model, key: str | None, is_unknown: bool) -> tuple[str, str]:
    """Return what is wrong, and its fix."""
    if is_unknown:
        setting = model.setting("endpoint" if model.settings.endpoint else "id and api_base")
        return f"the server does not know {model.id}", f"Check {setting}"
    variable = model.settings.api_key_env
    fix = f"Check the key in {variable}" if variable else f"Set {model.setting('api_key_env')}"
    if key == NO_KEY:
        fix = f"None was sent, since a provider's key goes only to that provider. {fix}"
    return "the API key was refused", fix


def quotation(message: str, key: str | None = None) -> str:
    """Mark a provider's or an application's words, so that a sweep can withhold them."""
    return f"“{without_secrets(message, key)}”"


def without_secrets(message: str, key: str | None = None) -> str:
    """Providers quote the key that they refused."""
    known = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name.upper())]
    secrets = {value.strip() for value in known if len(value.strip()) >= 8}
    if key and key != NO_KEY:
        secrets.add(key)
    for secret in sorted(secrets, key=len, reverse=True):
        message = message.replace(secret, "[hidden]")
    message = " ".join(_LITELLM_PREFIX.sub("", message).split())[:_MESSAGE_CHARACTERS]
    return encodable(message).rstrip(".")


def _details(error: Exception) -> str:
    """All that the provider said. LiteLLM's own message leaves out the error's code."""
    import httpx

    parts = []
    for cause in _causes(error):
        parts += [str(cause), str(getattr(cause, "body", ""))]
        if isinstance(response := getattr(cause, "response", None), httpx.Response):
            with suppress(httpx.ResponseNotRead):
                parts.append(response.text)
    return " ".join(each[:5000] for each in parts)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(headers: Mapping[str, str], details: str) -> float | None:
    """`Retry-After` holds seconds or a date (RFC 9110, section 10.2.3). Gemini uses the body."""
    named = {name.lower(): str(text) for name, text in headers.items()}
    value = named.get("retry-after", "")
    for text, unit in ((named.get("retry-after-ms", ""), 1000), (value, 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", text):
            return float(text) / unit
    if delay := _RETRY_DELAY.search(details):
        return float(delay[1])
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None
