"""Step one: the totals, the presence, the degrees and the amounts, each by its own model."""
