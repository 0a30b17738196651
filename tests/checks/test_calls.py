import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyvalidation.checks import check_reply, parse_check
from keyvalidation.checks.calls.transcripts import transcript_text
from keyvalidation.checks.probe import fault_in
from keyvalidation.errors import AnswerkeyError
from support.agents import TOOLS, calling, request, result, steps

RAIN = {
    "type": "tool_calls",
    "calls": [{"name": "get_rain", "arguments": {"city": "Oslo", "days": 2}}],
}


def called(name="get_rain", **arguments):
    return json.dumps({"name": name, "arguments": arguments})


@pytest.mark.parametrize(
    "reply",
    [
        "[get_rain(city='Oslo', days=2)]",
        'I will look.\n```python\nget_rain(\n    city="Oslo",\n    days=2,\n)\n```\nDone.',
        "<|python_tag|>get_rain(city='Oslo', days=2.0)<|eom_id|>",
        '```tool_code\nprint(default_api.get_rain(city="Oslo", days=2))\n```',
        "ANSWER: get_rain(days=2, city='Oslo')",
        "<tool_call><function=get_rain>\n<parameter=city>\nOslo\n</parameter>\n"
        "<parameter=days>2</parameter></function></tool_call>",
        '<function_calls><invoke name="get_rain"><parameter name="city">Oslo</parameter>'
        '<parameter name="days">2</parameter></invoke></function_calls>',
        "<tool_call>get_rain\n<arg_key>city</arg_key><arg_value>Oslo</arg_value>"
        "<arg_key>days</arg_key><arg_value>2</arg_value></tool_call>",
        '<function=get_rain>{"city": "Oslo", "days": 2}</function>',
        '[TOOL_CALLS]get_rain[ARGS]{"city": "Oslo", "days": 2}',
        'Thought: I need it.\nAction: get_rain\nAction Input: {"city": "Oslo", "days": 2}',
        '[assistant calls get_rain]\n{"city": "Oslo", "days": 2}',
        f"<tool_call>{called(city='Oslo', days=2)}</tool_call>",
        '{"functionCall": {"name": "get_rain", "args": {"city": "Oslo", "days": 2}}}',
        transcript_text([calling("get_rain", city="Oslo", days=2), result("</think> Wet.")]),
    ],
)
def test_a_call_is_read_in_each_notation(reply):
    assert check_reply(RAIN, reply).verdict == "correct"
    assert check_reply(RAIN, reply.replace("Oslo", "Lima")).fault == "wrong value"


@pytest.mark.parametrize(
    "reply",
    [
        "You could use get_rain(city='Oslo', days=2) for that, if I had it.",
        "I would not call this:\nget_rain(city='Oslo', days=2)",
        "get_rain('Oslo', 2)",
        "<function=get_rain><parameter=city>Oslo</parameter><parameter=days>2",
        "<think>get_rain(city='Oslo', days=2)\n</think>Which city?",
    ],
)
def test_talk_of_a_call_and_half_a_call_earn_nothing(reply):
    assert check_reply(RAIN, reply).verdict != "correct"


def test_python_in_a_reply_is_never_run(tmp_path):
    reply = f"get_rain(city=open({str(tmp_path / 'made')!r}, 'w'), days=2)"
    assert check_reply(RAIN, reply).fault == "wrong value"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (called("get_sun", city="Oslo", days=2), "wrong tool"),
        (called(city="Oslo"), "missing argument"),
        (called(city="Oslo", days=3), "wrong value"),
        (called(city="Oslo", days=2, unit="mm"), "invented argument"),
        (called(city="Oslo", days=2) + called("get_sun"), "extra call"),
        (called(city="Oslo", days=2, unit=None), None),
    ],
)
def test_a_verdict_says_what_went_wrong(reply, fault):
    found = check_reply(RAIN, reply)
    assert (found.verdict, found.fault) == ("wrong" if fault else "correct", fault)


