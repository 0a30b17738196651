"""Putting the commands together, and turning errors into messages and exit codes."""

import gc
import io
import os
import sys
from collections.abc import Callable, Container
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli.base import Commands, Json, UsageError, asked
from keyvalidation.cli.index import COMMANDS, EXTENSIONS
from keyvalidation.errors import AnswerkeyError

# Objects that may be made between two collections of garbage. With Python's 700, loading the
# libraries and reading many rows each spend a fifth of their time in the collector.
_BETWEEN_COLLECTIONS = 700_000


def build_app(modules: Container[str] = COMMANDS) -> typer.Typer:
    """The commands of these modules are real, and the rest are only listed."""
    app = Commands("Build an LLM evaluation set that you can defend.")
    app.callback()(_before_any_command)
    for module, commands in COMMANDS.items():
        if module in modules:
            app.add_typer(import_module(f"keyvalidation.cli.{module}").commands)
        else:
            for name in commands:
                app.command(name, takes_json=False)(lambda: None)
    return app


def parser_of(modules: frozenset[str]) -> Callable[..., object]:
    return typer.main.get_command(build_app(modules))


def _modules_for(words: list[str]) -> frozenset[str]:
    """Only the modules whose commands are among the words are loaded, so a command starts quickly."""
    return frozenset(
        module
        for module, commands in COMMANDS.items()
        if any(name in words for name in (*commands, *EXTENSIONS.get(module, ())))
    )


def _show_version(is_given: bool) -> None:
    if is_given:
        from importlib.metadata import version

        print(f"answerkey {version('answerkey')}", file=sys.stderr if asked.json else sys.stdout)
        raise typer.Exit


def _before_any_command(
    folder: Annotated[
        Path | None,
        typer.Option("-C", metavar="PROJECT", help="The project. By default, the one you are in."),
    ] = None,
    _json: Json = False,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    asked.folder = folder


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    asked.json = False
    try:
        _require_text(arguments)
        parser_of(_modules_for(arguments))(args=arguments, prog_name="answerkey")
    except AnswerkeyError as error:
        return _fail(error)
    except MemoryError:
        said = "There is not enough memory for this. Nothing was left half done."
        return _fail(AnswerkeyError(f"{said} Free some, or use a smaller file.", code="too_large"))
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return 0


def _fail(error: AnswerkeyError) -> int:
    from keyvalidation.cli.output import terminal

    terminal.fail(error)
    return error.exit_code


def _require_text(arguments: list[str]) -> None:
    try:
        "".join(arguments).encode()
    except UnicodeEncodeError:
        raise UsageError("An argument is not valid UTF-8. Check the terminal's encoding.") from None


def main() -> None:
    gc.set_threshold(_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has gone
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # or the interpreter walks every object once more as it ends
    sys.exit(code)
