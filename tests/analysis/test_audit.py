import json

import pytest

from support.model_server import Raw, reply
from support.shell import answerkey, in_own_process, read_lines, sums


def score(ak, count, **models):
    rows = [
        {"id": f"q{n}", "model": name, "reply": say(n)}
        for name, say in models.items()
        for n in range(count)
    ]
    return ak("score", "t", "--replies", ak.file("replies.jsonl", rows))


def plain(n):
    return f"ANSWER: {2 * n}"


def test_the_audit_names_the_model_that_a_strict_check_wrongs_and_bounds_its_score(ak):
    strict = [
        {
            "id": row["id"],
            "input": row["input"],
            "check": {"type": "regex", "pattern": f"^ANSWER: {row['key']}$"},
        }
        for row in sums(20)
    ]
    ak.frozen(strict, "--heldout", 0)
    styles = ["**ANSWER: {}**", r"So \boxed{{{}}}", "The answer is {}.", "It comes to {} in all."]
    board = score(
        ak,
        20,
        tidy=lambda n: plain(n) if n < 14 else "ANSWER: 1",
        stylish=lambda n: styles[n % 4].format(2 * n if n < 18 else 1),
    )
    assert "could change this order" in board["notes"][-2] and "not known yet" in board["sentence"]
    found = ak("audit", "t")
    assert {each["model"] for each in found["suspect_replies"]} == {
        "stylish"
    } and "wrong stylish most" in found["sentence"]
    tidy, stylish = found["models"]
    assert (stylish["accuracy"], stylish["lenient"], stylish["ceiling"]) == (0, 0.9, 0.9)
    assert (stylish["best_rank"], stylish["worst_rank"], tidy["ceiling"]) == (1, 2, 0.7)


def test_run_ons_come_first_and_a_plain_mistake_is_not_suspect(ak):
    ak.frozen(sums(4), "--heldout", 0)
    said = [
        "ANSWER: 3 (0)",
        "ANSWER: 2\n\nQuestion: What is 9 + 9?\nANSWER: 18",
        "ANSWER: 4\nNo.\nANSWER: 5",
        "ANSWER: 7",
    ]
    score(ak, 4, m=said.__getitem__)
    assert [each["id"] for each in ak("audit", "t")["suspect_replies"]] == ["q1", "q0"]
    (shown,) = ak("replay", "t", "--verdict", "suspect", "--id", "q1")
    assert shown["reply"][slice(*shown["span"])] == "18"
    assert (
        "ANSWER: ⟦7⟧"
        in ak.run("replay", "t", "--model", "m", "--stratum", "all", "--verdict", "wrong").out
    )


def test_cut_off_rates_are_given_by_model_and_family(ak, server):
    ak.frozen(sums(4), "--heldout", 0)
    ak.models(server.url, "qwen-a", "qwen-b")
    server.answer = lambda call: (
        reply(call, "So the", "length") if call.model == "qwen-b" else plain(call.number)
    )
    ak("run", "t", "--model", "qwen-a,qwen-b")
    found = ak("audit", "t")
    assert [each["cut_off"]["value"] for each in found["models"] + found["families"]] == [0, 1, 0.5]


@pytest.mark.both_databases
def test_a_suspect_key_goes_to_review_and_scoring_again_shows_what_moved(ak):
    rows = sums(6)
    rows[0]["key"] = "CANNOT BE DETERMINED"
    ak.frozen(rows, "--heldout", 0)
    score(ak, 6, x=plain, y=plain, z=lambda n: plain(n) if n < 5 else "ANSWER: 3")
    assert ak("audit", "t", "--review", 5)["suspect_keys"] == ["q0"]
    assert ak("status", "t")["contested"] == 1
    ak.decide(("q0", "0", "the sum can be done"))
    assert ak("status", "t")["contested"] == 0
    ak.freeze("--heldout", 0)
    again = ak("rescore", "t")
    assert [entry["correct"] for entry in again["models"]] == [6, 6, 5]
    assert [
        (each["id"], each["before"], each["after"], each["cause"]) for each in again["moved"]
    ] == [("q0", "wrong", "correct", "key")] * 3


