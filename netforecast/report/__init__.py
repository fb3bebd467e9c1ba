"""Plots and HTML reports, which every result reaches through its `plot()` and `report()`."""

from netforecast.report.kinds import plot
from netforecast.report.page import check_report_path
from netforecast.report.pages import write_report

__all__ = ["check_report_path", "plot", "write_report"]
