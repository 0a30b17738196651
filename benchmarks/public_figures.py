"""Reproduce the published figures of public data through the commands alone.

Usage: python benchmarks/public_figures.py FOLDER [SET ...].

FOLDER needs a subfolder for each set, reshaped into these files:

- banking77: queries.csv
- bfcl: questions.jsonl, keys.jsonl and replies.jsonl
- evouna: questions.jsonl and replies.jsonl, each with the prefixes nq- and triviaqa-
- faithbench: summaries.jsonl
- financebench, gsm8k and math: questions.jsonl and replies.jsonl
- llmbar: pairs.jsonl, judges.csv and prompts.csv
- math-vision: questions.jsonl, images/ and replies.jsonl
- mmlu-redux: questions.jsonl, replies.csv and review.csv
- nq301: questions.jsonl and answers.csv
- pandalm: pairs.jsonl, labels.csv and judges.csv
- spider: questions.jsonl, databases/ and replies.jsonl
- tau-bench: airline.json
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from public_agents import bfcl, spider_results, tau_bench
from public_pictures import math_vision
from public_written import UNVOTED, evouna, financebench, math, nq301, spider
from sklearn.metrics import f1_score, precision_recall_fscore_support

WRITTEN = (evouna, financebench, spider, nq301, math)
AGENTS = (tau_bench, bfcl, spider_results)
VOTERS = "anthropic_claude-3-5-sonnet-20240620,openai_gpt-4o-2024-05-13,meta_llama-3.1-405b-instruct-turbo"


class Check:
    def __init__(self, root):
        self.root, self.misses = root, 0

    def run(self, *arguments, code=0):
        command = [sys.executable, "-m", "keyvalidation", "-C", self.root, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != code:
            sys.exit(done.stderr)
        return json.loads(done.stdout)

    def load(self, task, file, *flags, by=()):
        self.run("task", "add", task, *flags)
        imported = self.run("import", task, file)["imported"]
        self.run("sample", task, "--all", *by)
        return imported

    def same(self, what, got, published):
        self.misses += got != published
        print(
            f"ok    {what}: {got}"
            if got == published
            else f"MISS  {what}: {got}, published {published}"
        )


def rows(frozen, split="dev"):
    return [
        json.loads(line)
        for line in (Path(frozen["path"]) / f"{split}.jsonl").read_bytes().splitlines()
    ]


def pandalm(check, folder):
    imported = check.load(
        "pandalm", folder / "pairs.jsonl", "--kind", "pairwise", "--annotators", "3"
    )
    check.same("pandalm pairs", imported, 999)
    check.run("labels", "import", "pandalm", folder / "labels.csv", "--source", "people")
    figures = check.run("agreement", "pandalm")
    kappas = [round(pair["kappa"]["value"], 6) for pair in figures["cohen"]]
    check.same("pandalm Cohen's kappas", kappas, [0.852023, 0.878944, 0.861661])
    overall = [round(figures[name]["value"], 6) for name in ("fleiss", "alpha", "percent")]
    check.same("pandalm Fleiss, alpha, raw", overall, [0.864175, 0.864221, 0.919920])
    check.same("pandalm disputes", check.run("status", "pandalm")["disputed"], 120)
    check.run("resolve", "pandalm", "--majority")
    cards = check.run("judge", "pandalm", "--verdicts", folder / "judges.csv")["judges"]
    check.same(
        "pandalm judges equal to the majority, unreadable",
        {each["judge"]: [each["agreed"], each["unreadable"]] for each in cards},
        {"gpt-3.5-turbo": [697, 25], "pandalm-7b": [667, 0]},
    )
    ranking = check.run("rank", "pandalm")["models"]
    check.same(
        "pandalm log-strengths",
        [round(each["strength"]["value"], 3) for each in ranking],
        [0.724, 0.074, -0.018, -0.243, -0.537],
    )
    keys = Counter(row["key"] for row in rows(check.run("freeze", "pandalm", *UNVOTED)))
    check.same("pandalm majority a, b, tie", [keys["a"], keys["b"], keys["tie"]], [422, 472, 105])
    with tempfile.TemporaryDirectory() as root:  # this project has every pair among its dev rows
        apart = Check(root)
        apart.run("init", root)
        _split_holds(apart, folder)
    check.misses += apart.misses


def _split_holds(check, folder):
    """Through a second version, with added rows and corrected keys."""
    pairs = [json.loads(line) for line in (folder / "pairs.jsonl").read_bytes().splitlines()]
    check.run("task", "add", "split", "--kind", "pairwise", "--annotators", "0")
    items, corrections, sides = Path(check.root, "part.jsonl"), Path(check.root, "keys.csv"), {}
    corrections.write_text("item,label\n" + "".join(f"{each['id']},b\n" for each in pairs[:500:10]))
    for part in (pairs[:600:2], pairs):
        items.write_text("".join(json.dumps({**each, "key": "a"}) + "\n" for each in part))
        check.run("import", "split", items, "--as-is")  # the keys are made up, and all alike
        check.run("sample", "split", "--all")
        if sides:
            check.run("resolve", "split", "--from", corrections)
        frozen = check.run("freeze", "split", *UNVOTED[2:])
        for split in ("dev", "heldout"):
            for row in rows(frozen, split):
                sides.setdefault(row["item"]["input"], set()).add(split)
        what = "pandalm v{version} ({dev} dev, {heldout} held-out), inputs on both sides".format(
            **frozen
        )
        check.same(what, sum(len(each) > 1 for each in sides.values()), 0)
        check.same("pandalm has rows on each side", frozen["dev"] > 0 < frozen["heldout"], True)


def mmlu_redux(check, folder):
    flags = ("--kind", "answer", "--annotators", "0")
    check.load("mmlu", folder / "questions.jsonl", *flags, by=("--by", "subject"))
    vote = check.run("vote", "mmlu", "--models", VOTERS, "--replies", folder / "replies.csv")
    check.same("mmlu-redux kept, contested", [vote["kept"], vote["contested"]], [2537, 363])
    check.run("resolve", "mmlu", "--contested", "keep")
    check.run("freeze", "mmlu", "--heldout", "0")
    check.run(
        "score",
        "mmlu",
        "--replies",
        folder / "replies.csv",
        "--waive",
        "voter",
        "--reason",
        "all 14",
    )
    with (folder / "review.csv").open(newline="") as file:
        wrong = {row["id"] for row in csv.DictReader(file) if row["finding"] == "wrong_groundtruth"}
    check.same("mmlu-redux wrong keys contested", len(wrong.intersection(vote["review"])), 33)
    found = len(wrong.intersection(check.run("audit", "mmlu")["suspect_keys"][:145]))
    check.same(
        f"mmlu-redux wrong keys in the audit's first 145 ({found}) reach 19", found >= 19, True
    )
    _checked_keys(check, folder, wrong)


def _checked_keys(check, folder, wrong):
    flags = (
        "--replies",
        folder / "replies.csv",
        "--stratum",
        "subject",
        "--out",
        Path(check.root, "checked.jsonl"),
    )
    found = check.run("check-keys", folder / "questions.jsonl", "--models", VOTERS, *flags)
    check.same("check-keys kept, contested", [found["kept"], found["contested"]], [2537, 363])
    for first, least in ((58, 17), (145, 23)):
        count = len(wrong.intersection(found["suspects"][:first]))
        check.same(
            f"check-keys wrong keys in the first {first} ({count}) reach {least}",
            count >= least,
            True,
        )


def gsm8k(check, folder):
    check.load(
        "gsm8k",
        folder / "questions.jsonl",
        "--kind",
        "answer",
        "--annotators",
        "0",
        "--marker",
        "A:",
    )
    check.run("freeze", "gsm8k", *UNVOTED)
    published = {
        "175b_verification": [742, 0.5356, 0.5891],
        "6b_verification": [515, 0.3645, 0.4171],
        "175b_finetuning": [458, 0.3220, 0.3733],
        "6b_finetuning": [286, 0.1954, 0.2399],
    }
    board = check.run("score", "gsm8k", "--replies", folder / "replies.jsonl")
    entries = {entry["model"]: entry for entry in board["models"]}
    for model, figures in published.items():
        interval = [round(entries[model]["accuracy"][end], 4) for end in ("low", "high")]
        check.same(f"gsm8k {model}", [entries[model]["correct"], *interval], figures)
    paired = check.run("compare", "gsm8k", "6b_verification", "175b_finetuning")
    check.same(
        "gsm8k rows won and lost, difference, p",
        [
            paired["a_better"],
            paired["b_better"],
            round(paired["difference"]["value"], 4),
            round(paired["p"], 5),
        ],
        [209, 152, 0.0432, 0.00315],
    )


def llmbar(check, folder):
    check.load("llmbar", folder / "pairs.jsonl", "--kind", "pairwise", "--annotators", "0")
    published = {
        "GPT-4": [95, 5, 0, 93, 101, 200],
        "LLaMA2": [79, 21, 0, 70, 103, 200],
        "PaLM2": [78, 20, 2, 73, 108, 196],
        "ChatGPT": [71, 29, 0, 67, 121, 200],
        "Falcon": [52, 48, 0, 50, 148, 200],
    }
    cards = check.run("judge", "llmbar", "--verdicts", folder / "judges.csv")["judges"]
    fields = ("consistent", "flipped", "unreadable", "agreed", "first_slot_chosen", "choices")
    found = {each["judge"]: [each[name] for name in fields] for each in cards}
    for judge, figures in published.items():
        check.same(f"llmbar {judge}", found[judge], figures)
    prompts = [f"GPT-4 {each}" for each in ("Vanilla_NoRules", "Vanilla", "Metrics_Reference")]
    cards = check.run("judge", "llmbar", "--verdicts", folder / "prompts.csv")["judges"]
    agreed = {each["judge"]: each["agreed"] for each in cards}
    check.same("llmbar prompts", [agreed[each] for each in prompts], [92, 93, 94])
    found = check.run("judge", "llmbar", "--compare", f"{prompts[2]},{prompts[0]}")
    figures = [*(each["only_right"] for each in found["judges"]), found["p"], found["better"]]
    check.same("llmbar, the last prompt against the first", figures, [3, 1, 0.625, None])


def banking77(check, folder):
    check.run("task", "add", "banking", "--kind", "answer")
    result = check.run("import", "banking", folder / "queries.csv", "--input", "text")
    check.same("banking77 queries", result["imported"] + result["duplicates"], 10_003)
    strata = check.run("sample", "banking", "-n", "1500", "--by", "category")["strata"]
    check.same("banking77 categories under 1%", 77 - len(strata.keys() - {"long-tail"}), 11)
    banking77_labels(check, folder)
    banking77_split(check, folder)


def add_router(check, folder):
    """Sample every query for a task of its 77 labels, and return those."""
    with (folder / "queries.csv").open(encoding="utf-8", newline="") as file:
        labels = sorted({each["category"] for each in csv.DictReader(file)})
    kind = ("--kind", "label", "--labels", ",".join(labels))
    check.run("task", "add", "router", *kind, "--annotators", "0")
    columns = ("--input", "text", "--key", "category")
    check.run("import", "router", folder / "queries.csv", *columns, "--skip-bad")
    check.run("sample", "router", "--all")
    return labels


def banking77_split(check, folder):
    """It needs a project of its own, since a text keeps the side that any task has given it."""
    with tempfile.TemporaryDirectory() as root:
        (own := Check(root)).run("init", root)
        add_router(own, folder)
        frozen = own.run("freeze", "router", *UNVOTED, "--heldout", "0.2")
        check.same("banking77 share held out", round(frozen["heldout"] / 10_003, 2), 0.2)
        found = own.run("contamination", "router")["flagged"]
        check.same("banking77 dev rows found among the held-out ones", len(found), 0)


def banking77_labels(check, folder):
    """A simulated router errs on a fifth of the queries, and never gives the first label."""
    labels = add_router(check, folder)
    frozen, chance = rows(check.run("freeze", "router", *UNVOTED)), random.Random(0)
    keys = [row["key"] for row in frozen]
    answers = [
        key if key != labels[0] and chance.random() < 0.8 else chance.choice(labels[1:])
        for key in keys
    ]
    replies = Path(check.root, "router.jsonl")
    lines = (
        {"id": row["id"], "model": "router", "reply": f"ANSWER: {answer}", "simulated": True}
        for row, answer in zip(frozen, answers, strict=True)
    )
    replies.write_text("".join(json.dumps(line) + "\n" for line in lines))
    [scored] = check.run("score", "router", "--replies", replies)["models"]
    figures = precision_recall_fscore_support(keys, answers, labels=labels, zero_division=0)
    equal = sum(
        own["support"] == support
        and all(
            abs((own[name]["value"] or 0) - theirs) < 1e-9
            for name, theirs in zip(("precision", "recall", "f1"), expected, strict=True)
        )
        for own, *expected, support in zip(map(scored["labels"].get, labels), *figures, strict=True)
    )
    check.same("banking77 labels whose four figures equal scikit-learn's", equal, 77)
    macro = float(f1_score(keys, answers, average="macro"))
    check.same("banking77 macro F1", round(scored["macro_f1"]["value"], 9), round(macro, 9))


def main():
    if len(sys.argv) < 2 or not Path(sys.argv[1], "pandalm").is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as root:
        check = Check(root)
        check.run("init", root)
        for part in (pandalm, mmlu_redux, gsm8k, llmbar, banking77, *WRITTEN, math_vision, *AGENTS):
            name = part.__name__.removesuffix("_results").replace("_", "-")
            if name in (sys.argv[2:] or [name]):
                part(check, Path(sys.argv[1], name))
    sys.exit(check.misses > 0)


if __name__ == "__main__":
    main()
