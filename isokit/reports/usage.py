"""Tokens, cost and latency. A sum with an unknown part never passes for a total."""

from pandas import DataFrame

from isokit.reports.results import AMOUNTS


def usage_table(results: DataFrame) -> DataFrame:
    """Tokens, US dollars and seconds a trial, by model, method and view. Imports are left out.

    A total such as `cost` is missing if any trial's part is unknown. `cost_unknown` counts those
    trials, and `cost_at_least` sums the others.
    """
    amounts, keys = [*AMOUNTS[:4]], ["model", "method", "view"]
    trials = results.loc[~results.imported, [*keys, "calls", *AMOUNTS]].assign(trials=1)
    unknown = trials[amounts].isna().mul(trials.calls > 0, axis=0).add_suffix("_unknown")
    groups = trials.join(unknown).groupby(keys, sort=False)
    sums = groups[["trials", "calls", *amounts, *unknown]].sum()
    for name in amounts:
        sums[f"{name}_at_least"] = sums[name]
        sums[name] = sums[name].mask(sums[f"{name}_unknown"] > 0)
    seconds = groups.seconds
    return sums.assign(
        seconds_median=seconds.median(), seconds_p90=seconds.quantile(0.9)
    ).reset_index()
