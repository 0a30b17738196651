"""From a file to a sampled task and two links."""

from dataclasses import replace

import pytest

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.labeling.tasks import list_tasks
from keyvalidation.people.directory import list_people
from keyvalidation.projects.proposals import FileJob, propose, task_name_for
from keyvalidation.projects.starting import NewTask, free_annotators, preview_start, start_task

LONG = "It depends on the tariff that you chose. " * 8
CALL = {"id": "c", "type": "function", "function": {"name": "find", "arguments": "{}"}}


def chat(n, *between):
    asked, said = {"role": "user", "content": f"Q{n}"}, {"role": "assistant", "content": "Done."}
    return {"messages": [asked, *between, said]}


def run(n):
    called = {"role": "assistant", "content": None, "tool_calls": [CALL]}
    return chat(n, called, {"role": "tool", "tool_call_id": "c", "content": "found"})


REVIEW, PAIRS = FileJob.REVIEW_REPLIES, FileJob.COMPARE_PAIRS
KEYS, INPUTS = FileJob.CHECK_KEYS, FileJob.LABEL_INPUTS
FILES = {
    "a chat log": (chat, REVIEW, "reply", {}),
    "an agent's runs": (run, REVIEW, "agent", {}),
    "a retrieval log": (
        lambda n: {"Question": f"Q{n}", "contexts": ["P"], "answer": "A", "ground_truth": "B"},
        *(REVIEW, "rag", {"input": "Question", "context": "contexts", "response": "answer"}),
    ),
    "long answers": (
        lambda n: {"prompt": f"Q{n}", "answer": LONG},
        *(REVIEW, "reply", {"input": "prompt", "response": "answer"}),
    ),
    "texts inside objects": (
        lambda n: {"input": {"question": f"Q{n}"}, "output": {"answer": "A", "sources": ["S"]}},
        *(REVIEW, "reply", {"input": "input.question", "response": "output.answer"}),
    ),
    "pairs": (
        lambda n: {"prompt": f"Q{n}", "response_1": "x", "response_2": "y"},
        *(PAIRS, "pair", {"input": "prompt", "a": "response_1", "b": "response_2"}),
    ),
    "worked solutions": (
        lambda n: {"question": f"Q{n}", "answer": f"{LONG}\n#### {n}"},
        *(KEYS, None, {"input": "question", "key": "answer"}),
    ),
    "options in columns": (
        lambda n: {"input": f"Q{n}", "A": "x", "B": "y", "C": "z", "key": "A"},
        *(KEYS, None, {}),
    ),
    "a bot's log with names of its own": (
        lambda n: {
            "user": "u",
            "userQuestion": f"Q{n}",
            "retrieved_docs": [LONG],
            "bot_answer": "A",
        },
        *(REVIEW, "rag"),
        {"input": "userQuestion", "context": "retrieved_docs", "response": "bot_answer"},
    ),
    "a sheet of sums": (
        lambda n: {"Problem text": f"Q{n}", "Expected result": n, "Owner's note": LONG},
        *(KEYS, None, {"input": "Problem text", "key": "Expected result"}),
    ),
    "names that are only about a field": (
        lambda n: {
            "Customer message": f"Q{n}",
            "system_prompt": LONG,
            "response_time": 3,
            "gold_passages": [LONG],
            "retrieved_docs": 4,
            "has_answer": True,
        },
        *(INPUTS, None, {"input": "Customer message"}),
    ),
    "passages that are longer than the question": (
        lambda n: {"Anfrage": f"Wo bleibt Paket {n}?", "Treffer": [LONG]},
        *(INPUTS, None, {"input": "Anfrage"}),
    ),
    "unknown names": (
        lambda n: {"nr": n, "Anfrage": f"Wo bleibt Paket {n}?", "response": ""},
        *(INPUTS, None, {"input": "Anfrage"}),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_taken_for_its_job_and_that_job_starts(ak, name):
    make, job, form, mapping = FILES[name]
    file = InputFile(ak.file("new.jsonl", [make(n) for n in range(30)]))
    found = propose(file)
    assert (found.job, found.form_for(job)) == (job, form)
    assert found.mapping_for(job) == mapping
    if job != KEYS:
        new = NewTask("t", form, people=["first", "second"])
        started = start_task(ak.project, new, ImportRequest(file, mapping))
        assert (started.sample.sampled, len(started.invitations)) == (30, 2)
        assert ak("status", "t")["next"]["stage"] == "label"


def test_a_file_that_is_sorted_by_its_category_gives_every_label(ak):
    rows = [{"text": f"Query {n}", "Ticket Type": f"kind {n // 400}"} for n in range(1200)]
    found = propose(InputFile(ak.file("log.jsonl", rows)))
    assert (found.job, found.labels) == (INPUTS, ["kind 0", "kind 1", "kind 2"])
    assert found.mapping_for(INPUTS) == {"input": "text"}
    assert found.mapping_for(KEYS) == {"input": "text", "key": "Ticket Type"}


def test_an_id_that_rows_share_is_not_taken_for_theirs(ak):
    for every, unmapped in ((1, []), (2, ["id"])):
        rows = [{"id": n // every, "input": "Q", "response": f"A{n}"} for n in range(6)]
        assert propose(InputFile(ak.file("log.jsonl", rows * 2))).unmapped == unmapped


@pytest.mark.parametrize("fault", ["a late bad row", "one name twice", "stopped"])
def test_a_start_that_fails_leaves_no_task_and_nobody(ak, fault):
    def progress(rows):
        if fault == "stopped":
            raise KeyboardInterrupt

    rows = [{"input": f"Q{n}"} for n in range(600)] + [{"input": ""}] * (fault == "a late bad row")
    new = NewTask("t", people=["first", "First" if fault == "one name twice" else "second"])
    with pytest.raises(KeyboardInterrupt if fault == "stopped" else AnswerkeyError):
        start_task(ak.project, new, ImportRequest(InputFile(ak.file("a.jsonl", rows))), progress)
    assert (list_tasks(ak.project), list_people(ak.project)) == ([], [])


def test_a_preview_keeps_nothing_and_a_second_start_spares_the_first_task(ak):
    items = ImportRequest(InputFile(ak.file("a.jsonl", [chat(n) for n in range(3)])))
    new = NewTask("t", "reply", people=["first", "second"])
    assert "Done." in preview_start(ak.project, new, items).first.parts.values()
    assert (list_tasks(ak.project), free_annotators(ak.project)) == ([], [])
    start_task(ak.project, new, items)
    with pytest.raises(AnswerkeyError, match="already a task"):
        start_task(ak.project, replace(new, people=()), items)
    assert ak("status", "t")["sampled"] == 3
    assert free_annotators(ak.project) == ["first", "second"]
    assert task_name_for("T.jsonl.gz", list_tasks(ak.project)) == "T-2"
