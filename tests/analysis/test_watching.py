"""A judge reads each week's traffic. The bots, the reviewers and the judges are simulated."""

import re
from datetime import date, timedelta

import numpy as np
import pytest

from keyvalidation.stats.detection import BothVerdicts, ErrorRates
from keyvalidation.stats.estimate import difference, is_beyond_chance, wilson
from keyvalidation.stats.misclassification import true_rate
from support.criteria import INVENTED, ONE_CRITERION, cast, judged_text, logs, review
from support.forms import form_task
from support.shell import read_lines


def week(number, count, in_four):
    """This many replies in four invent a fact."""
    monday = date(2026, 3, 2) + timedelta(weeks=number)
    rows = logs(count, 1000 * number, lambda n: n % 4 < in_four)
    return [row | {"date": str(monday + timedelta(days=at % 5))} for at, row in enumerate(rows)]


@pytest.fixture
def watched(ak, server):
    """A frozen set of one week, in which a quarter of the replies fail."""
    cast(ak, server, accuracy={"one": 0.93, "two": 0.8, "three": 0.8})
    form_task(ak, ONE_CRITERION, rows := week(0, 80, 1))
    review(ak, rows)
    ak("vote", "t", "--models", "two,three,one")
    ak("resolve", "t", "--contested", "keep")
    ak("freeze", "t")
    server.calls.clear()
    return lambda rows, *flags, code=0: ak(
        "watch", "t", ak.file("new.jsonl", rows), *flags, code=code
    )


def holds(figure, truth):
    return figure["low"] <= truth <= figure["high"]


@pytest.mark.both_databases
def test_one_command_imports_judges_and_exits_1_on_a_rise(ak, server, watched):
    steady = watched(week(1, 120, 1))
    (found,) = steady["criteria"]
    assert (steady["judge"], steady["imported"], steady["calls"]) == ("one", 120, 120)
    assert [each["week"] for each in found["weeks"]] == ["2026-03-02", "2026-03-09"]
    assert [each["by_own_labels"] for each in found["weeks"]] == [True, False]
    assert all(holds(each["rate"], 0.25) for each in found["weeks"]) and not steady["rose"]

    risen = watched(week(2, 120, 3), code=1)
    (found,) = risen["criteria"]
    assert found["movement"]["rose"] and holds(found["movement"]["difference"], 0.5)
    assert watched(week(2, 120, 3), code=1)["calls"] == 0
    assert ak("findings", "t")["traffic"]["criteria"] == risen["criteria"]
    said = ak.run("watch", "t").out
    assert "Faults on grounded rose in the week of 2026-03-16" in said
    assert "going by how many replies the judge fails" in said
    assert watched(week(3, 120, 0))["criteria"][0]["movement"]["fell"]


def test_a_budget_buys_a_random_sample_and_is_no_failure(ak, server, watched):
    ak("import", "t", ak.file("new.jsonl", rows := week(1, 200, 1)))
    assert ak("watch", "t", "--per-week", 50, "--dry-run")["calls"] == 50
    first = ak("watch", "t", "--per-week", 50)["criteria"][0]["weeks"][-1]
    assert (first["requests"], first["judged"]) == (200, 50) and holds(first["rate"], 0.25)
    asked = {judged_text(call.prompt) for call in server.calls}
    assert 15 < sum(row["response"] in asked for row in rows[:100]) < 35


def test_a_cap_takes_fewer_replies(ak, server):
    cast(ak, server)
    ak.models(server.url, "priced", extra="price = { input = 1, output = 1 }")
    form_task(ak, ONE_CRITERION, rows := week(0, 40, 1))
    review(ak, rows)
    ak("judge", "t", "--question", "grounded", "--models", "priced")
    ak("import", "t", ak.file("new.jsonl", week(1, 200, 1)))
    whole = ak("watch", "t", "--dry-run")["cost"]
    found = ak("watch", "t", "--max-cost", whole / 2)
    assert 80 <= found["criteria"][0]["weeks"][-1]["judged"] <= 100
    assert found["complete"] and "smaller sample" in found["warnings"][0]


