"""Long prompts, against a simulated Ollama that cuts what does not fit and says nothing."""

import pytest

from support.model_server import Raw, adds_correctly
from support.shell import sums

RUN = ("run", "t", "--model", "m")
TRAINED_CONTEXT = 32_768
WORDS = (10, 6000, 60_000)  # in each row's context


def ollama(call):
    if "messages" not in call.body:
        facts = {"general.architecture": "llama", "llama.context_length": TRAINED_CONTEXT}
        return Raw(200, {"model_info": facts})
    room = min(call.body.get("options", {}).get("num_ctx", 4096), TRAINED_CONTEXT)
    text = adds_correctly(call) if len(call.prompt.split()) <= room else "ANSWER: -1"
    return Raw(200, {"message": {"role": "assistant", "content": text}, "done": True})


@pytest.fixture
def frozen(ak, server):
    rows = [{**row, "context": "word " * size} for row, size in zip(sums(3), WORDS, strict=True)]
    ak.frozen(rows, "--heldout", 0)
    server.answer = ollama
    return ak


def asked(server):
    return [call for call in server.calls if "messages" in call.body]


def test_the_context_is_made_to_fit_and_a_prompt_that_cannot_fit_is_not_sent(frozen, server):
    frozen.models(server.origin, "m", provider="ollama_chat")
    (entry,) = frozen(*RUN)["models"]
    assert (entry["correct"], entry["wrong"], entry["blocked"]) == (2, 0, {"too long": 1})
    assert (entry["accuracy"]["value"], entry["accuracy"]["high"]) == (None, 1)
    assert [(call.body["truncate"], call.body["shift"]) for call in asked(server)] == [
        (False, False)
    ] * 2
    assert frozen(*RUN)["calls"] == 0


def test_a_context_that_the_user_set_is_kept(frozen, server):
    frozen.models(
        server.origin, "m", provider="ollama_chat", extra="parameters = { num_ctx = 2048 }"
    )
    (entry,) = frozen(*RUN)["models"]
    assert (entry["correct"], entry["wrong"], entry["blocked"]) == (1, 0, {"too long": 2})
    assert [call.body["options"]["num_ctx"] for call in asked(server)] == [2048]


def test_long_prompts_are_not_sent_to_ollama_in_openais_format(frozen, server, monkeypatch):
    monkeypatch.setattr("keyvalidation.inference.ollama._PORT", f":{server.server_port}")
    server.answer = adds_correctly
    frozen.models(server.url, "m")
    assert "Name the model ollama_chat/NAME" in frozen.refuses(*RUN, code=1)
    assert len(server.calls) == 1
