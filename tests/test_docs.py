import re
import shlex
from pathlib import Path

import pytest

from keyvalidation.store.project import open_project
from support.model_server import ModelServer
from support.reference import reference
from support.shell import Annotator, answerkey

ROOT = Path(__file__).parent.parent


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == reference(), "Run `make docs`."


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(
            r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.is_file(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
                ], (
                    page.name,
                    anchor,
                )


@pytest.mark.slow
def test_the_tutorial_runs(tmp_path, monkeypatch):
    server = ModelServer(lambda call: "ANSWER: other")
    (tmp_path / "guideline.md").write_text("Choose the team.")
    (tmp_path / "logs.csv").write_text(
        "text,channel\n" + "".join(f"message {n},{'ab'[n % 2]}\n" for n in range(300))
    )
    monkeypatch.chdir(tmp_path)
    tokens, printed = [], ""
    for block in re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL
    ):
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "cd":
                monkeypatch.chdir(*arguments)
                model = '[models.{0}]\nid = "openai/{0}"\napi_base = "{1}"\n'
                names = ("one", "two", "three", "candidate", "current")
                Path("answerkey.toml").write_text(
                    "".join(model.format(name, server.url) for name in names)
                )
            elif arguments == ["serve"]:
                for token in tokens[:2]:
                    Annotator(open_project(None).signed_in(token), "routing").label_all("other")
            else:
                result = answerkey(
                    *arguments, *["--api-base", server.url] * ("openai/NAME" in arguments)
                )
                assert result.code == 0, (arguments, result.err)
                printed += result.out
                tokens += re.findall(r"/join/(\S+)", result.out)
    server.close()
    assert (
        "100.0%" in result.out
        and Path("report.xml").is_file()
        and "no significant difference observed" in printed
    )


def test_the_readmes_commands_run(tmp_path, monkeypatch):
    """Apart from `make`: CI runs `make test`, and test_wheel.py serves the demo."""
    monkeypatch.chdir(tmp_path)
    lines = re.findall(
        r"^answerkey (.*)", (ROOT / "README.md").read_text("utf-8").split("```sh")[2], re.MULTILINE
    )
    results = [answerkey(*shlex.split(line, comments=True)) for line in lines]
    assert len(results) > 2 and [each.code for each in results] == [0] * len(results)
