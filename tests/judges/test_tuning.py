"""Mending a judge, by hand and by a model, and confirming it. All models are simulated."""

import json

import pytest

from keyvalidation import open_project
from keyvalidation.judges.comparison import p_needed
from support.criteria import INVENTED, judged_text, logs, review
from support.forms import form_task, give
from support.model_server import error
from support.shell import read_lines
from support.tuning import RULE, Tunable, judged_task, parts, says

PRICED = "price = { input = 10, output = 10 }\nretries = 0"
IMPROVE = ("judge", "t", "--improve", "arbiter")


def tried(ak, instructions, *flags, code=0):
    file = ak.file("instructions.md", instructions)
    return ak("judge", "t", "--tune", "arbiter", "--instructions", file, *flags, code=code)


def card(ak):
    return ak("judge", "t")["judges"][0]


@pytest.mark.both_databases
def test_a_mended_version_is_measured_on_other_rows_and_kept_only_when_asked(ak, server):
    judged_task(ak, server)
    tuning, measuring = parts(ak)
    sheet = ak("judge", "t", "--tune", "arbiter")
    missed = [name for name in tuning if int(name[1:]) % 3 == 0 and int(name[1:]) % 5]
    assert [each["item"] for each in sheet["mistakes"]] == missed
    assert sheet["mistakes"][0]["reason"] == "A simulated judge has read it."
    found = tried(ak, RULE)
    assert (found["better"], found["rows"], found["tries"]) == ("arbiter@2", len(measuring), 1)
    assert (card(ak)["version"], card(ak)["compared"]) == (1, 60)
    again = tried(ak, RULE)
    assert (again["calls"], again["tries"], again["version"]) == (0, 1, 2)
    ak("judge", "t", "--use", "arbiter@2")
    now = card(ak)
    assert (now["compared"], now["tuned_rows"]) == (len(measuring), len(tuning))
    assert now["catches"]["value"] == 1 and "current version" in ak.refuses(
        "judge", "t", "--tune", "arbiter", "--instructions", ak.folder / "instructions.md"
    )
    assert ak("judge", "t")["rates"][0]["labelled"] == len(measuring)
    ak("judge", "t", "--use", "arbiter@1")
    assert card(ak)["compared"] == 60
    worse = tried(ak, "Fail everything.")
    assert (worse["tries"], worse["better"]) == (2, None) and worse["p_needed"] < found["p_needed"]


def test_the_levels_of_all_tries_allow_one_false_gain_in_twenty():
    assert 0.049 < sum(p_needed(each) / 2 for each in range(1, 1000)) <= 0.05


def test_an_example_is_a_tuning_row_whose_reason_comes_from_what_people_added(ak, server):
    server.answer = Tunable()
    ak.models(server.url, "arbiter")
    form_task(ak, "rag", rows := logs(30))
    review(ak, rows, ("correct", "grounded"))
    for row in (each for each in rows if INVENTED in each["response"]):
        start = row["response"].index(INVENTED)
        where = json.dumps([{"start": start, "end": start + len(INVENTED)}])
        give(ak, (row["id"], "x", {"where": where}))
    ak("judge", "t", "--models", "arbiter")
    assert "--question" in ak.refuses("judge", "t", "--tune", "arbiter")
    tune = ("judge", "t", "--question", "grounded", "--tune", "arbiter")
    mistake = ak(*tune)["mistakes"][0]
    assert INVENTED in mistake["remarks"][0]
    assert "measuring row" in ak.refuses(*tune, "--example", parts(ak)[1][0])
    assert "not one of its examples" in ak.refuses(*tune, "--drop-example", mistake["item"])
    new, old = ak(*tune, "--example", mistake["item"])["judges"]
    assert new["caught"] == new["faults"] > old["caught"]
    (why,) = ak(*tune)["versions"][1]["examples"].values()
    assert INVENTED in why and why in server.calls[-1].prompt


def test_a_row_that_was_read_stays_for_tuning_when_its_group_joins_another(ak, server):
    rows = {row["id"]: row for row in judged_task(ak, server)}
    ak("judge", "t", "--tune", "arbiter")
    tuning, measuring = parts(ak)
    older, read = measuring[0], tuning[-1]
    changes = [f"{field}={rows[older][field]}" for field in ("input", "context")]
    edit = [part for each in changes for part in ("--set", each)]
    ak("row", "edit", "t", read, *edit, "--keep-labels", "--reason", "a test")
    ak.add(logs(5, start=60))
    assert {older, read} <= set(parts(ak)[0])
    assert tried(ak, RULE)["rows"] == len(measuring) - 1


