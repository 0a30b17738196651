"""What is said about calls and judges gives no held-out row away. The provider is simulated."""

import pytest
from sqlmodel import select

from keyvalidation.store.tables import Score, Vote
from support.model_server import error
from support.shell import read_lines

WORDS = "amber birch cedar delta ember fjord grove heath islet jetty".split()


def freeze_half(ak, check=None):
    """Return the word in each held-out question."""
    rows = [
        {"id": f"r{n}", "input": f"Which {word}?", **({"check": check} if check else {"key": n})}
        for n, word in enumerate(WORDS)
    ]
    folder = ak.frozen(rows, "--heldout", 0.5)
    return [WORDS[int(row["id"][1:])] for row in read_lines(folder / "heldout.jsonl")]


def everything_said(ak, result):
    with ak.project.read() as session:
        stored = [*session.exec(select(Score.reason)), *session.exec(select(Vote.error))]
    return f"{result.out} {result.err} {stored}"


def quoting(status):
    """It refuses every row, but answers a trial question."""
    return lambda call: (
        error(status, f"cannot take “{call.prompt[:200]}” (sorry)")
        if "Which" in call.prompt
        else "2"
    )


@pytest.mark.parametrize("status", [400, 401, 404, 500])
def test_a_run_withholds_what_a_provider_says_of_a_held_out_row(ak, server, status):
    hidden = freeze_half(ak)
    ak.models(server.url, "m", extra="retries = 0")
    server.answer, junit = quoting(status), ak.folder / "junit.xml"
    result = ak.run("run", "t", "--model", "m", "--split", "heldout", "--junit", junit)
    said = everything_said(ak, result) + junit.read_text()
    assert not [word for word in hidden if word in said] and "withheld" in said
    assert ("the API key was refused" in said) == (status == 401)
    assert "Which" in ak.run("run", "t", "--model", "m").err


def test_a_folder_from_another_project_and_an_application_are_no_exception(ak, tmp_path):
    hidden = freeze_half(ak)
    other = type(ak)(tmp_path / "other")
    (other.root / "quoting_app.py").write_text(
        "def ask(row):\n    raise ValueError(row['input'])\n"
    )
    folder = ak.root / "datasets/t/v1"
    result = other.run("run", folder, "--python", "quoting_app:ask", "--split", "heldout")
    said = everything_said(other, result)
    assert not [word for word in hidden if word in said] and "the application raised" in said


def test_a_judge_of_held_out_replies_is_withheld_too(ak, server):
    hidden = freeze_half(ak, {"type": "rubric", "criteria": ["It is polite."]})
    ak.models(server.url, "m", "j", extra="retries = 0")
    server.answer = lambda call: (
        error(400, " ".join(word for word in WORDS if word in call.prompt))
        if call.model == "j"
        else "Gladly."
    )
    result = ak.run("run", "t", "--model", "m", "--judge", "j", "--split", "heldout")
    said = everything_said(ak, result)
    assert not [word for word in hidden if word in said] and "the judge's call failed" in said


@pytest.mark.parametrize("status", [400, 401])
def test_a_vote_withholds_it_for_held_out_rows_alone(ak, server, status):
    hidden = freeze_half(ak)
    ak.models(server.url, "v1", "v2", "v3", extra="retries = 0")
    server.answer = lambda call: (
        quoting(status)(call) if any(word in call.prompt for word in hidden) else "ANSWER: 1"
    )
    said = everything_said(ak, ak.run("vote", "t", "--models", "v1,v2,v3"))
    assert not [word for word in hidden if word in said] and "withheld" in said
    server.answer = quoting(400)
    ak.models(server.url, "w1", "w2", "w3", extra="retries = 0")
    assert "Which" in ak.run("vote", "t", "--models", "w1,w2,w3").err


def test_a_judges_report_leaves_held_out_rows_out_and_counts_them(ak):
    pairs = [
        {"id": f"p{n}", "input": f"Which {word}?", "a": word, "b": "no", "key": "ab"[n % 3 == 0]}
        | {"model_a": "x", "model_b": "y"}
        for n, word in enumerate(WORDS)
    ]
    ak.task(pairs, "--annotators", 0, kind="pairwise")
    ak.freeze("--heldout", 0.5)
    copies = [each | {"id": f"copy-{each['id']}", "b": "never"} for each in pairs]
    ak("import", "t", ak.file("copies.jsonl", copies))
    verdicts = [{"item": each["id"], "judge": "j", "verdict": "a"} for each in pairs + copies]
    report = ak("judge", "t", "--verdicts", ak.file("verdicts.jsonl", verdicts))
    assert (report["judges"][0]["compared"], report["rates"][0]["items"]) == (5, 10)
    assert "10 judged items are held out, and left out." in report["notes"]
    assert ak("rank", "t", "--judge", "j")["comparisons"] == 10
    assert "10 judged items are held out" in ak.run("rank", "t", "--judge", "j").out
    assert ak("ledger", "t") == []
