"""Kill the app, a worker or a command at a random moment, 100 times, and crash PostgreSQL five times.

Simulated annotators save labels over HTTP throughout. Afterwards every acknowledged label, and every
reply that was once seen stored, must be there, and every version whole. Some rows of each import
and each version have a picture, whose bytes must be there too.
"""

import random
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import harness  # noqa: F401
from annotators import SimulatedAnnotator
from pictured_rows import require_pictures, with_pictures
from sqlmodel import func, select

from keyvalidation import load_dataset
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.tables import Label, Reply
from keyvalidation.tasks.current import load_task
from support.app import App, wait_until
from support.model_server import ModelServer, adds_correctly
from support.postgres import Postgres
from support.shell import COMMAND, Workspace, sums, texts
from support.workers import start_worker

draw = random.Random(0)


class Trial:
    def __init__(self, folder, database):
        self.ak = ak = Workspace(folder, database)
        ak.task(texts(20_000), "--labels", "yes,no", kind="label")
        ak.task(sums(1500), "--annotators", 0, name="set")
        ak.add(with_pictures(sums(60, 1500)), "set")
        ak(*self.freezing)
        self.server = ModelServer(lambda call: time.sleep(0.3) or adds_correctly(call))
        ak.models(self.server.url, "m")
        self.app, self.worker, self.run = App(ak.root), database and start_worker(ak), None
        self.acknowledged, self.stored, self.added, self.ended = set(), {}, 1560, threading.Event()
        self.people = [
            threading.Thread(
                target=self.label,
                args=[
                    SimulatedAnnotator(ak.project.database.place, self.app.port, f"simulated-{n}")
                ],
            )
            for n in range(3)
        ]
        for each in self.people:
            each.start()

    freezing = ("freeze", "set", "--waive", "vote", "--reason", "faults")

    def label(self, person):
        """Like the browser, it sends a save again until it is acknowledged."""
        save = None
        while not self.ended.wait(0.1):
            with suppress(OSError, HTTPException, AssertionError):
                if not person.deck:
                    person.fetch()
                save = save or {
                    "receipt": secrets.token_hex(8),
                    "card": person.deck[0],
                    "value": "yes",
                    "guideline": 1,
                }
                self.acknowledged.update(person.post("save", saves=[save])["saved"])
                save, _ = None, person.deck.pop(0)

    def start(self, *arguments):
        return subprocess.Popen(
            [*COMMAND, "-C", self.ak.root, *arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )

    def sweeping(self):
        if self.run is None or self.run.poll() is not None:
            self.run = self.start("run", "set@v1", "--model", "m", "--repeats", "20")
        before = len(self.server.calls)
        wait_until(lambda: len(self.server.calls) > before + 8, 120)
        time.sleep(draw.random())
        with self.ak.project.read() as session:
            self.stored |= dict(session.exec(select(Reply.id, Reply.request)).all())

    def kill_app(self):
        before = len(self.acknowledged)
        wait_until(lambda: len(self.acknowledged) > before, 120)
        time.sleep(draw.random())
        self.app.kill()
        self.app.start()

    def kill_run(self):
        self.sweeping()
        self.run.kill()
        self.run.communicate()

    def kill_worker(self):
        self.sweeping()
        self.worker.kill()
        self.worker.wait()
        self.worker = start_worker(self.ak)

    def kill_freeze(self):
        """Half of these are aimed at the moment when the folder is being written."""
        self.ak.add(with_pictures(sums(3, self.added)), "set")
        self.added += 3
        folder = self.ak.root / "datasets/set"
        before, freeze = set(folder.iterdir()), self.start(*self.freezing)
        if draw.random() < 0.5:
            while freeze.poll() is None and set(folder.iterdir()) <= before:
                time.sleep(0.001)
            time.sleep(draw.random() * 0.06)
        else:
            time.sleep(draw.uniform(1, 4))
        freeze.kill()
        freeze.communicate()
        for each in folder.glob("v*"):
            load_dataset(each)
        self.ak("verify", "set")

    def kill_import(self):
        """It goes into the task that is being labelled, which must show all of it or none."""
        rows = [{"input": secrets.token_hex(8)} for _ in range(20_000)]
        rows[::200] = with_pictures(rows[::200])
        before, process = (
            self.ak("status", "t")["items"],
            self.start("import", "t", self.ak.file("more.jsonl", rows)),
        )
        time.sleep(draw.uniform(1.5, 4))
        process.kill()
        process.communicate()
        with self.ak.project.read() as session:
            task = load_task(session, "t")
            shown = session.exec(select(func.count()).where(items_of(task.id))).one()
            assert shown == task.record.items and shown - before in (0, len(rows))
        require_pictures(self.ak)

    def crash(self, postgres):
        self.sweeping()
        postgres.stop()
        said = self.run.communicate(timeout=60)[1].decode()
        assert "Traceback" not in said and "server is running" in said, said
        postgres.start()

    def finish(self):
        self.ended.set()
        for each in self.people:
            each.join()
        for process in filter(None, (self.run, self.worker, self.app.process)):
            process.kill()
        with self.ak.project.read() as session:
            labels = self.acknowledged - set(session.exec(select(Label.receipt)))
            replies = self.stored.items() - set(
                map(tuple, session.exec(select(Reply.id, Reply.request)))
            )
        latest, pictures = self.ak(*self.freezing)["version"], require_pictures(self.ak)
        for number in range(1, latest + 1):
            self.ak("verify", f"set@v{number}")
        print(
            f"  lost {len(labels)} of {len(self.acknowledged):,} labels "
            f"and {len(replies)} of {len(self.stored):,} replies; {latest} versions verify, "
            f"and so do {pictures:,} pictures"
        )
        return len(labels) + len(replies)


lost = 0
with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
    for name, kills in {
        "SQLite": {"app": 12, "run": 10, "freeze": 16, "import": 8},
        "PostgreSQL": {"app": 10, "run": 10, "freeze": 14, "import": 8, "worker": 12},
    }.items():
        trial = Trial(Path(scratch, name), postgres.new_database() if "worker" in kills else None)
        try:
            for victim in draw.sample(list(Counter(kills).elements()), sum(kills.values())):
                getattr(trial, f"kill_{victim}")()
            for _ in range(5 * ("worker" in kills)):
                trial.crash(postgres)
            trial.sweeping()
        finally:
            print(name, kills, flush=True)
            lost += trial.finish()
sys.exit(lost > 0)
