"""Dynamic network regression: the user's own effects of lagged snapshots, by a formula."""
