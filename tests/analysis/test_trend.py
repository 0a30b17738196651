"""The trend keeps its history. The provider is simulated."""

import pytest

from keyvalidation.analysis.flips import read_flips
from keyvalidation.store import tables
from support.model_server import adds_correctly
from support.router import key_of, labelled, score
from support.shell import sums


@pytest.fixture
def sums_task(ak, server):
    ak.frozen(sums(12), "--heldout", 0)
    ak.models(server.url, "m", "other")
    server.answer = lambda call: "ANSWER: 1" if "careless" in call.prompt else adds_correctly(call)
    return ak


def run(ak, *flags, model="m"):
    return ak("run", "t", "--model", model, *flags)


def values(ak):
    return [each["accuracy"]["value"] for each in ak("trend", "t")["runs"]]


def a_day_passes(ak):
    with ak.project.write() as session:
        for table, columns in (
            (tables.Run, ("created_at", "ended_at")),
            (tables.Reply, ("created_at",)),
        ):
            earlier = {name: getattr(table, name) - 86_400 for name in columns}
            session.connection().execute(table.__table__.update().values(earlier))


def test_going_back_to_an_earlier_prompt_keeps_that_attempt_and_the_drop(sums_task):
    for template in ("{prompt}", "Be careless. {prompt}", "{prompt}"):
        a_day_passes(sums_task)
        run(sums_task, "--template", template, "--name", "bot")
    first, fallen, back = sums_task("trend", "t")["runs"]
    assert values(sums_task) == [1, 0, 1] and fallen["step"]["significant"]
    assert (first["replies_from"], back["replies_from"][:10]) == (None, first["date"][:10])


def test_an_unchanged_model_keeps_its_date_until_it_is_asked_afresh(sums_task, server):
    run(sums_task)
    a_day_passes(sums_task)
    (before,) = sums_task("trend", "t")["runs"]
    server.answer = lambda call: "ANSWER: 1"
    again = run(sums_task)
    assert again["calls"] == 0 and "m was not called" in again["warnings"][0]
    assert "--fresh" in again["warnings"][0]
    assert [each["date"] for each in sums_task("trend", "t")["runs"]] == [before["date"]]
    assert run(sums_task, "--fresh", "--dry-run")["calls"] == 12
    fresh = run(sums_task, "--fresh")
    assert (fresh["calls"], fresh["warnings"], values(sums_task)) == (12, [], [1, 0])
    sums_task.add(sums(1, 12))
    sums_task.freeze()
    assert run(sums_task, "--dry-run")["calls"] <= 1
    later = run(sums_task)
    assert later["calls"] <= 1 and later["models"][0]["correct"] == 0


def test_an_unrelated_models_first_run_is_no_fall_and_a_renamed_build_is(sums_task):
    run(sums_task, "--name", "build-1")
    run(sums_task, "--template", "Be careless. {prompt}", model="other")
    found = sums_task("trend", "t")
    assert found["runs"][-1]["step"] is None and "fell" not in found["sentence"]
    run(sums_task, "--template", "Be careless. {prompt}", "--name", "build-2")
    assert "build-2 fell against build-1" in sums_task("trend", "t")["sentence"]


def test_a_corrected_key_is_no_change_in_the_model(ak):
    rows = sums(20)
    ak.frozen(
        [row | {"key": "999"} if n < 10 else row for n, row in enumerate(rows)], "--heldout", 0
    )
    replies = [{"id": row["id"], "model": "bot", "reply": f"ANSWER: {row['key']}"} for row in rows]
    ak("score", "t", "--replies", ak.file("r.jsonl", replies))
    ak.decide(*((row["id"], row["key"], "a slip") for row in rows[:10]))
    ak.freeze()
    first, carried = ak("trend", "t")["runs"]
    step = carried["step"]
    assert values(ak) == [1, 1] and (step["better"], step["keys_changed"]) == (0, 10)
    flips = read_flips(ak.project, "t", (carried["attempt"], first["attempt"]), "better")
    assert flips.total == 0 and ak("board", "t@v1")["models"][0]["correct"] == 10


def test_a_renamed_label_is_no_change_either(ak):
    labelled(ak)
    ak.freeze("--heldout", 0)
    score(ak, "bot")
    ak("labels", "rename", "t", "fraud", "scam")
    ak.freeze()
    score(ak, "bot", lambda n: key_of(n).replace("fraud", "scam"))
    assert values(ak) == [1, 1]


def test_a_fall_from_right_to_undecided_is_in_the_headline(ak):
    ak.frozen(rows := sums(20), "--heldout", 0)
    for said in ("ANSWER: {}", "It is {} or 999."):
        replies = [
            {"id": row["id"], "model": "bot", "reply": said.format(row["key"])} for row in rows
        ]
        ak("score", "t", "--replies", ak.file("r.jsonl", replies))
    found = ak("trend", "t")
    step = found["runs"][-1]["step"]
    assert found["sentence"].startswith("bot may have fallen") and values(ak) == [1, None]
    assert (step["unsettled"], step["worse"], step["open_rows"]) == (True, 0, 20)
    attempts = (found["runs"][-1]["attempt"], step["attempt"])
    assert read_flips(ak.project, "t", attempts, "undecided").total == 20
