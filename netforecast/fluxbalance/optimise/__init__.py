"""Step two: the best graph within the margins."""
