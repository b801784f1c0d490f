"""(1), (3) and the credibility of [l, u], against quadrature of likelihood times prior, without G."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import mpmath
from flint import arb, ctx
from mpmath import mpf
from verify.proofs.integration import INFINITY, RealFunction, integrate_gaussian_power, integrate_range
from verify.proofs.notation import NOTATION

import verify
from verify import formulas as f
from verify.claims import Comparison, Section, enclose, evaluate
lazy from verify.claims import Family

section = Section("Definitions and preliminary results", "2")

ALPHA = "0.1"
POLE_FACTOR = 4  # times the precision; enough for densities that grow like x^(-3/4) at an edge


def build_posterior_kernel(family: Family, a1: arb, a2: arb) -> tuple[RealFunction, list[arb]]:
    """Return likelihood times right Haar prior as a function of tau, and its non-smooth points."""
    if family.base is not None:
        density = family.base.ball_functions.pdf
        edges = [enclose(edge) for edge in (*family.base.support, *family.base.kinks) if edge.is_finite]
        if family.kind == "location":
            return lambda theta: density(a1 - theta), [a1 - edge for edge in edges]
        x = a1.exp()

        def compute_scale_kernel(tau: arb) -> arb:
            theta = tau.exp()
            return density(x / theta) / theta  # the prior d(theta) / theta is d(tau)

        return compute_scale_kernel, [a1 - edge.log() for edge in edges if edge > 0]

    # A normal estimate of tau - eta sigma with variance sigma^2 / n, and df a2^2 / sigma^2 chi-squared.
    # With v = 1 / sigma and the prior 1 / sigma, the nuisance integral is of v^df exp(-A v^2 / 2 - B v).
    standard_error = family.standard_error
    assert standard_error is not None
    df, eta, n = (enclose(value) for value in (standard_error.df, standard_error.shift, standard_error.size))

    def compute_location_scale_kernel(tau: arb) -> arb:
        A, B = df * a2**2 + n * (a1 - tau) * (a1 - tau), n * eta * (a1 - tau)
        return A ** (-(df + 1) / 2) if eta == 0 else integrate_gaussian_power(df + 1, A, B)

    return compute_location_scale_kernel, []


class PosteriorMasses(NamedTuple):
    """Integrals over tau of likelihood times Haar prior, for one observation."""

    data: dict[str, str]
    lower: mpf
    upper: mpf
    negative: mpf
    below: mpf  # from 0 to l
    inside: mpf
    above: mpf


@lru_cache(maxsize=64)
def integrate_posterior(family: Family, digits: int) -> PosteriorMasses:
    a2 = "1" if family.standard_error is None else "1.5"
    # t > y0, but small enough that the bound affects the interval.
    with mpmath.workdps(20):
        a1 = mpmath.nstr(-mpf(a2) * evaluate("Ginv(1/25)", family), 12)
    lower, upper = verify.interval(family, a1, a2, alpha=ALPHA, digits=digits + 10)
    limits = [-INFINITY, arb(0), arb(lower), arb(upper), INFINITY]
    kernel, kinks = build_posterior_kernel(family, arb(a1), arb(a2))
    width = limits[3] - limits[2]
    peak = max(kernel(limits[2] + k * width / 8).mid() for k in range(9))
    # Nodes stay one rounding unit away from a pole, and the omitted mass is a root of that distance.
    has_pole = any(kernel(kink + side * width / 10**9) > 100 * peak for kink in kinks for side in (1, -1))
    with ctx.workprec(ctx.prec * (POLE_FACTOR if has_pole else 1)):
        kernel, kinks = build_posterior_kernel(family, arb(a1), arb(a2))
        integrals = []
        for start, stop in pairwise(limits):
            knots = [start, *sorted(kink.mid() for kink in kinks if start < kink < stop), stop]
            integrals.append(sum(integrate_range(kernel, *ends, digits) for ends in pairwise(knots)))
    return PosteriorMasses({"a1": a1, "a2": a2}, lower, upper, *integrals)


@section.computed("equation-1", "(1): under the Haar prior, the posterior of the pivot has the cdf G")
def check_equation_1(family: Family, digits: int) -> Iterator[Comparison]:
    masses = integrate_posterior(family, digits)
    total = masses.negative + masses.below + masses.inside + masses.above
    for y, mass in (
        (0, masses.negative),
        (masses.lower, masses.negative + masses.below),
        (masses.upper, total - masses.above),
    ):
        formula = evaluate(f.posterior_cdf, family, y=y, **masses.data)
        yield Comparison(mass / total, "==", formula, masses.data | {"y": y})


@section.computed("equation-3-quadrature", "(3), against likelihood times the truncated prior")
def check_equation_3(family: Family, digits: int) -> Iterator[Comparison]:
    masses = integrate_posterior(family, digits)
    for y, mass in ((masses.lower, masses.inside + masses.above), (masses.upper, masses.above)):
        formula = evaluate(f.posterior_survival, family, NOTATION, y=y, **masses.data)
        yield Comparison(
            mass / (masses.below + masses.inside + masses.above), "==", formula, masses.data | {"y": y}
        )


@section.computed("credibility-quadrature", "The computed interval has posterior mass 1 - alpha")
def check_credibility(family: Family, digits: int) -> Iterator[Comparison]:
    masses = integrate_posterior(family, digits)
    yield Comparison(
        masses.inside / (masses.below + masses.inside + masses.above),
        "==",
        1 - mpf(ALPHA),
        masses.data | {"alpha": ALPHA},
    )
