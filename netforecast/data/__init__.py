"""Series of graphs and histories of citations, with their readers, writers and simulators."""
