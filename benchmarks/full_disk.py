"""Work on a disk that has less and less room, on both databases.

Usage: python benchmarks/full_disk.py FOLDER, where FOLDER is an empty file system of its own, of
150 to 500 MB, such as a tmpfs. This fills it. Some rows of each import and version have a picture.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import harness  # noqa: F401
from pictured_rows import require_pictures, with_pictures

from keyvalidation import AnswerkeyError, load_dataset
from support.postgres import Postgres
from support.shell import Workspace, in_own_process, sums, texts

disk = Path(sys.argv[1])
if not os.path.ismount(disk) or shutil.disk_usage(disk).total > 600e6:
    sys.exit(__doc__)


def trial(name, scratch, postgres=None):
    ak = Workspace(disk / name, postgres and postgres.new_database())
    ak.task(texts(2000), "--labels", "yes,no", kind="label")
    ak.task(sums(1500), "--annotators", 0, name="set")
    person, saved, refused = ak.annotator("simulated"), 0, []
    freeze = ["freeze", "set", "--waive", "vote", "--reason", "a full disk"]
    for step, room in enumerate((0, 20_000, 200_000, 700_000, 1_500_000, 3_000_000)):
        ak.add(with_pictures(sums(3, 1500 + 3 * step)), "set")
        rows = [{"input": f"text {step} {n}"} for n in range(20_000)]
        rows[::500] = with_pictures(rows[::500])
        more = Path(scratch, "more.jsonl")
        more.write_text("".join(json.dumps(each) + "\n" for each in rows))
        cards = person.deal(20)
        (disk / "filler").write_bytes(bytes(max(shutil.disk_usage(disk).free - room, 0)))
        for card in cards:
            with suppress(AnswerkeyError):
                saved += len(person.save(card, "yes", note="n" * 4000).saved)
        for command in (freeze, ["import", "t", more], ["backup", "--out", disk / "backup.zip"]):
            result = in_own_process("-C", ak.root, *command)
            assert "Traceback" not in result.err and (
                not result.code or "free space" in result.err
            ), result.err
            refused += [result.err.strip()] * bool(result.code)
        (disk / "filler").unlink()
        if postgres:  # it stops itself when its log cannot be written
            with suppress(subprocess.CalledProcessError):
                postgres.stop()
            postgres.start()
        for each in ak.root.glob("datasets/set/v*"):
            load_dataset(each)
        assert ak("status", "t")["items"] % 20_000 == 2000 and len(ak.exported()) == saved
        pictures = require_pictures(ak)
    ak(*freeze)
    print(
        f"{name}: {len(refused)} of 18 commands refused clearly; "
        f"all {saved} acknowledged labels and {pictures} pictures kept; nothing half-written"
    )
    print("  " + "\n  ".join(sorted(set(refused))[:4]))
    ak.project.database.close()
    shutil.rmtree(disk / name)


with tempfile.TemporaryDirectory() as folder:
    trial("SQLite", folder)
    with Postgres(disk) as server:
        trial("PostgreSQL", folder, server)
