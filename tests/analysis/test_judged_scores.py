"""Scores on a set with criteria: corrected for the judge, and then by people's checks of a sample."""

import csv
import json
from xml.etree import ElementTree

import pytest
from scipy.stats import binomtest

from keyvalidation import open_project
from support.checking import GOOD, PERFECT, judged_set, lenient, right_unless
from support.criteria import INVENTED, ONE_CRITERION, frozen_set, logs, reply_to
from support.forms import form_task, give
from support.shell import read_lines


def every(step):
    return lambda n: n % step == 0


def holds(figure, truth):
    return figure["low"] <= truth <= figure["high"]


def width(figure):
    return figure["high"] - figure["low"]


def test_the_judges_errors_correct_the_score_and_the_assumption_goes_wherever_it_does(ak):
    own = judged_set(ak)
    ran = own.score("new", every(10), GOOD, "--junit", ak.folder / "junit.xml")
    (entry,) = ran["models"]
    errors = json.loads((ak.root / "datasets/t/v1/manifest.json").read_text())["judges"][0][
        "errors"
    ]
    catches, alarms = errors["catches"]["value"], errors["false_alarms"]["value"]
    failed = entry["wrong"] / 120
    assert entry["accuracy"]["value"] == pytest.approx((catches - failed) / (catches - alarms))
    assert abs(entry["accuracy"]["value"] - 0.9) < abs(1 - failed - 0.9)
    assert entry["criteria"] == {"grounded": entry["accuracy"]} and entry["assumes_judge"]
    assert width(entry["accuracy"]) > 0.17
    ak("board", "t", "--out", ak.folder / "board.csv")
    with (ak.folder / "board.csv").open(encoding="utf-8-sig") as file:
        line = next(each for each in csv.DictReader(file) if each["model"] == "new")
    assert float(line["criterion:grounded_low"]) == pytest.approx(entry["accuracy"]["low"])
    assert line["assumes_judge"].lower() == "true"
    assert ak("trend", "t")["runs"][-1]["accuracy"] == entry["accuracy"]
    commands = [("board", "t"), ("compare", "t", "new", "logged"), ("trend", "t"), ("audit", "t")]
    shown = [" ".join(ak.run(*each).out.split()) for each in commands]
    for text in (*shown, ran["sentence"], (ak.folder / "junit.xml").read_text()):
        assert "assumes that it errs on new replies as it did" in text
    for text in (*shown, ak.run("replay", "t").out):
        assert "key" not in text.replace("answerkey", "") and "xpected" not in text


@pytest.mark.parametrize(
    ("judge", "called", "why"), [(lenient, "j", "guessing"), (PERFECT, "other", "unmeasured")]
)
def test_a_judge_that_guesses_or_was_never_measured_decides_nothing(ak, judge, called, why):
    own, junit = judged_set(ak, judge), ak.folder / "junit.xml"
    flags = ("--fail-under", 0.1, "--junit", junit)
    (entry,) = own.score("new", every(10), judge, *flags, code=1, called=called)["models"]
    assert (entry["accuracy"]["value"], entry["rank"], entry["distrust"]) == (None, None, why)
    assert (entry["undecided"], entry["correct"]) == (120, 0)
    assert entry["criteria"]["grounded"]["value"] is None
    suite = ElementTree.parse(junit).find("testsuite")
    assert suite.attrib["skipped"] == "120"
    assert "Have people check a sample" in suite.find("*/failure").attrib["message"]
    found = ak("compare", "t", "new", "logged", "--fail-if-worse", code=1)
    assert (found["significant"], found["settling"]["replies"]) == (False, 100)
    own.score("twin", every(2), judge, called=called)
    assert ak("compare", "t", "twin", "new", "--fail-if-worse", code=1)["unsettled"]
    own.check(100)
    assert holds(own.entry("new")["accuracy"], 0.9) and own.entry("new")["rank"] == 1
    assert ak("compare", "t", "twin", "new")["significant"]


def test_a_gate_does_not_pass_on_a_weak_judges_wide_interval(ak):
    weak = right_unless(lambda n: n % 7 in (1, 2))
    own = judged_set(ak, weak)
    score = own.score("new", every(10), weak, "--fail-under", 0.75, code=1)["models"][0]["accuracy"]
    assert score["low"] < 0.75 < score["value"]
    own.score("new", every(10), weak, "--fail-under", 0.4)
    own.score("same", every(3), weak)
    found = ak("compare", "t", "same", "logged", "--fail-if-worse", code=1)
    assert found["unsettled"] and "people have not checked" in found["sentence"]


def test_a_pass_rate_that_the_errors_cannot_give_is_no_sure_hundred(ak):
    own = judged_set(ak)
    own.score("near", every(1000), right_unless(lambda n: n % 25 == 1))
    assert (
        own.entry("near")["accuracy"]["value"] == 1 and own.entry("near")["accuracy"]["low"] < 0.9
    )
    own.score("sly", every(2), lenient)
    assert own.entry("sly")["accuracy"]["value"] is None
    assert own.entry("sly")["distrust"] == "errs otherwise"


