"""An export in the making, and what the formats share."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from keyvalidation.checks import SCORER_VERSION
from keyvalidation.checks.registry import is_built_in, takes_judge, types_in
from keyvalidation.content.messages import with_files
from keyvalidation.content.parts import Attachment, files_of
from keyvalidation.content.types import Prompt, chat_turns
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.exports.attached import ExportedFiles
from keyvalidation.datasets.exports.judging import JUDGING_SCRIPT, ExportedJudge
from keyvalidation.datasets.folder import CARD, json_lines
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import Writer
from keyvalidation.markdown import fenced, literal
from keyvalidation.stats.bounds import MOST_UNDECIDED
from keyvalidation.wording import counted

_CHECKS = f"answerkey_checks_{SCORER_VERSION}"
_NO_ACCURACY = (
    f"With over {MOST_UNDECIDED:.0%} of those, `accuracy` is NaN, and the score lies between `at_least` "
    "and `at_least` + `undecided`."
)
_LOADING = """\
import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE))

from {package}.checks import check_reply  # noqa: E402
from {package}.checks.sql.results import offer_folder  # noqa: E402
from {package}.stats.bounds import is_only_a_range  # noqa: E402

ROWS = [json.loads(line) for line in (HERE / "rows.jsonl").read_bytes().splitlines()]
offer_folder(HERE / "files")


def accuracy_of(marks):
    # Each mark says whether a reply is right, and whether it is undecided. A range gives NaN.
    right, undecided = (sum(each) / len(marks) for each in zip(*marks))
    return float("nan") if is_only_a_range(undecided) else corrected(right)


def why(found):
    return f"{{'undecided' if found.undecided else found.verdict}}: {{found.reason}}"
"""
_OWN_CHECKS = """

from keyvalidation.store.project import use_checks_of  # noqa: E402

use_checks_of(None)
"""
_BY_RULES = """

def verdict_on(row, reply):
    return check_reply(row["check"], reply)


def corrected(passed):
    return passed
"""


@dataclass(frozen=True)
class BoardRuns:
    """The dev board's runs, as the file that a dev-only copy carries."""

    names: list[str]
    data: bytes


