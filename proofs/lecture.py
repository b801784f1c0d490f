"""E. F. Lock, "Interval Estimation" (2021): its general statements and its emergency room."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import mpmath
from flint import arb
from mpmath import mpf
from verify.proofs.integration import INFINITY, integrate_range

import verify
from verify.claims import Claim, Comparison, Section

section = Section("Lock's lecture on interval estimation", "Lecture")

POSTERIOR = "gamma(4.5)"
ALPHA = "0.1"
COUNT = 4
type Comparisons = Iterator[Comparison]
type Check = Callable[[None, int], Comparisons]


def register_claim(
    id: str,
    title: str,
    *,
    statement: str | None = None,
    corrected_by: Claim | None = None,
    note: str = "",
) -> Callable[[Check], Claim]:
    """Return a decorator that adds a claim about particular numbers, which has no family."""
    return section.computed(
        f"lecture-{id}", title, statement, families=(), corrected_by=corrected_by, note=note
    )


def enclose_result(number: mpf, digits: int) -> tuple[Fraction, Fraction]:
    """Return bounds on a positive `number` that is certified to `digits`."""
    value = number.man * Fraction(2) ** number.exp
    relative_error = Fraction(10) ** (1 - digits)
    return Fraction(value * (1 - relative_error)), Fraction(value * (1 + relative_error))


def compare_with_printed(number: mpf, printed: str, digits: int, truncated: bool = False) -> Comparisons:
    """Yield the comparisons that `number` rounds to `printed`, or truncates to it if `truncated`."""
    unit = Fraction(1, 10 ** len(printed.partition(".")[2]))
    lower = Fraction(printed) - (0 if truncated else unit / 2)
    yield Comparison(enclose_result(number, digits), ">", lower, {"printed": printed})
    yield Comparison(enclose_result(number, digits), "<", lower + unit, {"printed": printed})


def compare_endpoints_with_printed(
    printed: tuple[str, str],
    digits: int,
    truncated: bool = False,
    method: str = "hpd",
    center: int | None = None,
) -> Comparisons:
    (endpoints,) = verify.posterior(
        POSTERIOR, digits=digits + 10, alpha=ALPHA, method=method, center=center
    ).intervals
    for endpoint, printed_endpoint in zip(endpoints, printed, strict=True):
        yield from compare_with_printed(endpoint, printed_endpoint, digits + 10, truncated)


def poisson_pmf(count: int | mpf, rate: mpf) -> mpf:
    return mpmath.exp(-rate) * rate**count / mpmath.factorial(count)


# Decision theory. f is the posterior density at a point, and d is 1 if a set holds the point and 0 if not.

section.claim(
    "lecture-least-risk",
    "At each point, the level set makes the risk's integrand (K - f) d as small as any set can",
    "(K - f)*(1 if f >= K else 0) <= (K - f)*d",
    given="0 <= d <= 1",
    note="The posterior risk of a set with indicator d is 1 plus the integral of (K - f) d.",
)

section.claim(
    "lecture-shortest",
    "A set of least risk, with mass m and volume v, is no larger than a set with at least its mass",
    "v <= V",
    given=["K > 0", "1 - m + K*v <= 1 - M + K*V", "M >= m"],
)


@register_claim("risk", "The risk of the level set is 1 plus the integral of K - f over it")
def check_risk(_: None, digits: int) -> Comparisons:
    result = verify.posterior(POSTERIOR, level="0.05", digits=digits + 5)
    level = mpmath.mpf("0.05")
    lower, upper = result.intervals[0]
    mass = integrate_range(lambda v: v**3.5 * (-v).exp() / arb(4.5).gamma(), arb(lower), arb(upper), digits)
    yield Comparison(result.risk, "==", 1 + level * (upper - lower) - mass)


@register_claim("invariance", "Equal-tail intervals follow a monotone map of the parameter")
def check_invariance(_: None, digits: int) -> Comparisons:
    for original, mapping, transformed in (
        ("exponential", mpmath.sqrt, "weibull(2)"),
        ("exponential", lambda v: -mpmath.log(v), "gumbel"),
        ("uniform", lambda v: mpmath.log(v / (1 - v)), "logistic"),
        ("student_t(1)", lambda v: mpmath.atan(v) / mpmath.pi + 0.5, "uniform"),
    ):
        first, second = (
            verify.posterior(distribution, alpha=ALPHA, method="equal-tail", digits=digits + 5).intervals[0]
            for distribution in (original, transformed)
        )
        for mapped, endpoint in zip(sorted(map(mapping, first)), second, strict=True):
            yield Comparison(mapped, "==", endpoint, {"from": original, "to": transformed})


# The emergency room


@register_claim("jeffreys", "The Poisson information is 1 / lambda, so the Jeffreys prior is its square root")
def check_jeffreys_prior(_: None, digits: int) -> Comparisons:
    def compute_information_term(count: int, rate: mpf) -> mpf:
        return mpmath.diff(lambda v: poisson_pmf(count, v), rate) ** 2 / poisson_pmf(count, rate)

    for rate in map(mpmath.mpf, ("0.3", "4")):
        yield Comparison(
            mpmath.fsum(compute_information_term(count, rate) for count in range(30 + digits)),
            "==",
            1 / rate,
            {"lambda": rate},
        )


@register_claim("posterior", "With that prior, 4 patients give the posterior Gamma(4.5, 1)")
def check_posterior(_: None, digits: int) -> Comparisons:
    def integrate_posterior(start: int | mpf, stop: mpf | arb) -> mpf:
        return integrate_range(lambda v: v ** (COUNT - 0.5) * (-v).exp(), arb(start), arb(stop), digits)

    total = integrate_posterior(0, INFINITY)
    for alpha in (Fraction(1, 10), Fraction(1, 2)):
        result = verify.posterior(POSTERIOR, alpha=alpha, method="equal-tail", digits=digits + 5)
        for endpoint, probability in zip(result.intervals[0], (alpha / 2, 1 - alpha / 2), strict=True):
            yield Comparison(
                integrate_posterior(0, endpoint) / total, "==", probability, {"share": probability}
            )


@register_claim("equal-tail", "The equal-tail interval is [1.66, 8.46]")
def check_equal_tail(_: None, digits: int) -> Comparisons:
    yield from compare_endpoints_with_printed(("1.66", "8.46"), digits, method="equal-tail")


@register_claim("centred", "The interval centred at 4 is [0.63, 7.37], so its half-width is 3.37")
def check_centred(_: None, digits: int) -> Comparisons:
    yield from compare_endpoints_with_printed(("0.63", "7.37"), digits, method="centered", center=COUNT)


@register_claim("hpd", "The HPD interval is [1.21563, 7.65678], which is [1.21, 7.65] when cut off")
def check_hpd(_: None, digits: int) -> Comparisons:
    yield from compare_endpoints_with_printed(("1.21563", "7.65678"), digits)
    yield from compare_endpoints_with_printed(("1.21", "7.65"), digits, truncated=True)


@register_claim(
    "hpd-printed",
    "The HPD interval as printed, [1.21, 7.65], is right to two places",
    statement="printed - 0.005 < end < printed + 0.005",
    corrected_by=check_hpd,
    note="The ends were cut off. Rounded, they are [1.22, 7.66].",
)
def check_printed_hpd(_: None, digits: int) -> Comparisons:
    yield from compare_endpoints_with_printed(("1.21", "7.65"), digits)


@register_claim("volume", "The HPD interval has volume 6.44, less than the equal-tail and centred intervals")
def check_volume(_: None, digits: int) -> Comparisons:
    digits += 10
    hpd_volume = verify.posterior(POSTERIOR, alpha=ALPHA, digits=digits).volume
    yield from compare_with_printed(hpd_volume, "6.44", digits)
    for method, center in (("equal-tail", None), ("centered", COUNT)):
        other = verify.posterior(POSTERIOR, alpha=ALPHA, method=method, center=center, digits=digits).volume
        yield Comparison(
            enclose_result(hpd_volume, digits), "<", enclose_result(other, digits), {"method": method}
        )


@register_claim("level", "The 90% HPD interval has level K = 0.050492, which is 0.05 to two places")
def check_level(_: None, digits: int) -> Comparisons:
    result = verify.posterior(POSTERIOR, alpha=ALPHA, digits=digits + 10)
    for printed in ("0.050492", "0.05"):
        yield from compare_with_printed(result.level, printed, digits + 10)


@register_claim(
    "level-printed",
    "As printed, the rule with K = 0.05 gives the 90% interval",
    statement="mass == 0.9",
    corrected_by=check_level,
    note="K = 0.05 is a rounded figure. Used exactly, it gives [1.21044, 7.67479], with mass 0.90117.",
)
def check_printed_level(_: None, digits: int) -> Comparisons:
    result = verify.posterior(POSTERIOR, level="0.05", digits=digits + 10)
    yield Comparison(enclose_result(result.mass, digits + 10), "==", Fraction(9, 10), {"K": "0.05"})
