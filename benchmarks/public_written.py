"""The figures of the public data with written keys. public_figures.py runs these."""

import csv
import json
import re
from pathlib import Path

from keyvalidation.stats.estimate import Estimate

UNVOTED = ("--heldout", "0", "--waive", "vote", "--reason", "reproducing published figures")
ANSWERS = ("--kind", "answer", "--annotators", "0")


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def write_lines(check, name, lines):
    path = Path(check.root, name)
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    return path


def verdicts(check, task):
    return check.run("replay", task, "--limit", "1000000")


def evouna(check, folder):
    # Release 0.2.0's agreement with people, and its credits that they rejected.
    for name, agreed_before, rejected_before in (("nq", 0.8954, 103), ("triviaqa", 0.9523, 19)):
        check.load(name, folder / f"{name}-questions.jsonl", *ANSWERS)
        check.run("freeze", name, *UNVOTED)
        replies = folder / f"{name}-replies.jsonl"
        board = check.run("score", name, "--replies", replies)
        check.same(
            f"{name} claims no leader by rules alone", "not known yet" in board["sentence"], True
        )
        rules = {
            each["model"]: Estimate(**each["accuracy"]).as_percent() for each in board["models"]
        }
        people = {
            (each["id"], each["model"]): each["people_correct"] for each in read_lines(replies)
        }
        said = [
            (each["verdict"] == "correct", people[each["id"], each["model"]])
            for each in verdicts(check, name)
        ]
        agreed = sum(ours == theirs for ours, theirs in said) / len(said)
        credits = [theirs for ours, theirs in said if ours]
        rejected = len(credits) - sum(credits)
        check.same(
            f"{name} verdicts equal to people's ({agreed:.2%}) are at most 0.5 under {agreed_before:.2%}",
            agreed >= agreed_before - 0.005,
            True,
        )
        check.same(
            f"{name} credits that people reject ({rejected} of {len(credits):,}) are under {rejected_before}",
            rejected < rejected_before,
            True,
        )
        sample = Path(check.root, f"{name}-sample.jsonl")
        check.run("audit", name, "--decide", "100", "--out", sample)
        lines = [
            each | {"correct": people[each["id"], each["model"]]} for each in read_lines(sample)
        ]
        board = check.run("audit", name, "--decisions", write_lines(check, sample.name, lines))
        for entry in board["models"]:
            own = [is_right for (_, model), is_right in people.items() if model == entry["model"]]
            value, low, high = (entry["accuracy"][end] for end in ("value", "low", "high"))
            print(
                f"      {name} {entry['model']}: people {sum(own) / len(own):.1%}, rules "
                f"{rules[entry['model']]}, corrected {value:.1%} ({low:.1%} to {high:.1%})"
            )


def financebench(check, folder):
    check.load("finance", folder / "questions.jsonl", *ANSWERS)
    check.run("freeze", "finance", *UNVOTED)
    board = check.run("score", "finance", "--replies", folder / "replies.jsonl")
    people = {
        (each["id"], each["model"]): each["people"] for each in read_lines(folder / "replies.jsonl")
    }
    numbers = {
        each["id"]
        for each in read_lines(folder / "questions.jsonl")
        if re.fullmatch(r"[-$\d.,%]+", each["key"])
    }
    ours = verdicts(check, "finance")
    for each in ours:
        each["agrees"] = (each["verdict"] == "correct") == (
            people[each["id"], each["model"]] == "correct"
        )
    settled = [each["agrees"] for each in ours if not each["undecided"]]
    on_numbers = [each["agrees"] for each in ours if each["id"] in numbers]
    held, errors = 0, []
    for entry in board["models"]:
        own = [said == "correct" for (_, model), said in people.items() if model == entry["model"]]
        truth, score = sum(own) / len(own), Estimate(**entry["accuracy"])
        held += not score.excludes(truth)
        errors += [] if score.value is None else [abs(score.value - truth)]
        print(f"      {entry['model']}: people {truth:.1%}, rules {score.as_percent()}")
    for what, figure, is_met in (
        (
            "replies that rules settle, at least 45%",
            share := len(settled) / len(ours),
            share >= 0.45,
        ),
        (
            "of those, people differ on at most 3%",
            share := 1 - sum(settled) / len(settled),
            share <= 0.03,
        ),
        (
            "number keys equal to people's, at least 93%",
            share := sum(on_numbers) / len(on_numbers),
            share >= 0.93,
        ),
    ):
        check.same(f"financebench {what} ({figure:.1%})", is_met, True)
    check.same(
        f"financebench intervals that hold people's score ({held}) reach 15", held >= 15, True
    )
    far = sum(each >= 0.1 for each in errors)
    check.same(f"financebench values ten points off, of the {len(errors)} that are given", far, 0)


