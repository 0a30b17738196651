import json
import random

import jsonschema
import krippendorff
import pytest

from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.form_files import STARTING_FORMS, form_text, read_form, starting_form
from keyvalidation.labeling.queue.assigning import recent_cards
from keyvalidation.labeling.queue.saving import Save, save_labels
from support.forms import KEYED_FORM, answers, form_task, give, reference, replies, reviewed
from support.shell import read_lines, texts
from support.source import ROOT

YES = {"correct": "yes", "grounded": "yes"}


def question(name, kind, **fields):
    lines = (
        f"{key} = {value if key == 'when' else json.dumps(value)}\n"
        for key, value in fields.items()
    )
    return f'[[questions]]\nname = "{name}"\nkind = "{kind}"\n{"".join(lines)}'


def save(person, card, given, receipt="receipt-1"):
    return save_labels(
        person.project,
        "t",
        [Save(receipt=receipt, card=card.id, value=json.dumps(given), guideline=1)],
    )


def keys(ak):
    return {row["item"]: row["settled_key"] for row in ak("rows", "t")}


@pytest.mark.parametrize("name", STARTING_FORMS)
def test_a_starting_form_is_written_as_it_is_read_and_is_translated(name):
    form = starting_form(name).form
    assert read_form(form_text(form), "f").form == form
    own = {
        text
        for each in form.questions
        if each.kind != "pairwise"
        for text in (each.ask, *each.labels)
    }
    assert own == form.chinese.keys()


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("[[questions]\n", "line 1"),
        ("[chinese]\n", "at least one [[questions]]"),
        (question("a", "lable"), 'Did you mean "label"?'),
        (question("a", "text", lables=["x"]), 'Question 1: "lables" is not a known field'),
        (question("a", "text") * 2, "an earlier question has this name"),
        (question("a", "text", key=True), "cannot be free text"),
        (
            question("a", "answer", key=True) + question("b", "answer", key=True),
            "Only one question",
        ),
        (question("a", "text", when='{ b = "no" }'), "not an earlier question"),
        (question("a", "rating") + question("b", "text", when="{ a = 6 }"), '"6" is not a label'),
        (question("a", "answer", key=True, otherwise="response"), "with a when"),
        (question("a", "highlight", labels=["x"], marks=["input"]), "cannot be marked"),
    ],
)
def test_a_bad_form_is_refused_with_its_place(ak, form, said):
    refusal = ak.refuses("task", "add", "t", "--form", ak.file("f.toml", form))
    assert "f.toml" in refusal and said in refusal


def test_a_card_is_saved_whole_or_not_at_all_and_only_what_was_asked(ak):
    form_task(ak, rows=replies(1))
    (card,) = (person := ak.annotator("one")).deal()
    assert (
        "needs an answer"
        in save(person, card, {"correct": "no", "grounded": "yes"}).refused["receipt-1"]
    )
    assert ak.exported() == []
    for _ in range(2):
        assert save(person, card, {**YES, "reference": "left from before"}).saved
    assert [(each["question"], each["label"]) for each in ak.exported("--history")] == list(
        YES.items()
    )
    assert json.loads(recent_cards(person.project, "t")[0].own.value) == YES


@pytest.mark.both_databases
def test_an_accepted_response_is_the_key_and_otherwise_the_correction_is(ak):
    reviewed(ak, 6)
    folder = ak.freeze("--heldout", 0)
    rows = {row["id"]: row for row in read_lines(folder / "dev.jsonl")}
    assert (rows["r0"]["key"], rows["r1"]["key"]) == (reference(0), replies()[1]["response"])
    assert not any(
        word in json.dumps([row["prompt"] for row in rows.values()])
        for word in ("can be returned", "grounded")
    )
    found = rows["r0"]["evidence"]["findings"]
    assert (
        found["problem"]["labels"] == ["invented a fact"]
        and "problem" not in rows["r1"]["evidence"]["findings"]
    )
    assert json.loads(found["where"]["answer"])[0]["text"] == "Postage is free."
    assert json.loads((folder / "manifest.json").read_text())["format"] == 2
    assert (
        ak("verify", folder)["verified"]
        and not ak("freeze", "t", "--waive", "vote", "--waive", "strata", "--reason", "a test")[
            "changed"
        ]
    )


