import mpmath
import pytest
import sympy
from flint import arb

import verify
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.arithmetic.multiprecision import MPMATH, mpmath_precision
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.precision import arb_precision

x = verify.parse("x")
R = sympy.Rational


@pytest.mark.parametrize(
    ("node", "point"),
    [
        (nodes.GammaLower(1000, x), 950),  # Arb's implementation has no correct digit here
        (nodes.GammaLower(10**6, x), 995_000),
        (nodes.GammaUpper(R(200_001, 2), x), 100_900),
        (nodes.GammaUpper(R(1, 1000), x), 40),
        (nodes.BetaLower(2, 3, x / 3), 1),
        (nodes.BetaLower(R(6001, 2), R(12001, 2), x), 0.45),  # mpmath's implementation raises here
        (nodes.StudentCdf(10**5, x), -30),
        (nodes.NormalCdf(x / 3), -3e8),  # Arb's erfc of an inexact ball has no correct digit here
        (nodes.NoncentralCdf(9, -3, x), -1),
        (nodes.NoncentralCdf(9, 3, x), -2),
        (nodes.NoncentralPdf(9, 3, x), -2),
    ],
    ids=str,
)
def test_special_functions_are_tight_and_agree_with_mpmath(node, point):
    with arb_precision(200), mpmath_precision(70):
        enclosure = BALLS.evaluate(node, {x: arb(point)})
        expected = MPMATH.evaluate(node, {x: mpmath.mpf(point)})
        assert enclosure.rel_accuracy_bits() > 130
        assert abs(to_mpf(enclosure) / expected - 1) < 1e-38


def test_the_incomplete_beta_is_regularised():
    with arb_precision(80):
        assert BALLS.evaluate(nodes.BetaLower(2, 3, x / 3), {x: arb(1)}).contains(arb(67) / 256)


def test_the_noncentral_quadrature_agrees_with_its_series():
    """The quadrature is used above a threshold that depends on the precision, so the two can be compared."""
    values = []
    for bits in (100, 500):
        with arb_precision(bits):
            pair = sympy.Tuple(nodes.NoncentralCdf(19, 30, x), nodes.NoncentralPdf(19, 30, x))
            values.append(BALLS.evaluate(pair, {x: arb(-1.5)}))
    for by_quadrature, by_series in zip(*values, strict=True):
        assert by_quadrature.contains(by_series)
        assert by_quadrature.rel_accuracy_bits() > 80
