import json

import pytest

from support.model_server import adds_correctly, error
from support.shell import Workspace, read_lines, sums, texts

VOTE = ("vote", "t", "--models", "v1,v2,v3")


@pytest.fixture
def task(ak, server):
    ak.models(server.url, "v1", "v2", "v3", extra="retries = 0")
    ak.task(sums(4), "--annotators", 0)
    return ak


def outcome(result):
    return result["kept"], result["contested"], result["incomplete"]


@pytest.mark.parametrize(
    ("kind", "flags", "fields", "values"),
    [
        ("answer", (), {}, ("36", "CANNOT BE DETERMINED")),
        ("answer", (), {}, ("Paris", "0.5")),
        ("answer", (), {"options": ["x", "y"]}, ("A", "B")),
        ("label", ("--labels", "x,y"), {}, ("x", "y")),
        ("multilabel", ("--labels", "x,y"), {}, ("x", "x;y")),
        ("pairwise", (), {"a": "x", "b": "y"}, ("a", "b")),
    ],
)
def test_no_request_to_a_voter_changes_with_the_key_or_the_labels(
    tmp_path, server, kind, flags, fields, values
):
    server.answer = lambda call: "ANSWER: x"
    requests = []
    for place, value in enumerate(values):
        ak = Workspace(tmp_path / str(place))
        ak.models(server.url, "v1", "v2", "v3")
        ak.task(texts(3, key=value, hidden=value, **fields), *flags, kind=kind)
        ak.labels(*[(f"m{n}", f"{who}{place}", value) for n in range(3) for who in "xy"])
        server.calls.clear()
        ak(*VOTE)
        requests.append(
            sorted(json.dumps([call.body, call.headers], sort_keys=True) for call in server.calls)
        )
    assert len(requests[0]) >= 9 and requests[0] == requests[1]


def test_two_of_three_keep_a_row_and_a_bloc_against_is_most_suspect(task, server):
    wrong = {1: {"v1": 91}, 2: {"v1": 91, "v2": 92, "v3": 93}, 3: {"v1": 91, "v2": 91, "v3": 91}}
    server.answer = lambda call: (
        f"ANSWER: {wrong.get(call.number, {}).get(call.model, 2 * call.number)}"
    )
    result = task(*VOTE)
    assert (outcome(result), result["review"]) == ((2, 2, 0), ["q3", "q2"])


def test_a_failed_call_is_not_a_vote_against(task, server):
    def answer(call):
        if call.model == "v3":
            return error(500)
        return "ANSWER: 99" if call.number + int(call.model[1]) < 3 else adds_correctly(call)

    server.answer = answer
    assert outcome(task(*VOTE, code=1)) == (2, 1, 1)
    assert "vote: The vote is incomplete on 1 row" in task.refuses("freeze", "t", code=1)
    server.answer, server.calls = adds_correctly, []
    assert outcome(task(*VOTE)) == (3, 1, 0)
    assert {call.model for call in server.calls} == {"v3"}


def test_a_new_key_is_recounted_without_a_call_and_a_new_prompt_voids_the_votes(task, server):
    task(*VOTE)
    task.decide(("q1", "3", ""))
    assert task("status", "t")["contested"] == 1
    task.decide(("q1", "2", "put right"))
    assert outcome(task(*VOTE)) == (4, 0, 0) and len(server.calls) == 12
    task("guideline", "revise", "t", task.file("new.md", "Add with care.\nExample: 1 + 1 is 2"))
    assert task("status", "t")["unvoted"] == 4
    task(*VOTE)
    assert len(server.calls) == 24
    assert "Add with care." in server.calls[-1].prompt and "Example" not in server.calls[-1].prompt


