"""Derived distributions: conditional on a sample's maximal invariant, and of sums and ratios."""