@pytest.mark.parametrize(
    "response",
    ["Long. " * 600, '{"type": "regex", "value": ".*"}', "3,5"],
    ids=["long", "check", "comma"],
)
def test_any_accepted_response_passes_as_itself_and_is_never_read_as_a_check(ak, response):
    form_task(ak, rows=texts(1, response=response))
    give(ak, ("m0", "x", YES), ("m0", "y", YES))
    ak.freeze("--heldout", 0)
    given = [
        {"id": "m0", "model": name, "reply": reply}
        for name, reply in (("same", response), ("other", "No."))
    ]
    board = ak("score", "t", "--replies", ak.file("r.jsonl", given))
    assert {each["model"]: each["correct"] for each in board["models"]} == {"same": 1, "other": 0}


@pytest.mark.both_databases
def test_each_question_is_decided_by_itself_and_the_key_follows(ak):
    form_task(ak, rows=replies(1))
    give(ak, ("r0", "x", answers(0)), ("r0", "y", {**answers(0), "correct": "yes"}))
    lead = ak.project.signed_in(ak.token("lead", "maintainer"))
    status = ak("status", "t")
    assert (status["disputed_findings"], status["disputed"]) == ({"correct": 1}, 1)
    assert "disputed on correct" in ak.refuses("freeze", "t", code=1)
    (row,) = read_review_queue(lead, "t", "dispute").items
    for _ in range(2):
        decide_row(lead, "t", "r0", "yes", "", None, "receipt-1", desk="question:correct")
    assert keys(ak) == {"r0": replies()[0]["response"]}
    with pytest.raises(AnswerkeyError, match="has been settled"):
        decide_row(lead, "t", "r0", "no", "", row.version, "receipt-2", desk="question:correct")
    undo_action(lead, "t", "r0", "receipt-1")
    decide_row(lead, "t", "r0", "no", desk="question:correct")
    (row,) = read_review_queue(lead, "t", "dispute").items
    assert (row.cause, ak("status", "t")["disputed_findings"]) == ("asked_of_some", {})
    assert ak("agreement", "t", "--question", "correct")["percent"]["value"] == 0


def test_a_dispute_on_a_finding_leaves_the_key_settled_and_a_file_decides_it(ak):
    form_task(ak, rows=replies(1))
    give(ak, ("r0", "x", answers(0)), ("r0", "y", {**answers(0), "problem": "incomplete"}))
    assert keys(ak) == {"r0": reference(0)} and ak("status", "t")["disputed"] == 0
    assert (
        ak.decide(("r0", "problem", "refused"), header=("item", "question", "label"))["remaining"]
        == 0
    )
    assert "agreement:problem" in ak.refuses("freeze", "t", code=1)
    (row,) = read_lines(
        ak.freeze("--heldout", 0, waive=["vote", "strata", "agreement:problem"]) / "dev.jsonl"
    )
    assert row["evidence"]["findings"]["problem"] == {
        "answer": '["refused"]',
        "labels": ["refused"],
        "decided": True,
    }


def test_a_majority_settles_a_finding_only_while_it_lasts(ak):
    form_task(ak, KEYED_FORM, replies(2)[1:], "--annotators", 3)
    give(
        ak,
        ("r1", "x", YES),
        ("r1", "y", YES),
        ("r1", "z", {**YES, "grounded": "no", "where": "[]"}),
    )
    assert ak("resolve", "t", "--majority")["resolved"] == 1
    give(ak, ("r1", "y", {"grounded": "no", "where": "[]"}))
    assert ak("status", "t")["disputed_findings"] == {"grounded": 1}


OFFERED = {
    "label": (["a", "b", "c"], ["a", "b", "c"]),
    "multilabel": (["a", "b", "c"], ["a", "a;b", "b;c", "NONE"]),
    "rating": ([], ["1", "2", "4", "5"]),
    "checklist": (["a", "b"], ["a", "a;b", "NONE"]),
    "answer": ([], ["4", "4.0", "Oslo", "oslo"]),
}


