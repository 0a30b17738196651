"""A version's judge in an export. The other tool asks it through LiteLLM, in the same words."""

from dataclasses import asdict
from typing import Any

from keyvalidation.content.parts import Attachment
from keyvalidation.datasets.criteria import judged_criteria, own_judge
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.datasets.judges import frozen_terms
from keyvalidation.errors import AnswerkeyError
from keyvalidation.wording import marked

_REPLY = "\0the reply\0"  # which no stored text can hold
JUDGING_SCRIPT = """

import base64  # noqa: E402
import mimetypes  # noqa: E402
import os  # noqa: E402
import re  # noqa: E402

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")

import litellm  # noqa: E402

from {package}.checks.base import undecided  # noqa: E402
from {package}.checks.questions import JudgeQuestion, ShownExample  # noqa: E402
from {package}.checks.reading.thinking import said_in  # noqa: E402
from {package}.checks.registry import lacks_findings  # noqa: E402

JUDGE = json.loads((HERE / "judge.json").read_bytes())
SERVER = {{}}
if address := os.environ.get("ANSWERKEY_JUDGE_API_BASE"):
    SERVER = {{"api_base": address, "api_key": os.environ.get("ANSWERKEY_JUDGE_API_KEY", "none")}}
elif JUDGE["own_server"]:
    raise SystemExit("The judge is on a server of its own. Set ANSWERKEY_JUDGE_API_BASE.")


def with_images(text, images):
    # `images` gives the files that each mark stands for.
    parts = []
    for piece in re.split("(" + "|".join(map(re.escape, images)) + ")", text):
        for path in images.get(piece, ()):
            data = base64.b64encode((HERE / path).read_bytes()).decode()
            url = f"data:{{mimetypes.guess_type(path)[0]}};base64,{{data}}"
            parts.append({{"type": "image_url", "image_url": {{"url": url}}}})
        if piece.strip() and piece not in images:
            parts.append({{"type": "text", "text": piece}})
    return parts


def ask(fields, texts, reply, images):
    data = [(title, reply if text is None else text) for title, text in texts]
    examples = [ShownExample(*each) for each in fields["examples"]]
    question = JudgeQuestion(**fields | {{"data": data, "examples": examples}})
    messages = [{{"role": "system", "content": JUDGE["system"]}}] if JUDGE["system"] else []
    content = with_images(question.text, images) if images else question.text
    messages.append({{"role": "user", "content": content}})
    said = litellm.completion(model=JUDGE["id"], messages=messages, **JUDGE["parameters"], **SERVER)
    return question.read(said.choices[0].message.content or "")


def verdict_on(row, reply):
    met, text = {{}}, said_in(reply).strip()[: JUDGE["max_length"]]
    images = JUDGE["images"] | row.get("images", {{}})
    for each in row["check"]["criteria"] if lacks_findings(row["check"], reply, None) else ():
        asked = JUDGE["questions"][each["name"]].items()
        said = {{ask(fields, row["judged"][part], text, images) for part, fields in asked}}
        if None in said:
            return undecided("the judge gave no verdict", None, None)
        # A choice that changes with the order of a pair is a tie.
        met[each["name"]] = (said.pop() if len(said) == 1 else "tie") in each["pass"]
    return check_reply({{**row["check"], "met": met}}, reply)


def corrected(passed):
    # The share that people would pass, if the judge errs as it did on the logged replies.
    catches, alarms = (JUDGE["errors"][name]["value"] for name in ("catches", "false_alarms"))
    return min(max((passed - (1 - catches)) / (catches - alarms), 0), 1)
"""


class ExportedJudge:
    def __init__(self, dataset: FrozenVersion) -> None:
        judge = own_judge(dataset.manifest)
        is_usable = judge and judge["errors"]["beats_guessing"]
        if not (judge and is_usable) or judge["recorded"]:
            raise AnswerkeyError(
                "This version has no judge that beats guessing and that another tool could ask.",
                code="all_need_judges",
            )
        criteria = judged_criteria(dataset, judge)
        assert criteria
        self._judge, self._criteria = judge, criteria

    def fields(self, row: FrozenRow) -> dict[str, Any]:
        """Return judge.json. Each question lacks its texts, which differ from row to row."""
        questions: dict[str, dict[str, Any]] = {name: {} for name in self._criteria.briefs}
        for (name, part), question in self._criteria.questions(row.item, _REPLY, None).items():
            questions[name][part] = asdict(question) | {"data": [], "attachments": []}
        return {**self._judge, **frozen_terms(self._judge), "questions": questions}

    def texts(self, row: FrozenRow) -> dict[str, list[tuple[str, str | None]]]:
        """Return the titled texts that the judge reads, by part, with None where the reply goes."""
        most = self._judge["max_length"]
        return {
            part: [(title, None if text == _REPLY[:most] else text) for title, text in asked.data]
            for (_, part), asked in self._criteria.questions(row.item, _REPLY, most).items()
        }

    @property
    def attachments(self) -> list[Attachment]:
        """Those of its examples."""
        examples = (each for brief in self._criteria.briefs.values() for each in brief.examples)
        return [file for each in examples for file in each.content.attached]

    @property
    def notes(self) -> list[str]:
        judge = self._judge
        server = "Set" if judge["own_server"] else "To reach it on another server, set"
        return [
            f"The judge is {marked(judge['id'], judge['simulated'])}, with its instructions and "
            f"examples. {server} ANSWERKEY_JUDGE_API_BASE, and ANSWERKEY_JUDGE_API_KEY if that takes a key.",
            "`accuracy` is corrected by the judge's measured errors, and assumes that it errs alike on "
            "your model. `at_least`, and promptfoo's pass rate, are the share that the judge passes. "
            "No interval here allows for the judge.",
            "Nothing here refuses a model of the judge's own family, or stores the judge's replies.",
        ]
