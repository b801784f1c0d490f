"""Section 5's changes of parameter, its misprints, and the need for the right Haar prior."""

from collections.abc import Callable, Iterator
from math import isqrt

from flint import acb, arb, ctx

from verify.claims import Comparison, Section, enclose, example, iff

section = Section("Examples", "5")


def integrate_meromorphic(function: Callable[[acb], acb], start: int, stop: int) -> arb:
    """Rigorous for a function whose only singularities are poles."""
    return acb.integral(lambda z, _: function(z), start, stop).real


def enclose_pivot_mass(family: str, start: arb | int, stop: arb | int) -> arb:
    return enclose("G(b) - G(a)", family, a=start, b=stop)


section.claim(
    "example-b-bound",
    "Example B: tau = log(theta) - log(a) is nonnegative exactly when theta >= a",
    iff("log(theta) - log(a) >= 0", "theta >= a"),
    given=["theta > 0", "a > 0"],
)

section.claim(
    "example-c-invariance",
    "Examples C, E and G: the pivot is invariant under the location-scale group",
    "((b + c*x1) - (b + c*mu) - eta*(c*sigma)) / (c*x2) == (x1 - mu - eta*sigma) / x2",
    given=["c > 0", "x2 > 0"],
)


def compare_posterior_odds(power: int) -> Comparison:
    """Posterior odds of two ranges of a normal mean under the prior sigma**-power, against Student's law."""
    sample = (0, 1, 4, 3, 2)  # mean 2, with standard error sqrt(1/2)

    def compute_kernel(mu: acb, analytic: bool) -> acb:
        """The integral over sigma of sigma**(-5 - power) exp(-squares / (2 sigma**2)), up to a constant."""
        squares = sum((x - mu) * (x - mu) for x in sample)
        return acb(squares).pow(-acb(4 + power) / 2, analytic=analytic)

    def integrate_kernel(start: int, stop: int) -> arb:
        return acb.integral(compute_kernel, start, stop).real

    step = arb(2).sqrt()
    odds = enclose_pivot_mass("student(4)", step, 3 * step) / enclose_pivot_mass("student(4)", 0, step)
    return Comparison(
        integrate_kernel(3, 5) / integrate_kernel(2, 3), "==", odds, {"prior": f"1/sigma^{power}"}
    )


@section.computed("lemma-1-right-haar", "Lemma 1 for a normal sample, with the prior 1/sigma", families=())
def check_right_haar(_: None, digits: int) -> Iterator[Comparison]:
    yield compare_posterior_odds(1)


@section.computed(
    "lemma-1-left-haar",
    "Lemma 1 with the left Haar prior 1/sigma^2 in place of the right one",
    families=(),
    expect="refuted",
    note="This is no misprint: it shows that the lemma needs the right Haar prior, as the paper says.",
)
def check_left_haar(_: None, digits: int) -> Iterator[Comparison]:
    yield compare_posterior_odds(2)


def compare_conditional_mass(sign: int) -> Comparison:
    """(2) for X = (3, 4) = theta + exponential noise, with G the conditional cdf of sign * (theta - X1)."""

    def integrate_kernel(start: int, stop: int) -> arb:
        return integrate_meromorphic(lambda theta: (theta - 3).exp() * (theta - 4).exp(), start, stop)

    # Given X2 - X1 = 1, 2 (X1 - theta) is standard exponential. Below -c the mass is under exp(-2 c).
    total = integrate_kernel(-ctx.prec, 3) + arb(0, arb(-2 * ctx.prec).exp().upper())
    start, stop = sorted((sign * 2 * (1 - 3), sign * 2 * (2 - 3)))
    return Comparison(
        integrate_kernel(1, 2) / total,
        "==",
        enclose_pivot_mass("location(exponential)", start, stop),
        {"x1": 3, "x2": 4},
    )


@section.computed(
    "remark-2",
    "Remark 2, corrected: G is the conditional cdf of theta - X1",
    families=(),
)
def check_remark_2(_: None, digits: int) -> Iterator[Comparison]:
    yield compare_conditional_mass(1)


@section.computed(
    "remark-2-printed",
    "Remark 2 as printed, with G the conditional cdf of X1 - theta",
    families=(),
    corrected_by=check_remark_2,
    note="G is the cdf of -T, so given v it is that of theta - X1. The two differ for a skewed density.",
)
def check_printed_remark_2(_: None, digits: int) -> Iterator[Comparison]:
    yield compare_conditional_mass(-1)


remark_3 = section.claim(
    "remark-3",
    "Remark 3, corrected: theta = gamma0 / gamma is at least 1 exactly when gamma is in (0, gamma0]",
    iff("gamma0 / gamma >= 1", "0 < gamma <= gamma0"),
    given=["gamma0 > 0", "gamma > 0"],
)

section.claim(
    "remark-3-printed",
    "Remark 3 as printed, with gamma in (1, gamma0)",
    iff("gamma0 / gamma >= 1", "1 < gamma < gamma0"),
    given=["gamma0 > 1", "gamma > 0"],
    example=example(gamma="0.5", gamma0=2),
    corrected_by=remark_3,
    note="The range must be (0, gamma0]; the printed one bounds theta on both sides.",
)


def compare_total_mass(power: int) -> Comparison:
    """Example E with p = 1, theta = (0, 2) and f0(u, w) = phi(u) exp(-w), times theta_2**-power."""
    # Beyond the ranges of integration, each integral is at most 2 exp(-ctx.prec).
    tail_bound = arb(0, 2 * arb(-ctx.prec).exp().upper())
    radius = isqrt(8 * ctx.prec) + 1
    first = (
        integrate_meromorphic(lambda x: (-x * x / 8).exp(), -radius, radius) / (2 * arb.pi()).sqrt()
        + tail_bound
    )
    second = integrate_meromorphic(lambda x: (-x / 2).exp(), 0, 2 * ctx.prec) + tail_bound
    return Comparison(first * second / 2**power, "==", 1, {"p": 1, "theta_2": 2})


@section.computed(
    "example-e-density",
    "Example E, corrected: with its factor, the density has mass 1",
    families=(),
)
def check_example_e_density(_: None, digits: int) -> Iterator[Comparison]:
    yield compare_total_mass(2)


@section.computed(
    "example-e-density-printed",
    "Example E's density, as printed, has mass 1",
    families=(),
    corrected_by=check_example_e_density,
    note="The density must be divided by the scale to the power p + 1.",
)
def check_printed_example_e_density(_: None, digits: int) -> Iterator[Comparison]:
    yield compare_total_mass(0)


example_f = section.claim(
    "example-f-coefficients",
    "Example F, corrected: the coefficients (-1, 1) bound theta2 / theta1 below by 1",
    iff("-log(theta1) + log(theta2) >= 0", "theta2 / theta1 >= 1"),
    given=["theta1 > 0", "theta2 > 0"],
)

section.claim(
    "example-f-coefficients-printed",
    "Example F as printed, with the coefficients (1, -1)",
    iff("log(theta1) - log(theta2) >= 0", "theta2 / theta1 >= 1"),
    given=["theta1 > 0", "theta2 > 0"],
    example=example(theta1=1, theta2=2),
    corrected_by=example_f,
    note="The coefficients for theta2 / theta1 >= 1 are (-1, 1).",
)
