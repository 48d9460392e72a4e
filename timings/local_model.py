"""SmolVLM-256M on 32 generated trials: alone, in batches, and on one and two Dask workers.

Each process has one thread, so that a second worker adds a core. Time runs from the first call
to the last reply, which leaves out loading the model.

Usage: python timings/local_model.py
"""

import contextlib
import io
import tempfile

import isokit
from isokit.runs.store import Store

SET_UPS = {
    "one process": (None, 1),
    "one process, batches of 4": (None, 4),
    "one worker": ("local:1", 1),
    "two workers": ("local:2", 1),
}


def measure(cluster: str | None, batch_size: int) -> tuple[float, list[str]]:
    """Seconds of calls, and the replies."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        results = isokit.run(
            tasks=["math_parity", "graph_maxflow"],
            max_samples=8,
            options={"threads": 1, "batch_size": batch_size},
            cluster=cluster,
            output_dir=folder,
        )
        calls = Store(folder).journal.read("replies")
    began = min(call["time"] - call["seconds"] for call in calls)
    return max(call["time"] for call in calls) - began, results.reply.tolist()


if __name__ == "__main__":
    measured = {name: measure(*set_up) for name, set_up in SET_UPS.items()}
    alone, first = measured["one process"]
    for name, (seconds, replies) in measured.items():
        same = sum(a == b for a, b in zip(first, replies, strict=True))
        print(
            f"{name:28}{seconds:6.1f} s {alone / seconds:5.2f} times as fast, {same} same replies"
        )
