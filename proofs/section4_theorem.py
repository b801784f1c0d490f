"""Theorem 1 and Corollary 1, from the law of Z and facts of probability alone.

Here tau is constant and the data are random: a1 = tau - a2 Z, where a2 and the spending s may be any
random quantities, dependent on Z or not.
"""

import sympy
from verify.proofs.notation import (
    ALPHA,
    AT_MOST_Y0,
    MODEL,
    NOTATION,
    PAST_Y0,
    a1,
    a2,
    alpha,
    c,
    l,
    p,
    s,
    tau,
    u,
    y0,
    z,
)

from verify import formulas as f
from verify.claims import (
    UNIFORM,
    AllOf,
    AnyOf,
    G,
    Ginv,
    Pr,
    Section,
    Z,
    chain,
    cite,
    equal,
    example,
    iff,
    implies,
    step,
)

section = Section("Frequentist coverage properties", "4")

A, B, C = sympy.symbols("A B C", real=True)
COVERS = AllOf(AnyOf(s >= alpha, l <= tau), AnyOf(s <= 0, tau <= u))  # l = 0 at s = alpha; no u at s = 0
SAMPLING = NOTATION | {a1: tau - a2 * Z, C: Pr(COVERS)}
RANDOM = (a2, s)

SETTING = (ALPHA, a2 > 0, tau >= 0)
SPENDS = chain(0, "<=", s, "<=", alpha)
ALL_UP_TO_Y0 = implies(AT_MOST_Y0, equal(s, alpha))
BAND_PAST_Y0 = implies(PAST_Y0, chain(f.band_lower, "<=", s, "<=", f.band_upper))
ADMISSIBLE = (ALL_UP_TO_Y0, BAND_PAST_Y0)
MASS = step(p < 1, "p <= G(Z) < 1, as tau >= 0")
EQUAL_TAILS = example(UNIFORM, alpha="1/10", tau=0, a2=1, s=f.equal_tails)

# The steps of the proof, for given data

section.claim(
    "theorem-1a-value",
    "Theorem 1(a): 1 - G(-y0) is 1 / (1 + alpha)",
    equal(1 - G(-y0), f.coverage_at_zero),
    given=ALPHA,
    where=NOTATION,
)

section.claim(
    "theorem-1a-exceeds-bound",
    "Theorem 1(a): 1 / (1 + alpha) exceeds the bound",
    chain(f.coverage_at_zero, ">", f.bound, ">", 0),
    given=ALPHA,
)

reference_mass = section.claim(
    "theorem-1b-reference",
    "Theorem 1(b): the reference interval [a1 + a2 Ginv(c), a1 + a2 Ginv(1 - c)] has the bound as its mass",
    equal(G(Ginv(1 / (1 + alpha))) - G(Ginv(c)), f.bound),
    given=ALPHA,
    where=NOTATION,
)

upper_end = section.claim(
    "theorem-1b-upper",
    "Theorem 1(b): u is at least the reference interval's upper end where t > y0",
    chain(u, ">=", a1 + a2 * Ginv(1 / (1 + alpha))),
    given=[*MODEL, PAST_Y0, chain(f.band_lower, "<=", s, "<=", f.band_upper)],
    where=NOTATION,
    steps=[step(chain(1, ">", f.upper_level, ">=", 1 / (1 + alpha)), "the upper bound in (8)")],
)

lower_end = section.claim(
    "theorem-1b-lower",
    "Theorem 1(b): l is at most the reference interval's lower end where t > y0",
    chain(l, "<=", a1 + a2 * Ginv(c)),
    given=[*MODEL, PAST_Y0, chain(f.band_lower, "<=", s, "<=", f.band_upper)],
    where=NOTATION,
    steps=[step(chain(0, "<", f.lower_level, "<=", c), "the lower bound in (8)")],
)

omitted_case = section.claim(
    "theorem-1b-omitted-case",
    "Theorem 1(b): the same bound on u holds where t <= y0, the case that the paper's proof omits",
    chain(u, ">=", a1 + a2 * Ginv(1 / (1 + alpha))),
    given=[*MODEL, AT_MOST_Y0, equal(s, alpha)],
    where=NOTATION,
    steps=[step(chain(1, ">", f.upper_level, ">=", 1 / (1 + alpha)), "p >= c")],
)

# Theorem 1(a)

theorem_1a = section.claim(
    "theorem-1a",
    "Theorem 1(a), corrected: at tau = 0 the coverage is at least 1 / (1 + alpha)",
    C >= f.coverage_at_zero,
    given=[ALPHA, a2 > 0, equal(tau, 0), SPENDS, ALL_UP_TO_Y0],
    where=SAMPLING,
    random=RANDOM,
    example=EQUAL_TAILS,
    steps=[
        MASS,
        step(C >= Pr(-y0 <= Z), "where t <= y0 the interval is [0, u]"),
        step(equal(Pr(-y0 <= Z), 1 - G(-y0)), "Z has the cdf G"),
    ],
)

section.claim(
    "theorem-1a-equality",
    "Theorem 1(a): equality holds if s < alpha where t > y0, as (8) ensures",
    equal(C, f.coverage_at_zero),
    given=[ALPHA, a2 > 0, equal(tau, 0), SPENDS, iff(AT_MOST_Y0, equal(s, alpha))],
    where=SAMPLING,
    random=RANDOM,
    example=EQUAL_TAILS,
    steps=[
        MASS,
        step(equal(C, Pr(-y0 <= Z)), "the interval holds 0 exactly when t <= y0"),
        step(equal(Pr(-y0 <= Z), 1 - G(-y0)), "Z has the cdf G"),
    ],
)

