"""A pair of node codes as one integer, so that a set of pairs is a sorted array."""

from collections.abc import Iterable

import numpy as np

from netforecast.arrays import Ints, Mask, Pairs


def pack(source: Ints | int, target: Ints) -> Pairs:
    """Join codes into pairs that sort by source, then by target."""
    return (np.asarray(source, np.int64) << 32) | np.asarray(target, np.int64)


def pack_edges(source: Ints, target: Ints, directed: bool) -> Pairs:
    """Pack codes as a series stores its pairs: if undirected, with the smaller code first."""
    if directed:
        return pack(source, target)
    return pack(np.minimum(source, target), np.maximum(source, target))


def unpack(pairs: Pairs) -> tuple[Ints, Ints]:
    """Split pairs into their source and target codes."""
    return pairs >> 32, pairs & 0xFFFFFFFF


def span(pairs: Pairs) -> int:
    """Count the codes up to the largest in any pair; at least one."""
    return int(np.max(unpack(pairs), initial=0)) + 1


def locate(pairs: Pairs, within: Pairs) -> tuple[Ints, Mask]:
    """Return each pair's position in the sorted `within`, and whether it is there at all."""
    if len(within) == 0:
        return np.zeros(len(pairs), np.int64), np.zeros(len(pairs), bool)
    position = np.minimum(within.searchsorted(pairs), len(within) - 1)
    return position, within[position] == pairs


def contains(within: Pairs, pairs: Pairs) -> Mask:
    """Tell which of the pairs are in the sorted `within`."""
    return locate(pairs, within)[1]


def lookup(pairs: Pairs, within: Pairs, values: np.ndarray, default: float = 0.0) -> np.ndarray:
    """Return the value that the sorted `within` holds for each pair, or the default."""
    position, found = locate(pairs, within)
    result = np.full(len(pairs), default, np.float64)
    result[found] = values[position[found]]
    return result


def union(*sets: Pairs) -> Pairs:
    """Return the sorted, distinct pairs of all the sets."""
    # Sorting is several times faster than the hash table behind np.unique.
    pairs = np.sort(np.concatenate(sets))
    return pairs[run_starts(pairs)]


def run_starts(values: Ints) -> Mask:
    """Mark the values that differ from the one before."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def stable_order(keys: Ints) -> Ints:
    """Return the stable argsort of non-negative integers."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    # Sorting keys with their positions in the low bits is several times faster than an argsort.
    tagged = np.left_shift(keys, bits, dtype=np.int64)
    tagged |= np.arange(len(keys), dtype=np.min_scalar_type(len(keys)))
    tagged.sort()
    tagged &= (1 << bits) - 1
    return tagged


def order_of_arrival(
    n: int, appearances: Iterable[tuple[Ints | int, Ints]]
) -> tuple[Ints, Ints, Ints]:
    """Sort the nodes that appear, given as (snapshots, codes), by their first snapshot.

    Returns the old codes in their new order, each old code's new one, and the first snapshots.
    """
    never = np.iinfo(np.int64).max
    first = np.full(n, never)
    for snapshot, nodes in appearances:
        np.minimum.at(first, nodes, snapshot)
    seen = np.flatnonzero(first < never)
    order = seen[stable_order(first[seen])]
    code = np.full(n, -1)
    code[order] = np.arange(len(order))
    return order, code, first[order]
