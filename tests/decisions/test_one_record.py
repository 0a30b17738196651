"""Features that each worked alone, used together. The people and the models are simulated."""

import pytest
from sqlalchemy import inspect
from sqlmodel import func, select

from keyvalidation.analysis.deciding.desk import decide_answer, read_answer_queue
from keyvalidation.analysis.reviews.findings import task_findings
from keyvalidation.datasets import freeze
from keyvalidation.datasets.versions import open_version
from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import QueueOrder, read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.labeling.agreement.forms import task_form_agreement
from keyvalidation.labeling.agreement.rounds import task_agreement
from keyvalidation.labeling.guidelines import revise_guideline
from keyvalidation.labeling.rounds import open_round, start_round
from keyvalidation.reports.labels.findings import answers_table
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import find_rows
from keyvalidation.store.tables import Table
from support import forms
from support.record_rules import links
from support.router import LABELS, given, key_of, labelled, messages
from support.shell import read_lines

ALL_GATES = ("vote", "strata", "agreement")


def frozen_rows(ak):
    folder = ak.freeze("--heldout", 0, waive=ALL_GATES)
    return {row["id"]: row for row in read_lines(folder / "dev.jsonl")}


def edit(ak, item, flag):
    ak("row", "edit", "t", item, "--set", "input=mended", flag, "--reason", "a typo")


def vote(ak, replies):
    """`replies` has each item's three."""
    lines = [
        {"id": item, "model": f"v{n}", "reply": text, "simulated": True}
        for item, own in replies.items()
        for n, text in enumerate(own)
    ]
    return ak("vote", "t", "--models", "v0,v1,v2", "--replies", ak.file("votes.jsonl", lines))


def rates(ak):
    return {each["answer"]: each["rows"] for each in ak("findings", "t")["questions"][0]["answers"]}


@pytest.fixture
def lead(ak):
    return ak.project.signed_in(ak.token("lead", "maintainer"))


@pytest.mark.both_databases
def test_work_that_was_set_aside_returns_under_todays_names(ak):
    labelled(ak, 12)
    ak("imports", "undo", "t", 1, "--yes")
    ak("labels", "rename", "t", "fraud", "scam")
    ak.add(messages(0, 12))
    assert rates(ak)["scam"] == 3
    ak("labels", "rename", "t", "scam", "billing")
    edit(ak, "m3", "--label-again")
    ak("labels", "unmerge", "t")
    ak("row", "undo-edit", "t", "m3")
    assert frozen_rows(ak)["m3"]["key"] == "scam"


def test_an_edit_and_a_passed_pilot_outlast_the_undoing_of_their_import(ak):
    labelled(ak, 6)
    ak.add(messages(6, 8))
    ak("round", "start", "t", "--rows", "all")
    edit(ak, "m1", "--keep-labels")
    before = given(ak)
    for number in (2, 1):
        ak("imports", "undo", "t", number, "--yes")
    ak.add(messages(0, 8))
    assert given(ak) == before and ak("status", "t")["waiting"] == 2
    assert ak("row", "show", "t", "m1")["content"]["input"] == "mended"


def test_a_majority_returns_with_the_person_who_made_it(ak):
    ak.task([{"id": "q0", "input": "How many?"}], "--annotators", 3)
    ak.labels(("q0", "x", "5"), ("q0", "y", "5"), ("q0", "z", "6"))
    assert ak("resolve", "t", "--majority")["resolved"] == 1
    ak("people", "exclude", "x", "t", "--reason", "a slip")
    assert ak("row", "show", "t", "q0")["key"] is None
    ak("people", "include", "x", "t")
    assert ak("row", "show", "t", "q0")["key"] == "5"


def test_changing_a_label_keeps_earlier_rounds_and_the_ranking(ak, lead):
    labelled(ak, 12)
    vote(ak, {f"m{n}": [f"ANSWER: {key_of(n) if n else 'fraud'}"] * 3 for n in range(12)})
    ak.add(messages(12, 14))
    ak("round", "start", "t", "--rows", "all")
    ak("labels", "add", "t", "returns")
    for old, new in (("fraud", "scam"), ("billing", "fraud")):
        ak("labels", "rename", "t", old, new)
    assert rates(ak) == {"fraud": 6, "delivery": 3, "scam": 3, "returns": 0}
    (contested,) = read_review_queue(lead, "t", "review").items
    assert (contested.key.value, contested.doubt.suggested) == ("fraud", "scam")


