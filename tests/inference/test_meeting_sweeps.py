"""A sweep that meets another sweep, an erasure, or the wish to stop. The provider is simulated."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import select

from keyvalidation.inference import claims
from keyvalidation.projects.erasure.forgetting import forget
from keyvalidation.store.tables import Claim, Reply
from support.model_server import adds_correctly
from support.shell import in_own_process, sums


def stored(ak, column):
    with ak.project.read() as session:
        return session.exec(select(column)).all()


def slowly(call):
    time.sleep(0.5)
    return adds_correctly(call)


@pytest.mark.both_databases
@pytest.mark.parametrize("command", ["vote", "run"])
@pytest.mark.slow
def test_two_sweeps_at_once_pay_once(ak, server, command):
    ak.frozen(sums(30), "--heldout", 0)
    ak.models(server.url, "a", "b", "c", extra="concurrency = 2")
    server.answer = slowly
    arguments = ("--models", "a,b,c") if command == "vote" else ("--model", "a")
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(in_own_process, "-C", ak.root, command, "t", *arguments) for _ in "12"]
    assert set(Counter((call.model, call.number) for call in server.calls).values()) == {1}
    for result in (each.result() for each in both):
        assert result.code == 0 or "Another command has started the same run" in result.err
    if command == "vote":
        assert ak("status", "t")["accepted"] == 30
    else:
        assert ak("board", "t")["models"][0]["correct"] == 30
    assert not stored(ak, Claim)


@pytest.mark.slow
def test_the_claims_of_a_sweep_that_died_are_taken_over(ak, server, monkeypatch):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "a")
    monkeypatch.setattr(claims, "SILENT_SECONDS", 1)
    ak("run", "t", "--model", "a")
    with ak.project.write() as session:
        for reply in session.exec(select(Reply)).all():
            session.add(Claim(request=f"{reply.request} 1", holder="dead", beat_at=time.time()))
    assert ak("run", "t", "--model", "a", "--repeats", 2)["calls"] == 3


@pytest.mark.both_databases
def test_an_item_erased_during_a_vote_is_neither_sent_nor_stored_again(ak, server):
    ak.task(sums(6), "--annotators", 0)
    ak.models(server.url, "a", "b", "c", extra="concurrency = 1")
    meeting = threading.Barrier(3, lambda: forget(ak.project, "t", ["q0", "q1", "q5"], None, False))

    def erasing(call):
        if call.number == 1:  # q0 is stored, q1 is in flight and q5 has yet to be sent
            meeting.wait(30)
        return adds_correctly(call)

    server.answer = erasing
    assert ak("vote", "t", "--models", "a,b,c")["kept"] == 3
    assert sorted(stored(ak, Reply.text)) == sorted(f"ANSWER: {n}" for n in (4, 6, 8) * 3)
    assert 5 not in {call.number for call in server.calls}


def test_an_item_erased_during_a_run_leaves_it_incomplete(ak, server):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "a", extra="concurrency = 1")

    def erasing(call):
        if call.number == 1:
            forget(ak.project, "t", ["q1"], None, False)
        return adds_correctly(call)

    server.answer = erasing
    assert "its item was erased" in ak("run", "t", "--model", "a", code=1)["warnings"][0]
    assert stored(ak, Reply.text) == ["ANSWER: 0", "ANSWER: 4"]


@pytest.mark.parametrize("command", ["run", "contamination"])
def test_an_old_folder_does_not_send_erased_text(ak, server, command):
    folder = ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "a")
    ak("forget", "t", "q1")
    assert "1 row whose text was erased" in ak.refuses(command, folder, "--model", "a")
    assert not server.calls
