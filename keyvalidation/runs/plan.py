"""The first step of a run: settling who is asked what, and refusing what cannot work."""

import heapq
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from keyvalidation.checks.registry import (
    JUDGED_TYPES,
    needs_judge,
    parse_check,
    takes_judge,
    with_markers,
)
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.hashing import canonical, stable_hash
from keyvalidation.heldout.access import UNSHOWN, is_held_out
from keyvalidation.inference.judging import reject_same_family, require_judges
from keyvalidation.inference.responders import Responder
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.replies import MAX_REPEATS, read_replies, replies_of
from keyvalidation.labeling.tasks import require_markers
from keyvalidation.runs.eligibility import voted
from keyvalidation.runs.metrics import metrics_of
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.wording import counted, listed, quoted


@dataclass(frozen=True)
class RunRequest:
    """`reason` serves a second use of the held-out rows, and a waiver for scoring a voter."""

    split: str = DEV
    repeats: int = 1
    waive_voter: bool = False
    reason: str | None = None
    limit: int | None = None  # only this many rows, drawn at random, for a quick try
    max_cost: float | None = None
    primary: str | None = None
    judges: Sequence[Responder] = ()  # for rubrics, and for replies that the rules leave undecided
    waive_family: bool = False
    max_length: int | None = None  # of what a judge sees of a reply
    markers: Sequence[str] = ()  # where the candidates' own output format has the answer
    fresh: bool = False  # no stored reply is used again

    @property
    def judged_by(self) -> str | None:
        names = listed(sorted(each.identity.shown for each in self.judges), len(self.judges))
        cut = f", on the first {self.max_length:,} characters" if self.max_length else ""
        return names + cut if names else None

    def caution(self, candidate: Responder) -> str | None:
        waiver = self.reason if self.waive_family else None
        return reject_same_family(
            [each.identity for each in self.judges], [candidate.identity], waiver
        )


@dataclass(frozen=True)
class RunPlan:
    dataset: FrozenVersion
    request: RunRequest
    repeats: dict[Responder, int]  # how often each candidate is asked each row
    checks: dict[str, str]  # by row, as JSON text, which is smaller than its objects
    skipped_voters: Sequence[str] = ()  # these two are about a file of recorded replies
    skipped_replies: int = 0

    def name_of(self, candidate: Responder) -> str:
        """A quick try takes a name of its own, so that it never replaces a full run."""
        is_whole = len(self.checks) == self.dataset.manifest["rows"][self.request.split]
        name = candidate.identity.name
        return name if is_whole else f"{name} ({counted(len(self.checks), 'row')})"


def plan_run(
    dataset: FrozenVersion, candidates: Sequence[Responder], request: RunRequest
) -> RunPlan:
    if not 1 <= request.repeats <= MAX_REPEATS:
        raise AnswerkeyError(
            f"Repeats should be from 1 to {MAX_REPEATS}.", code="out_of_range", option="repeats"
        )
    if not candidates:
        raise AnswerkeyError("There is nothing to run.", code="nothing_to_run")
    if voters := _voters_among(dataset, candidates, request):
        raise voters_refusal(voters)
    distinct = {each.identity.name: each for each in candidates}.values()
    return RunPlan(
        dataset, request, dict.fromkeys(distinct, request.repeats), _checks(dataset, request)
    )


def plan_scoring(
    project: Project,
    dataset: FrozenVersion,
    file: InputFile,
    request: RunRequest,
    models: Sequence[str] = (),
) -> RunPlan:
    """Plan to score the file's models, or those named. Its other replies are skipped and counted."""
    recorded, checks = read_replies(project, file), _checks(dataset, request)
    chosen = [replies_of(recorded, name, file) for name in dict.fromkeys(models or recorded)]
    wanted = [each for each in chosen if each.count_for(checks)]
    voters = _voters_among(dataset, wanted, request)
    scored = [each for each in wanted if each.identity.name not in voters]
    if voters and not scored:
        raise voters_refusal(voters)
    if not scored:
        example = "" if is_held_out(request.split) else f", such as {quoted(min(checks))}"
        raise AnswerkeyError(
            f"{file.name}: no id in it is among the {request.split} rows{example}. "
            "Check the file, the dataset and the split.",
            code="unknown_ids",
        )
    skipped = sum(len(each.replies) for each in recorded.values())
    skipped -= sum(each.count_for(checks) for each in scored)
    return RunPlan(
        dataset, request, {each: each.repeats for each in scored}, checks, voters, skipped
    )


def judges_for(plan: RunPlan) -> Sequence[Responder]:
    """The request's judges, ready to be asked, or none where no row's check takes one."""
    texts = (
        each for each in set(plan.checks.values()) if any(name in each for name in JUDGED_TYPES)
    )
    checks = [check for check in map(json.loads, texts) if takes_judge(check)]
    if any(map(needs_judge, checks)):
        require_judges(plan.request.judges)
    if not checks:
        return ()
    for candidate in plan.repeats:
        plan.request.caution(candidate)
    for judge in plan.request.judges:
        judge.prepare()
    return plan.request.judges


def _voters_among(
    dataset: FrozenVersion, candidates: Sequence[Responder], request: RunRequest
) -> list[str]:
    voters = [each.identity.name for each in candidates if voted(dataset, each.identity)]
    return [] if request.waive_voter else voters


def voters_refusal(names: Sequence[str]) -> AnswerkeyError:
    message = f"{listed(names)} voted on this dataset's keys, and a voter is not scored."
    return AnswerkeyError(message, code="voter", models=names)


def _checks(dataset: FrozenVersion, request: RunRequest) -> dict[str, str]:
    if not dataset.manifest["rows"][request.split]:
        raise AnswerkeyError(
            f"This dataset has no {request.split} rows. Use the other split.", code="empty_split"
        )
    if request.waive_voter and not (request.reason or "").strip():
        raise AnswerkeyError(
            "A waiver needs a reason, which stays on the board.", code="reason_needed"
        )
    require_markers(request.markers)
    require_known("primary", request.primary, metrics_of(dataset))
    rows: Iterable[FrozenRow] = dataset.rows(request.split, UNSHOWN)
    if request.limit:
        rows = heapq.nsmallest(request.limit, rows, key=lambda row: stable_hash("try", row.id))
    checks, types = {}, set()
    for row in rows:
        checks[row.id] = sys.intern(canonical(with_markers(row.check, request.markers)))
        if row.check["type"] not in types or row.check["type"] == "all":
            types.add(parse_check(row.check).type)  # a missing plug-in must show before any call
    return checks
