"""Intervals for 0 <= tau <= tau_max. They extend Lemma 2; Theorem 1 on coverage does not apply to them."""

import sympy
from verify.proofs.notation import ALPHA, a2, alpha, l, p, pivot_at, q, r, s, t, u

from verify import formulas as f
from verify.claims import AllOf, G, Section, chain, equal, step, substituted

section = Section("Beyond the paper: two bounds", "Two bounds")

tau_max = f.tau_max
p_max = f.p_max
NOTATION = {
    t: f.statistic,
    p: G(-t),
    p_max: f.above_tau_max,
    q: f.bounded_mass,
    r: alpha - s,
    l: f.bounded_lower,
    u: f.bounded_upper,
}
MODEL = (ALPHA, chain(a2, ">", 0), chain(tau_max, ">", 0), chain(q, ">", 0))
TWO_TAILS = (*MODEL, chain(0, "<", s, "<", alpha))
EQUAL_TAILS = NOTATION | {s: f.bounded_equal_tails}


def survival(end: sympy.Expr) -> sympy.Expr:
    """The posterior probability that tau is at least `end`."""
    return substituted(f.bounded_survival, {f.y: end})


section.claim(
    "two-bounds-mass",
    "The pivot's mass between the bounds",
    equal(q, G(pivot_at(tau_max)) - G(pivot_at(sympy.S.Zero))),
    given=a2 > 0,
    where=NOTATION,
)

section.claim(
    "two-bounds-posterior",
    "The posterior has all its mass between the bounds",
    AllOf(equal(survival(sympy.S.Zero), 1), equal(survival(tau_max), 0)),
    given=MODEL[1:],
    where=NOTATION,
)

upper_end = section.claim(
    "two-bounds-upper",
    "With two bounds, the posterior mass above u is s",
    equal(survival(u), s),
    given=[*MODEL, chain(0, "<", s, "<=", alpha)],
    where=NOTATION,
    steps=[step(equal(G(pivot_at(u)), f.bounded_upper_level), "G undoes its quantile function")],
)

lower_end = section.claim(
    "two-bounds-lower",
    "With two bounds, the posterior mass below l is alpha - s",
    equal(1 - survival(l), alpha - s),
    given=[*MODEL, chain(0, "<=", s, "<", alpha)],
    where=NOTATION,
    steps=[step(equal(G(pivot_at(l)), f.bounded_lower_level), "G undoes its quantile function")],
)

section.claim(
    "two-bounds-credibility",
    "With two bounds, [l, u] has credibility 1 - alpha",
    equal(survival(l) - survival(u), 1 - alpha),
    given=TWO_TAILS,
    where=NOTATION,
    cites=[lower_end, upper_end],
)

section.claim(
    "two-bounds-order",
    "An interval with two tails lies strictly between the bounds",
    chain(0, "<", l, "<", u, "<", tau_max),
    given=TWO_TAILS,
    where=NOTATION,
)

section.claim(
    "two-bounds-equal-tails-range",
    "With two bounds, equal-tails is a spending function",
    chain(0, "<=", s, "<=", alpha),
    given=MODEL,
    where=EQUAL_TAILS,
)

section.claim(
    "two-bounds-balance",
    "The spending that leaves equal tails under G, before it is clipped to [0, alpha]",
    equal(f.bounded_lower_level, 1 - f.bounded_upper_level),
    given=[ALPHA, q > 0],
    where={q: f.bounded_mass, s: f.bounded_balance},
)

section.claim(
    "two-bounds-equal-tails",
    "Between the bounds, equal-tails has credibility 1 - alpha and leaves equal tails under G",
    AllOf(equal(survival(l) - survival(u), 1 - alpha), equal(G(pivot_at(l)), 1 - G(pivot_at(u)))),
    given=[*MODEL, chain(0, "<", f.bounded_balance, "<", alpha)],
    where=EQUAL_TAILS,
)

section.claim(
    "two-bounds-equal-tails-at-zero",
    "Where equal tails would reach below 0, equal-tails is [0, u], with credibility 1 - alpha",
    AllOf(equal(s, alpha), equal(survival(sympy.S.Zero) - survival(u), 1 - alpha)),
    given=[*MODEL, f.bounded_balance >= alpha],
    where=EQUAL_TAILS,
)

section.claim(
    "two-bounds-equal-tails-at-tau-max",
    "Where equal tails would pass the upper bound, equal-tails ends there, with credibility 1 - alpha",
    AllOf(equal(s, 0), equal(survival(l) - survival(tau_max), 1 - alpha)),
    given=[*MODEL, f.bounded_balance <= 0],
    where=EQUAL_TAILS,
)

section.claim(
    "two-bounds-reduce-to-one",
    "With no mass above the second bound, the levels and equal-tails are those of Lemma 2 and (7)",
    AllOf(
        equal(f.bounded_lower_level, f.lower_level),
        equal(f.bounded_upper_level, f.upper_level),
        equal(f.bounded_equal_tails, f.equal_tails),
    ),
    given=[ALPHA, chain(0, "<=", p, "<", 1)],
    where={p_max: sympy.S.Zero},
)

section.claim(
    "two-bounds-stable",
    "Two bounds as they are computed: the masses on either side of each end",
    AllOf(
        equal(f.below_lower, f.bounded_lower_level, 1 - f.bounded_above_lower),
        equal(f.below_upper, f.bounded_upper_level, 1 - f.bounded_above_upper),
    ),
    given=ALPHA,
    where={q: f.bounded_mass, r: alpha - s},
)

section.claim(
    "two-bounds-stable-spending",
    "equal-tails with two bounds as it is computed: the posterior masses above u and below l",
    equal(f.bounded_spent, f.bounded_equal_tails, alpha - f.bounded_rest),
    given=[ALPHA, p >= 0, p_max >= 0, q > 0],
    where={q: f.bounded_mass},
)