def test_a_waiting_label_keeps_its_meaning_when_two_names_are_swapped(ak):
    ak.task(messages(0, 1), "--labels", ",".join(LABELS), kind="label")
    (card,) = (person := ak.annotator("x")).deal()
    for old, new in (("fraud", "other"), ("billing", "fraud"), ("other", "billing")):
        ak("labels", "rename", "t", old, new)
    assert person.save(card, "fraud", guideline=4, offered=card.guideline).saved
    assert given(ak) == [("m0", "x", "billing")]


def test_a_correction_goes_with_the_finding_that_it_was_taken_for(ak, lead):
    forms.form_task(ak, rows=forms.replies(1))
    forms.give(ak, ("r0", "x", forms.answers(0)), ("r0", "y", forms.answers(1)))
    decide_row(lead, "t", "r0", "no", receipt="receipt-0", desk="question:correct")
    decide_row(lead, "t", "r0", forms.reference(0))
    undo_action(lead, "t", "r0", "receipt-0")
    decide_row(lead, "t", "r0", "yes", "The postage is in the policy.", desk="question:correct")
    decide_row(lead, "t", "r0", "yes", desk="question:grounded")
    row = frozen_rows(ak)["r0"]
    assert row["key"] == row["item"]["response"] and row["evidence"]["resolution"] is None
    findings = row["evidence"]["findings"]
    assert findings["correct"]["reason"] == "The postage is in the policy."
    assert "reason" not in findings["grounded"]


@pytest.mark.parametrize("said", [0, 1])
def test_a_flagged_row_cannot_freeze_with_a_finding_against_its_key(ak, lead, said):
    forms.form_task(ak, rows=forms.replies(1))
    forms.give(ak, ("r0", "x", forms.answers(said)))
    person = ak.annotator("y")
    person.save(*person.deal(), passed="ambiguous")
    logged = forms.replies(1)[0]["response"]
    decide_row(lead, "t", "r0", "Within ten days." if said else logged)
    assert ak("status", "t")["disputed_findings"] == {"correct": 1}
    assert ak("resolve", "t", "--majority")["resolved"] == 0
    decide_row(lead, "t", "r0", "no" if said else "yes", desk="question:correct")
    assert ak("row", "show", "t", "r0")["key"] == ("Within ten days." if said else logged)


@pytest.mark.parametrize("key", ["Lisbon harbour", "12"])
def test_a_decision_on_an_answer_counts_in_the_vote_until_it_is_undone(ak, lead, key):
    ak.task([{"id": "q", "input": "What is it?", "key": key}], "--annotators", 0)
    hedged = f"It is {key} or 7."
    assert vote(ak, {"q": [f"ANSWER: {key}", hedged, hedged]})["undecided"] == 1
    ak.freeze("--heldout", 0)
    ak("score", "t", "--replies", ak.file("m.jsonl", [{"id": "q", "model": "m", "reply": hedged}]))
    dataset = open_version(ak.project, "t")
    (card,) = read_answer_queue(lead, dataset, QueueOrder()).cards
    decide_answer(lead, dataset, card.item, "right", "receipt-0")
    assert ak("status", "t")["accepted"] == ak("board", "t")["models"][0]["correct"] == 1
    undo_action(lead, "t", card.item, "receipt-0")
    assert ak("status", "t")["accepted"] == ak("board", "t")["models"][0]["correct"] == 0


def test_a_findings_count_opens_the_rows_that_it_counted(ak):
    forms.reviewed(ak, 9)
    forms.give(ak, ("r1", "y", forms.answers(0) | {"where": "[]"}), ("r3", "y", forms.answers(1)))
    decided = ak.file("d.csv", [("item", "question", "label"), ("r3", "correct", "yes")])
    ak("resolve", "t", "--from", decided)
    found = links(answers_table(task_findings(ak.project, "t").questions[0]))
    assert [each.value for each in found] == [7, 3]
    assert [find_rows(ak.project, "t", RowFilter.of(each.query)).total for each in found] == [7, 3]


