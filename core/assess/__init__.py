"""Accuracy: the matrix, its measures, the estimators and the report."""
