"""The one predictive distribution of the next graph: link probabilities that fit its margins."""

from dataclasses import dataclass, replace

import numpy as np

from netforecast.arrays import Floats, Mask
from netforecast.core.links import LinkFit
from netforecast.core.logistic import expit, logit
from netforecast.data.keys import contains, lookup, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.ends import (
    AMONG_KNOWN,
    FROM_NEW,
    TO_NEW,
    by_end,
    by_slot,
    fewest_nodes,
    orders,
)
from netforecast.fluxbalance.links import Links
from netforecast.fluxbalance.margins.degrees import Degrees
from netforecast.fluxbalance.margins.model import Margins
from netforecast.fluxbalance.margins.totals import Totals, count_ends
from netforecast.fluxbalance.raking import mixed_over, rake, shift_to_total
from netforecast.pairs.history import node_sums, slot_sums
from netforecast.timeseries.outcomes import OUTCOMES, with_mean

_MOST_DISPERSION, _POOLING = 1.5, 0.7


@dataclass(frozen=True, eq=False)
class Distribution:
    """Links, and margins whose means are the sums of those links' probabilities.

    Attributes
    ----------
    dispersion : by slot. A degree's variance is v + dispersion v^2, if its links' is v.
    """

    margins: Margins
    links: Links
    dispersion: Floats


def reconcile(margins: Margins, link_fit: LinkFit) -> Distribution:
    """Move a link model's probabilities to the forecast totals, and derive the margins from them.

    The link model gives the chance of an edge if both nodes are present.
    """
    series, h, totals = margins.calendar.source, margins.h, margins.totals
    last, impossible = margins.calendar.latest_edges, series.impossible
    listed, calibration = link_fit.candidates(h), link_fit.calibration(h)
    chance = calibration(link_fit.score(listed, h))
    pairs = union(listed, last, margins.certain, impossible)
    if len(pairs) > len(listed):
        chance = lookup(pairs, listed, chance, calibration.background)
    in_last, free = contains(last, pairs), ~contains(margins.certain, pairs)

    # The unlisted pairs go along as one last entry, which stands for them all.
    source, target = unpack(pairs)
    at_risk = margins.present[source] * margins.present[target]
    unlisted = _expected_pairs(series, margins.present) - at_risk.sum()
    at_risk[contains(impossible, pairs)] = 0
    weights = np.r_[at_risk[free], unlisted if unlisted > 1e-6 else 0]
    log_odds = logit(np.r_[chance[free], calibration.background])
    among_known = totals.edges[AMONG_KNOWN]
    log_odds += shift_to_total(log_odds, among_known.mean(), weights)

    # The links say how many edges are kept, as far as the outcomes of the total allow.
    expected, old = weights * expit(log_odds), np.r_[in_last[free], False]
    room = (totals.population.staying / max(margins.present.sum(), 1e-300)) ** 2
    most_kept = np.minimum(among_known, np.minimum(room * weights[old].sum(), old.sum()))
    fewest_kept = np.maximum(among_known - room * weights[~old].sum(), 0)
    kept = rake(totals.kept, fewest_kept, most_kept, expected[old].sum() * OUTCOMES, room=1e-3)
    for rows, outcomes in (old, kept), (~old, among_known - kept):
        expected[rows] = mixed_over(outcomes, log_odds[rows], weights[rows])

    probabilities = np.ones(len(pairs))
    probabilities[free] = expected[:-1]
    propensity = calibration.propensity
    if propensity is None:
        listed_ends = slot_sums(series, pairs[free], expected[:-1])
        propensity = listed_ends + by_slot(series, margins.attachment)
        propensity += 0.01 * propensity.mean() + 1e-9
    propensity = propensity * np.resize(margins.present, len(propensity))
    shift = float(logit(expected[-1] / (weights[-1] or 1)) - logit(calibration.background))
    links = Links(series, pairs, probabilities, in_last, float(expected[-1]), propensity, shift)
    margins = replace(margins, totals=replace(totals, kept=kept))
    margins = replace(margins, active=_chance_active(margins, links))
    return _implied(margins, links, _dispersion(margins, links))


