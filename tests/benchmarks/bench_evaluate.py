"""Certified cdf and ppf at 50 digits, against mpmath's uncertified functions and its findroot."""

import random
from collections.abc import Iterator
from statistics import geometric_mean
from time import process_time

import mpmath
from mpmath import mpf
from scipy import stats

import verify

DIGITS = 50
CASE_COUNT = 100


def compute_student_cdf(df, x):
    tail = mpmath.betainc(df / 2, 0.5, 0, df / (df + x * x), regularized=True) / 2
    return tail if x < 0 else 1 - tail


CASES = {
    "normal": (stats.norm(), mpmath.ncdf),
    "gamma(4.5)": (stats.gamma(4.5), lambda x: mpmath.gammainc(4.5, 0, x, regularized=True)),
    "chi_squared(101)": (stats.chi2(101), lambda x: mpmath.gammainc(50.5, 0, x / 2, regularized=True)),
    "beta(2.5, 7.25)": (stats.beta(2.5, 7.25), lambda x: mpmath.betainc(2.5, 7.25, 0, x, regularized=True)),
    "student_t(7.5)": (stats.t(7.5), lambda x: compute_student_cdf(mpf(7.5), x)),
    "f(3, 13)": (
        stats.f(3, 13),
        lambda x: mpmath.betainc(1.5, 6.5, 0, 3 * x / (3 * x + 13), regularized=True),
    ),
}


def measure_pair(method, peer, arguments):
    """Return the CPU time per call of each, after checking that they agree. mpmath has five guard digits."""
    method(arguments[0], digits=DIGITS)  # compiles the formulas
    start = process_time()
    actual = [method(argument, digits=DIGITS) for argument in arguments]
    our_time = process_time() - start
    with mpmath.workdps(DIGITS + 5):
        peer(arguments[0])  # fills mpmath's caches
        start = process_time()
        expected = [peer(argument) for argument in arguments]
        peer_time = process_time() - start
        assert all(abs(a / b - 1) < mpf(10) ** -DIGITS for a, b in zip(actual, expected, strict=True))
    return our_time / len(arguments), peer_time / len(arguments)


def measure_distribution(text, reference, cdf):
    distribution = verify.distribution(text)
    probabilities = [f"{random.uniform(0.001, 0.999):.9f}" for _ in range(CASE_COUNT)]
    starts = {probability: reference.ppf(float(probability)) for probability in probabilities}
    points = [f"{point:.9g}" for point in starts.values()]

    def solve_with_findroot(probability):
        """Start the secant method at SciPy's quantile, which is not timed."""
        target = mpf(probability)
        return mpmath.findroot(lambda x: cdf(x) - target, (starts[probability], starts[probability] * 1.0001))

    return (
        measure_pair(distribution.ppf, solve_with_findroot, probabilities),
        measure_pair(distribution.cdf, lambda point: cdf(mpf(point)), points * 5),
    )


def run_benchmarks() -> Iterator[tuple[str, str, float, float, float]]:
    quantile_times, cdf_times = zip(
        *(measure_distribution(text, *case) for text, case in CASES.items()), strict=True
    )
    for name, peer, times, target in (
        ("ppf", "mpmath findroot", quantile_times, 10),
        ("cdf", "mpmath, uncertified", cdf_times, 1),
    ):
        our_time, peer_time = map(geometric_mean, zip(*times, strict=True))
        yield (
            f"certified {name}, 50 digits, mean of {len(CASES)} laws",
            peer,
            our_time,
            peer_time,
            target,
        )
