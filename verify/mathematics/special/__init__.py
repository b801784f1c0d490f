"""Special functions that Arb or SciPy lack, or evaluate inaccurately."""
