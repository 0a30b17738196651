"""Commands that need few flags: what they choose, what they say of it, and where they refuse to guess."""

import csv
import re
from contextlib import closing
from operator import itemgetter

import pytest

from support.criteria import logs
from support.forms import form_task, give, replies
from support.model_server import ModelServer
from support.shell import answerkey, in_own_process, read_lines, sums, texts
from support.workbooks import book_of

QUIZ = [
    ("question", "answer", "subject"),
    *((f"What is {n} + {n}?", 2 * n, "ab"[n % 2]) for n in range(8)),
]
VOTERS = ("one", "two", "three")


@pytest.fixture
def server():
    with closing(ModelServer(lambda call: f"ANSWER: {2 * call.number}")) as made:
        yield made


@pytest.fixture
def here(ak, monkeypatch):
    """A workspace whose working directory is in no project."""
    monkeypatch.chdir(ak.folder)
    return ak


def test_a_start_outside_a_project_makes_one_and_says_what_it_chose(here):
    here.file("bot logs.jsonl", logs(60))
    said = answerkey("start", "bot logs.jsonl", "-n", 80).out
    assert "Made a project in" in said and re.search("Form +rag, with the questions", said)
    assert said.count("/join/") == 2 and "fewer than 80" in said and "can detect about" in said
    assert said.endswith("120 labels to give. (answerkey -C evals serve)\n")
    again = answerkey("start", "bot logs.jsonl")
    assert again.code == 2 and "already a task" in again.err
    other = answerkey(
        "start", "bot logs.jsonl", "--task", "other", "--form", "reply", "--json"
    ).json
    assert (other["form"], other["invitations"], other["next"]["stage"]) == ("reply", [], "label")


def test_flags_overrule_each_guess_of_a_start(ak):
    rows = [(f"Query {n}", f"A longer note on {n}", "xy"[n % 2], "ab"[n % 2]) for n in range(90)]
    file = ak.file("log.csv", [("text", "note", "intent", "channel"), *rows])
    guessed = ak("start", file, "--dry-run")
    assert (guessed["labels"], guessed["columns"]) == (["x", "y"], {"input": "text"})
    assert ak("start", file, "--dry-run", "--kind", "answer")["labels"] == []
    assert ak("status") == ak("people", "list") == []
    flags = ("--input", "note", "--labels", "p,q", "--by", "channel", "-n", 50, "--people", "v,w")
    made = ak("start", file, *flags, "--guideline", ak.file("g.md", "Choose well."))
    assert (made["labels"], made["sample"]["strata"]) == (["p", "q"], {"a": 25, "b": 25})
    assert made["imported"]["first_row"]["parts"] == {"Input": "A longer note on 0"}
    assert [each["name"] for each in made["invitations"]] == ["v", "w"]
    assert ak("guideline", "show", "log")["text"] == "Choose well."


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["quiz.csv"], "answerkey check-keys quiz.csv"),
        (["log.jsonl", "--by", "nothing"], "nothing"),
        (["log.jsonl", "--people", "v,V"], "already in this project"),
        (["log.jsonl", "--form", "rag", "--labels", "a,b"], "either --kind"),
        (["absent.csv"], "absent.csv"),
        (["-"], "pipe"),
    ],
)
def test_a_refused_start_leaves_no_project(here, arguments, cause):
    here.file("quiz.csv", QUIZ)
    here.file("log.jsonl", texts(5))
    refused = answerkey("start", *arguments)
    assert refused.code == 2 and cause in refused.err
    assert not (here.folder / "evals").exists()


@pytest.mark.parametrize(
    ("header", "field"),
    [
        (("query", "old_bot_answer", "new_bot_answer"), "response"),
        (("Nr", "Eins", "Zwei"), "input"),
    ],
)
def test_a_start_names_the_columns_that_it_cannot_choose_between(ak, header, field):
    rows = [(n, f"Where is my parcel {n}", f"It is on its way {n}") for n in range(30)]
    file = ak.file("log.csv", [header, *rows])
    said = ak.refuses("start", file)
    assert all(each in said for each in (*header[1:], f"--{field}")) and ak("status") == []
    assert ak("start", file, f"--{field}", header[1])["columns"][field] == header[1]


def test_a_start_can_be_made_again_by_the_command_that_it_prints(here):
    here.file("log.jsonl", texts(30))
    said = answerkey("start", "log.jsonl", "--people", "v,w").out
    refused = answerkey("start", "log.jsonl", "--labels", "a,b").err
    assert "task delete log`" in refused
    assert answerkey(*re.search("first run `answerkey (.*)`", said)[1].split()).code == 0
    again = answerkey("start", "log.jsonl", "--people", "v,w", "--labels", "a,b")
    assert again.code == 0 and "The rows go to v, w" in again.out


