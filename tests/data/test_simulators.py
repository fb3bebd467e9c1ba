from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import netforecast as nf
from netforecast.errors import LimitError, OptionError


def test_linear_growth_takes_the_steps_that_it_documents():
    series = nf.simulate_linear(snapshots=6, deleted=0, closed=4, new_nodes=2, new_degree=3)
    for before, after in pairwise(series):
        among_old = [edge for edge in after.subgraph(before).edges if not before.has_edge(*edge)]
        assert len(among_old) == 4
        assert all(nx.common_neighbors(before, *edge) for edge in among_old)
        assert [after.degree(node) for node in after if node not in before] == [3, 3]
    shrinking = nf.simulate_linear(snapshots=4, edges=10, deleted=4, closed=0, new_nodes=0)
    assert [graph.number_of_edges() for graph in shrinking] == [10, 6, 2, 0]


def test_newcomers_attach_in_proportion_to_degree():
    before, after = nf.simulate_linear(
        snapshots=2, deleted=0, closed=0, new_nodes=6000, new_degree=1
    )
    degree = np.array([before.degree(node) for node in before])
    gained = np.array([after.degree(node) for node in before]) - degree
    expected = 6000 * degree / degree.sum()
    assert (np.abs(gained - expected) <= 4 * np.sqrt(expected)).all()


def test_exponential_growth_deletes_its_share():
    before, after = nf.simulate_exponential(snapshots=2, nodes=2000, edges=100, deleted=0.2)
    assert sum(after.has_edge(*edge) for edge in before.edges) == 80
    assert (len(after), after.number_of_edges()) == (2200, 110)


@pytest.mark.parametrize("simulate", [nf.simulate_linear, nf.simulate_exponential])
def test_the_seed_decides_the_series(simulate):
    first, again, other = (simulate(seed=seed).records.pairs for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert simulate(nodes=5, edges=10, snapshots=2)[0].number_of_edges() == 10


def test_impossible_sizes_are_refused():
    with pytest.raises(LimitError):
        nf.simulate_exponential(snapshots=10_000)
    with pytest.raises(OptionError, match="cannot hold"):
        nf.simulate_linear(nodes=3)
    with pytest.raises(OptionError, match="Did you mean 'nodes'"):
        nf.simulate_linear(node=3)
    with pytest.raises(OptionError, match="deleted"):
        nf.simulate_exponential(deleted=3)
