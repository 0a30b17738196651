"""The CPU time of one call in a run, in release 0.2.0 and now, and how much of it is LiteLLM's.

LiteLLM's part is read from the CPU clock of each thread while it is inside the library. Each figure is
the difference between a long run and a short one, which leaves out the start-up.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from releases import both

from support.model_server import ModelServer, adds_correctly
from support.shell import sums

SHORT, LONG, IN_FLIGHT = 100, 3100, 32
CLOCKED = """
import atexit, os, runpy, sys, time
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
import litellm
from litellm.litellm_core_utils.litellm_logging import Logging
inside = []
def clocked(function):
    def call(*arguments, **options):
        began = time.thread_time()
        try:
            return function(*arguments, **options)
        finally:
            inside.append(time.thread_time() - began)
    return call
litellm.completion = clocked(litellm.completion)
Logging.success_handler = clocked(Logging.success_handler)  # which runs on a thread of its own
loaded = time.process_time()
atexit.register(lambda: print(time.process_time() - loaded, sum(inside)))
runpy.run_module("keyvalidation", run_name="__main__")
"""


def cpu_seconds(own, task):
    """Of the whole run, and of LiteLLM in it."""
    command = [sys.executable, "-P", "-c", CLOCKED, "-C", own.root, "run", task, "--model", "m"]
    said = subprocess.check_output(command, env=own.environment)
    return [float(each) for each in said.splitlines()[-1].split()]


server = ModelServer(lambda call: time.sleep(0.5) or adds_correctly(call))
with tempfile.TemporaryDirectory() as scratch:
    for own in both(Path(scratch)):
        with (own.root / "answerkey.toml").open("a") as file:
            file.write(
                f'[models.m]\nid = "openai/m"\napi_base = "{server.url}"\nconcurrency = {IN_FLIGHT}\n'
            )
        times = []
        for name, rows in (("short", sums(SHORT, LONG)), ("long", sums(LONG))):
            own.task(rows, "--kind", "answer", "--annotators", 0, name=name)
            own.run("freeze", name, "--heldout", 0, "--waive", "vote", "--reason", "timing")
            times.append(cpu_seconds(own, name))
        whole, library = (
            1000 * (long - short) / (LONG - SHORT) for short, long in zip(*times, strict=True)
        )
        print(
            f"{own.name}: {whole:.1f} ms, of which {library:.1f} is LiteLLM's and {whole - library:.1f} ours",
            flush=True,
        )
server.close()
