"""Covariances of estimates that allow for dependent cases, and the tests that go with them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, fdtrc

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.keys import pack_edges

COV_TYPES = ("cluster", "CR0", "HC0", "nonrobust")
"""Clustered and corrected for few clusters; clustered; cases independent; the model true."""

_NEGLIGIBLE_LEVERAGE = 0.002  # A term; a cluster with less moves no variance by much.
_MOST_LEVERAGE = 0.99
_SINGULAR = 1e-10


class WaldTest(NamedTuple):
    """A test that some combinations of the coefficients are all 0.

    Attributes
    ----------
    statistic : Wald's chi-square, W.
    pvalue : that of W / df under F(df, df_denom); with infinite `df_denom`, the chi-square test.
    """

    statistic: float
    pvalue: float
    df: int
    df_denom: float


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance of k estimates. `Covariance(bread)` is the classical one.

    Attributes
    ----------
    estimate : the k x k sandwich. Where clusters overlap it is a difference, and can be too small.
    floor : the sandwich clustered by pair alone, below which no variance is then let fall.
    influence : how far each cluster moves the estimates. Without it, tests are asymptotic.
    uncorrected : the clusters' summed squares before the jackknife.
    """

    estimate: Floats
    floor: Floats | None = None
    influence: Floats | None = None
    uncorrected: Floats | None = None

    @cached_property
    def matrix(self) -> Floats:
        """The covariance matrix: positive semi-definite, with each variance at least its floor."""
        if self.floor is None:
            return self.estimate
        variances = np.maximum(np.diag(self._balanced), np.diag(self.floor))
        errors = np.sqrt(np.where(variances > 0, variances, 1))
        correlation = self._balanced / np.outer(errors, errors)
        np.fill_diagonal(correlation, 1)
        sizes, directions = np.linalg.eigh(correlation)
        correlation = (directions * sizes.clip(0)) @ directions.T
        scale = np.sqrt(variances / np.diag(correlation))
        return correlation * np.outer(scale, scale)

    @cached_property
    def df(self) -> Floats:
        """The degrees of freedom of each estimate's t statistic."""
        return np.array([self._df(row[None]) for row in np.eye(len(self.estimate))])

    def of(self, contrasts: Floats) -> "Covariance":
        """Return the covariance of `contrasts @ params`."""
        return Covariance(
            contrasts @ self.estimate @ contrasts.T,
            None if self.floor is None else contrasts @ self.floor @ contrasts.T,
            None if self.influence is None else self.influence @ contrasts.T,
            None if self.uncorrected is None else contrasts @ self.uncorrected @ contrasts.T,
        )

    def widened(self, other: "Covariance", terms: Mask) -> "Covariance":
        """Add, for some terms, what another way to cluster finds beyond independent pairs."""
        assert self.floor is not None and self.influence is not None and other.influence is not None
        theirs = np.diag(other.estimate)
        excess = terms * (theirs - np.diag(self.floor)).clip(0)
        moves = other.influence * np.sqrt(excess / np.where(excess > 0, theirs, 1))
        added = moves.T @ moves
        influence = np.r_[self.influence, moves]
        return Covariance(
            self.estimate + added, self.floor + added, influence, self.uncorrected + added
        )

    def wald_test(self, params: Floats, contrasts: Floats) -> WaldTest:
        """Test that `contrasts @ params` is 0; NaN where the clusters are too few to tell."""
        q, own = len(contrasts), self.of(contrasts)
        white = _whitener(own.estimate if own.floor is None else own.floor)
        df_denom = self._df(contrasts)
        if len(white) < q or not df_denom >= q:
            return WaldTest(np.nan, np.nan, q, np.nan)
        sizes, directions = np.linalg.eigh(white @ own._balanced @ white.T)
        statistic = float((directions.T @ white @ contrasts @ params) ** 2 @ (1 / sizes.clip(1)))
        if np.isinf(df_denom):
            return WaldTest(statistic, float(chdtrc(q, statistic)), q, df_denom)
        return WaldTest(statistic, float(fdtrc(q, df_denom, statistic / q)), q, df_denom)

    @cached_property
    def _balanced(self) -> Floats:
        """The jackknife enlarges both counts of a pair, so the one taken off must grow too."""
        if self.floor is None or self.uncorrected is None:
            return self.estimate
        corrected, plain = self.estimate + self.floor, np.diag(self.uncorrected)
        growth = np.sqrt(np.diag(corrected).clip(0) / np.where(plain > 0, plain, np.inf))
        return corrected - self.floor * np.outer(growth, growth)

    def _df(self, contrasts: Floats) -> float:
        """Match a Wishart's variance to the sandwich's, as Satterthwaite did for one contrast.

        Equal clusters give about their number, and a few that dominate give far less.
        """
        if self.influence is None:
            return np.inf
        moves, q = self.influence @ contrasts.T, len(contrasts)
        shares = np.square(moves @ _whitener(moves.T @ moves).T).sum(axis=1)
        if not shares.any():
            return np.nan
        return float(min(q * (q + 2) / (shares @ shares), np.count_nonzero(shares) - 1))


