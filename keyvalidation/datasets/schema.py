"""The types of a manifest and of a frozen row's parts. docs/format.md is their specification."""

from typing import Any, NotRequired, Required, TypedDict


class RowItem(TypedDict, total=False):
    input: Required[str | list[dict[str, Any]]]
    context: str
    options: list[str]
    response: str
    a: str
    b: str
    open_ended: bool
    several: bool
    tools: list[dict[str, Any]]
    attachments: list[dict[str, Any]]
    database: dict[str, Any]
    as_chat: bool
    step: bool
    shown: dict[str, str]
    model_a: str
    model_b: str
    formula: str
    sanity_gate: bool
    traps: dict[str, str]
    entities: list[str]
    erased: str  # in no frozen file: only in the stand-in for a row that was forgotten
    redacted: str  # likewise, in a row that was redacted after it was frozen


class LabelGiven(TypedDict):
    annotator: str
    label: str | None
    source: str
    passed: NotRequired[str]
    answers: NotRequired[dict[str, str]]


class DecisionMade(TypedDict):
    stage: str
    method: str
    reason: str


class VoteCast(TypedDict):
    voter: str
    verdict: str
    answer: str | None
    judges: NotRequired[list[str]]


class FindingMade(TypedDict):
    answer: str
    labels: list[str]  # that the answer gives, by which a board is cut
    decided: bool  # by a maintainer, where the annotators differed
    reason: NotRequired[str]  # that they gave


class ExampleShown(TypedDict):
    judge: str
    question: str
    why: str


class Evidence(TypedDict):
    labels: list[LabelGiven]
    imported_key: str | None
    resolution: DecisionMade | None
    votes: list[VoteCast]
    outcome: str
    findings: NotRequired[dict[str, FindingMade]]  # by question
    examples: NotRequired[list[ExampleShown]]  # the judges that are shown this row


class Parent(TypedDict):
    version: int
    digest: str
    changes: dict[str, dict[str, int]]  # by split, then by field


class Detectable(TypedDict):
    groups: int
    paired: float | None
    unpaired: float | None


class SourceFile(TypedDict):
    name: str
    records: int
    credit: str | None


class Sampling(TypedDict):
    by: str | None
    seed: int
    sampled: int
    draw: NotRequired[str]


class GuidelineUsed(TypedDict):
    version: int
    labels: list[str]
    text: str


class ExcludedLabels(TypedDict):
    rows: int
    reason: str


class LabelCounts(TypedDict):
    asked_per_row: int
    annotators: int
    by_source: dict[str, int]
    imported_keys: int
    resolved: dict[str, int]
    excluded: list[ExcludedLabels]
    findings_decided: NotRequired[int]
    maintainers: NotRequired[int]  # among the annotators


class RoundAgreement(TypedDict):
    round: int
    items: int
    percent: dict[str, Any]  # the fields of an `Estimate`
    alpha: dict[str, Any]
    passed: bool | None


class VoterUsed(TypedDict):
    name: str
    id: str
    family: str | None
    simulated: bool
    both_orders: bool
    seated: bool


class FrozenCriterion(TypedDict):
    """What a judge is told about one criterion. Its examples stand in their rows."""

    version: int
    brief: str  # a hash of all of that
    instructions: str
    examples: int
    errors: dict[str, Any]  # the fields of `ErrorRates`


class FrozenJudge(TypedDict):
    name: str
    model: str  # the name that its project's settings have for it
    id: str
    family: str | None
    simulated: bool
    recorded: bool  # its verdicts came in a file, so it cannot be asked
    own_server: bool
    system: str | None
    parameters: dict[str, Any]
    max_length: int | None
    errors: dict[str, Any]  # on whether a reply meets every criterion
    criteria: dict[str, FrozenCriterion]


class LeftOut(TypedDict):
    open: int
    bridging: int
    dropped: int
    dropped_unreviewed: int
    reasons: dict[str, int]
    removed: NotRequired[dict[str, str]]  # why each dev row of an earlier version is absent


class AttachedCounts(TypedDict):
    rows: int  # that have any
    images: int
    documents: int
    bytes: int


class GateState(TypedDict):
    name: str
    state: str
    detail: str
    fix: None
    reason: str | None


class Provenance(TypedDict):
    """The part of a manifest that says how the rows came to be."""

    task: str
    kind: str
    rows: dict[str, int]  # by split
    detectable: dict[str, Detectable]
    sources: list[SourceFile]
    sampling: Sampling
    redacted: bool
    strata: dict[str, dict[str, int]]  # traffic, and the rows in each split
    guideline: GuidelineUsed
    labels: LabelCounts
    agreement: list[RoundAgreement]
    voters: list[VoterUsed]
    outcomes: dict[str, int]
    left_out: LeftOut
    databases: NotRequired[dict[str, int]]  # by split, how many files
    attachments: NotRequired[dict[str, AttachedCounts]]  # by split
    in_both_splits: NotRequired[int]  # held-out rows with a file that a dev row has too
    incomplete: NotRequired[dict[str, int]]  # rows that lost a part on import, by split
    form: NotRequired[dict[str, Any]]
    prompts: NotRequired[str]  # their language, unless that is English
    judges: NotRequired[list[FrozenJudge]]  # of a form's criteria, best first
    judge: NotRequired[str | None]  # the one that a run asks


class Manifest(Provenance):
    format: int
    version: int
    parent: Parent | None
    frozen_on: str
    canary: str
    split: dict[str, float]  # the share held out, and the seed
    gates: list[GateState]
    files: dict[str, str]  # their hashes
    digest: str
