"""The limits on input. docs/limits.md explains them."""

MAX_DIGITS = 10_000  # significant digits of a result
MAX_EXPONENT = 10_000  # a nonzero number lies between 10**-MAX_EXPONENT and 10**MAX_EXPONENT in magnitude
MAX_TEXT_LENGTH = 50_000  # characters of an expression or a number
MAX_NESTING = 40  # levels of brackets, calls and powers in an expression
MAX_DEGREE = 100_000  # size of a power once expanded: degree in variables, digits in numbers
MAX_BRANCHES = 256  # cases that min, max, abs and `if` split a spending function into
MAX_SHAPE = 10**7  # a shape or degrees of freedom lies between 1 / MAX_SHAPE and MAX_SHAPE
MAX_NONCENTRALITY = 400  # magnitude of eta * sqrt(n) for a normal quantile
MAX_ROWS = 1_000_000  # rows of a table that is read or written
MAX_JOBS = 256  # worker processes
MAX_DRAWS = 10**10  # simulated data sets
