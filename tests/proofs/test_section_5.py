"""The claims about section 5's models reach the digits asked for, and can fail."""

from dataclasses import replace

import mpmath
import pytest
import sympy
from flint import arb
from verify.proofs import section5_identities
from verify.proofs.integration import INFINITY, integrate_gaussian_power, integrate_range

import verify
from verify.data.reduction import ValidatedRequest
from verify.mathematics.precision import arb_precision


@pytest.mark.parametrize("id", ["example-a", "remark-2-location", "example-b-anova", "example-g-lower"])
def test_a_fault_of_1e_40_in_a_model_fails_at_50_digits(monkeypatch, id):
    outcome = verify.check(only=id, digits=50)[id]
    assert (outcome.verdict, outcome.digits) == ("checked", 50)
    compute_interval = ValidatedRequest.compute_interval

    def compute_shifted_interval(request, reduction, *arguments, **options):
        shifted = replace(reduction, estimate=reduction.estimate + sympy.Rational(1, 10**40))
        return compute_interval(request, shifted, *arguments, **options)

    monkeypatch.setattr(ValidatedRequest, "compute_interval", compute_shifted_interval)
    assert not verify.check(only=id, digits=50)[id].as_expected


@pytest.mark.parametrize(
    ("prior", "factor", "verdict"),
    [("1/theta", "1", "proved"), ("1/theta", "1 + 1e-40", "refuted"), ("1/theta^2", "1", "refuted")],
)
def test_an_identity_needs_the_haar_prior(monkeypatch, prior, factor, verdict):
    monkeypatch.setattr(section5_identities, "section", section := verify.claims.Section("Scale"))
    section5_identities.add_identity(
        "scale",
        "an exponential scale",
        posterior=f"exp(-x/theta) / theta * {prior}",
        parameters={"theta": "x * exp(z)"},
        given=["x > 0"],
        sampling="exp(-z - exp(-z))",
        factor=f"({factor}) / x",
    )
    assert verify.check(section)["scale-identity"].verdict == verdict


@pytest.mark.parametrize("linear", [-3, 0, 7])
def test_the_nuisance_integral_agrees_with_quadrature(linear):
    with mpmath.workdps(70), arb_precision(240):
        expected = integrate_range(lambda v: v**3.5 * (-v * v - linear * v).exp(), 0, INFINITY, 55)
        actual = mpmath.mpf(integrate_gaussian_power(arb(4.5), arb(2), arb(linear)).mid())
        assert abs(actual / expected - 1) < 1e-55
