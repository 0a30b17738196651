"""A provider's fault is not the model's. The provider here is simulated."""

import json
import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from keyvalidation.inference.families import is_same_model
from keyvalidation.store import engines
from keyvalidation.store.history import add_history
from support.model_server import Raw, adds_correctly, reply
from support.shell import answerkey, sums
from support.source import ROOT

RUN = ("run", "t", "--model", "m")
VOTE = ("vote", "t", "--models", "a,b,c")


def refusal(status, message, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


@pytest.fixture
def model(ak, server):
    ak.frozen(sums(6), "--heldout", 0)
    return lambda extra="", **more: ak.models(server.url, "m", extra=extra, **more)


def edit_settings(ak, old, new):
    path = ak.root / "answerkey.toml"
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("finish", ["error", "abort", "insufficient_system_resource", None])
def test_a_reply_that_the_provider_broke_off_is_a_failed_call(ak, server, model, finish):
    model("retries = 0")

    def broken(call):
        return reply(call, "ANS", finish) if finish else refusal(200, "upstream", code=502)

    server.answer = lambda call: broken(call) if call.number < 2 else adds_correctly(call)
    (entry,) = ak(*RUN, code=1)["models"]
    assert (entry["accuracy"]["value"], entry["failed"]) == (1, 2)
    server.answer = adds_correctly
    assert (ak(*RUN)["calls"], len(server.calls)) == (2, 8)


def test_such_a_reply_that_an_earlier_release_stored_counts_as_failed(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/0.1.0/project.zip", tmp_path)
    choice = {
        "finish_reason": "stop",
        "provider_specific_fields": {"native_finish_reason": "error"},
    }
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as old, old:
        dev = (
            "SELECT reply_id FROM scores JOIN runs ON runs.id = run_id WHERE split = 'dev' LIMIT 1"
        )
        (broken,) = old.execute(dev).fetchone()
        (request,) = old.execute("SELECT request FROM replies WHERE id = ?", [broken]).fetchone()
        old.execute(
            "UPDATE replies SET response = ? WHERE id = ?",
            [json.dumps({"choices": [choice]}), broken],
        )
    replayed = answerkey("-C", tmp_path, "replay", "t@v1", "--verdict", "failed", "--json").json
    assert "the provider broke off its reply" in {each["reason"] for each in replayed}
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as new:
        assert new.execute("SELECT request FROM replies WHERE id = ?", [broken]).fetchone() != (
            request,
        )


def test_a_filtered_or_overlong_row_scores_zero_and_is_counted_apart(ak, server, model):
    model()
    faults = [
        refusal(403, "Your input was flagged", code=403, metadata={"reasons": ["violence"]}),
        refusal(400, "The response was filtered", code="content_filter"),
        refusal(400, "Please shorten the messages", code="context_length_exceeded"),
    ]
    server.answer = lambda call: faults[call.number] if call.number < 3 else adds_correctly(call)
    found = ak(*RUN)
    (entry,) = found["models"]
    assert (entry["correct"], entry["failed"], entry["blocked"]) == (
        3,
        0,
        {"filtered": 2, "too long": 1},
    )
    assert "2 prompts that its provider filtered" in " ".join(found["notes"])
    assert (ak(*RUN)["calls"], len(server.calls)) == (0, 6)
    assert ak("replay", "t", "--id", "q2")[0]["reason"] == "the prompt was too long"


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (
            refusal(429, "You exceeded your current quota", code="insufficient_quota"),
            "out of credit",
        ),
        (refusal(402, "Payment required"), "out of credit"),
        (refusal(400, "Your credit balance is too low"), "out of credit"),
        (refusal(400, "m is not a valid model ID"), "does not know"),
        (refusal(400, "Unsupported value: 'temperature' does not support 0"), "Leave it out"),
        (refusal(401, "Who are you?"), "a provider's key goes only to that provider"),
    ],
)
def test_what_waiting_cannot_cure_stops_the_model_at_once(ak, server, model, answer, said):
    model("concurrency = 1\nparameters = { temperature = 0 }")
    server.answer = lambda call: answer
    assert said in ak.refuses(*RUN, code=1) and len(server.calls) == 1


@pytest.mark.parametrize(
    "answer",
    [
        Raw(429, {"error": {"message": "Slow down"}}, {"retry-after-ms": 1500}),
        refusal(429, "You exceeded your current quota", details=[{"retryDelay": "1.5s"}]),
    ],
)
def test_a_wait_is_honoured_however_it_is_given(ak, server, model, answer):
    model("concurrency = 1")
    server.answer = lambda call: answer if len(server.calls) == 1 else "1"
    ak(*RUN)
    assert server.calls[1].at - server.calls[0].at >= 1.5


