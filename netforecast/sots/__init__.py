"""Link forecasts from each pair's similarity and occurrence time series."""