def spider(check, folder):
    """The keys alone, without their databases."""
    check.run("task", "add", "spider", *ANSWERS)
    check.run("import", "spider", folder / "questions.jsonl", "--unmap", "database")
    check.run("sample", "spider", "--all")
    check.run("freeze", "spider", *UNVOTED)
    opposite = {"<": ">", ">": "<", "<=": ">", ">=": "<", "=": "!=", "!=": "="}
    opposite |= {"AND": "OR", "OR": "AND", "ASC": "DESC", "DESC": "ASC"}
    reversed_keys = [
        {
            "id": row["id"],
            "model": f"operator {place}",
            "reply": row["key"][: found.start()]
            + opposite[found[0].upper()]
            + row["key"][found.end() :],
            "simulated": True,
        }
        for row in read_lines(folder / "questions.jsonl")
        for place, found in enumerate(
            re.finditer(r"(?i)[<>!]=|[<>=]|\b(?:AND|OR|ASC|DESC)\b", row["key"])
        )
    ]
    path = write_lines(check, "reversed.jsonl", reversed_keys)
    credited = sum(
        each["correct"]
        for each in check.run("score", "spider", "--replies", path, code=1)["models"]
    )
    check.same(
        f"spider keys credited with an operator reversed, of {len(reversed_keys)}", credited, 0
    )
    check.run("score", "spider", "--replies", folder / "replies.jsonl")
    same_rows = {
        (each["id"], each["model"]): each["same_rows"]
        for each in read_lines(folder / "replies.jsonl")
    }
    credits = [
        same_rows[each["id"], each["model"]]
        for each in verdicts(check, "spider")
        if each["verdict"] == "correct"
    ]
    check.same(
        f"spider real queries credited ({len(credits)}) that give other rows",
        credits.count(False),
        0,
    )


def nq301(check, folder):
    with (folder / "answers.csv").open(newline="", encoding="utf-8") as file:
        answers = list(csv.DictReader(file))
    labels = [
        {"item": place, "annotator": who, "label": each[who]}
        for place, each in enumerate(answers)
        for who in ("annotator1", "annotator2")
        if each[who]
    ]
    (pair,) = check.run("agreement", write_lines(check, "labels.jsonl", labels))["cohen"]
    figures = [pair["items"], round(pair["percent"]["value"], 4), round(pair["kappa"]["value"], 4)]
    check.same("nq301 items, raw agreement, kappa", figures, [1483, 0.8685, 0.7347])
    published = check.run(
        "agreement", folder / "NQ301_human.tsv", "--annotator-columns", "annotator1,annotator2"
    )
    check.same(
        "nq301 as published, kappa", round(published["cohen"][0]["kappa"]["value"], 4), 0.7347
    )
    check.same("nq301 accepted by people", sum(each["people"] == "Yes" for each in answers), 816)
    check.same(
        "nq301 GPT-4 equal to people",
        sum(each["gpt-4"] == each["people"] for each in answers),
        1261,
    )

    # Each answer becomes a row of its own, since the questions have different numbers of them.
    questions = {each["id"]: each for each in read_lines(folder / "questions.jsonl")}
    rows = [questions[each["id"]] | {"id": f"a{place}"} for place, each in enumerate(answers)]
    check.load("nq301", write_lines(check, "rows.jsonl", rows), *ANSWERS)
    check.run("freeze", "nq301", *UNVOTED)
    lines = [
        {"id": f"a{place}", "model": "various", "reply": each["answer"], "correct": each["gpt-4"]}
        for place, each in enumerate(answers)
    ]
    path = write_lines(check, "answers.jsonl", lines)

    def agreed():
        said = {each["id"]: each["verdict"] == "correct" for each in verdicts(check, "nq301")}
        return sum(
            said[f"a{place}"] == (each["people"] == "Yes") for place, each in enumerate(answers)
        )

    (entry,) = check.run("score", "nq301", "--replies", path)["models"]
    alone, calls = agreed(), entry["undecided"]
    check.run("audit", "nq301", "--decisions", path, "--decided-by", "gpt-4")
    print(
        f"      nq301 verdicts equal to people's, of {len(answers):,}: rules {alone:,}, rules and then "
        f"GPT-4 {agreed():,}. That takes {calls:,} judge calls, and saves {1 - calls / len(answers):.0%}."
    )


def math(check, folder):
    check.load("math", folder / "questions.jsonl", *ANSWERS)
    check.run("freeze", "math", *UNVOTED)
    check.run("score", "math", "--replies", folder / "replies.jsonl")
    credited = {
        (each["id"], each["reply"])
        for each in verdicts(check, "math")
        if each["verdict"] == "correct"
    }
    ours, right = [], []
    for each in read_lines(folder / "replies.jsonl"):
        was_missed = each["id"] == "m3" or (each["id"] == "m72" and "{10000}" in each["reply"])
        right.append(each["published_correct"] or was_missed)
        ours.append((each["id"], each["reply"]) in credited)
    wrongly = sum(one != other for one, other in zip(ours, right, strict=True))
    check.same("math credited, and misjudged", [sum(ours), wrongly], [737, 0])
