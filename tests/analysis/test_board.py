import csv

import pytest

from support.shell import answerkey, sums

HOSTILE = "=<img src=x>|*m*"


def score(ak, right, *flags, rows=30, costs=None, code=0):
    """`right` says for each model whether it gets row n right."""
    replies = [
        {
            "id": f"q{n}",
            "model": model,
            "reply": f"ANSWER: {2 * n + (not knows(n))}",
            "cost": (costs or {}).get(model),
        }
        for model, knows in right.items()
        for n in range(rows)
    ]
    return ak("score", "t", "--replies", ak.file("replies.jsonl", replies), *flags, code=code)


def in_strata(count, name=lambda n: "ab"[n % 2]):
    return [{**row, "stratum": name(n)} for n, row in enumerate(sums(count))]


def test_22_of_30_against_24_is_not_significant(ak):
    ak.frozen(sums(30), "--heldout", 0)
    score(ak, {"a": lambda n: n < 22, "b": lambda n: n < 24})
    found = ak("compare", "t", "a", "b", "--fail-if-worse")
    assert (found["p"], found["significant"], found["b_better_rows"]) == (
        0.5,
        False,
        ["q22", "q23"],
    )
    assert found["difference"]["value"] == pytest.approx(-2 / 30)
    assert "no significant difference observed" in found["sentence"]
    assert f"{100 * found['detectable']:.1f} points" in found["sentence"]


def test_a_worse_model_fails_ci_and_a_better_one_does_not(ak):
    ak.frozen(sums(30), "--heldout", 0)
    score(ak, {"new": lambda n: n < 15, "old": lambda n: n < 25})
    assert ak("compare", "t", "new", "old", "--fail-if-worse", code=1)["significant"]
    assert ak("compare", "t", "old", "new", "--fail-if-worse")["significant"]
    assert 'Did you mean "old"' in ak.refuses("compare", "t", "new", "olde")
    assert ak("power", "--pilot", "t", "--models", "new,old", "--rows", 99)[
        "discordance"
    ] == pytest.approx(1 / 3)


def test_a_gate_does_not_pass_on_part_of_a_run(ak):
    ak.frozen(sums(30), "--heldout", 0)
    score(ak, {"old": lambda n: True})
    score(ak, {"new": lambda n: True, "newer": lambda n: True}, rows=5, code=1)
    for pair in (("new", "old"), ("old", "new"), ("newer", "new")):
        found = ak("compare", "t", *pair, "--fail-if-worse", code=1)
        assert "A run is incomplete" in found["sentence"]


def test_rows_that_share_an_input_count_as_one_in_a_comparison(ak):
    ak.frozen(
        [{**row, "input": f"What is {n // 10}?"} for n, row in enumerate(sums(30))], "--heldout", 0
    )
    score(ak, {"a": lambda n: True, "b": lambda n: n >= 20})
    found = ak("compare", "t", "a", "b")
    assert (found["a_better"], found["p"], found["test"]) == (20, 0.5, "sign-flip by cluster")


def test_a_family_is_corrected_unless_a_primary_metric_was_declared_first(ak):
    ak.frozen(in_strata(30), "--heldout", 0)
    score(ak, {"base": lambda n: n >= 6, "late": lambda n: True})
    score(ak, {"early": lambda n: True}, "--primary", "accuracy")
    late, early = (ak("compare", "t", name, "base", "--by-stratum") for name in ("late", "early"))
    assert late["p"] == early["p"] == pytest.approx(2 / 64)
    assert [(each["adjusted_p"], each["significant"]) for each in late["comparisons"]] == [
        (pytest.approx(2 / 64), True),
        (0.5, False),
        (0.5, False),
    ]
    ak("compare", "t", "base", "late", "--by-stratum", "--fail-if-worse", code=1)
    twice = ak("compare", "t", "late", "base", "early")
    assert (twice["adjusted_p"], twice["significant"]) == (pytest.approx(4 / 64), False)
    assert [(each["significant"], each["trend"]) for each in early["comparisons"]] == [
        (True, False),
        (False, True),
        (False, True),
    ]
    assert (
        "too late" in score(ak, {"late": lambda n: True}, "--primary", "accuracy", code=2)["error"]
    )


def test_models_that_cannot_be_told_apart_share_a_rank_and_go_by_cost(ak):
    ak.frozen(sums(30), "--heldout", 0)
    right = {"dear": lambda n: n < 29, "cheap": lambda n: n < 27, "poor": lambda n: n < 9}
    score(ak, right, costs={"dear": 0.9, "cheap": 0.1, "poor": 0.5})
    score(ak, {"unfinished": lambda n: True}, rows=5, code=1)
    assert [
        (each["model"], each["rank"], each["on_frontier"]) for each in ak("board", "t")["models"]
    ] == [
        ("cheap", 1, True),
        ("dear", 1, True),
        ("poor", 3, False),
        ("unfinished", None, False),
    ]


