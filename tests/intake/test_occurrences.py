"""Each request keeps its time, and counts once however many exports or spans logged it."""

import json
import random

import pytest

from keyvalidation.intake.formats import nesting
from support.items import stored


def requests(text, days, column="timestamp", **more):
    return [
        {"input": text, "response": "Done.", column: f"2026-{day}T08:00:{n % 60:02}Z", **more}
        for n, day in enumerate(days)
    ]


def traffic(ak):
    return {item.content["input"]: item.traffic for item in stored(ak).values()}


@pytest.fixture
def rated(ak):
    ak("task", "add", "t", "--kind", "rating", "--labels", "1,2", "--annotators", 1)
    return ak


def faults_by_month(ak, *flags):
    ak("sample", "t", "--all")
    rows = ak("rows", "t")
    ak.labels(*[(row["item"], "simulated", 1 if "broken" in row["text"] else 2) for row in rows])
    periods = ak("findings", "t", *flags)["questions"][0]["answers"][0]["periods"]
    return {each["name"]: each["rate"] for each in periods}


def rising_fault(column):
    broken = requests("broken", ["01-05"] * 3 + ["06-09"] * 20, column)
    return broken + requests("fine", ["01-06"] * 27 + ["06-10"] * 10, column)


def test_a_repeated_input_counts_in_each_period_as_often_as_it_came_then(rated):
    rated("import", "t", rated.file("logs.jsonl", rising_fault("logged_at")))
    found = {name: each["value"] for name, each in faults_by_month(rated).items()}
    assert found == pytest.approx({"2026-01": 0.1, "2026-06": 2 / 3})
    listed = rated.run("findings", "t", "--rows", "label=1").out
    assert "broken" in listed and "fine" not in listed


def test_repeats_with_no_date_widen_the_periods_until_the_file_is_imported_with_its_column(rated):
    file = rated.file("logs.jsonl", rising_fault("when"))
    rated("import", "t", file)
    (rate,) = (each for each in faults_by_month(rated, "--time", "when").values() if each["value"])
    assert rate["low"] < 0.1
    assert "not every request has a date" in rated("findings", "t", "--time", "when")["notes"][-1]
    assert rated("import", "t", file, "--time", "when")["imported"] == 0
    assert len(rated("imports", "list", "t")) == 1 and traffic(rated) == {"broken": 23, "fine": 37}
    assert faults_by_month(rated)["2026-06"]["value"] == pytest.approx(2 / 3)
    rated("import", "t", file)
    assert faults_by_month(rated)["2026-06"]["value"] == pytest.approx(2 / 3)


def test_a_date_that_could_be_either_of_two_days_gives_no_period_and_that_is_said(rated):
    rated("import", "t", rated.file("logs.csv", "input,response,date\nfine,Done.,01/02/2026"))
    assert faults_by_month(rated) == {}
    assert "must start with its year" in rated("findings", "t")["notes"][-1]


def test_a_column_of_times_must_hold_times(rated):
    file = rated.file("logs.jsonl", rising_fault("when"))
    assert "wehn" in rated.refuses("import", "t", file, "--time", "wehn")
    assert "no date" in rated.refuses("import", "t", file, "--time", "response")
    assert not stored(rated)


@pytest.mark.parametrize("undone", [1, 2])
def test_overlapping_exports_count_a_request_once_and_either_can_be_undone(rated, undone):
    logs = requests("hello", [f"03-{day:02}" for day in range(1, 11)])
    logs += [logs[5]]  # two in one second
    rated("import", "t", rated.file("one.jsonl", [*logs[:7], logs[10]]))
    later = [
        {**each, "timestamp": each["timestamp"].replace("T08", " 10").replace("Z", ".000+02:00")}
        for each in logs[4:]
    ]
    assert rated("import", "t", rated.file("two.jsonl", later))["counted_before"] == 4
    assert traffic(rated) == {"hello": 11}
    rated("imports", "undo", "t", undone, "--yes")
    assert traffic(rated) == {"hello": {1: 7, 2: 8}[undone]}


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        ({"date": "2026-03-01"}, {"date": "2026-03-01"}, 1),
        ({"date": "2026-03-01", "region": "eu"}, {"date": "2026-03-01", "region": "us"}, 2),
        ({"time": "01/03/2026 10:00:05"}, {"time": "01/03/2026 10:00:05"}, 1),
        ({"ts": 1772359205}, {"ts": "2026-03-01T10:00:05Z"}, 1),
        ({"time": "2026/3/1 10:00:05"}, {"time": "2026-03-01 10:00:05"}, 1),
        ({"ts": 1772359205001}, {"ts": 1772359205002}, 2),
        ({"time": "0.53"}, {"time": "0.53"}, 2),
        ({"due_date": "2026-03-01"}, {"due_date": "2026-03-01"}, 2),
        ({}, {}, 2),
    ],
)
def test_only_a_time_of_logging_makes_two_records_one_request(rated, one, other, count):
    for name, fields in (("one", one), ("two", other)):
        lines = [{"input": text, "response": "Done.", **fields} for text in ("hello", name)]
        rated("import", "t", rated.file(f"{name}.jsonl", lines))
    assert traffic(rated)["hello"] == count


def chat(question):
    return [{"role": "user", "content": question}]


def observation(span, parent, question, answer, trace):
    kind = "GENERATION" if question else "SPAN"
    own = {"id": span, "traceId": trace, "parentObservationId": parent, "type": kind}
    return {**own, "input": question and chat(question), "output": answer}


def otel_span(span, parent, question, answer, trace):
    texts = {"gen_ai.input.messages": chat(question)} if question else {"http.method": "POST"}
    texts |= (
        {"gen_ai.output.messages": [{"role": "assistant", "content": answer}]} if answer else {}
    )
    attributes = [
        {"key": name, "value": {"stringValue": json.dumps(each)}} for name, each in texts.items()
    ]
    own = {"spanId": span, "parentSpanId": parent, "traceId": trace, "attributes": attributes}
    own["startTimeUnixNano"] = "1772359205000000000"
    return {"resourceSpans": [{"scopeSpans": [{"spans": [own]}]}]}


def trace_of(number):
    """One call in three spans, with a plain span between them. A tool under it makes another call."""
    question, answer = f"Where is order {number}?", f"In depot {number}."
    spans = [
        ("agent", None, question, answer),
        ("step", "agent", None, None),
        ("framework", "step", question, answer),
        ("client", "framework", question, answer),
        ("tool", "framework", f"Find depot {number}", "North."),
    ]
    return [
        (f"{span}{number}", parent and f"{parent}{number}", *said, f"trace{number}")
        for span, parent, *said in spans
    ]


@pytest.mark.parametrize("record", [observation, otel_span])
@pytest.mark.parametrize("order", ["outer first", "inner first", "shuffled", "far apart"])
def test_a_call_that_nested_spans_logged_is_one_item(rated, record, order, monkeypatch):
    spans = [span for number in range(20) for span in trace_of(number)]
    if order == "inner first":
        spans.reverse()
    if order == "shuffled":
        random.Random(1).shuffle(spans)
    if order == "far apart":
        monkeypatch.setattr(nesting, "_WAITING", 3)
        spans.sort(key=lambda each: (bool(each[2]), each[0].startswith("client"), each[0]))
    found = rated("import", "t", rated.file("spans.jsonl", [record(*each) for each in spans]))
    assert (found["imported"], found["nested"]) == (40, 40)
    assert rated("sample", "t", "--all")["groups"] == 20