def test_a_new_round_is_previewed_recorded_and_undone(ak):
    labelled(ak, 6)
    vote(ak, {f"m{n}": [f"ANSWER: {key_of(n)}"] * 3 for n in range(6)})
    revising = ("guideline", "revise", "t", ak.file("g.md", "Be fair."), "--rows", "same")
    plan = ak(*revising, "--dry-run")
    assert (plan["before"]["accepted"], plan["after"]["waiting"]) == (6, 6)
    assert ak("status", "t")["accepted"] == 6
    act = ak(*revising)["act"]
    assert "2 starts" in ak("history", "t")[0]["what"] and ak("status", "t")["accepted"] == 0
    later = ak("guideline", "revise", "t", ak.file("g.md", "Be strict."))["act"]
    assert f"Act {later}" in ak.refuses("undo", "t", act)
    for number in (later, act):
        ak("undo", "t", number)
    status = ak("status", "t")
    assert (status["accepted"], status["round"], ak("guideline", "show", "t")["text"]) == (6, 1, "")
    assert "no act" in ak.refuses("undo", "t", act)


def test_a_file_of_labels_is_previewed_and_undone_even_across_an_edit(ak):
    labelled(ak, 4)
    before, lines = given(ak), [(f"m{n}", "x", "fraud") for n in range(4)]
    assert "replace 3" in ak.labels(*lines, flags=["--dry-run"])["sentence"] and given(ak) == before
    act = ak.labels(*lines)["act"]
    edit(ak, "m0", "--label-again")
    assert ak("undo", "t")[0]["number"] == act
    ak("undo", "t", act)
    ak("row", "undo-edit", "t", "m0")
    assert given(ak) == before


def test_two_drops_with_one_reason_stay_two_and_an_undone_one_hides_no_label(ak):
    ak.task(messages(0, 4), "--labels", ",".join(LABELS), kind="label")
    for items in (("m0", "m1"), ("m2", "m3")):
        ak("row", "drop", "t", *items, "--reason", "vague")
    first, _ = ak("drops", "list", "t")
    assert ak("drops", "undo", "t", first["number"])["rows"] == 2
    ak.labels(*[(item, who, "fraud") for item in ("m0", "m1") for who in "xy"])
    assert (ak("status", "t")["dropped"], ak("agreement", "t")["items"]) == (2, 2)


def test_an_edit_with_the_words_of_an_undo_is_no_undo(ak):
    labelled(ak, 1)
    reason = ("--reason", "The edit before was undone.")
    ak("row", "edit", "t", "m0", "--set", "input=mended", "--keep-labels", *reason)
    said = [ak.run("row", "undo-edit", "t", "m0").out for _ in range(2)]
    assert ["made the edit again" in each for each in said] == [False, True]


def test_an_undo_at_a_desk_does_not_restart_a_freeze(ak, lead, monkeypatch):
    labelled(ak, 4)
    ak.labels(("m0", "y", "fraud"))
    decide_row(lead, "t", "m0", "fraud")
    drafts, store = [], freeze._store

    def after_an_undo(project, draft):
        drafts.append(draft)
        undo_action(lead, "t", "m0")
        return store(project, draft)

    monkeypatch.setattr(freeze, "_store", after_an_undo)
    frozen_rows(ak)
    assert len(drafts) == 1 and ak("status", "t")["changed_since_freeze"]


def test_holding_rows_out_changes_no_figure_that_is_counted_without_their_text(ak):
    forms.reviewed(ak, 12)
    forms.give(ak, ("r0", "y", {"where": '[{"start": 3, "end": 9}]'}))
    before = task_form_agreement(ak.project, "t"), task_findings(ak.project, "t")
    ak.freeze("--heldout", 0.9, waive=(*ALL_GATES, "settled"))
    assert (task_form_agreement(ak.project, "t"), task_findings(ak.project, "t")) == before


