"""The providers that the Models page offers, and their models as LiteLLM's table lists them."""

import os
from dataclasses import dataclass
from datetime import date

from keyvalidation.inference.library import load_library


@dataclass(frozen=True)
class OfferedProvider:
    prefix: str  # of LiteLLM's names for its models
    key_variables: tuple[str, ...] = ()  # any of them holds its key
    address: str | None = None  # an example, where the user has to give one

    @property
    def lacks_key(self) -> bool:
        return bool(self.key_variables) and not any(map(os.environ.get, self.key_variables))

    def model_id(self, name: str) -> str:
        name = name.strip()
        return (
            name
            if not self.prefix or name.startswith(f"{self.prefix}/")
            else f"{self.prefix}/{name}"
        )


PROVIDERS = {
    "OpenAI": OfferedProvider("openai", ("OPENAI_API_KEY",)),
    "Anthropic": OfferedProvider("anthropic", ("ANTHROPIC_API_KEY",)),
    "Google Gemini": OfferedProvider("gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    "Mistral": OfferedProvider("mistral", ("MISTRAL_API_KEY",)),
    "DeepSeek": OfferedProvider("deepseek", ("DEEPSEEK_API_KEY",)),
    "xAI": OfferedProvider("xai", ("XAI_API_KEY",)),
    "Groq": OfferedProvider("groq", ("GROQ_API_KEY",)),
    "OpenRouter": OfferedProvider("openrouter", ("OPENROUTER_API_KEY",)),
    "Ollama": OfferedProvider("ollama_chat", address="http://localhost:11434"),
    "Your own server, in OpenAI's format": OfferedProvider(
        "openai", address="http://localhost:8000/v1"
    ),
    "Any other that LiteLLM knows": OfferedProvider(""),
}
# The table calls these chat models too, but they need audio, a tool or a fine-tuning job's id.
_SPECIAL = ("ft:", "audio", "computer-use", "container", "search", "realtime", "guard", "robotics")


def listed_models(provider: OfferedProvider) -> dict[str, tuple[float, float]]:
    """Return the chat models in service, with the dollars for a million tokens in and out."""
    if not provider.key_variables:
        return {}
    today, found = date.today().isoformat(), {}
    for name, entry in load_library().model_cost.items():
        is_own = (entry.get("litellm_provider"), entry.get("mode")) == (provider.prefix, "chat")
        is_retired = entry.get("deprecation_date", "9999") <= today
        if is_own and not is_retired and not any(each in name for each in _SPECIAL):
            given, written = (entry.get(f"{way}_cost_per_token", 0) for way in ("input", "output"))
            found[name.removeprefix(f"{provider.prefix}/")] = (1e6 * given, 1e6 * written)
    return dict(sorted(found.items()))