def test_a_shared_judges_errors_cancel_between_two_new_bots(ak):
    own = judged_set(ak)
    own.score("one", every(10), GOOD)
    own.score("other", lambda n: n % 10 in (0, 5), GOOD)
    found = ak("compare", "t", "one", "other")
    assert holds(found["difference"], 0.1)
    assert width(found["difference"]) < width(own.entry("other")["accuracy"])


@pytest.mark.both_databases
def test_a_sample_corrects_each_criterion_although_the_judge_errs_otherwise(ak):
    own = judged_set(ak, PERFECT, form="rag")
    own.score("new", every(2), lambda n, answer: answer if n % 8 == 0 else "yes", is_late=every(5))
    assert not holds(own.entry("new")["criteria"]["grounded"], 0.5)
    lines = own.sample(60)
    assert len(lines) == 60 and {each["model"][:7] for each in lines} == {"answer-"}
    assert list(lines[0])[2:6] == ["reply", "criterion:correct", "grounded", "model"]
    own.decide(own.answered(lines))
    entry = own.entry("new")
    assert holds(entry["accuracy"], 0.4) and entry["corrected"] == entry["accuracy"]
    assert holds(entry["criteria"]["grounded"], 0.5) and holds(entry["criteria"]["correct"], 0.8)
    assert not entry["assumes_judge"] and "assumes" not in ak("board", "t")["sentence"]
    assert own.decide(own.answered(lines))["unchanged"] == 60
    found = ak("compare", "t", "new", "logged", "--metric", "correct")
    assert found["metric"] == "criterion:correct" and holds(found["difference"], 0)
    assert "By criterion" in ak.run("board", "t").out
    own.check("all")
    figures = own.entry("new")["criteria"]
    assert [each["value"] for each in figures.values()] == pytest.approx([0.8, 0.5])


def test_a_plain_verdict_corrects_the_score_and_invents_no_criterion(ak):
    own = judged_set(ak, PERFECT, form="rag")
    own.score("new", every(2), lambda n, answer: answer if n % 8 == 0 else "yes")
    own.decide([each | {"correct": INVENTED not in each["reply"]} for each in own.sample(60)])
    entry = own.entry("new")
    assert holds(entry["corrected"], 0.5) and holds(entry["criteria"]["correct"], 1)
    assert holds(entry["criteria"]["grounded"], 0.5) and not entry["assumes_judge"]
    assert [each["value"] for each in entry["criteria"].values()] == [None, None]


def test_a_bad_line_decides_nothing(ak):
    own = judged_set(ak, count=40, form="rag")
    own.score("new", every(1), GOOD)
    good, other, *_ = own.answered(own.sample(10))
    for change, said in (
        ({"grounded": "yse"}, 'Did you mean "yes"'),
        ({"grounded": ""}, "This lacks grounded"),
        ({"correct": "yes"}, '"correct" says otherwise'),
    ):
        path = ak.file("bad.jsonl", [good, other | change])
        assert (
            said in (error := ak.refuses("audit", "t", "--decisions", path)) and "line 2" in error
        )
    assert own.entry("new")["by_people"] == 0
    path = ak.file("begun.jsonl", [good])
    assert "holds decisions" in ak.refuses("audit", "t", "--decide", 10, "--out", path)
    assert "--verdicts" in ak.refuses("audit", "t", "--decisions", path, "--decided-by", "j")
    assert "no keys" in ak.refuses("audit", "t", "--to-task", "scorer")


def test_a_score_moves_only_at_the_sizes_that_were_asked_for(ak):
    own = judged_set(ak)
    own.score("new", every(20), GOOD)
    before = ak("compare", "t", "new", "logged")
    lines = own.answered(own.sample(30))
    own.decide(lines[:20])
    waiting = ak("compare", "t", "new", "logged")
    assert waiting["difference"] == before["difference"] and before["significant"]
    assert not waiting["significant"] and "10 more replies to check" in waiting["sentence"]
    own.decide(lines[20:])
    first = ak("compare", "t", "new", "logged")
    assert first["difference"] != before["difference"] and not first["assume_judge"]
    more = own.answered(own.sample(80))
    assert len(more) == 50
    own.decide(more[:49])
    later = ak("compare", "t", "new", "logged")["difference"]
    assert later == first["difference"]
    own.decide(more[49:])
    assert width(ak("compare", "t", "new", "logged")["difference"]) < width(later)
    own.check("all")
    last = ak("compare", "t", "new", "logged")
    plain = binomtest(last["a_better"], last["a_better"] + last["b_better"]).pvalue
    assert last["p"] / plain == pytest.approx(1.5)  # two looks have spent a third


