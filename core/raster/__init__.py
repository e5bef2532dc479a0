"""Grids, sources read through them, tiles and writers."""
