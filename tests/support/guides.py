"""Following a guide of the manual, with simulated annotators and simulated models."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import chdir, closing
from dataclasses import dataclass, field
from pathlib import Path

from keyvalidation.labeling.queue.cards import Card
from keyvalidation.labeling.tasks import list_tasks
from keyvalidation.store.project import open_project
from support.model_server import Call, ModelServer
from support.shell import Annotator, Result, answerkey

DOCS = Path(__file__).parents[2] / "docs"
_MODELS = ("one", "two", "three", "candidate", "current", "successor", "judge")


@dataclass(frozen=True)
class Reader:
    """All that a guide leaves to its reader, and to the reader's colleagues and models.

    `label` is given a card and its annotator's place, from 0. `before` has what the reader does by
    hand, under the words of the command that comes next.
    """

    answer: Callable[[Call], object]
    label: Callable[[Card, int], str] | None = None
    before: Mapping[str, Callable[[], object]] = field(default_factory=dict)


def commands_in(page: Path) -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return [line for block in blocks for line in block.splitlines()]


def text_of(card: Card) -> str:
    return "\n".join(turn.text for panel in card.panels for turn in panel.turns)


def follow(guide: str, folder: Path, reader: Reader, run: Callable[..., Result] = answerkey) -> str:
    """Run each of a guide's commands in `folder`, and return all that they print."""
    printed = ""
    with closing(ModelServer(reader.answer)) as server, chdir(folder):
        for line in commands_in(DOCS / guide):
            for words, act in reader.before.items():
                if words in line:
                    act()
            match shlex.split(line):
                case ["make", *_]:
                    continue
                case ["cd", project]:
                    _enter(project, server)
                case [*_, "serve"]:
                    _label(re.findall(r"/join/(\S+)", printed), reader)
                case ["answerkey", *arguments]:
                    result = run(*_with_models(arguments, server))
                    assert result.code == 0, (line, result.out, result.err)
                    printed += result.out
                case _:
                    raise AssertionError(f"{guide} has a command that cannot be run: {line}")
    return printed


def _enter(project: str, server: ModelServer) -> None:
    os.chdir(project)
    section = '[models.{0}]\nid = "openai/{0}"\napi_base = "{1}"\n'
    Path("answerkey.toml").write_text("".join(section.format(each, server.url) for each in _MODELS))


def _label(tokens: list[str], reader: Reader) -> None:
    """Stand in for the app, by saving labels as its workbench does."""
    if label := reader.label:
        for place, token in enumerate(tokens):
            (task,) = list_tasks(project := open_project(None))
            annotator = Annotator(project.signed_in(token), task)
            annotator.label_all(lambda card, place=place: label(card, place))


def _with_models(arguments: list[str], server: ModelServer) -> list[str]:
    """Outside a project, a guide's models are A, B and C."""
    if "A,B,C" not in arguments:
        return arguments
    named = [
        "openai/one,openai/two,openai/three" if each == "A,B,C" else each for each in arguments
    ]
    return [*named, "--api-base", server.url]
