"""The cases beside this file are model-written and model-labelled."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyvalidation import AnswerkeyError, check_reply
from keyvalidation.checks import parse_check
from keyvalidation.checks.lenient import Suspicion, second_look
from keyvalidation.checks.probe import fault_in
from keyvalidation.checks.reading.markers import FIELD
from keyvalidation.wording import encodable
from support.shell import read_lines

CASES = [
    case for path in sorted(Path(__file__).parent.glob("*.jsonl")) for case in read_lines(path)
]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_reply_gets_its_expected_verdict(case):
    assert check_reply(case["check"], case["reply"]).verdict == case["expected"]


@pytest.mark.parametrize(
    ("reply", "key"),
    [("27 ANSWER: 27", "27"), ("**ANSWER: 72**", "72"), (r"\text{ANSWER: } 135", "135")],
)
def test_a_dressed_marker_counts(reply, key):
    verdict = check_reply({"type": "number", "value": key}, reply)
    assert (verdict.verdict, verdict.answer) == ("correct", key)
    assert key in reply[slice(*verdict.span)]


def test_a_cut_off_abstention_earns_nothing():
    assert check_reply({"type": "abstain"}, "ANSWER: CANNOT BE").verdict == "unreadable"


def test_the_reading_does_not_depend_on_the_key():
    for case in CASES:
        if case["check"]["type"] == "number":
            other = {**case["check"], "value": "987654"}
            first, second = (check_reply(each, case["reply"]) for each in (case["check"], other))
            assert first.answer == second.answer or first.undecided, case["id"]


CHECKS = list({str(case["check"]): case["check"] for case in CASES}.values())
PIECES = [
    *"0123456789.,/-+=%$^{}[]()<>*_`\"'\\:\n ",
    *[
        "ANSWER:",
        "答案：",
        r"\boxed{",
        r"\frac",
        "<think>",
        "</think>",
        "<answer>",
        '"answer":',
        "e9",
        "999",
    ],
    *[
        " or ",
        "million",
        "万",
        "½",
        "²",
        "٣",
        "\ud83d",
        "\\ud83d",
        "\0",
        "&#9999999;",
        "May",
        "A",
        '"name":',
        '"input":',
    ],
]


@pytest.mark.parametrize("check", CHECKS, ids=[check["type"] for check in CHECKS])
def test_every_check_here_is_sound(check):
    assert fault_in(parse_check(check)) is None


@given(
    st.sampled_from(CHECKS),
    st.sampled_from(CASES),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2)),
    st.integers(0, 40),
)
def test_any_reply_gets_a_verdict_that_can_be_stored(check, case, pieces, place):
    reply = case["reply"][:place] + "".join(pieces) + case["reply"][place:]
    verdict = check_reply(check, reply)
    assert verdict.reason and (
        verdict.span is None or 0 <= verdict.span[0] <= verdict.span[1] <= len(reply)
    )
    assert f"{verdict.answer}{verdict.reason}".encode()
    assert second_look(parse_check(check), encodable(reply), True) in (None, *Suspicion)


@pytest.mark.parametrize("half", ["\ud83d", "\\ud83d"], ids=["raw", "escaped"])
@pytest.mark.parametrize(
    "check",
    [
        {"type": "regex", "pattern": "cut"},
        {"type": "text", "value": "cut ?"},
        {"type": "text", "value": "cut ?", "markers": [FIELD + "answer"]},
        {"type": "json", "schema": {"properties": {"answer": {"pattern": "cut"}}}},
        {"type": "json", "schema": {"patternProperties": {"^x": {"type": "number"}}}},
    ],
)
def test_half_of_a_surrogate_pair_in_a_reply_is_read_as_a_question_mark(check, half):
    reply = '{"answer": "cut _", "x_": 1}'
    found, plain = (check_reply(check, reply.replace("_", each)) for each in (half, "?"))
    assert (found.verdict, found.answer) == ("correct", plain.answer)


@given(
    st.decimals(-(10**9), 10**9, places=4).map(lambda number: f"{number:f}"),
    st.sampled_from(["", "%"]),
)
def test_any_number_makes_a_sound_check(number, sign):
    assert fault_in(parse_check({"type": "number", "value": number + sign})) is None


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"type": "json", "schema": {"$ref": "other.json"}}, "outside the schema"),
        ({"type": "json", "schema": {"type": "objekt"}}, "not a JSON Schema"),
        ({"type": "regex", "pattern": "(?<=a)b"}, "RE2"),
        ({"type": "keywords"}, "required or forbidden"),
        ({"type": "all", "parts": [{"type": "abstain", "weight": -1}]}, "weight"),
        ({"type": "os.system"}, "is not a type of check"),
    ],
)
def test_a_bad_check_is_explained(check, said):
    with pytest.raises(AnswerkeyError, match=said):
        check_reply(check, "x")
