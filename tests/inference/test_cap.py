"""The cost cap, against a simulated provider that keeps its own account."""

import threading
import time
from random import Random

import pytest

from keyvalidation.wording import dollars
from support.model_server import HANG_UP, Provider, Raw, adds_correctly, error, reply
from support.shell import rubrics, sums, texts

RUN = ("run", "t", "--model", "m")
PRICE = "price = { input = 2, output = 10 }\n"
RUBRICS = rubrics(12)


@pytest.fixture
def provider(server):
    server.answer = (billing := Provider(2, 10))
    return billing


@pytest.mark.parametrize("seed", range(12))
def test_random_costs_delays_and_time_outs_never_spend_past_the_cap(ak, server, provider, seed):
    draw = Random(seed)
    ak.frozen(RUBRICS, "--heldout", 0)
    limit = draw.choice(["", "parameters = { max_tokens = 20000 }"])
    patience = "timeout = 0.1\nretries = 2\n"
    ak.models(server.url, "m", "other", "judge", extra=PRICE + patience + limit)
    provider.say = lambda call: '{"verdict": "yes"}' if call.model == "judge" else call.model

    def answer(call):
        own = Random(f"{seed} {call.model} {call.number} {len(server.calls)}")
        is_long = len(server.calls) > 3 and own.random() < 0.3
        given = provider.charge(call, own.randint(5000, 60000) if is_long else own.randint(5, 300))
        time.sleep(own.choices([0, 0.03, 0.5], [6, 3, 1])[0])
        return own.choices([given, HANG_UP, error(504), error(500)], [10, 1, 1, 1])[0]

    server.answer, cap = answer, draw.choice([0.02, 0.3, 1, 3])
    found = ak.run(*RUN, "--model", "other", "--judge", "judge", "--max-cost", cap, "--json").json
    assert server.calls and found["spent"] - 1e-9 <= provider.billed <= cap + 1e-9


def test_one_cheap_reply_does_not_open_every_lane(ak, server):
    ak.frozen(sums(40), "--heldout", 0)
    server.answer = provider = Provider(1.25, 10)
    provider.length = lambda call: 10 if len(server.calls) == 1 else 120_000
    found = ak("run", "t", "--model", "gpt-5", "--api-base", server.url, "--max-cost", 1, code=1)
    assert found["spent"] == pytest.approx(provider.billed) and provider.billed <= 1
    assert "the cost cap was reached" in " ".join(found["warnings"])


