"""Simulated bots, reviewers and judges of long replies, on a form with criteria.

A reply's faults are sentences in it, so that each of them can tell what is true from the text alone.
"""

import json
import random
import re
from dataclasses import dataclass, field

from keyvalidation.hashing import stable_hash
from support.forms import form_task, give

INVENTED, LATE = "Postage is free.", "That was last year's policy."
ONE_CRITERION = """
guideline = "A reply is grounded if the context supports every claim in it."

[[questions]]
name = "grounded"
ask = "Does the context support all that it says?"
kind = "label"
labels = ["yes", "no"]
pass = ["yes"]
"""
_SYLLABLES = "ba ce di fo gu ha ke li mo nu pa re si to vu wa".split()


def _words(seed, count):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices(_SYLLABLES, k=3)) for _ in range(count))


def reply_to(number, is_invented=False, is_late=False, bot="logged"):
    faults = [*[INVENTED] * is_invented, *[LATE] * is_late]
    paragraphs = [f"{_words(f'{bot} {number} {at}', 45).capitalize()}." for at in range(3)]
    return "\n\n".join([f"Order {number} can be returned.", *paragraphs, *faults])


def logs(count=60, start=0, is_invented=lambda n: n % 3 == 0, **fields):
    return [
        {
            "id": f"r{n}",
            "input": f"Can I return order {n}, the {_words(n, 6)}?",
            "context": f"Policy on order {n}: {_words(f'policy {n}', 120)}.",
            "response": reply_to(n, is_invented(n), is_late=n % 5 == 0),
            **fields,
        }
        for n in range(start, start + count)
    ]


def truth(reply):
    """What a careful reviewer answers on the starting form's two criteria."""
    return {
        "correct": "no" if LATE in reply else "yes",
        "grounded": "no" if INVENTED in reply else "yes",
    }


def review(ak, rows, questions=("grounded",), name="t"):
    cards = [(row["id"], {at: truth(row["response"])[at] for at in questions}) for row in rows]
    give(ak, *[(item, who, given) for item, given in cards for who in "xy"], name=name)


def reviewed_task(ak, count=60, form=ONE_CRITERION):
    form_task(ak, form, rows := logs(count))
    review(ak, rows, ("grounded",) if form == ONE_CRITERION else ("correct", "grounded"))
    return rows


def judged_text(prompt, title="response"):
    """The text that a judge is asked about, and not an example's."""
    return re.search(rf"<{title}-(\w{{12}})>\n(.*?)\n</{title}-\1>", prompt, re.DOTALL)[2]


@dataclass
class Cast:
    """The `answer` of a `ModelServer`. A judge is right as often as `accuracy` says, by default always.

    Any model is a bot when it is not asked for a verdict, and invents where `invents` says.
    """

    accuracy: dict = field(default_factory=dict)
    invents: dict = field(default_factory=dict)

    def __call__(self, call):
        if "impartial judge" not in call.prompt:
            number = int(re.search(r"order (\d+)", call.prompt)[1])
            invents = self.invents.get(call.model, lambda n: n % 10 == 0)
            return reply_to(number, invents(number), bot=call.model)
        reply = judged_text(call.prompt)
        said = truth(reply)["correct" if "Is the reply right?" in call.prompt else "grounded"]
        if stable_hash(call.model, reply) % 1000 >= 1000 * self.accuracy.get(call.model, 1):
            said = {"yes": "no", "no": "yes"}[said]
        return json.dumps({"reason": f"A simulated judge finds {said}.", "verdict": said})


def cast(ak, server, *others, **settings):
    """Serve three voters, `one`, `two` and `three`, and any other models."""
    server.answer = Cast(**settings)
    ak.models(server.url, "one", "two", "three", *others)
    return server.answer


def frozen_set(ak, server, *others, count=60, form=ONE_CRITERION, flags=(), **settings):
    """A reviewed task, voted on and frozen. Return its folder."""
    cast(ak, server, *others, **settings)
    reviewed_task(ak, count, form)
    ak("vote", "t", "--models", "one,two,three")
    ak("resolve", "t", "--contested", "keep", "--reason", "a test")
    return ak.root / "datasets" / "t" / f"v{ak('freeze', 't', *flags)['version']}"
