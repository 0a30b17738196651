import json
import re
import shlex
from pathlib import Path

import pytest

from keyvalidation.checks import parse_check
from support.code_reference import code_reference, described_checks
from support.guides import commands_in
from support.reference import anchor_of, commands_under, reference, root_command

ROOT = Path(__file__).parent.parent
GENERATED = {"commands.md": reference, "reference.md": code_reference}
MANUAL = [
    ROOT / "README.md",
    *(page for page in sorted(ROOT.glob("docs/**/*.md")) if page.name not in GENERATED),
]
MOST_WORDS = 18_000


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_page_is_current(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == GENERATED[name](), "Run `make docs`."


def test_the_manual_stays_short():
    """Words are counted as `wc -w` counts them."""
    words = {page.name: len(page.read_text("utf-8").split()) for page in MANUAL}
    assert sum(words.values()) <= MOST_WORDS, words


def test_links_lead_somewhere():
    others = [ROOT / "CHANGELOG.md", ROOT / "data/README.md"]
    for page in [*MANUAL, *others, *(ROOT / "docs" / name for name in GENERATED)]:
        links = re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8"))
        for target, anchor in links:
            path = page.parent / target if target else page
            assert path.is_file(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert anchor in map(anchor_of, headings), (page.name, anchor)


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_every_command_in_the_manual_is_one_that_answerkey_takes():
    commands = dict(commands_under(root_command()))
    lines = [line for page in MANUAL for line in commands_in(page) if line.startswith("answerkey ")]
    assert len(lines) > 50
    for line in lines:
        words = shlex.split(re.sub(r"^answerkey( -C \S+)?", "", line), comments=True)
        length = 1 if words[0] in commands else 2
        commands[" ".join(words[:length])].make_context(line, words[length:])


def test_the_example_of_each_check_is_a_check_of_that_type():
    examples = {name: example for name, _, example in described_checks() if example}
    assert len(examples) > 20
    for name, example in examples.items():
        assert parse_check(json.loads(example)).type == name
