"""Where keys and rows go. Every server here is simulated, on loopback."""

import re
import socket
from pathlib import Path

import pytest

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.library import load_library
from keyvalidation.inference.servers import KEYED_PROVIDERS, NO_KEY, api_key
from keyvalidation.projects.settings_file import save_model
from support.model_server import ModelServer, adds_correctly
from support.shell import in_own_process, rubrics, sums, texts

RUBRICS = rubrics(2)
CREDENTIAL = r'"([A-Z][A-Z0-9_]+(?:KEY|TOKEN|SECRET|KEY_ID|JWT|ORGANIZATION|ORG_ID|PROJECT_ID))"'
WATCHED_COMMAND = """
import socket, sys
def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0], file=sys.stderr)
        raise socket.gaierror("only loopback")
sys.addaudithook(only_loopback)
"""


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *rest, **named):
        if host != "127.0.0.1":
            raise socket.gaierror("only loopback")
        return look_up(host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def public(monkeypatch):
    """It stands for OpenAI."""
    provider = ModelServer(judges_kindly)
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    yield provider
    provider.close()


def judges_kindly(call):
    return '{"verdict": "yes"}' if call.model == "judge" else adds_correctly(call)


def keys_sent(server):
    return {call.headers["authorization"].removeprefix("Bearer ") for call in server.calls}


def test_a_providers_key_goes_to_it_and_to_no_other_server(ak, server, public):
    ak.frozen(sums(2), "--heldout", 0)
    ak.models(server.url, "own")
    ak.models(public.url, "spelt-out")
    assert ak("run", "t", "--model", "own,spelt-out,openai/hosted")["complete"]
    assert (keys_sent(server), keys_sent(public)) == ({NO_KEY}, {"sk-for-openai"})


@pytest.mark.parametrize(
    "name",
    """base_url api_base api_key extra_headers custom_llm_provider aws_bedrock_runtime_endpoint
    output_cost_per_token""".split(),
)
def test_a_parameter_cannot_overrule_the_server_the_key_or_the_price(ak, server, public, name):
    ak.frozen(sums(2), "--heldout", 0)
    run = ("run", "t", "--model", "openai/m", "--api-base", public.url)
    assert name in ak.refuses(*run, "--param", f"{name}={server.url}")
    assert server.calls == public.calls == []


@pytest.mark.slow
def test_no_provider_that_may_have_its_own_server_sends_it_a_credential(ak, server, monkeypatch):
    source = Path(load_library().__file__).parent
    for path in (
        *source.glob("*.py"),
        *source.glob("llms/**/*.py"),
        *source.glob("*/get_llm_*.py"),
    ):
        for variable in re.findall(CREDENTIAL, path.read_text("utf-8")):
            monkeypatch.setenv(variable, "a-credential")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "a-credential")
    for provider in KEYED_PROVIDERS:
        server.calls.clear()
        ak.models(server.url, provider, provider=provider)
        ak.run("models", "check", provider)
        assert server.calls and "a-credential" not in str(server.calls), provider


@pytest.mark.parametrize(
    ("model", "address", "is_its_own"),
    [
        ("openai/m", "https://eu.api.openai.com/v1", True),
        ("openai/m", "http://api.openai.com/v1", False),
        ("openai/m", "https://api.openai.com.example.org/v1", False),
        ("openai/m", "https://api.anthropic.com/v1", False),
        ("azure/m", "https://team.openai.azure.com", True),
        ("azure/m", "https://team.example.org", False),
        ("groq/m", "https://api.groq.com/openai/v1", True),
        ("together_ai/m", None, True),
    ],
)
def test_a_providers_own_address_is_known(ak, monkeypatch, model, address, is_its_own):
    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", "its-own")
    assert api_key(find_model(ak.project, model, api_base=address)) == (
        None if is_its_own else NO_KEY
    )


def test_a_provider_with_no_key_is_not_sent_openais(ak, server, public, monkeypatch):
    monkeypatch.setenv("SAMBANOVA_API_BASE", server.url)
    monkeypatch.delenv("SAMBANOVA_API_KEY", raising=False)
    ak("models", "check", "sambanova/m")
    assert keys_sent(server) == {NO_KEY}


def test_what_could_send_a_credential_or_a_row_astray_is_refused(ak, server, public):
    ak.frozen(sums(2), "--heldout", 0)
    said = ak.refuses("run", "t", "--model", "vertex_ai/m", "--api-base", server.url)
    assert "could be sent your credentials for vertex_ai" in said
    for name in (f"huggingface/{server.url}", "lm_studio/m"):
        assert "belongs in api_base" in ak.refuses("run", "t", "--model", name)
    assert server.calls == public.calls == []


def test_a_configured_key_does_not_follow_api_base_but_the_command_can_send_one(
    ak, server, public, monkeypatch
):
    monkeypatch.setenv("TEAM_KEY", "for-the-team")
    ak.frozen(sums(1), "--heldout", 0)
    ak.models(public.url, "m", extra='api_key_env = "TEAM_KEY"')
    elsewhere = ("run", "t", "--model", "m", "--api-base", server.url, "--fresh")
    ak(*elsewhere)
    assert keys_sent(server) == {NO_KEY}
    ak(*elsewhere, "--api-key-env", "TEAM_KEY")
    assert keys_sent(server) == {NO_KEY, "for-the-team"}


