"""The LaTeX parser: `tokens`, then their `layout`, then its meaning as `terms` and `statements`.

The result is the text parser's syntax tree, so one builder serves both notations.
"""
