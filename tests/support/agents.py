"""Invented runs of a shop's agent. The agent, its customers and its reviewers are simulated."""

import json

from support.model_server import Raw, reply

GOODS = "lamp kettle mirror rug clock vase stool basket candle pillow towel ladder".split()
POLICY = "You serve the customers of a shop. Look an order up before you change it. " * 12
WISHES = (
    "Please cancel order A{n}, since the {good} came late.",
    "I no longer need a {good}. Can you stop A{n} for me?",
    "My sister already bought that {good}, so call off A{n}.",
)


def tool(name, **properties):
    schema = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


TOOLS = [
    tool("look_up", order={"type": "string"}),
    tool("cancel", order={"type": "string"}, refund={"type": "boolean", "default": True}),
]


def calling(name, call_id="c1", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": call_id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def result(text, call_id="c1"):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def request(n):
    wish = WISHES[n % 3].format(n=n, good=GOODS[n % len(GOODS)])
    return [{"role": "system", "content": POLICY}, {"role": "user", "content": wish}]


def steps(n, cancels):
    """Turn 3 looks the order up, turn 5 cancels one, turn 7 reports, and turn 8 is the customer's."""
    order = {"order": f"A{n}", "good": GOODS[n % len(GOODS)], "history": ["packed"] * 80}
    return [
        calling("look_up", order=f"A{n}"),
        result(json.dumps(order)),
        calling("cancel", order=cancels),
        result("Cancelled."),
        {"role": "assistant", "content": f"I have cancelled order {cancels}."},
        {"role": "user", "content": "Thank you."},
    ]


def is_good(n):
    return n % 2 == 0


def run(n, **fields):
    """Each odd run cancels the wrong order."""
    messages = [*request(n), *steps(n, f"A{n}" if is_good(n) else f"B{n}")]
    return {"id": f"run{n}", "messages": messages, "tools": TOOLS, **fields}


def mark(turn, instead=None):
    return json.dumps([{"in": f"turn {turn}", **({"instead": instead} if instead else {})}])


def review(ak, marks, good=(), people=("ann", "bob"), name="t"):
    """`marks` has, by a run's number, the mark of everyone or a list with each person's."""
    rows = [("item", "annotator", "question", "label")]
    for place, person in enumerate(people):
        rows += [(f"run{n}", person, "succeeded", "yes") for n in good]
        for n, own in marks.items():
            answers = {"succeeded": "no", "problem": '["wrong arguments"]'}
            answers["step"] = own if isinstance(own, str) else own[place]
            rows += [(f"run{n}", person, *each) for each in answers.items()]
    return ak("labels", "import", name, ak.file("review.csv", rows), "--source", "simulated")


def reviewed(ak, count=8, form="agent", **fields):
    """A task whose wrong runs have been marked and corrected."""
    ak("task", "add", "t", "--form", form)
    ak.add([run(n, **fields) for n in range(count)])
    marks = {n: mark(5, f'cancel {{"order": "A{n}"}}') for n in range(count) if not is_good(n)}
    review(ak, marks, list(filter(is_good, range(count))))


def freeze(ak, name, *flags):
    waivers = [part for gate in ("vote", "strata", "agreement") for part in ("--waive", gate)]
    made = ak("freeze", name, *waivers, "--reason", "a test", *(flags or ("--heldout", 0)))
    return ak.root / "datasets" / name / f"v{made['version']}"


def native_call(call, name, **arguments):
    """A provider's reply that calls a tool."""
    body = reply(call, None).body
    if call.anthropic:
        use = {"type": "tool_use", "id": "toolu_1", "name": name, "input": arguments}
        return Raw(200, body | {"content": [use], "stop_reason": "tool_use"})
    body["choices"][0] |= {"message": calling(name, **arguments), "finish_reason": "tool_calls"}
    return Raw(200, body)


def order_in(messages):
    wish = next(each["content"] for each in messages if each["role"] == "user")
    return int("".join(filter(str.isdigit, json.dumps(wish))))
