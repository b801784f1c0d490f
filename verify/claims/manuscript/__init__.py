"""Check the displays of a manuscript.

`reading/` turns files into prose and displays, `context` finds what each link may assume, `judgement` asks
the prover, and `checker` runs them in that order.
"""
