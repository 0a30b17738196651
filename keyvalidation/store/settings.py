"""answerkey.toml."""

import json
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from keyvalidation.checks.registry import is_built_in
from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.hashing import canonical

FILE_NAME = "answerkey.toml"
FORMAT = 1
DEFAULT_PORT = 8501

TEMPLATE = f"""\
format = {FORMAT}

# The address at which people reach the app. Personal links start with it.
# public_url = "http://127.0.0.1:{DEFAULT_PORT}"

# The model that judges wherever no other is named, such as on undecided written answers.
# judge = "small"

# A short name for a model. Only `id`, a LiteLLM model name, is required.
# [models.small]
# id = "openai/local"
# api_base = "http://127.0.0.1:8080/v1"
# api_key_env = "LOCAL_KEY"                # the variable that holds the key, never the key
# family = "smol"
# price = {{ input = 0.15, output = 0.60 }}  # USD per million tokens
# concurrency = 8

# Your own checks, each a function in this folder, as module:function.
# [checks]
# tests = "checks:passes_tests"
"""


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("should start with http:// or https://")
    if "@" in url.split("/")[2]:
        raise ValueError("should not hold a password; use api_key_env")
    return url


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("should be the name of an environment variable, not the key itself")
    return name


_SET_ELSEWHERE = "model messages api_base timeout max_retries num_retries stream".split()


def _storable(parameters: dict[str, Any]) -> dict[str, Any]:
    for name in parameters:
        if name in _SET_ELSEWHERE:
            raise ValueError(f"{name} is answerkey's to set; leave it out")
        if any(word in name.lower() for word in ("api_key", "secret", "password", "headers")):
            raise ValueError(f"{name} would be stored with each request; use api_key_env")
    try:
        canonical(parameters)
    except (TypeError, ValueError):
        raise ValueError("should hold only what JSON can: no dates, nan or inf") from None
    return parameters


def _free_check_name(name: str) -> str:
    if is_built_in({"type": name, "parts": ()}):
        raise ValueError(f"{name} is one of answerkey's own checks; choose another name")
    return name


def _function_name(name: str) -> str:
    if not re.fullmatch(r"[\w.]+:\w+", name):
        raise ValueError("should name a module and a function in it, as in bot:answer")
    return name


def _template(text: str) -> str:
    if not re.search(r"\{(prompt|input)\}", text):
        raise ValueError("should hold {prompt} or {input}, where the question goes")
    return text


_FunctionName = Annotated[str, AfterValidator(_function_name)]
WebAddress = Annotated[
    str, AfterValidator(_web_address), AfterValidator(lambda url: url.rstrip("/"))
]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Price(_Section):
    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # for cached input

    def of(self, given: float, written: float, cached: float = 0) -> float:
        """The cost of these tokens. The `cached` ones are among those `given`."""
        saved = 0 if self.cached is None else cached * (self.input - self.cached)
        return (given * self.input - saved + written * self.output) / 1e6


class ModelSettings(_Section):
    id: str | None = Field(default=None, min_length=1)
    """A LiteLLM model name. Give just one of this, `python` and `endpoint`."""
    python: _FunctionName | None = None
    """Your application, as `module:function`."""
    endpoint: Annotated[str, AfterValidator(_web_address)] | None = None
    """Your application, as a URL that takes a POST."""
    version: str | None = None
    """Your name for the application's present state, so that its replies can be used again."""
    system: str | None = None
    """A system prompt."""
    template: Annotated[str, AfterValidator(_template)] | None = None
    """It replaces the last turn, and may use `{prompt}`, `{input}`, `{context}` and `{options}`.
    Only `{prompt}` carries the instruction to end with `ANSWER:`.
    """
    requests_per_minute: float | None = Field(default=None, gt=0)
    """A rate limit, for all commands and workers of the project together."""
    api_base: WebAddress | None = None
    """The server, if it is not the provider's."""
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = None
    """The environment variable that holds the API key."""
    family: str | None = None
    """Such as `llama`. Models of one family err alike. By default it is guessed from `id`."""
    structured: bool | None = None
    """Whether a judge can be sent a JSON Schema. By default, LiteLLM's table says."""
    vision: bool | None = None
    """Whether it sees images, likewise."""
    pdf: bool | None = None
    """Whether it reads a PDF or needs the pages as images, likewise."""
    price: Price | None = None
    """US dollars for a million tokens, as `{ input = 0.15, output = 0.60 }`, and optionally
    `cached`. By default it is LiteLLM's. The board uses the price that is set now.
    """
    concurrency: int = Field(default=8, ge=1, le=1000)
    """Calls in flight."""
    timeout: float = Field(default=120, gt=0)
    """Seconds for one attempt. A slow call is not sent again, and gets its retries' time too."""
    retries: int = Field(default=4, ge=0, le=20)
    """How often a failed call is tried again."""
    parameters: Annotated[dict[str, Any], AfterValidator(_storable)] = {}
    """Such as `temperature`. None may name a server, a provider, a price, a key or headers."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if not (given := [name for name in ("id", "python", "endpoint") if getattr(self, name)]):
            raise ValueError("id is missing. Enter its name at the provider")
        if given[1:]:
            raise ValueError(f"{' and '.join(given)} cannot go together. Keep one")
        return self

    @property
    def address(self) -> str | None:
        """The model's own server, if it has one."""
        return self.api_base if self.id else self.endpoint

    @property
    def patience(self) -> float:
        """The seconds that a slow reply is waited for. It gets its retries' time too."""
        return self.timeout * (1 + self.retries)


