"""Forecast degrees and totals, weight the candidate edges, then solve for the graph."""