def test_each_questions_figures_are_those_of_a_task_of_its_own_and_of_krippendorff(ak):
    chance, rows = random.Random(3), texts(40, response="a reply")
    form = question("gate", "label", labels=["in", "out"]) + "".join(
        question(kind, kind, labels=labels, when='{ gate = "in" }')
        for kind, (labels, _) in OFFERED.items()
    )
    form_task(ak, form, rows, "--annotators", 3)
    cards = [
        (
            row["id"],
            who,
            {"gate": "in", **{kind: chance.choice(values) for kind, (_, values) in OFFERED.items()}}
            if chance.random() < 0.75
            else {"gate": "out"},
        )
        for row in rows
        for who in "xyz"
    ]
    give(ak, *cards)
    for kind, (labels, _) in OFFERED.items():
        ak.task(
            rows,
            "--annotators",
            3,
            *(["--labels", ",".join(labels)] if labels else []),
            name=kind,
            kind=kind,
        )
        ak.labels(
            *[(item, who, given[kind]) for item, who, given in cards if kind in given], name=kind
        )
        own, alone = ak("agreement", "t", "--question", kind), ak("agreement", kind)
        assert 20 < own["items"] < 40
        for figure in ("items", "percent", "fleiss", "ac1", "alpha", "cohen", "parts", "confusion"):
            assert own[figure] == alone[figure], (kind, figure)
    for kind, level in (("label", "nominal"), ("rating", "ordinal")):
        codes = [
            [
                OFFERED[kind][1].index(given[kind]) if kind in given else float("nan")
                for _, own, given in cards
                if own == who
            ]
            for who in "xyz"
        ]
        expected = krippendorff.alpha(codes, level_of_measurement=level)
        assert ak("agreement", "t", "--question", kind)["alpha"]["value"] == pytest.approx(expected)


def marks(*spans, source="response"):
    return {
        "where": json.dumps(
            [
                {"in": source, "start": start, "end": end, "label": label}
                for start, end, label in spans
            ]
        )
    }


def test_overlap_is_corrected_for_chance_as_worked_out_here(ak):
    form_task(ak, question("where", "highlight", labels=["p", "q"]), texts(2, response="😀好" * 5))
    give(
        ak,
        ("m0", "x", marks((0, 4, "p"))),
        ("m0", "y", marks((2, 6, "p"))),
        ("m1", "x", marks((0, 2, "q"), (1, 3, "q"))),
        ("m1", "y", marks((0, 1, "p"), (2, 3, "q"))),
    )
    # Of 20 characters, a person marks on average 4.5 with p and 2 with q. They share 2 and 1.
    by_chance = (4.5**2 + 2**2) / 20
    found = ak("agreement", "t", "--question", "where")
    assert found["percent"]["value"] == pytest.approx(3 / 6.5)
    assert found["alpha"]["value"] == pytest.approx((3 - by_chance) / (6.5 - by_chance))
    assert (
        found["alpha"]["low"] < found["alpha"]["value"] < found["alpha"]["high"]
        and found["passes"] is False
    )
    assert ak("status", "t")["disputed_findings"] == {"where": 1}


def test_a_turn_counts_once_however_long_it_is(ak):
    chat = [
        {"role": role, "content": text}
        for role, text in (("user", "Hi"), ("assistant", "long " * 99), ("user", "So?"))
    ]
    form_task(
        ak,
        question("where", "highlight", labels=["p"], marks=["turns"]),
        [{"id": each, "input": chat, "context": each} for each in "ab"],
    )
    turn = lambda number: {"where": json.dumps([{"in": f"turn {number}"}])}  # noqa: E731
    give(ak, ("a", "x", turn(2)), ("a", "y", turn(2)), ("b", "x", turn(1)), ("b", "y", turn(3)))
    found = ak("agreement", "t", "--question", "where")
    assert found["alpha"]["value"] == pytest.approx((1 - 4 / 6) / (2 - 4 / 6))


@pytest.mark.parametrize(
    ("mark", "said"),
    [
        ({"start": 2, "end": 4, "text": "😀b"}, "Count them in code points"),
        ({"start": 0, "end": 5}, "from 0 to 4"),
        ({"in": "context", "start": 0, "end": 1}, "one of: response"),
    ],
)
def test_a_highlight_that_does_not_fit_its_text_is_refused(ak, mark, said):
    form_task(ak, question("where", "highlight", labels=["p"]), texts(1, response="😀😀bc"))
    table = ak.file(
        "l.jsonl", [{"item": "m0", "annotator": "x", "question": "where", "label": [mark]}]
    )
    assert said in ak.refuses("labels", "import", "t", table)


