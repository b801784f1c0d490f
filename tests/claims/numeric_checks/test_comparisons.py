from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb

import verify
from verify.claims import Comparison, Section, enclose, evaluate


def check_computed(function, **options):
    section = Section("Test")
    section.computed("claim", "A claim", **{"families": (), **options})(function)
    return verify.check(section, digits=50)["claim"]


@pytest.mark.parametrize(
    ("sides", "verdict", "digits"),
    [
        (lambda: (arb.pi(), "<", Fraction(22, 7)), "certified", None),
        (lambda: (arb.pi(), ">", Fraction(22, 7)), "refuted", None),
        (lambda: (arb(2).sqrt() ** 2, "==", 2), "checked", 50),
        (lambda: (sympy.sqrt(8), "==", 2 * sympy.sqrt(2)), "certified", None),
        (lambda: ((Fraction(1, 3), Fraction(1, 2)), ">", Fraction(1, 4)), "certified", None),
        (lambda: ((0, 1), "==", Fraction(1, 2)), "undecided", None),
        (lambda: (arb.nan(), "==", 1), "undecided", None),
        (lambda: (mpmath.inf, "==", 1), "undecided", None),
        (lambda: (float("inf"), "<=", 1), "undecided", None),
        (lambda: (1, "<", mpmath.inf), "checked", 50),
        (lambda: ((0.1, 0.2), ">", Fraction(1, 10)), "undecided", None),
        (lambda: ((0.1, 0.2), "<", Fraction(1, 4)), "certified", None),
        (lambda: (mpmath.nan, "!=", 1), "undecided", None),
        (lambda: (mpmath.sqrt(2) ** 2, "==", 2), "checked", 50),
        (lambda: (mpmath.mpf(2), "<", 3), "checked", 50),
        (lambda: (mpmath.mpf(2), "<", 2), "undecided", None),
        (lambda: (mpmath.mpf(1) + mpmath.mpf("1e-40"), "==", 1), "undecided", None),
        (lambda: (mpmath.mpf("1e-70"), "==", mpmath.mpf("2e-70")), "undecided", None),
        (lambda: (0.1 + 0.2, "==", Fraction(3, 10)), "checked", 12),
        (lambda: (mpmath.mpf(1) + 1e-9, "==", 1, None, 8), "checked", 8),
    ],
)
def test_only_rigorous_sides_certify_or_refute(sides, verdict, digits):
    outcome = check_computed(lambda family, digits: [Comparison(*sides())])
    assert (outcome.verdict, outcome.digits) == (verdict, digits)


def test_a_claim_may_cap_its_digits():
    assert (
        check_computed(lambda family, digits: [Comparison(mpmath.mpf(digits), "==", 30)], digits=30).digits
        == 30
    )


def test_a_claim_that_compares_nothing_or_fails_is_undecided():
    assert check_computed(lambda family, digits: []).reason == "it made no comparison"
    assert "ZeroDivisionError" in check_computed(lambda family, digits: [1 / 0]).reason
    with pytest.raises(verify.InputError, match="must yield Comparison"):
        check_computed(lambda family, digits: [True])


def test_the_weakest_family_decides():
    def compare_median(family, digits):
        yield Comparison(enclose("G(x)", family, x=0), "==", evaluate("1/2"), {"x": 0})

    outcome = check_computed(compare_median, families=["location(normal)", "location(gumbel)"])
    assert [each.verdict for each in outcome.families] == ["checked", "undecided"]
    assert outcome.reason.startswith("location(gumbel)")
