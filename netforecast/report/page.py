"""A report as sections of sentences, pictures and tables, and its one HTML file."""

import base64
import io
import numbers
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from pandas.api.types import is_bool, is_float, is_scalar

from netforecast.data.io.files import FilePath, as_path
from netforecast.data.io.writing import atomic_path, check_output
from netforecast.data.labels import is_sided
from netforecast.errors import OptionError
from netforecast.presentation import format_number
from netforecast.report import style
from netforecast.report.kinds import plot
from netforecast.report.wording import percentage

# Text stays text in the pictures, so the reader's browser supplies the fonts of any script.
_DRAWING = {
    "svg.fonttype": "none",
    "svg.hashsalt": "netforecast",
    "font.size": 10.5,
    "savefig.dpi": 200,
}
_MOST_ROWS = 60
_WRITTEN_NUMBER = re.compile(r"[-\d.,%]*")
TALL = 4.4, 4.2


@dataclass(frozen=True)
class Picture:
    """A caption, and the title and base64 SVG of each panel. Apart, they wrap on a phone."""

    caption: str
    panels: Sequence[tuple[str, str]]


@dataclass
class Section:
    """A heading and what follows it, less any empty picture, table or column."""

    title: str
    sentences: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.pictures = [each for each in self.pictures if each.panels]
        filled = ((name, table.dropna(axis=1, how="all")) for name, table in self.tables.items())
        self.tables = {caption: table for caption, table in filled if table.size}

    def __bool__(self) -> bool:
        return bool(self.sentences or self.pictures or self.tables or self.facts)


def summarised(result: Any, title: str, pictures: Sequence[Picture] = ()) -> Section:
    """Make a section of a result's own summary."""
    summary = result.summary()
    return Section(title, summary.sentences, pictures, summary.tables)


def picture(
    result: Any,
    kind: str,
    caption: str,
    panels: int = 1,
    size: tuple[float, float] = style.PANEL,
    **options: Any,
) -> Picture:
    """Draw a plot's panels that have data, without touching pyplot or the user's style."""
    with matplotlib.style.context(["default", _DRAWING]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figures = [Figure(size) for _ in range(panels)]
        axes = [figure.subplots() for figure in figures]
        plot(result, kind, ax=style.drawn(axes), **options)
        titles = [ax.get_title().replace("\n", ": ") for ax in axes]
        drawn = zip(titles, figures, axes, strict=True)
        return Picture(caption, [(name, _encoded(f)) for name, f, ax in drawn if ax.has_data()])


def check_report_path(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Path:
    """Refuse, before the work, a path that is no page's, cannot be written, or is an input."""
    if as_path(path).suffix.lower() not in (".html", ".htm"):
        raise OptionError(f"A report is a web page: end the name {path} in .html.")
    return check_output(path, inputs)


def write_page(title: str, sections: Sequence[Section], path: Path) -> None:
    """Write the sections that have something to show. The file is whole or untouched."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("netforecast.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["cells"] = _cells
    page = environment.get_template("report.html").render(
        title=title, sections=[*filter(None, sections)]
    )
    with atomic_path(path) as temporary:
        temporary.write_text(page, "utf-8", "backslashreplace")


def _encoded(figure: Figure) -> str:
    # A figure that kept a layout engine would be drawn twice.
    FigureCanvasSVG(figure)
    ConstrainedLayoutEngine().execute(figure)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return base64.b64encode(svg.getvalue()).decode()


def _cells(table: pd.DataFrame) -> dict[str, Any]:
    """Write out a table's headings and cells; those of the index only where they change."""
    shown = table.head(_MOST_ROWS)
    index = shown.index.to_frame(index=False).set_axis(shown.index.names, axis=1)
    columns = [*index.items(), *shown.items()]
    texts = [[_cell(value, name) for value in column.tolist()] for name, column in columns]
    keys = list(zip(*texts[: index.shape[1]], strict=True))
    for level in range(index.shape[1] - 1):
        prefixes = [key[: level + 1] for key in keys]
        if len(list(groupby(prefixes))) > len(set(prefixes)):
            break  # In a ranking, a blank would read as a missing value.
        for row in range(1, len(keys)):
            if prefixes[row] == prefixes[row - 1]:
                texts[level][row] = ""
    numeric = [all(map(_is_number, column)) for _, column in columns]
    return {
        "names": ["" if pd.isna(name) else name for name, _ in columns],
        "rows": list(zip(*texts, strict=True)),
        "numeric": numeric,
        "more": len(table) - len(shown),
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) or bool(_WRITTEN_NUMBER.fullmatch(str(value)))


def _cell(value: Any, column: Any) -> str:
    if is_sided(value):
        return str(value[1]) if value[0] == column else f"{value[0]}:{value[1]}"
    if is_scalar(value) and pd.isna(value):
        return ""
    if is_bool(value):
        return "yes" if value else "no"
    if column == "probability":
        return percentage(value)
    is_amount = is_float(value) and column not in ("time", "node", "source", "target")
    return format_number(value) if is_amount else str(value)
