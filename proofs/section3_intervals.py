"""Section 3: credible intervals from a spending function, and from quantiles of the pivot."""

from collections.abc import Iterator

import mpmath
import sympy
from verify.proofs.notation import (
    ALPHA,
    AT_MOST_Y0,
    MODEL,
    NOTATION,
    PAST_Y0,
    Delta0,
    a1,
    a2,
    alpha,
    beta,
    c,
    gamma1,
    gamma2,
    l,
    p,
    pivot_at,
    s,
    survival,
    t,
    u,
    y,
    y0,
)

import verify
from verify import formulas as f
from verify.claims import AllOf, Comparison, G, Ginv, Section, chain, equal, evaluate, iff, step
lazy from verify.claims import Family

section = Section("Bayesian credible intervals", "3")

TWO_TAILS = (*MODEL, chain(0, "<", s, "<", alpha))
BY_EQUATION_7 = NOTATION | {s: f.equal_tails}

# (A) The spending function approach

level_beta = a1 + a2 * Ginv(1 - beta + beta * p)
section.claim(
    "lemma-2-proof",
    "Proof of Lemma 2: the least y at which (3) has fallen to beta",
    AllOf(equal(survival(level_beta), beta), iff(survival(y) <= beta, y >= level_beta)),
    given=[*MODEL[1:], chain(0, "<", beta, "<", 1)],
    where=NOTATION,
    note="Where G is flat, other y have survival beta too, so the printed equivalence picks the least.",
)

lemma_2_upper = section.claim(
    "lemma-2-upper",
    "Lemma 2: the posterior mass above u is s",
    equal(survival(u), s),
    given=[*MODEL, chain(0, "<", s, "<=", alpha)],
    where=NOTATION,
    steps=[step(equal(G(pivot_at(u)), f.upper_level), "G undoes its quantile function")],
)

lemma_2_lower = section.claim(
    "lemma-2-lower",
    "Lemma 2: the posterior mass below l is alpha - s",
    equal(1 - survival(l), alpha - s),
    given=[*MODEL, chain(0, "<=", s, "<", alpha)],
    where=NOTATION,
    steps=[step(equal(G(pivot_at(l)), f.lower_level), "G undoes its quantile function")],
)

section.claim(
    "lemma-2-credibility",
    "Lemma 2: [l, u] has credibility 1 - alpha",
    equal(survival(l) - survival(u), 1 - alpha),
    given=TWO_TAILS,
    where=NOTATION,
    cites=[lemma_2_lower, lemma_2_upper],
)

section.claim(
    "lemma-2-order",
    "Lemma 2: an interval with two tails lies inside tau > 0",
    chain(0, "<", l, "<", u),
    given=TWO_TAILS,
    where=NOTATION,
)

section.claim(
    "lemma-2-stable",
    "Lemma 2 as it is computed: the pivot's masses on either side of each end",
    AllOf(
        equal(f.below_lower, f.lower_level, 1 - f.above_lower),
        equal(f.below_upper, f.upper_level, 1 - f.above_upper),
    ),
    given=TWO_TAILS,
    where=NOTATION,
)

section.claim(
    "posterior-equal-tails",
    "Definition 1: posterior-equal-tails leaves the same mass on each side",
    equal(1 - survival(l), survival(u)),
    given=MODEL,
    where=NOTATION | {s: f.spending_functions["posterior-equal-tails"]},
)

section.claim(
    "upper-limit",
    "Definition 1: with upper-limit, [0, u] has credibility 1 - alpha",
    equal(1 - survival(u), 1 - alpha),
    given=MODEL,
    where=NOTATION | {s: f.spending_functions["upper-limit"]},
)

section.claim(
    "y0",
    "y0 is the t at which p reaches alpha / (1 + alpha)",
    equal(G(-y0), c, alpha / (1 + alpha)),
    given=ALPHA,
    where=NOTATION,
)

section.claim(
    "equation-4-threshold",
    "(4) spends all of alpha exactly when t <= y0",
    iff(equal(f.equal_tails, alpha), AT_MOST_Y0),
    given=MODEL,
    where=NOTATION,
    steps=[step(iff(AT_MOST_Y0, p >= c), "y0 is a quantile")],
)

