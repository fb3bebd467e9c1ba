"""From events, graphs, matrices and groups in memory to a series."""
