"""What a model's tokens cost: as it is configured, or as LiteLLM's table lists it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from keyvalidation.inference.catalog import Model
from keyvalidation.inference.library import load_library
from keyvalidation.inference.servers import SELF_HOSTED, is_elsewhere, provider_of
from keyvalidation.store.settings import Price

_NEVER_SELF_HOSTED = ("openai", "anthropic")  # so another server can only pass their calls on
_ROUTE = re.compile(r"(?<=/)(?:converse|invoke|responses|chat)/|:(?:nitro|floor)$")
REPLY_LIMITS = ("max_completion_tokens", "max_tokens")
# What decides how much is written or at what price, in lower case and with no underscores.
_SETS_COST = re.compile(
    "max(completion|output|new)?tokens(tosample)?|maxgenlen|numpredict|npredict"
    "|n|bestof|candidatecount|numgenerations|servicetier|models"
)
_SCHEMAS = re.compile("tools|functions|response_format|guided_json|.*schema", re.IGNORECASE)


@dataclass(frozen=True)
class WorstCase:
    """The most that one call can cost, in US dollars."""

    prompt: float
    per_token: float  # of the reply
    reply_tokens: int | None  # the most that the model can write, if that is known
    thinking_tokens: int  # that it is told to allow for, which a lower limit would change

    def of(self, reply_tokens: int) -> float:
        return self.prompt + self.per_token * reply_tokens

    def tokens_for(self, money: float) -> int:
        """Return the longest reply that this money pays for."""
        return int((money - self.prompt) / self.per_token)


class Tariff:
    """A model's `price` is None where it is not known, as on a server of the user's own."""

    def __init__(self, model: Model) -> None:
        self._settings = model.settings
        self._listing = listing_of(model)
        self.price = model.settings.price or _listed_price(model, self._listing)
        # LiteLLM's figure allows for long prompts, cached input and what a router has charged.
        self._trusts_litellm = not model.settings.price and bool(
            self._listing or not _may_be_self_hosted(model)
        )

    def cost(self, by_litellm: float | None, given: int, written: int, cached: int) -> float | None:
        """LiteLLM has no figure for some models that it lists, such as openai/deepseek-chat."""
        if by_litellm and self._trusts_litellm:
            return float(by_litellm)
        return self.price.of(given, written, cached) if self.price else None

    def worst_case(self, prompt_tokens: int) -> WorstCase | None:
        if self.price is None:
            return None
        given = max(self.price.input / 1e6, self._dearest("input_cost_per_token", prompt_tokens))
        written = max(
            self.price.output / 1e6,
            self._dearest("output_cost_per_(?:reasoning_)?token", prompt_tokens),
        )
        parameters = self._settings.parameters
        choices = parameters["n"] if isinstance(parameters.get("n"), int) else 1
        most = own_reply_limit(parameters) or self._listing.get("max_output_tokens")
        thinking = parameters.get("thinking")
        budget = thinking.get("budget_tokens") if isinstance(thinking, Mapping) else None
        thought = budget if isinstance(budget, int) else 0
        return WorstCase(given * prompt_tokens, written * choices, most, thought)

    def _dearest(self, rate: str, prompt_tokens: int) -> float:
        """Return the highest listed rate that could apply. Long prompts and priority cost more."""
        tier = re.escape(str(self._settings.parameters.get("service_tier")))
        pattern = re.compile(rf"{rate}(?:_above_(\d+)k_tokens)?(?:_{tier})?")
        rates = (
            float(value)
            for name, value in ({} if self._settings.price else self._listing).items()
            if (found := pattern.fullmatch(name)) and prompt_tokens >= 1000 * int(found[1] or 0)
        )
        return max(rates, default=0)


def own_reply_limit(parameters: Mapping[str, Any]) -> int | None:
    limits = map(parameters.get, REPLY_LIMITS)
    return max((each for each in limits if isinstance(each, int) and each > 0), default=None)


def unforeseen_parameters(parameters: Mapping[str, Any], within: str = "") -> Iterator[str]:
    """Yield the paths of the parameters that could take a call past its `WorstCase`."""
    is_thinking = within.endswith("reasoning.")  # whose tokens are within the reply's own limit
    for name, value in parameters.items():
        path = f"{within}{name}"
        is_count = path in (*REPLY_LIMITS, "n") and isinstance(value, int) and value > 0
        if is_count or value is None or path == "service_tier" or _SCHEMAS.fullmatch(name):
            continue
        if isinstance(value, Mapping):
            yield from unforeseen_parameters(value, f"{path}.")
        elif _SETS_COST.fullmatch(name.lower().replace("_", "")) and not is_thinking:
            yield path


def _listed_price(model: Model, listing: Mapping[str, Any]) -> Price | None:
    if model.id.startswith("openrouter/") and model.id.endswith(":free"):
        return Price(input=0, output=0)
    rates = [1e6 * (listing.get(f"{side}_cost_per_token") or 0) for side in ("input", "output")]
    return Price(input=rates[0], output=rates[1]) if any(rates) else None


def _may_be_self_hosted(model: Model) -> bool:
    return provider_of(model.id).name in SELF_HOSTED or is_elsewhere(model)


def listing_of(model: Model) -> Mapping[str, Any]:
    """Find the model in the table that ships with LiteLLM, unless its server may not charge that."""
    listings = listings_named(model.id)
    if not _may_be_self_hosted(model):
        return next(listings, {})
    if provider_of(model.id).name in SELF_HOSTED:
        return {}
    for listing in listings:
        seller = str(listing.get("litellm_provider"))
        if seller in _NEVER_SELF_HOSTED or _runs(seller, model.settings.address or ""):
            return dict(listing)
    return {}


def listings_named(model_id: str) -> Iterator[Mapping[str, Any]]:
    known = load_library().model_cost
    return (known[name] for name in _names(model_id) if name in known)


def _runs(provider: str, address: str) -> bool:
    return provider in load_library().provider_list and provider_of(f"{provider}/any").owns(address)


def _names(model_id: str) -> Iterator[str]:
    """Yield the name, and then what is left of it as each router or route is taken away."""
    yield model_id
    parts = _ROUTE.sub("", model_id).split("/")
    yield from ("/".join(parts[start:]) for start in range(len(parts)))
    yield parts[-1].replace(".", "-")  # OpenRouter has claude-sonnet-4.5 for claude-sonnet-4-5
