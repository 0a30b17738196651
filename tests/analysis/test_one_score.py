"""Whatever shows a run's score, or compares two, says the same."""

import csv
import json
import math
import subprocess
import sys
from itertools import permutations
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from scipy.stats import binomtest

import keyvalidation
from keyvalidation.stats.estimate import Estimate
from support.app import go_to
from support.random_runs import MODELS, RandomRuns, is_right
from support.shell import read_lines
from support.widgets import choose

ENDS = ("value", "low", "high")
SEEDS = [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 24))]


def ends(estimate):
    return pytest.approx([estimate[each] for each in ENDS])


def figures(texts):
    return [float(each) if each else None for each in texts]


def by_model(entries):
    return {each["model"]: each for each in entries}


def expected_score(counts, rows):
    """By SciPy's Wilson interval, apart from the product's own code."""
    right, undecided, asked = counts["correct"], counts["undecided"], counts["asked"]
    low = binomtest(right, asked).proportion_ci(method="wilson").low
    high = binomtest(right + undecided, asked).proportion_ci(method="wilson").high
    low, high = low * asked / rows, (high * asked + rows - asked) / rows  # for any that are missing
    return [None if undecided > 0.05 * asked else right / asked, low, high]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_command_gives_the_same_score(ak, seed):
    runs = RandomRuns(ak, seed)
    runs.score_and_decide()
    board = by_model(ak("board", "t", "--out", ak.folder / "board.csv")["models"])
    table = by_model(csv.DictReader((ak.folder / "board.csv").read_text().splitlines()))
    audit, trend = by_model(ak("audit", "t")["models"]), by_model(ak("trend", "t")["runs"])
    api = by_model(keyvalidation.open_project(ak.root).task("t").board().model_dump()["models"])
    for model, entry in board.items():
        score, counts = ends(entry["accuracy"]), runs.counts(model)
        assert [entry[each] for each in ("correct", "undecided", "declined")] == [
            counts[each] for each in ("correct", "undecided", "declined")
        ]
        if runs.way == "sample":
            truth = sum(map(is_right, runs.replies[model].values())) / counts["asked"]
            assert entry["accuracy"] == entry["corrected"]
            assert entry["accuracy"]["low"] <= truth <= entry["accuracy"]["high"]
        else:
            assert expected_score(counts, counts["asked"] + entry["failed"]) == score
        assert figures(table[model][f"accuracy{end}"] for end in ("", "_low", "_high")) == score
        assert figures([table[model]["rank"]]) == [entry["rank"]]
        assert audit[model]["accuracy"] == entry["accuracy"]["value"]
        same = [audit[model]["score"], api[model]["accuracy"], entry["strata"]["all"]]
        same += [
            entry[each] for each in ("ranked_score", "mean_over_strata", "weighted_to_traffic")
        ]
        same += [trend[model]["accuracy"]] if entry["complete"] else []
        assert all([each[end] for end in ENDS] == score for each in same)
        assert (model in trend) == entry["complete"]

        least = entry["accuracy"]["value"]
        least = counts["correct"] / counts["asked"] if least is None else least
        for threshold in (least, min(least + 0.005, 1)):
            report = ak.folder / "junit.xml"
            done = runs.score(model, "--fail-under", threshold, "--junit", report)
            assert done.code == (threshold > least or not entry["complete"])
            assert [done.json["models"][0]["accuracy"][end] for end in ENDS] == score
            suite = ElementTree.parse(report).find("testsuite")
            said = {each.get("name"): each.get("value") for each in suite.iter("property")}
            assert figures(said[f"accuracy{end}"] for end in ("", "_low", "_high")) == score
            assert int(suite.get("skipped")) == counts["undecided"]
            assert (suite.find("testcase[@name='accuracy']/failure") is None) == (
                threshold <= least
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_board_compare_and_the_trend_make_one_comparison(ak, seed):
    runs = RandomRuns(ak, seed)
    runs.score_and_decide()
    board = by_model(ak("board", "t")["models"])
    for new, old in permutations([each for each in MODELS if board[each]["complete"]], 2):
        gate = ak.run("compare", "t", new, old, "--fail-if-worse", "--json")
        found, (low, high) = gate.json, (gate.json["difference"][end] for end in ("low", "high"))
        values = [board[each]["accuracy"]["value"] for each in (new, old)]
        assert found["difference"]["value"] == (
            None if None in values else pytest.approx(values[0] - values[1])
        )
        truths = [sum(map(is_right, runs.replies[each].values())) / 60 for each in (new, old)]
        assert low <= truths[0] - truths[1] <= high
        assert not (found["significant"] and (low <= 0 <= high or found["unsettled"]))
        assert gate.code or not (found["significant"] and high < 0)
        assert not gate.code or found["significant"] or found["unsettled"]
        ranks = [board[each]["rank"] for each in (new, old)]
        assert not (found["unsettled"] and None not in ranks and ranks[0] == ranks[1])

    new, old = MODELS[:2]
    if board[new]["complete"] and board[old]["complete"]:
        found = ak("compare", "t", new, old)
        runs.score(old, name="bot")
        runs.score(new, name="bot")
        step = ak("trend", "t")["runs"][-1]["step"]
        assert [step["difference"][end] for end in ENDS] == ends(found["difference"])
        assert [step[each] for each in ("p", "significant", "unsettled", "better", "worse")] == [
            found[each] for each in ("p", "significant", "unsettled", "a_better", "b_better")
        ]
        for name in ("third", "bot"):
            ak("runs", "t", "--hide", name)
        pair = ak("board", "t")
        assert ("by a significant difference" in pair["sentence"]) == found["significant"]
        assert ("not known yet" in pair["sentence"]) == found["unsettled"]


@pytest.mark.parametrize("seed", [0, 4, 8])
def test_a_frozen_folder_and_an_export_give_the_boards_score(ak, seed):
    runs = RandomRuns(ak, seed)
    runs.score_and_decide()
    ak("export", "t", "--format", "lm-eval", "--out", ak.folder / "out")
    script = (
        "import json, sys, scorer\n"
        "lines = {row['id']: line for line, row in enumerate(scorer.ROWS)}\n"
        "print(json.dumps({name: scorer.accuracy_of([scorer.score({'line': lines[row]}, [text])['accuracy']"
        " for row, text in own.items()]) for name, own in json.load(sys.stdin).items()}))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps(runs.replies),
        cwd=ak.folder / "out",
        text=True,
    )
    for entry in ak("board", "t")["models"]:
        scores = keyvalidation.load_dataset(runs.folder).score(runs.replies[entry["model"]])
        assert [getattr(scores.accuracy, end) for end in ENDS] == ends(entry["accuracy"])
        assert (scores.declined, scores.undecided) == (entry["declined"], entry["undecided"])
        exported, value = json.loads(printed)[entry["model"]], entry["accuracy"]["value"]
        assert math.isnan(exported) if value is None else exported == pytest.approx(value)


@pytest.mark.parametrize("seed", range(4))
def test_every_page_shows_the_boards_score(ak, app, seed):
    RandomRuns(ak, seed).score_and_decide()
    entries = ak("board", "t")["models"]
    page = app.join(ak.token("lead", "maintainer"))
    for title in ("Board", "Audit", "Trend"):
        go_to(page, title)
        for entry in (each for each in entries if each["complete"] or title != "Trend"):
            line = page.get_by_role("row").filter(has_text=entry["model"]).first
            expect(line).to_contain_text(Estimate(**entry["accuracy"]).as_percent())
    go_to(page, "Compare")
    for model, other in (("first", "second"), ("third", "second")):
        choose(page, "Model", model)
        expect(page.get_by_test_id("stMain")).to_contain_text(
            ak("compare", "t", model, other)["sentence"]
        )


def towns(count):
    return [
        {"id": f"q{n}", "input": f"Where is depot {n}?", "key": f"Ash{'abcdefghij'[n % 10]}ford"}
        for n in range(count)
    ]


def test_undecided_held_out_replies_are_no_sign_of_overfitting(ak):
    rows = towns(400)
    ak.frozen(rows, "--heldout", 0.5)
    replies = [
        {
            "id": row["id"],
            "model": "bot",
            "reply": "The old market town." if n % 4 == 0 else row["key"],
        }
        for n, row in enumerate(rows)
    ]

    def decide(*flags):
        ak(
            "audit",
            "t",
            "--decide",
            "all",
            "--out",
            path := ak.folder / f"{len(flags)}.jsonl",
            *flags,
        )
        filled = ak.file(path.name, [each | {"correct": True} for each in read_lines(path)])
        ak("audit", "t", "--decisions", filled, *flags[:2])
        return ak("board", "t", "--split", "heldout")["confirmation"][0]

    for split in ("dev", "heldout"):
        ak("score", "t", "--replies", ak.file("r.jsonl", replies), "--split", split)
    found = decide()
    assert (found["dev"]["value"], found["drop"]["value"]) == (1, None)
    assert (found["significant"], found["unsettled"]) == (False, True)
    assert "not known yet" in ak.run("board", "t", "--split", "heldout").out
    found = decide("--split", "heldout", "--reason", "to confirm")
    assert (found["drop"]["value"], found["significant"], found["unsettled"]) == (0, False, False)


def test_the_same_undecided_replies_are_no_difference(ak):
    ak.frozen(rows := towns(40), "--heldout", 0)
    replies = [
        {"id": row["id"], "model": model, "reply": "The old market town."}
        for row in rows
        for model in "ab"
    ]
    ak("score", "t", "--replies", ak.file("r.jsonl", replies))
    found = ak("compare", "t", "a", "b", "--fail-if-worse")
    assert (found["difference"]["value"], found["unsettled"]) == (0, False)


def test_a_sample_speaks_only_for_the_strata_that_it_reached(ak):
    rows = [row | {"stratum": "rare" if n < 3 else "usual"} for n, row in enumerate(towns(200))]
    ak.frozen(rows, "--heldout", 0)
    replies = [{"id": row["id"], "model": "bot", "reply": "The old market town."} for row in rows]
    ak("score", "t", "--replies", ak.file("r.jsonl", replies))
    ak("audit", "t", "--decide", 10, "--out", path := ak.folder / "sample.jsonl")
    lines = [each | {"correct": True} for each in read_lines(path)]
    assert not {"q0", "q1", "q2"} & {each["id"] for each in lines}
    (entry,) = ak("audit", "t", "--decisions", ak.file(path.name, lines))["models"]
    assert [entry["strata"][name]["value"] for name in ("rare", "usual")] == [None, 1]


def test_the_baseline_is_the_best_constant_answer_and_is_not_named_on_held_out_rows(ak):
    rows = [row | {"key": "Skell"} if n % 4 else row for n, row in enumerate(towns(80))]
    dev = read_lines(ak.frozen(rows) / "dev.jsonl")
    replies = ak.file(
        "r.jsonl", [{"id": row["id"], "model": "bot", "reply": "Skell"} for row in rows]
    )
    board = ak("score", "t", "--replies", replies)
    assert (
        board["baseline"]["low"] == board["models"][0]["accuracy"]["low"]
        and board["baseline_answer"] == "Skell"
    )
    assert board["baseline"]["value"] == sum(row["key"] == "Skell" for row in dev) / len(dev)
    hidden = ak.run("score", "t", "--replies", replies, "--split", "heldout")
    assert "best constant answer scores" in hidden.out and "Skell" not in hidden.out


def test_a_refusal_is_counted_and_its_count_opens_its_rows(ak):
    ak.frozen(rows := towns(4), "--heldout", 0)
    said = ["I don't have that report.", "ANSWER: CANNOT BE DETERMINED", rows[2]["key"], "Nowhere"]
    replies = [
        {"id": row["id"], "model": "bot", "reply": text}
        for row, text in zip(rows, said, strict=True)
    ]
    (entry,) = ak("score", "t", "--replies", ak.file("r.jsonl", replies))["models"]
    assert (entry["declined"], entry["wrong"], entry["undecided"]) == (2, 2, 1)
    assert [each["id"] for each in ak("replay", "t", "--verdict", "declined")] == ["q0", "q1"]
