"""Statistics of who wrote the citing paper, and where it appears."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.history import CitationHistory
from netforecast.data.citations.references import author_name, letters
from netforecast.data.io.columns import plain_name
from netforecast.egocentric.rich import Neighbourhood
from netforecast.errors import OptionError, warn

_HEADERS = {"authors": ("authors", "author"), "venue": ("venue", "journal")}


class Byline(NamedTuple):
    """The codes of a citing paper's authors, and that of its venue or else -1."""

    authors: Ints = np.empty(0, np.int64)
    venue: int = -1


def column_for(history: CitationHistory, role: str) -> str | None:
    """Return the name of the papers' column of "authors" or of the "venue", if one is filled."""
    columns = history.attributes.items()
    named = (str(n) for n, c in columns if plain_name(n) in _HEADERS[role] and c.notna().any())
    return next(named, None)


class Bylines:
    """Each paper's authors and venue, in which case, accents and punctuation do not count."""

    def __init__(self, history: CitationHistory) -> None:
        names, venues = (_text(history, role) for role in _HEADERS)
        codes, self._authors = _codes(names := names.str.split(";").explode())
        entries = np.ones((codes >= 0).sum()), (names.index[codes >= 0], codes[codes >= 0])
        self._wrote = sparse.csr_array(entries, (history.n_papers, len(self._authors)))
        self._venue, self._venues = _codes(venues)

    def of_paper(self, paper: int) -> Byline:
        """Return a paper's byline."""
        entries = slice(*self._wrote.indptr[paper : paper + 2])
        return Byline(self._wrote.indices[entries], self._venue[paper])

    def of_names(self, authors: Any, venue: Any) -> Byline:
        """Return the byline of a new paper, and warn of names that no earlier paper has."""
        names = authors.split(";") if isinstance(authors, str) else authors or []
        if not isinstance(names, Iterable):
            raise OptionError(f"authors takes a list of names; got {authors!r}.")
        names = [name for name in map(str, names) if name.strip()]
        as_given, shortened = (
            self._authors.get_indexer(pd.Index([letters(name) for name in spelling]))
            for spelling in (names, map(author_name, names))
        )
        codes = np.where(as_given >= 0, as_given, shortened)
        (place,) = self._venues.get_indexer(pd.Index([letters(str(venue or ""))]))
        unknown = [name.strip() for name, code in zip(names, codes, strict=True) if code < 0]
        if unknown := unknown + [venue] * bool(venue and place < 0):
            warn(f"No paper of the history names {unknown}, which play no part in the ranking.")
        return Byline(codes[codes >= 0], place)

    def statistics(self, byline: Byline, around: Neighbourhood, own: slice) -> Iterator[Floats]:
        """Yield the statistics, in the order of `BY_AUTHORS` and `BY_VENUE`."""
        size, signed = around.size, np.zeros(len(self._authors))
        signed[byline.authors] = 1
        shared = 1.0 * ((self._wrote @ signed)[:size] > 0)
        shared[own] = 0
        cited = np.zeros(len(self._venue))
        cited[:size] = around.over_citers(shared)
        yield shared
        yield np.log1p(cited[:size])
        yield (self._wrote @ (cited @ self._wrote))[:size] > 0
        yield (self._venue[:size] == byline.venue) & (byline.venue >= 0)


def _text(history: CitationHistory, role: str) -> pd.Series:
    name = column_for(history, role)
    column = history.attributes[name] if name else pd.Series("", range(history.n_papers))
    listed = column.map(lambda v: ";".join(map(str, v)) if isinstance(v, list | tuple) else v)
    return listed.astype("string").fillna("")


def _codes(names: pd.Series) -> tuple[Ints, pd.Index]:
    plain = pd.Series([letters(name) or None for name in names], dtype=object)
    return pd.factorize(plain)
