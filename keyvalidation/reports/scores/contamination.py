"""What the tests of contamination found."""

from collections.abc import Sequence

from keyvalidation.contamination.findings import FEWEST_ROWS, ContaminationResults, Finding
from keyvalidation.contamination.probing import ProbeResult
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import Block, TextTable, to_row
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.wording import counted, listed

LIMITS = (
    "Overlap sees only the files that you give it, not what a model was trained on. It misses "
    "translations and thorough rewrites. A clean report is no proof that the rows are unseen."
)

_SHOWN = 30


def _result(finding: Finding) -> str:
    if finding.flagged:
        return "FLAGGED"
    if not finding.rows:
        return "not tested"
    if not finding.complete:
        return "incomplete"
    return "too few rows" if finding.p is not None and finding.rows < FEWEST_ROWS else "no sign"


def is_clean(findings: Sequence[Finding]) -> bool:
    """Whether every test that had rows to try ran to its end, and found nothing."""
    tried = [each for each in findings if each.rows or not each.complete]
    return bool(tried) and all(_result(each) == "no sign" for each in tried)


def findings_sentence(findings: Sequence[Finding]) -> str:
    if flagged := [f"{each.subject} ({each.test})" for each in findings if each.flagged]:
        return f"Flagged for contamination: {listed(flagged)}."
    if not any(each.rows for each in findings):
        return "Nothing could be tested, so nothing is known."
    if is_clean(findings):
        return "These tests found no sign of contamination."
    unfinished = (each for each in findings if _result(each) != "no sign")
    named = listed(dict.fromkeys(f"{each.subject} ({each.test})" for each in unfinished), 4)
    return f"Nothing is flagged, but these tests could not show enough: {named}."


def probe_ending(result: ProbeResult) -> JobEnding:
    progress, said = result.progress, findings_sentence(result.findings)
    warnings = sweep_warnings(progress)
    if progress.failed > progress.unasked:
        calls = counted(progress.failed - progress.unasked, "call")
        return JobEnding(f"The test is incomplete: {calls} failed. {said}", warnings, "failed")
    if progress.failed:
        return JobEnding(f"The test was stopped before its end. {said}", warnings, "warning")
    return JobEnding(said, warnings, "ended" if is_clean(result.findings) else "warning")


def _flagged_rows(results: ContaminationResults) -> str | None:
    if not any(each.rows for each in results.findings):
        return None
    said = f"Flagged: {counted(len(results.flagged), 'dev row')}"
    if results.heldout_tested:
        return f"{said} and {counted(results.flagged_heldout, 'held-out row')}."
    return f"{said}. Only a search of a corpus can flag held-out rows."


def contamination_blocks(results: ContaminationResults) -> list[Block]:
    tests = [[each.test, each.subject, _result(each), each.sentence] for each in results.findings]
    rows = [
        [to_row(flag.id), each.test, flag.why, flag.passage]
        for each in results.findings
        for flag in [*each.flags[:_SHOWN], *each.leads[:_SHOWN]]
    ]
    found = sum(len(each.flags) + len(each.leads) for each in results.findings)
    return [
        TextTable(["Test", "Of", "Result", "Finding"], tests),
        _flagged_rows(results),
        LIMITS,
        TextTable(["Row", "Test", "Why", "Passage"], rows, "Rows", total=found),
    ]
