"""The door to a frozen version's held-out rows, for work that makes no entry in the ledger.

Each function reads whole rows and gives back no text of them: only outlines, counts and hashes.
Two hand rows to a scorer or a search from a higher layer. tests/tasks/test_door.py lists those.
"""

import heapq
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.registry import needs_judge, parse_check, takes_judge, with_markers
from keyvalidation.checks.trivial import Constants
from keyvalidation.checks.types.number import written_number
from keyvalidation.content.parts import ATTACHMENTS, attached_in, has_lost_a_part
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.criteria import kind_of
from keyvalidation.datasets.frozen import ERASED_TEXT, FrozenRow, FrozenVersion
from keyvalidation.grading.judging.replies import JudgePanel, with_judges
from keyvalidation.hashing import canonical, digest, stable_hash
from keyvalidation.inference.budget import Forecast, Work, forecast
from keyvalidation.inference.recorded import RecordedModel
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.store.project import Project
from keyvalidation.tasks.access import UNSHOWN, Access, is_held_out, require_access

_P = ParamSpec("_P")
_T = TypeVar("_T")
_SENT = ("input", "context", "options", "database")  # to an application, beside the prompt
_rules_hashes: dict[tuple[str, str], str] = {}  # by a version's digest and a split


class RowOutline(NamedTuple):
    """What scores are weighted and cut by. Its only words are names that the manifest lists."""

    id: str
    group: str
    stratum: str
    weight: float
    check_type: str
    labels: tuple[str, ...]  # in its key
    findings: tuple[tuple[str, str], ...]  # each question, and a label that people gave
    traps: tuple[tuple[str, int], ...]  # each one's name, and the `value_hash` of its answer
    in_gate: bool
    abstains: bool
    is_incomplete: bool  # its import left a part out


class SplitOutline:
    """A split's rows without their text, and what a constant reply would score on them."""

    def __init__(self, dataset: FrozenVersion, split: str) -> None:
        self.rows: list[RowOutline] = []
        self._split, self._constants, self._keyed = split, Constants(), list[str]()
        for row in dataset.rows(split, UNSHOWN):
            self.rows.append(_outline(row))
            if row.key != ERASED_TEXT:
                self._constants.add(row.check)
                self._keyed.append(row.id)

    def best_constant(self) -> tuple[str | None, dict[str, bool]]:
        """Return the reply that passes most rows, unless they are held out, and which it passes.

        A row whose key was erased is left out. So are all, if only a judge could score them.
        """
        if self._constants.judged == len(self._keyed):
            return None, {}
        reply, passed = self._constants.best()
        is_shown = any(passed) and not is_held_out(self._split)
        return reply if is_shown else None, dict(zip(self._keyed, passed, strict=True))


def _outline(row: FrozenRow) -> RowOutline:
    findings = row.evidence.get("findings", {})
    return RowOutline(
        row.id,
        row.group,
        row.stratum,
        row.weight,
        row.check["type"],
        tuple(row.labels),
        tuple((name, label) for name, each in findings.items() for label in each["labels"]),
        tuple((name, value_hash(answer)) for name, answer in row.item.get("traps", {}).items()),
        in_gate=bool(row.item.get("sanity_gate")),
        abstains=row.key == ABSTENTION,
        is_incomplete=has_lost_a_part(row.item),
    )


def value_hash(answer: str) -> int:
    """Hash an answer so that its case, or the way that a number is written, makes no difference."""
    number = written_number(answer)
    return stable_hash(answer.casefold() if number is None else str(number))


def rules_of(dataset: FrozenVersion, split: str) -> str:
    """Hash a split's prompts and checks. Versions that differ only by decisions have the same."""
    if (name := (dataset.digest, split)) not in _rules_hashes:
        rows = dataset.rows(split, UNSHOWN)
        _rules_hashes[name] = digest([split, [row.rules_hash for row in rows]])
    return _rules_hashes[name]


def field_hashes(dataset: FrozenVersion, split: str) -> dict[str, list[int]]:
    return {row.id: row.field_hashes for row in dataset.rows(split, UNSHOWN)}


def subjects(dataset: FrozenVersion, split: str) -> Iterator[tuple[str, str | None]]:
    """Yield each row's id and the hash of its text, which an erased or redacted row no longer has."""
    for row in dataset.rows(split, UNSHOWN):
        yield row.id, None if row.is_erased or "redacted" in row.item else subject_of(row.item)


