"""Thresholds on single labels, for CI."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.label_scores import LABEL_METRICS
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import quoted

EVERY_LABEL = "*"
_OPTION = "fail-under-label"


@dataclass(frozen=True)
class LabelGate:
    metric: str
    label: str
    least: float


def read_label_gates(dataset: FrozenVersion, given: Iterable[str]) -> list[LabelGate]:
    """Parse thresholds written as LABEL=SHARE, for recall, or as METRIC:LABEL=SHARE."""
    labels, gates = dataset.manifest["guideline"]["labels"], []
    for text in given:
        first = next(dataset.rows(), None)
        if not labels or (first and first.check["type"] not in ("label", "labels")):
            raise AnswerkeyError(
                f"The keys of {dataset.task} are not labels.", code="does_not_apply", option=_OPTION
            )
        name, _, share = text.rpartition("=")
        metric, _, rest = name.partition(":")
        if name in labels or metric not in LABEL_METRICS:
            metric, rest = LABEL_METRICS[0], name
        try:
            least = float(share)
        except ValueError:
            least = -1
        if not (name and 0 <= least <= 1):
            raise AnswerkeyError(
                f"{quoted(text)} should be a label and a share, such as refund=0.8 or f1:refund=0.8.",
                code="bad_value",
                option=_OPTION,
            )
        require_known(_OPTION, rest, [*labels, EVERY_LABEL])
        gates.append(LabelGate(metric, rest, least))
    return gates


def missed_gates(
    entry: BoardEntry, gates: Iterable[LabelGate]
) -> Iterator[tuple[LabelGate, Estimate]]:
    """Yield each gate that is missed or cannot be measured. A star covers the labels with rows."""
    with_rows = [name for name, each in entry.labels.items() if each.support]
    for gate in gates:
        for label in [gate.label] if gate.label in entry.labels else with_rows:
            figure: Estimate = getattr(entry.labels[label], gate.metric)
            sure = figure.low if figure.is_range else figure.value
            if sure is None or sure < gate.least - 1e-12:
                yield LabelGate(gate.metric, label, gate.least), figure
