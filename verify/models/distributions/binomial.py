"""The binomial distribution."""

from fractions import Fraction

from sympy import Integer, exp, symbols

from verify.errors import InputError
from verify.mathematics.nodes import BetaLower, LogGamma, XLogY
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational
from verify.models.discrete import DiscreteDistribution
from verify.models.distribution import MAX_EVALUATED_SHAPE, Distribution, format_call, parse_count
from verify.models.law import Law, x

_MAX_EXACT_BITS = 50_000  # of the denominator of an exact probability

n, p = symbols("n p", real=True)
LAW = Law(
    (n, p),
    pdf=exp(XLogY(x, p) + XLogY(n - x, 1 - p) + LogGamma(n + 1) - LogGamma(x + 1) - LogGamma(n - x + 1)),
    cdf=BetaLower(n - x, x + 1, (1 - p) / p),
    sf=BetaLower(x + 1, n - x, p / (1 - p)),
)


class Binomial(DiscreteDistribution):
    """Its probabilities are rational, so a quantile's argument can equal a value of the cdf."""

    def compute_exact_mass(self, first: int, last: int) -> Fraction | None:
        trial_count = int(self.values[0])
        successes, total = self.values[1].as_integer_ratio()
        if (first, last) == (0, trial_count):
            return Fraction(1)
        if total == 2 and (first, 2 * last + 1) == (0, trial_count):
            return Fraction(1, 2)
        if trial_count * total.bit_length() > _MAX_EXACT_BITS or successes == total:
            return None
        term = (total - successes) ** trial_count
        numerator = 0
        for count in range(last + 1):
            if count >= first:
                numerator += term
            term = term * (trial_count - count) * successes // ((count + 1) * (total - successes))
        return Fraction(numerator, total**trial_count)


def binomial(n: NumberLike, p: NumberLike) -> Distribution:
    """Return the binomial distribution, which is discrete.

    Parameters
    ----------
    n : int
        The number of trials, from 0 to 1e12.
    p : number or str
        The probability of a success, from 0 to 1.

    Returns
    -------
    Distribution

    Raises
    ------
    InputError
        If a parameter is not a number in its range.

    Examples
    --------
    >>> import verify
    >>> verify.distributions.binomial(3, 0.5).cdf(1)
    0.5
    """
    n, p = parse_count(n, "n", MAX_EVALUATED_SHAPE), parse_rational(p, "p")
    if not 0 <= p <= 1:
        raise InputError(f"p must lie from 0 to 1, but is {format_rational(p)}.")
    support = Integer(int(n) if p == 1 else 0), Integer(int(n) if p else 0)
    return Binomial(format_call("binomial", n, p), LAW, (n, p), support, max_count=n)
