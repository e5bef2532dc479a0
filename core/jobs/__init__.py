"""From parameters through the library to files: one function for each algorithm."""
