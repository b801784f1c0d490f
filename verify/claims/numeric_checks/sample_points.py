"""The sample points for a family: in both tails of the pivot, and on both sides of y0."""

import random
from collections.abc import Callable, Iterator
from functools import lru_cache

import mpmath
import sympy
from sympy import Rational

from verify import formulas as f
from verify.claims.numeric_checks.sampling import SamplePoint
from verify.mathematics.arithmetic.multiprecision import mpmath_precision
lazy from verify.models.families import Family

# alpha, a2, and p = G(-t) given the threshold c. Dyadic numbers are exact balls, so s <= alpha is decidable.
_DESIGN: tuple[tuple[Rational, Rational, Callable[[Rational], Rational]], ...] = (
    (Rational(1, 8), Rational(1), lambda c: Rational(1, 10**12)),
    (Rational(1, 2), Rational(3, 2), lambda c: c / 3),
    (Rational(1, 16), Rational(1, 4), lambda c: c * Rational(9999, 10000)),
    (Rational(1, 16), Rational(1, 4), lambda c: c * Rational(10001, 10000)),
    (Rational(1, 1024), Rational(5), lambda c: Rational(2, 5)),
    (Rational(1, 8), Rational(1), lambda c: 1 - Rational(1, 10**6)),
)
_OTHER_VALUES = tuple(map(Rational, ("3/8", "5/4", "1/16", "7/8", "3", "-1/4", "-3/2", "0", "1/1024")))
_MAX_ATTEMPTS = 12


@lru_cache(maxsize=32)
def _build_design_rows(family: Family) -> list[SamplePoint]:
    rows = []
    for alpha, a2, compute_probability in _DESIGN:
        p = compute_probability(alpha / (1 + alpha))
        with mpmath_precision(25):
            t = -Rational(mpmath.nstr(family.pivot.mpmath_functions.ppf(mpmath.mpf(p.p) / p.q), 15))
        rows.append({f.alpha: alpha, f.a1: t * a2, f.a2: a2, f.t: t, f.p: p})
    return rows


def generate_sample_points(
    family: Family, names: list[sympy.Symbol], satisfies_hypotheses: Callable[[SamplePoint], bool]
) -> Iterator[SamplePoint]:
    """Yield each design row, completed by the first values of `names` that satisfy the hypotheses."""
    seen = set()
    for index, row in enumerate(_build_design_rows(family)):
        alpha = row[f.alpha]
        p = row[f.p]
        generator = random.Random(index)
        in_band = Rational(int(2**30 * (alpha / 2 + p / (2 - 2 * p))), 2**30)
        spendings = [alpha * Rational(3, 4), in_band, alpha, alpha / 4]
        for attempt in range(_MAX_ATTEMPTS if set(names) - row.keys() else 1):
            sample = (
                {name: generator.choice(_OTHER_VALUES) for name in names}
                | {f.s: spendings[attempt % 4]}
                | row
            )
            values = tuple(sample[name] for name in names)
            if values not in seen and satisfies_hypotheses(sample):
                seen.add(values)
                yield sample
                break