def test_a_week_that_has_only_begun_hides_no_rise(watched):
    monday = [row | {"date": "2026-03-16"} for row in week(2, 25, 3)]
    (found,) = watched([*week(1, 120, 3), *monday], code=1)["criteria"]
    assert found["movement"]["rose"] and found["movement"]["week"] == "2026-03-09"


def test_a_week_that_is_too_little_judged_fails_the_job(ak, watched):
    watched(week(1, 120, 1))
    found = watched(week(2, 120, 3), "--per-week", 12, code=1)
    assert found["criteria"][0]["untested"] == "2026-03-16" and not found["complete"]
    assert "2026-03-16 is not tested" in ak.run("watch", "t", "--per-week", 12).out


def test_the_rows_that_it_asks_for_are_enough_for_the_latest_of_several_weeks(ak, watched):
    rows = [row for number in (1, 2, 3) for row in week(number, 60, 1)]
    assert watched(rows)["to_label"] == 90
    ak("watch", "t", "--label", 90)
    assert 22 <= sum(int(each["item"][1:]) >= 3000 for each in ak("rows", "t")) <= 38


def test_failed_calls_widen_the_rate_and_fail_the_job(ak, server, watched):
    judge = server.answer
    server.answer = lambda call: "" if re.search(r"order 10.3", call.prompt) else judge(call)
    failed = watched(week(1, 60, 1), code=1)
    server.answer = judge
    whole = watched(week(1, 60, 1))
    before, after = (each["criteria"][0]["weeks"][-1] for each in (failed, whole))
    assert (failed["complete"], failed["rose"], before["judged"], after["judged"]) == (
        False,
        False,
        54,
        60,
    )
    assert before["flagged"]["high"] > after["flagged"]["high"]


def test_people_overrule_a_judge_that_has_gone_blind(ak, server, watched):
    rows = [
        row | {"response": row["response"].replace(INVENTED, "It is free.")}
        for row in week(1, 60, 3)
    ]
    found = watched(rows)
    assert not found["rose"] and found["to_label"] == 30
    assert ak("watch", "t", "--label", 60)["added"] == 60
    review(ak, week(1, 60, 3))
    latest = ak("watch", "t", code=1)["criteria"][0]["weeks"][-1]
    assert latest["by_own_labels"] and holds(latest["rate"], 0.75)


def test_picked_faults_join_the_next_version_and_bias_no_figure(ak, server, watched):
    card, cards = ak("freeze", "t")["gates"][-1]["detail"], ak("judge", "t")["judges"]
    found = watched(rows := week(1, 120, 1), "--faults", 10)
    picked = [row for row in rows if row["id"] in found["faults"][:10]]
    assert found["added"] == 10 and ak("status", "t")["waiting"] == 10
    before = ak("findings", "t")["questions"][0]["answers"][1]["rate"]
    review(ak, picked)
    assert ak("findings", "t")["questions"][0]["answers"][1]["rate"] == before
    ak("vote", "t", "--models", "two,three,one")
    ak("resolve", "t", "--contested", "keep")
    made = ak("freeze", "t")
    frozen = [
        row
        for name in ("dev", "heldout")
        for row in read_lines(ak.root / "datasets/t/v2" / f"{name}.jsonl")
    ]
    assert {row["id"] for row in frozen if not row["weight"]} == {row["id"] for row in picked}
    assert made["gates"][-1]["detail"] == card
    assert any(not row["weight"] for row in read_lines(ak.root / "datasets/t/v2/heldout.jsonl"))
    weeks = (each["criteria"][0]["weeks"][-1] for each in (found, ak("watch", "t")))
    assert len({each["flagged"]["value"] for each in weeks}) == 1
    assert [one["catches"] for one in ak("judge", "t")["judges"]] == [c["catches"] for c in cards]
    assert ak("judge", "t", "--compare", "one,two")["tuned_rows"] == 0
    board = ak("board", "t")
    drawn = [row for row in read_lines(ak.root / "datasets/t/v2/dev.jsonl") if row["weight"]]
    passing = sum(row["check"]["reviewed"]["met"]["grounded"] for row in drawn) / len(drawn)
    assert board["models"][0]["accuracy"]["value"] == pytest.approx(passing)
    assert board["picked"]["accuracy"]["logged"]["value"] < 0.4
    ak("run", "t", "--model", "openai/bot", "--api-base", server.url)
    assert ak("compare", "t", "openai/bot", "logged")["rows"] == len(drawn)
    exported = ak("export", "t", "--format", "inspect", "--out", ak.folder / "out")
    assert exported["rows"] == len(drawn)

    assert ak("sample", "t", "-n", 120)["sampled"] == ak("status", "t")["sampled"] <= 120
    assert (
        ak("sample", "t", "--shrink", "-n", 100)["sampled"] == ak("status", "t")["sampled"] == 100
    )
    assert ak("sample", "t", "--all")["sampled"] == 200
    assert {each["weight"] for each in ak("rows", "t")} == {1}


