import os
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest

from support.app import answers, free_port, wait_until


@pytest.mark.slow
def test_a_wheel_builds_and_serves_the_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, Path(__file__).parent.parent], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    where = "from keyvalidation.files import bundled; print(bundled('data'), bundled('.streamlit'))"
    found = subprocess.check_output([sys.executable, "-c", where], text=True, **options)
    assert found.count(str(tmp_path / "site/keyvalidation/bundled")) == 2

    port = free_port()
    demo = subprocess.Popen(
        [sys.executable, "-m", "keyvalidation", "demo", "--port", str(port)], **options
    )
    try:
        url = f"http://127.0.0.1:{port}/ui/workbench.js"
        wait_until(lambda: demo.poll() is not None or answers(url), seconds=240)
        assert b"class Workbench" in urllib.request.urlopen(url).read()
    finally:
        demo.kill()
        demo.wait()
    assert (tmp_path / "answerkey-demo/datasets/numeric-grounding/v1/manifest.json").is_file()
