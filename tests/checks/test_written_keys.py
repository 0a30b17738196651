"""Answers in prose, JSON, tool calls and mathematics. The cases are model-written and model-labelled."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyvalidation import check_reply
from keyvalidation.checks import bounded
from keyvalidation.checks.probe import fault_in
from keyvalidation.questions.answer_keys import check_of, key_of, normal_key
from support.shell import read_lines

CAPITAL, WHEN = "What is the capital of Portugal?", "When did the depot open?"
RIVERS, WHO = "Which is longer, the Nile or the Rhine?", "Who designed the bridge?"
RESET, HOLD = "How do I reset the lamp?", "Hold the power button for ten seconds"


def written(key, reply, question=""):
    return check_reply({"type": "written", "value": key, "question": question}, reply)


@pytest.mark.parametrize(
    ("key", "reply", "question"),
    [
        ("Lisbon", "That would be **Lisbon**[1].", CAPITAL),
        ("Lisbon", "It is not Porto. The capital is Lisbon.", CAPITAL),
        ("Lisbon", "Lisbon, not Porto.", CAPITAL),
        ("Lisbon", "It might be Lisbon.", CAPITAL),
        ("Lisbon", "Lisbon, also known as Lisboa or Olisipo.", CAPITAL),
        ("Lisbon", "Porto is lovely.\nANSWER: Lisbon", CAPITAL),
        ("São Tomé", "They sailed to Sao Tome.", ""),
        ("the cherries", "It is made from a cherry.", ""),
        ("Kestrel Harbour", "Ships dock at Kestrel Harbor.", ""),
        ("21 crates", "We shipped twenty-one crates.", ""),
        ("the third floor", "It is on the 3rd floor.", ""),
        ("1,200 metres", "The track is 1200 meters long.", ""),
        ("3 May 2021", "It opened on 2021-05-03.", WHEN),
        ("3 May 2021", "It opened on the third of May, 2021.", WHEN),
        ("2021-05-03", "It opened on May 3, 2021.", WHEN),
        ("2021年5月3日", "仓库于2021-05-03开业。", ""),
        ("三个", "一共有3个。", ""),
        ("北京", "不是上海，是北京。", "中国的首都是哪里？"),
        ("1979–80", "It began in the 1979-1980 season.", ""),
        ("Ada Maria Quill", "It was designed by Ada Quill.", WHO),
        ("Ada Quill", "The designer was A. Quill.", WHO),
        ("Ada Quill", "Quill", WHO),
        ("Pacific", "It flows into the Pacific Ocean.", ""),
        ("Nile", "The Nile is longer than the Rhine.", RIVERS),
        ("Nile", "The Nile.", RIVERS),
        ("yes", "Yes, it does.", ""),
        ("no", "No. It has none.", ""),
        ("C++", "It is written in C++.", ""),
        ("Lisbon", "None other than Lisbon!", CAPITAL),
        ("30 days", "No later than 30 days after delivery.", ""),
        ("5 dollars", "Shipping is $5.", ""),
        ("A+", "Her type is A+.", ""),
        ("是", "是的，可以退。", ""),
        ("no", "Sorry, no.", ""),
        ("1978", "It opened in 19781.", WHEN),
        ("pour point", "It is called thepour point.", ""),
    ],
)
def test_an_accepted_answer_is_found_in_a_sentence(key, reply, question):
    assert written(key, reply, question).verdict == "correct"


@pytest.mark.parametrize(
    ("key", "reply", "question"),
    [
        ("Lisbon", "It isn't Lisbon.", CAPITAL),
        ("Lisbon", "I don't think it is Lisbon.", CAPITAL),
        ("Lisbon", "Lisbon is not the capital. Porto is.", CAPITAL),
        ("Lisbon", "Many people think it is Lisbon, but it is Porto.", CAPITAL),
        ("Lisbon", "It is Porto rather than Lisbon.", CAPITAL),
        ("Lisbon", "It is Lisbon. No, wait, it is Porto.", CAPITAL),
        ("Lisbon", "Lisbon? No, Porto.", CAPITAL),
        ("Lisbon", "Lisbon or Porto.", CAPITAL),
        ("Lisbon", "Either Porto or Lisbon.", CAPITAL),
        ("Lisbon", "Porto, Lisbon, Braga, Faro", CAPITAL),
        ("Lisbon", "Maybe Lisbon. Maybe Porto.", CAPITAL),
        ("Lisbon", "Possible answers:\n- Porto\n- Lisbon\n- Braga", CAPITAL),
        ("Lisbon", "Lisbon is lovely.\nANSWER: Porto", CAPITAL),
        ("Lisbon", "<think>Lisbon</think>Porto", CAPITAL),
        ("北京", "首都不是北京，而是上海。", "中国的首都是哪里？"),
        ("北京", "可能是上海、北京或广州。", "中国的首都是哪里？"),
        ("北京", "他在北京大学。", "他在哪里？"),
        ("长江", "比较长江和黄河，黄河更长。", "长江还是黄河更长？"),
        ("Nile", RIVERS, RIVERS),
        ("Nile", "The Rhine is longer than the Nile.", RIVERS),
        ("Nile", "The Nile is shorter than the Rhine.", RIVERS),
        ("Nile", "The Nile is in Africa. The Rhine is longer.", RIVERS),
        ("North Ridge", "The figures are for North Ridge Annex.", "Which site?"),
        ("North Ridge Annex", "They are for South Ridge Annex.", "Which site?"),
        ("York", "She lives in New York.", ""),
        ("Ada Quill", "It was designed by Bruno Quill.", WHO),
        ("Austria", "It is in Australia.", ""),
        ("art", "It was a party.", ""),
        ("carbon dioxide", "It gives off carbon monoxide.", ""),
        ("debit card", "Use a credit card.", ""),
        ("salt and pepper", "Just salt.", ""),
        ("north of Lisbon", "It is in Lisbon.", ""),
        ("12 crates", "We shipped 12.5 crates.", ""),
        ("5 degrees", "It was -5 degrees.", ""),
        ("3 May 2021", "It opened on 4 May 2021.", WHEN),
        ("3 May 2021", "It opened in 2021.", WHEN),
        ("3 May 2021", "It opened before 3 May 2021.", WHEN),
        ("no", "There is no doubt that it does.", ""),
        ("yes", "No, although some say yes.", ""),
        ("C++", "It is written in C.", ""),
        (HOLD, "Hold the volume button for ten seconds.", RESET),
        (HOLD, "Just press and hold the power button for 10 seconds.", RESET),
        (HOLD, "Hold the power button for two seconds.", RESET),
        (HOLD, "Do not hold the power button for ten seconds.", RESET),
        ("Turn on Bluetooth", "Turn off Bluetooth.", ""),
        ("Lisbon", "I don't think it's Lisbon.", CAPITAL),
        ("Lisbon", "I can't confirm whether it is Lisbon.", CAPITAL),
        ("Lisbon", "Lisbon was never the capital.", CAPITAL),
        ("Lisbon", "It is unlikely to be Lisbon.", CAPITAL),
        ("Lisbon", "Is it Lisbon? I don't know.", CAPITAL),
        ("Lisbon", "~~Lisbon~~ Porto", CAPITAL),
        ("Lisbon", "Lisbon/Porto", CAPITAL),
        ("Team plan", "The Team plan doesn't include it.", "Which plan includes it?"),
        ("Ada Quill", "Ada Byrne and Bruno Quill", WHO),
        ("Ada Quill", "Ada Quill's father.", WHO),
        ("北京", "北京、上海、广州都有可能。", "中国的首都是哪里？"),
        ("北京", "以前是北京，现在是上海。", "中国的首都是哪里？"),
        ("印度", "在印度尼西亚。", "它在哪个国家？"),
        ("可以", "很抱歉，不能退款。您可以联系客服。", ""),
        ("yes", "Yes, I can check that for you. It costs $5.", "Is it free?"),
        ("30 days", "It takes 14 days and costs $30.", ""),
        ("30 days", "You have 30 business days.", ""),
        ("30 days", "14-30 days", ""),
        ("$5", "$5 million", ""),
        ("$5", "It is $12 and takes 5 days.", ""),
        ("2", "It has 3:\n1. Ash\n2. Elm\n3. Oak", ""),
        ("1978", "It has 19781 parts.", "How many parts has it?"),
        ("A+", "ANSWER: A-", ""),
        ("US", "It's Canada. Let us know.", ""),
        ("Vitamin A", "It is a vitamin in oranges.", ""),
        ("heat increases when flow decreases", "Heat decreases when flow increases.", ""),
    ],
)
def test_a_denial_a_guess_an_echo_or_a_near_miss_earns_nothing(key, reply, question):
    assert written(key, reply, question).verdict != "correct"


def test_what_the_rules_cannot_settle_is_undecided_and_still_unreadable():
    found = written("the Netherlands", "ANSWER: Holland")
    assert (found.verdict, found.undecided) == ("unreadable", True)
    for key, reply in (
        ("May 2021", "June 2020"),
        ("yes", "No."),
        ("Lisbon", "CANNOT BE DETERMINED"),
    ):
        assert written(key, reply).verdict == "wrong"
    assert not written("Lisbon", " ").undecided


def test_the_span_is_where_the_answer_stands():
    reply = "  <think>hm</think> The capital is Lisbon, on the Tagus."
    assert reply[slice(*written("Lisbon", reply, CAPITAL).span)] == "Lisbon"


def test_decided_answers_come_before_the_rules():
    check = {
        "type": "written",
        "value": "Lisbon",
        "accepted": ["Lisboa"],
        "rejected": ["Lisbon, Ohio"],
    }
    verdicts = [check_reply(check, each).verdict for each in ("It is Lisboa.", "lisbon, ohio.")]
    assert verdicts == ["correct", "wrong"]


WORDS = (
    "not or and North Ridge 3 May 2021 one twenty - , . ( ) [1] 北京 不是 三 ANSWER: \n ? e.g. 1/0"
)
PROSE = st.lists(st.sampled_from(WORDS.split(" ")), min_size=1, max_size=14).map(" ".join)


@given(st.one_of(PROSE, st.text(min_size=1)).filter(str.strip), st.one_of(PROSE, st.text()), PROSE)
def test_any_key_and_reply_give_a_verdict(key, reply, question):
    assert written(key, reply, question).verdict in ("correct", "wrong", "unreadable")


@pytest.mark.parametrize(
    "case", read_lines(Path(__file__).with_name("misread.ndjson")), ids=lambda case: case["id"]
)
def test_a_reply_that_was_once_misread(ak, case):
    check = case.get("check")
    if check is None:
        row = {"id": "q", "input": case.get("input", "What is it?"), "key": case["key"]}
        check = read_lines(ak.frozen([row], "--heldout", 0) / "dev.jsonl")[0]["check"]
    assert (check_reply(check, case["reply"]).verdict == "correct") == case["credit"]


CHOICE = {"type": "choice", "value": "B", "options": ["oak", "elm", "ash"]}


@pytest.mark.parametrize(
    ("key", "reply", "credit"),
    [
        ("3", "ANSWER: 3n", False),
        ("2", "ANSWER: 2ab", False),
        ("7", "ANSWER: 2a + 3 = 7", False),
        ("25", r"\boxed{x^2 + y^2 = 25}", False),
        ("12", "ANSWER: 3 x 4 = 12", True),
        ("5", "ANSWER: x = 5", True),
        ("9", "ANSWER: 9m", True),
        ("4", "Answer: 4 trays hold 7 buns each, so there are 28.", False),
        ("28", "Answer: 28 buns, so 7 for each tray.", True),
        ("1200", "So it is done. #### 1,200", True),
        ("1", "#### 1. Add them up\nANSWER: 2", False),
        ("7", "Answer\u00a0: 7", True),
        ("7", "答案\u3000：7", True),
        ("5", "\\textbf{Answer:}\n5", True),
        (CHOICE, "所以选B", True),
        (CHOICE, "应选择（B）。", True),
        (CHOICE, "正确的选项是B", True),
        (CHOICE, "不应选B", False),
        ({"type": "text", "value": ") }"}, "ANSWER: )", False),
    ],
)
def test_each_misreading_is_put_right_as_a_kind(key, reply, credit):
    check = {"type": "number", "value": key} if isinstance(key, str) else key
    assert (check_reply(check, reply).verdict == "correct") == credit


@pytest.mark.parametrize(
    ("key", "kind"),
    [
        *(
            (each, "math")
            for each in (r"\frac7{23}", "4a-2", "x^2", "(1, 2)", r"7\pi", "-2, 3", "y = 2x")
        ),
        *(
            (each, "written")
            for each in ("2024-03-01", "555-1234", "B12", "1990s", "4:30", "5m", "e-mail")
        ),
        *(
            (each, "written")
            for each in (r"\text{4:30 p.m.}", r"C:\Users", '["1975"]', '["a", "b"]')
        ),
        (r"\frac{3}{8}", "number"),
        ('{"total": 1}', "json_value"),
        ("[1, 2]", "json_value"),
        ('[{"name": "f", "arguments": {}}]', "tool_calls"),
        ('{"type": "reference", "value": "v", "must": ["f"]}', "reference"),
    ],
)
def test_a_key_gets_the_check_that_suits_it_and_passes_it(key, kind):
    check = check_of(key)
    assert (check.type, fault_in(check)) == (kind, None)
    assert check_of(key_of(check)) == check


def test_keys_agree_by_structure():
    assert normal_key('{"a": 1.0, "b": "X"}') == normal_key('{"b":"x","a":1}')
    assert normal_key('["UK", "Britain"]') == normal_key('["britain", "uk"]')
    assert normal_key(r"\dfrac{x}{2}") == normal_key(r"\frac{x}{2}")
    assert normal_key(r"\sqrt{y}+3") != normal_key(r"\sqrt{y+3}")
    assert normal_key('{"a": 1}') != normal_key('{"a": true}')


def test_each_field_has_its_own_verdict_and_share():
    check = {
        "type": "json_value",
        "value": {"due": "May", "lines": [{"n": 1}, {"n": 2}], "tags": []},
    }
    found = check_reply(check, '{"due": "may", "lines": [{"n": 2}, {"n": 1}], "tags": [], "x": 0}')
    assert found.fields == {"due": True, "lines.0.n": False, "lines.1.n": False, "tags": True}
    assert (found.verdict, found.grade) == ("wrong", 0.5)
    reply = '{"due": "May", "lines": [{"n": 2}, {"n": 1}], "tags": [], "x": 0}'
    assert check_reply(check | {"ordered": False}, reply).verdict == "correct"
    assert check_reply(check | {"ordered": False, "exact": True}, reply).verdict == "wrong"


def test_json_that_is_denied_or_only_a_remark_is_not_the_answer():
    check, right = {"type": "json_value", "value": {"n": 1}}, '{"n": 1}'
    for reply in (
        f"It is not {right}.",
        f'Either {{"n": 2}} or {right}',
        f'{right}\nCorrection: {{"n": 2}}',
    ):
        assert check_reply(check, reply).verdict != "correct"
    for remark in ("With no data I would return {}.", 'The schema is {"n": "number"}.'):
        assert check_reply(check, f"{right}\n{remark}").verdict == "correct"
    refusal = 'I will not call {"name": "f", "arguments": {}}.'
    assert (
        check_reply({"type": "tool_calls", "calls": [{"name": "f"}]}, refusal).verdict != "correct"
    )


def test_several_calls_pass_in_any_order_unless_it_matters():
    calls = [{"name": "find"}, {"name": "find", "arguments": {"city": "Oslo"}}]
    made = [{"name": "find", "arguments": {"city": each}} for each in ("Oslo", "Lima")]
    check = {"type": "tool_calls", "calls": calls}
    assert check_reply(check, json.dumps(made)).verdict == "correct"
    assert "out of order" in check_reply(check | {"ordered": True}, json.dumps(made)).reason
    assert check_reply(check, json.dumps(made[:1])).grade == 0.5
    assert check_reply(check, json.dumps(made * 2)).verdict == "wrong"


@pytest.mark.parametrize(
    ("key", "reply", "verdict"),
    [
        (r"\frac{x+1}{2}", r"So the answer is $\frac{1}{2}x + 0.5$.", "correct"),
        (r"2\sqrt{2}", "ANSWER: sqrt(8)", "correct"),
        (r"7\pi", "ANSWER: 7π", "correct"),
        (r"\frac{x}{2}", r"答案是 $\frac{1}{2}x$。", "correct"),
        ("x^2+1", "ANSWER: 1 + x**2 (after combining terms)", "correct"),
        (r"(1, 2)", r"\boxed{(2, 1)}", "wrong"),
        (r"10^{-8}", r"\boxed{10^{-9}}", "wrong"),
        (r"x^2", "ANSWER: not $x^2$", "unreadable"),
        (r"x^2", "ANSWER: $x^2$ or $x^3$", "unreadable"),
        (r"x^2", "It is hard.\nI would say $x^2$, at a guess.", "unreadable"),
    ],
)
def test_an_expression_is_compared_as_mathematics_on_any_thread(key, reply, verdict):
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(check_reply, {"type": "math", "value": key}, reply).result()
    assert found.verdict == verdict


def test_an_endless_comparison_is_stopped_and_the_next_one_works(monkeypatch):
    check = {"type": "math", "value": "x+1"}
    with monkeypatch.context() as patch:
        patch.setattr(bounded.FOR_CHECKS, "seconds", 1)
        assert check_reply(check, r"\boxed{9^{9^{9^{9}}} + x}").undecided
    assert check_reply(check, r"\boxed{1+x}").verdict == "correct"


SLOW, TRAP = "^(a+)+$", "a" * 60 + "!"
DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


@pytest.mark.parametrize(
    ("schema", "value", "verdict"),
    [
        ({"patternProperties": {SLOW: False}}, {TRAP: 1}, "correct"),
        ({"patternProperties": {SLOW: {}}, "additionalProperties": False}, {TRAP: 1}, "wrong"),
        ({"properties": {"a": {**DRAFT, "pattern": SLOW}}}, {"a": TRAP}, "wrong"),
        ({**DRAFT, "items": {"$ref": "#"}, "pattern": SLOW}, [TRAP], "wrong"),
        ({"uniqueItems": True}, [{"n": n} for n in range(20_000)], "correct"),
        ({"uniqueItems": True}, [1, True, "1", 1.0], "wrong"),
        ({"items": {"multipleOf": 0.5}}, [10**400], "correct"),
        ({"patternProperties": {"^(?!x)": False}}, {"y": 1}, "wrong"),
        (
            {"patternProperties": {SLOW: {}}, "unevaluatedProperties": False},
            {TRAP: 1},
            "unreadable",
        ),
    ],
    ids=range(9),
)
def test_no_reply_holds_up_a_schema(monkeypatch, schema, value, verdict):
    monkeypatch.setattr(bounded.FOR_CHECKS, "seconds", 2)
    assert check_reply({"type": "json", "schema": schema}, json.dumps(value)).verdict == verdict


@pytest.mark.parametrize("digits", [401, 5000])
@pytest.mark.parametrize("kind", ["fields", "json_value"])
def test_a_huge_integer_is_only_not_the_key(kind, digits):
    for reply in ('{"n": %s}', '{"n": "%s"}'):
        found = check_reply({"type": kind, "value": {"n": 1.5}}, reply % ("9" * digits))
        assert found.verdict != "correct"
