"""Intervals in doubles, over arrays."""
