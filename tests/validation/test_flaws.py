import random

import pytest

from keyvalidation.content.types import Content
from keyvalidation.validation.flaws import KeyedRow, find_flaws
from keyvalidation.validation.key_patterns import key_patterns

TREES = ["oak", "elm", "ash"]


def flaws(question, key="A", options=(), **fields):
    return set(
        find_flaws([KeyedRow("q", Content(question, options=options, **fields), key)]).get("q", ())
    )


@pytest.mark.parametrize(
    ("question", "key", "options", "found"),
    [
        ("Which?", "A", ["oak", "oak ", "elm"], "repeated_key"),
        ("Which?", "C", ["oak", "oak", "elm"], "repeated_option"),
        ("Which?", "A", ["oak", " ", "elm"], "empty_option"),
        ("Which genotype?", "A", ["AA", "Aa", "aa"], None),
        ("Which tree? Answer: B", "B", TREES, "given_away"),
        ("Lima, the capital of Peru, is which city?", "lima", (), "given_away"),
        ("Lima, the capital of Peru, is which city?", "A", ["Lima", "Cusco"], "given_away"),
        ("Is Lima or Cusco the capital?", "lima", (), None),
        ("Which climate is it?", "lima", (), None),
        ("What is 12 times 1?", "12", (), None),
        ("What is the angle in the figure below?", "30", (), "missing_part"),
        ("According to the passage, who left?", "ann", (), "missing_part"),
        ("如图，角是多少？", "30", (), "missing_part"),
        ("Which figure of speech is a simile?", "A", TREES, None),
        ("Is the graph above the axis where x is 2?", "yes", (), None),
        ("Sum the table below.\n1 | 2\n3 | 4", "10", (), None),
    ],
)
def test_a_flaw_is_found_with_no_call(question, key, options, found):
    assert flaws(question, key, options) == ({found} if found else set())


def test_a_passage_that_is_there_is_not_missing():
    assert not flaws("According to the passage, who left?", "ann", context="Ann left.")


def test_a_repeated_question_conflicts_only_where_its_key_names_another_answer():
    rows = [
        KeyedRow("one", Content("Which tree?", options=TREES), "A"),
        KeyedRow("turned", Content("which  tree", options=TREES[::-1]), "C"),
        KeyedRow("other options", Content("Which tree?", options=["fir", "yew"]), "B"),
    ]
    assert find_flaws(rows) == {}
    found = find_flaws([*rows, KeyedRow("two", Content("Which tree?", options=TREES), "B")])
    assert {name: each["other_key"] for name, each in found.items()} == {
        "one": "two",
        "turned": "two",
        "two": "one",
    }


def test_finding_the_answer_in_the_input_can_be_the_task():
    assert (
        find_flaws([KeyedRow(str(n), Content(f"Lima has {n}. Where?"), "lima") for n in range(9)])
        == {}
    )


def test_keys_that_favour_a_place_or_the_longest_option_are_told_from_chance():
    chance = random.Random(1)

    def patterns(key_of):
        options = [chance.sample(["a", "bb", "ccc", "dddd"], 4) for _ in range(200)]
        rows = [KeyedRow("", Content("?", options=each), key_of(each)) for each in options]
        return [each.place for each in key_patterns(rows)]

    assert patterns(lambda _: chance.choice("ABCD")) == []
    assert patterns(lambda _: chance.choice("ABCCCD")) == ["C"]
    assert patterns(lambda options: "ABCD"[options.index("dddd")]) == [None]
