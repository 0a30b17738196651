"""Testing a model for memory of the dev rows: continuation, and the drop on variants."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from keyvalidation.checks import check_reply
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.registry import types_in
from keyvalidation.contamination.asking import CUT_OFF, Asker, Forecaster
from keyvalidation.contamination.continuation import continuation
from keyvalidation.contamination.findings import FEWEST_ROWS, Finding, Flag, keep_finding, untested
from keyvalidation.contamination.variants import CERTAIN, Variant
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import stable_hash
from keyvalidation.inference.applications import responder_for
from keyvalidation.inference.budget import Forecast
from keyvalidation.inference.cap import budget_for
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.responders import Responder
from keyvalidation.splits import DEV
from keyvalidation.stats.estimate import ALPHA
from keyvalidation.stats.paired import holm, paired_test
from keyvalidation.stats.table import coded
from keyvalidation.store.project import Project
from keyvalidation.validation.tally import TO_KEEP
from keyvalidation.validation.voters import VOTER_COUNT
from keyvalidation.wording import counted

_REWRITING = "{} Keep every number, and what is asked. Do not answer it. Reply with the new text alone.\n\n{}"

_UNSCORABLE = {"rubric", "reference"}  # by rules alone


@dataclass(frozen=True)
class Probe:
    """A `writer` paraphrases and translates. Its variants count only if the `voters` keep their keys."""

    model: str
    writer: str | None = None
    voters: Sequence[str] = ()
    translate: str | None = None
    limit: int | None = None
    seed: int = 0
    max_cost: float | None = None
    api_base: str | None = None
    api_key_env: str | None = None


@dataclass(frozen=True)
class ProbeResult:
    findings: list[Finding]
    progress: Progress

    @property
    def is_untested(self) -> bool:
        return not any(each.rows >= (1 if each.complete else FEWEST_ROWS) for each in self.findings)


def probe_model(
    project: Project, dataset: FrozenVersion, probe: Probe, watch: OnProgress | None = None
) -> ProbeResult:
    models = _models(project, probe)
    for each in models:
        each.prepare()
    budget = budget_for(probe.max_cost, models)
    asker, rows = Asker(project, dataset, _subjects(dataset), watch, budget), _rows(dataset, probe)
    # A test on some of the rows is kept beside one on all of them, or on others.
    source = None if len(rows) == len(asker.subjects) else f"{len(rows)} rows, seed {probe.seed}"
    findings = []
    for finding in _tests(asker, probe, models, rows, TO_KEEP):
        keep_finding(project, dataset, replace(finding, source=source))
        findings.append(finding)
    return ProbeResult(findings, asker.progress)


def forecast_probe(project: Project, dataset: FrozenVersion, probe: Probe) -> Forecast:
    """Count the most calls that there can be, as if the vote kept every rewritten row."""
    budget_for(probe.max_cost, models := _models(project, probe))
    forecaster = Forecaster(project, dataset, {})
    list(_tests(forecaster, probe, models, _rows(dataset, probe), to_keep=0))
    return forecaster.planned


def _models(project: Project, probe: Probe) -> list[Responder]:
    """Return the model under test, then any writer and its voters."""
    if (probe.writer or probe.voters or probe.translate) and not (
        probe.writer and len(set(probe.voters) - {probe.model}) == len(probe.voters) == VOTER_COUNT
    ):
        raise AnswerkeyError(
            f"A rewritten row's key is not certain, so a writer goes with {VOTER_COUNT} voters, "
            "none of them the model under test.",
            code="voters_needed",
        )
    access = {"api_base": probe.api_base, "api_key_env": probe.api_key_env}
    names = [probe.model, *filter(None, [probe.writer]), *probe.voters]
    return [responder_for(find_model(project, name, **access), project.root) for name in names]


def _subjects(dataset: FrozenVersion) -> dict[str, str]:
    return {row.id: subject_of(row.item) for row in dataset.rows(DEV)}


def _rows(dataset: FrozenVersion, probe: Probe) -> list[FrozenRow]:
    limit = probe.limit or dataset.manifest["rows"][DEV]
    return heapq.nsmallest(
        limit, dataset.rows(DEV), key=lambda row: stable_hash(probe.seed, row.id)
    )


def _tests(
    asker: Asker, probe: Probe, models: Sequence[Responder], rows: Sequence[FrozenRow], to_keep: int
) -> Iterator[Finding]:
    """`to_keep` is how many voters must give a rewritten row's key."""
    (model, *helpers), dataset = models, asker.dataset
    yield continuation(asker, model, rows)
    rows = [row for row in rows if _UNSCORABLE.isdisjoint(types_in(row.check))]
    variants, contested = {}, {}
    for name, make in CERTAIN.items():
        made = ((row.id, make(row, Random(f"{probe.seed} {row.id}"))) for row in rows)
        variants[name] = {row: variant for row, variant in made if variant}
    for name, instruction in _rewrites(probe).items():
        written = _rewritten(asker, helpers[0], rows, instruction)
        votes = [_scores(asker, dataset, voter, written) for voter in helpers[1:]]
        kept = (row for row in written if sum(own.get(row, 0) for own in votes) >= to_keep)
        variants[name] = {row: written[row] for row in kept}
        contested[name] = len(written) - len(variants[name])
    yield from _drops(asker, dataset, model, rows, variants, contested)


