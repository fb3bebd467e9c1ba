"""How results show themselves: a summary for terminals and notebooks, a plot and a report."""

import html
import importlib
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd


def format_number(value: float) -> str:
    """Write a number with three significant digits, or whole once it reaches 100."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass(frozen=True, repr=False)
class Summary:
    """A title, plain sentences and captioned tables, which print as text or as HTML."""

    title: str
    sentences: Sequence[str] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def __repr__(self) -> str:
        parts = [f"{self.title}\n{'=' * min(len(self.title), 88)}"]
        parts += [textwrap.fill(line, 88, break_on_hyphens=False) for line in self.sentences]
        for caption, table in self.tables.items():
            parts.append(f"\n{caption}\n{table.to_string(float_format=format_number, na_rep='')}")
        return "\n".join(parts)

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{html.escape(self.title)}</strong></p>"]
        parts += [f"<p>{html.escape(sentence)}</p>" for sentence in self.sentences]
        for caption, table in self.tables.items():
            parts.append(f"<p><em>{html.escape(caption)}</em></p>")
            parts.append(table.to_html(float_format=format_number, na_rep="", border=0))
        return "\n".join(parts)


class Presentable:
    """A result that prints as its `summary()` and has a `plot()` and a `report()`."""

    def summary(self) -> Summary:
        """Describe the result in sentences and tables."""
        raise NotImplementedError

    def plot(self, kind: str | None = None, *, ax: Any = None, **options: Any) -> Any:
        """Draw the result with matplotlib. docs/plots.md lists the kinds and their options."""
        return _report_package().plot(self, kind, ax=ax, **options)

    def report(self, path: str | PathLike[str]) -> Path:
        """Write one HTML file that opens offline, and return its path."""
        return _report_package().write_report(self, path)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _report_package() -> ModuleType:
    # The one import that points upwards: `report` knows every result, and loads matplotlib.
    return importlib.import_module("netforecast.report")
