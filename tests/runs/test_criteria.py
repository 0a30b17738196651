"""A form's criteria as the test: from the review, through the vote and the freeze, to a run."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial

import jsonschema
import pandas as pd
import pytest
from sqlmodel import select

from keyvalidation import load_dataset, open_project
from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.projects.settings_file import remove_model, set_default_judge
from keyvalidation.store.tables import Judgement
from support.criteria import (
    INVENTED,
    ONE_CRITERION,
    cast,
    frozen_set,
    judged_text,
    logs,
    reply_to,
    review,
    reviewed_task,
    truth,
)
from support.forms import form_task, give, reviewed
from support.media import document, picture, pictured
from support.shell import answerkey, read_lines
from support.source import ROOT
from support.tuning import parts

VOTE = ("vote", "t", "--models", "one,two,three")


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def by_model(board):
    return {each["model"]: each for each in board["models"]}


def judge_calls(server):
    return [call for call in server.calls if "impartial judge" in call.prompt]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (('pass = ["yes"]', 'pass = ["yse"]'), 'Did you mean "yes"'),
        (('pass = ["yes"]', 'pass = ["yes", "no"]'), "no reply could fail"),
        (('pass = ["yes"]', 'pass = "yes"\noptional = true'), "about every reply"),
        (('pass = ["yes"]', 'pass = "yes"\nkey = true'), "has both"),
        (('kind = "label"', 'kind = "multilabel"'), "label, rating or pairwise"),
    ],
)
def test_a_criterion_that_cannot_score_a_reply_is_refused(ak, change, said):
    form = ak.file("form.toml", ONE_CRITERION.replace(*change))
    assert said in ak.refuses("task", "add", "t", "--form", form)


@pytest.mark.both_databases
def test_a_review_freezes_with_no_key_and_no_waiver_and_scores_a_new_bot(ak, server):
    folder = frozen_set(ak, server, "bot", form="rag")
    manifest = manifest_of(folder)
    assert {each["state"] for each in manifest["gates"]} <= {"passed"}
    assert (manifest["format"], manifest["judge"]) == (3, "one")
    assert len(server.calls) == 60 * 2 * 3
    for name, values in (("manifest", [manifest]), ("row", read_lines(folder / "dev.jsonl"))):
        schema = json.loads((ROOT / "docs" / f"{name}.schema.json").read_text())
        for each in values:
            jsonschema.validate(each, schema)
    rows = read_lines(folder / "dev.jsonl")
    sound = sum(set(truth(row["item"]["response"]).values()) == {"yes"} for row in rows)
    logged = by_model(ak("board", "t"))["logged"]
    assert (logged["correct"], logged["by_people"]) == (sound, len(rows))
    assert "run" in str(ak("status", "t")["next"])

    server.calls.clear()
    ran = ak("run", "t", "--model", "bot")
    assert ran["judged_by"] == "one" and list(by_model(ran)) == ["bot"]
    assert ran["models"][0]["correct"] == sum(int(row["id"][1:]) % 10 > 0 for row in rows)
    asked = [call.prompt for call in server.calls if call.model == "bot"]
    assert sorted(asked) == sorted(
        f"# Context\n{row['item']['context']}\n\n{row['item']['input']}" for row in rows
    )
    assert len(judge_calls(server)) == 2 * len(rows)
    assert ak("run", "t", "--model", "bot")["calls"] == 0


def test_a_judge_is_asked_of_a_new_reply_just_what_it_was_asked_of_the_logged_one(ak, server):
    folder = frozen_set(ak, server, "echo")
    rows = read_lines(folder / "dev.jsonl")
    changed = [{"id": row["id"], "model": "m", "reply": row["item"]["response"]} for row in rows]
    server.calls.clear()
    entry = ak("score", "t", "--replies", ak.file("replies.jsonl", changed))["models"][0]
    assert (entry["by_people"], server.calls) == (len(rows), [])
    # A judge that the version lacks is measured on the logged replies, in the vote's own words.
    ak("judge", "t", "--question", "grounded", "--models", "echo")
    server.calls.clear()
    new = [each | {"reply": reply_to(n, bot="new")} for n, each in enumerate(changed)]
    ak("score", "t", "--replies", ak.file("new.jsonl", new), "--judge", "echo")
    assert sorted(judged_text(each.prompt) for each in server.calls) == sorted(
        each["reply"] for each in new
    )


def test_two_voters_against_the_people_send_that_criterion_to_review(ak, server):
    cast(ak, server)
    rows = logs(40)
    form_task(ak, "rag", rows)
    review(ak, rows, ("correct", "grounded"))
    give(ak, *[("r3", who, {"grounded": "yes"}) for who in "xy"])
    voted = ak(*VOTE)
    assert (voted["kept"], voted["contested"], voted["review"]) == (39, 1, ["r3"])
    assert not any("People" in call.prompt for call in server.calls)
    assert "contested" in ak.refuses("freeze", "t", code=1)
    me = ak.project.signed_in(ak.token("boss", "maintainer"))
    assert read_review_queue(me, "t", "review:correct").total == 0
    (waiting,) = read_review_queue(me, "t", "review:grounded").items
    assert [each.said for each in waiting.votes] == ["no"] * 3
    assert waiting.votes[0].detail == "A simulated judge finds no."
    for answer, outcome in (("yes", "reviewed"), ("no", "kept")):
        decide_row(me, "t", "r3", answer, desk="review:grounded")
        assert ak(*VOTE)[outcome] == (1 if answer == "yes" else 40)
        undo_action(me, "t", "r3", None)
        assert ak("status", "t")["contested"] == 1
    decide_row(me, "t", "r3", None, desk="review:grounded")
    assert (ak("status", "t")["dropped"], ak("freeze", "t", "--heldout", 0)["dev"]) == (1, 39)
    assert len(server.calls) == 40 * 2 * 3


def test_the_vote_gives_three_cards_for_the_same_money(ak, server):
    cast(ak, server, accuracy={"three": 0.5})
    reviewed_task(ak)
    assert ak(*VOTE, "--dry-run")["calls"] == ak(*VOTE)["calls"] == 180
    cards = ak("judge", "t", "--question", "grounded", "--models", "one,two,three")["judges"]
    assert len(server.calls) == 180
    assert [each["agreed"] == 60 for each in cards] == [True, True, False]


def test_a_vote_stands_after_a_rename_and_lapses_with_a_new_guideline(ak, server):
    cast(ak, server)
    reviewed_task(ak, 30)
    ak(*VOTE)
    ak("labels", "rename", "t", "yes", "supported", "--question", "grounded")
    assert ak("status", "t")["accepted"] == 30
    (first, *_) = read_lines(ak.freeze(waive=()) / "dev.jsonl")
    assert first["check"]["criteria"][0]["pass"] == ["supported"]
    ak("guideline", "revise", "t", ak.file("guideline.md", "Be stricter."))
    assert ak("status", "t")["unvoted"] == 30


def test_only_criteria_hold_up_a_freeze(ak, server):
    cast(ak, server)
    form_task(ak, "rag", rows := logs(30))
    review(ak, rows, ("correct", "grounded"))
    give(ak, ("r0", "x", {"problem": "refused"}), ("r0", "y", {"problem": "incomplete"}))
    give(ak, ("r1", "x", {"grounded": "no"}))
    assert ak(*VOTE)["kept"] == 29
    assert "1 disputed" in ak.refuses("freeze", "t", code=1)
    assert "question" in ak.refuses(
        "resolve", "t", "--from", ak.file("d.csv", "item,label\nr1,yes")
    )
    ak.decide(("r1", "grounded", "yes"), header=("item", "question", "label"))
    assert ak(*VOTE)["calls"] == 6
    assert ak("status", "t")["next"]["stage"] == "freeze"
    assert ak("freeze", "t", "--heldout", 0)["dev"] == 30


def test_a_frozen_folder_runs_with_no_flag_and_sends_nothing_to_a_server_it_names(
    ak, server, tmp_path
):
    folder = shutil.copytree(frozen_set(ak, server), tmp_path / "ci" / "set")
    assert server.origin not in "".join(each.read_text() for each in folder.iterdir())
    run = ("-C", folder.parent, "run", folder, "--model", "openai/bot", "--json")
    refused = answerkey(*run)
    assert refused.code == 2 and "--api-base" in refused.err
    server.calls.clear()
    ran = answerkey(*run, "--api-base", server.url)
    assert (ran.code, ran.json["judged_by"]) == (0, "one"), ran.err
    assert {call.model for call in judge_calls(server)} == {"one"}


def test_the_frozen_judge_is_refused_for_a_bot_of_its_family(ak, server):
    cast(ak, server)
    ak.models(server.url, "arbiter", "cousin", extra='family = "kin"')
    reviewed_task(ak)
    ak("judge", "t", "--question", "grounded", "--models", "arbiter")
    ak.freeze(waive=("vote",))
    server.calls.clear()
    assert "of one family" in ak.refuses("run", "t", "--model", "cousin")
    assert "another name" in ak.refuses("run", "t", "--model", "one", "--name", "logged")
    assert server.calls == []
    assert ak("run", "t", "--model", "cousin", "--judge", "one")["judged_by"] == "one"


def test_a_changed_judge_makes_a_version_whose_replies_are_judged_again(ak, server):
    frozen_set(ak, server, "bot")
    first = ak("run", "t", "--model", "bot")["models"][0]
    sound = next(each["item"] for each in ak("rows", "t") if each["settled_key"] == "grounded: yes")
    ak("row", "correct", "t", sound, "--key", "no", "--reason", "a test")
    assert ak("freeze", "t")["version"] == 2
    carried = by_model(ak("board", "t"))
    assert (carried["bot"]["correct"], carried["bot"]["complete"]) == (first["correct"], True)

    ak("guideline", "revise", "t", ak.file("guideline.md", "Be stricter."))
    ak(*VOTE)
    assert ak("freeze", "t")["version"] == 3 and not ak("freeze", "t")["changed"]
    assert list(by_model(ak("board", "t"))) == ["logged"]
    server.calls.clear()
    ak("run", "t", "--model", "bot")
    assert server.calls == judge_calls(server) and "Be stricter." in server.calls[0].prompt


def test_a_pair_sets_the_new_bot_against_the_logged_one_in_both_orders(ak, server):
    def prefers_the_grounded(call):
        if "impartial judge" not in call.prompt:
            return bots(call)
        first, second = (INVENTED in judged_text(call.prompt, f"response-{at}") for at in "ab")
        return json.dumps({"verdict": "tie" if first == second else "B" if first else "A"})

    bots, server.answer = (
        cast(ak, server, "bot", invents={"bot": lambda n: n % 4 == 0}),
        prefers_the_grounded,
    )
    rows = [
        {
            "id": row["id"],
            "input": row["input"],
            "a": row["response"],
            "b": reply_to(n, n % 2 == 0, bot="b"),
        }
        for n, row in enumerate(logs(48))
    ]
    form_task(ak, "pair", [row | {"model_a": "old", "model_b": "newer"} for row in rows])
    better = {(True, False): "b", (False, True): "a"}
    said = {
        row["id"]: better.get((INVENTED in row["a"], INVENTED in row["b"]), "tie") for row in rows
    }
    give(ak, *[(item, who, {"better": each}) for item, each in said.items() for who in "xy"])
    assert (ak(*VOTE)["kept"], len(server.calls)) == (48, 48 * 2 * 3)
    ak("freeze", "t", "--heldout", 0)
    server.calls.clear()
    ak("run", "t", "--model", "bot")
    board = by_model(ak("board", "t"))
    assert board["logged"]["wrong"] == list(said.values()).count("a") == 16
    assert board["bot"]["wrong"] == sum(n % 4 == 0 and n % 3 > 0 for n in range(48))
    assert {call.prompt for call in server.calls if call.model == "bot"} == {
        row["input"] for row in rows
    }
    for side in "ab":
        shown = {judged_text(call.prompt, f"response-{side}") for call in judge_calls(server)}
        assert len(shown) == 96 and shown >= {row["a"] for row in rows}
    assert ak("export", "t", "--format", "pairs", "--out", ak.folder / "pairs")["rows"] == 24
    for flags in ((), ("--judge", "one")):
        assert [each["model"] for each in ak("rank", "t", *flags)["models"]] == ["old", "newer"]


def test_contested_rows_count_against_the_judges(ak, server):
    cast(ak, server, accuracy=dict.fromkeys(("one", "two", "three"), 0.75))
    reviewed_task(ak)
    voted = ak(*VOTE)
    assert voted["contested"] and "hide the judges" in ak.refuses(
        "resolve", "t", "--contested", "drop"
    )
    manifest = manifest_of(ak.freeze(waive=("settled",)))
    assert sum(manifest["rows"].values()) == 60 - voted["contested"]
    assert {(each["errors"]["faults"], each["errors"]["sound"]) for each in manifest["judges"]} == {
        (20, 40)
    }


def test_voters_that_are_always_right_agree_fully(ak, server):
    cast(ak, server)
    reviewed_task(ak, 30, "rag")
    assert "readable answers: 1.000" in ak.run(*VOTE).out


def test_another_judges_run_can_be_hidden_to_see_the_others_again(ak, server):
    assert manifest_of(frozen_set(ak, server, "bot", "other"))["judge"] != "two"
    ak("run", "t", "--model", "bot")
    ak("run", "t", "--model", "other", "--judge", "two")
    assert "Other judges scored bot" in ak.refuses("compare", "t", "other", "bot")
    ak("runs", "t", "--hide", "other")
    assert set(by_model(ak("board", "t"))) == {"bot", "logged"}


def test_criteria_can_take_the_place_of_a_key_with_no_label_lost(ak, server):
    reviewed(ak)
    ak.freeze(waive=("vote", "strata"))
    changed = ak("guideline", "revise", "t", "--form", "rag")
    assert changed["new_round"] is None
    assert (ak("status", "t")["unvoted"], ak("status", "t")["kind"]) == (30, "review")
    rows = read_lines(ak.freeze(waive=("vote", "strata")) / "dev.jsonl")
    assert {row["check"]["reviewed"]["met"]["grounded"] for row in rows} == {True, False}
    ak("undo", "t", changed["act"])
    assert (ak("status", "t")["unvoted"], ak("status", "t")["kind"]) == (30, "answer")


def test_a_spot_check_counts_a_corrected_answer_to_any_criterion(ak, server):
    cast(ak, server)
    reviewed_task(ak, 30, "rag")
    ak(*VOTE)
    assert ak("spot-check", "t", "-n", 4)["waiting"] == 4
    first, *others = (each["item"] for each in ak("rows", "t", "--state", "contested"))
    now = ak("row", "show", "t", first)["findings"]["correct"]
    lines = [
        (item, name, "keep", "") for item in (first, *others) for name in ("correct", "grounded")
    ]
    lines[0] = (first, "correct", "correct", {"yes": "no", "no": "yes"}[now])
    ak.decide(*lines, header=("item", "question", "action", "label"))
    assert ak("spot-check", "t")["wrong_keys"]["value"] == 0.25


def test_forgetting_a_row_erases_every_verdict_on_it(ak, server):
    frozen_set(ak, server, "bot")
    ak("run", "t", "--model", "bot")
    name, before = ak("rows", "t")[0]["item"], ak("board", "t")["models"]
    ak("forget", "t", name)
    with ak.project.read() as session:
        assert len(session.exec(select(Judgement)).all()) == 59 * 3 + 47
    assert [each["correct"] for each in ak("board", "t")["models"]] == [
        one["correct"] for one in before
    ]
    assert f"order {name[1:]},".encode() not in (ak.root / "answerkey.db").read_bytes()


def test_a_forgotten_example_is_never_sent_again(ak, server):
    frozen_set(ak, server, "bot")
    example = parts(ak)[0][-1]
    ak("judge", "t", "--tune", "one", "--example", example)
    ak("judge", "t", "--use", "one@2")
    ak("judge", "t", "--choose", "one")
    assert ak("freeze", "t")["version"] == 2
    ak("forget", "t", example)
    server.calls.clear()
    for flags in (("--limit", 1), ("--split", "heldout")):
        assert "erased" in ak.refuses("run", "t", "--model", "bot", *flags)
    assert not server.calls


def test_the_default_judge_takes_undecided_written_answers(ak, server):
    server.answer = lambda call: (
        '{"verdict": "yes"}' if "impartial" in call.prompt else "In Holland."
    )
    ak.models(server.url, "arbiter", "cousin", extra='family = "kin"')
    ak.models(server.url, "bot", "one", "two", "three")
    set_default_judge(ak.project, "arbiter")
    rows = [
        {"id": f"q{n}", "input": f"Where is town {n}?", "key": "the Netherlands"} for n in range(4)
    ]
    ak.task(rows, "--annotators", 0)
    assert ak(*VOTE)["kept"] == 4
    ak.freeze("--heldout", 0)
    assert ak("run", "t", "--model", "bot")["models"][0]["correct"] == 4
    unjudged = ak("run", "t", "--model", "cousin")
    assert unjudged["models"][0]["undecided"] == 4 and "was not asked" in str(unjudged["warnings"])
    remove_model(ak.project, "arbiter")
    assert ak.project.settings.judge is None


@pytest.mark.parametrize("has_files", [False, True])
def test_an_export_asks_the_judge_in_the_same_words(ak, server, monkeypatch, has_files):
    if has_files:
        files = pictured(ak, [picture(n) if n % 2 else document(n, 2) for n in range(40)])
        shown = [row | {"image": one["image"]} for row, one in zip(logs(40), files, strict=True)]
        monkeypatch.setattr("support.criteria.logs", lambda count: shown)
    rows = read_lines(frozen_set(ak, server, "bot", form="rag", count=40) / "dev.jsonl")[:3]
    replies = [reply_to(0, is_invented=n == 1, bot="new") for n in range(3)]
    server.calls.clear()
    lines = [
        {"id": row["id"], "model": "m", "reply": text}
        for row, text in zip(rows, replies, strict=True)
    ]
    ak("score", "t", "--replies", ak.file("replies.jsonl", lines), code=1)
    ours = sorted((call.prompt, call.files) for call in server.calls)
    assert all(bool(files) == has_files for _, files in ours)
    server.calls.clear()
    ak("export", "t", "--format", "promptfoo", "--out", folder := ak.folder / "export")
    script = (
        "import sys; sys.modules['keyvalidation'] = None; import scorer\n"
        "print([scorer.get_assert(one, {'vars': {'line': n}})['pass'] for n, one in enumerate(sys.argv[1:])])"
    )
    run = partial(
        subprocess.run,
        [sys.executable, "-c", script, *replies],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert "ANSWERKEY_JUDGE_API_BASE" in run().stderr and server.calls == []
    done = run(env=os.environ | {"ANSWERKEY_JUDGE_API_BASE": server.url})
    assert done.stdout.strip() == "[True, False, True]", done.stderr
    assert sorted((call.prompt, call.files) for call in server.calls) == ours


def test_a_program_can_go_from_a_review_to_weekly_findings(ak, server):
    cast(ak, server)
    task = open_project(ak.root).add_task("bot", form=ak.file("form.toml", ONE_CRITERION))
    task.import_items(pd.DataFrame(rows := logs(40, date="2026-03-02")))
    task.sample()
    labels = [(row["id"], who, truth(row["response"])["grounded"]) for row in rows for who in "xy"]
    table = pd.DataFrame(labels, columns=["item", "annotator", "label"])
    task.import_labels(table, source="simulated", question="grounded")
    task.vote(["one", "two", "three"])
    task.import_items(pd.DataFrame(logs(40, 100, lambda n: n % 10 > 0, date="2026-03-09")))
    watched = task.watch()
    assert watched.rose and list(watched.to_frame()["rate"].round(2)) == [0.35, 0.9]
    found = task.findings()
    assert list(found.to_frame()["answer"]) == ["yes", "no"] and found.traffic == watched.traffic
    dataset = load_dataset(task.freeze().path)
    assert all(row.score(row.item["response"]).by_people for row in dataset.rows())
