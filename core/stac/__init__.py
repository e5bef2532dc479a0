"""Imagery from STAC catalogues: searching, choosing scenes, and copying parts of their files."""
