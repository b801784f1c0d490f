"""The paper's credible intervals: certified endpoints, and doubles over arrays."""
