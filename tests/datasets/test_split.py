"""What rows share never stands on both sides of the split, in one task or in two."""

import random
import textwrap
from collections import defaultdict

import pytest

from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import find_rows
from support.items import sampled
from support.shell import read_lines, sums

WORDS = (
    "amber birch cedar delta ember fjord grove heath islet jetty knoll larch marsh north".split()
)


def prose(seed, words=60):
    return " ".join(random.Random(seed).choices(WORDS, k=words)) + "."


def question(number):
    return f"What is {number} + {number}?"


def chat(*texts, system=None):
    turns = [
        {"role": ("user", "assistant")[n % 2], "content": each} for n, each in enumerate(texts)
    ]
    return [{"role": "system", "content": system}] * bool(system) + turns


def turns_up_to(number):
    later = [each for n in range(number % 10) for each in ("Go on.", question(n))]
    return chat(f"Please look at booking {number // 10} with me", *later)


SHARING = {
    "a context": lambda n: {"context": prose(n // 10)},
    "a paragraph of the context": lambda n: {"context": f"{prose(n // 10)}\n{prose(100 + n, 200)}"},
    "a retrieved passage": lambda n: {"context": [prose(100 + n, 200), prose(n // 10, 15)]},
    "a passage with a score": lambda n: {
        "context": [
            {"text": prose(seed, size), "score": n}
            for seed, size in ((n // 10, 15), (100 + n, 200))
        ]
    },
    "a window of a chat": lambda n: {
        "input": chat(
            *[prose(1000 * (n // 10) + at, 8) for at in range(2 * (n % 10), 2 * (n % 10) + 5)]
        )
    },
    "a passage in the input": lambda n: {"input": f"{prose(n // 10)}\n\n{question(n)}"},
    "a conversation's id": lambda n: {"Conversation ID": f"c{n // 10}"},
    "a thread in the metadata": lambda n: {"metadata": {"thread_id": n // 10}},
    "a trace": lambda n: {"traceId": f"t{n // 10}"},
    "a document": lambda n: {"doc_id": n // 10},
    "a conversation's opening": lambda n: {"input": turns_up_to(n)},
}


def rows_with(more, count=60):
    return [{**row, **more(n)} for n, row in enumerate(sums(count))]


def sides(folder):
    return {
        row["id"]: side
        for side in ("dev", "heldout")
        for row in read_lines(folder / f"{side}.jsonl")
    }


def require_tens_stay_together(ak, folder):
    found = defaultdict(set)
    for name, side in sides(folder).items():
        found[int(name[1:]) // 10].add(side)
    assert sorted(map(sorted, found.values())) == [["dev"]] * 5 + [["heldout"]]
    assert len({row.group for row in sampled(ak).values()}) == 6


@pytest.mark.parametrize("shared", SHARING)
def test_rows_that_share_something_are_one_group_on_one_side(ak, shared):
    require_tens_stay_together(ak, ak.frozen(rows_with(SHARING[shared])))


def test_a_named_column_groups_even_after_the_draw_and_none_turns_that_off(ak):
    ak.task(rows_with(lambda n: {"customer": n // 10, "doc_id": n // 2}), "--annotators", 0)
    file = ak.folder / "items.jsonl"
    assert "custmer" in ak.refuses("import", "t", file, "--group", "custmer")
    ak("import", "t", file, "--group", "none")
    assert len({row.group for row in sampled(ak).values()}) == 60
    assert "form 6 groups" in ak.run("import", "t", file, "--group", "Customer").out
    require_tens_stay_together(ak, ak.freeze())


@pytest.mark.parametrize(
    ("shared", "said"),
    [
        (lambda n: {"context": prose(0)}, "60 rows share a context"),
        (lambda n: {"session_id": "one"}, "60 rows share a conversation"),
        (lambda n: {"context": f"{prose(n, 99)}\n{prose(n + 1, 99)}"}, "60 rows share a paragraph"),
    ],
)
def test_what_would_leave_too_few_groups_is_not_grouped_and_that_is_said(ak, shared, said):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    ak("import", "t", ak.file("items.jsonl", rows_with(shared)))
    drawn = ak("sample", "t", "--all")
    assert drawn["groups"] == 60 and [said in each for each in drawn["notes"]] == [True]
    assert list(sides(ak.freeze()).values()).count("heldout") == 12
    assert not ak("contamination", "t")["findings"][0]["flagged"]


def test_one_policy_for_many_rows_leaves_the_other_passages_grouped(ak):
    ak.task(rows_with(lambda n: {"context": prose(min(n // 5, 4))}))
    assert len({row.group for row in sampled(ak).values()}) == 4 + 40


def test_a_large_task_beside_it_does_not_let_one_policy_join_a_small_one(ak):
    ak.frozen(sums(400, 1000), "--heldout", 0.9)
    ak.task(rows_with(lambda n: {"context": prose(0)}), "--annotators", 0, name="u")
    assert ak("sample", "u", "--all")["groups"] == 60


def test_a_wrapped_passage_in_a_system_prompt_makes_a_group(ak):
    passages = [textwrap.fill(prose(n, 45)) for n in range(12)]
    ak.task(rows_with(lambda n: {"input": chat(question(n), system=passages[n % 12])}, 204))
    assert len({row.group for row in sampled(ak).values()}) == 12


def test_a_few_system_prompts_and_a_missing_id_make_no_groups(ak):
    more = {"session_id": "unknown"}
    ak.task(rows_with(lambda n: {"input": chat(question(n), system=prose(n % 6, 40)), **more}, 120))
    assert len({row.group for row in sampled(ak).values()}) == 120
    (said,) = ak("sample", "t", "--all")["notes"]
    assert said.startswith("120 rows share a long paragraph")


def test_what_the_search_finds_in_either_direction_is_one_group(ak):
    texts = [prose(n, 5) for n in range(30)]
    texts += [f"{prose(100 + n, 30)} {each} {prose(200 + n, 30)}" for n, each in enumerate(texts)]
    ak.frozen(rows_with(lambda n: {"input": texts[n]}), "--heldout", 0.5)
    rows = sampled(ak)
    assert all(rows[f"q{n}"].group == rows[f"q{n + 30}"].group for n in range(30))
    (found,) = ak("contamination", "t")["findings"]
    assert found["rows"] == 30 and not found["flagged"]


def test_the_held_out_share_is_that_of_the_last_freeze(ak):
    ak.frozen(sums(50), "--heldout", 0.3)
    ak.add(sums(50, 50))
    assert list(sides(ak.freeze()).values()).count("heldout") == 30


def in_capitals(rows):
    return [{**row, "id": f"copy-{row['id']}", "input": row["input"].upper()} for row in rows]


def freeze_second(ak, *flags):
    ak("freeze", "u", "--waive", "vote", "--waive", "strata", "--reason", "a test", *flags)
    return sides(ak.root / "datasets/u/v1")


@pytest.mark.parametrize("task", ["t", "u"])
@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_copy_of_a_held_out_row_is_shown_in_no_task(ak, task, is_sampled):
    first = sides(ak.frozen(sums(20)))
    ak("task", "add", "u", "--kind", "answer", "--annotators", 0)
    ak("import", task, ak.file("copies.jsonl", in_capitals(sums(20))))
    if is_sampled:
        ak("sample", task, "--all")
    shown = {each.item for each in find_rows(ak.project, task, RowFilter()).rows}
    assert {each for each in shown if "copy" in each} == {
        f"copy-{name}" for name, side in first.items() if side == "dev"
    }


def test_text_keeps_its_side_in_a_second_task(ak):
    ak.task(in_capitals(sums(40)), "--annotators", 0, name="u")
    first = sides(ak.frozen(sums(20)))
    second = freeze_second(ak, "--seed", 5)
    assert {name: second[f"copy-{name}"] for name in first} == first
    assert list(second.values()).count("heldout") == 8


@pytest.mark.parametrize(
    "changed",
    [
        lambda text: text.replace("cedar", "cedra", 1),
        lambda text: f"{text} It is urgent, since I leave on Monday.",
        lambda text: chat(text, system="You are the assistant of a bank."),
    ],
)
def test_a_changed_copy_of_a_held_out_row_is_held_out_in_a_second_task(ak, changed):
    rows = rows_with(lambda n: {"input": f"cedar {prose(n, 15)}"}, 20)
    first = sides(ak.frozen(rows))
    ak.task([{**row, "input": changed(row["input"])} for row in rows], "--annotators", 0, name="u")
    shown = {each["item"] for each in ak("rows", "u")}
    assert shown == {name for name, side in first.items() if side == "dev"}
    assert freeze_second(ak, "--seed", 5) == first


def test_a_group_that_another_task_split_leaves_out_what_is_held_out_there(ak):
    first = sides(ak.frozen(sums(60)))
    ak.task(rows_with(SHARING["a document"]), "--annotators", 0, name="u")
    assert freeze_second(ak) == {name: side for name, side in first.items() if side == "dev"}


def test_new_rows_of_a_document_that_is_on_both_sides_already_are_dev_rows(ak):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    rows = rows_with(lambda n: {"file": n % 6}, 72)
    ak.add(rows[:60])
    first = sides(ak.freeze("--heldout", 0.5))
    ak("import", "t", ak.file("more.jsonl", rows[60:]), "--group", "file")
    ak("sample", "t", "--all")
    assert sides(ak.freeze()) == first | {row["id"]: "dev" for row in rows[60:]}


def test_redacting_a_held_out_row_keeps_its_copies_held_out(ak):
    rows = rows_with(lambda n: {"input": f"Write to user{n}@example.org about {n} + {n}"}, 20)
    first = sides(ak.frozen(rows))
    ak.task(rows, "--annotators", 0, name="u")
    ak("import", "t", ak.file("copies.jsonl", [{**row, "id": f"{row['id']}+"} for row in rows]))
    ak("redact", "t", "email")
    dev = {name for name, side in first.items() if side == "dev"}
    for task in "tu":
        assert {
            each.item.rstrip("+") for each in find_rows(ak.project, task, RowFilter()).rows
        } == dev
