"""Measure the answer reader: its agreement with the key, and how its time grows with length.

Usage: python timings/reading.py [SHARED_FOLDER] [--no-times]
"""

import argparse
import ast
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from isokit.benchmarks.isobench.wordings import WORDINGS
from isokit.parsers import KINDS, Reading, read, read_verdict

KIND_OF_TASK = {
    "math_parity": "label",
    "math_convexity": "label",
    "winner_id": "label",
    "math_breakpoint": "integer",
    "graph_maxflow": "integer",
    "graph_connectivity": "boolean",
    "graph_isomorphism": "boolean",
    "chemistry": "choice",
    "physics": "choice",
}
REPEATS = [
    "\\boxed{", "\\boxed{1}", "\\text{", "{", "<think>", "</think>", "<answer>", " ", "\n", "9",
    "1,", "*", "_", "$", "(", "[1, ", "A ", "a\n", "answer is ", "Answer:\n", "not ", "1. ",
    "So it is even. ", "the maximum flow is ", "White wins and ", "e2e4 ", "\u0301", "答案是",
    "(If so, the answer would be 5.) ", "\\boxed{1} at \\boxed{2} ", "\\boxed 1", "4 minus 1, or ",
    "Point A is closer. ", "(A) ", "A. x\n", "\\text{{}", "x = ", "(a ",
]  # fmt: skip


@dataclass(frozen=True)
class Trial:
    model: str
    task: str
    modality: str
    row: int
    reply: str
    reading: Reading
    right: bool
    # None where the key gives no verdict: an ambiguous reply or a failed call.
    right_in_key: bool | None


def _spelled(answer: Any) -> str:
    return ("yes" if answer else "no") if isinstance(answer, bool) else str(answer).lower()


def trials(shared: Path) -> Iterator[Trial]:
    """Every published reply, as the rules read it and as the key does."""
    lines = (shared / "isobench/corrections.jsonl").read_text(encoding="utf-8").splitlines()
    key = {
        (line["model"], line["task"], line["modality"], line["sample_index"]): line
        for line in map(json.loads, lines)
    }
    for path in sorted((shared / "isobench/published").glob("*/*.json")):
        if path.stem not in KIND_OF_TASK:
            continue
        for entry in json.loads(path.read_text(encoding="utf-8")):
            where = (path.parent.name, path.stem, entry["modality"], entry["sample_index"])
            logged, line = entry["evaluation"], key.get(where, {})
            reply, truth = logged["model_response"], _spelled(logged["ground_truth"])
            # A failed call's reply is the previous row's. It counts as not settled.
            failed = logged["parsed_prediction"] == -1
            reading = Reading(None, False, None, "failed call")
            if not failed:
                question = entry["dataset_sample"]["question"] or ""
                kind = KIND_OF_TASK[path.stem]
                reading = read(
                    reply,
                    kind,
                    logged["choices"],
                    lettered=False,
                    question=question,
                    wordings=WORDINGS,
                )
            in_key = _spelled(line.get("answer", logged["parsed_prediction"])) == truth
            left_out = failed or line.get("kind") in ("ambiguous", "api_error")
            right = _spelled(reading.answer) == truth
            yield Trial(*where, reply, reading, right, None if left_out else in_key)


def tally(some: Iterable[Trial]) -> Counter[str]:
    """Counts of replies: all, settled, settled with a verdict in the key, and agreeing with it."""
    counts: Counter[str] = Counter()
    for trial in some:
        compared = trial.reading.settled and trial.right_in_key is not None
        counts["replies"] += 1
        counts["settled"] += trial.reading.settled
        counts["compared"] += compared
        counts["agree"] += compared and trial.right == trial.right_in_key
    return counts


def print_agreement(every: list[Trial]) -> None:
    groups = defaultdict(list)
    for trial in every:
        groups[trial.model, trial.task].append(trial)
    for trial in every:
        groups[trial.model, "all"].append(trial)
    groups["all", "all"] = every
    print(f"{'model':24}{'task':20}{'replies':>8}{'settled':>16}{'agree':>20}")
    for (model, task), group in groups.items():
        n = tally(group)
        settled = f"{n['settled']} {n['settled'] / n['replies']:7.2%}"
        agree = f"{n['agree']}/{n['compared']} {n['agree'] / max(n['compared'], 1):7.2%}"
        print(f"{model:24}{task:20}{n['replies']:8}{settled:>16}{agree:>20}")
    print("\nDisagreements with the key")
    for t in every:
        if t.reading.settled and t.right_in_key not in (None, t.right):
            print(
                f"{t.model} {t.task} {t.modality} {t.row}: {t.reading.answer!r}, {t.reading.rule}"
            )


def others_readings(shared: Path) -> Iterator[tuple[dict[str, Any], Reading]]:
    """Published replies to MathVista, MATH-V and MMLU-Pro, read with no benchmark's wordings."""
    with (shared / "others/replies.jsonl").open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            asked = {"question": row["question"], "wordings": ()}
            yield row, read(row["reply"], row["kind"], row.get("options"), **asked)


def mmmu_pro_readings(shared: Path) -> Iterator[tuple[dict[str, Any], Reading]]:
    """GPT-4o's published replies to MMMU-Pro, in both views."""
    for path in sorted((shared / "others/mmmu-pro").glob("*.jsonl")):
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            options = ast.literal_eval(row["options"])
            options = options[0] if len(options) == 1 else options  # a few are nested
            asked = {"question": row["question"], "wordings": (), "by_position": True}
            yield row | {"source": "MMMU-Pro"}, read(row["response"], "choice", options, **asked)


def print_others(shared: Path) -> None:
    counts: dict[str, Counter[bool]] = defaultdict(Counter)
    for row, reading in chain(others_readings(shared), mmmu_pro_readings(shared)):
        counts[row["source"]][reading.settled] += 1
    print("\nOther benchmarks")
    for name, own in sorted(counts.items()):
        print(f"{name:12}{own[True]:6} of {own.total():5} settled, {own[True] / own.total():.1%}")


def _seconds(reply: str) -> float:
    """The slowest kind's time on one reply."""
    times = []
    for kind in [*KINDS, "verdict"]:
        start = time.process_time()
        read_verdict(reply) if kind == "verdict" else read(reply, kind, ["even", "odd", "neither"])
        times.append(time.process_time() - start)
    return max(times)


def print_times() -> None:
    print(
        f"\n{'repeated text':26}{'20 KB':>9}{'200 KB':>9}{'ratio':>7}  (slowest kind; linear is 10)"
    )
    for unit in REPEATS:
        count = 20_000 // len(unit.encode())
        small, large = (_seconds(f"So {unit * n}.") for n in (count, 10 * count))
        print(f"{unit!a:26}{small:8.3f}s{large:8.3f}s{large / small:7.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--no-times", action="store_true", help="skip the timing")
    arguments = parser.parse_args()
    shared = arguments.shared
    if not (shared / "isobench/corrections.jsonl").is_file():
        parser.error(f"{shared} holds no isobench/corrections.jsonl")
    print_agreement(list(trials(shared)))
    print_others(shared)
    if not arguments.no_times:
        print_times()


if __name__ == "__main__":
    main()
