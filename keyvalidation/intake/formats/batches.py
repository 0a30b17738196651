"""A provider returns a batch's results in a file of their own. This joins them to their requests."""

from collections.abc import Iterable, Iterator

from keyvalidation.intake.formats.base import Fields, as_object, only, without
from keyvalidation.intake.reading.records import Record, as_text

# OpenAI and Gemini, Anthropic, Bedrock.
REQUESTS = ("request", "body", "params", "modelInput")
RESPONSES = ("response", "result", "modelOutput")
_GEMINI_COLUMNS = {"key", "request", "response", "error", "status", "processed_time"}


def batch_id(fields: Fields) -> str | None:
    """The column that names a line of a batch. Gemini's is `key`, which is no answer's key."""
    if "key" in fields and fields.keys() <= _GEMINI_COLUMNS:
        request = as_object(fields.get("request"))
        return "key" if "contents" in request or "request" not in fields else None
    return next((name for name in ("custom_id", "recordId") if name in fields), None)


def is_result_alone(fields: Fields) -> bool:
    """Whether a line of a batch holds a result without its request."""
    has_request = any(name in fields for name in (*REQUESTS, "messages", "input", "contents"))
    return not has_request and _has_result(fields) and batch_id(fields) is not None


def joined(records: Iterable[Record]) -> Iterator[Record]:
    """Lines of batches come last, since a request's result may be in any later file."""
    requests: list[Record] = []
    results: dict[str, Record] = {}
    for record in records:
        fields = record.fields
        if is_result_alone(fields) and _name(fields) not in results:
            results[_name(fields)] = record
        elif only(fields, *REQUESTS) and batch_id(fields) and not _has_result(fields):
            requests.append(record)
        else:
            yield record
    has_results = bool(results)
    for record in requests:
        if result := results.pop(_name(record.fields), None):
            given = {name: each for name, each in record.fields.items() if each is not None}
            record.fields = {**without(result.fields, "id"), **given}
        elif has_results:
            record.fields = {**record.fields, "error": "The batch has no result for this request."}
        yield record
    yield from results.values()


def _has_result(fields: Fields) -> bool:
    return any(as_object(fields.get(name)) for name in (*RESPONSES, "error"))


def _name(fields: Fields) -> str:
    return as_text(fields.get(batch_id(fields) or ""))
