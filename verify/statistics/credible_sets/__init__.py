"""Posterior credible sets: the shape of a density, and the endpoints of each kind of set."""
