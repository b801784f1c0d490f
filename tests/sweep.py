"""A seeded sweep for wrong digits: python tests/sweep.py [CASES] [JOBS]

Each interval is checked by its definition. One unit in the last place either side of an end, the
posterior tail must lie either side of what the spending function asks for. The tails are written here
in mpmath, by continued fractions and quadrature, and share nothing with the product.
"""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal

import mpmath
from mpmath import exp, expm1, log, loggamma, mpf, sqrt

import verify


def evaluate_continued_fraction(first, terms):
    """1 / (first + a1 / (b1 + a2 / (b2 + ...))), from the pairs (a, b)."""
    value = first
    c = first
    d = mpf(0)
    for a, b in terms:
        c, d = b + a / c, 1 / (b + a * d)
        value *= c * d
        if abs(c * d - 1) < 64 * mpmath.eps:
            return 1 / value
    raise AssertionError("the continued fraction did not converge")


def compute_gamma_tails(a, x):
    if x > 10**9 and x > mpf(2) ** mpmath.mp.prec:
        return mpf(1), mpf(0)
    weight = exp(a * log(x) - x - loggamma(a))
    steps = range(1, 10**6)
    if x > a + 1:
        upper = weight * evaluate_continued_fraction(
            x + 1 - a, ((n * (a - n), x + 2 * n + 1 - a) for n in steps)
        )
        return 1 - upper, upper
    lower = weight * evaluate_continued_fraction(
        a, ((-(a + n // 2) * x if n % 2 else n // 2 * x, a + n) for n in steps)
    )
    return lower, 1 - lower


def compute_beta_tails(a, b, odds):
    def compute_lower_tail(a, b, x, y):
        def compute_term(n):
            m = n // 2
            return (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) * x / ((a + n - 1) * (a + n)), 1

        weight = exp(a * log(x) + b * log(y) + loggamma(a + b) - loggamma(a) - loggamma(b)) / a
        return weight * evaluate_continued_fraction(mpf(1), map(compute_term, range(1, 10**6)))

    x, y = odds / (1 + odds), 1 / (1 + odds)
    if odds * (b + 1) < a + 1:
        tail = compute_lower_tail(a, b, x, y)
        return tail, 1 - tail
    tail = compute_lower_tail(b, a, y, x)
    return 1 - tail, tail


def build_symmetric_tails(tail):
    def compute_tails(z):
        small = tail(abs(z)) if z else mpf(0.5)
        return (small, 1 - small) if z < 0 else (1 - small, small)

    return compute_tails


def compute_exponential_tails(y):
    """P(E <= y) and P(E > y) for an exponential E."""
    return (mpf(1), mpf(0)) if y > mpf(2) ** mpmath.mp.prec else (-expm1(-y), exp(-y))


def compute_wald_tails(x, mean, shape):
    if not mpf(2) ** -mpmath.mp.prec < x < mpf(2) ** mpmath.mp.prec:
        return (mpf(0), mpf(1)) if x < 1 else (mpf(1), mpf(0))
    with mpmath.extraprec(3 * abs(mpmath.mag(x))):
        score = sqrt(shape / x) * (x / mean - 1)
        reflected_term = mpmath.ncdf(-sqrt(shape / x) * (x / mean + 1))
        reflected_term *= exp(2 * shape / mean)
        return mpmath.ncdf(score) + reflected_term, mpmath.ncdf(-score) - reflected_term


def compute_quantile_tails(z, n, eta):
    def compute_mean_of_phi(x, delta):
        df = n - 1

        def log_integrand(s):
            return log(mpmath.ncdf(x * s - delta)) + (df - 1) * log(s) - df * s * s / 2

        width = 1 / sqrt(df + x * x)
        knots = {abs(delta / x) + k * width for k in (-12, -4, 0, 4, 12)} | {k * width for k in (1, 4, 16)}
        knots = sorted(c for c in knots | {1 + k / sqrt(df) for k in (-8, -3, 0, 3, 8)} if 0 < c < 1e4)
        log_maximum = max(map(log_integrand, knots))
        area = (
            mpmath.quad(lambda s: exp(log_integrand(s) - log_maximum) / width, [0, *knots, knots[-1] + 30])
            * width
        )
        return 2 * area * exp(log_maximum + df / 2 * log(df / 2) - loggamma(df / 2))

    return compute_mean_of_phi(z * sqrt(n), eta * sqrt(n)), compute_mean_of_phi(-z * sqrt(n), -eta * sqrt(n))


TAILS = {  # G(z) and 1 - G(z)
    "location(normal)": build_symmetric_tails(lambda z: mpmath.erfc(z / sqrt(2)) / 2),
    "location(laplace)": build_symmetric_tails(lambda z: exp(-z) / 2),
    "location(logistic)": build_symmetric_tails(lambda z: 1 / (1 + exp(z))),
    "location(cauchy)": build_symmetric_tails(lambda z: mpmath.atan(1 / z) / mpmath.pi),
    "location(gumbel)": lambda z: compute_exponential_tails(exp(z)),
    "location(exponential)": lambda z: compute_exponential_tails(max(-z, 0))[::-1],
    "location(gamma({}))": lambda z, k: compute_gamma_tails(k, -z)[::-1] if z < 0 else (mpf(1), mpf(0)),
    "scale(exponential)": lambda z: compute_exponential_tails(exp(-z))[::-1],
    "scale(weibull({}))": lambda z, k: compute_exponential_tails(exp(-k * z))[::-1],
    "scale(gamma({}))": lambda z, k: compute_gamma_tails(k, exp(-z))[::-1],
    "scale(f({}, {}))": lambda z, m, n: compute_beta_tails(m / 2, n / 2, m / n * exp(-z))[::-1],
    "scale(inverse_gaussian({}, {}))": lambda z, mean, shape: compute_wald_tails(exp(-z), mean, shape)[::-1],
    "student({})": lambda z, df: build_symmetric_tails(
        lambda z: compute_beta_tails(df / 2, mpf(0.5), df / z**2)[0] / 2
    )(z),
}
QUANTILE = "normal_quantile({}, {})"
SPENDINGS = ["equal-tails"] * 4 + ["band-lower", "band-upper", "posterior-equal-tails", "upper-limit"]


def compute_spending(spending, alpha, p, q):
    """Return the posterior masses above and below the interval."""
    c = alpha / (1 + alpha)
    if spending == "posterior-equal-tails":
        return alpha / 2, alpha / 2
    if spending == "upper-limit" or p >= c:
        return alpha, 0
    above = {"equal-tails": (alpha + (1 - alpha) * p) / 2, "band-lower": (1 - alpha) * p + alpha * c}
    below = {"equal-tails": (alpha - (1 + alpha) * p) / 2, "band-lower": c - p, "band-upper": alpha * (c - p)}
    return above.get(spending, c) / q, below[spending] / q


def draw_case(seed):
    rng = random.Random(seed)

    def draw_log_uniform(low, high):
        return f"{10 ** rng.uniform(low, high):.6g}"

    template = QUANTILE if seed % 1000 == 999 else rng.choice(list(TAILS))  # its quadrature is slow
    values = [
        draw_log_uniform(-3, 6) if rng.random() < 0.4 else draw_log_uniform(-0.5, 2)
        for _ in range(template.count("{}"))
    ]
    alpha = draw_log_uniform(-300, -3) if rng.random() < 0.3 else draw_log_uniform(-3, -0.005)
    t = rng.choice([-1, 1]) * float(
        draw_log_uniform(-3, 8) if rng.random() < 0.4 else draw_log_uniform(-1, 1.3)
    )
    if template == QUANTILE:
        values = [str(rng.randint(2, 60)), f"{rng.uniform(-3, 3):.3f}"]
        alpha = draw_log_uniform(-12, -0.1)
    if template in ("location(exponential)", "location(gamma({}))"):
        t = abs(t)  # the model cannot give a negative observation
    a2 = draw_log_uniform(-3, 3) if rng.random() < 0.3 else "1"
    digits = 15 if template == QUANTILE else rng.choice([5, 15, 15, 30, 50])
    return template, values, f"{t * float(a2):.9g}", a2, alpha, rng.choice(SPENDINGS), digits


def are_endpoints_correct(template, values, a1, a2, alpha, spending, texts, digits):
    values = list(map(mpf, values))
    a1 = mpf(a1)
    a2 = mpf(a2)
    alpha = mpf(alpha)
    tail_function = compute_quantile_tails if template == QUANTILE else TAILS[template]
    p, q = tail_function(-a1 / a2, *values)
    above, below = compute_spending(spending, alpha, p, q)

    def compute_adjacent_tails(text):
        step = mpf(10) ** (Decimal(text).adjusted() - digits + 1)
        return [tail_function((mpf(text) + side * step - a1) / a2, *values) for side in (-1, 1)]

    before, after = compute_adjacent_tails(texts[1])
    if not after[1] < above * q < before[1]:
        return False
    if not below or texts[0] == "0":
        return not below and texts[0] == "0"
    before, after = (cdf - p if p < 0.5 else q - sf for cdf, sf in compute_adjacent_tails(texts[0]))
    return before < below * q < after


def run_case(seed):
    """Return the outcome of the case for `seed`, and the CPU time of `verify.interval`."""
    template, values, a1, a2, alpha, spending, digits = draw_case(seed)
    arguments = {"family": template.format(*values), "alpha": float(alpha), "spending": spending}
    start = time.process_time()
    try:
        result = verify.interval(a1=a1, a2=a2, digits=digits, **arguments)
        seconds = time.process_time() - start
        doubles = verify.interval(a1=float(a1), a2=float(a2), **arguments)
        array = verify.interval(a1=[float(a1)] * 2, a2=float(a2), **arguments)
        reference = verify.interval(a1=a1, a2=a2, digits=2 * digits + 10, **arguments)
    except (verify.InputError, verify.UndecidedError) as error:
        return "refused at the limit on exponents" if "1e-10000" in str(error) else "FAULT: refused", 0
    for double, endpoint in zip(
        [*doubles, array.lower[0], array.upper[0]], [*reference, *reference], strict=True
    ):
        if double != float(endpoint) and not abs(double - endpoint) <= 1e-12 * reference.upper + 1e-323:
            return "FAULT: doubles", seconds
    # Far from the bound, an end is a small difference of large numbers, and the check needs the digits too.
    smallest = min(endpoint for endpoint in result if endpoint) if result.upper else 1
    lost_digits = 2 * max(0, int(mpmath.log10((abs(mpf(a1)) + mpf(a2)) / smallest)))
    for extra_digits in (0,) if template == QUANTILE else (0, 400):
        with mpmath.workdps(digits + 25 + lost_digits + extra_digits):
            if are_endpoints_correct(template, values, a1, a2, alpha, spending, result.texts(), digits):
                return "right", seconds
    return "FAULT: wrong digit", seconds


def main(case_count=100_000, jobs=2):
    outcome_counts = Counter()
    max_seconds = 0
    with ProcessPoolExecutor(jobs) as pool:
        for seed, (outcome, seconds) in enumerate(pool.map(run_case, range(case_count), chunksize=50)):
            outcome_counts[outcome] += 1
            max_seconds = max(max_seconds, seconds)
            if outcome.startswith("FAULT") or seconds > 5:
                print(outcome, f"in {seconds:.1f} s: seed {seed},", draw_case(seed), flush=True)
    print(
        *(f"{count:,} {outcome}" for outcome, count in outcome_counts.items()),
        f"slowest {max_seconds:.1f} s",
        sep="\n",
    )
    return any(outcome.startswith("FAULT") for outcome in outcome_counts)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
