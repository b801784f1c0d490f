"""Expressions, numbers and words as LaTeX that pdflatex, MathJax and KaTeX all read."""
