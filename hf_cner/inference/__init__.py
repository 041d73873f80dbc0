"""Tagging: one note, a file or a cluster."""
