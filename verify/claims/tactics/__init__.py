"""Searches for proofs and witnesses. Nothing here is trusted: the kernel checks all that they find."""