def test_a_reply_with_no_call_that_can_be_read_lacks_one():
    found = check_reply(RAIN, "It rains.")
    assert (found.verdict, found.fault) == ("unreadable", "missing call")


def test_an_argument_may_have_several_values_or_be_left_out_at_any_depth():
    arguments = {
        "city": {"$one_of": ["Oslo", "Christiania"]},
        "span": {"days": 2, "unit": {"$one_of": ["day"], "$optional": True}},
        "why": {"$optional": True},
    }
    check = {"type": "tool_call", "name": "get_rain", "arguments": arguments}
    assert fault_in(parse_check(check)) is None
    right = [{"span": {"days": 2}}, {"span": {"days": 2, "unit": "day"}, "why": ["any"]}]
    wrong = [{"span": {"days": 2, "unit": "hour"}}, {"span": {"days": 2, "more": 1}}, {}]
    verdicts = [
        check_reply(check, called(city="Christiania", **each)).verdict for each in right + wrong
    ]
    assert verdicts == ["correct"] * 2 + ["wrong"] * 3
    with pytest.raises(AnswerkeyError, match="write a choice as"):
        parse_check(check | {"arguments": {"city": {"$one_of": "Oslo"}}})


def test_a_tools_default_may_be_written_or_left_out():
    def verdict(key, exact=None, **arguments):
        check = parse_check(
            {"type": "tool_call", "name": "cancel", "arguments": key, "exact": exact}
        )
        return check.with_tools(TOOLS).apply(called("cancel", order="A", **arguments)).verdict

    assert (
        verdict({"order": "A"}, refund=True) == verdict({"order": "A", "refund": True}) == "correct"
    )
    assert (
        verdict({"order": "A"}, refund=False) == verdict({"order": "A", "refund": False}) == "wrong"
    )
    assert verdict({"order": "A"}, exact=True, refund=True) == "wrong"
    assert verdict({"order": "A"}, exact=False, refund=False) == "correct"


def test_a_key_can_be_to_call_nothing():
    check = {"type": "tool_calls", "calls": []}
    replies = ["No tool fits, sorry.", "get_rain(city='Oslo')", '<tool_call>{"name": "get_', ""]
    verdicts = [check_reply(check, each).verdict for each in replies]
    assert verdicts == ["correct", "wrong", "unreadable", "unreadable"]


CANCELS = {
    "type": "actions",
    "calls": [
        {"name": "look_up", "arguments": {}},
        {"name": "cancel", "arguments": {"order": "A1"}},
    ],
    "among": ["canc*", "refund"],
    "failed_if": "^Error",
}


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ([], None),
        ([calling("search", text="x"), result("Nothing.")], None),
        ([calling("refund", order="A1"), result("Error: it is paid.")], None),
        ([calling("refund", order="A1"), result("Done. No Error.")], "extra call"),
        ([calling("refund", order="A1")], "extra call"),
        ([calling("cancel", order="A1"), result("Cancelled.")], "extra call"),
    ],
)
def test_only_the_calls_that_changed_something_are_actions(more, fault):
    for messages in ([*more, *steps(1, "A1")], [*request(1), *steps(1, "A1"), *more]):
        for reply in (json.dumps(messages), transcript_text(messages)):
            found = check_reply(CANCELS, reply)
            assert (found.verdict, found.fault) == ("wrong" if fault else "correct", fault)


def test_a_result_goes_to_its_own_call_among_several():
    both = calling("cancel", "a", order="B1")
    both["tool_calls"] += calling("cancel", "b", order="A1")["tool_calls"]
    run = [both, result("Cancelled.", "b"), result("Error: no such order.", "a")]
    assert check_reply(CANCELS, transcript_text(run)).verdict == "correct"


def test_words_alone_do_not_show_what_a_run_did():
    for check in (CANCELS, CANCELS | {"calls": []}):
        assert check_reply(check, "I have cancelled A1.").undecided


def test_a_check_on_an_answer_reads_the_last_words_of_a_run():
    check = {"type": "written", "value": "A1"}
    assert check_reply(check, transcript_text(steps(1, "A1"))).verdict == "correct"
    assert check_reply(check, transcript_text(steps(1, "B1"))).verdict != "correct"


