"""An invented shop's bot, and what simulated reviewers say of its replies on a form with a key."""

import json
from pathlib import Path

GOODS = (
    "lamps kettles routers speakers heaters cameras printers doorbells blenders scales clocks radios "
    "toasters mirrors ladders pillows carpets helmets kayaks tents stoves drills pianos wallets "
    "bicycles curtains candles guitars skates vases"
).split()
INVENTED = "Postage is free."


def is_wrong(number):
    return number % 3 == 0


def reference(number):
    return f"{GOODS[number].title()} can be returned within {10 + number} days."


def replies(count=30):
    return [
        {
            "id": f"r{n}",
            "input": f"Can I return {GOODS[n]}?",
            "context": f"Policy {n}: {GOODS[n]} may come back for {10 + n} days.",
            "response": f"好的😀 {reference(n)}" + (f" {INVENTED}" if is_wrong(n) else ""),
            "stratum": "web" if n < 20 else "phone",
            "timestamp": f"2026-03-0{1 + n % 2}T10:00:00Z",
        }
        for n in range(count)
    ]


def answers(number):
    if not is_wrong(number):
        return {"correct": "yes", "grounded": "yes"}
    start = replies()[number]["response"].index(INVENTED)
    return {
        "correct": "no",
        "grounded": "no",
        "where": json.dumps([{"start": start, "end": start + len(INVENTED)}]),
        "problem": "invented a fact",
        "reference": reference(number),
    }


KEYED_FORM = Path(__file__).with_name("keyed_form.toml").read_text("utf-8")


def form_task(ak, form=KEYED_FORM, rows=None, *flags, name="t"):
    """`form` is a starting form's name, or TOML."""
    ak("task", "add", name, "--form", ak.file("form.toml", form) if "[" in form else form, *flags)
    ak.add(replies() if rows is None else rows, name)


def give(ak, *cards, name="t"):
    """Each card is an item, an annotator and their answers."""
    lines = [
        (item, who, question, label)
        for item, who, given in cards
        for question, label in given.items()
    ]
    table = ak.file("answers.csv", [("item", "annotator", "question", "label"), *lines])
    return ak("labels", "import", name, table, "--source", "simulated")


def reviewed(ak, count=30):
    form_task(ak, rows=replies(count))
    give(ak, *[(f"r{n}", who, answers(n)) for n in range(count) for who in "xy"])
