"""Intervals, posterior sets and coverage."""
