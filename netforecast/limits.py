"""Sizes past which work is refused before its memory is taken. docs/limits.md explains them."""

MAX_SNAPSHOTS = 100_000
MAX_CANDIDATES = 100_000_000
MAX_HORIZON = 1_000
MAX_SIMULATIONS = 1_000_000
MAX_ARRIVALS = 10_000_000
