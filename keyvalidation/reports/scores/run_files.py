"""A run's results as files: replies that `score` reads back, and JUnit XML for CI."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sqlmodel import Session

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.label_gates import LabelGate, missed_gates
from keyvalidation.analysis.replay import replayed
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.files import write_whole
from keyvalidation.intake.writing import legal_in_xml, write_table
from keyvalidation.reports.blocks import Columns, cells_of, joined
from keyvalidation.reports.scores.audit import reply_finding
from keyvalidation.reports.scores.board_metrics import flat_figures, metric_value
from keyvalidation.reports.scores.board_sentences import RANGE_NOTE
from keyvalidation.reports.scores.checks import assumption_sentence, distrust_sentences
from keyvalidation.runs.metrics import CRITERION
from keyvalidation.runs.running import RunResult
from keyvalidation.runs.scoring import FAILED
from keyvalidation.runs.stored import ScoredReply, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run
from keyvalidation.wording import counted, quoted, shorten

_REPLY_COLUMNS: Columns[ScoredReply] = {
    "id": attrgetter("score.row"),
    "model": attrgetter("run.name"),
    "reply": attrgetter("reply.text"),
    "repeat": lambda each: each.score.repeat + 1,
    "ending": attrgetter("reply.ending"),
    "cost": attrgetter("reply.cost"),
    "simulated": attrgetter("run.simulated"),
    "verdict": attrgetter("score.verdict"),
    "answer": attrgetter("score.answer"),
    "seconds": attrgetter("reply.seconds"),
}
_SHOWN = 2000  # characters of a reply
_COUNTED = {
    "tests": "testcase",
    "failures": "*/failure",
    "errors": "*/error",
    "skipped": "*/skipped",
}


def write_replies(project: Project, result: RunResult, path: Path) -> bool:
    """A file that is there already may be whole, so an attempt that falls short leaves it alone."""
    has_nothing = result.progress.failed >= result.progress.total
    if path.exists() and (result.kept_back or has_nothing):
        return False
    with project.read() as session:
        answered = (each for each in _replies(session, result) if each.reply)
        write_table(path, list(_REPLY_COLUMNS), cells_of(answered, _REPLY_COLUMNS))
    return True


def shortfall(entry: BoardEntry, threshold: float | None) -> str | None:
    """A run passes only if it would with every undecided reply wrong, and its score is sure enough."""
    if threshold is None or entry.bounds.assured >= threshold - 1e-12:
        return None
    said = f"{entry.shown} scores {entry.accuracy.as_percent()}"
    if entry.has_no_score:
        why = distrust_sentences({entry.shown: entry.distrust or ""}, None)
        return joined(f"{entry.shown} has no score to hold against {threshold:.1%}.", *why)
    if entry.bounds.floor >= threshold - 1e-12:
        return (
            f"{said}, which is too unsure to show that it reaches {threshold:.1%}. "
            "Have people check more of its replies, or use a better judge."
        )
    if entry.bounds.ceiling < threshold - 1e-12:
        return f"{said}, under {threshold:.1%}."
    blocked = sum(entry.blocked.values())
    causes = {
        counted(entry.undecided, "undecided reply", "undecided replies"): entry.undecided
        or not blocked,
        counted(blocked, "blocked prompt"): blocked,
    }
    unknown = " and ".join(filter(causes.get, causes))
    return f"{said}. Whether it reaches {threshold:.1%} depends on {unknown}."


def label_shortfalls(entry: BoardEntry, gates: Sequence[LabelGate]) -> list[str]:
    return [
        f"The {gate.metric} of {entry.shown} on {quoted(gate.label)} is {figure.as_percent()}, "
        f"and should be at least {gate.least:.1%}."
        for gate, figure in missed_gates(entry, gates)
    ]


def write_junit(
    project: Project,
    result: RunResult,
    board: Board,
    path: Path,
    threshold: float | None,
    gates: Sequence[LabelGate] = (),
) -> None:
    """A suite for each model, with a case for each reply and one for each threshold."""
    root = ElementTree.Element("testsuites", name=f"{board.task} v{board.version}")
    rows = {row.id: row for row in result.plan.dataset.rows(DEV)} if board.split == DEV else {}
    with project.read() as session:
        for entry in board.models:
            suite = _add(root, "testsuite", name=entry.shown)
            _add_score(suite, entry)
            if threshold is not None or entry.accuracy.is_range:
                case = _add(suite, "testcase", classname=entry.shown, name="accuracy")
                if message := shortfall(entry, threshold):
                    _add_outcome(case, "failure", message)
                elif threshold is None:  # or a report of skipped cases would be green
                    message = f"It is {entry.accuracy.as_percent()}. {RANGE_NOTE}"
                    _add_outcome(case, "error", message, type="undecided")
            for gate in gates:
                name = f"{gate.metric} of {gate.label}"
                case = _add(suite, "testcase", classname=entry.shown, name=name)
                if missed := label_shortfalls(entry, [gate]):
                    _add_outcome(case, "failure", " ".join(missed))
            for each in _replies(session, result, Run.name == entry.model):
                _add_case(session, suite, each, rows.get(each.score.row), entry.sets_judge_aside)
            suite.attrib |= {name: str(len(suite.findall(path))) for name, path in _COUNTED.items()}
    write_whole(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    legal = {name: legal_in_xml(text) for name, text in attributes.items()}
    return ElementTree.SubElement(parent, tag, legal)


def _add_outcome(
    case: ElementTree.Element, tag: str, message: str, *further: str, **attributes: str
) -> None:
    """GitLab shows an outcome's text and not its message, so the text starts with the message."""
    text = "\n\n".join([message, *further])
    _add(case, tag, message=message, **attributes).text = legal_in_xml(text)