def test_a_check_goes_by_the_words_in_names_and_says_all_that_it_lacks(here, server):
    here.models(server.url, *VOTERS)
    flags = ("--models", ",".join(VOTERS), "--dry-run")

    def quiz(*header):
        return here.file("quiz.csv", [header, *QUIZ[1:]])

    found = here("check-keys", quiz("Problem text", "Expected result", "Owner"), *flags)
    assert found["guessed"] == {"input": "Problem text", "key": "Expected result"}
    said = here.refuses("check-keys", quiz("Aufgabe", "Ergebnis", "Fach"), *flags)
    assert 'no column "input"' in said and "like the key" in said


def test_an_import_takes_usual_columns_and_a_key_only_where_nobody_labels(ak):
    file = ak.file("quiz.csv", QUIZ)
    ak("task", "add", "t", "--kind", "answer")
    said = ak.run("import", "t", file).out
    assert 'it took input from "question". To' in said and "Next: Draw a sample." in said
    ak("task", "add", "keyed", "--kind", "answer", "--annotators", 0)
    found = ak("import", "keyed", file)
    assert found["guessed"] == {"input": "question", "key": "answer", "stratum": "subject"}
    assert found["first_row"]["key"] == "0"


def test_a_file_that_reads_as_it_is_gets_no_guess(ak):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    found = ak("import", "t", ak.file("quiz.csv", QUIZ), "--input", "question")
    assert (found["guessed"], found["first_row"]["key"]) == ({}, None)


def test_an_import_never_chooses_between_columns_or_by_length(ak):
    ak("task", "add", "t", "--kind", "answer")
    two = ak.file("two.csv", [("question", "text"), ("Who?", "A passage.")])
    assert 'any of the columns "question", "text"' in ak.refuses("import", "t", two)
    assert "no column" in ak.refuses("import", "t", ak.file("a.csv", [("nr", "body"), (1, "Who?")]))
    piped = in_own_process("-C", ak.root, "import", "t", "-", input='{"question": "Who?"}\n')
    assert piped.code == 2 and "--input" in piped.err


def test_a_file_with_nothing_under_its_usual_names_is_refused_for_that(ak):
    ak("task", "add", "t", "--kind", "answer")
    assert "has no rows" in ak.refuses("import", "t", ak.file("head.csv", QUIZ[:1]))
    blank = ak.file("blank.csv", [QUIZ[0], *(("", *row[1:]) for row in QUIZ[1:])])
    said = ak.refuses("import", "t", blank)
    assert 'the column "question" is empty' in said and "--input" in said


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_check_needs_only_its_file_and_its_models(here, server, suffix):
    here.file("quiz.csv", QUIZ)
    book_of({"Quiz": QUIZ}).save("quiz.xlsx")
    models = ("--models", ",".join(f"openai/{each}" for each in VOTERS), "--api-base", server.url)
    said = answerkey("check-keys", f"quiz.{suffix}", *models).out
    assert 'key from "answer", stratum from "subject"' in said and "metadata" not in said
    assert (here.folder / f"quiz.checked.{suffix}").is_file()
    named = ("--input", "question", "--key", "answer", "--stratum", "subject", "--json")
    assert answerkey("check-keys", f"quiz.{suffix}", *models, *named).json["calls"] == 0
    assert len(answerkey("-C", "quiz.checked.answerkey", "status", "--json").json) == 1


@pytest.mark.parametrize(
    ("header", "cause"),
    [(("answer", "gold"), "any of the columns"), (("solution", "topic"), "no row has a key")],
)
def test_a_check_pays_for_no_doubtful_key(here, server, header, cause):
    here.models(server.url, *VOTERS)
    file = here.file("quiz.csv", [("question", *header), *QUIZ[1:]])
    assert cause in here.refuses("check-keys", file, "--models", ",".join(VOTERS))
    assert not server.calls and here("status") == []


def test_only_a_first_sample_has_a_usual_size(ak):
    ak("task", "add", "t", "--kind", "answer")
    ak("import", "t", ak.file("a.jsonl", texts(230)))
    said = ak.run("sample", "t").out
    assert "has 200 rows" in said and "can detect about" in said and "people add" in said
    assert "200 rows already" in ak.refuses("sample", "t")


def test_several_people_are_added_together_or_not_at_all(ak):
    assert [each["name"] for each in ak("people", "add", "v", "w")] == ["v", "w"]
    assert "already" in ak.refuses("people", "add", "x", "w")
    assert "one person" in ak.refuses("people", "add", "x", "y", "--email", "x@example.org")
    assert len(ak("people", "list")) == 2


def test_a_vote_takes_the_last_voters_while_the_settings_describe_them(ak, server):
    ak.models(server.url, *VOTERS)
    ak.task(sums(3), "--annotators", 0)
    assert "no voters yet" in ak.refuses("vote", "t")
    assert "Next: Freeze" in ak.run("vote", "t", "--models", ",".join(VOTERS)).out
    ak.add(sums(2, start=3))
    assert ak("vote", "t")["calls"] == 6
    settings = ak.root / "answerkey.toml"
    settings.write_text(settings.read_text().replace("openai/one", "openai/other"))
    assert "not as answerkey.toml now has them" in ak.refuses("vote", "t")


