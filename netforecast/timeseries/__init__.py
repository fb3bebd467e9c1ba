"""Forecasts of many plain series at once. Nothing here knows of graphs."""
