"""The folders and data that lab.py works on. The models give published replies."""

import json
from pathlib import Path

from PIL import Image

from isokit.core import digest
from isokit.runs.store import Store

# A function that answers as a model would: with a published reply to the same task, if it can.
MODEL = """
import functools, json, pathlib, zlib

@functools.cache
def replies():
    return json.loads(pathlib.Path(__file__).with_name("replies.json").read_text())

def reply(request):
    number = zlib.crc32(repr(request.parts).encode())
    own = next((texts for word, texts in replies() if word in request.text), replies()[-1][1])
    return own[number % len(own)]

def short(request):
    return "The answer is 1."
""" + "".join(
    f"\ndef {name}(request):\n    return reply(request)\n"
    for name in ("step", "first", "second", "few")
)
WORDS = {
    "isomorphic": "graph_isomorphism",
    "maximum flow": "graph_maxflow",
    "connected": "graph_connectivity",
    "convex": "math_convexity",
    "breakpoint": "math_breakpoint",
    "odd": "math_parity",
    "best move": "puzzle",
    "draw": "winner_id",
    "": "physics",
}


def write_model(folder: Path, published: Path) -> None:
    replies = []
    for word, task in WORDS.items():
        logs = [json.loads(file.read_text()) for file in published.glob(f"*/{task}.json")]
        texts = [entry["evaluation"]["model_response"] for log in logs for entry in log]
        replies.append([word, texts or ["The answer is A."]])
    (folder / "replies.json").write_text(json.dumps(replies))
    (folder / "lab_model.py").write_text(MODEL)


def _picture(path: Path, number: int) -> None:
    Image.new("RGB", (64, 64), (number % 256, number // 256, 0)).save(path)


def write_isobench(folder: Path, rows: Path) -> None:
    """The published rows, each with a small picture of its own."""
    folder.mkdir()
    for file in rows.glob("*.jsonl"):
        lines = []
        for number, line in enumerate(file.read_text().splitlines()):
            _picture(folder / (name := f"{file.stem}{number}.png"), number)
            lines.append(json.dumps(json.loads(line) | {"image": name}))
        (folder / file.name).write_text("\n".join(lines))


def write_sheet(folder: Path, rows: int) -> None:
    folder.mkdir()
    lines = ["question,answer,image,text"]
    for number in range(rows):
        _picture(folder / f"{number}.png", number)
        lines.append(f"How many in scene {number}?,{number % 7},{number}.png,Scene {number}.")
    (folder / "sheet.csv").write_text("\n".join(lines))


def add_copies(source: Path, target: Path, names: list[str]) -> None:
    """Each name is one more run of each model of `source`, with replies of its own.

    The records keep the form that they have, so the release can read the copies of its own.
    """
    original = Store(source)
    read = original.journal.read
    plans = {plan["time"]: plan for plan in read("plans")}
    calls = {call["id"]: call for call in read("replies")}
    verdicts = {verdict["reply"]: verdict for verdict in read("verdicts")}
    replies = {link["trial"]: link["reply"] for link in read("trials")}
    for name in names:
        with Store(target) as store:
            for plan in original.plans:
                record, lineage = plans[plan.time], digest([name, plan.id_seed])
                renamed = {key: f"{record[key]} {name}" for key in ("model", "folder")}
                _append(store, "plans", record, **renamed, lineage=lineage)
                for entry in record["entries"]:
                    old, new = (
                        digest([seed, entry["content"], 0])[:32] for seed in (plan.id_seed, lineage)
                    )
                    _append(store, "replies", calls[replies[old]], id=new, key=new)
                    store.link(new, new)
                    if verdict := verdicts.get(replies[old]):
                        _append(store, "verdicts", verdict, trial=new, reply=new)


def _append(store: Store, kind: str, record: dict, **changes: str) -> None:
    fields = {
        name: value for name, value in record.items() if name not in ("format", "time", "crc")
    }
    store.journal.append(kind, fields | changes)