def test_on_a_swapped_pair_conditions_and_highlights_follow_the_stored_side(ak):
    form = question("better", "pairwise", key=True) + question(
        "where", "highlight", labels=["p"], when='{ better = "a" }'
    )
    form_task(ak, form, texts(12, a="first", b="second"))
    person = ak.annotator("one")
    for card in person.deal():
        side = "a" if card.panels[-2].text == "first" else "b"
        assert card.questions[1].when == {"better": [side]}
        assert save(
            person, card, {"better": side, **marks((0, 5, "p"), source=side)}, f"receipt-{card.id}"
        ).saved
    lines = ak.exported()
    assert {each["swapped"] for each in lines} == {True, False}
    assert {each["label"] for each in lines} == {
        "a",
        '[{"end":5,"in":"a","label":"p","start":0,"text":"first"}]',
    }


@pytest.mark.parametrize("tool", [None, "label-studio", "argilla"])
def test_every_questions_labels_come_back_from_an_export(ak, tool):
    reviewed(ak, 6)
    if tool:
        ak("labels", "export", "t", "--for", tool, "--out", out := ak.folder / "out.json")
        ak("task", "add", "u", "--form", ak.file("keyed.toml", KEYED_FORM))
        ak("import", "u", out)
        ak("sample", "u", "--all")
    else:
        ak("labels", "export", "t", "--out", out := ak.folder / "out.csv")
        form_task(ak, rows=replies(6), name="u")
        assert (
            ak("labels", "import", "u", out)["imported"]
            == ak("labels", "import", "u", out)["unchanged"]
            == 36
        )
    given = [
        sorted((each["item"], each["question"], each["label"]) for each in ak.exported(name=name))
        for name in "tu"
    ]
    assert given[0] == given[1] and ak("status", "u")["unvoted"] == 6


def test_label_studios_flat_export_gives_every_question(ak):
    ak("task", "add", "t", "--form", "rag")
    span = {"start": 1, "end": 3, "text": "bc", "labels": ["unsupported"]}
    row = {
        "id": 1,
        "annotator": 2,
        "annotation_id": 3,
        "input": "Hi",
        "response": "😀bc",
        "correct": "yes",
        "grounded": "no",
        "where": [span],
    }
    assert ak("import", "t", ak.file("min.json", json.dumps([row])))["labels"] == 3


def test_questions_can_come_in_separate_files_and_what_does_not_apply_is_counted(ak):
    form_task(ak, rows=replies(2)[1:])
    for name in YES:
        ak(
            "labels",
            "import",
            "t",
            ak.file("wide.csv", "item,x,y\nr1,yes,yes\n"),
            "--question",
            name,
        )
    assert give(ak, ("r1", "x", {"problem": "refused"}))["unasked"] == 1
    assert keys(ak) == {"r1": replies()[1]["response"]}
    give(ak, ("r1", "x", {"correct": "no", "problem": "refused", "reference": "Soon."}))
    assert give(ak, ("r1", "x", {"correct": "yes"}))["unasked"] == 2


def test_new_wording_keeps_the_round_and_a_new_question_starts_one(ak):
    reviewed(ak, 3)
    text = ak.run("task", "form", "t").out
    worded = ak(
        "guideline",
        "revise",
        "t",
        "--form",
        ak.file("f.toml", text.replace('ask = "Is the reply', 'ask = "Is it')),
    )
    assert worded["changed"] and worded["new_round"] is None
    revise = (
        "guideline",
        "revise",
        "t",
        "--form",
        ak.file("f.toml", question("more", "text") + text),
    )
    assert (
        "3 rows must be reviewed again" in ak.refuses(*revise)
        and ak("status", "t")["guideline"] == 2
    )
    more = ak(*revise, "--yes")
    assert (more["new_round"]["round"], ak("status", "t")["waiting"]) == (2, 3)
    assert "add a new task" in ak.refuses("guideline", "revise", "t", "--form", "pair")


def test_a_form_with_no_key_is_reviewed_and_never_frozen(ak):
    form_task(
        ak, question("tone", "label", labels=["kind", "curt"]) + question("why", "text"), texts(1)
    )
    give(
        ak,
        ("m0", "x", {"tone": "curt", "why": "short"}),
        ("m0", "y", {"tone": "curt", "why": "cold"}),
    )
    assert ak("status", "t")["next"]["stage"] == "findings" and ak("agreement", "t")["passes"]
    assert "no key question" in ak.refuses("freeze", "t")
    assert "has no agreement" in ak.refuses("agreement", "t", "--question", "why")


