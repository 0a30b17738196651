"""How `--help` is laid out: commands by stage, long lists of options under headings, and examples at the end.

Typer keeps the types of its context and its formatter private, so they are `Any` here.
"""

import re
from typing import Any

from typer.core import TyperCommand, TyperGroup

from keyvalidation.cli.examples import examples_of
from keyvalidation.cli.index import STAGES, SUMMARIES

_LONGEST_NAME = max(map(len, SUMMARIES))


_TYPER_TYPE = re.compile(r" <([^>]*)>")
_TYPER_RANGE = re.compile(r"(; )?(-?[\d.]+<=)?x[<>]=-?[\d.]+(?=[];])")
_VALUES = {"int": "N", "float": "N", "str": "TEXT", "path": "PATH"}


# The commands with too many options for one list, and the options that a newcomer needs.
FIRST_OPTIONS = {
    "start": "--task --form --labels --guideline -n --all --dry-run",
    "import": "--dry-run --skip-bad",
    "check-keys": "--models --out --labels --dry-run --max-cost",
}
# The headings under which those commands list their further options.
OPTION_GROUPS = {
    "Columns, if they are not found by their names": "--input --context --response --key --id "
    "--options --image --a --b --check --tools --database --stratum --time --group --model "
    "--model-a --model-b --unmap",
    "The task and its sample": "--kind --guideline --marker --by --people",
    "Models": "--api-base --api-key-env --replies --second-look --look-at-kept --review-kept "
    "--without-images --judge --waive --reason",
    "If the file is misread": "--format --sheet --encoding --separator --decimal --no-header "
    "--skip-bad --as-is",
    "Files of other shapes": "--records --where --join --map --question --key-index --several "
    "--shuffle --pairs --seed --recipe --save-recipe",
    "Redaction and URLs": "--redact --redact-pattern --fetch-urls --fetch-from",
}


def option_headings(command: str) -> dict[str, str]:
    """Return the heading of each option that has one, in the order of the headings."""
    if command not in FIRST_OPTIONS:
        return {}
    headings: dict[str, str] = {}
    for title, flags in {"Common options": FIRST_OPTIONS[command], **OPTION_GROUPS}.items():
        for flag in flags.split():
            headings.setdefault(flag, title)
    return headings


class CommandWithExamples(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """An argument's own name says whether it is optional, and whether it repeats."""
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(each.metavar or "" for each in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": []}
        headings = option_headings(_name_of(ctx))
        sections |= {title: [] for title in headings.values()}
        rest = "Other options" if headings else "Options"
        for each in self.get_params(ctx):
            if each.param_type_name == "argument":
                sections["Arguments"].append((each.metavar or "", getattr(each, "help", "")))
            elif record := each.get_help_record(ctx):
                title = headings.get(each.opts[0], rest)
                sections.setdefault(title, []).append(_in_plain_words(*record))
        for title, rows in sections.items():
            if explained := [row for row in rows if row[1]]:
                with formatter.section(title):
                    formatter.write_dl(explained)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _write_examples(examples_of(_name_of(ctx)), formatter)


class GroupWithStages(TyperGroup):
    """Lists its commands with whole sentences, which Typer would cut to fit a line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        if ctx.parent:
            with formatter.section("Commands"):
                formatter.write_dl([(name, _summary(each)) for name, each in self.commands.items()])
            return
        for stage, commands in STAGES.items():
            with formatter.section(stage):
                formatter.write_dl(
                    [(name.ljust(_LONGEST_NAME), commands[name]) for name in commands]
                )

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if ctx.parent:
            own = [examples_of(f"{_name_of(ctx)} {name}") for name in self.commands]
            _write_examples([line for lines in own for line in lines[:1]], formatter)
        else:
            formatter.write_paragraph()
            formatter.write_text(
                "`answerkey COMMAND --help` gives a command's options and examples."
            )


def _in_plain_words(usage: str, meaning: str) -> tuple[str, str]:
    """Leave out Python's types, and the bounds that an error gives when they matter."""
    usage = _TYPER_TYPE.sub(lambda found: f" {_VALUES.get(found[1].split()[0], found[1])}", usage)
    return usage, _TYPER_RANGE.sub("", meaning).replace("[; ", "[").removesuffix("  []")


def _name_of(ctx: Any) -> str:
    """Return the words after the program's name, such as "task add"."""
    return f"{_name_of(ctx.parent)} {ctx.info_name}".strip() if ctx.parent else ""


def _summary(command: Any) -> str:
    sentence, _, _ = " ".join(command.help.split()).partition(". ")
    return f"{sentence.removesuffix('.')}."


def _write_examples(lines: list[str], formatter: Any) -> None:
    """An example is never wrapped, so that it can be pasted."""
    with formatter.section("Examples" if len(lines) > 1 else "Example"):
        formatter.write("".join(f"  {line}\n" for line in lines))
