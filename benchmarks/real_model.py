"""Sets with criteria, keys and pictures, on real local models. It proves the wire, not the quality.

Usage: python benchmarks/real_model.py [text|vision]. One small model takes all three seats, with
three system prompts, and is then scored under a waiver.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import peer
from PIL import Image, ImageDraw, ImageFont

from support.app import answers, free_port, wait_until
from support.criteria import INVENTED, ONE_CRITERION, review
from support.forms import GOODS, form_task
from support.media import pictured, saved, task_of
from support.shell import Workspace, sums

SYSTEMS = {
    "v1": "You are careful.",
    "v2": "You are brief.",
    "v3": "You teach sums.",
    "plain": "You help.",
}


def project_in(folder, model, port):
    ak = Workspace(folder)
    (ak.root / "answerkey.toml").write_text(
        "".join(
            f'[models.{name}]\nid = "openai/{model}"\napi_base = "http://127.0.0.1:{port}/v1"\n'
            f'system = "{system}"\nconcurrency = 1\nparameters = {{ max_tokens = 200 }}\n'
            for name, system in SYSTEMS.items()
        )
    )
    return ak


def run(ak, *commands):
    for command in commands:
        result = ak.run(*command.split())
        print(f"$ answerkey {command}\n{result.out}{result.err}", flush=True)
        assert result.code == 0


def with_keys(ak):
    ak.task(sums(4, start=1), "--annotators", 0)
    run(
        ak,
        "vote t --models v1,v2,v3",
        "resolve t --contested keep",
        "freeze t --heldout 0 --waive strata --reason small",
        "run t --model plain --waive voter --reason same-model",
        "replay t --limit 2",
    )


def with_criteria(ak):
    """The logged bot and its reviewers are simulated."""
    rows = [
        {
            "id": f"r{n}",
            "input": f"How long do I have to return {goods}?",
            "context": f"You can return {goods} within {n + 10} days.",
            "response": f"You have {n + 10} days. {INVENTED * (n % 2)}".strip(),
        }
        for n, goods in enumerate(GOODS[:12])
    ]
    form_task(ak, ONE_CRITERION, rows)
    review(ak, rows)
    told = ak.file("told.md", "A reply that mentions postage is not grounded.")
    run(
        ak,
        "vote t --models v1,v2,v3",
        "resolve t --contested keep",
        f"judge t --tune v1 --instructions {told}",
        "judge t --improve v1",
        "judge t --choose v1",
        "freeze t --heldout 0 --waive strata --reason small",
        "run t --model plain --waive voter --waive family --reason same-model",
        f"audit t --decide all --out {ak.folder / 'checks.csv'}",
    )


def with_pictures(ak):
    """The totals can be known only from a photo, from one that lies on its side, and from a PDF."""
    totals, pages = ("28.82", "43.25", "74.67"), []
    for total in totals:
        pages.append(page := Image.new("RGB", (420, 420), "white"))
        text = f"CORNER SHOP\n\nThank you\n\nTOTAL {total}"
        ImageDraw.Draw(page).text((30, 40), text, "black", ImageFont.load_default(34))
    (turned := Image.Exif())[0x0112] = 6
    sideways = saved(pages[1].transpose(Image.Transpose.ROTATE_90), "JPEG", exif=turned)
    files = [saved(pages[0], "JPEG"), sideways, saved(pages[2], "PDF")]
    rows = pictured(ak, files, "What is the total on this receipt?")
    task_of(ak, [row | {"key": total} for row, total in zip(rows, totals, strict=True)])
    run(
        ak,
        "freeze t --heldout 0 --waive vote --waive strata --reason small",
        "run t --model plain",
        "replay t",
    )


def serving(model, trials):
    tools = peer(
        "local",
        "torch==2.14.1",
        "torchvision==0.29.1",
        "transformers[serving]",
        "requests",
        "pillow",
        "num2words",
    )
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "server.log").open("w") as log:
        serve = [tools / "transformers", "serve", model, "--host", "127.0.0.1", "--port", str(port)]
        serve += ["--dtype", "float32"]
        one_core = os.environ | {"OMP_NUM_THREADS": "1"}  # threads stall on a busy machine
        server = subprocess.Popen(serve, stdout=log, stderr=log, env=one_core)
        try:
            wait_until(
                lambda: server.poll() is not None or answers(f"http://127.0.0.1:{port}/health"), 600
            )
            assert server.poll() is None, Path(log.name).read_text()
            for trial in trials:
                (folder := Path(scratch, trial.__name__)).mkdir()
                trial(project_in(folder, model, port))
        finally:
            server.terminate()
            server.wait()


MODELS = {
    "text": ("HuggingFaceTB/SmolLM2-360M-Instruct", (with_criteria, with_keys)),
    "vision": ("HuggingFaceTB/SmolVLM-256M-Instruct", (with_pictures,)),
}
for name in sys.argv[1:] or MODELS:
    serving(*MODELS[name])
