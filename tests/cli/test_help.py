import re
import shlex

import pytest

from keyvalidation.cli import examples
from keyvalidation.cli.help import FIRST_OPTIONS, OPTION_GROUPS
from keyvalidation.cli.index import COMMANDS, STAGES
from support.reference import commands_under, root_command
from support.shell import answerkey

ROOT = root_command()
LEAVES = dict(commands_under(ROOT))
GROUPS = [name for name, each in ROOT.commands.items() if hasattr(each, "commands")]


def test_help_lists_each_command_once_under_its_stage():
    staged = [name for names in STAGES.values() for name in names]
    assert sorted(staged) == sorted(name for names in COMMANDS.values() for name in names)
    _, _, listing = answerkey("--help").out.partition("Show this message and exit.")
    assert re.findall(r"^(\S.*):$", listing, re.MULTILINE) == list(STAGES)
    assert re.findall(r"^  (\S+)", listing, re.MULTILINE) == staged


@pytest.mark.parametrize("columns", ["50", "80"])
@pytest.mark.parametrize("group", ["", *GROUPS])
def test_no_line_of_a_list_of_commands_is_cut(group, columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    _, _, listing = answerkey(*group.split(), "--help").out.partition("Options:")
    assert "..." not in listing and (not group or f"  answerkey {group} " in listing)


@pytest.mark.parametrize("name", LEAVES)
def test_a_commands_help_ends_with_examples_that_it_accepts(name):
    lines = examples.examples_of(name)
    assert lines, "Give it an example in keyvalidation/cli/examples.py."
    assert answerkey(*name.split(), "--help").out.endswith("".join(f"  {each}\n" for each in lines))
    for line in lines:
        LEAVES[name].make_context(name, shlex.split(line)[1 + len(name.split()) :])


@pytest.mark.parametrize("arguments", ["--out evals.zip --zip", ""])
def test_an_unknown_or_a_missing_option_would_fail_an_example(arguments):
    with pytest.raises(Exception, match=r"No such option|Missing"):
        LEAVES["backup"].make_context("backup", arguments.split())


@pytest.mark.parametrize("name", FIRST_OPTIONS)
def test_a_long_list_of_options_starts_with_the_few_that_a_newcomer_needs(name):
    sections = answerkey(name, "--help").out.split("\n\n")
    flags = [found for each in sections if (found := re.findall(r"^  (-[\w-]+)", each, re.M))]
    assert sorted(flags[0]) == sorted(FIRST_OPTIONS[name].split())
    own = [each.opts[0] for each in LEAVES[name].params if each.param_type_name == "option"]
    assert sorted(flag for each in flags for flag in each) == sorted([*own, "-h"])
    assert len(flags[-1]) < 8, "Give the new options a heading in keyvalidation/cli/help.py."


def test_no_heading_lists_an_option_that_has_gone():
    known = {each.opts[0] for name in FIRST_OPTIONS for each in LEAVES[name].params}
    assert set(" ".join(OPTION_GROUPS.values()).split()) <= known


def test_no_example_is_of_a_command_that_has_gone():
    shown = sum(len(examples.examples_of(name)) for name in LEAVES)
    assert shown == len([line for line in examples._LINES.splitlines() if line])
