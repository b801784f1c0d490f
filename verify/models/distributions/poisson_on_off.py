"""The posterior of a Poisson signal whose background is measured in a second region."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from itertools import accumulate

import sympy
from flint import arb, arb_poly, ctx

from verify import limits
from verify.mathematics.arithmetic.balls import ONE, ZERO, to_arb
from verify.mathematics.nodes import Computed, GammaLower
from verify.mathematics.numbers import NumberLike, parse_positive
from verify.models.ball_nodes import make_ball_node
from verify.models.distribution import HALF_LINE, DerivedDistribution, Distribution, format_call, parse_count
from verify.models.law import Law, x

MAX_ON_COUNT = 10_000  # each evaluation sums this many terms


def poisson_on_off(on_count: NumberLike, off_count: NumberLike, exposure_ratio: NumberLike) -> Distribution:
    """Return the posterior of a Poisson signal over an uncertain background, under flat priors on both.

    `off_count` has mean b, and `on_count` has mean signal + `exposure_ratio` * b.

    Parameters
    ----------
    on_count : int
        The count in the region with the signal, from 0 to 10,000.
    off_count : int
        The count in the region with background only, from 0 to 1e7.
    exposure_ratio : number or str
        The background in the on region over that in the off region. Must be positive.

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
    >>> verify.distributions.poisson_on_off(13, 11, "1/2")
    poisson_on_off(13, 11, 0.5)
    """
    arguments = (
        parse_count(on_count, "on_count", MAX_ON_COUNT),
        parse_count(off_count, "off_count", limits.MAX_SHAPE),
        parse_positive(exposure_ratio, "exposure_ratio"),
    )
    text = format_call("poisson_on_off", *arguments)
    law = _build_law(int(arguments[0]), int(arguments[1]), arguments[2])
    return DerivedDistribution(text, law, support=HALF_LINE, factory=poisson_on_off, arguments=arguments)


@lru_cache(maxsize=64)
def _build_law(n: int, m: int, ratio: Fraction) -> Law:
    """Integrating out b leaves a mixture of gamma(i + 1) for i = 0, ..., n.

    With j = n - i and q = ratio / (1 + ratio), weight i is proportional to q^j (j + m)! / j!.
    """
    q = ratio / (1 + ratio)

    def compute_weights() -> list[arb]:
        factor = to_arb(q)
        terms = list(accumulate(range(1, n + 1), lambda term, j: term * factor * (j + m) / j, initial=ONE))
        total = sum(terms, ZERO)
        return [term / total for term in reversed(terms)]

    @cache
    def make_density_node(shift: int) -> type[Computed]:
        node = _make_poisson_sum("OnOffPdf", lambda: compute_weights()[shift:])
        node.fdiff = lambda self, argindex=1: make_density_node(shift + 1)(*self.args) - self
        return node

    # Q(i + 1, x) is the sum of the Poisson probabilities of 0, ..., i, so each tail has only positive terms.
    lower_sum = _make_poisson_sum("OnOffCdf", lambda: [ZERO, *accumulate(compute_weights()[:-1])])
    upper_sum = _make_poisson_sum("OnOffSf", lambda: list(accumulate(reversed(compute_weights())))[::-1])
    # The joint posterior is log-concave, so its marginal is too (Prekopa).
    # The slope at 0 is weight 1 minus weight 0.
    has_interior_mode = n > q * (n + m)
    return Law(
        (),
        pdf=make_density_node(0)(x),
        cdf=lower_sum(x) + GammaLower(n + 1, x),
        sf=upper_sum(x),
        turn=sympy.Tuple(0, n) if has_interior_mode else sympy.S.Zero,
    )


def _make_poisson_sum(name: str, compute_coefficients: Callable[[], list[arb]]) -> type[Computed]:
    """Return a node for the sum over i of coefficient i times exp(-x) x^i / i!."""

    @lru_cache(maxsize=8)
    def build_polynomial(bits: int) -> arb_poly:
        return arb_poly([term / arb.fac_ui(index) for index, term in enumerate(compute_coefficients())])

    return make_ball_node(name, lambda point: build_polynomial(ctx.prec)(point) * (-point).exp())
