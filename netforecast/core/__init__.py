"""The model and link protocols, and the results that every model returns."""