def _rewrites(probe: Probe) -> dict[str, str]:
    asked = {
        "paraphrased": "Put this text in other words, and give its people and companies other names."
    }
    if probe.translate:
        asked[f"in {probe.translate}"] = f"Translate this text into {probe.translate}."
    return asked if probe.writer else {}


def _rewritten(
    asker: Asker, writer: Responder, rows: Sequence[FrozenRow], instruction: str
) -> dict[str, Variant]:
    """A context and its question go as one text, so that their names change together."""
    originals = {row.id: variant for row in rows if (variant := Variant.of(row)).texts}
    texts = {name: "\n\n".join(reversed(each.texts.values())) for name, each in originals.items()}
    asked = {name: _REWRITING.format(instruction, text) for name, text in texts.items()}
    written = asker.written(writer, asked)
    return {
        name: originals[name].with_texts({"input": reply.text.strip(), "context": None})
        for name, reply in written.items()
        if reply.text.strip() != texts[name] and reply.ending != CUT_OFF
    }


def _scores(
    asker: Asker, dataset: FrozenVersion, model: Responder, variants: Mapping[str, Variant]
) -> dict[str, float]:
    replies = asker.replies(model, [each.ask(dataset, name) for name, each in variants.items()])
    scores = {}
    for name, reply in replies.items():
        found = check_reply(variants[name].check, reply.text)
        says_nothing = found.undecided or reply.ending == CUT_OFF
        if found.verdict == "correct" or not says_nothing:
            scores[name] = float(found.verdict == "correct")
    return scores


def _drops(
    asker: Asker,
    dataset: FrozenVersion,
    model: Responder,
    rows: Sequence[FrozenRow],
    variants: Mapping[str, Mapping[str, Variant]],
    contested: Mapping[str, int],
) -> Iterator[Finding]:
    groups, shown = {row.id: row.group for row in rows}, model.identity.shown
    before = _scores(asker, dataset, model, {row.id: Variant.of(row) for row in rows})
    answerable = {row.id for row in rows if row.key != ABSTENTION}  # a refusal passes the others
    drops = {}
    for name, changed in variants.items():
        if changed or name in contested:
            after = _scores(asker, dataset, model, changed)
            both = sorted(before.keys() & after.keys())
            drops[name] = {row: before[row] - after[row] for row in both}
    tests = [
        paired_test(np.array(list(own.values())), coded(map(groups.get, own)))
        for own in drops.values()
    ]
    adjusted = holm([each.p for each in tests])
    for (name, own), test, p in zip(drops.items(), tests, adjusted, strict=True):
        flagged = p < ALPHA and (test.difference.value or 0) > 0
        said = f"On {counted(test.rows, 'row')} the drop is {test.difference.as_points()}"
        said += "." if p < ALPHA else ": no significant difference observed."
        if not (could_drop := any(before[row] for row in own.keys() & answerable)):
            said = "It answers no row rightly as it stands, so no drop can show."
        said = said if own else "No row was tested."
        said = f"{said} {untested(len(variants[name]) - len(own))}".strip()
        if contested.get(name):
            said += f" The vote did not keep {contested[name]:,} more."
        why = f"{shown} gets it right only as it stands"
        flags = [Flag(row, DEV, why) for row, drop in own.items() if flagged and drop > 0]
        yield Finding(
            f"variant: {name}",
            shown,
            test.rows if could_drop else 0,
            flagged,
            said,
            flags,
            test.difference if could_drop else None,
            p,
            len(own) == len(variants[name]),
        )