def _add_score(suite: ElementTree.Element, entry: BoardEntry) -> None:
    """The cases cannot give the score, since some are undecided and a sample may correct it."""
    properties = _add(suite, "properties")
    figures = {name: metric_value(entry, name) for name in ("accuracy", "undecided", "declined")}
    figures |= {CRITERION + name: each for name, each in entry.criteria.items()}
    if entry.assumes_judge:
        figures["assumption"] = assumption_sentence([entry.shown])
    for metric, figure in figures.items():
        for name, value in flat_figures(metric, figure).items():
            text = "" if value is None else str(value)
            _add(properties, "property", name=name, value=text)


def _add_case(
    session: Session,
    suite: ElementTree.Element,
    each: ScoredReply,
    row: FrozenRow | None,
    sets_judge_aside: bool,
) -> None:
    score = each.score
    name = f"{score.row} #{score.repeat + 1}" if each.run.repeats > 1 else score.row
    seconds = f"{(each.reply.seconds or 0) if each.reply else 0:.3f}"
    case = _add(suite, "testcase", classname=suite.attrib["name"], name=name, time=seconds)
    if score.undecided:
        _add_outcome(case, "skipped", f"undecided: {score.reason}")
    elif sets_judge_aside and score.judged is not None and not score.by_people:
        _add_outcome(case, "skipped", "undecided: the judge's verdict does not count")
    elif score.verdict != "correct":
        tag = "error" if score.verdict == FAILED else "failure"
        _add_outcome(case, tag, score.reason, *_evidence(session, each, row), type=score.verdict)


def _evidence(session: Session, each: ScoredReply, row: FrozenRow | None) -> Iterator[str]:
    """A dev row gives what was expected, and any judge's reasons. A held-out one gives only the reply."""
    if not each.reply:
        return
    if row:
        yield shorten(reply_finding(replayed(session, row, each)), _SHOWN)
    text = each.reply.text
    yield f"The reply{' ends' if text[_SHOWN:] else ''}:\n{text[-_SHOWN:]}"


def _replies(session: Session, result: RunResult, *of: Any) -> Iterator[ScoredReply]:
    dataset, split = result.plan.dataset, result.plan.request.split
    return scored_replies(
        session, dataset, split, *of, access=result.access, attempts=result.attempts
    )
