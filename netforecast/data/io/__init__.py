"""Files: tables, times, graph formats, writing and the archive."""
