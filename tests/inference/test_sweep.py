import signal
import subprocess
import threading
import time
from collections import Counter

import pytest
from sqlmodel import select

from keyvalidation.store.tables import Reply
from support.app import wait_until
from support.model_server import HANG_UP, Raw, adds_correctly, error, reply
from support.shell import COMMAND, sums

ROWS = 60


def honest(call):
    """What the model says when nothing is in the way. Each reply is marked, to be found again."""
    text = (
        f"<{call.model} {call.number}>\n{adds_correctly(call) if call.number % 7 else 'ANSWER: -1'}"
    )
    unreadable = f"<{call.model} {call.number}>\nANSWER: 1 or 2"
    return reply(
        call, unreadable if call.number % 10 == 3 else text, usage=call.number % 4 and (100, 10)
    )


def heed_ctrl_c():
    """A shell's background job ignores it, and so do the processes that the job starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def verdicts(ak, names):
    return sorted(
        (each["id"], names[each["model"]], each["verdict"])
        for each in ak("replay", "t", "--limit", 999)
        if each["model"] in names
    )


@pytest.mark.slow
def test_a_sweep_killed_three_times_among_faults_ends_as_a_clean_one_and_repeats_no_stored_call(
    ak, server
):
    ak.frozen(sums(ROWS), "--heldout", 0)
    settings = "timeout = 1.5\nretries = 6\nconcurrency = 4"
    ak.models(server.url, "o", "clean-o", extra=settings)
    ak.models(server.origin, "a", "clean-a", extra=settings, provider="anthropic")
    server.answer = honest
    ak("run", "t", "--model", "clean-o,clean-a")
    faults = [error(429, Retry_After=0.1), error(500), HANG_UP, Raw(200, "<html></html>"), "hang"]
    tries = Counter()

    def troubled(call):
        tries[call.model, call.number] += 1
        if tries[call.model, call.number] > 1 or call.number % 3:
            time.sleep(0.1)
            return honest(call)
        fault = faults[call.number // 3 % len(faults)]
        return time.sleep(3) or HANG_UP if fault == "hang" else fault

    def stored():
        with ak.project.read() as session:
            found = session.exec(
                select(Reply.text).where(Reply.model.in_(["openai/o", "anthropic/a"]))
            )
            return [text.partition("\n")[0] for text in found]

    server.answer, marks = troubled, []
    run = ["-C", ak.root, "run", "t", "--model", "o,a"]
    for step, how in enumerate([signal.SIGKILL, signal.SIGINT, signal.SIGKILL], 1):
        process = subprocess.Popen(
            [*COMMAND, *run], stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
        )
        wait_until(lambda step=step: len(stored()) >= 25 * step, seconds=120)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
        marks.append((len(server.calls), set(stored())))
    ak(*run[2:])
    assert verdicts(ak, {"o": 1, "a": 2}) == verdicts(ak, {"clean-o": 1, "clean-a": 2})
    assert len(stored()) == 2 * ROWS
    for calls_before, safe in marks:
        assert not safe & {f"<{call.model} {call.number}>" for call in server.calls[calls_before:]}


def test_a_slow_model_does_not_hold_up_a_fast_one(ak, server):
    ak.frozen(sums(20), "--heldout", 0)
    ak.models(server.url, "slow", "fast", extra="concurrency = 2\nretries = 0")
    fast_is_done, slow_calls_by_then = threading.Event(), []

    def answer(call):
        counts = Counter(each.model for each in server.calls)
        if counts["fast"] == 20 and not fast_is_done.is_set():
            slow_calls_by_then.append(counts["slow"])
            fast_is_done.set()
        return "1" if call.model == "fast" or fast_is_done.wait(60) else error(500)

    server.answer = answer
    assert ak("run", "t", "--model", "slow,fast")["complete"] and slow_calls_by_then[0] == 2


def test_a_rate_limit_spaces_the_calls(ak, server):
    ak.frozen(sums(4), "--heldout", 0)
    ak.models(server.url, "m", extra="requests_per_minute = 120")
    ak("run", "t", "--model", "m", "--limit", 1)
    started = time.monotonic()
    ak("run", "t", "--model", "m")
    assert server.calls[-1].at - started >= 1.0
