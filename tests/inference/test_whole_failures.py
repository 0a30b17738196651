"""A model that fails on every row, or changes between two attempts, replaces nothing."""

import json

import pytest

from support.model_server import adds_correctly, error, reply
from support.shell import in_own_process, read_lines, sums, texts

TOO_LONG = error(400, "This model's maximum context length is 8192 tokens.")
APPLICATION = """
def answer(request):
    number = int(request["input"].split()[2])
    if {broken} and number < 3:
        raise ValueError
    return f"ANSWER: {{-1 if {broken} else 2 * number}}"
"""


@pytest.fixture
def frozen(ak, server):
    ak.models(server.url, "m", "other", extra="retries = 0")
    ak.frozen(sums(12), "--heldout", 0)
    return ak


def test_a_model_that_is_refused_every_prompt_has_not_scored_zero(frozen, server):
    out = frozen.folder / "replies.jsonl"
    frozen("run", "t", "--model", "m", "--out", out)
    again = ("run", "t", "--model", "m", "--param", "max_tokens=99999", "--name", "m", "--out", out)
    server.answer = lambda call: TOO_LONG
    assert any("max_tokens" in each for each in frozen(*again, code=1)["warnings"])
    assert frozen("board", "t")["models"][0]["correct"] == len(read_lines(out)) == 12
    assert [each["correct"] for each in frozen("runs", "t")] == [12, 0]
    server.answer = adds_correctly
    assert frozen(*again)["calls"] == 12


def test_refused_prompts_are_named_in_a_comparison_and_are_no_saving(frozen, server):
    server.answer = lambda call: (
        TOO_LONG if (call.model, call.number) == ("m", 0) else adds_correctly(call)
    )
    frozen("run", "t", "--model", "m,other")
    assert any(
        "m has no answer to 1 prompt" in each
        for each in frozen("compare", "t", "m", "other")["notes"]
    )
    assert frozen("run", "t", "--model", "m")["calls"] == 0


@pytest.mark.slow
def test_an_application_that_was_edited_keeps_no_reply_of_its_broken_self(frozen):
    def run(broken, *flags):
        (frozen.root / "app.py").write_text(APPLICATION.format(broken=broken))
        command = ("-C", frozen.root, "run", "t", "--python", "app:answer", "--json", *flags)
        return in_own_process(*command, python_flags=["-B"]).json

    assert not run(True)["complete"]
    assert any("keeps 9 replies" in each for each in run(True)["warnings"])
    assert run(True, "--fresh")["calls"] == 9
    assert run(False)["models"][0]["correct"] == 12


def test_several_models_together_keep_to_the_cap(ak, server):
    ak.models(server.url, *"abcd", extra="price = { input = 10, output = 0 }")  # $0.001 a call
    ak.frozen(sums(12), "--heldout", 0)
    assert 0 < ak("run", "t", "--model", "a,b,c,d", "--max-cost", 0.0065, code=1)["spent"] <= 0.0065


def test_a_filter_is_no_sign_of_contamination_and_a_small_test_replaces_no_large_one(
    frozen, server
):
    def results(*flags):
        found = frozen.run("contamination", "t", "--model", "m", "--json", *flags).json["findings"]
        return [
            (each["flagged"], each["rows"])
            for each in found
            if each["test"] == "variant: reformatted"
        ]

    server.answer = lambda call: "" if "Read all" in call.prompt else adds_correctly(call)
    assert results() == [(False, 0)]
    frozen.models(server.url, "x")
    server.answer = lambda call: "ANSWER: -1" if "Read all" in call.prompt else adds_correctly(call)
    assert (True, 12) in results("--model", "x")
    assert {(True, 12), (False, 2)} <= set(results("--model", "x", "--limit", 2))


def test_voters_that_fail_leave_the_earlier_vote_standing(ak, server):
    ak.models(server.url, "v1", "v2", "v3", "new", extra="retries = 0")
    ak.task(sums(4), "--annotators", 0)
    ak("vote", "t", "--models", "v1,v2,v3")
    server.answer = lambda call: error(401)
    found = ak("vote", "t", "--models", "new,v2,v3", code=1)
    assert [each["voter"] for each in found["voters"]] == ["v1", "v2", "v3"]
    settings = ak.root / "answerkey.toml"
    settings.write_text(
        settings.read_text().replace("retries = 0", "parameters = { max_tokens = 5 }")
    )
    server.answer = lambda call: reply(call, "Let me", "length")
    found = ak("vote", "t", "--models", "v1,v2,v3", code=1)
    assert found["kept"] == 4 and any("earlier votes stand" in each for each in found["warnings"])


def test_a_judge_that_is_cut_off_keeps_its_earlier_verdicts(ak, server):
    ak.models(server.url, "j", extra="retries = 0")
    ak.task(texts(4, a="x", b="y"), kind="pairwise")
    server.answer = lambda call: json.dumps({"reason": "", "verdict": "tie"})
    before = ak("judge", "t", "--models", "j")["judges"]
    settings = ak.root / "answerkey.toml"
    settings.write_text(
        settings.read_text().replace("retries = 0", "parameters = { max_tokens = 5 }")
    )
    server.answer = lambda call: reply(call, '{"reason": "Th', "length")
    result = ak.run("judge", "t", "--models", "j", "--json")
    assert (result.code, result.json["judges"]) == (1, before) and "max_tokens" in result.err
