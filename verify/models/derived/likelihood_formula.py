"""The likelihood of a sample as one formula, whose integral can be enclosed."""

from collections.abc import Sequence
from fractions import Fraction

import sympy
from flint import fmpq

from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import Computed, Greatest, IfElse, Least, Log1p, XLogY
from verify.mathematics.quadrature.products import make_product_node
from verify.mathematics.quadrature.taylor import has_power_series
from verify.models.distribution import Distribution
from verify.models.distributions.density import Density
from verify.models.law import x

MAX_DENSITY_VALUES = 30  # distinct observations from a `density(...)`, or from a distribution with kinks
_MAX_EXPLICIT_VALUES = 8  # the tails of a smaller sample are heavy, and need the formula to be expanded
_BRANCHING_NODES = (sympy.Abs, sympy.Piecewise, sympy.Min, sympy.Max, IfElse, Least, Greatest)
_offset = sympy.Dummy("offset", real=True)


def build_likelihood_formula(
    noise: Distribution, counts: Sequence[tuple[Fraction, int]], ratios: bool
) -> sympy.Expr | None:
    """Return a formula in x that is proportional to the density of the noise at the reference observation.

    `counts` has the sorted offsets with their multiplicities. The offsets are factors if `ratios`, else
    differences. Return None if the noise has no formula, or the sample is past the limit.
    """
    kernel = noise.expression if isinstance(noise, Density) else _drop_constants(noise.get_formula("pdf"))
    is_smooth = not (isinstance(noise, Density) or noise.kinks or kernel.has(*_BRANCHING_NODES))
    if kernel.has(Computed) or not has_power_series(kernel, x):
        return None
    if not is_smooth and len(counts) > MAX_DENSITY_VALUES:
        return None

    def shift_kernel(offset: sympy.Expr) -> sympy.Expr:
        return substituted(kernel, {x: offset * x if ratios else offset + x})

    factors = [x ** (sum(count for _, count in counts) - 1)] if ratios else []
    if is_smooth and len(counts) > _MAX_EXPLICIT_VALUES:
        # The extreme observations stay explicit, because they reach the ends of the support.
        interior = [(fmpq(*offset.as_integer_ratio()), count) for offset, count in counts[1:-1]]
        product = make_product_node(shift_kernel(_offset), (x, _offset), interior, is_multiplicative=ratios)
        factors.append(product(x))
        counts = counts[0], counts[-1]
    # A power, even of 1, keeps the denominators apart: their product on a complex ball soon contains 0.
    factors += [
        sympy.Pow(shift_kernel(sympy.Rational(offset)), count, evaluate=False) for offset, count in counts
    ]
    return sympy.Mul(*factors, evaluate=False)


def _drop_constants(pdf: sympy.Expr) -> sympy.Expr:
    """Return `pdf` without constant factors, and with exp(c log u) as u**c, which shows its singularities."""
    pdf = pdf.replace(XLogY, lambda a, b: a * sympy.log(b)).replace(Log1p, lambda u: sympy.log(1 + u))
    factors = []
    for factor in sympy.Mul.make_args(pdf):
        if isinstance(factor, sympy.exp):
            factors += [sympy.exp(term) for term in sympy.Add.make_args(factor.args[0]) if term.has(x)]
        elif factor.has(x) and factor.is_Pow and factor.base.is_Pow and factor.base.exp.is_odd:
            # sqrt(x**-3) as x**(-3/2): the cube of a complex ball soon meets the root's branch cut.
            factors.append(factor.base.base ** (factor.base.exp * factor.exp))
        elif factor.has(x):
            factors.append(factor)
    return sympy.Mul(*factors, evaluate=False)
