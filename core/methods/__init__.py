"""One function for each algorithm in the catalogue."""
