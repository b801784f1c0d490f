"""The search that applies the kernel's calculus rules. Nothing here is trusted."""
