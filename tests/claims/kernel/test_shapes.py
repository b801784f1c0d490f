import pytest
import sympy

import verify
from verify.claims.kernel.shapes import decide_cdf_class, is_gapless, is_strictly_log_concave
from verify.claims.records import Polyline
from verify.mathematics.nodes import CDF_CLASS_NAMES
from verify.models.distribution import Distribution
from verify.models.law import Law, x


@pytest.mark.parametrize(
    ("family", "gapless", "log_concave"),
    [
        ("location(normal(1, 2))", True, True),
        ("location(gumbel)", True, True),
        ("scale(gamma(2))", True, True),
        ("location(laplace)", True, False),
        ("location(gamma(2))", True, False),
        ("student(5)", True, False),
        ("location(mixture([uniform, normal(9, 1)]))", False, False),
    ],
)
def test_shapes(family, gapless, log_concave):
    pivot = verify.family(family).pivot
    assert (is_gapless(pivot), is_strictly_log_concave(pivot)) == (gapless, log_concave)


def test_a_gap_in_a_users_own_law_is_not_proved_away():
    cdf = (sympy.Min(x, 1) + sympy.Max(x - 2, 0)) / 2
    law = Law((), pdf=sympy.Piecewise((0, abs(2 * x - 3) < 1), (sympy.S.Half, True)), cdf=cdf, sf=1 - cdf)
    family = verify.location(Distribution("two blocks", law, support=(sympy.S.Zero, sympy.Integer(3))))
    assert verify.prove("G(x) < G(y)", "-3 < x < y < 0", family=family).verdict == "refuted"


def format_memberships(cdf):
    """One character for each of symmetric, unimodal, and log-concave g, G and 1 - G."""
    return "".join(
        {True: "y", False: "n", None: "?"}[decide_cdf_class(name, cdf)] for name in CDF_CLASS_NAMES
    )


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("location(laplace)", "yyyyy"),
        ("location(normal(1, 2))", "nyyyy"),
        ("scale(gamma(0.5))", "nyyyy"),
        ("student(5)", "yynnn"),
        ("location(gamma(0.5))", "nynn?"),
        ("location(beta(0.5, 0.5))", "nnnnn"),
        ("location(mixture([normal(-3, 1), normal(3, 1)]))", "?nnnn"),
    ],
)
def test_classes_of_a_family(family, expected):
    actual = format_memberships(verify.family(family))
    assert all(symbol in (answer, "?") for symbol, answer in zip(expected, actual, strict=True))


@pytest.mark.parametrize(
    ("knots", "expected"),
    [
        ("-2 0, -1 0, 1 1", "yyyyy"),
        ("-1 0, 0 0.9, 9 1", "nynyn"),
        ("-9 0, 0 0.1, 1 1", "nynny"),
        ("-9 0, -1 0.2, 1 0.8, 9 1", "yynnn"),
        ("-3 0, -2 0.5, 2 0.5, 3 1", "ynnnn"),
        ("-1 0, 0 0.5, 2 1", "nynyn"),
    ],
)
def test_classes_of_a_polyline(knots, expected):
    polyline = Polyline(tuple(tuple(map(sympy.Rational, knot.split())) for knot in knots.split(",")))
    assert format_memberships(polyline) == expected
