"""Ways to start a map with few samples or none, and to finish one by hand."""
