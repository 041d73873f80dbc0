"""Scores, error analysis and the report."""
