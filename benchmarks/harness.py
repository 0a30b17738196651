"""What the benchmarks share. Importing it makes the tests' helpers importable as `support`."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PEERS = Path(os.environ.get("ANSWERKEY_PEERS", HERE / ".peers")).absolute()
sys.path.insert(0, str(HERE.parent / "tests"))


def peer(name, *requirements):
    """The bin folder of a peer's own environment, which is made on first use."""
    folder = PEERS / name
    if not (folder / "installed").exists():
        print(f"Installing {' '.join(requirements)} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
        (folder / "installed").touch()
    return folder / "bin"


# A process inherits its parent's peak memory, so a small one starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measured(command, **options):
    """Run a command, and return its wall time in seconds and its peak memory in MB."""
    output = subprocess.check_output(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)], **options
    )
    return tuple(map(float, output.split()))


def percentile(values, share):
    return sorted(values)[min(int(share * len(values)), len(values) - 1)]
