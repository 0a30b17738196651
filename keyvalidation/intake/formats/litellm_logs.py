"""LiteLLM's logs: the standard logging payload, and the proxy's spend logs."""

import re
from collections.abc import Iterator

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats.base import Fields, LogEntry, LogFormat, as_object, is_blank, only
from keyvalidation.intake.formats.exchange import read_exchange
from keyvalidation.intake.formats.requests import definitions, has_messages
from keyvalidation.intake.formats.responses import generated_images

# The rest holds key hashes, addresses and headers, which an evaluation set has no use for.
_KEPT = (
    "model",
    "model_group",
    "call_type",
    "status",
    "startTime",
    "request_tags",
    "team_id",
    "session_id",
)
_PRIVATE = re.compile("^user_api_key|header|_ip_")  # the same, among the metadata
_CHAT_CALLS = ("completion", "messages", "responses", "generate_content")


class LiteLLMFormat(LogFormat):
    name = "litellm"
    marks = ("call_type",)

    def recognises(self, fields: Fields) -> bool:
        return {"call_type", "messages", "startTime"} <= fields.keys()

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        kind = str(fields.get("call_type") or "completion")
        is_drawing = kind.endswith("image_generation") and generated_images(fields.get("response"))
        if not (is_drawing or kind.endswith(_CHAT_CALLS)):
            return
        logged, sent = fields.get("messages"), as_object(fields.get("proxy_server_request"))
        sent = as_object(sent.get("body")) or sent
        request = next(filter(has_messages, (logged, sent)), None)
        if request is None and isinstance(logged, str) and not is_blank(logged.strip()):
            request = [{"role": "user", "content": logged}]
        settings = [{"tools": definitions(each)} for each in (fields.get("model_parameters"), sent)]
        if str(fields.get("call_type")).endswith("responses"):
            instructions = as_object(fields.get("model_parameters")).get("instructions")
            settings.append({"instructions": instructions})
        metadata = as_object(fields.get("metadata"))
        has_failed = "failure" in (fields.get("status"), metadata.get("status"))
        response = None if fields.get("response") in ("{}", "null") else fields.get("response")
        entry = read_exchange(request, response, settings, has_failed=has_failed)
        if entry is None and has_failed:
            yield LogEntry.unread()
            return
        if entry is None:
            raise AnswerkeyError(
                "LiteLLM did not log its messages. Export logs that hold them.", code="no_chat"
            )
        own = {name: value for name, value in metadata.items() if not _PRIVATE.search(name)}
        call_id = fields.get("id") or fields.get("request_id")
        yield entry.beside({**only(fields, *_KEPT), "id": call_id, "metadata": own})
