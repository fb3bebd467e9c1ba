"""How alike two nodes are in their attributes: categories, numbers or text."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import unpack
from netforecast.data.series import GraphSeries
from netforecast.pairs.covariates import Covariates
from netforecast.pairs.history import ends
from netforecast.pairs.sparse import row_dots

_WORDS_IN_A_TEXT = 4
_RANK_SCALE = 0.2

Measure = Callable[[Pairs], Floats]


class Likeness:
    """A similarity from 0 to 1 for each column of attributes, indexed by node code.

    Numbers and dates give exp(-5 d), where d is the share of nodes that lie between the two
    values. Strings of four words or more, on average, give the cosine of their TF-IDF vectors.
    Anything else is a category, and gives 1 within a group. A missing value is like no other.

    Attributes
    ----------
    names : the columns in use. One that sets no pair apart, such as unique names, is left out.

    Examples
    --------
    >>> from netforecast.data.keys import pack
    >>> people = pd.DataFrame({"name": list("abcd"), "team": ["x", "x", None, None]})
    >>> Likeness(people)(pack([0, 0, 2], [1, 2, 3]))
    {'team': array([1., 0., 0.])}
    """

    def __init__(self, attributes: pd.DataFrame) -> None:
        measures = {name: _measure(column) for name, column in attributes.items()}
        self._measures = {name: measure for name, measure in measures.items() if measure}
        self.names = list(self._measures)

    def __call__(self, pairs: Pairs) -> dict[Hashable, Floats]:
        """Return each column's similarity on each pair; fastest when the pairs are sorted."""
        return {name: measure(pairs) for name, measure in self._measures.items()}

    def mean(self, pairs: Pairs) -> Floats:
        """Average the columns' similarities; 0 where there is no column."""
        return sum(self(pairs).values(), np.zeros(len(pairs))) / max(len(self.names), 1)


class Attributes:
    """The likeness of nodes, and the covariates of nodes and pairs, as known at each snapshot."""

    def __init__(self, series: GraphSeries) -> None:
        self._series = series
        dated = [] if series.attributes is None else series.attributes.index.unique(0)
        self._changes = np.r_[0, dated].astype(np.int64)
        self._built: dict[int, Likeness] = {}

    def at(self, t: int) -> Likeness:
        """Return the likeness by the attributes last recorded up to snapshot t."""
        since = int(self._changes[self._changes <= t].max())
        if since not in self._built:
            self._built[since] = Likeness(self._series.attributes_at(since))
        return self._built[since]

    def features(self, t: int, pairs: Pairs, lead: int) -> dict[str, Floats]:
        """Describe pairs at snapshot t by each column that is in use at the series' end.

        A column that is known in advance is read `lead` periods later, in the period forecast.
        """
        series, features = self._series, {}
        if series.pair_attributes is not None:
            features = self._of_pairs.features(t, lead, pairs)
        if series.attributes is None:
            return features
        alike, names = self.at(t)(pairs), self.at(len(series) - 1).names
        if series.known:
            alike |= {k: v for k, v in self.at(t + lead)(pairs).items() if k in series.known}
        features |= {f"alike in {name}": alike.get(name, np.zeros(len(pairs))) for name in names}
        both = np.array(ends(series, pairs))
        for name, values in self._of_nodes.features(t, lead, np.arange(series.n_nodes)).items():
            source, target = values[both]
            if series.directed or series.bipartite:
                features |= {f"{name} of the source": source, f"{name} of the target": target}
            else:
                features[f"{name} of both nodes"] = source + target
            if "change in " not in name:
                features[f"difference in {name}"] = np.abs(source - target)
        return features

    @cached_property
    def _of_nodes(self) -> Covariates:
        series = self._series
        return Covariates(series.attributes, len(series), series.known, categories=False)

    @cached_property
    def _of_pairs(self) -> Covariates:
        series = self._series
        return Covariates(series.pair_attributes, len(series), series.known, categories=True)


def _measure(column: pd.Series) -> Measure | None:
    column = column.infer_objects()
    if column.dtype.kind in "iufmM":
        if column.nunique() < 2:
            return None
        return partial(_close, column.rank(pct=True).to_numpy(float, na_value=np.nan))
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    strings = column.astype("string").str.strip().replace("", pd.NA)
    groups, values = pd.factorize(strings, sort=True)
    texts = values.tolist()
    if (groups == groups[:1]).all():
        return None
    if not declared and np.mean([len(text.split()) for text in texts]) >= _WORDS_IN_A_TEXT:
        return _text_measure(texts, groups)
    return partial(_same, groups) if len(values) < (groups >= 0).sum() else None


def _close(ranks: Floats, pairs: Pairs) -> Floats:
    source, target = unpack(pairs)
    return np.nan_to_num(np.exp(-np.abs(ranks[source] - ranks[target]) / _RANK_SCALE))


def _same(groups: Ints, pairs: Pairs) -> Floats:
    source, target = (groups[end] for end in unpack(pairs))
    return ((source == target) & (source >= 0)).astype(np.float64)


def _text_measure(texts: list[str], groups: Ints) -> Measure | None:
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        # The empty text comes last, where the group -1 of a missing value finds it.
        vectors = csr_array(TfidfVectorizer(sublinear_tf=True).fit_transform([*texts, ""]))[groups]
    except ValueError:  # No text holds a word.
        return None
    return partial(row_dots, vectors, vectors)