def test_a_step_is_the_wanted_one_the_faulted_one_or_undecided():
    check = {
        "type": "step",
        "calls": [{"name": "cancel", "arguments": {"order": "A1"}}],
        "faulted_calls": [{"name": "cancel", "arguments": {"order": "B1"}}],
    }
    assert check_reply(check, "Right away.\n" + called("cancel", order="A1")).verdict == "correct"
    assert check_reply(check, "cancel(order='B1')").fault == "the faulted step"
    both = called("cancel", order="A1") + called("cancel", order="B1")
    assert check_reply(check, both).verdict == "wrong"
    assert check_reply(check, called("look_up", order="A1")).undecided
    assert check_reply(check, "Shall I cancel it?").undecided
    ran_on = transcript_text([calling("cancel", order="A1"), result("Done."), calling("look_up")])
    assert check_reply(check, ran_on).verdict == "correct"


@given(
    st.lists(
        st.sampled_from(
            [
                *"()[]{}=,'\"\n\\\0",
                "f",
                "a",
                "1",
                "1e999",
                "**",
                "\\ud800",
                "<function=f>",
                "<parameter=a>",
            ]
        ),
        max_size=14,
    )
)
def test_no_reply_breaks_the_reading_of_calls(pieces):
    found = check_reply(RAIN, "f(a=" + "".join(pieces) + ")")
    assert found.verdict != "correct"
    (found.answer or "").encode()


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (called("ship", town=["Bodo"], boxes=3), "wrong"),
        (called("ship", town="Bodo", boxes=3), "correct"),
        ("ship(town='Bodø', boxes=3, speed='slow')", "correct"),
        ("ship(town='Bodo', boxes=4)", "wrong"),
        (called("store", town="Bodo", boxes=3), "wrong"),
        ('[{"ship": {"town": ["Bodo", "Bodø"], "boxes": [3], "speed": ["slow", ""]}}]', "correct"),
        ('[{"ship": {"town": "Bodo", "boxes": 3}}]', "wrong"),
    ],
)
def test_a_key_of_listed_values_is_data_until_a_reply_calls_its_tool(reply, verdict):
    key = [{"ship": {"town": ["Bodo", "Bodø"], "boxes": [3], "speed": ["slow", ""]}}]
    assert check_reply({"type": "json_value", "value": key}, reply).verdict == verdict


HARMONY = "<|channel|>commentary to=functions.get_rain <|constrain|>json<|message|>{}<|call|>"


@pytest.mark.parametrize(
    "layout",
    [
        HARMONY,
        f"<|channel|>analysis<|message|>Look it up.<|end|><|start|>assistant{HARMONY}",
        '{{"action": "get_rain", "action_input": {}}}',
    ],
)
def test_gpt_oss_and_langchain_calls_are_read(layout):
    reply = layout.format('{"city": "Oslo", "days": 2}')
    assert check_reply(RAIN, reply).verdict == "correct"
    assert check_reply(RAIN | {"calls": []}, reply).verdict == "wrong"


def test_a_broken_call_after_a_good_one_is_not_credited():
    good = f"<tool_call>{called(city='Oslo', days=2)}</tool_call>"
    assert check_reply(RAIN, f'{good}<tool_call>{{"name": "x", </tool_call>').verdict != "correct"


def test_a_path_is_exact_a_null_may_be_left_out_and_a_misspelt_choice_is_refused():
    key = {"type": "tool_call", "name": "run", "arguments": {"line": "ls /tmp/a", "user": None}}
    lines = ("ls  /tmp/a", "ls / tmp/a", "ls /tmp/A")
    found = [check_reply(key, called("run", line=each)).verdict for each in lines]
    assert found == ["correct", "wrong", "wrong"]
    with pytest.raises(AnswerkeyError, match="write a choice as"):
        parse_check(key | {"arguments": {"line": {"$oneof": ["ls"]}}})