def test_a_judge_that_does_not_beat_guessing_watches_nothing(ak, server):
    cast(ak, server, accuracy={"one": 0.5})
    form_task(ak, ONE_CRITERION, rows := week(0, 40, 1))
    review(ak, rows)
    new = ak.file("new.jsonl", week(1, 30, 3))
    assert "No judge has been measured" in ak.refuses("watch", "t", new)
    assert ak("status", "t")["items"] == 40
    ak("judge", "t", "--question", "grounded", "--models", "one")
    assert "does not beat guessing" in ak.refuses("watch", "t", new)
    assert len(server.calls) == 40


def test_a_judge_that_turns_out_to_guess_while_it_watches_passes_no_job(ak, server):
    judges = cast(ak, server)
    form_task(ak, ONE_CRITERION, rows := week(0, 20, 2))
    review(ak, rows)
    ak("judge", "t", "--question", "grounded", "--models", "one")
    ak("import", "t", ak.file("new.jsonl", rows := week(1, 20, 2)))
    ak("sample", "t", "--all")
    review(ak, rows)
    judges.accuracy["one"] = 0
    for _ in range(2):
        assert "does not beat guessing" in ak.refuses("watch", "t")
        assert len(server.calls) == 40


def test_logs_with_no_times_count_in_the_week_of_their_import(ak, server, watched):
    weeks = watched(logs(30, 5000))["criteria"][0]["weeks"]
    assert 0 <= (date.today() - date.fromisoformat(weeks[-1]["week"])).days <= 7
    assert weeks[-1]["requests"] == 30


@pytest.mark.parametrize(("catches", "alarms"), [(0.95, 0.03), (0.7, 0.2), (0.5, 0.05)])
def test_corrected_rates_cover_and_steady_traffic_seldom_alarms(catches, alarms):
    random, covered, alarmed, trials = np.random.default_rng(5), 0, 0, 0
    for rate in random.uniform(0.02, 0.6, 300):
        sound = random.random(120) > 0.3
        passed = random.random(120) > np.where(sound, alarms, catches)
        errors = ErrorRates.of(
            BothVerdicts(str(at), *each) for at, each in enumerate(zip(sound, passed, strict=True))
        )
        one, other = (
            wilson(random.binomial(500, rate * catches + (1 - rate) * alarms), 500) for _ in "ab"
        )
        trials += errors.beats_guessing
        covered += errors.beats_guessing and not true_rate(errors, one).excludes(rate)
        alarmed += is_beyond_chance(difference(one, other), 0.01)
    assert covered >= 0.93 * trials > 250 and alarmed <= 8


def test_logs_with_no_times_share_a_week_and_its_rate_says_what_it_assumes(ak, server):
    cast(ak, server)
    form_task(ak, ONE_CRITERION, rows := logs(60))
    review(ak, rows)
    ak("vote", "t", "--models", "one,two,three")
    shown = ak.run("watch", "t", ak.file("new.jsonl", logs(40, 1000)))
    assert "new.jsonl have no times" in shown.err and "its own labels" not in shown.out
    assert "40 of 100 requests came after the labelled rows were drawn" in shown.out
    assert ak("watch", "t")["to_label"] == 30
