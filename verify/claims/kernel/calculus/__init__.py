"""The kernel's rules for real analysis.

`terms` and `operations` give a normal form. `rules` and `bisection` prove the sign of a term on a region,
`limits` finds limits, and `translation` reduces a statement of the expression language to signs of terms.
"""
