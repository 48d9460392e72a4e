"""The CPU time of typesetting a page, on published questions, against a bare call of Typst.

Usage: python timings/pages.py [SHARED_FOLDER]
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import typst

from isokit.pages import page


def milliseconds(work: Callable[[str], object], texts: list[str]) -> list[float]:
    work(texts[0])  # which loads the fonts
    times = []
    for text in texts:
        began = time.process_time()
        work(text)
        times.append(1000 * (time.process_time() - began))
    return times


if __name__ == "__main__":
    file = Path(sys.argv[1] if sys.argv[1:] else "../shared", "others/replies.jsonl")
    questions = {json.loads(line)["question"] for line in file.read_text("utf-8").splitlines()}
    # Chinese needs a font that a machine may lack.
    texts = sorted(text for text in questions if text and max(text) < "\u2e80")
    folder = tempfile.TemporaryDirectory()
    source = Path(folder.name, "bare.typ")
    source.write_text("#set page(width: 330pt, height: auto, margin: 14pt)\n#sys.inputs.text")
    compiler = typst.Compiler(source, folder.name, ignore_system_fonts=True)
    ours = milliseconds(lambda text: page(text).load(), texts)
    bare = milliseconds(
        lambda text: compiler.compile(sys_inputs={"text": text}, format="png", ppi=120), texts
    )
    print(f"{len(texts):,} pages: median {statistics.median(ours):.1f} ms, most {max(ours):.0f} ms")
    print(f"{sum(ours) / sum(bare):.2f} times the CPU of the same texts as plain prose in Typst")
