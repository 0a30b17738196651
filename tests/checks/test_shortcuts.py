"""The scorer's shortcuts give what the full reading gives."""

from hypothesis import given
from hypothesis import strategies as st

from keyvalidation.checks import parse_check
from keyvalidation.checks.numbers.quantities import may_open_a_quantity, quantity_at
from keyvalidation.checks.numbers.tokens import Tokens
from keyvalidation.checks.short_answers import AnswerCheck

NUMBERS = "0 -0 7 -7 007 70 7000 7,000 7.000 7.0 0.5 -0.5 0.50 0.05 7.25 .5 7% 1e3".split()
QUESTIONS = ["", "How many, in thousands?", "Wie viele Äpfel sind es?", "What was the fall?"]
WORKING = ["", "So 3 + 4 = 7.\n", "ANSWER: 8\n", "\\boxed{7}\n", "*It fell (by 7)*\n\n", "Long "]
MARKERS = [(), ("A:",), ("Long answer:", "A:"), ("7",), ("$.answer", "A:"), ("A: 7",)]


@given(
    st.sampled_from(NUMBERS),
    st.sampled_from([None, "0.5"]),
    st.sampled_from(QUESTIONS),
    st.sampled_from(MARKERS),
    st.sampled_from(WORKING),
    st.sampled_from(["", "\n", "\n\n", " \n", "\r\n", "."]),
)
def test_a_plain_last_line_gets_the_full_readings_verdict(
    key, tolerance, question, markers, working, end
):
    fields = {"value": key, "tolerance": tolerance, "question": question, "markers": markers}
    check = parse_check({"type": "number", **fields})
    for marker in ("ANSWER:", "Answer:", "A:", "Long answer:"):
        for number in NUMBERS:
            reply = f"{working}{marker} {number}{end}"
            assert check._on_last_answer(reply) == AnswerCheck._on_last_answer(check, reply)


def test_no_quantity_starts_at_a_token_that_is_passed_over():
    text = "a half, minus twenty-one, + $5, usd 3, 负 三, 百分之 五, a dozen, negative nine, -4 the cat"
    tokens = Tokens(text)
    starts = [at for at in range(len(tokens)) if quantity_at(tokens, at)]
    assert len(starts) > 15 and all(may_open_a_quantity(tokens[at]) for at in starts)
    assert not may_open_a_quantity(tokens[len(tokens) - 1])
