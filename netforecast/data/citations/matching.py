"""From an export's records to a history: which work each reference cites.

The years are taken in order, so that nothing later decides what an earlier reference meant. An
export that goes on from another therefore gives a history that goes on from the other's.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import pandas as pd

from netforecast.data.citations.exports import Record, read_records
from netforecast.data.citations.history import CitationHistory
from netforecast.data.citations.references import Work
from netforecast.data.citations.tables import read_history
from netforecast.data.io.tables import TABLE_OPTIONS
from netforecast.errors import DataError, check_choice, warn

_COLUMNS = ["node", "time", "title", "text", "authors", "venue", "outside"]


class Catalogue:
    """The works met so far, under everything by which they have been named."""

    def __init__(self) -> None:
        self._by_key: dict[Any, Work] = {}
        self._by_short_key: dict[Any, list[Work]] = defaultdict(list)
        self.own: set[str] = set()

    def add_paper(self, work: Work) -> None:
        """Enter a paper of the export. It takes over from references made while it was in press."""
        self.own.add(work.label)
        self._by_key |= dict.fromkeys(work.keys, work)
        self._by_short_key[work.short_key].append(work)

    def identify(self, reference: Work) -> str | None:
        """Return the label of the work that is cited, entering it if it is new and identifiable."""
        keys, short_key = reference.keys, reference.short_key
        if not (keys or short_key):
            return None
        keyed = [self._by_key[key] for key in keys if key in self._by_key]
        named = [work.label for work in keyed if not work.is_another(reference)]
        alike = self._by_short_key[short_key] if short_key else []
        possible = [work.label for work in alike if not work.contradicts(reference)]
        own = [label for label in possible if label in self.own]
        only = [labels[0] for labels in (own, possible) if len(labels) == 1]
        label = next(iter(named + only), reference.label)
        if not (named or only or label in self._by_key):
            self._by_key[label] = reference
            alike.append(reference)
        for key in keys:
            if key not in self._by_key:
                self._by_key[key] = reference._replace(label=label)
        return label


def read_export(source: Any, outside: bool, options: Mapping[str, Any]) -> CitationHistory:
    """Read an export, with or without the works that it only cites."""
    for name in options:
        check_choice("option", name, TABLE_OPTIONS)
    check_choice("value of outside", outside, (True, False))
    database, read = read_records(source, options)
    # Of a record that was exported twice, the fuller and later one stands.
    ordered = sorted(read, key=lambda r: (r.work.year, len(r.references), r))
    distinct = {record.work.label: record for record in ordered}
    records = sorted((r for r in distinct.values() if r.work.year), key=lambda r: r.work.year)
    citations, papers = _matched(records)

    total = sum(len(record.references) for record in records)
    own = citations["target"].isin(distinct)
    notes = [
        f"Of the {total:,} references in this export of {database.name}, {own.sum():,} "
        f"({own.sum() / max(total, 1):.1%}) match one of its papers, {(~own).sum():,} cite "
        f"{papers['outside'].sum():,} works outside it, and {total - len(own):,} say too little "
        "to be identified."
    ]
    if twice := len(read) - len(distinct):
        notes.append(f"Records that were given twice, and count once: {twice:,}.")
    if undated := len(distinct) - len(records):
        notes.append(f"Records left out, as they have no year: {undated:,}.")
        warn(notes[-1])
    if not outside:
        citations, papers = citations[own], papers[~papers["outside"]].drop(columns="outside")
    years = papers.set_index("node")["time"]
    if not (citations["source"].map(years) > citations["target"].map(years)).any():
        raise DataError(
            f"No paper cites a work that an earlier year of the export holds or cites. {notes[0]} "
            "Export several years, with their references."
        )
    history = read_history(citations, papers, None, None, {"node": "node", "time": "time"})
    return replace(history, notes=(*notes, *history.notes))


def _matched(records: list[Record]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the citations and the works, with an outside work dated by its first citation."""
    catalogue, citations, rows = Catalogue(), [], {}

    def enter(work: Work, year: str, abstract: str, outside: bool) -> None:
        described = work.title, abstract, "; ".join(work.authors), work.venue
        rows[work.label] = work.label, int(year), *described, outside

    for year, group in groupby(records, lambda record: record.work.year):
        published = sorted(group)
        for record in published:
            catalogue.add_paper(record.work)
            enter(record.work, year, record.abstract, False)
        # The fullest references come first, so that the terse ones can be matched to them.
        cited = {reference for record in published for reference in record.references}
        labels = {}
        for reference in sorted(cited, key=lambda work: (-len(work.keys), work)):
            labels[reference] = label = catalogue.identify(reference)
            if label is not None and label not in rows:
                enter(reference, year, "", True)
        for record in published:
            citations += [(record.work.label, labels[r]) for r in record.references if labels[r]]
    return (
        pd.DataFrame(citations, columns=["source", "target"], dtype=object),
        pd.DataFrame(rows.values(), columns=_COLUMNS),
    )