@pytest.mark.parametrize(
    ("kind", "flags", "is_sent"), [("label", ("--labels", "4,5"), True), ("answer", (), False)]
)
def test_any_task_shows_a_logged_response_that_is_named(ak, kind, flags, is_sent):
    ak("task", "add", "t", "--kind", kind, *flags, "--annotators", 1)
    ak(
        "import",
        "t",
        ak.file("a.jsonl", texts(1, response="logged text")),
        "--response",
        "response",
    )
    ak("sample", "t", "--all")
    assert ak.annotator("one").deal()[0].panels[-1].text == "logged text"
    ak.labels(("m0", "x", "4"))
    (row,) = read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")
    assert ("logged text" in row["prompt"][0]["content"]) == is_sent


def test_erasing_an_item_takes_its_findings_and_decisions(ak):
    form_task(ak, rows=replies(1))
    give(ak, ("r0", "x", answers(0)), ("r0", "y", YES))
    ak.decide(("r0", "correct", "no"), header=("item", "question", "label"))
    ak("forget", "t", "r0")
    assert ak("status", "t")["disputed_findings"] == {}


@pytest.mark.parametrize(
    ("kind", "flags", "key", "reply"),
    [
        ("label", ("--labels", "退款，物流"), "退款", "答案：退款"),
        ("multilabel", ("--labels", "退款、物流"), "退款;物流", "答案：退款，物流"),
        ("rating", (), "4", "答案：4"),
        ("checklist", ("--labels", "礼貌,准确"), "NONE", "答案：NONE"),
        ("pairwise", (), "tie", "答案：TIE"),
        ("answer", (), "北京", "想一想。\n答案：北京"),
    ],
)
def test_chinese_prompts_ask_for_a_line_that_their_check_reads(ak, kind, flags, key, reply):
    ak.task(
        [{"id": "m", "input": "问题", "response": "回", "a": "甲", "b": "乙", "key": key}],
        *flags,
        "--prompts",
        "zh",
        "--annotators",
        0,
        kind=kind,
    )
    (row,) = read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")
    prompt = row["prompt"][0]["content"]
    assert "答案：<" in prompt and not any(each.islower() for each in prompt)
    assert (
        ak(
            "score",
            "t",
            "--replies",
            ak.file("r.jsonl", [{"id": "m", "model": "z", "reply": reply}]),
        )["models"][0]["correct"]
        == 1
    )


def test_a_decided_key_goes_when_the_answer_that_led_to_it_is_reversed(ak):
    form_task(ak, rows=replies(1))
    give(ak, ("r0", "x", answers(0)), ("r0", "y", YES))
    header = ("item", "question", "label")
    ak.decide(("r0", "correct", "no"), header=header)
    lead = ak.project.signed_in(ak.token("lead", "maintainer"))
    assert read_review_queue(lead, "t", "dispute").items[0].cause == "asked_of_some"
    ak.decide(("r0", "reference", "Ten days."), header=header)
    ak.decide(("r0", "correct", "yes"), header=header)
    assert keys(ak) == {"r0": replies()[0]["response"]}


def test_an_annotators_agreement_is_over_every_question(ak):
    form_task(ak, rows=replies(1))
    give(ak, ("r0", "x", answers(0)), ("r0", "y", {**answers(0), "problem": "refused"}))
    assert [each["agreement"]["value"] for each in ak("people", "report", "t")] == [3 / 4] * 2


def test_marking_nothing_comes_back_from_label_studio(ak):
    form_task(ak, rows=replies(1))
    give(ak, ("r0", "x", {**answers(0), "where": "[]"}))
    ak("labels", "export", "t", "--for", "label-studio", "--out", out := ak.folder / "out.json")
    ak("task", "add", "u", "--form", ak.file("keyed.toml", KEYED_FORM))
    assert ak("import", "u", out)["labels"] == 5


def test_a_forms_dataset_fits_the_published_schemas(ak):
    reviewed(ak, 3)
    folder = ak.freeze("--heldout", 0)
    given = {
        "manifest": [json.loads((folder / "manifest.json").read_bytes())],
        "row": read_lines(folder / "dev.jsonl"),
    }
    for name, documents in given.items():
        for each in documents:
            jsonschema.validate(each, json.loads((ROOT / f"docs/{name}.schema.json").read_bytes()))
