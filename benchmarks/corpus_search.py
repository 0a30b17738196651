"""GSM8K questions planted in a corpus of invented text, with case, spacing and punctuation changed.

Usage: python benchmarks/corpus_search.py GSM8K_FOLDER. The rest of the corpus is the questions' own
words and phrases in random order, which is a harder background than unrelated prose.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

from harness import measured

from support.shell import COMMAND, Workspace, read_lines

READING = "import sys\nfile = open(sys.argv[1], encoding='utf-8')\nwhile file.read(1 << 20): pass"
draw = random.Random(0)


def disguised(text):
    text = re.sub(r"[^\w\s]", lambda _: draw.choice(["", " ", ";", " - "]), text)
    return "".join(
        draw.choice([word.upper(), word.lower(), word]) + draw.choice([" ", "  ", "\n", "\t"])
        for word in text.split()
    )


def write_corpus(path, megabytes, words, planted):
    phrases = [" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words))]
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(planted, 1):
            while file.tell() < megabytes * 1e6 * number / len(planted):
                file.write(" ".join(draw.choices(phrases, k=500)) + "\n")
            file.write(disguised(text) + "\n")


rows, missed = read_lines(Path(sys.argv[1], "questions.jsonl")), False
planted = {row["id"]: row["input"] for row in draw.sample(rows, 300)}
with tempfile.TemporaryDirectory() as scratch:
    ak = Workspace(Path(scratch))
    ak.frozen(rows, "--heldout", 0)
    for megabytes in (20, 200):
        corpus = ak.folder / "corpus.txt"
        write_corpus(
            corpus,
            megabytes,
            " ".join(row["input"] for row in rows).split(),
            list(planted.values()),
        )
        seconds, memory = measured(
            [*COMMAND, "-C", ak.root, "contamination", "t", "--corpus", corpus]
        )
        reading, _ = measured([sys.executable, "-c", READING, corpus])
        found = set(ak("contamination", "t")["flagged"])
        print(
            f"{megabytes} MB: {len(found & planted.keys())} of {len(planted)} found, "
            f"{len(found - planted.keys())} false alarms {sorted(found - planted.keys())}; {seconds:.1f} s, "
            f"{seconds / reading:.0f} times reading it ({reading:.2f} s); {memory:.0f} MB of memory"
        )
        missed |= found != planted.keys()
sys.exit(int(missed))