def scorer(
    dataset: FrozenVersion, split: str, score: Callable[Concatenate[FrozenRow, _P], _T]
) -> Callable[Concatenate[str, _P], _T]:
    """Return `score`, taking a row's id in place of the row."""
    rows = {row.id: row for row in dataset.rows(split, UNSHOWN)}
    return lambda row_id, /, *given, **named: score(rows[row_id], *given, **named)


def feed_search(
    dataset: FrozenVersion, split: str, search: Callable[[Iterator[FrozenRow]], None]
) -> None:
    """Hand the rows to a search for copies of them, which must report no held-out text."""
    search(dataset.rows(split, UNSHOWN))


class RowsToAsk:
    """The rows of a run: a whole split, or `limit` of its rows at random."""

    def __init__(
        self, dataset: FrozenVersion, split: str, limit: int | None, markers: Sequence[str]
    ) -> None:
        self._dataset, self._split = dataset, split
        rows: Iterable[FrozenRow] = dataset.rows(split, UNSHOWN)
        if limit:
            rows = heapq.nsmallest(limit, rows, key=lambda row: stable_hash("try", row.id))
        self._checks, types = dict[str, str](), set()
        self.have_attachments, self.drawn_replies = False, 0  # logged replies that hold a file
        self.take_judge = self.need_judge = False
        for row in rows:
            self.have_attachments |= ATTACHMENTS in row.item
            self.drawn_replies += bool(attached_in(row.check.get("reviewed"), row.attachments))
            self._checks[row.id] = sys.intern(canonical(with_markers(row.check, markers)))
            self.take_judge = self.take_judge or takes_judge(row.check)
            self.need_judge = self.need_judge or needs_judge(row.check)
            if row.check["type"] not in types or row.check["type"] == "all":
                # A missing plug-in must show before any call.
                types.add(parse_check(row.check).type)
        self.ids = set(self._checks)

    def checks(self, access: Access | None) -> Mapping[str, str]:
        """Return each row's check as JSON text, which is smaller than its objects."""
        require_access(self._split, access)
        return self._checks

    def work(self, repeats: Mapping[Responder, int], access: Access | None) -> Work:
        """Return each candidate with its requests."""
        return [(each, self._requests(count, access)) for each, count in repeats.items()]

    def require_fit(self, recorded: RecordedModel) -> None:
        rows = self._dataset.rows(self._split, UNSHOWN)
        recorded.require_own_rows((row.id, row.item) for row in rows)

    def request_hashes(self, repeats: Mapping[Responder, int]) -> dict[str, str]:
        """Return, by a candidate's name, a hash of all that it would be asked."""
        return {
            candidate.identity.name: digest(list(map(candidate.fingerprint, requests)))
            for candidate, requests in self.work(repeats, UNSHOWN)
        }

    def forecast(
        self, project: Project, repeats: Mapping[Responder, int], panel: JudgePanel
    ) -> Forecast:
        """Count and price the calls. The forecast has a prompt only if the rows are dev rows."""
        hidden = self.ids if is_held_out(self._split) else ()
        found = forecast(project, self.work(repeats, UNSHOWN), hidden)
        rows = self._dataset.rows(self._split, UNSHOWN) if panel.criteria else ()
        items = {row.id: row.item for row in rows}
        return with_judges(project, found, self.work(repeats, UNSHOWN), self._checks, panel, items)

    def _requests(self, repeats: int, access: Access | None) -> Iterator[ModelRequest]:
        rows = self._dataset.rows(self._split, access)
        prompting = kind_of(self._dataset.manifest).prompting
        for row in (each for each in rows if each.id in self.ids):
            content = {name: value for name, value in row.item.items() if name in _SENT}
            subject = subject_of(row.item)
            may_call = not row.tools or prompting.offers_tools(row.item)
            for repeat in range(repeats):
                yield ModelRequest(
                    row.id,
                    row.prompt,
                    repeat,
                    content=content,
                    subject=subject,
                    tools=row.tools,
                    may_call_tools=may_call,
                    attachments=row.item.get("attachments", ()),
                    folder=str(self._dataset.path),
                )
