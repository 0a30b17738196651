"""URLs are fetched only when asked. Every call here goes to a server on loopback."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from keyvalidation.intake.attaching import fetching
from support.attaching import ONE, kept_files
from support.items import imported, stored

OWN = ("--fetch-from", "127.0.0.1")


class _Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(path := self.path.partition("?")[0])
        elsewhere = f"http://localhost:{self.server.server_port}/1.png"
        moved = {"/moved": "/1.png", "/loop": "/loop", "/away": elsewhere, "/disk": "file:///1.png"}
        with suppress(OSError):
            if path == "/slow":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                for _ in range(60):
                    self.wfile.write(b"a")
                    time.sleep(0.1)
                return
            self.send_response(302 if path in moved else 404 if path == "/gone" else 200)
            self.send_header("Location", moved.get(path, ""))
            self.end_headers()
            self.wfile.write(bytes(21_000_000) if path == "/vast" else ONE)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Pictures) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def log(url):
    part = {"type": "image_url", "image_url": {"url": url}}
    return [{"messages": [{"role": "user", "content": [f"Call {n}", part]}]} for n in range(2)]


@pytest.mark.parametrize(
    ("flags", "advice"), [((), "--fetch-urls"), (("--fetch-urls",), "--fetch-from")]
)
def test_neither_an_unasked_url_nor_a_private_one_is_called(ak, site, flags, advice):
    result = imported(ak, log(f"{site.url}/1.png"), *flags)
    assert (site.asked, result["losses"]) == ([], {"images": 2}) and advice in result["warnings"][0]


def test_a_column_of_urls_is_marked_as_left_out(ak, site):
    result = imported(
        ak, [{"id": "a", "input": "What?", "seen": f"{site.url}/1.png"}], "--image", "seen"
    )
    assert stored(ak)["a"].content == {"input": "What?\n[image left out]"}
    assert not site.asked and "--fetch-urls" in result["warnings"][0]


def test_a_url_is_fetched_once_and_may_redirect(ak, site):
    assert imported(ak, log(f"{site.url}/moved"), *OWN)["images"] == 1
    assert (site.asked, kept_files(ak)) == (["/moved", "/1.png"], {ONE})


def test_a_log_s_expired_url_is_left_out(ak, site):
    result = imported(ak, log(f"{site.url}/gone"), *OWN)
    assert (result["imported"], site.asked) == (2, ["/gone"]) and "expire" in result["warnings"][0]


@pytest.mark.parametrize(
    ("path", "said", "calls"),
    [
        ("gone", "answered 404", 1),
        ("loop", "redirects more than 3 times", 4),
        ("away", "localhost, which is not a public address", 1),
        ("disk", "other than a web address", 1),
        ("vast", "larger than the limit of 20 MB", 1),
        ("slow", "took over 2 seconds", 1),
    ],
)
def test_a_cell_s_url_that_fails_is_a_bad_row(ak, site, monkeypatch, path, said, calls):
    monkeypatch.setattr(fetching, "SECONDS", 2)
    ak("task", "add", "t", "--kind", "answer")
    file, start = (
        ak.file("t.jsonl", [{"input": "a", "image": f"{site.url}/{path}?token=hush"}]),
        time.monotonic(),
    )
    error = " ".join(ak.refuses("import", "t", file, *OWN).split())
    assert said in error and "hush" not in error
    assert len(site.asked) == calls and time.monotonic() - start < 5
