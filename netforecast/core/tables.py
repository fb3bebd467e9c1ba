"""Several fits' coefficients side by side, as a paper prints them."""

import html
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from netforecast.data.io.files import FilePath, kind_of
from netforecast.data.io.writing import TABLE_SUFFIXES, atomic_path, check_output, write_table
from netforecast.errors import OptionError, check_choice, check_whole
from netforecast.presentation import Presentable, Summary

SUFFIXES = (".tex", ".html", ".txt", *TABLE_SUFFIXES)
_LEVELS = (0.05, 0.01, 0.001)
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After the end of a row, LaTeX would take these for its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientTable(Presentable):
    """Estimates with their standard errors, a column for each fit.

    Attributes
    ----------
    table : each fit's `tidy()`, indexed by model and term.
    facts : what is printed under the coefficients, by model.
    """

    table: pd.DataFrame
    facts: dict[str, dict[str, Any]]
    per_sd: bool
    digits: int
    stars: bool

    def summary(self) -> Summary:
        """Give the table as one of text."""
        rows = [row for part in self._rows() for row in part]
        values = [[*map(_hanging, row[1:])] for row in rows]
        cells = pd.DataFrame(values, [row[0] for row in rows], [*map(_hanging, self.facts)])
        return Summary("Coefficients", [self._note], {"By model": cells})

    def to_text(self) -> str:
        """Return the table in plain text."""
        parts = [[["", *self.facts]], *self._rows()]
        for part in parts:  # Stars hang to the right, so that the numbers line up.
            part[:] = [[name, *map(_hanging, cells)] for name, *cells in part]
        first, *widths = (max(map(len, each)) for each in zip(*chain(*parts), strict=True))
        rule = "-" * (first + sum(widths) + 2 * len(widths))
        lines = []
        for part in filter(None, parts):
            cells = ([name.ljust(first), *map(str.rjust, rest, widths)] for name, *rest in part)
            lines += [*("  ".join(row).rstrip() for row in cells), rule]
        return "\n".join([rule, *lines, self._note])

    def to_latex(self) -> str:
        """Return a `tabular`, which needs the package booktabs."""

        def row(cells: Iterable[str]) -> str:
            return " & ".join(cells) + r" \\"

        def number(cell: str) -> str:
            plain = cell.rstrip("*")
            return f"${plain}^{{{cell[len(plain) :]}}}$".replace("^{}", "") if cell else ""

        estimates, facts = self._rows()
        lines = [rf"\begin{{tabular}}{{l{'c' * len(self.facts)}}}", r"\toprule"]
        lines += [row(["", *map(_latex, self.facts)]), r"\midrule"]
        lines += [row([_latex(name), *map(number, cells)]) for name, *cells in estimates]
        lines += [r"\midrule"] * bool(facts) + [row(map(_latex, cells)) for cells in facts]
        note = rf"\multicolumn{{{len(self.facts) + 1}}}{{l}}{{\footnotesize {_latex(self._note)}}}"
        return "\n".join([*lines, r"\bottomrule", note, r"\end{tabular}"])

    def to_html(self) -> str:
        """Return a `table` element."""

        def row(cells: Iterable[str], tag: str) -> str:
            name, *rest = map(html.escape, cells)
            others = "".join(f'<{tag} style="text-align:center">{each}</{tag}>' for each in rest)
            return f'<tr><th style="text-align:left">{name}</th>{others}</tr>'

        lines = ["<table>", f"<thead>{row(['', *self.facts], 'th')}</thead>"]
        for part in self._rows():
            lines += ["<tbody>", *(row(cells, "td") for cells in part), "</tbody>"]
        note = f'<td colspan="{len(self.facts) + 1}">{html.escape(self._note)}</td>'
        page = "\n".join([*lines, f"<tfoot><tr>{note}</tr></tfoot>", "</table>"])
        return page.encode("ascii", "xmlcharrefreplace").decode()  # A fragment names no encoding.

    def write(self, path: FilePath) -> Path:
        """Write the table as .tex, .html or .txt; or all its numbers, as .csv or .tsv."""
        path = check_output(path, suffixes=SUFFIXES)
        if kind_of(path) in TABLE_SUFFIXES:
            return write_table(self.table, path)
        formats = {".tex": self.to_latex, ".html": self.to_html, ".txt": self.to_text}
        with atomic_path(path) as temporary:
            temporary.write_text(formats[kind_of(path)]() + "\n", "utf-8", "backslashreplace")
        return path

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()

    @property
    def _note(self) -> str:
        levels = ", ".join(f"{'*' * n} p < {level}" for n, level in enumerate(_LEVELS, 1))
        note = f"{'Effects of one SD; s' if self.per_sd else 'S'}tandard errors in parentheses."
        return f"{note} {levels}" if self.stars else note

    def _rows(self) -> tuple[list[list[str]], list[list[str]]]:
        """Write out two rows for each term, and then one for each fact."""
        estimates, found = [], self.table[["estimate", "std_err", "p"]].to_dict("index")
        for term in self.table.index.unique("term"):
            pairs = [self._cells(**found.get((model, term), {})) for model in self.facts]
            values, errors = zip(*pairs, strict=True)
            estimates += [[term, *values], ["", *errors]]
        names = dict.fromkeys(name for own in self.facts.values() for name in own)
        facts = [[name, *(_fact(own.get(name)) for own in self.facts.values())] for name in names]
        return estimates, facts

    def _cells(
        self, estimate: float = math.nan, std_err: float = math.nan, p: float = math.nan
    ) -> tuple[str, str]:
        if math.isnan(estimate):
            return "", ""
        # A term in a small unit gets the decimals that its error needs.
        size = std_err if std_err > 0 else 1
        digits = max(self.digits, -math.floor(math.log10(size)))
        stars = "*" * sum(p < level for level in _LEVELS) * self.stars
        return f"{estimate:z.{digits}f}{stars}", f"({std_err:.{digits}f})" if std_err > 0 else ""


