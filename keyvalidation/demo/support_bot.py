"""The logs of a simulated support bot: long replies from retrieved articles, some with a fault."""

import json
from datetime import date, timedelta
from functools import cache
from typing import Any

from keyvalidation.demo.logs import LoggedCase, filled, order_of, read_data

# The logged bot's faults, in turn. Eleven is prime, so each topic meets each of them.
_FAULTS = ("", "invented", "", "misread", "", "", "invented", "", "incomplete", "misread", "")
_OPENINGS = (
    "Thanks for getting in touch about order $order. Here are the answers to both questions.",
    "Happy to help with order $order.",
    "Thank you for your message about the $item. Let me take your questions in turn.",
)
_CLOSING = "If anything is unclear, reply here and quote $order, and we will pick it up from there."
_FIRST_DAY = date(2025, 3, 3)


@cache
def _help_centre() -> dict[str, Any]:
    return read_data("help-centre.toml")


def _topics_of(number: int) -> list[dict[str, Any]]:
    """Return the two topics that a customer asks about."""
    count = len(topics := _help_centre()["topics"])
    step = 1 + number // count
    return [topics[(number + offset) % count] for offset in (0, step)]


def question(number: int) -> str:
    first, second = _topics_of(number)
    turn = number // len(_help_centre()["topics"])
    asks = (first["asks"][turn % 3], second["asks"][(turn + number) % 3])
    return filled("About order $order ($item). {} Also: {}".format(*asks), number)


def logged_case(number: int) -> LoggedCase:
    return case(number, _FAULTS[number % len(_FAULTS)])


def case(number: int, fault: str, opening: int = 0) -> LoggedCase:
    """`fault` is invented, misread, incomplete, or empty for a sound reply."""
    first, second = _topics_of(number)
    start, closing = _OPENINGS[(number + opening) % len(_OPENINGS)], filled(_CLOSING, number)
    sound = filled("\n\n".join([start, first["answer"], second["answer"], closing]), number)
    answers, reasons, reply = {"correct": "yes", "grounded": "yes"}, {}, sound
    if fault == "invented":
        answer = filled(first["answer"], number)
        joint = "\n\n" if answer.splitlines()[-1][0] in "-2" else " "  # after a list
        reply = sound.replace(answer, answer + joint + (words := first["invented"]))
        reasons["grounded"] = f"No article says this: {words}"
    elif fault == "misread":
        right, words = first["misread"]
        reply = sound.replace(right, words, 1)
        reasons = dict.fromkeys(answers, f"It says “{words}”, and the article says “{right}”.")
        answers["problem"] = json.dumps(["misread the context"])
    elif fault == "incomplete":
        reply = sound.replace(filled(second["answer"], number) + "\n\n", "")
        reasons["correct"] = "It leaves the second question unanswered."
        answers["problem"] = json.dumps(["incomplete"])
    answers |= dict.fromkeys(reasons, "no")
    if "grounded" in reasons:
        at = reply.index(words, len(filled(start, number)))
        answers["where"] = json.dumps([{"start": at, "end": at + len(words)}])
    if "correct" in reasons:
        answers["reference"] = sound
    articles = (first, second, _help_centre()["always_retrieved"])
    row = {
        "id": f"chat-{order_of(number)}",
        "input": question(number),
        "context": [{"title": each["title"], "text": each["article"]} for each in articles],
        "response": reply,
        "time": (_FIRST_DAY + timedelta(days=number // 2)).isoformat(),
    }
    return LoggedCase(row, reply, answers, reasons, is_subtle=fault == "invented")


def successors_replies(number: int) -> list[LoggedCase]:
    """Return the reply that a new bot means to give, and then its slips."""
    return [case(number, fault, opening=1) for fault in ("", "invented", "misread")]


def bot_entry(number: int) -> dict[str, Any]:
    answer, *slips = (each.ending for each in successors_replies(number))
    return {"when": [question(number)], "answer": answer, "slips": slips}
