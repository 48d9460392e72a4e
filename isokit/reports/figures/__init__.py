"""Figures: each is a function from a DataFrame to a matplotlib Figure."""

from isokit.reports.figures.charts import forest, heat_map, outcomes
from isokit.reports.figures.radars import comparison_radar, model_radar, paper_radars
from isokit.reports.figures.style import save
from isokit.reports.figures.visreason import boxes, classes, cot_against_nocot

__all__ = [
    "boxes",
    "classes",
    "comparison_radar",
    "cot_against_nocot",
    "forest",
    "heat_map",
    "model_radar",
    "outcomes",
    "paper_radars",
    "save",
]
