"""The mean of a table of problems by variants, in which most cells are empty, and its interval.

Problems and variants are crossed random effects (Brennan, Generalizability Theory, 2001). The
spread of the variants' means holds their own variance and the noise of their cells. It lacks only
what they have in common by sharing problems, which the pairs of cells within a problem show.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from isokit.reports.stats import ALPHA


@dataclass(frozen=True)
class Crossed:
    """`of_problems` is the variance that the mean would have if the variants did not differ."""

    mean: float
    margin: float
    of_problems: float
    of_variants: float


def crossed_mean(cells: np.ndarray) -> Crossed:
    """Each variant, a column, weighs the same. The degrees of freedom are Satterthwaite's."""
    known = ~np.isnan(cells)
    cells, known = cells[:, known.any(axis=0)], known[:, known.any(axis=0)]
    problems, variants, counts = known.any(axis=1).sum(), cells.shape[1], known.sum(axis=0)
    means = np.nanmean(cells, axis=0)
    residuals = np.nan_to_num(cells - means) / counts / variants
    # As in Bonett and Price's interval, one more pair each way keeps it from shrinking to a point.
    alone = (residuals**2 * counts / np.maximum(counts - 1, 1)).sum() + 2 / (problems + 2) ** 2
    shared = max(0, (residuals.sum(axis=1) ** 2).sum() - (residuals**2).sum())
    freedom = max(variants - 1, 1)
    spread = ((means - means.mean()) ** 2).sum() / freedom / variants
    of_problems = alone + shared
    of_variants = max(0, spread - (alone - shared / freedom))
    total = of_problems + of_variants
    uncertain = spread**2 / freedom if of_variants else 0
    degrees = total**2 / (uncertain + of_problems**2 / max(problems - 1, 1))
    margin = special.stdtrit(max(degrees, freedom), 1 - ALPHA / 2) * np.sqrt(total)
    return Crossed(float(means.mean()), float(margin), float(of_problems), float(of_variants))
