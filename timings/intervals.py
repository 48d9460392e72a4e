"""How often the gap's 95% interval holds the true gap at 75 pairs, by seeded simulation.

Usage: python timings/intervals.py
"""

import numpy as np

from isokit.reports.stats import paired_interval

PAIRS, SAMPLES = 75, 20_000
CASES = [
    (0.01, 0.01),
    (0.05, 0.01),
    (0.093, 0.027),
    (0.177, 0.012),
    (0.3, 0.05),
    (0.4, 0),
    (0.25, 0.25),
]


def coverage(text_only: float, image_only: float) -> float:
    chances = [text_only, image_only, 1 - text_only - image_only]
    samples = np.random.default_rng(0).choice([1, -1, 0], (SAMPLES, PAIRS), p=chances)
    gap = text_only - image_only
    return float(np.mean([low <= gap <= high for low, high in map(paired_interval, samples)]))


if __name__ == "__main__":
    print("text only  image only  coverage")
    for case in CASES:
        print(f"{case[0]:9.1%}  {case[1]:10.1%}  {coverage(*case):8.1%}")
