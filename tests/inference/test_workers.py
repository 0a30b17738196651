import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from keyvalidation.inference.dispatch import SILENT_SECONDS, live_workers
from support.app import wait_until
from support.model_server import HANG_UP, Provider, adds_correctly, error
from support.shell import Workspace, in_own_process, sums
from support.workers import start_worker, workers


@pytest.fixture
def team(tmp_path, postgres):
    workspace = Workspace(tmp_path, postgres.new_database())
    workspace.frozen(sums(24), "--heldout", 0)
    yield workspace
    workspace.project.database.close()


def test_on_sqlite_no_worker_is_needed(ak):
    assert "no worker is needed" in ak.refuses("worker")


def test_caps_limits_and_failures_hold_across_workers(team, server):
    team.models(server.url, "priced", extra="price = { input = 10000, output = 0 }")  # $1 a call
    team.models(server.url, "limited", extra="requests_per_minute = 600")
    team.models(server.url, "refused")
    with workers(team, 2) as started:
        capped = team("run", "t", "--model", "priced", "--max-cost", 10.5, code=1)
        assert 5 <= len(server.calls) == pytest.approx(capped["spent"]) and capped["spent"] <= 10.5
        assert (
            team("run", "t", "--model", "priced")["models"][0]["correct"] == len(server.calls) == 24
        )

        server.calls.clear()
        began = time.monotonic()
        assert team("run", "t", "--model", "limited")["complete"]
        assert server.calls[-1].at - began >= 2.3

        server.answer = lambda call: error(401)
        assert (
            "API key was refused" in team("run", "t", "--model", "refused", code=1)["warnings"][0]
        )
    assert [each.returncode for each in started] == [0, 0]


def test_a_dead_workers_calls_are_taken_up_and_no_stored_one_is_made_twice(team, server):
    team.models(server.url, "m", extra="concurrency = 2")
    released = threading.Event()

    def answer(call):
        if len(server.calls) > 6:
            released.wait(60)
        return adds_correctly(call)

    server.answer = answer
    with workers(team, 2) as (doomed, _), ThreadPoolExecutor() as pool:
        run = pool.submit(in_own_process, "-C", team.root, "run", "t", "--model", "m", "--json")
        wait_until(lambda: len(server.calls) >= 9)  # more in flight than one worker may have
        doomed.kill()
        released.set()
        assert run.result().json["models"][0]["correct"] == 24
    made = Counter(call.number for call in server.calls)
    assert 24 < made.total() <= 26 and max(made.values()) == 2


def test_ctrl_c_on_a_worker_lets_it_finish_a_slow_call_that_no_other_makes(team, server):
    def clock(query):
        with team.project.read() as session:
            return session.connection().scalar(text(f"SELECT extract(epoch FROM {query})"))

    team.models(server.url, "m")
    released = threading.Event()
    server.answer = lambda call: released.wait(90) and adds_correctly(call)
    quick_try = ("-C", team.root, "run", "t", "--model", "m", "--limit", 1, "--json")
    with workers(team, 1) as (stopping,), ThreadPoolExecutor() as pool:
        run = pool.submit(in_own_process, *quick_try)
        wait_until(lambda: server.calls)
        other = start_worker(team)
        try:
            wait_until(lambda: live_workers(team.project.database) == 2, 120)
            stopping.send_signal(signal.SIGINT)
            due = clock("now()") + SILENT_SECONDS + 3
            wait_until(lambda: clock("now()") > due)
            released.set()
            assert (run.result().json["complete"], stopping.wait(60)) == (True, 0)
        finally:
            released.set()
            other.terminate()
            other.wait(60)
    assert len(server.calls) == 1


def test_workers_count_lost_attempts_and_leave_refusals_to_the_command(team, server):
    team.models(server.url, "m", extra="price = { input = 2, output = 10 }")
    provider, faults = Provider(2, 10), iter([HANG_UP])
    odd = {5: error(400), 6: ""}
    server.answer = lambda call: next(faults, None) or odd.get(call.number, provider(call))
    provider.length = lambda call: 40_000 if call.number == 7 else 10
    with workers(team, 1):
        found = team("run", "t", "--model", "m", "--max-cost", 5, code=1)
    (entry,) = found["models"]
    assert (entry["correct"], entry["blocked"]) == (22, {"rejected": 1})
    assert "1 attempt gave no usage figures" in " ".join(found["warnings"])