def test_a_comparison_says_how_many_checks_would_settle_it_or_that_none_would(ak):
    own = judged_set(ak, lenient, count=240)
    own.score("better", every(8), lenient)
    own.score("same", lambda n: n % 3 == 1, lenient)
    own.check(20, "--model", "better")
    plan = ak("compare", "t", "better", "logged")["settling"]
    assert list(plan["sizes"]) == ["better"] and 0 < plan["replies"] < 220
    said = " ".join(ak.run("compare", "t", "better", "logged").out.split())
    assert f"--decide {plan['sizes']['better']} --model better" in said
    assert own.check(plan["sizes"]["better"], "--model", "better")["decided"] == plan["replies"]
    assert ak("compare", "t", "better", "logged")["significant"]
    assert own.entry("same")["by_people"] == 0
    own.check(200, "--model", "same")
    assert "too few for any number" in ak("compare", "t", "same", "logged")["sentence"]


def test_checks_outlast_a_new_version_an_erasure_and_no_undo(ak):
    own = judged_set(ak)
    own.score("new", every(4), GOOD)
    unchecked, lines = own.entry("new")["accuracy"], own.sample(40)
    own.decide(own.answered(lines))
    checked = own.entry("new")["accuracy"]
    ak("undo", "t", ak("undo", "t")[0]["number"])
    assert own.entry("new")["accuracy"] == unchecked != checked
    own.decide(own.answered(lines))
    ak.freeze("--heldout", 0)
    assert own.entry("new")["accuracy"] == checked
    ak("forget", "t", "--containing", f"order {lines[0]['id'][1:]},")
    assert holds(own.entry("new")["corrected"], 0.75)
    assert len(own.sample(40)) == 1


@pytest.mark.parametrize("size", ["all", 40])
def test_checks_outlast_a_rewording_of_their_criterion(ak, size):
    own = judged_set(ak, count=60)
    own.score("sly", lambda n: n % 2 == 0, lenient)
    checked = own.check(size)["decided"]
    reworded = ONE_CRITERION.replace("support all", "really support all")
    ak("guideline", "revise", "t", "--form", ak.file("form.toml", reworded))
    assert ak.freeze("--heldout", 0).name == "v2"
    own.score("sly", lambda n: n % 2 == 0, lenient, "--fail-under", 0.7, code=1)
    assert own.entry("sly")["by_people"] == checked >= 40


def test_the_trend_leaves_out_runs_that_were_judged_otherwise(ak, server):
    frozen_set(ak, server, "bot")
    ak("run", "t", "--model", "bot")
    assert "A simulated judge finds no." in ak.run("replay", "t", "--verdict", "wrong").out
    ak("guideline", "revise", "t", ak.file("guideline.md", "Be stricter."))
    ak("vote", "t", "--models", "one,two,three")
    ak("freeze", "t")
    ak("run", "t", "--model", "bot")
    trend = ak("trend", "t")
    assert {each["version"] for each in trend["runs"]} == {2}
    assert "bot on v1" in trend["judged_otherwise"]


def test_a_notebook_draws_a_sample_and_reads_it_back(ak):
    own = judged_set(ak)
    own.score("new", every(4), GOOD)
    task = open_project(ak.root).task("t")
    frame = task.replies_to_decide(40)
    frame["grounded"] = ["no" if INVENTED in each else "yes" for each in frame["reply"]]
    board = task.decide_replies(frame)
    assert board.decided == 40 and task.replies_to_decide(40).empty
    figure = board.to_frame().set_index("model").loc["new", "criterion:grounded"]
    assert figure == own.entry("new")["corrected"]["value"]


def test_a_file_of_pairs_has_both_sides(ak):
    rows = [row | {"a": row.pop("response"), "b": f"Reply {n}."} for n, row in enumerate(logs(30))]
    form_task(ak, "pair", rows)
    give(ak, *[(row["id"], who, {"better": "tie"}) for row in rows for who in "xy"])
    ak.freeze("--heldout", 0, waive=("vote", "strata", "agreement"))
    replies = [{"id": f"r{n}", "model": "new", "reply": reply_to(n, bot="new")} for n in range(30)]
    verdicts = [each | {"judge": "j", "verdict": "b"} for each in replies]
    files = ("--replies", ak.file("r.jsonl", replies), "--verdicts", ak.file("v.jsonl", verdicts))
    ak("score", "t", *files)
    ak("audit", "t", "--decide", "all", "--out", path := ak.folder / "all.jsonl")
    lines = read_lines(path)
    assert {each["b"] for each in lines} == {each["reply"] for each in replies}
    decided = [each | {"better": "a" if at < 12 else "b"} for at, each in enumerate(lines)]
    board = ak("audit", "t", "--decisions", ak.file("back.jsonl", decided))
    assert {each["model"]: each["correct"] for each in board["models"]}["new"] == 18
