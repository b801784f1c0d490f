"""Explicit certificates for proved claims, for the proof writers and the Coq export.

The search uses z3 and linear programming. `checker` accepts a certificate in exact arithmetic alone.
Nothing here affects a verdict.
"""
