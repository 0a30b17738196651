from collections import Counter

import pytest
from sqlmodel import select

from keyvalidation.store.tables import Reply
from support.app import free_port
from support.model_server import HANG_UP, Raw, adds_correctly, error, reply
from support.shell import sums

RUN = ("run", "t", "--model", "m")


@pytest.fixture(params=["openai", "anthropic"])
def configure(request, ak, server):
    ak.frozen(sums(6), "--heldout", 0)
    url = server.url if request.param == "openai" else server.origin
    return lambda extra="": ak.models(url, "m", provider=request.param, extra=extra)


def test_passing_faults_are_retried_by_one_layer(ak, server, configure):
    configure("retries = 1")
    faults = [
        error(429),
        error(500),
        HANG_UP,
        Raw(502, "<html>Bad gateway</html>"),
        Raw(200, "<html></html>"),
    ]

    def answer(call):
        if call.number == 5:
            return error(503)
        is_first = [each.number for each in server.calls].count(call.number) == 1
        return faults[call.number] if is_first else adds_correctly(call)

    server.answer = answer
    (entry,) = ak(*RUN, code=1)["models"]
    assert (entry["correct"], entry["failed"]) == (5, 1)
    assert set(Counter(call.number for call in server.calls).values()) == {2}


def test_retry_after_is_honoured(ak, server, configure):
    configure("concurrency = 1")
    server.answer = lambda call: error(429, Retry_After=1.5) if len(server.calls) == 1 else "1"
    ak(*RUN)
    assert server.calls[1].at - server.calls[0].at >= 1.5


@pytest.mark.parametrize(
    ("status", "setting"), [(401, "Check the key in MY_KEY"), (404, "id and api_base under")]
)
def test_a_bad_key_or_model_stops_the_model_and_the_key_goes_nowhere(
    ak, server, configure, monkeypatch, status, setting
):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    configure('api_key_env = "MY_KEY"\nconcurrency = 1')
    server.answer = lambda call: error(status, "Incorrect key: sk-very-secret")
    result = ak.run(*RUN)
    # A 404 may be about one row, so it takes ten of them and a trial question.
    assert (result.code, len(server.calls)) == (1, 1 if status == 401 else 11)
    assert "sk-very-secret" in str(server.calls[0].headers) and setting in result.err
    kept = b"".join(path.read_bytes() for path in ak.root.rglob("*") if path.is_file())
    assert "very-secret" not in result.out + result.err + kept.decode(errors="replace")


def test_cut_off_refused_and_empty_replies_are_stored_and_marked(ak, server, configure):
    configure()
    odd = {
        0: (None, "length"),
        1: ("No.", "content_filter"),
        2: (None, "stop"),
        3: ("half \ud83d", "stop"),
    }
    server.answer = lambda call: reply(call, *odd.get(call.number, ("1",)))
    assert ak(*RUN, code=1)["models"][0]["unreadable"] == 3
    with ak.project.read() as session:
        endings = Counter(session.exec(select(Reply.ending)))
    assert endings == {"cut off": 1, "refused": 1, "empty": 1, "complete": 3}


def test_what_is_wrong_before_any_call_is_named(ak, server, monkeypatch):
    ak.frozen(sums(2), "--heldout", 0)
    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    ak.models(server.url, "m", extra='api_key_env = "NO_SUCH_KEY"')
    assert "NO_SUCH_KEY is not set" in ak.refuses(*RUN)
    assert "Put its provider in front" in ak.refuses("run", "t", "--model", "mystery")
    assert ak("board", "t")["models"] == []


def test_a_server_that_is_down_stops_the_model(ak):
    ak.frozen(sums(40), "--heldout", 0)
    ak.models(f"http://127.0.0.1:{free_port()}/v1", "m", extra="retries = 0")
    assert "40 replies are missing: the server cannot be reached" in ak.refuses(*RUN, code=1)


def test_equal_prompts_share_one_call(ak, server):
    ak.frozen([{**sums(1)[0], "id": name} for name in "xyz"], "--heldout", 0)
    ak.models(server.url, "m")
    assert (ak(*RUN)["models"][0]["correct"], len(server.calls)) == (3, 1)
