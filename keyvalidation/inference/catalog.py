"""From the name that a user types to a model's settings."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.inference.families import guess_family, is_same_model
from keyvalidation.store.database import Database
from keyvalidation.store.project import Project
from keyvalidation.store.settings import FILE_NAME, ModelSettings, section_of
from keyvalidation.wording import marked

SIMULATED = "simulated"


@dataclass(frozen=True)
class Identity:
    """Who gave a reply. `name` is what the user calls it, and `id` what its provider does."""

    name: str
    id: str
    family: str | None = None
    simulated: bool = False

    @property
    def shown(self) -> str:
        return marked(self.name, self.simulated)

    def shares_family_with(self, other: "Identity") -> bool:
        same_family = self.family is not None and self.family == other.family
        return same_family or is_same_model(self.id, other.id)


@dataclass(frozen=True)
class Model:
    name: str
    settings: ModelSettings
    database: Database  # which holds its rate limit

    @property
    def id(self) -> str:
        return self.settings.id or self.name

    @property
    def identity(self) -> Identity:
        model_id = self.id
        family = self.settings.family or guess_family(model_id)
        return Identity(self.name, model_id, family, model_id.startswith(f"{SIMULATED}/"))

    def setting(self, name: str) -> str:
        """Where the user would change a setting, for messages."""
        return f"{name} under {section_of(self.name)} in {FILE_NAME}"


def find_model(project: Project, name: str, **overrides: Any) -> Model:
    """A name from answerkey.toml, or else a LiteLLM model name. `overrides` are further settings."""
    name = name.strip()
    known = project.settings.models.get(name)
    given = {field: value for field, value in overrides.items() if value is not None}
    fields: dict[str, Any] = known.model_dump() if known else {}
    if not (known or given.keys() & {"python", "endpoint"}):
        fields["id"] = name
    if known and given.get("api_base", "").rstrip("/") not in ("", known.api_base):
        del fields["api_key_env"]  # that key is for the server in the settings
    fields |= given | {"parameters": fields.get("parameters", {}) | given.get("parameters", {})}
    if script := fields.get("parameters", {}).get("script"):
        fields["parameters"]["script"] = str(project.root / str(script))
    try:
        return Model(name, ModelSettings.model_validate(fields), project.database)
    except ValidationError as error:
        raise AnswerkeyError(f"The model's {first_problem(error)}", code="bad_settings") from error