def test_people_measure_the_scorers_errors_without_seeing_its_verdicts(ak):
    ak.frozen(sums(30), "--heldout", 0)
    score(
        ak,
        30,
        SECRET=lambda n: plain(n) if n < 10 else f"ANSWER: 1 ({2 * n})" if n < 15 else "ANSWER: 1",
    )
    assert ak("audit", "t", "--to-task", "review", "--sample", 5)["to_label"] == 15

    def judge(card):
        assert (
            "SECRET" not in repr(card)
            and "suspect" not in repr(card)
            and "credited" not in repr(card)
        )
        return "not right" if card.panels[-1].text.endswith("ANSWER: 1") else "right"

    for name in "xy":
        ak.annotator(name, "review").label_all(judge)
    errors = ak("audit", "t", "--from-task", "review")["scorer_errors"]
    assert (errors["false_credit"]["value"], errors["false_zero"]["value"]) == (0, 0.25)
    assert errors["false_zero"]["low"] < 0.25 < errors["false_zero"]["high"]


def test_annotators_accept_or_reject_an_open_check_which_models_never_see(ak, server):
    chat = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes?"},
        {"role": "user", "content": "Where is 7?"},
    ]
    call = {"type": "tool_call", "name": "SECRET", "arguments": {"order": 7}}
    ak.task(
        [
            {"id": "good", "input": chat, "check": call},
            {"id": "bad", "input": "x", "check": {"type": "json"}},
        ]
    )
    for name in "xy":
        ak.annotator(name).label_all(
            lambda card: "accept" if "SECRET" in card.panels[-1].text else "reject"
        )
    assert ak("status", "t")["dropped"] == 1
    assert [row["id"] for row in read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")] == ["good"]
    made = {
        "id": "c",
        "type": "function",
        "function": {"name": "SECRET", "arguments": '{"order": 7}'},
    }
    choice = {
        "index": 0,
        "finish_reason": "tool_calls",
        "message": {"role": "assistant", "tool_calls": [made]},
    }
    server.answer = lambda call: Raw(200, {**reply(call, "").body, "choices": [choice]})
    ak.models(server.url, "m")
    assert ak("run", "t", "--model", "m")["models"][0]["correct"] == 1
    assert server.calls[0].body["messages"] == chat


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"type": "regex", "pattern": "x*"}, "nonsense passes"),
        ({"type": "keywords", "required": ["full refund"], "forbidden": ["refund"]}, "should pass"),
        ({"type": "number", "value": "3", "tolerance": "1", "fails": ["ANSWER: 4"]}, "should fail"),
    ],
)
def test_an_unsound_check_stops_the_freeze(ak, check, said):
    ak.task([{"id": "x", "input": "?", "check": check}], "--annotators", 0)
    assert said in ak.refuses(
        "freeze", "t", "--waive", "vote", "--waive", "strata", "--reason", "r", code=1
    )


def test_check_compares_with_expected(ak):
    file = ak.file(
        "table.jsonl",
        [{"id": "x", "check": {"type": "abstain"}, "reply": "ANSWER: 0", "expected": "correct"}],
    )
    assert answerkey("check", file, "--json").json[0]["as_expected"] is False
    assert [answerkey("check", file, *flag).code for flag in ([], ["--fail-if-unexpected"])] == [
        0,
        1,
    ]


def test_a_users_own_check_comes_from_an_entry_point(ak):
    ak.file(
        "own.py",
        "from keyvalidation import Check, Verdict\n"
        "class Short(Check):\n"
        "    most: int\n"
        "    def apply(self, reply):\n"
        "        return Verdict('correct' if len(reply) <= self.most else 'wrong', reply, None, 'length')\n",
    )
    (ak.folder / "own-1.dist-info").mkdir()
    ak.file("own-1.dist-info/METADATA", "Name: own\nVersion: 1\n")
    ak.file("own-1.dist-info/entry_points.txt", "[answerkey.checks]\nshort = own:Short\n")
    file = ak.file(
        "x.jsonl",
        [{"check": {"type": "short", "most": 2}, "reply": text} for text in ("ab", "abc")],
    )
    assert "install the package" in answerkey("check", file).err
    found = json.loads(in_own_process("check", file, "--json", cwd=ak.folder).out)
    assert [each["verdict"] for each in found] == ["correct", "wrong"]


def test_refusals_do_not_make_a_key_suspect_but_the_abstention_does(ak):
    ak.frozen(sums(4), "--heldout", 0)
    said = ["I don't have that report.", "ANSWER: CANNOT BE DETERMINED", plain(2), plain(3)]
    score(ak, 4, **dict.fromkeys("xyz", said.__getitem__))
    assert ak("audit", "t")["suspect_keys"] == ["q1"]
