"""Candidate pairs of nodes and their features, shared by every link model."""