def test_opening_mistakes_from_the_card_is_said_beside_later_comparisons(ak, server):
    judged_task(ak, server)
    ak("row", "find", "t", "--judge", "arbiter", "--judged", "caught")
    assert not tried(ak, RULE)["opened"]
    ak("row", "find", "t", "--judge", "arbiter", "--judged", "missed")
    assert "opened from the card" in " ".join(tried(ak, f"{RULE} Really.")["notes"])


def test_a_try_that_half_fails_has_no_winner_and_resumes_as_the_same_try(ak, server):
    judged_task(ak, server, extra=PRICED)
    working = server.answer
    failing = {f"Order {name[1:]} " for name in parts(ak)[1][-8:]}
    server.answer = lambda call: (
        error(500) if any(each in call.prompt for each in failing) else working(call)
    )
    found = tried(ak, RULE, code=1)
    assert (found["better"], found["failed"]) == (None, 8)
    server.answer = working
    found = tried(ak, RULE)
    assert (found["better"], found["tries"], found["calls"]) == ("arbiter@2", 1, 8)


def test_improve_finds_a_missing_rule_from_tuning_rows_alone(ak, server):
    judged_task(ak, server, extra=PRICED)
    planned = ak(*IMPROVE, "--dry-run")
    assert len(server.calls) == 60
    found = ak(*IMPROVE)
    assert (found["kept"], found["instructions"], found["tries"], found["cap"]) == (
        True,
        RULE,
        1,
        2,
    )
    assert found["difference"]["low"] > 0 and found["p"] < 0.01
    assert found["calls"] <= planned["calls"] and card(ak)["catches"]["value"] == 1
    (prompt,) = server.answer.asked_to_write
    assert not any(f"Order {name[1:]} " in prompt for name in parts(ak)[1])
    again = ak(*IMPROVE)
    assert (again["outcome"], again["calls"], again["p"]) == ("no mistakes", 0, 1)


def test_improve_uses_no_try_on_drafts_that_quote_a_row_or_do_not_help(ak, server):
    rows = {row["id"]: row for row in judged_task(ak, server)}
    first = ak("judge", "t", "--tune", "arbiter")["mistakes"][0]["item"]
    quoting = f"{RULE} As in: {rows[first]['response'][:200]}"
    server.answer.proposals = [quoting, '{"verdict": "yes"}', "Fail everything."]
    found = ak(*IMPROVE)
    assert [found[each] for each in ("outcome", "unusable", "drafts", "tries")] == [
        "no draft",
        2,
        1,
        0,
    ]
    for flags in (("--use", "arbiter@2"), ("--compare", "arbiter@2,arbiter@1")):
        assert "draft" in ak.refuses("judge", "t", *flags)
    assert ak(*IMPROVE)["calls"] == 0
    assert "no known price" in ak.refuses(*IMPROVE, "--max-cost", 1)


def test_improve_stops_at_its_cap_keeps_nothing_and_resumes(ak, server):
    judged_task(ak, server, extra=PRICED)
    found = ak(*IMPROVE, "--max-cost", 0.04, code=1)
    assert (found["outcome"], found["version"]) == ("incomplete", 1) and found["spent"] <= 0.04
    assert open_project(ak.root).task("t").judge(improve="arbiter").kept


@pytest.mark.slow
def test_improve_claims_no_gain_for_a_judge_that_guesses(ak, server):
    names = [f"random-{seed}" for seed in range(20)]
    judged_task(ak, server, *names)
    ak("judge", "t", "--models", ",".join(names))
    found = [ak("judge", "t", "--improve", name) for name in names]
    assert sum(each["tries"] for each in found) >= 10
    assert sum(each["kept"] for each in found) <= 1


