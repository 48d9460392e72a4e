"""Estimates that allow for the grader's errors, by prediction-powered inference.

The estimate is the grader's, plus the mean of person minus grader over the blind sample
(Angelopoulos et al., Science, 2023). A verdict that someone chose to overrule plays no part.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas import DataFrame

from isokit.core import counted
from isokit.reports.stats import Z

CORRECTED = ["reviews", "corrected", "corrected_low", "corrected_high", "more_reviews"]
# With fewer reviews on a side, the interval would be too narrow.
FEWEST = 10


def _side(trials: DataFrame, problems: int) -> tuple:
    """A side's estimate, what each problem adds to it, and the variance that is due to sampling."""
    weight = 1 / trials.groupby(["task", "problem"]).score.transform("size") / problems
    graded = weight * trials.score_machine.fillna(trials.score)
    # Each review stands for this much of the side.
    stands = (weight / trials.blind_chance).where(trials.score_blind.notna())
    stands *= weight[trials.blind_chance > 0].sum() / stands.sum()
    error = trials.score_blind - trials.score_machine
    correction = (stands * error).sum()
    spread = (stands * (error - correction / stands.sum())).fillna(0)
    unseen = (1 - weight / stands).clip(lower=0)
    # One more disagreement is allowed for, or a sample with none would claim a perfect grader.
    padding = (stands**2 * unseen).mean()
    parts = (graded + spread).groupby([trials.task, trials.problem]).sum()
    return graded.sum() + correction, parts, padding, (spread**2 * unseen).sum() + padding


def _row(sides: list[DataFrame], population: int) -> list:
    """The columns CORRECTED, for the first side less the second, if there is one.

    `more_reviews` counts draws from the `population` of all verdicts that can be reviewed.
    """
    counts = np.array([side.score_blind.count() for side in sides])
    sizes = np.array([side.score_machine.count() for side in sides])
    if not sizes.all():
        return [counts.sum(), *[math.nan] * 4]
    if (lacking := np.minimum(FEWEST, sizes) - counts).max() > 0:
        return [counts.sum(), *[math.nan] * 3, math.ceil((lacking / sizes).max() * population)]
    problems = len(sides[0].drop_duplicates(["task", "problem"]))
    estimates, parts, paddings, sampling = zip(*(_side(s, problems) for s in sides), strict=True)
    estimate, each = (own[0] - sum(own[1:]) for own in (estimates, parts))
    variance = max(problems * each.var(), 2 / (problems + 2) ** 2) + sum(paddings)
    # Sampling's variance falls as 1/n - 1/N does. That of the problems stays.
    count, size, more = counts.sum(), sizes.sum(), math.nan
    if (left := sum(sampling) - (1 - 0.75**2) * variance) > 0:
        wanted = 1 / (left / sum(sampling) * (1 / count - 1 / size) + 1 / size)
        more = math.ceil((wanted - count) * population / size)
    return [count, estimate, estimate - Z * variance**0.5, estimate + Z * variance**0.5, more]


def with_corrected(table: DataFrame, results: DataFrame, *sides: DataFrame) -> DataFrame:
    """`table` with the columns CORRECTED, if `results` has blind reviews.

    Its index names the columns by which the trials of its one or two `sides` fall into rows. Its
    `lowest` and `highest` say how far the replies with no score could move its `score`.
    """
    if "score_blind" not in results:
        return table
    keys, rows = [*table.index.names], {}
    scored = pd.concat(side.assign(side=n) for n, side in enumerate(sides))
    scored = scored[scored.score.notna() & scored.draw.isna()].reset_index(drop=True)
    is_whole = scored.groupby([*keys, "task", "problem"]).side.transform("nunique") == len(sides)
    for key, own in scored[is_whole].groupby(keys):
        rows[key] = _row([side for _, side in own.groupby("side")], results.score_machine.count())
    found = [rows.get(key, [0, *[math.nan] * 4]) for key in table.index]
    table = table.join(DataFrame(found, table.index, CORRECTED, float))
    least = 1 - len(sides)
    # A row whose sides differ in other ways has no estimate to correct.
    table[CORRECTED[1:]] = table[CORRECTED[1:]].where(table.score.notna(), axis=0)
    return table.assign(
        reviews=table.reviews.astype(int),
        corrected=table.corrected.clip(least, 1),
        corrected_low=(table.corrected_low - (table.score - table.lowest).clip(lower=0)).clip(
            least, 1
        ),
        corrected_high=(table.corrected_high + (table.highest - table.score).clip(lower=0)).clip(
            least, 1
        ),
    )


def about_reviews(table: DataFrame) -> Iterator[str]:
    """What the corrected estimate of a table's most reviewed row rests on, or still needs."""
    if "reviews" not in table or not table.reviews.any():
        return
    row = table.iloc[table.reviews.argmax()]
    more = counted(int(np.nan_to_num(row.more_reviews)), "more blind review")
    if np.isnan(row.corrected):
        yield f"A corrected estimate needs {FEWEST} blind reviews on each side of its row."
        if row.more_reviews > 0:
            yield f"The most reviewed row needs about {more}."
        return
    yield "The corrected estimate allows for the grader's errors, as the blind reviews show them."
    if row.more_reviews > 0:
        yield f"About {more} would narrow its interval by a quarter, in the most reviewed row."
    else:
        yield "Reviews alone cannot narrow its interval by a quarter. That takes more problems."
