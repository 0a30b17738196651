"""Which server a model's calls go to, and which key may go with them.

A provider's key goes only to that provider, which includes the address in its own variable, such as
OPENAI_BASE_URL. Providers that sign in by themselves are refused at another server, unless the
model has an `api_key_env`.
"""

import os
import re
from dataclasses import dataclass
from itertools import chain
from urllib.parse import urlsplit

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.library import load_library
from keyvalidation.wording import quoted

# It stands in for the key, so that LiteLLM does not take one from the environment.
NO_KEY = "none"
SELF_HOSTED = ("hosted_vllm", "llamafile", "lm_studio", "ollama", "ollama_chat")
# Given a key, these send no other credential. Others, such as Vertex AI, sign in by themselves.
KEYED_PROVIDERS = (
    *SELF_HOSTED,
    *"""openai custom_openai text-completion-openai litellm_proxy anthropic azure azure_ai bedrock
    cerebras cohere cohere_chat dashscope databricks deepinfra deepseek fireworks_ai gemini groq
    minimax mistral moonshot nebius nvidia_nim openrouter perplexity sambanova together_ai
    vercel_ai_gateway xai zai""".split(),
)
# With no address, LiteLLM would send their calls to OpenAI.
_WITHOUT_ADDRESS = ("custom_openai", "hosted_vllm", "litellm_proxy", "lm_studio")
# LiteLLM starts a login when it is so much as asked about these.
_LOGGING_IN = ("chatgpt", "github_copilot")
# The addresses that LiteLLM uses, but does not report.
_ADDRESSES = {
    "anthropic": "https://api.anthropic.com",
    "cohere_chat": "https://api.cohere.com",
    "gemini": "https://generativelanguage.googleapis.com",
    "ollama_chat": "http://localhost:11434",
    "openai": "https://api.openai.com",
    "openrouter": "https://openrouter.ai",
}
_AZURE = r"[\w-]+\.(openai|cognitiveservices|services\.ai|[\w-]+\.models\.ai)\.azure\.com"
# The providers that have a host for each region or customer.
_HOSTS = {
    "azure": _AZURE,
    "azure_ai": _AZURE,
    "bedrock": r"bedrock-runtime\.[a-z]{2}(-[a-z]+)+-\d\.amazonaws\.com",
    "openai": r"(\w+\.)?api\.openai\.com",
    "vertex_ai": r"([\w-]+-)?aiplatform\.googleapis\.com",
}
# LiteLLM's own options that choose a server or a provider, send calls on, repeat them or price them.
_PAST_THE_SETTINGS = re.compile(
    r"(\w+_)?(base_url|api_base|endpoint(_url)?|host|callbacks?|retry_policy)|(use_)?litellm_\w+"
    r"|custom_llm_provider|azure|deployment_id|client|\w*cost_per_\w+|base_model"
    r"|fallbacks|context_window_fallback_dict|model_list"
)
_IN_THE_BODY = ("model", "messages", "stream")  # which `extra_body` would replace


@dataclass(frozen=True)
class Provider:
    name: str
    address: str | None = None  # that its calls go to, unless a model has its own
    lacks_key: bool = False  # where LiteLLM would then send OpenAI's, or not start

    def owns(self, url: str) -> bool:
        server = origin(url)
        is_its_host = self.name in _HOSTS and re.fullmatch(f"https://{_HOSTS[self.name]}", server)
        return bool(is_its_host) or server == origin(self.address or "")