def coefficient_table(
    fits: Any,
    *,
    terms: Iterable[str] | Mapping[str, str] | None = None,
    per_sd: bool = False,
    digits: int = 3,
    stars: bool = True,
) -> CoefficientTable:
    """Set fits' coefficients side by side, to print, plot, or write as LaTeX or HTML.

    Parameters
    ----------
    fits : any fits with a `tidy()`: one, a list, or a dict by name.
    terms : the rows to show, in order; a dict gives each a label too.
    per_sd : whether to show the effect of one standard deviation of each term.
    digits : the decimals; more, where an error would otherwise show as 0.
    stars : whether to mark p-values below 0.05, 0.01 and 0.001.

    Examples
    --------
    >>> import netforecast as nf
    >>> series = nf.simulate_linear(seed=0)
    >>> fits = [nf.NetworkRegression(each).fit(series) for each in ("lag", "lag + activity")]
    >>> table = nf.coefficient_table(fits, terms={"lag": "Past tie", "activity": "Degrees"})
    >>> table.table.index.tolist()
    [('(1)', 'Past tie'), ('(2)', 'Past tie'), ('(2)', 'Degrees')]
    """
    check_whole("digits", digits, least=0, limit=12)
    if not isinstance(fits, Mapping):
        listed = fits if isinstance(fits, list | tuple) else [fits]
        fits = {f"({number})": fit for number, fit in enumerate(listed, 1)}
    if not fits or not all(hasattr(fit, "tidy") for fit in fits.values()):
        raise OptionError(
            "coefficient_table takes fits that have coefficients, as from "
            "NetworkRegression(formula).fit(series): one, a list, or a dict by name."
        )
    tidy = {_line(name): fit.tidy(per_sd=per_sd).pipe(_flat) for name, fit in fits.items()}
    table = pd.concat(tidy, names=["model", "term"])
    if terms is not None:
        table = _chosen(table, [terms] if isinstance(terms, str) else terms)
    facts = {_line(name): getattr(fit, "facts", {}) for name, fit in fits.items()}
    return CoefficientTable(table, facts, per_sd, digits, stars)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Name each row by one line of text, such as "formation: reciprocity"."""
    labels = (each if isinstance(each, tuple) else (each,) for each in table.index)
    return table.set_axis([": ".join(map(_line, parts)) for parts in labels])


def _chosen(table: pd.DataFrame, terms: Iterable[str] | Mapping[str, str]) -> pd.DataFrame:
    labels = {t: _line(terms[t] if isinstance(terms, Mapping) else t) for t in terms}
    for term in labels or [None]:
        check_choice("term", term, table.index.unique("term"))
    places = pd.Index(labels).get_indexer(table.index.get_level_values("term"))
    rows = places.argsort(kind="stable")[(places < 0).sum() :]
    chosen = table.iloc[rows].rename(index=labels, level="term")
    if chosen.index.has_duplicates:
        raise OptionError("Two terms of one fit have the same label in terms=.")
    return chosen


def _line(name: Any) -> str:
    return " ".join(str(name).split())


def _fact(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _hanging(cell: str) -> str:
    hanging = len(cell) - len(cell.rstrip("*)"))
    return cell + " " * (len(_LEVELS) - hanging)


def _latex(text: str) -> str:
    return text.translate(_LATEX)