def test_a_run_that_is_cheap_in_fact_finishes_under_a_small_cap_and_is_not_paid_for_again(
    ak, server, provider
):
    ak.frozen(sums(30), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    assert ak(*RUN, "--max-cost", 0.02)["models"][0]["correct"] == 30
    assert (ak(*RUN)["calls"], len(server.calls)) == (0, 30)


def test_a_cap_that_covers_every_call_changes_no_request_and_holds_none_back(ak, server, provider):
    ak.frozen(sums(8), "--heldout", 0)
    together = threading.Barrier(8, timeout=60)
    provider.length = lambda call: together.wait() + 1
    assert ak("run", "t", "--model", "gpt-4o", "--api-base", server.url, "--max-cost", 2)[
        "complete"
    ]
    assert {tuple(sorted(call.body)) for call in server.calls} == {("messages", "model")}


def test_a_reply_that_the_cap_cut_short_is_not_scored_as_the_models(ak, server, provider):
    ak.frozen(sums(1), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    provider.length = lambda call: 50_000
    (entry,) = ak(*RUN, "--max-cost", 0.1, code=1)["models"]
    assert (entry["failed"], entry["unreadable"]) == (1, 0) and provider.billed <= 0.1
    assert ak(*RUN, "--max-cost", 5)["models"][0]["correct"] == 1


def test_a_capped_run_says_what_its_cut_off_replies_cost_and_to_raise_the_cap(ak, server, provider):
    ak.frozen(sums(5), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    provider.length = lambda call: 3000
    said = ak.run(*RUN, "--max-cost", 0.02)
    assert f"Spent {dollars(provider.billed)} " in said.out
    assert "1 call that failed and 4 rows that were never asked" in said.out
    assert "raise the cap" in said.err and "start it again" not in said.err


def test_what_a_run_says_it_spent_includes_its_judge(ak, server, provider):
    ak.frozen(RUBRICS, "--heldout", 0)
    ak.models(server.url, "m", "judge", extra=PRICE)
    provider.say = lambda call: '{"verdict": "yes"}'
    said = ak.run(*RUN, "--judge", "judge", "--max-cost", 1)
    assert f"Spent {dollars(provider.billed)} " in said.out


def test_a_server_that_refuses_the_caps_limit_is_given_a_lower_one(ak, server, provider):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    server.answer = lambda call: error(400) if call.body["max_tokens"] > 4000 else provider(call)
    assert ak(*RUN, "--max-cost", 5)["models"][0]["correct"] == 3


def test_a_server_that_ignores_the_limit_gets_no_second_chance(ak, server):
    ak.frozen(sums(20), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    server.answer = lambda call: reply(call, "1", usage=(100, 15_000))
    found = ak(*RUN, "--max-cost", 0.2, code=1)
    assert len(server.calls) == 1 and "may have been passed" in " ".join(found["warnings"])


def test_a_lost_attempt_is_counted_and_tried_again_but_a_refused_one_is_free(ak, server, provider):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    faults = iter([error(429), error(503), HANG_UP])
    server.answer = lambda call: next(faults, None) or provider(call)
    found = ak(*RUN, "--max-cost", 0.2)
    assert "m: 1 attempt gave no usage figures" in " ".join(found["warnings"])


@pytest.mark.parametrize("status", [500, 520])
def test_server_errors_that_are_billed_stay_within_the_cap(ak, server, provider, status):
    ak.frozen(sums(20), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE + "retries = 1")
    server.answer = lambda call: provider.charge(call, 8000) and error(status)
    ak(*RUN, "--max-cost", 0.5, code=1)
    assert 0 < provider.billed <= 0.5


@pytest.mark.parametrize("cap", [0.02, 0.5])
def test_a_small_cap_outlasts_a_few_server_errors(ak, server, provider, cap):
    ak.frozen(sums(30), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    faults = {number: error(500) for number in (0, 1, 2, 11, 25)}
    server.answer = lambda call: faults.pop(call.number, None) or provider(call)
    assert ak(*RUN, "--max-cost", cap)["models"][0]["correct"] == 30


@pytest.mark.parametrize(
    "given",
    [
        'extra_body={"max_tokens":16000}',
        'extra_body={"n":8}',
        'extra_body={"generationConfig":{"maxOutputTokens":16000}}',
        "num_predict=16000",
        'n="8"',
    ],
)
def test_a_parameter_that_could_pass_the_cap_is_refused_only_under_one(ak, server, given):
    ak.frozen(sums(1), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    assert "could make a call cost more" in ak.refuses(*RUN, "--param", given, "--max-cost", 1)
    assert server.calls == []
    assert ak(*RUN, "--param", given)["complete"]
    assert ak(*RUN, "--param", 'extra_body={"top_k":5}', "--max-cost", 1)["complete"]


def test_a_vote_on_all_tasks_has_one_cap_even_where_no_cost_is_reported(ak, server, provider):
    for number in range(3):
        ak.task(sums(4, 10 * number), "--annotators", 0, name=f"t{number}")
    ak.models(server.url, *"abc", extra=PRICE + "parameters = { max_tokens = 1000 }")

    def unmetered(call):
        provider.charge(call, 999)
        return reply(call, adds_correctly(call), usage=False)

    server.answer = unmetered
    ak("vote", "--all", "--models", "a,b,c", "--max-cost", 0.05, code=1)
    assert 0 < provider.billed <= 0.05


def test_a_cap_on_an_applications_run_is_for_its_judge(ak, server, provider):
    ak.frozen(RUBRICS, "--heldout", 0)
    ak.models(server.url, "judge", extra=PRICE)
    provider.say, provider.length = lambda call: '{"verdict": "yes"}', lambda call: 1000
    server.answer = lambda call: (
        provider(call) if "model" in call.body else Raw(200, {"reply": "Hi"})
    )
    run = ("run", "t", "--endpoint", server.origin, "--max-cost", 0.05)
    (entry,) = ak(*run, "--judge", "judge", code=1)["models"]
    assert 0 < entry["correct"] < len(RUBRICS) and provider.billed <= 0.05


def test_a_slow_reply_is_waited_for_and_its_call_is_made_once(ak, server):
    ak.frozen(sums(1), "--heldout", 0)
    ak.models(server.url, "m", extra="timeout = 0.5\nretries = 20")
    server.answer = lambda call: time.sleep(2) or adds_correctly(call)
    assert (ak(*RUN)["models"][0]["correct"], len(server.calls)) == (1, 1)


def test_a_call_that_ran_out_of_time_is_not_sent_again_and_a_gateways_time_out_only_once(
    ak, server
):
    ak.frozen(sums(2), "--heldout", 0)
    ak.models(server.url, "m", extra="timeout = 0.3")
    ended = threading.Event()
    server.answer = lambda call: error(504) if call.number else ended.wait(60) and HANG_UP
    assert "took more than 1.5 seconds. Raise timeout" in ak.refuses(*RUN, code=1)
    ended.set()
    assert sorted(call.number for call in server.calls) == [0, 1, 1]


@pytest.mark.parametrize(
    ("routed", "plain"),
    [
        ("openrouter/openai/gpt-4o", "gpt-4o"),
        ("openrouter/anthropic/claude-sonnet-4.5:nitro", "claude-sonnet-4-5"),
        ("openai/responses/gpt-5", "gpt-5"),
        ("bedrock/converse/us.amazon.nova-pro-v1:0", "bedrock/us.amazon.nova-pro-v1:0"),
    ],
)
def test_a_routed_name_has_its_models_price(ak, routed, plain):
    ak.frozen(sums(2), "--heldout", 0)
    costs = {ak("run", "t", "--model", each, "--dry-run")["cost"] for each in (routed, plain)}
    assert len(costs) == 1 and costs.pop() > 0


@pytest.mark.parametrize(
    "name",
    [
        "hosted_vllm/deepseek/deepseek-v3",
        "openai/deepseek-chat",
        "deepseek/deepseek-chat",
        "mistral/mistral-small-latest",
    ],
)
def test_a_model_on_your_own_server_does_not_have_its_makers_price(ak, server, name):
    ak.frozen(sums(2), "--heldout", 0)
    run = ("run", "t", "--model", name, "--api-base", server.url)
    assert ak(*run, "--dry-run")["cost"] is None
    assert (ak(*run)["spent"], ak("board", "t")["models"][0]["cost"]) == (0, None)
    assert "no known price" in ak.refuses(*run, "--max-cost", 1)


def test_a_dry_run_names_the_model_with_no_price_and_refuses_a_cap_as_the_real_one_does(ak, server):
    ak.frozen(sums(2), "--heldout", 0)
    ak.models(server.url, "a", "b", extra=PRICE)
    ak.models(server.url, "m")
    ak.task(texts(2, a="x", b="y"), name="pairs", kind="pairwise")
    file, out = ak.file("q.jsonl", sums(2)), ak.folder / "out.jsonl"
    for command in (
        RUN,
        ("vote", "t", "--models", "a,b,m"),
        ("check-keys", file, "--out", out, "--models", "a,b,m"),
        ("judge", "pairs", "--models", "m"),
        ("contamination", "t", "--model", "m"),
    ):
        assert "No price is known for m." in ak.run(*command, "--dry-run").out
        assert "m has no known price" in ak.refuses(*command, "--dry-run", "--max-cost", 1)


def test_a_providers_own_server_has_its_price_in_openais_format_too(ak):
    ak.frozen(sums(2), "--heldout", 0)
    at_home = ("--model", "openai/deepseek-chat", "--api-base", "https://api.deepseek.com/v1")
    listed = ak("run", "t", "--model", "deepseek/deepseek-chat", "--dry-run")["cost"]
    assert ak("run", "t", *at_home, "--dry-run")["cost"] == listed > 0
