"""Tokens, cost and latency. A sum with an unknown part never passes for a total."""

from collections.abc import Sequence

import pandas as pd

from isokit.models.prices import Prices
from isokit.reports.results import AMOUNTS, Results, repriced

SUMMED = AMOUNTS[:4]
WHOLE_STORE = "The whole store"


def _sums(trials: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    unknown = trials[list(SUMMED)].isna().mul(trials["calls"] > 0, axis=0).add_suffix("_unknown")
    groups = pd.concat([trials, unknown], axis=1).groupby(list(keys), sort=False)
    sums = groups[["calls", *SUMMED, *unknown]].sum()
    sums.insert(0, "trials", groups.size())
    for name in SUMMED:
        sums[f"{name}_at_least"] = sums[name]
        sums[name] = sums[name].mask(sums[f"{name}_unknown"] > 0)
    seconds = groups["seconds"]
    return sums.assign(
        seconds_median=seconds.median(), seconds_p90=seconds.quantile(0.9)
    ).reset_index()


def usage_table(results: pd.DataFrame) -> pd.DataFrame:
    """Tokens, US dollars and seconds a trial, by model, method and view. Imports are left out.

    A total such as `cost` is missing if any trial's part is unknown. `cost_unknown` counts those
    trials, and `cost_at_least` sums the others.
    """
    keys = ["model", "method", "view"]
    return _sums(results.loc[~results["imported"], [*keys, "calls", *AMOUNTS]], keys)


def whole_store(results: Results, prices: Prices) -> pd.DataFrame:
    """Every call that was ever made in the folder, once: by its role, and all together."""
    query = "SELECT * EXCLUDE (text) FROM call WHERE billed AND model IS NOT NULL"
    calls = results.database.table(query).to_pandas()
    names = {plan.setup.get("model", {}).get("model"): plan.model for plan in results.all_plans}
    calls = calls.assign(cost=repriced(calls, calls["model"].map(names), prices), calls=1)
    calls = calls.assign(method=calls["role"], view=calls["model"], model=WHOLE_STORE)
    calls = pd.concat([calls, calls.assign(method="all", view="", seconds=None)], ignore_index=True)
    return _sums(calls.astype({"seconds": float}), ["model", "method", "view"]).assign(trials=None)
