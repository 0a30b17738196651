"""A simulated model provider on loopback, speaking OpenAI's and Anthropic's formats."""

import base64
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    body: dict
    headers: dict
    anthropic: bool
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        content = self.body["messages"][-1]["content"]
        return (
            content
            if isinstance(content, str)
            else "".join(part.get("text", "") for part in content)
        )

    @property
    def files(self):
        """The bytes of each image and PDF that it carries, in order."""
        found = re.findall(r'(?:;base64,|"data": ")([^"]+)', json.dumps(self.body["messages"]))
        return [base64.b64decode(each) for each in found]

    @property
    def number(self):
        """The n of "What is n + n?"."""
        return int(re.search(r"What is (\d+)", self.prompt)[1])


@dataclass
class Raw:
    status: int
    body: object = "trouble"
    headers: dict = field(default_factory=dict)
    pause: float = 0  # seconds between the pieces of the body


HANG_UP = object()


def error(status, message="trouble", **headers):
    return Raw(status, {"type": "error", "error": {"type": "error", "message": message}}, headers)


def reply(call, text, finish="stop", usage=(100, 10)):
    """`usage` is the tokens of the prompt and of the reply, or false."""
    given, written = usage or (0, 0)
    if call.anthropic:
        body = {
            "id": "reply",
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": [] if text is None else [{"type": "text", "text": text}],
            "stop_reason": {
                "stop": "end_turn",
                "length": "max_tokens",
                "content_filter": "refusal",
            }[finish],
            "usage": {"input_tokens": given, "output_tokens": written},
        }
        return Raw(200, body)
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": finish,
    }
    body = {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": call.model,
        "choices": [choice],
    }
    if usage:
        body["usage"] = {
            "prompt_tokens": given,
            "completion_tokens": written,
            "total_tokens": given + written,
        }
    return Raw(200, body)


def adds_correctly(call):
    return f"ANSWER: {2 * call.number}"


class Provider:
    """An `answer` that keeps to a limit on tokens, and keeps an account. Prices are for a million."""

    def __init__(self, input_price, output_price):
        self.prices, self.charges = (input_price, output_price), []
        self.say, self.length = adds_correctly, lambda call: 10

    def __call__(self, call):
        return self.charge(call, self.length(call))

    def charge(self, call, tokens):
        limit = call.body.get("max_completion_tokens") or call.body.get("max_tokens") or tokens
        usage = (len(call.prompt) // 3, min(tokens, limit))
        self.charges.append((usage[0] * self.prices[0] + usage[1] * self.prices[1]) / 1e6)
        if tokens > limit:
            return reply(call, "Let me think", "length", usage)
        return reply(call, self.say(call), usage=usage)

    @property
    def billed(self):
        return sum(self.charges)


class ModelServer(ThreadingHTTPServer):
    """`answer` turns a `Call` into a reply's text, a `Raw` response or `HANG_UP`."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, answer=adds_correctly):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.calls = answer, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(body, headers, self.path.endswith("/messages"))
        self.server.calls.append(call)
        answer = self.server.answer(call)
        if answer is HANG_UP:
            self.close_connection = True
            return
        raw = answer if isinstance(answer, Raw) else reply(call, answer)
        is_page = isinstance(raw.body, str)
        data = (raw.body if is_page else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in raw.headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        size = 10 if raw.pause else len(data)
        for start in range(0, len(data), size or 1):
            time.sleep(raw.pause)
            self.wfile.write(data[start : start + size])

    def log_message(self, *_):
        pass