def test_strata_are_averaged_and_weighted_to_traffic(ak):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    ak(
        "import",
        "t",
        ak.file("items.jsonl", in_strata(200, lambda n: "rare" if n < 20 else "usual")),
    )
    ak("sample", "t", "-n", 60)
    ak.freeze("--heldout", 0)
    (entry,) = score(ak, {"m": lambda n: n >= 20}, rows=200)["models"]
    figures = [
        entry[name]["value"] for name in ("accuracy", "mean_over_strata", "weighted_to_traffic")
    ]
    assert figures == pytest.approx([2 / 3, 0.5, 0.9])
    assert {name: each["value"] for name, each in entry["strata"].items()} == {
        "rare": 0,
        "usual": 1,
    }


def test_abstentions_and_unsteady_rows_stand_apart(ak):
    rows = sums(3)
    rows[0]["key"] = "CANNOT BE DETERMINED"
    ak.frozen(rows, "--heldout", 0)
    said = {"q0": ["7", "7"], "q1": ["CANNOT BE DETERMINED", "2"], "q2": ["4", "4"]}
    replies = [
        {"id": row, "model": "m", "reply": f"ANSWER: {text}", "repeat": repeat}
        for row, texts in said.items()
        for repeat, text in enumerate(texts, 1)
    ]
    (entry,) = ak("score", "t", "--replies", ak.file("r.jsonl", replies))["models"]
    assert (entry["answered_instead"], entry["abstained_instead"], entry["sometimes"]) == (
        2,
        1,
        ["q1"],
    )


def test_exports_keep_names_as_text_and_load_nothing(ak):
    ak.frozen(in_strata(30), "--heldout", 0)
    score(ak, {HOSTILE: lambda n: n < 15, "b": lambda n: True}, costs={HOSTILE: 0.1, "b": 0.2})
    paths = [ak.folder / f"board.{suffix}" for suffix in ("md", "csv", "html")]
    for path in paths:
        ak("board", "t", "--out", path)
    markdown, table, page = (path.read_text() for path in paths)
    assert r"=\<img src=x\>\|\*m\*" in markdown and HOSTILE not in markdown
    assert [(row["model"], row["accuracy"]) for row in csv.DictReader(table.splitlines())] == [
        ("b", "1.0"),
        (f"'{HOSTILE}", "0.5"),
    ]
    assert page.count("<circle") == 2 and not any(
        each in page for each in ("<img", "<script", "//")
    )
    assert ".md, .csv or .html" in ak.refuses("board", "t", "--out", "board.pdf")


def test_escape_codes_and_direction_overrides_reach_no_display(ak):
    ak.frozen(sums(4), "--heldout", 0)
    score(ak, {"a\x1b[2J\u202eb": lambda n: True}, rows=4)
    printed = ak.run("board", "t", "--out", ak.folder / "board.md").out
    for text in (printed, (ak.folder / "board.md").read_text()):
        assert "u202eb" in text and not {"\x1b", "\u202e"} & set(text)


@pytest.mark.parametrize(
    ("flags", "field", "expected"),
    [
        ("--baseline 0.75 --difference 0.05", "rows", 1094),
        ("--baseline 0.75 --difference 0.10", "rows", 250),
        ("--baseline 0.8 --difference -0.05", "rows", 1094),
        ("--baseline 0.75 --rows 250", "difference", pytest.approx(0.1, abs=1e-3)),
        ("--discordance 0.2 --difference 0.1", "rows", 155),
        ("--win-rate --difference 0.1", "rows", 194),
        ("--baseline 0.99 --rows 5", "difference", None),
    ],
)
def test_power(flags, field, expected):
    assert answerkey("power", *flags.split(), "--json").json[field] == expected


@pytest.mark.parametrize(
    "flags",
    [
        "--baseline 75 --difference 0.05",
        "--baseline 0.9 --difference 0.2",
        "--discordance 0.1 --difference 0.2",
        "--baseline 0.5",
        "--rows 9",
        "--baseline nan --rows 9",
        "--baseline 0.5 --difference 0",
    ],
)
def test_an_impossible_question_of_power_names_a_flag(flags):
    result = answerkey("power", *flags.split())
    assert result.code == 2 and "--" in result.err


def test_a_gate_does_not_pass_on_an_attempt_that_a_broken_one_has_followed(ak):
    ak.frozen(sums(30), "--heldout", 0)
    score(ak, {"old": lambda n: True, "new": lambda n: True})
    score(ak, {"new": lambda n: False}, rows=28, code=1)
    found = ak("compare", "t", "new", "old", "--fail-if-worse", code=1)
    assert "latest attempt of new is incomplete" in found["notes"][0]
