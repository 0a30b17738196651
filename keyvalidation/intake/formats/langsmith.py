"""LangSmith's runs, one to a record or nested under `child_runs`.

Root chains are read only from a file with no run of the type `llm`.
"""

from collections.abc import Iterator
from dataclasses import replace

from keyvalidation.intake.formats.base import (
    Fields,
    LogEntry,
    LogFormat,
    as_object,
    as_objects,
    first_of,
    only,
)
from keyvalidation.intake.formats.exchange import read_exchange
from keyvalidation.intake.formats.responses import application_output
from keyvalidation.intake.reading.records import as_structure, as_text

# The rest holds the runtime's details and the model's serialised settings.
_KEPT = ("id", "name", "run_type", "trace_id", "session_id", "start_time", "status", "tags")
_MODEL_CALLS = ("llm", "chat_model")


class LangSmithFormat(LogFormat):
    name = "langsmith"
    marks = ("run_type",)

    def recognises(self, fields: Fields) -> bool:
        return {"run_type", "inputs"} <= fields.keys()

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        calls = [_entry(run) for run in _runs(fields) if _type(run) in _MODEL_CALLS]
        yield from calls
        # A trace's root repeats its model calls, so it serves only in an export of roots.
        if not calls and _type(fields) == "chain" and not fields.get("parent_run_id"):
            yield replace(_entry(fields), is_fallback=True)


def _type(run: Fields) -> str:
    return as_text(run.get("run_type")).strip().lower()


def _runs(run: Fields) -> Iterator[Fields]:
    yield run
    for child in as_objects(run.get("child_runs")):
        yield from _runs(child)


def _entry(run: Fields) -> LogEntry:
    extra, inputs = as_object(run.get("extra")), as_object(run.get("inputs"))
    settings, metadata = as_object(extra.get("invocation_params")), as_object(extra.get("metadata"))
    outputs = as_structure(run.get("outputs"))
    if _type(run) not in _MODEL_CALLS:
        outputs = application_output(outputs)
    has_failed = bool(run.get("error")) or not outputs
    entry = read_exchange(inputs, outputs, [settings], is_traced=True, has_failed=has_failed)
    model = metadata.get("ls_model_name") or first_of(settings | inputs, "model", "model_name")
    kept = {**only(run, *_KEPT), "model": model, "metadata": metadata or None}
    return (entry or LogEntry.unread()).beside(kept)
