"""Made-up results, for the tests of tables and figures."""

import math

import pandas as pd

# The statuses under which a trial has a score, and that score.
SCORES = {"no_answer": 0}


def trials(model="m", task="math_parity", **views):
    """Results in the fixed columns alone. A score may be a status, or a list of repeats."""
    rows = []
    for view, scores in views.items():
        for row, repeats in enumerate(scores):
            for repeat, score in enumerate(repeats if isinstance(repeats, list) else [repeats]):
                status = score if isinstance(score, str) else "answered"
                score = score if status == "answered" else SCORES.get(status, math.nan)
                rows.append(
                    {"model": model, "benchmark": "isobench", "domain": "Math", "task": task}
                    | {"problem": f"p{row}", "row": row, "view": view, "method": "direct"}
                    | {"modality": "image" if "image" in view else "text", "repeat": repeat}
                    | {"status": status, "reply": "", "truth": "even", "score": float(score)}
                    | {"answer": ("odd", "even")[score == 1] if status == "answered" else None}
                    | {"decided_by": "rule"}
                )
    return pd.DataFrame(rows)
