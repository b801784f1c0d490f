"""Numeric evidence for claims. These checks never issue the verdict `proved`."""
