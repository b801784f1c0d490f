"""Export proved claims as Coq theorems, with proofs built from their certificates."""
