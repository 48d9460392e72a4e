"""Does a gap survive? The gap under each variant, and their mean over problems and variants."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from pandas import DataFrame

from isokit.core import PLAIN, counted, listed
from isokit.reports.crossed import crossed_mean
from isokit.reports.formats import points
from isokit.reports.gaps import sides
from isokit.reports.pairing import ROW, as_trials, differences, grouped, pair, table_of, with_text
from isokit.reports.stats import ALPHA, Z
from isokit.variants import is_of_prompt

MEAN = "mean"
SHARES = ["from_problems", "from_drawings", "from_prompts"]
_GAP = [*ROW, "image_view", "variant", "pairs", "text", "image", "gap", "low", "high", "unjudged"]
_SHIFT = {"difference": "shift", "low": "shift_low", "high": "shift_high", "p": "p"}


def _mean(both: DataFrame, rows: DataFrame) -> dict:
    """The row `mean` of one gap, from its pairs and the rows of its variants."""
    ends = ["score", "lowest", "highest"]
    cells = both.set_index(["task", "problem", "variant"])[ends].astype(float).unstack()
    estimate, lowest, highest = (crossed_mean(cells[end].to_numpy()) for end in ends)
    # The variants' part is shared out by how far each moves the gap, beyond its noise.
    moved = rows["shift"] ** 2 - ((rows.shift_high - rows.shift_low) / 2 / Z) ** 2
    moved = moved.clip(lower=1e-12).dropna()
    of_prompts = moved[rows.variant.map(is_of_prompt)].sum() / (moved.sum() or 1)
    of_variants = estimate.of_variants / (estimate.of_variants + estimate.of_problems)
    shares = 1 - of_variants, of_variants * (1 - of_prompts), of_variants * of_prompts
    return {
        **rows[[*ROW, "image_view"]].iloc[0],
        **rows[["text", "image"]].mean(),
        "variant": MEAN,
        "pairs": cells.score.notna().any(axis=1).sum(),
        "unjudged": (cells.lowest < cells.highest).any(axis=1).sum(),
        "gap": estimate.mean,
        "low": np.clip(lowest.mean - lowest.margin, -1, estimate.mean),
        "high": np.clip(highest.mean + highest.margin, estimate.mean, 1),
        **dict(zip(SHARES, shares, strict=True)),
    }


def robustness_table(results: DataFrame, by: str = "all") -> DataFrame:
    """The gap of each model and group under each variant, on the problems that got that variant.

    `shift` is its difference from the plain gap on the same problems, which `p` and `p_holm` test.
    The row `mean` weighs the plain run and each variant alike. Its interval covers the choice of
    both problems and variants, and its shares say how much of its variance is from each.
    """
    keys = [*ROW, "apart", "variant"]
    both = pair(*sides(grouped(with_text(results), by, variants=True)), keys)
    table = differences(both, keys).rename(columns={"a": "text", "b": "image", "difference": "gap"})
    table["image_view"] = both.dropna(subset="b_view").groupby(keys).b_view.unique().map(", ".join)
    gaps = as_trials(both)
    changed, plain = gaps[gaps.variant != PLAIN], gaps[gaps.variant == PLAIN]
    plain = plain.drop(columns="variant").merge(changed[[*keys, "task", "problem"]])
    shifts = differences(pair(changed, plain, keys), keys, largest=2)
    table = table.drop(columns="p").join(shifts[[*_SHIFT]].rename(columns=_SHIFT)).reset_index()
    table = table[table.low.notna()].sort_values("variant", key=lambda v: v.replace(PLAIN, ""))
    pairs = dict(iter(both.groupby(keys[:3])))
    means = [
        _mean(pairs[key], rows)
        for key, rows in table.groupby(keys[:3])
        if rows.gap.count() > 1 and rows.pairs.max() > 1
    ]
    table = pd.concat([table, DataFrame(means)], ignore_index=True)
    table = table_of(table, [*_GAP, *_SHIFT.values(), *SHARES], results)
    return table.sort_values("image_view", key=lambda views: views.fillna(""), kind="stable")


def _over(variants: pd.Series) -> str:
    prompts = sum(map(is_of_prompt, variants))
    counts = {"drawing": sum(variants != PLAIN) - prompts, "prompt": prompts}
    return listed(["the plain run", *(counted(n, noun) for noun, n in counts.items() if n)])


def survival(table: DataFrame, named: Callable = str) -> Iterator[str]:
    """For each `mean` of a `robustness_table`, what a paper can say of that gap."""
    for (model, group, view), own in table.groupby([*ROW, "image_view"], sort=False):
        rows = own[own.variant != MEAN].dropna(subset="gap")
        for mean in own[own.variant == MEAN].itertuples():
            where = "" if group == "All" else f" in {named(group)}"
            text = (
                f"For {named(model)}{where}, text minus {named(view)} is {points(mean.gap)} points "
                f"({points(mean.low)} to {points(mean.high)}) over {_over(rows.variant)}"
            )
            side = "above" if mean.gap > 0 else "below"
            others = listed(map(named, rows.variant[rows.gap * mean.gap <= 0]))
            if mean.low <= 0 <= mean.high:
                text += ", which does not show a gap that holds over these variants."
            else:
                clear = sum(rows.low > 0 if mean.gap > 0 else rows.high < 0)
                text += (
                    f", but not {side} 0 under {others}"
                    if others
                    else f", and {side} 0 in all of them"
                )
                text += f". Taken one by one, {clear} of the {len(rows)} have an interval {side} 0."
            for row in rows[rows.p_holm < ALPHA].to_dict("records"):
                text += (
                    f" The variant {named(row['variant'])} moves it by {points(row['shift'])} "
                    f"points ({points(row['shift_low'])} to {points(row['shift_high'])})."
                )
            yield text