@pytest.mark.both_databases
def test_deleting_a_task_leaves_nothing_that_referred_to_it(ak):
    forms.reviewed(ak, 4)
    edit(ak, "r0", "--label-again")
    ak("row", "drop", "t", "r1", "r2", "--reason", "vague")
    ak("imports", "undo", "t", 1, "--yes")
    ak("task", "delete", "t", "--yes")
    with ak.project.read() as session:
        counts = {
            name: session.exec(select(func.count()).select_from(table)).one()
            for name, table in Table.metadata.tables.items()
        }
        keys = {name: inspect(session.connection()).get_foreign_keys(name) for name in counts}
    assert {name for name, count in counts.items() if count} == {"history", "people"}
    lasting = {
        (name, key["referred_table"])
        for name, own in keys.items()
        for key in own
        if key["options"].get("ondelete") != "CASCADE"
    }
    shared = ("people", "attached_files")
    assert {each for each in lasting if each[1] not in shared} == {("scores", "replies")}


def test_undoing_a_round_adopts_no_label_that_stayed_outside_the_round_before(ak):
    ak.task(messages(0, 4), "--labels", "yes,no,maybe", "--pilot", 1, kind="label")
    ak.labels(*[(f"m{n}", who, "maybe") for n in range(4) for who in "xy"])
    revise_guideline(ak.project, "t", labels=["yes", "no"])
    open_round(ak.project, "t")
    ak("labels", "add", "t", "maybe")
    assert ak("status", "t")["waiting"] == 4
    start_round(ak.project, "t", "same")
    ak("undo", "t", ak("undo", "t")[0]["number"])
    assert ak("status", "t")["waiting"] == 4


def test_a_file_that_is_undone_and_imported_again_leaves_agreement_as_it_was(ak):
    ak.task(messages(0, 10), "--labels", "yes,no", kind="label")
    ak.labels(*[(f"m{n}", "x", "yes") for n in range(10)])
    second = [(f"m{n}", "y", "no" if n < 4 else "yes") for n in range(10)]
    act = ak.labels(*second)["act"]
    decided = [("item", "label"), *((f"m{n}", "yes") for n in range(4))]
    ak("resolve", "t", "--from", ak.file("decided.csv", decided))
    ak("undo", "t", act)
    ak.labels(*second)
    assert ak("status", "t")["late_labels"] == []
    for _ in ("the same labels", "labels that follow the decisions"):
        figures = task_agreement(ak.project, "t").figures
        assert (figures.items, figures.percent.value) == (10, pytest.approx(0.6))
        ak.labels(*[(f"m{n}", "y", "yes") for n in range(4)])


def test_a_later_file_for_another_question_is_measured_on_decided_rows_too(ak):
    form = "".join(
        f'[[questions]]\nname = "{name}"\nkind = "label"\nlabels = ["yes", "no"]\nkey = {is_key}\n'
        for name, is_key in (("right", "true"), ("polite", "false"))
    )
    forms.form_task(ak, form, forms.replies(4), "--annotators", 3)
    for question in ("right", "polite"):
        said = {"x": "yes", "y": "yes", "z": "no"}
        forms.give(ak, *[(f"r{n}", who, {question: said[who]}) for n in range(4) for who in said])
        ak("resolve", "t", "--majority")
    assert [each.report.figures.items for each in task_form_agreement(ak.project, "t")] == [4, 4]
    assert ak("status", "t")["late_labels"] == []


def test_a_label_cannot_take_the_word_for_no_label(ak):
    ak.task(messages(0, 2), "--labels", "red,green", kind="multilabel")
    assert "no label applies" in ak.refuses("labels", "rename", "t", "red", "None")
    assert "no label applies" in ak.refuses("labels", "add", "t", "NONE")


def test_starting_a_round_is_previewed_and_names_its_undo(ak):
    labelled(ak, 6)
    starting = ("round", "start", "t", "--rows", "same")
    assert ak(*starting, "--dry-run")["after"]["waiting"] == 6
    assert ak("status", "t")["waiting"] == 0
    ak("undo", "t", ak(*starting)["act"])
    assert ak("status", "t")["waiting"] == 0


def test_erasing_rows_after_a_freeze_is_no_drift(ak):
    labelled(ak, 6)
    frozen_rows(ak)
    ak("forget", "t", "m0")
    assert ak("status", "t")["drift"] is None
