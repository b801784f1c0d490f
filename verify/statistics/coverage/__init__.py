"""Frequentist coverage of the credible intervals: at one tau, over a grid of tau, and its infimum."""