class Oidc(_Section):
    issuer: WebAddress
    """The provider's address."""
    client_id: str
    """The name under which the app is registered there."""
    client_secret_env: Annotated[str, AfterValidator(_variable_name)]
    """The environment variable that holds its secret."""
    verified_by: Literal["email_verified", "xms_edov"] = "email_verified"
    """The claim by which the provider vouches for the address: OpenID's own, or Entra ID's
    `xms_edov`.
    """


class Settings(_Section):
    format: int = FORMAT
    """The version of this file's layout."""
    database: str | None = None
    """The URL of a PostgreSQL database. Without it, the project uses SQLite."""
    oidc: Oidc | None = None
    """The section for signing in through OIDC."""
    public_url: WebAddress | None = None
    """The address at which people reach the app. Personal links start with it."""
    judge: str | None = Field(default=None, min_length=1)
    """The model that judges wherever neither the command nor the version names one."""
    models: dict[str, ModelSettings] = {}
    """A section for each model, under its short name."""
    checks: dict[Annotated[str, AfterValidator(_free_check_name)], _FunctionName] = {}
    """Your own checks, each as `name = "module:function"`."""

    @property
    def base_path(self) -> str:
        """The path that the app is served under, such as /evals, or nothing."""
        return urlsplit(self.public_url or "").path


def section_of(model: str) -> str:
    """Return the heading of a model's settings, as TOML needs it written."""
    is_bare = re.fullmatch(r"[A-Za-z0-9_-]+", model)
    return f"[models.{model if is_bare else json.dumps(model, ensure_ascii=False)}]"


def settings_text(data: bytes) -> str:
    # Pasting from a web page brings no-break spaces, and TOML knows no lone CR.
    return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data))).replace("\u00a0", " ")


def own_files(root: Path) -> dict[str, bytes]:
    """What a project needs beside its database: its settings, and its simulated models' scripts."""
    if not (path := root / FILE_NAME).is_file():
        return {}
    scripts = {
        root / str(each.parameters.get("script")) for each in read_settings(path).models.values()
    }
    inside = [each for each in scripts if each.parent == root and each.is_file()]
    return {each.name: each.read_bytes() for each in (path, *inside)}


def read_settings(path: Path) -> Settings:
    try:
        raw = tomllib.loads(settings_text(path.read_bytes()))
        if isinstance(raw.get("format"), int) and raw["format"] > FORMAT:
            raise AnswerkeyError(
                f"{path}: a newer answerkey wrote this project (settings format {raw['format']}; "
                f"this version reads {FORMAT}). Upgrade answerkey to open it.",
                code="newer_format",
            )
        return Settings.model_validate(raw)
    except OSError as error:
        raise AnswerkeyError(
            f"{path}: cannot be read ({error.strerror}).", code="unreadable_file"
        ) from error
    except UnicodeDecodeError as error:
        raise AnswerkeyError(
            f"{path}: its encoding is not UTF-8. Save it as UTF-8.", code="bad_settings"
        ) from error
    except tomllib.TOMLDecodeError as error:
        raise AnswerkeyError(
            f"{path}: not valid TOML: {error}. Correct that line.", code="bad_settings"
        ) from error
    except ValidationError as error:
        raise AnswerkeyError(f"{path}: {first_problem(error)}", code="bad_settings") from error
