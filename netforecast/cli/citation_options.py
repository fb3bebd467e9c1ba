"""The options of `netforecast citations`: its tables, its model and what that trains on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli.options import SpellingOptions, given
from netforecast.errors import OptionError

EXAMPLE = "example:citations"


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class TableOptions(SpellingOptions):
    """The papers' tables, and how to read every table.

    Parameters
    ----------
    papers
        A table with a row for each paper: node, time and, if any, title, text and covariates.
    outside
        Whether the works that an export cites but does not hold can be cited; by default they can.
    topics
        A table of topic proportions, with a column "node".
    source
        The column of citing papers.
    target
        The column of cited papers.
    node
        The column of the papers' ids.
    time
        The column of the papers' times.
    text
        The column of the papers' text.
    """

    papers: Path | None = None
    outside: bool | None = None
    topics: Path | None = None
    source: str | None = None
    target: str | None = None
    node: str | None = None
    time: str | None = None
    text: str | None = None

    def source_of(self, input: str) -> Any:
        """Return the history, or whatever was saved, that the input stands for."""
        if self.papers is not None:
            return nf.CitationHistory.from_frames(input, **given(self))
        if input != EXAMPLE and not input.lower().endswith(".nf"):
            if any((self.topics, self.source, self.target, self.node, self.time, self.text)):
                raise OptionError("Topics and names of columns go with a table of --papers.")
            return nf.CitationHistory.from_export(input, **given(self))
        if given(self):
            raise OptionError(f"{input} is no table, so it takes no options for reading one.")
        return nf.CitationHistory.simulate() if input == EXAMPLE else nf.load(input)


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The model, and the events that it trains on.

    Parameters
    ----------
    statistics
        rich (the default), published, links, or names of statistics and columns, with commas.
    online
        What to go on learning after training.
    batch
        The number of citing papers learnt from, or scored, at a time; by default 100.
    window
        The number of latest citing papers over which topics are revised; by default 300.
    penalty
        The penalty on topic drift; by default chosen at the end of training.
    citer_fraction
        The share of the window that is used; by default all.
    recent
        How long a citation stays recent: 180D, or a number if the times are numbers.
    n_topics
        How many topics to find in the text.
    seed
        For the topics and the share of citers.
    cov_type
        The standard errors; by default clustered by cited and by citing paper.
    build
        The number of first citing papers that only build the statistics.
    train
        The number of citing papers to train on, or their times as FROM..THROUGH.
    """

    statistics: str | None = None
    online: Literal["coefficients", "approximate", "full"] | None = None
    batch: int | None = None
    window: int | None = None
    penalty: float | None = None
    citer_fraction: float | None = None
    recent: str | None = None
    n_topics: int | None = None
    seed: int | None = None
    cov_type: Literal["cluster", "CR0", "nonrobust"] | None = None
    build: int | None = None
    train: str | None = None

    def model(self, saved: nf.Egocentric | None = None) -> nf.Egocentric:
        """Return the default model, or a saved fit's, with the options that were given."""
        options = given(replace(self, build=None, train=None))
        if self.statistics is not None:
            options["statistics"] = [name.strip() for name in self.statistics.split(",")]
        if self.recent is not None:
            options["recent"] = number_or_text(self.recent)
        return replace(saved or nf.Egocentric(), **options)

    def split(self) -> dict[str, Any]:
        """Return the arguments that say what to train on."""
        return {"build": self.build, "train": events(self.train)}


NO_TABLES, USUAL = TableOptions(), ModelOptions()


def events(typed: str | None) -> Any:
    """Read a number of citing papers, or their times as FROM..THROUGH."""
    if typed is not None and ".." in typed:
        return tuple(number_or_text(end) if end else None for end in typed.split(".."))
    return typed and number_or_text(typed)


def number_or_text(typed: str) -> int | float | str:
    try:
        return int(typed) if typed.lstrip("-").isdecimal() else float(typed)
    except ValueError:
        return typed
