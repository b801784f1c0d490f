"""Transforms of a distribution: monotone maps, which give a new law, and truncation."""
