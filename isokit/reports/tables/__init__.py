"""The tables of a report, laid out for people. Each function gives them by their file names."""

from isokit.reports.cells import bounds, interval, p_value, trouble
from isokit.reports.tables.comparisons import change_tables, comparison_tables
from isokit.reports.tables.gaps import gap_tables
from isokit.reports.tables.scores import accuracy_tables, class_tables
from isokit.reports.tables.unflagged import unflagged_tables

__all__ = [
    "accuracy_tables",
    "bounds",
    "change_tables",
    "class_tables",
    "comparison_tables",
    "gap_tables",
    "interval",
    "p_value",
    "trouble",
    "unflagged_tables",
]
