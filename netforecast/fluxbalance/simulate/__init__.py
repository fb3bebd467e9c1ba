"""Whole graphs, drawn from the predictive distribution."""