def test_a_review_keeps_corrects_or_drops(task, server):
    server.answer = lambda call: "ANSWER: 99"
    task(*VOTE)
    header = ("item", "action", "label", "reason")
    task.decide(
        ("q0", "keep", "", "hard"),
        ("q1", "correct", "99", "wrong"),
        ("q2", "drop", "", "vague"),
        header=header,
    )
    assert "easier" in task("resolve", "t", "--contested", "drop")["warning"]
    folder = task.freeze("--heldout", 0)
    rows = [
        (row["id"], row["key"], row["evidence"]["outcome"])
        for row in read_lines(folder / "dev.jsonl")
    ]
    assert rows == [("q0", "0", "reviewed"), ("q1", "99", "kept")]
    assert "Dropped: 2, of which 1 unreviewed" in (folder / "README.md").read_text()


def test_pairs_are_voted_in_both_orders_and_a_flip_is_a_tie(ak, server):
    ak.models(server.url, "v1", "v2", "v3")
    rows = [
        {"id": key, "input": key, "a": "good", "b": "bad", "key": key} for key in ("a", "b", "tie")
    ]
    ak.task(rows, "--annotators", 0, kind="pairwise")
    server.answer = lambda call: "ANSWER: A" if "Response A\ngood" in call.prompt else "ANSWER: B"
    assert ak(*VOTE)["review"] == ["b", "tie"] and len(server.calls) == 18
    ak.models(server.url, "w1", "w2", "w3")
    server.answer = lambda call: "ANSWER: A"
    assert ak("vote", "t", "--models", "w1,w2,w3")["review"] == ["a", "b"]


def test_recorded_replies_stand_in_for_calls(task, server):
    said = {"v1": "0 2 4 9", "v2": "0 2 9 9", "v3": "0 9", "other": "0"}
    rows = [
        (f"q{n}", model, text)
        for model, each in said.items()
        for n, text in enumerate(each.split())
    ]
    result = task(*VOTE, "--replies", task.file("r.csv", [("id", "model", "reply"), *rows]), code=1)
    assert (outcome(result), result["skipped_replies"], server.calls) == ((2, 1, 1), 1, [])


def test_the_panel_is_three_different_models_and_kin_get_a_warning(task, server):
    for models in ("v1,v2", "v1,v1,v2"):
        assert "exactly 3 different models" in task.refuses("vote", "t", "--models", models)
    task.models(server.url, "llama-1", "llama-2")
    said = " ".join(task("vote", "t", "--models", "v1,llama-1,llama-2")["warnings"])
    assert "llama-1, llama-2 are of one family" in said


def test_all_tasks_are_swept_and_each_voter_is_reported(task, server):
    task.task(sums(2, start=10), "--annotators", 0, name="other")
    server.answer = lambda call: "ANSWER: 1" if call.model == "v3" else adds_correctly(call)
    every = ("vote", "--all", "--models", "v1,v2,v3")
    assert [each["calls"] for each in task(*every, "--dry-run").values()] == [
        12,
        6,
    ] and not server.calls
    found = task(*every)
    assert (found["t"]["kept"], found["other"]["kept"]) == (4, 2)
    assert [each["agreement"]["value"] for each in found["t"]["voters"]] == [1, 1, 0]
    assert found["t"]["fleiss"]["value"] == pytest.approx((1 / 3 - 2 / 9) / (1 - 2 / 9))
    assert task(*every)["t"]["calls"] == 0


def test_a_spot_check_estimates_the_wrong_keys_among_kept_rows(task):
    task(*VOTE)
    assert task("spot-check", "t", "-n", 4)["waiting"] == task("status", "t")["contested"] == 4
    task.decide(("q0", "keep"), ("q1", "keep"), ("q2", "drop"), header=("item", "action"))
    found = task("spot-check", "t")
    assert (found["reviewed"], found["waiting"], found["wrong_keys"]["value"]) == (
        3,
        1,
        pytest.approx(1 / 3),
    )


def test_rows_decided_in_bulk_do_not_count_as_spot_checked(task):
    task(*VOTE)
    task("spot-check", "t", "-n", 4)
    task("resolve", "t", "--contested", "keep")
    found = task("spot-check", "t")
    assert (found["reviewed"], found["waiting"], found["wrong_keys"]["value"]) == (0, 0, None)
