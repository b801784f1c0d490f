"""Adaptive quadrature. Heuristic: its radii are error estimates, so no result that uses it is certified."""
