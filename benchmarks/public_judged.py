"""Whether scores that allow for a weak judge hold people's rate, on faithbench, through the commands.

Usage: python benchmarks/public_judged.py FOLDER [CHOICES [SEED]]. FOLDER is the public data's faithbench.
Three models' summaries are the logged replies. The other seven are scored on each judge's recorded
verdicts, with no check by people.
"""

import json
import random
import secrets
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from public_figures import Check
from public_written import read_lines

FORM = """
[[questions]]
name = "grounded"
ask = "Does the passage support all that the summary says?"
kind = "label"
labels = ["yes", "no"]
pass = ["yes"]
"""
WAIVED = [part for gate in ("vote", "agreement", "strata") for part in ("--waive", gate)]


def written(check, name, lines):
    path = Path(check.root) / name
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    return path


def item_of(summary):
    return f"{summary['id']} {summary['model']}"


def verdicts_on(summary, **about):
    return [{**about, "judge": name, "verdict": said} for name, said in summary["judges"].items()]


def load(check, logged):
    """Import these summaries with people's labels and the judges' verdicts. Return the cards."""
    (form := Path(check.root) / "form.toml").write_text(FORM)
    shown = ("input", "context", "response")
    items = [{"id": item_of(each), **{name: each[name] for name in shown}} for each in logged]
    check.load("faith", written(check, "logs.jsonl", items), "--form", form, "--annotators", "1")
    labels = [
        {"item": item_of(each), "annotator": "faithbench", "question": "grounded"}
        | {"label": each["grounded"]}
        for each in logged
    ]
    check.run(
        "labels", "import", "faith", written(check, "labels.jsonl", labels), "--source", "people"
    )
    verdicts = [one for each in logged for one in verdicts_on(each, item=item_of(each))]
    path = written(check, "on-logs.jsonl", verdicts)
    return check.run("judge", "faith", "--verdicts", path)["judges"]


def card_is_right(summaries):
    with tempfile.TemporaryDirectory() as root:
        (check := Check(root)).run("init", root)
        card = next(each for each in load(check, summaries) if each["judge"] == "gpt_4o")
    counts = [card[name] for name in ("caught", "faults", "alarms", "sound")]
    check.same("gpt_4o's catches and false alarms", counts, [35, 207, 7, 173])
    return not check.misses


def freeze(check, logged):
    load(check, logged)
    frozen = check.run("freeze", "faith", "--heldout", "0", *WAIVED, "--reason", "one label a row")
    return [row["id"] for row in read_lines(Path(frozen["path"]) / "dev.jsonl")]


def scores_by_judge(summaries, chosen):
    """Yield each judge, with each other model's interval and its rate by people."""
    with tempfile.TemporaryDirectory() as root:
        (check := Check(root)).run("init", root)
        rows = freeze(check, [each for each in summaries if each["model"] in chosen])
        others = [each for each in summaries if each["model"] not in chosen]
        answers = [(row, each) for row in rows for each in others if row.split()[0] == each["id"]]
        replies = [
            {"id": row, "model": one["model"], "reply": one["response"]} for row, one in answers
        ]
        verdicts = [
            each for row, one in answers for each in verdicts_on(one, id=row, model=one["model"])
        ]
        files = ["--replies", written(check, "replies.jsonl", replies)]
        files += ["--verdicts", written(check, "verdicts.jsonl", verdicts)]
        for judge in summaries[0]["judges"]:
            found = []
            for entry in check.run("score", "faith", *files, "--judge", judge)["models"]:
                own = [
                    each["grounded"] == "yes" for each in others if each["model"] == entry["model"]
                ]
                found.append((entry["accuracy"], fmean(own)))
            yield judge, found


def main():
    summaries = list(read_lines(Path(sys.argv[1]) / "summaries.jsonl"))
    choices = int(sys.argv[2]) if sys.argv[2:] else 6
    seed = int(sys.argv[3]) if sys.argv[3:] else secrets.randbelow(10**6)
    models, draw = sorted({each["model"] for each in summaries}), random.Random(seed)
    held, scores = defaultdict(list), defaultdict(list)
    for _ in range(choices):
        for judge, found in scores_by_judge(summaries, draw.sample(models, 3)):
            held[judge].append(sum(score["low"] <= rate <= score["high"] for score, rate in found))
            scores[judge] += [score for score, _ in found]
    print(
        f"Seed {seed}.\nJudge           No number  Width with one  Held, of 7, for each choice of three"
    )
    for judge, own in scores.items():
        widths = [each["high"] - each["low"] for each in own if each["value"] is not None]
        width = f"{100 * fmean(widths):.1f}" if widths else "-"
        print(f"{judge:15} {len(own) - len(widths):3} of {len(own):2} {width:>15}  {held[judge]}")
    sys.exit(not card_is_right(summaries) or min(map(min, held.values())) < 6)


if __name__ == "__main__":
    main()