def origin(url: str) -> str:
    """Return an address without its path and its query, which may hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def provider_of(model_id: str) -> Provider:
    if (prefix := model_id.partition("/")[0]) in _LOGGING_IN:
        return Provider(prefix)
    litellm = load_library()
    try:
        _, name, key, address = litellm.get_llm_provider(model_id)
    except litellm.BadRequestError:
        raise AnswerkeyError(
            f"{quoted(model_id)} is neither a model in answerkey.toml nor a name that LiteLLM "
            f"knows. Put its provider in front, as in openai/{model_id}.",
            code="unknown_model",
        ) from None
    stem = {"ollama_chat": "ollama", "custom_openai": "openai"}.get(name, name).upper()
    chosen = os.environ.get(f"{stem}_BASE_URL") or os.environ.get(f"{stem}_API_BASE")
    is_hosted_alike = address and name in litellm.openai_compatible_providers and name != "azure_ai"
    key = os.environ.get("OPENAI_API_KEY") if name == "openai" else key
    lacks_key = not key and bool(is_hosted_alike or name in ("openai", "custom_openai"))
    return Provider(name, chosen or address or _ADDRESSES.get(name), lacks_key)


def server_of(model: Model) -> str | None:
    """Name the server that gets a model's prompts. A function or a simulated model has none."""
    if address := model.settings.address:
        return origin(address)
    if model.settings.python or model.identity.simulated:
        return None
    provider = provider_of(model.id)
    return origin(provider.address) if provider.address else f"the provider {provider.name}"


def is_elsewhere(model: Model) -> bool:
    """Whether the model has a server that is not its provider's."""
    address = model.settings.address
    return bool(address and not provider_of(model.id).owns(address))


def api_key(model: Model) -> str | None:
    """Return the key to send, or None to let LiteLLM find the provider's own."""
    if variable := model.settings.api_key_env:
        return os.environ.get(variable, "").strip()
    return NO_KEY if is_elsewhere(model) or provider_of(model.id).lacks_key else None


def blanked_headers(model: Model) -> dict[str, str]:
    """OpenAI's client names the user's account to any server, unless these are given instead."""
    variables = {
        "OpenAI-Organization": ("OPENAI_ORGANIZATION", "OPENAI_ORG_ID"),
        "OpenAI-Project": ("OPENAI_PROJECT_ID",),
    }
    blank = {name: "" for name, each in variables.items() if any(map(os.environ.get, each))}
    is_openai = blank and provider_of(model.id).name == "openai" and not is_elsewhere(model)
    return {} if is_openai else blank


def require_key_variable(model: Model) -> None:
    variable = model.settings.api_key_env
    if variable and not os.environ.get(variable, "").strip():
        raise AnswerkeyError(
            f"{model.name}: the environment variable {variable} is not set. "
            f"Put the API key in it, or change {model.setting('api_key_env')}.",
            code="no_api_key",
        )


def require_usable(model: Model) -> None:
    """Refuse what can be seen to be wrong before any call is made."""
    require_key_variable(model)
    if model.identity.simulated:
        return
    _require_plain_parameters(model)
    settings, provider = model.settings, provider_of(model.id)
    if "://" in model.id or (
        provider.name in _WITHOUT_ADDRESS and not (settings.address or provider.address)
    ):
        raise AnswerkeyError(
            f"{model.name}: the address of its server belongs in {model.setting('api_base')}.",
            code="bad_settings",
        )
    if settings.api_key_env:
        return
    if is_elsewhere(model) and provider.name not in KEYED_PROVIDERS:
        raise AnswerkeyError(
            f"{model.name}: {server_of(model)} could be sent your credentials for {provider.name}. "
            f"If the server speaks OpenAI's format, name the model openai/NAME. "
            f"If it is to have them, set {model.setting('api_key_env')}.",
            code="bad_settings",
        )
    if not settings.address and (keys := _unset_keys(model.id)):
        raise AnswerkeyError(
            f"{model.name}: there is no API key. Set {keys[0]} in the environment, "
            f"or name another variable with {model.setting('api_key_env')}.",
            code="no_api_key",
        )


def _require_plain_parameters(model: Model) -> None:
    """They are refused here, and not when the settings are read, so that the project still opens."""
    parameters = model.settings.parameters
    body = parameters.get("extra_body")
    replaced = (each for each in _IN_THE_BODY if isinstance(body, dict) and each in body)
    if name := next(chain(filter(_PAST_THE_SETTINGS.fullmatch, parameters), replaced), None):
        raise AnswerkeyError(
            f"{model.name}: the parameter {name} would overrule where its calls go or what they "
            "cost. Leave it out, and use id, api_base or price.",
            code="bad_settings",
        )


def _unset_keys(model_id: str) -> list[str]:
    missing = load_library().validate_environment(model_id)["missing_keys"]
    return [name for name in missing if name.endswith("_API_KEY")]