def test_the_time_limit_ends_a_reply_that_trickles_in(ak, server, model):
    model("timeout = 1\nretries = 0")
    server.answer = lambda call: (
        Raw(200, reply(call, "1").body, pause=0.3) if call.number == 0 else "1"
    )
    assert "took more than 1 seconds" in ak.refuses(*RUN, code=1)


@pytest.mark.both_databases
@pytest.mark.slow
def test_a_paid_reply_waits_while_another_writer_holds_the_lock(ak, server, model, monkeypatch):
    model()
    monkeypatch.setattr(engines, "WAIT_SECONDS", 1)
    locked = threading.Event()

    def hold_the_lock():
        with ak.project.write() as session:
            add_history(session, "t", "imported", "something large")
            session.flush()
            locked.set()
            time.sleep(3.5)

    writer = threading.Thread(target=hold_the_lock)

    def answer(call):
        if call.number == 0:
            writer.start()
        locked.wait(30)
        return adds_correctly(call)

    server.answer = answer
    assert (ak(*RUN)["models"][0]["correct"], len(server.calls)) == (6, 6)
    writer.join()


@pytest.mark.both_databases
def test_cached_tokens_are_cheaper_and_a_corrected_price_reaches_the_board(ak, server, model):
    model("price = { input = 10, output = 0, cached = 1 }")

    def mostly_cached(call):
        answer = reply(call, "1")
        answer.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 80}
        return answer

    server.answer = mostly_cached
    assert ak(*RUN)["spent"] == pytest.approx(6 * (20 * 10 + 80) / 1e6)
    edit_settings(ak, "input = 10,", "input = 100,")
    assert ak("board", "t")["models"][0]["cost"] == pytest.approx(6 * (20 * 100 + 80) / 1e6)


@pytest.fixture
def rubrics(ak, server):
    rubric = {"type": "rubric", "criteria": ["It is polite.", "It is short."]}
    ak.frozen(
        [{"id": row["id"], "input": row["input"], "check": rubric} for row in sums(3)],
        "--heldout",
        0,
    )
    ak.models(server.url, "m", "judge", extra="structured = true\nconcurrency = 1")


def test_a_dry_run_counts_the_judges_calls(ak, server, rubrics):
    planned = ak(*RUN, "--judge", "judge", "--dry-run")
    server.answer = lambda call: '{"verdict": "yes"}' if call.model == "judge" else "Hello."
    assert (planned["calls"], planned["judge_calls"]) == (ak(*RUN, "--judge", "judge")["calls"], 6)
    assert ak(*RUN, "--judge", "judge", "--dry-run")["calls"] == 0


def test_a_judge_that_refuses_the_schema_is_asked_without_it(ak, server, rubrics):
    no_schema = refusal(400, "This response_format type is unavailable now")
    plain = {"m": "Hello.", "judge": '{"verdict": "yes"}'}
    server.answer = lambda call: no_schema if "response_format" in call.body else plain[call.model]
    assert ak(*RUN, "--judge", "judge")["models"][0]["correct"] == 3
    assert sum("response_format" in call.body for call in server.calls) == 1


@pytest.mark.both_databases
def test_voters_that_were_cut_off_have_not_voted_and_new_settings_ask_again(ak, server):
    ak.task(sums(4), "--annotators", 0)
    ak.models(server.url, *"abc", extra="parameters = { max_tokens = 5 }\nretries = 0")
    server.answer = lambda call: (
        reply(call, "Let me", "length") if call.body["max_tokens"] == 5 else adds_correctly(call)
    )
    found = ak(*VOTE, code=1)
    assert (found["contested"], found["incomplete"]) == (0, 4)
    assert "a: 4 replies were cut off" in " ".join(found["warnings"])
    assert "The family of a, b, c is not known" in found["warnings"][0]
    edit_settings(ak, "max_tokens = 5 ", "max_tokens = 500 ")
    again = ak.run(*VOTE, "--json")
    assert "settings of a, b, c have changed" in again.err and "12 calls" in again.err
    assert (again.json["kept"], ak(*VOTE)["calls"]) == (4, 0)
    edit_settings(ak, "max_tokens = 500 ", "max_tokens = 900 ")
    server.answer = lambda call: refusal(503, "Down")
    assert (ak(*VOTE, code=1)["kept"], len(server.calls)) == (4, 36)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("anthropic/claude-sonnet-4-5", "claude-sonnet-4-5-20250929", True),
        ("anthropic/claude-sonnet-4-5", "openrouter/anthropic/claude-sonnet-4.5", True),
        ("claude-sonnet-4-5", "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", True),
        ("ollama/llama3.1", "ollama_chat/llama3.1:latest", True),
        ("ollama/llama3.1:8b", "ollama/llama3.1:70b", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
        ("gpt-4o", "gpt-4o-mini", False),
    ],
)
def test_a_voter_is_known_under_its_other_spellings(one, other, is_same):
    assert is_same_model(one, other) == is_same