section.claim(
    "equation-4-symmetric",
    "For a symmetric pivot, y0 is also the quantile at 1 / (1 + alpha)",
    equal(G(y0), 1 / (1 + alpha)),
    given=[ALPHA, equal(G(y0), 1 - G(-y0))],
    where=NOTATION,
)

# (B) The approach by quantiles of the pivot

BY_QUANTILES = NOTATION | {l: f.lower_by_quantiles, u: f.upper_by_quantiles}
mass_between = section.claim(
    "equation-5-mass",
    "(5): the posterior mass between the ends, in terms of gamma1 and gamma2",
    equal(survival(l) - survival(u), (G(gamma2) - G(-gamma1)) / (1 - p)),
    given=MODEL[1:],
    where=BY_QUANTILES,
)

section.claim(
    "equation-5",
    "(5) has credibility 1 - alpha when the quantiles enclose Delta0",
    equal(survival(l) - survival(u), 1 - alpha),
    given=[*MODEL, equal(G(gamma2) - G(-gamma1), Delta0), l > 0],
    where=BY_QUANTILES,
    cites=mass_between,
    families=(),  # no sampled point meets an equation between two free quantiles
)

section.claim(
    "equation-5-feasible",
    "(5): l >= 0 exactly when -gamma1 >= -t",
    iff(l >= 0, -gamma1 >= -t),
    given=a2 > 0,
    where=BY_QUANTILES,
)

EQUATION_6 = NOTATION | {l: f.equal_tails_lower, u: f.equal_tails_upper}
section.claim(
    "equation-6-tails",
    "(6) leaves equal tails under G",
    equal(G(pivot_at(l)), (1 - Delta0) / 2, 1 - G(pivot_at(u))),
    given=MODEL,
    where=EQUATION_6,
)

section.claim(
    "equation-6",
    "(6) has credibility 1 - alpha where t > y0",
    equal(survival(l) - survival(u), 1 - alpha),
    given=[*MODEL, PAST_Y0],
    where=EQUATION_6,
)

section.claim(
    "equation-6-by-lemma-2",
    "Lemma 2 with (7) gives (6) where t > y0",
    AllOf(equal(l, f.equal_tails_lower), equal(u, f.equal_tails_upper)),
    given=[*MODEL, PAST_Y0],
    where=BY_EQUATION_7,
)

DEFINITION_2 = NOTATION | {l: f.definition2_lower, u: f.definition2_upper}
section.claim(
    "equation-7-range",
    "(7) is a spending function",
    chain(0, "<", f.spending_functions["equal-tails"], "<=", alpha),
    given=MODEL,
    where=NOTATION,
)

section.claim(
    "equation-7-upper",
    "(7) is what Definition 2, corrected, spends above u",
    equal(survival(u), f.spending_functions["equal-tails"], f.equal_tails),
    given=MODEL,
    where=DEFINITION_2,
)

section.claim(
    "equation-7-lower",
    "alpha less (7) is what Definition 2, corrected, spends below l",
    equal(survival(sympy.S.Zero), survival(l) + alpha - f.equal_tails),
    given=MODEL,
    where=DEFINITION_2,
)

section.claim(
    "starts-at-zero",
    "The equal-tails interval is [0, u] exactly when t <= y0",
    iff(equal(l, 0), AT_MOST_Y0),
    given=MODEL,
    where=DEFINITION_2,
)


@section.computed("interval-is-definition-2", "verify.interval, from Arb, agrees with Definition 2 in mpmath")
def check_computed_interval(family: Family, digits: int) -> Iterator[Comparison]:
    digits = digits if family.pivot.certified else min(digits, 15)
    for level in ("1/100", "3/5"):  # p on each side of c
        data = {"a1": mpmath.nstr(-2 * evaluate(f"Ginv({level})", family), 12), "a2": 2, "alpha": "0.05"}
        for computed, formula in zip(verify.interval(family, digits=digits + 2, **data), (l, u), strict=True):
            yield Comparison(computed, "==", evaluate(formula, family, DEFINITION_2, **data), data, digits)
