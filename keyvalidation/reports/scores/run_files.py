"""A run's results as files: replies that `score` reads back, and JUnit XML for CI."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sqlmodel import Session

from keyvalidation.analysis.board import Board
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.label_gates import LabelGate, missed_gates
from keyvalidation.files import write_whole
from keyvalidation.intake.writing import legal_in_xml, write_table
from keyvalidation.reports.scores.board_metrics import flat_figures, metric_value
from keyvalidation.reports.scores.board_sentences import RANGE_NOTE
from keyvalidation.runs.running import RunResult
from keyvalidation.runs.scoring import FAILED
from keyvalidation.runs.stored import ScoredReply, scored_replies
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run
from keyvalidation.wording import counted, quoted

_COLUMNS = (
    "id",
    "model",
    "reply",
    "repeat",
    "ending",
    "cost",
    "simulated",
    "verdict",
    "answer",
    "seconds",
)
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
        rows = (
            (
                *(
                    each.score.row,
                    each.run.name,
                    reply.text,
                    each.score.repeat + 1,
                    reply.ending,
                    reply.cost,
                ),
                *(each.run.simulated, each.score.verdict, each.score.answer, reply.seconds),
            )
            for each in _replies(session, result)
            if (reply := each.reply)
        )
        write_table(path, _COLUMNS, rows)
    return True


def shortfall(entry: BoardEntry, threshold: float | None) -> str | None:
    """A run passes only if it would with every undecided reply wrong."""
    if threshold is None or entry.bounds.floor >= threshold - 1e-12:
        return None
    said = f"{entry.shown} scores {entry.accuracy.as_percent()}"
    if entry.bounds.ceiling < threshold - 1e-12:
        return f"{said}, under {threshold:.1%}."
    undecided = counted(entry.undecided, "undecided reply", "undecided replies")
    return f"{said}. Whether it reaches {threshold:.1%} depends on {undecided}."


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
    with project.read() as session:
        for entry in board.models:
            suite = ElementTree.SubElement(root, "testsuite", name=legal_in_xml(entry.shown))
            _add_score(suite, entry)
            if threshold is not None or entry.accuracy.is_range:
                case = ElementTree.SubElement(
                    suite, "testcase", classname=suite.attrib["name"], name="accuracy"
                )
                if message := shortfall(entry, threshold):
                    ElementTree.SubElement(case, "failure", message=legal_in_xml(message))
                elif threshold is None:  # or a report of skipped cases would be green
                    message = f"It is {entry.accuracy.as_percent()}. {RANGE_NOTE}"
                    ElementTree.SubElement(case, "error", type="undecided", message=message)
            for gate in gates:
                name = legal_in_xml(f"{gate.metric} of {gate.label}")
                case = ElementTree.SubElement(
                    suite, "testcase", classname=suite.attrib["name"], name=name
                )
                if missed := label_shortfalls(entry, [gate]):
                    ElementTree.SubElement(case, "failure", message=legal_in_xml(" ".join(missed)))
            for each in _replies(session, result, Run.name == entry.model):
                _add_case(suite, each)
            suite.attrib |= {name: str(len(suite.findall(path))) for name, path in _COUNTED.items()}
    write_whole(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _add_score(suite: ElementTree.Element, entry: BoardEntry) -> None:
    """The cases cannot give the score, since some are undecided and a sample may correct it."""
    properties = ElementTree.SubElement(suite, "properties")
    for metric in ("accuracy", "undecided", "declined"):
        for name, value in flat_figures(metric, metric_value(entry, metric)).items():
            text = "" if value is None else str(value)
            ElementTree.SubElement(properties, "property", name=name, value=text)


def _add_case(suite: ElementTree.Element, each: ScoredReply) -> None:
    score = each.score
    name = f"{score.row} #{score.repeat + 1}" if each.run.repeats > 1 else score.row
    seconds = f"{(each.reply.seconds or 0) if each.reply else 0:.3f}"
    case = ElementTree.SubElement(
        suite, "testcase", classname=suite.attrib["name"], name=legal_in_xml(name), time=seconds
    )
    if score.undecided:
        ElementTree.SubElement(case, "skipped", message=legal_in_xml(f"undecided: {score.reason}"))
    elif score.verdict != "correct":
        tag = "error" if score.verdict == FAILED else "failure"
        fault = ElementTree.SubElement(
            case, tag, type=score.verdict, message=legal_in_xml(score.reason)
        )
        fault.text = legal_in_xml(each.reply.text[-2000:]) if each.reply else None


def _replies(session: Session, result: RunResult, *of: Any) -> Iterator[ScoredReply]:
    plan = result.plan
    return scored_replies(
        session,
        plan.dataset,
        plan.request.split,
        *of,
        access=result.access,
        attempts=result.attempts,
    )