def conditioned(usual: Distribution, links: Links, attachment: Floats, stays: Mask) -> Distribution:
    """Scale each part of the totals to other links, to other attachments and to fewer nodes."""
    margins, totals, population = (
        usual.margins,
        usual.margins.totals,
        usual.margins.totals.population,
    )
    certain = links.probabilities == 1
    kept = with_mean(totals.kept, links.probabilities[links.in_last & ~certain].sum())
    formed = links.probabilities[~links.in_last & ~certain].sum() + links.unlisted
    edges = totals.edges.copy()
    edges[AMONG_KNOWN] = kept + with_mean(np.maximum(edges[AMONG_KNOWN] - totals.kept, 0), formed)
    for kind, rates in zip((TO_NEW, FROM_NEW), attachment, strict=True):
        edges[kind] = with_mean(edges[kind], rates.sum())

    present = (
        np.maximum(population.present, node_sums(links.pairs[certain], len(stays)) > 0) * stays
    )
    sure, possible = float((present == 1).sum()), float((present > 0).sum())
    staying = rake(
        with_mean(population.staying, present.sum()), sure, possible, present.sum() * OUTCOMES
    )
    active = totals.active.copy()
    active[1] = np.minimum(active[1], count_ends(edges)[1].sum(axis=0))
    population = replace(population, present=present, staying=staying)
    totals = Totals(
        population, int(certain.sum()), int(certain[links.in_last].sum()), edges, kept, active
    )
    changed = replace(margins, totals=totals, certain=links.pairs[certain], attachment=attachment)

    # A node's chance of an edge keeps its place between the bounds that its links set.
    least, most = chance_of_an_edge(margins, usual.links)
    place = np.divide(
        margins.active - least, most - least, out=np.ones(len(least)), where=most > least
    )
    least, most = chance_of_an_edge(changed, links)
    changed = replace(changed, active=least + place * (most - least))
    return _implied(changed, links, usual.dispersion)


def _implied(margins: Margins, links: Links, dispersion: Floats) -> Distribution:
    """Sum the links into degrees, and the nodes' chances into the count of active nodes."""
    mean, independent = expected_degrees(margins, links)
    degrees = Degrees(mean, independent + dispersion * independent**2, links.sums[4])
    totals, held = (
        margins.totals,
        float(links.sums[4].reshape(-1, len(margins.active)).any(0).sum()),
    )
    floor = np.maximum(fewest_nodes(links.series, totals.edges[AMONG_KNOWN]), held)
    ceiling = np.minimum(totals.population.staying, held + totals.ends[0].sum(axis=0))
    known = rake(totals.active[0], floor, ceiling, margins.active.sum() * OUTCOMES, room=1e-3)
    totals = replace(totals, active=np.array([known, totals.active[1]]))
    return Distribution(replace(margins, totals=totals, degrees=degrees), links, dispersion)


def _chance_active(margins: Margins, links: Links) -> Floats:
    """Hold each node's chance of an edge to what its links, and the count of such nodes, allow."""
    least, most = chance_of_an_edge(margins, links)
    place = ((margins.active - least) / np.maximum(most - least, 1e-300)).clip(0.02, 0.98)
    count = margins.totals.active[0]
    # Outcomes with fewer nodes than the likeliest edges touch on average have fewer such edges.
    beyond = with_mean(np.maximum(count - least.sum(), 0), max(count.mean() - least.sum(), 0))
    return least + mixed_over(beyond, logit(place), most - least)


def expected_degrees(margins: Margins, links: Links) -> tuple[Floats, Floats]:
    """Return each slot's expected degree, and its variance if edges were independent."""
    attached = by_slot(links.series, margins.attachment)
    newcomers = margins.totals.population.new.mean()
    spread = attached * np.maximum(1 - attached / max(newcomers, 1), 0)
    others = links.unlisted_degrees
    return links.sums[0] + others + attached, links.sums[1] + others + spread


def chance_of_an_edge(margins: Margins, links: Links) -> tuple[Floats, Floats]:
    """Bound each node's chance of an edge by that of its likeliest, and by independent edges."""
    n = links.series.n_nodes
    newcomers = max(margins.totals.population.new.mean(), 1)
    others = links.unlisted_degrees.reshape(-1, n).sum(axis=0)
    others -= newcomers * np.log1p(-np.minimum(margins.attachment / newcomers, 1 - 1e-9)).sum(
        axis=0
    )
    most = -np.expm1(links.sums[2].reshape(-1, n).sum(axis=0) - others) + 0.0
    least = links.sums[3].reshape(-1, n).max(axis=0)
    return least, np.maximum(np.minimum(most, margins.present), least)


def _dispersion(margins: Margins, links: Links) -> Floats:
    """Take a degree's variance to be its mean squared error under the node's ARIMA forecast."""
    mean, independent = expected_degrees(margins, links)
    arima, edges = margins.degrees, margins.totals.edges.sum(axis=0)
    excess = arima.variance + (arima.mean - mean) ** 2 - independent
    own = np.minimum(excess / np.maximum(independent, 1e-9) ** 2, _MOST_DISPERSION)
    # A node's own short history may be calm by luck.
    own = np.maximum(own, _POOLING * np.average(own.clip(0), weights=independent**2 + 1e-300))
    # When the total strays, every degree strays with it.
    shared = max(edges.var() - independent.sum() / 2, 0) / max(independent.sum() / 2, 1e-9) ** 2
    return np.maximum(own, shared)


def _expected_pairs(series: GraphSeries, present: Floats) -> float:
    sources, targets = by_end(series, present)
    return float(sources.sum() * targets.sum() - sources @ targets) / orders(series)
