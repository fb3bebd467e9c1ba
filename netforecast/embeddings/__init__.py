"""A vector for each node: DetGP for networks with texts, and three models of a series."""
