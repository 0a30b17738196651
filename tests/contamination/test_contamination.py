import gzip
import json
import random
import re
from random import Random

import pytest

from keyvalidation import check_reply, load_dataset
from keyvalidation.contamination import search
from keyvalidation.contamination.variants import CERTAIN
from keyvalidation.content.types import question_text
from keyvalidation.grounding.rows import Recipe, generate
from support.model_server import error
from support.shell import read_lines
from support.solver import ABSTAIN, solve

TEXTS = {
    "copied": "A baker’s oven holds 1,250 rolls. "
    "How many rolls can she bake in 3 loads, if she fills it each time?",
    "reworded": "A ferry leaves the harbour every 40 minutes and carries 85 passengers on each crossing. "
    "How many passengers can it carry between dawn and noon, which are 6 hours apart?",
    "chinese": "一艘渡轮每四十分钟从港口出发，每次载客八十五人，六小时能运多少人？",
    "absent": "A ferry leaves the harbour every 25 minutes, "
    "and its engine burns 12 litres of fuel on a crossing. What does a day cost?",
    "short": "Why?",
}


def overlap(report, subject):
    (found,) = [each for each in report["findings"] if each["subject"] == subject]
    return found


@pytest.fixture
def texts(ak):
    ak.frozen(
        [{"id": name, "input": text, "key": "1"} for name, text in TEXTS.items()], "--heldout", 0
    )


def test_rows_are_found_whatever_their_dress_with_their_passages(ak, texts):
    copy = "A BAKERS  oven\nholds 1250 rolls - how many rolls can she bake in 3 loads "
    copy += "if she fills it each time"
    reworded = (
        TEXTS["reworded"]
        .replace("leaves", "departs")
        .replace("each", "every")
        .replace("dawn", "sunrise")
    )
    (ak.folder / "corpus").mkdir()
    ak.file("corpus/web.txt", f"Intro.\n\nThen: {copy}!! More.\n{reworded}".encode("utf-16"))
    ak.file(
        "corpus/tuning.jsonl.gz",
        gzip.compress(json.dumps({"text": TEXTS["chinese"].replace("，", " ")}).encode()),
    )
    ak.file("corpus/picture.png", b"\x89PNG\0\0")
    found = overlap(
        ak("contamination", "t", "--corpus", ak.folder / "corpus", "--fail-if-flagged", code=1),
        "corpus",
    )
    flags = {each["id"]: each for each in found["flags"]}
    assert {name: each["why"].split()[0] for name, each in flags.items()} == {
        "copied": "exact",
        "reworded": "near",
        "chinese": "exact",
    }
    assert flags["copied"]["passage"] == copy and flags["copied"]["why"].endswith("web.txt, line 3")
    assert "1 row is too short" in found["sentence"] and "picture.png" in found["sentence"]
    assert ak("contamination", "t", "--leave-out")["left_out"] == 3
    assert {row["id"] for row in read_lines(ak.freeze() / "dev.jsonl")} == {"absent", "short"}
    assert "cannot be read" in ak.refuses("contamination", "t", "--corpus", ak.folder / "nothing")


def test_another_problem_on_the_same_story_is_listed_but_not_flagged(ak, texts):
    story = TEXTS["reworded"].partition("How many")[0].replace("40", "15")
    corpus = ak.file(
        "corpus.txt",
        f"{story} How many passengers can it carry between dawn and noon, which are 7 hours apart?",
    )
    found = overlap(ak("contamination", "t", "--corpus", corpus, "--fail-if-flagged"), "corpus.txt")
    assert (found["flags"], [each["id"] for each in found["leads"]]) == ([], ["reworded"])


def test_a_text_is_found_at_every_offset_and_across_every_seam(monkeypatch):
    monkeypatch.setattr(search, "_CHUNK", 600)
    text = TEXTS["copied"]
    for offset in range(0, 1500, 7):
        stream = "x" * offset + f" {text} " + "y " * 300
        finder = search.Search([search.squeezed(text)])
        list(finder.scan("s", (stream[at : at + 50] for at in range(0, len(stream), 50))))
        assert finder.found[0].passage == text.removesuffix("?")


def test_rows_from_one_template_are_no_false_alarm_and_held_out_ones_stay_hidden(ak):
    folder = ak.frozen(list(generate(Recipe(seed=1), 240)))
    hidden = read_lines(folder / "heldout.jsonl")[0]
    corpus = ak.file("tuning.jsonl", [*generate(Recipe(seed=2), 600), hidden["item"]])
    report = ak("contamination", "t", "--corpus", corpus)
    assert (report["flagged"], report["flagged_heldout"]) == ([], 1)
    assert hidden["id"] not in str(report) and hidden["item"]["context"][:60] not in str(report)


