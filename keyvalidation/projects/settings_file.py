"""Changing answerkey.toml, with its comments and layout kept."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import tomlkit
from pydantic import ValidationError

from keyvalidation.errors import AnswerkeyError, first_problem, require_known
from keyvalidation.files import write_whole
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.hashing import canonical
from keyvalidation.store.project import Project
from keyvalidation.store.settings import FILE_NAME, ModelSettings, section_of, settings_text

_CREDENTIAL = re.compile("token$|credential|_key")  # among a model's parameters


def with_database(text: str, url: str | None) -> str:
    document = tomlkit.parse(text)
    document.pop("database", None)
    return (f"database = {tomlkit.string(url).as_string()}\n" if url else "") + tomlkit.dumps(
        document
    )


def save_model(project: Project, name: str, fields: Mapping[str, object]) -> None:
    """Set these fields of a model, and remove the empty ones. Its other settings stay.

    This is for pages, so it sends a secret only where the file already sends it.
    """
    if not name.strip() or "," in name:
        raise AnswerkeyError("Give the model a short name, without a comma.", code="bad_name")
    with _editing_models(project) as models:
        routes = set(map(_route_of_secret, project.settings.models.values()))
        entry = models.setdefault(name.strip(), tomlkit.table())
        before = entry.unwrap()
        for field, value in fields.items():
            if value in (None, "", {}):
                entry.pop(field, None)
            elif value != before.get(field):
                entry[field] = _inline(value)
        try:
            model = ModelSettings.model_validate(entry.unwrap())
        except ValidationError as error:
            raise AnswerkeyError(
                f"The model's {first_problem(error)}", code="bad_settings"
            ) from error
        if (route := _route_of_secret(model)) and route not in routes:
            raise AnswerkeyError(
                f"Only {FILE_NAME} or the command line may send a key to another server or "
                f"provider. Make this change under {section_of(name.strip())} in that file.",
                code="bad_settings",
            )


def _route_of_secret(model: ModelSettings) -> str | None:
    """Say which of the model's secrets go where. A provider's own key goes nowhere else."""
    own = {name: value for name, value in model.parameters.items() if _CREDENTIAL.search(name)}
    provider = (model.id or "").partition("/")[0]
    secrets = [model.api_key_env, own]
    return canonical([*secrets, provider, model.address]) if any(secrets) else None


def remove_model(project: Project, name: str) -> None:
    """Its runs, votes and replies stay."""
    with _editing_models(project) as models:
        require_known(None, name, list(models))
        del models[name]
    if project.settings.judge == name:
        set_default_judge(project, None)


def set_default_judge(project: Project, name: str | None) -> None:
    """Name the model that judges wherever no other is named, or with None have none."""
    find_judges(project, filter(None, [name]))  # which refuses an application
    with _editing(project) as document:
        document.pop("judge", None)
        if name:
            document["judge"] = name


def _inline(value: object) -> object:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


@contextmanager
def _editing(project: Project) -> Iterator[tomlkit.TOMLDocument]:
    with project.write():  # it checks the role, and keeps two edits apart
        path = project.root / FILE_NAME
        yield (document := tomlkit.parse(settings_text(path.read_bytes())))
        write_whole(path, tomlkit.dumps(document).encode())


@contextmanager
def _editing_models(project: Project) -> Iterator[Any]:
    with _editing(project) as document:
        yield document.setdefault("models", tomlkit.table(is_super_table=True))
