from xml.etree import ElementTree

import pytest

from support.model_server import Raw, adds_correctly, error
from support.shell import read_lines, sums

PRICE = "price = { input = 100, output = 100 }"  # $0.011 a call


@pytest.fixture
def frozen(ak, server):
    ak.frozen(sums(10), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    return ak


def test_a_system_prompt_template_and_parameters_make_another_version(frozen, server):
    frozen("run", "t", "--model", "m")
    shape = [
        "--system",
        "Be brief.",
        "--template",
        "Q: {input} {other}",
        "--param",
        "temperature=0.5",
    ]
    frozen("run", "t", "--model", "m", *shape, "--name", "brief")
    body = server.calls[-1].body
    assert (body["temperature"], body["messages"][0]["content"]) == (0.5, "Be brief.")
    assert server.calls[-1].prompt.startswith("Q: What is") and server.calls[-1].prompt.endswith(
        "? {other}"
    )
    frozen("run", "t", "--model", "m", *shape)
    frozen("run", "t", "--model", "m", "--limit", 3)
    names = sorted(entry["model"][:10] for entry in frozen("board", "t")["models"])
    assert names[:2] == ["brief", "m"] and [each[:2] for each in names[2:]] == ["m+"]
    assert len(server.calls) == 20


def test_a_dry_run_shows_a_prompt_and_an_estimate_and_changes_nothing(frozen, server):
    frozen("run", "t", "--model", "m", "--limit", 4)
    plan = frozen("run", "t", "--model", "m", "--repeats", 2, "--dry-run")
    assert (plan["calls"], plan["stored"], len(server.calls)) == (16, 4, 4)
    assert "What is 0 + 0?" in plan["prompt"][0]["content"] and 0.1 < plan["cost"] < 1
    assert len(frozen("runs", "t")) == 1


def test_max_cost_stops_under_the_cap_and_needs_a_price(frozen, server):
    capped = frozen("run", "t", "--model", "m", "--max-cost", 0.08, code=1)
    assert (
        0 < capped["spent"] == pytest.approx(0.011 * len(server.calls)) and capped["spent"] <= 0.08
    )
    assert "cost cap was reached" in capped["warnings"][0]
    assert frozen("run", "t", "--model", "m")["complete"] and len(server.calls) == 10
    frozen.models(server.url, "unpriced")
    assert "no known price" in frozen.refuses("run", "t", "--model", "unpriced", "--max-cost", 5)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_out_is_read_back_and_ci_gets_a_threshold_and_junit(frozen, server, name):
    server.answer = lambda call: "=1+1 <b>\x1b" if call.number < 2 else adds_correctly(call)
    out, junit = frozen.folder / name, frozen.folder / "junit.xml"
    run = ("run", "t", "--model", "m", "--repeats", 2, "--out", out, "--junit", junit)
    frozen(*run, "--fail-under", 0.8)
    ran = frozen(*run, "--fail-under", 0.81, code=1)
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("21", "5", "0")
    assert frozen("score", "t", "--replies", out)["models"] == ran["models"]
    assert frozen("replay", "t", "--id", "q0")[0]["reply"] == "=1+1 <b>\x1b"


def test_a_python_function_is_a_candidate(frozen):
    (frozen.root / "my_app.py").write_text(
        "async def answer(request):\n"
        "    assert set(request) == {'input', 'messages'}\n"
        "    number = int(request['input'].split()[2])\n"
        "    return str(2 * number * number // number)\n"
    )
    result = frozen("run", "t", "--python", "my_app:answer", code=1)
    assert (result["models"][0]["correct"], result["models"][0]["failed"]) == (9, 1)
    assert "ZeroDivisionError" in result["warnings"][0]
    assert "cannot be loaded" in frozen.refuses("run", "t", "--python", "my_app:nothing")


def test_an_endpoint_resumes_an_unfinished_run_but_is_asked_afresh_after_a_finished_one(
    frozen, server
):
    def answer(call):
        return Raw(200, {"reply": adds_correctly(call) if server.calls[1:] else None})

    server.answer = answer
    run = ("run", "t", "--endpoint", f"{server.origin}/ask", "--name", "app", "--concurrency", 1)
    frozen(*run, code=1)
    assert (frozen(*run)["models"][0]["correct"], len(server.calls)) == (10, 11)
    frozen(*run, "--out", frozen.folder / "out.jsonl")
    assert len(server.calls) == 21 and len(read_lines(frozen.folder / "out.jsonl")) == 10


def test_models_check_tries_each_model_once(frozen, server):
    frozen.models(server.url, "broken")
    server.answer = lambda call: error(500) if call.model == "broken" else "ready"
    assert [(each["model"], each["ok"]) for each in frozen("models", "check", code=1)] == [
        ("m", True),
        ("broken", False),
    ]
    assert len(server.calls) == 2