@dataclass
class Bundle:
    dataset: FrozenVersion
    format: str
    split: str
    rows: list[FrozenRow]
    runs: BoardRuns | None = None
    files: dict[str, bytes | Writer] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def attached(self) -> ExportedFiles:
        return ExportedFiles(self.dataset)

    def paths(self, row: FrozenRow) -> dict[str, list[str]]:
        """Copy a row's attachments, and return a field that lists them, if the set has any."""
        paths = list(map(self.attached.copy, row.attachments))
        images = {"images": paths} if "attachments" in self.dataset.manifest else {}
        has_databases = "databases" in self.dataset.manifest
        return images | ({"databases": self.database_of(row)} if has_databases else {})

    def database_of(self, row: FrozenRow) -> list[str]:
        """Copy a row's database, if it has one, and return its path."""
        return [self.attached.copy(one) for one in files_of(row.item) if one.kind == "database"]

    def note_placeholders(self) -> None:
        self.note(
            sum(bool(row.attachments) for row in self.rows),
            "`images` lists their files. `<image1>` stands for the first, even if that is a PDF.",
        )

    @property
    def name(self) -> str:
        """A name that is safe as an identifier in any of the tools."""
        task = re.sub(r"[^a-z0-9]+", "_", self.dataset.task.lower()).strip("_")
        return f"answerkey_{task}_v{self.dataset.version}_{self.split}"

    def note(self, rows: int, what: str) -> None:
        if rows:
            self.notes.append(f"{counted(rows, 'row')}: {what}")

    def describe(self, usage: str, opening: str = "") -> None:
        """Write the README, once the notes are complete."""
        dataset = self.dataset
        card = (dataset.path / CARD).read_text("utf-8")
        parts = [
            f"{opening}# {literal(dataset.task)} v{dataset.version}, for {self.format}",
            f"{counted(len(self.rows), f'{self.split} row')} of the dataset {dataset.digest}.",
            fenced(usage),
            "## What was approximated",
            "\n".join(f"- {each}" for each in self.notes) or "Nothing.",
            card,
        ]
        self.files[CARD] = "\n\n".join(parts).encode()

    def add_scorer(self, name: str, code: str, on_undecided: str = _NO_ACCURACY) -> None:
        """Add the rows, and a script in which `ROWS` and `verdict_on` are at hand.

        The checks' code goes along, so that the other tool's environment needs no answerkey.
        """
        if self._with("actions") or "run" in self.dataset.manifest.get("form", {}):
            raise AnswerkeyError(
                "These rows test whole runs of an application, and the other tool would ask a model "
                "for one turn. Export them as dev, and use answerkey run.",
                code="not_exportable",
            )
        judge = ExportedJudge(self.dataset) if self._has_criteria else None
        needing = set() if judge else {"rubric", "reference"}
        scorable = [row for row in self.rows if not needing & types_in(row.check)]
        self.note(len(self.rows) - len(scorable), "left out, because their checks need a judge.")
        if not scorable:
            raise AnswerkeyError(
                "Every row's check needs a judge, which the other tool cannot ask.",
                code="all_need_judges",
            )
        self.rows = drawn = [row for row in scorable if row.weight or not judge] or scorable
        self.note(len(scorable) - len(drawn), "left out, because a judge picked them as faults.")
        self.files["rows.jsonl"] = json_lines(
            {**plain_fields(row), "prompt": self._sent(row), "check": row.check}
            | ({"judged": judge.texts(row)} if judge else {})
            | ({"images": self._images(row.attachments)} if judge and row.attachments else {})
            for row in drawn
        )
        for row in drawn:
            self.database_of(row)
        self.note_flattened()
        self.note_tools_left_out()
        self.note(
            sum(any(each.kind == "document" for each in row.attachments) for row in drawn),
            "the pages of their PDFs are sent as images.",
        )
        self.note(
            sum(bool(row.attachments) for row in drawn),
            "their images are sent at full size, and nothing checks that the model can see.",
        )
        if judge:
            fields = judge.fields(scorable[0]) | {"images": self._images(judge.attachments)}
            self.files["judge.json"] = json.dumps(fields, indent=1).encode()
            self.notes += judge.notes
        self.note(
            0 if judge else sum(takes_judge(row.check) for row in scorable),
            f"the rules may leave a reply undecided. {on_undecided} "
            "Judges, and decisions made after this version was frozen, do not reach this export.",
        )
        self.note(
            sum(map(self._with, ("tool_call", "tool_calls", "step"))),
            "only calls that the reply writes out are seen, and no native ones.",
        )
        own = sum(not is_built_in(row.check) for row in scorable)
        self.note(
            own,
            "their checks are your own, so install answerkey and any plug-ins there, and run it in "
            "your project's folder.",
        )
        script = _LOADING + (JUDGING_SCRIPT if judge else _BY_RULES)
        loading = script.format(package="keyvalidation" if own else _CHECKS)
        loading += _OWN_CHECKS if own else ""
        self.files[name] = (loading + code).encode()
        if not own:
            self.files |= _checks_package()

    def _sent(self, row: FrozenRow) -> Prompt:
        return with_files(self.messages(row), row.attachments, self.attached.parts)

    def _images(self, files: Iterable[Attachment]) -> dict[str, list[str]]:
        return {each.mark: self.attached.images(each) for each in files}

    @property
    def _has_criteria(self) -> bool:
        return bool(criteria_names(self.dataset.manifest))

    def _with(self, check_type: str) -> int:
        return sum(check_type in types_in(row.check) for row in self.rows)

    @property
    def requirements(self) -> str:
        """The packages that the scorer needs."""
        more = {" math-verify": self._with("math"), " litellm": self._has_criteria}
        return "pydantic google-re2 jsonschema sqlglot" + "".join(filter(more.get, more))

    def messages(self, row: FrozenRow) -> list[dict[str, str]]:
        """Return the prompt with only the roles and the plain text that every tool takes."""
        messages = []
        for message in row.prompt:
            role = message["role"] if message["role"] in ("system", "assistant") else "user"
            for turn in chat_turns(message):
                text = turn.text if turn.speaker == role else f"[{turn.speaker}]\n{turn.text}"
                messages.append({"role": role, "content": text})
        return messages

    def note_tools_left_out(self) -> None:
        with_tools = sum(bool(row.tools) for row in self.rows)
        self.note(with_tools, "their tools are left out, so a model is not offered them.")

    def note_flattened(self) -> None:
        changed = sum(self.messages(row) != row.prompt for row in self.rows)
        self.note(changed, "tool calls and other parts of their prompts are given as text.")


def plain_fields(row: FrozenRow) -> dict[str, Any]:
    names = ("id", "key", "stratum", "weight", "group", "canary")
    return {name: getattr(row, name) for name in names}


def _checks_package() -> dict[str, bytes]:
    root = Path(__file__).parents[2]
    names = [each.relative_to(root).as_posix() for each in (root / "checks").rglob("*.py")]
    names += ["stats/__init__.py", "stats/bounds.py", "stats/estimate.py"]
    files = {f"{_CHECKS}/__init__.py": b""}
    for name in sorted([*names, "errors.py", "hashing.py", "wording.py"]):
        code = (root / name).read_bytes()
        files[f"{_CHECKS}/{name}"] = code.replace(b"from keyvalidation", f"from {_CHECKS}".encode())
    return files
