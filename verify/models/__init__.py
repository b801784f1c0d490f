"""Distributions, and the families of pivots built from them."""
