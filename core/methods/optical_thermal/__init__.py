"""A fine optical image and a coarse thermal one, classified together."""