def test_voters_that_were_named_with_a_server_are_not_sent_elsewhere(ak, server):
    ak.task(sums(3), "--annotators", 0)
    models = ",".join(f"openai/{each}" for each in VOTERS)
    ak("vote", "t", "--models", models, "--api-base", server.url)
    assert "--models" in ak.refuses("vote", "t")


def test_a_file_of_disputes_has_the_columns_that_resolve_reads(ak):
    ak.task(texts(2), "--labels", "yes,no", kind="label")
    ak.labels(
        *((f"m{n}", who, label) for n in (0, 1) for who, label in (("v", "yes"), ("w", "no")))
    )
    out = ak.folder / "disputed.csv"
    assert "resolve t --from" in ak.run("rows", "t", "--state", "disputed", "--out", out).out
    header, first, second = csv.reader(out.read_text("utf-8-sig").splitlines())
    first[header.index("label")], second[header.index("action")] = "yes", "drop"
    second[header.index("reason")] = "It is unclear."
    done = ak("resolve", "t", "--from", ak.file("disputed.csv", [header, first, second]))
    assert (done["resolved"], done["dropped"]) == (1, 1)


def test_a_forms_file_of_disputes_has_a_line_for_each_question_that_waits(ak):
    form_task(ak, "rag", replies(3))
    fine, faulty = {"correct": "yes", "grounded": "yes"}, {"correct": "no", "grounded": "no"}
    opinions = {"r0": faulty, "r1": fine | {"grounded": "no"}, "r2": fine}
    give(ak, *[(item, "x", fine) for item in opinions])
    give(ak, *[(item, "y", said) for item, said in opinions.items()])
    ak("rows", "t", "--state", "disputed", "--out", out := ak.folder / "disputed.jsonl")
    lines = sorted(read_lines(out), key=itemgetter("item", "question"))
    asked = [("r0", "correct"), ("r0", "grounded"), ("r1", "grounded")]
    assert [(each["item"], each["question"]) for each in lines] == asked
    unnamed = ak.file("unnamed.jsonl", [lines[0] | {"question": "", "label": "yes"}])
    assert 'Under "question", write one of' in ak.refuses("resolve", "t", "--from", unnamed)
    decided = [*(each | {"label": "yes"} for each in lines[:2]), lines[2] | {"action": "drop"}]
    done = ak("resolve", "t", "--from", ak.file("decided.jsonl", decided))
    assert (done["dropped"], done["remaining"], ak("status", "t")["dropped"]) == (1, 0, 1)


def test_a_file_of_contested_rows_has_the_answer_that_the_models_give(ak):
    ak.task(sums(3), "--annotators", 0)
    votes = [
        {"id": f"q{n}", "model": model, "reply": f"ANSWER: {2 * n + (n == 1)}", "simulated": True}
        for n in range(3)
        for model in "abc"
    ]
    ak("vote", "t", "--models", "a,b,c", "--replies", ak.file("votes.jsonl", votes))
    ak("rows", "t", "--state", "contested", "--out", out := ak.folder / "contested.jsonl")
    assert [(each["settled_key"], each["suggested_key"]) for each in read_lines(out)] == [
        ("2", "3")
    ]


def test_a_set_that_one_answer_passes_is_frozen_with_a_warning(ak):
    ak.task([each | {"key": '{"total": 1}'} for each in sums(12)], "--annotators", 0)
    waived = ("--waive", "vote", "--waive", "strata", "--reason", "a test")
    assert "passes 12 of the 12 rows" in " ".join(ak("freeze", "t", *waived)["warnings"])
    replies = [
        {"id": f"q{n}", "model": model, "reply": f'{{"total": {total}}}'}
        for n in range(12)
        for model, total in (("good", 1), ("bad", 2))
    ]
    said = ak.run("score", "t", "--replies", ak.file("replies.jsonl", replies)).out
    assert 'answer, {"total": 1}, scores' in said and "By field" in said
    assert re.search(r"good +q\d+ +What is", ak.run("compare", "t", "good", "bad").out)


def test_commas_in_other_quoted_cells_do_not_make_two_rows_of_one(ak):
    ak("task", "add", "t", "--kind", "answer")
    row = ("q1", "First, second, third, fourth.\nWhich?", '["w", "x", "y", "z"]', "A")
    file = ak.file("a.csv", [("id", "input", "options", "key"), row])
    assert ak("import", "t", file)["warnings"] == []


@pytest.mark.parametrize("command", ["sample", "compare", "run", "power", "people add"])
def test_help_shows_none_of_typers_own_notation(command):
    said = answerkey(*command.split(), "--help").out
    assert not re.search(r"\{[A-Z]|<\w|[<>]=|\[\]", said), said