def test_a_page_sends_a_secret_only_where_the_settings_file_already_does(ak, server):
    ak.models(server.url, "m", extra='api_key_env = "TEAM_KEY"')
    ak.models(server.url, "signed", extra='parameters = { azure_ad_token = "abc" }')
    before, other = ak.project.settings, "https://example.org/v1"
    for name, fields in [
        ("new", {"id": "openai/x", "api_base": other, "api_key_env": "OPENAI_API_KEY"}),
        ("new", {"id": "openai/x", "api_base": server.url, "api_key_env": "OPENAI_API_KEY"}),
        ("new", {"id": "groq/x", "api_key_env": "OPENAI_API_KEY"}),
        ("m", {"api_base": other}),
        ("m", {"api_base": None}),
        ("m", {"id": "replicate/m"}),
        ("signed", {"api_base": other}),
    ]:
        with pytest.raises(AnswerkeyError, match="may send a key to another server"):
            save_model(ak.project, name, fields)
    assert ak.project.settings == before
    save_model(ak.project, "m", {"id": "openai/m2", "parameters": {"temperature": 0}})
    save_model(
        ak.project, "n", {"id": "openai/n", "api_base": server.url, "api_key_env": "TEAM_KEY"}
    )
    save_model(ak.project, "open", {"id": "openai/o", "api_base": other})
    assert list(ak.project.settings.models) == ["m", "signed", "n", "open"]


def test_api_base_reaches_the_judges_of_votes_runs_and_scoring(ak, server, public):
    server.answer = judges_kindly
    private = ("--judge", "openai/judge", "--api-base", server.url)
    ak.task(RUBRICS, "--annotators", 0)
    assert ak("vote", "t", "--models", "openai/a,openai/b,openai/c", *private)["kept"] == 2
    ak.freeze("--heldout", 0)
    assert ak("run", "t", "--model", "openai/m", *private)["models"][0]["correct"] == 2
    replies = [{"id": row["id"], "model": "old", "reply": "Gladly."} for row in RUBRICS]
    scored = ak("score", "t", "--replies", ak.file("r.jsonl", replies), *private)
    assert (scored["calls"], public.calls) == (2, [])


def test_a_key_for_the_candidates_is_not_sent_to_a_judges_provider(ak, server, public, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "for-the-team")
    ak.frozen(RUBRICS, "--heldout", 0)
    ak.models(server.url, "m")
    ak("run", "t", "--model", "m", "--api-key-env", "TEAM_KEY", "--judge", "openai/judge")
    assert (keys_sent(server), keys_sent(public)) == ({"for-the-team"}, {"sk-for-openai"})


def test_every_dry_run_names_each_server_that_would_get_rows(ak, server):
    def servers(*command):
        said, planned = ak.run(*command, "--dry-run").out, ak(*command, "--dry-run")["servers"]
        assert all(f"Rows would go to {each['server']}, for" in said for each in planned)
        return {each["model"]: each["server"] for each in planned}

    ak.models(server.url, "a", "b", "c", "m")
    judge, looker = "anthropic/judge", "groq/looker"
    claude, voters = {judge: "https://api.anthropic.com"}, dict.fromkeys("abc", server.origin)
    ak.task(RUBRICS, "--annotators", 0)
    assert servers("vote", "t", "--models", "a,b,c", "--judge", judge, "--second-look", looker) == {
        **voters,
        **claude,
        looker: "https://api.groq.com",
    }
    file, out = ak.file("q.jsonl", sums(2)), ak.folder / "out.jsonl"
    assert servers("check-keys", file, "--out", out, "--models", "a,b,c") == voters
    ak.freeze("--heldout", 0)
    endpoint = ("--endpoint", f"{server.origin}/ask?key=secret", "--name", "app")
    assert servers("run", "t", *endpoint, "--judge", judge) == {"app": server.origin, **claude}
    replies = ak.file("r.jsonl", [{"id": "q0", "model": "old", "reply": "Gladly."}])
    assert servers("score", "t", "--replies", replies, "--judge", judge) == claude
    ak.task(texts(2, a="x", b="y"), name="pairs", kind="pairwise")
    assert servers("judge", "pairs", "--models", "bedrock/j") == {
        "bedrock/j": "the provider bedrock"
    }
    assert server.calls == []


def test_a_contamination_tests_dry_run_counts_its_calls_and_keeps_no_finding(ak, server):
    ak.frozen(sums(5), "--heldout", 0)
    ak.models(server.url, "m", "writer", "a", "b", "c")
    server.answer = lambda call: (
        f"What is {call.number} and the same again?"
        if call.model == "writer"
        else adds_correctly(call)
    )
    test = ("contamination", "t", "--model", "m", "--writer", "writer", "--voters", "a,b,c")
    planned = ak(*test, "--dry-run")
    assert {each["model"] for each in planned["servers"]} == {"m", "writer", "a", "b", "c"}
    assert (server.calls, ak("contamination", "t")["findings"]) == ([], [])
    ak(*test)
    after = ak(*test, "--dry-run")
    assert (planned["calls"], after["calls"], after["servers"]) == (len(server.calls), 0, [])


@pytest.mark.slow
def test_a_call_to_anthropic_contacts_nothing_else(ak, server):
    ak.frozen(sums(1), "--heldout", 0)
    ak.models(server.origin, "m", provider="anthropic")
    watch = ak.file("sitecustomize.py", WATCHED_COMMAND).parent
    paths = {"PYTHONPATH": f"{watch}:{Path(__file__).parents[2]}"}  # and no proxy
    result = in_own_process("-C", ak.root, "run", "t", "--model", "m", env=paths)
    assert (result.code, len(server.calls)) == (0, 1) and "looked up" not in result.err


def test_a_parameter_that_is_refused_for_calls_does_not_close_the_project(ak, server):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "m", extra='parameters = { fallbacks = ["other"] }')
    assert ak("status", "t")["items"] == 3
    assert "fallbacks would overrule" in ak.refuses("run", "t", "--model", "m") and not server.calls
