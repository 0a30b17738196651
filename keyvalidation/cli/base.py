"""What every command line needs. It is kept light, so that `--help` is quick."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import typer

from keyvalidation.cli.help import CommandWithExamples, GroupWithStages
from keyvalidation.cli.index import SUMMARIES
from keyvalidation.errors import AnswerkeyError

_Command = TypeVar("_Command", bound=Callable[..., Any])


@dataclass
class _Asked:
    json: bool = False
    folder: Path | None = None  # given with -C


asked = _Asked()  # by the command line that is being run


class UsageError(AnswerkeyError):
    """A fault in the command line itself, so its message may name flags."""

    code = "usage"


def _print_json(is_given: bool) -> None:
    asked.json = asked.json or is_given


Json = Annotated[
    bool, typer.Option("--json", callback=_print_json, help="Print the result as one JSON value.")
]
_JSON = Parameter("_json", Parameter.KEYWORD_ONLY, default=False, annotation=Json)


class Option:
    """Marks a parameter as an option, named after it unless `name` says otherwise.

    One of type bool is a switch, with no --no- form. `limits` are Typer's `min` and `max`.
    """

    def __init__(
        self, help_text: str, metavar: str | None = None, *, name: str = "", **limits: int
    ) -> None:
        self.name = name
        self.settings: dict[str, Any] = {"help": help_text, "metavar": metavar, **limits}


class Commands(typer.Typer):
    """A group of commands, each of which takes --json.

    A command's parameter may be a dataclass of options. Its fields stand in its place on the command
    line, and may be such dataclasses themselves.
    """

    def __init__(self, help_text: str | None = None) -> None:
        super().__init__(
            cls=GroupWithStages,
            help=help_text,
            no_args_is_help=True,
            add_completion=False,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def group(self, name: str, help_text: str | None = None) -> "Commands":
        """By default, its help is its line in the index."""
        self.add_typer(inner := Commands(help_text or SUMMARIES[name]), name=name)
        return inner

    def command(
        self, name: str | None = None, *, takes_json: bool = True, **settings: Any
    ) -> Callable[[_Command], _Command]:
        register = super().command(name, cls=CommandWithExamples, **settings)

        def add(function: _Command) -> _Command:
            flat: Any = wraps(function)(lambda **given: _call_with(function, given))
            parameters = [*_flat_parameters(function), *([_JSON] if takes_json else [])]
            # Typer takes names and defaults from the signature, but types from the annotations.
            flat.__signature__ = Signature(parameters)
            flat.__annotations__ = {each.name: each.annotation for each in parameters}
            register(flat)
            return function

        return add


def _flat_parameters(target: Any) -> Iterator[Parameter]:
    for each in signature(target).parameters.values():
        if is_dataclass(each.annotation):
            yield from _flat_parameters(each.annotation)
        else:
            yield each.replace(kind=Parameter.KEYWORD_ONLY, annotation=_for_typer(each))


def _for_typer(parameter: Parameter) -> Any:
    match get_args(parameter.annotation):
        case (kind, Option() as option):
            name = option.name or f"--{parameter.name.strip('_').replace('_', '-')}"
            return Annotated[kind, typer.Option(name, **option.settings)]
    return parameter.annotation


def _call_with(target: Any, given: dict[str, Any]) -> Any:
    """Call a command, or make a dataclass of options, with its share of the flat values."""
    arguments = {
        name: _call_with(each.annotation, given) if is_dataclass(each.annotation) else given[name]
        for name, each in signature(target).parameters.items()
    }
    return target(**arguments)
