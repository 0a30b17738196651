"""The gates and the last version, in the words that the Freeze page uses."""

from collections.abc import Sequence

from keyvalidation.datasets.gates import Gate
from keyvalidation.datasets.schema import Manifest
from keyvalidation.projects.status import Status
from keyvalidation.reports.blocks import joined
from keyvalidation.wording import counted

_TITLES = {
    "agreement": "People agree with each other",
    "strata": "Each kind of input has enough rows",
    "settled": "No row is still open",
    "vote": "Three models have tested the keys",
    "checks": "Each row can tell a right reply from a wrong one",
    "judge": "A judge has been measured against people",
    "actions": "The agent's actions are known",
}


def gate_title(name: str) -> str:
    gate, _, question = name.partition(":")
    return f"{_TITLES[gate]} on “{question}”" if question else _TITLES[gate]


def waiver_sentence(gate: str) -> str:
    title = gate_title(gate)
    return f"It was frozen without making sure that {title[0].lower()}{title[1:]}."


def is_up_to_date(status: Status) -> bool:
    return (
        bool(status.version) and not status.changed_since_freeze and status.next.stage != "freeze"
    )


def readiness_sentence(status: Status, unmet: Sequence[Gate], rows: int) -> str:
    """`rows` is how many would be frozen."""
    version = f"version {(status.version or 0) + 1}"
    if unmet:
        return (
            f"Not ready for {version}: {counted(len(unmet), 'thing is', 'things are')} left to do. "
            "Mend each one that is marked below, or waive it and give a reason."
        )
    if not rows:
        return "No row is ready to freeze."
    if is_up_to_date(status):
        return f"Version {status.version} is up to date. No row has been worked on since."
    return (
        f"{counted(rows, 'row is', 'rows are')} ready to freeze as {version}. "
        "A version never changes, so scores on it can be compared."
    )


def contents_sentence(manifest: Manifest) -> str:
    rows, left = manifest["rows"], manifest["left_out"]
    absent = {"were still open": left["open"], "were dropped": left["dropped"]}
    return joined(
        f"Version {manifest['version']} holds {counted(rows['dev'], 'dev row')} to work with, "
        f"and {rows['heldout']:,} held out for a final test.",
        *(f"Left out: {count:,} that {why}." for why, count in absent.items() if count),
        *(waiver_sentence(each["name"]) for each in manifest["gates"] if each["reason"]),
    )