def test_a_dev_row_that_is_a_reworded_held_out_one_is_found(ak, monkeypatch):
    monkeypatch.setattr("keyvalidation.intake.groups.MAX_ROWS", 1)  # or the two are one group
    both = [TEXTS["reworded"], TEXTS["reworded"].replace("carries", "takes")]
    ak.frozen([{"input": text, "key": "1"} for text in both], "--heldout", 0.5)
    (flag,) = overlap(ak("contamination", "t"), "dev against held-out")["flags"]
    assert "a held-out row" in flag["why"] and flag["passage"] is None


def solved(prompt):
    text = re.search(
        r"(?s)(?:# Context|=== CONTEXT ===|# Input)\n(.*)\n\n(?:# Task|=== TASK)", prompt
    )[1]
    context, question = re.sub(r"# Input\n|=== INPUT ===\n", "", text).rsplit("\n\n", 1)
    answer = solve(context, question)
    return f"ANSWER: {answer}"


def test_a_second_corpus_of_the_same_name_stands_beside_the_first(ak, texts):
    for folder, text in (("a", TEXTS["copied"]), ("b", "Nothing of interest."), ("b", "Nor here.")):
        (ak.folder / folder).mkdir(exist_ok=True)
        report = ak("contamination", "t", "--corpus", ak.file(f"{folder}/train.txt", text))
    assert [(each["subject"], each["flagged"]) for each in report["findings"]] == [
        ("train.txt", True),
        ("train.txt (2)", False),
    ]


def test_a_model_that_answered_nothing_was_not_tested(ak, server):
    ak.frozen(list(generate(Recipe(seed=3), 6)), "--heldout", 0)
    server.answer = lambda call: error(500)
    ak.models(server.url, "m", extra="retries = 0")
    printed = ak.run("contamination", "t", "--model", "m").out
    assert "not tested" in printed and "no sign" not in printed


def test_a_memoriser_is_flagged_by_both_tests_and_a_solver_by_neither(ak, server):
    rows = list(load_dataset(ak.frozen(list(generate(Recipe(seed=3), 36)), "--heldout", 0)).rows())
    texts = {question_text(row.item): row for row in rows}
    fresh = [question_text(row) for row in generate(Recipe(seed=4), 36)]

    def answer(call):
        given = call.prompt.partition("\n\n")[2]
        if call.model == "writer":  # it spoils every fourth row or so
            return (
                "Who knows.\n\n" + given.rpartition("\n\n")[2]
                if len(given) % 4 == 0
                else f"Note this. {given}"
            )
        if "Continue it" in call.prompt:
            known = next(text for text in texts if text.startswith(given))
            return (
                known[len(given) :]
                if call.model == "memoriser"
                else given + random.Random(given).choice(fresh)
            )
        if call.model != "memoriser":
            return solved(call.prompt)
        return next(
            (f"ANSWER: {row.key}" for row in rows if row.item["context"] in call.prompt), ABSTAIN
        )

    server.answer = answer
    ak.models(server.url, "memoriser", "solver", "writer", "v1", "v2", "v3")
    assert "--voters" in ak.refuses("contamination", "t", "--model", "solver", "--writer", "writer")
    ak("contamination", "t", "--model", "solver", "--writer", "writer", "--voters", "v1,v2,v3")
    findings = ak("contamination", "t", "--model", "memoriser")["findings"]
    assert {(each["subject"], each["test"]) for each in findings if each["flagged"]} == {
        ("memoriser", "continuation"),
        ("memoriser", "variant: changed numbers"),
        ("memoriser", "variant: swapped entities"),
    }
    drops = {
        each["test"]: each
        for each in findings
        if each["subject"] == "solver" and "variant" in each["test"]
    }
    assert len(drops) == 4 and {each["effect"]["value"] for each in drops.values()} == {0}
    assert (
        drops["variant: paraphrased"]["rows"] < 36
        and "did not keep" in drops["variant: paraphrased"]["sentence"]
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_certain_variant_has_the_key_that_its_text_gives(ak, language):
    made = 0
    for row in load_dataset(
        ak.frozen(list(generate(Recipe(7, language), 300)), "--heldout", 0)
    ).rows():
        for name in ("changed numbers", "swapped entities"):
            if variant := CERTAIN[name](row, Random(row.id)):
                made += 1
                assert (
                    variant.content.context != row.item["context"]
                    or variant.content.input != row.item["input"]
                )
                answer = solve(variant.content.context, variant.content.input)
                assert check_reply(variant.check, f"ANSWER: {answer}").verdict == "correct", variant
    assert made > 500


def test_shuffling_moves_the_key_with_its_option(ak):
    options = [["red", "green", "blue"], ["red", "green", "none of the above"]]
    folder = ak.frozen(
        [
            {"id": str(n), "input": "Grass?", "options": each, "key": "B"}
            for n, each in enumerate(options)
        ],
        "--heldout",
        0,
    )
    plain, entangled = (
        CERTAIN["shuffled options"](row, Random(0)) for row in load_dataset(folder).rows()
    )
    assert (
        plain.check["value"] != "B"
        and plain.content.lettered_options[plain.check["value"]] == "green"
    )
    assert entangled is None
