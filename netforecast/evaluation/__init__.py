"""Out-of-sample evidence: backtests, scores, anomalies and node classification."""