def test_held_out_rows_confirm_through_the_ledger_and_never_tune(ak, server):
    judged_task(ak, server)
    assert "no held-out rows" in ak.refuses("judge", "t", "--confirm", "arbiter")
    hidden = read_lines(ak.freeze("--heldout", 0.3) / "heldout.jsonl")
    server.calls.clear()
    assert "held out" in ak.refuses("judge", "t", "--tune", "arbiter", "--example", hidden[0]["id"])
    tried(ak, RULE)
    ak("judge", "t", "--use", "arbiter@2")
    replies = {row["item"]["response"] for row in hidden}
    assert not replies & {judged_text(each.prompt) for each in server.calls}
    assert ak("ledger", "t") == []
    found = ak("judge", "t", "--confirm", "arbiter")
    (confirmed,) = found["judges"]
    assert (confirmed["compared"], confirmed["catches"]["value"]) == (len(hidden), 1)
    assert [each["what"] for each in ak("ledger", "t")] == ["confirm the judge arbiter@2"]
    assert "--reason" in ak.refuses("judge", "t", "--confirm", "arbiter@1")
    earlier = ak("judge", "t", "--confirm", "arbiter@1", "--reason", "a test")["judges"][0]
    assert earlier["agreed"] < len(hidden) and earlier["differs"] == []


def test_redact_and_forget_reach_what_a_judge_was_told(ak, server):
    address = "someone@example.org"
    judged_task(ak, server)
    server.answer.proposals = [f"{RULE} Ask {address}.", "unused"]
    assert ak(*IMPROVE)["kept"]
    example = parts(ak)[0][0]
    ak("judge", "t", "--tune", "arbiter", "--example", f"{example}=It is private.")
    ak("judge", "t", "--use", "arbiter@3")
    ak("redact", "t", "email")
    assert address.encode() not in (ak.root / "answerkey.db").read_bytes()
    ak("forget", "t", example)
    stored = (ak.root / "answerkey.db").read_bytes()
    assert b"It is private." not in stored and not card(ak)["up_to_date"]
    assert stored.count(RULE.encode()) == 2  # in two versions, and no longer in the writer's reply
    assert tried(ak, f"{RULE} Again.")["judges"][1]["up_to_date"]


def test_a_tuned_judge_outlasts_a_rename_and_is_frozen_with_its_measuring_rows(ak, server):
    judged_task(ak, server)
    tried(ak, RULE, "--example", parts(ak)[0][0])
    ak("judge", "t", "--use", "arbiter@2")
    before = card(ak)
    ak("labels", "rename", "t", "no", "invented", "--question", "grounded")
    assert (card(ak)["caught"], card(ak)["up_to_date"]) == (before["caught"], True)
    assert ak("judge", "t", "--compare", "arbiter,arbiter@1")["better"] == "arbiter@2"
    (frozen,) = json.loads((ak.freeze() / "manifest.json").read_text())["judges"]
    assert frozen["criteria"]["grounded"]["instructions"] == RULE
    assert frozen["errors"]["faults"] == before["faults"] < 20


def test_a_judge_of_pairs_is_tuned_with_an_example_in_both_orders(ak, server):
    rows = [
        {"id": f"p{n}", "input": f"q{n}", "a": "poor", "b": "good", "key": "b"} for n in range(15)
    ]
    rows += [
        {"id": f"s{n}", "input": f"r{n}", "a": "good", "b": "poor", "key": "a"} for n in range(15)
    ]
    ak.task(rows, "--annotators", 0, kind="pairwise")
    ak.models(server.url, "arbiter")
    server.answer = lambda call: says(
        "B"
        if "# Example" in call.prompt and judged_text(call.prompt, "response-b") == "good"
        else "A"
    )
    ak("judge", "t", "--models", "arbiter")
    first = ak("judge", "t", "--tune", "arbiter")["mistakes"][0]["item"]
    found = ak("judge", "t", "--tune", "arbiter", "--example", first)
    assert (found["difference"]["value"], found["better"]) == (1, "arbiter@2")


def test_an_example_can_have_a_label_that_was_added_later(ak, server):
    judged_task(ak, server)
    tried(ak, RULE, "--example", example := parts(ak)[0][0])
    ak("judge", "t", "--use", "arbiter@2")
    ak("labels", "add", "t", "partly", "--question", "grounded")
    ak("row", "correct", "t", example, "--question", "grounded", "--key", "partly", "--reason", "x")
    assert not card(ak)["up_to_date"]