section.claim(
    "theorem-1a-printed",
    "Theorem 1(a) as printed: at tau = 0 the coverage equals 1 / (1 + alpha)",
    equal(C, f.coverage_at_zero),
    given=[ALPHA, a2 > 0, equal(tau, 0), SPENDS, ALL_UP_TO_Y0],
    where=SAMPLING,
    random=RANDOM,
    example=example(
        "location(normal)",
        [step(equal(C, Pr(chain(0, "<", G(Z), "<", 1)), 1), "every interval is [0, u]")],
        alpha="1/10",
        tau=0,
        a2=1,
        s=alpha,
    ),
    corrected_by=theorem_1a,
    note="Spending alpha everywhere meets the hypotheses, and covers tau = 0 with probability 1.",
)

# Theorem 1(b)

REFERENCE = chain(Ginv(c), "<=", Z, "<=", Ginv(1 / (1 + alpha)))  # the reference interval covers tau
theorem_1b = section.claim(
    "theorem-1b",
    "Theorem 1(b), corrected: the coverage is at least (1 - alpha) / (1 + alpha)",
    C >= f.bound,
    given=[*SETTING, *ADMISSIBLE],
    where=SAMPLING,
    random=RANDOM,
    example=EQUAL_TAILS,
    cites=[upper_end, lower_end, omitted_case, reference_mass],
    steps=[
        MASS,
        step(C >= Pr(REFERENCE), "the interval contains the reference interval"),
        step(equal(Pr(REFERENCE), G(Ginv(1 / (1 + alpha))) - G(Ginv(c))), "Z has the cdf G"),
    ],
)

section.claim(
    "corollary-1",
    "Corollary 1, corrected: equal-tails has coverage at least (1 - alpha) / (1 + alpha)",
    C >= f.bound,
    given=SETTING,
    where=SAMPLING | {s: f.equal_tails},
    random=[a2],
    example=example(UNIFORM, alpha="1/10", tau=1, a2=1),
    cites=cite(theorem_1b),
)

INSIDE = chain(B, "<", G(Z), "<", 1 - A)
section.claim(
    "guarantee",
    "Beyond Theorem 1: if the pivot's masses beyond u and l stay under A and B, C >= 1 - A - B",
    C >= 1 - A - B,
    given=[*SETTING, SPENDS, A >= 0, B >= 0, 1 - f.upper_level <= A, implies(s < alpha, f.lower_level <= B)],
    where=SAMPLING,
    random=RANDOM,
    example=example(UNIFORM, alpha="1/10", tau=0, a2=1, s=alpha, A="1/10", B=0),
    steps=[
        MASS,
        step(C >= Pr(INSIDE), "the interval covers tau whenever B < G(Z) < 1 - A"),
        step(Pr(INSIDE) >= 1 - A - B, "G(Z) is uniform"),
    ],
)

# The bound is attained. With band-lower, l <= tau exactly when Z >= Ginv(c). At this tau, u >= tau for
# every Z up to Ginv(1 - c); past it, u < tau if the pivot's survival function falls ever faster.

KINK = Ginv(1 - c) - Ginv(c)
SAME_EVENT = "it covers tau just when the reference interval does"
ATTAINED = step(equal(C, Pr(chain(c, "<=", G(Z), "<=", 1 - c)), f.bound), SAME_EVENT)
RISING_HAZARD = implies(Z > Ginv(1 - c), (1 - G(Z)) * (1 - c) < c * (1 - G(Z - KINK)))
attained = section.claim(
    "theorem-1b-attained",
    "band-lower attains the bound at tau = Ginv(1 - c) - Ginv(c), if the pivot's hazard rate rises",
    equal(C, f.bound),
    given=[ALPHA, RISING_HAZARD],
    where=SAMPLING | {s: f.spending_functions["band-lower"], a2: sympy.S.One, tau: KINK},
    example=example(UNIFORM, alpha="1/9"),
    steps=[MASS, step(equal(C, Pr(REFERENCE)), SAME_EVENT)],
    note="The second hypothesis is what a strictly rising hazard rate gives.",
)

normal_hazard = section.claim(
    "theorem-1b-normal-hazard",
    "The normal meets that condition, as its density is strictly log-concave",
    chain((1 - G(z)) * (1 - G(Ginv(c))), "<", (1 - G(Ginv(1 - c))) * (1 - G(z - KINK))),
    given=[ALPHA, z > Ginv(1 - c)],
    where=NOTATION,
    family="location(normal)",
)

normal_kink = section.claim(
    "theorem-1b-attained-at",
    "For the normal, that tau is 2 y0",
    equal(KINK, 2 * y0),
    given=ALPHA,
    where=NOTATION,
    family="location(normal)",
    steps=[step(equal(G(y0), 1 - c), "the normal is symmetric")],
)

section.claim(
    "theorem-1b-attained-normal",
    "For the normal, band-lower attains the bound at tau = 2 y0",
    equal(C, f.bound),
    given=ALPHA,
    where=SAMPLING | {s: f.spending_functions["band-lower"], a2: sympy.S.One, tau: KINK},
    family="location(normal)",
    example=example("location(normal)", alpha="1/10"),
    cites=[cite(normal_hazard, z=Z), attained, normal_kink],
    steps=[step(equal(tau, 2 * y0), "the normal is symmetric")],
)

section.claim(
    "theorem-1b-printed",
    "Theorem 1(b) as printed: the coverage exceeds (1 - alpha) / (1 + alpha)",
    C > f.bound,
    given=[*SETTING, *ADMISSIBLE],
    where=SAMPLING,
    random=RANDOM,
    example=example(UNIFORM, [ATTAINED], alpha="1/9", tau="4/5", a2=1, s=f.spending_functions["band-lower"]),
    corrected_by=theorem_1b,
    note="band-lower attains the bound: here both it and the coverage are 4/5.",
)
