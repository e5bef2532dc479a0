"""Learners, the tree kernel, validation and the model file."""
