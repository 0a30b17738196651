"""Each guide's commands run as they are printed. The data is invented, and everyone is simulated."""

import csv
import hashlib
import json
import re
from pathlib import Path

import pytest

from keyvalidation.demo.receipts import receipt, sale
from support import agents, criteria
from support.guides import DOCS, Reader, commands_in, follow, text_of
from support.shell import answerkey

pytestmark = pytest.mark.slow


def write_lines(path, rows):
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))


def read_table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(path, columns_for):
    rows = [row | columns_for(row) for row in read_table(path)]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def block_of(guide, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / guide).read_text("utf-8"), re.DOTALL)[1]


def number_in(text, after):
    return int(re.search(rf"{after}(\d+)", text)[1])


def test_the_readme_makes_a_project_and_serves_it(tmp_path):
    """CI runs its `make test`, and test_wheel.py serves the demo."""
    assert commands_in(DOCS / "../README.md")[-1] == "answerkey -C evals serve"
    follow("../README.md", tmp_path, Reader(answer=str))
    assert answerkey("-C", tmp_path / "evals", "status").code == 0


def test_a_benchmarks_wrong_key_is_found_and_corrected(tmp_path):
    rows = "".join(f"q{n},What is {n} + {n}?,{2 * n + (n == 7)},sums\n" for n in range(1, 13))
    (tmp_path / "test.csv").write_text(f"id,question,answer,subject\n{rows}")

    def review():
        (worst,) = [row for row in read_table("test.checked.csv") if row["answerkey_rank"] == "1"]
        (task,) = answerkey("-C", "test.checked.answerkey", "status", "--json").json
        change = (worst["id"], "--key", worst["answerkey_suggested_key"], "--reason", "Simulated.")
        assert (
            answerkey("-C", "test.checked.answerkey", "row", "correct", task["task"], *change).code
            == 0
        )

    reader = Reader(lambda call: f"ANSWER: {2 * call.number}", before={"serve": review})
    follow("checking-keys.md", tmp_path, reader)
    corrected = read_table(tmp_path / "test.checked.csv")[6]
    assert (corrected["answer"], corrected["answerkey_status"]) == ("14", "corrected")
    assert (tmp_path / "test.checked.report.html").is_file()


def test_a_bot_is_reviewed_and_its_successor_is_scored(tmp_path):
    write_lines(tmp_path / "logs.jsonl", criteria.logs(40))
    write_lines(tmp_path / "this-week.jsonl", criteria.logs(10, start=40))

    def review(card, _):
        where = [{"start": 0, "end": 5}]
        answers = criteria.truth(text_of(card))
        return json.dumps(answers | {"where": json.dumps(where), "problem": '["incomplete"]'})

    def check(row):
        truth = criteria.truth(row["reply"])
        return {"criterion:correct": truth["correct"], "grounded": truth["grounded"]}

    reader = Reader(
        criteria.Cast(), review, {"--decisions": lambda: fill_in("bot-to-check.csv", check)}
    )
    printed, sheet = follow("reviewing.md", tmp_path, reader), tmp_path / "evals/bot-to-check.csv"
    assert "That beats guessing" in printed and "estimated from a judge" in printed
    after_run = printed.partition("Froze version")[2].partition("successor against logged")[0]
    assert re.search(r"\d +logged +\d", after_run) and "correct" not in read_table(sheet)[0]
    board = answerkey("-C", tmp_path / "evals", "board", "bot", "--json").json
    assert [each["model"] for each in board["models"]] == ["successor", "logged"]
    assert not board["models"][0]["assumes_judge"] and "Week of" in printed


MY_AGENT = """
from support import agents

class my_agent:
    def run(messages):
        number = agents.order_in(messages)
        return agents.steps(number, f"A{number}")
"""


def test_an_agents_steps_and_whole_runs_are_tested(tmp_path):
    write_lines(tmp_path / "runs.jsonl", map(agents.run, range(40)))

    def review(card, _):
        if agents.is_good(number := number_in(text_of(card), "A")):
            return json.dumps({"succeeded": "yes"})
        step = agents.mark(5, f'cancel {{"order": "A{number}"}}')
        return json.dumps({"succeeded": "no", "step": step, "problem": '["wrong arguments"]'})

    def answer(call):
        if "impartial judge" in call.prompt:
            return json.dumps({"verdict": "no" if "cancelled order B" in call.prompt else "yes"})
        return agents.native_call(
            call, "cancel", order=f"A{agents.order_in(call.body['messages'])}"
        )

    def wrap():
        Path("agent.py").write_text(MY_AGENT + block_of("agents.md", "python"))

    printed = follow("agents.md", tmp_path, Reader(answer, review, {"--python": wrap}))
    assert "20 steps to test" in printed and re.search(r"candidate +100\.0%", printed)
    assert "new is better than logged" in printed


def test_scans_are_keyed_and_each_field_is_scored(tmp_path):
    (scans := tmp_path / "scans").mkdir()
    shown, photos = json.loads(block_of("documents.md", "json")), {}
    for number in range(1, 21):
        photos[photo := receipt(number)] = number
        (scans / f"r{number}.jpg").write_bytes(photo)
    write_lines(
        scans / "receipts.jsonl",
        [shown | {"id": f"r{n}", "scan": f"r{n}.jpg"} for n in photos.values()],
    )
    by_mark = {hashlib.sha256(photo).hexdigest()[:16]: number for photo, number in photos.items()}

    def fields(number):
        return json.dumps({name: sale(number).fields[name] for name in ("seller", "date", "total")})

    def key(card, _):
        return fields(next(number for mark, number in by_mark.items() if mark in repr(card)))

    reader = Reader(lambda call: f"ANSWER: {fields(photos[call.files[0]])}", key)
    printed = follow("documents.md", tmp_path, reader)
    assert re.search(r"candidate +100\.0%", printed) and re.search(r"total +100\.0%", printed)


def test_a_routers_set_is_built_and_two_models_are_compared(tmp_path):
    (tmp_path / "guideline.md").write_text("Choose the team.")
    rows = "".join(f"message {n},{'ab'[n % 2]}\n" for n in range(60))
    (tmp_path / "logs.csv").write_text(f"text,channel\n{rows}")

    def team(text):
        return ("billing", "delivery", "other")[number_in(text, "message ") % 3]

    def label(card, place):
        is_slip = place and number_in(text_of(card), "message ") == 3
        return "other" if is_slip else team(text_of(card))

    def decide():
        fill_in("disputed.csv", lambda row: {"label": team(row["text"])})

    def answer(call):
        return f"ANSWER: {'other' if call.model == 'current' else team(call.prompt)}"

    printed = follow("routing.md", tmp_path, Reader(answer, label, {"--from": decide}))
    assert "Resolved 1 row" in printed and "candidate is better than current" in printed
    assert "Dev beside held-out" in printed
