"""The expression language, its numeric backends, and general numerical algorithms."""
