"""Sections, times and the past history."""