def sandwich(
    bread: Floats,
    by_cluster: Floats,
    by_pair: Floats | None = None,
    informations: Iterable[tuple[int, Floats]] | None = None,
) -> Covariance:
    """Return bread @ meat @ bread, from scores that are already summed.

    Parameters
    ----------
    bread : the inverse of the information, with any penalty in it.
    by_cluster : the summed scores of each cluster, shaped (clusters, k).
    by_pair : where each case lies in two clusters, the sums of the cases that share both. They
        were counted twice, and are taken off once (Cameron, Gelbach and Miller 2011).
    informations : clusters' rows in `by_cluster` and their own shares of the information. These
        are left out in turn, by one Newton step (the jackknife, CR3), and tests use Student's t.
        Give `()` for the t tests alone, and None for the plain sandwich, as R's.
    """
    influence = by_cluster @ bread
    uncorrected = None if informations is None else influence.T @ influence
    if informations is not None:
        root = _root(bread)
        for cluster, information in informations:
            leverages, directions = np.linalg.eigh(root.T @ information @ root)
            axes = root @ directions
            kept = 1 - leverages.clip(0, _MOST_LEVERAGE)
            influence[cluster] = axes @ (by_cluster[cluster] @ axes / kept)
    floor = None if by_pair is None else bread @ (by_pair.T @ by_pair) @ bread
    estimate = influence.T @ influence - (0 if floor is None else floor)
    return Covariance(estimate, floor, None if informations is None else influence, uncorrected)


def clustered(
    bread: Floats, scores: Floats, groups: Ints, design: Floats | None = None
) -> Covariance:
    """Let the cases of a group depend on each other.

    Parameters
    ----------
    scores : each case's term of the estimating equations, shaped (cases, k). If the cases are a
        sample, times the inverse of the chance to be drawn: the errors then allow for sampling.
    groups : each case's group, numbered from 0.
    design : rows such that the information is `design.T @ design`, plus any penalty. With them,
        the result is corrected for few or unequal clusters, as `sandwich` describes.

    Examples
    --------
    >>> residuals = np.array([[1.0], [1.0], [-1.0], [-1.0]])  # of a mean of four
    >>> clustered(np.array([[1 / 4]]), residuals, np.array([0, 0, 1, 1])).matrix
    array([[0.5]])
    """
    members = _members(groups)
    return sandwich(bread, members @ scores, None, _informations(bread, members, design))


def dyadic(
    bread: Floats, scores: Floats, source: Ints, target: Ints, design: Floats | None = None
) -> Covariance:
    """Let cases depend on each other if their pairs share a node, in either role.

    This is the estimator of Fafchamps and Gubert (2007). A pair may have many cases, in both
    directions. The other arguments are those of `clustered`.
    """
    members = _members(source, target)
    pairs = np.unique(pack_edges(source, target, directed=False), return_inverse=True)[1]
    by_pair = _members(pairs) @ scores
    return sandwich(bread, members @ scores, by_pair, _informations(bread, members, design))


def two_way(
    bread: Floats, scores: Floats, first: Ints, second: Ints, design: Floats | None = None
) -> Covariance:
    """Let cases depend on each other if they share their first group, or their second."""
    return dyadic(bread, scores, first, second + first.max(initial=0) + 1, design)


def _members(*groups: Ints) -> csr_array:
    """Mark the cases of each group, in a row for each."""
    rows, cases = np.concatenate(groups), np.tile(np.arange(len(groups[0])), len(groups))
    shape = rows.max(initial=0) + 1, len(groups[0])
    return csr_array((np.ones(len(rows)), (rows, cases)), shape=shape)


def _informations(
    bread: Floats, members: csr_array, design: Floats | None
) -> Iterator[tuple[int, Floats]] | None:
    """List the information of the clusters whose absence could matter: a thousand at most."""
    if design is None:
        return None
    leverages = members @ np.einsum("ck,ck->c", design @ bread, design)
    heavy = np.flatnonzero(leverages > _NEGLIGIBLE_LEVERAGE * len(bread)).tolist()
    rows = (design[members.indices[members.indptr[g] : members.indptr[g + 1]]] for g in heavy)
    return zip(heavy, (own.T @ own for own in rows), strict=True)


def _whitener(matrix: Floats) -> Floats:
    """Return W with W @ matrix @ W.T = I, and a row for each direction that has any variance."""
    if not np.isfinite(matrix).all():
        return matrix[:0]
    scale = np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1))
    sizes, directions = np.linalg.eigh(matrix / np.outer(scale, scale))
    kept = sizes > _SINGULAR
    return (directions[:, kept] / np.sqrt(sizes[kept])).T / scale


def _root(matrix: Floats) -> Floats:
    """Return R with R @ R.T = matrix, whatever the units of its rows."""
    return matrix @ _whitener(matrix).T
