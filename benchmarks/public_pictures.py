"""The figures of the public data with pictures. public_figures.py runs these."""

from collections import Counter

import harness  # noqa: F401
from public_written import ANSWERS, UNVOTED, read_lines, verdicts

from support.model_server import ModelServer


def math_vision(check, folder):
    file = folder / "questions.jsonl"
    questions = {str(each["id"]): each for each in read_lines(file)}
    check.run("task", "add", "mv", *ANSWERS)
    columns = ("--input", "question", "--key", "answer", "--image", "image")
    check.same("math-vision rows", check.run("import", "mv", file, *columns)["imported"], 152)
    check.run("sample", "mv", "--all")
    check.run("freeze", "mv", *UNVOTED)
    check.run("score", "mv", "--replies", folder / "replies.jsonl")
    ours = {(each["id"], each["model"]): each["verdict"] for each in verdicts(check, "mv")}
    replies = read_lines(folder / "replies.jsonl")
    agreed = sum(
        (ours[str(each["id"]), each["model"]] == "correct") == each["published_correct"]
        for each in replies
    )
    what = f"math-vision verdicts as published, on {agreed} of {len(replies)}, are 97% or more"
    check.same(what, agreed / len(replies) >= 0.97, True)
    server = ModelServer(lambda call: "ANSWER: A")  # a simulated model
    check.run("run", "mv", "--model", "openai/m", "--api-base", server.url)
    server.close()
    sent = {tuple(call.files): call.prompt for call in server.calls}
    own = Counter(
        each["question"].partition("<image")[0].strip()
        in sent.get(((folder / each["image"]).read_bytes(),), "")
        for each in questions.values()
    )
    check.same("math-vision calls with their own row's picture, and no other", own[True], 152)
