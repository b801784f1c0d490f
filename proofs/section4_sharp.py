"""Beyond the paper: Corollary 1's strict inequality for every G, and a sharp bound for log-concave G.

Both are about equal-tails with a constant a2, which is the unit of tau. The pointwise lemmas are stated
for one value of Z, at which w = G(Z) and p = G(Z - tau).
"""

import sympy
from verify.proofs.notation import ALPHA, NOTATION, a1, a2, alpha, c, p, s, tau, y
from verify.proofs.section4_theorem import COVERS, SAMPLING, SPENDS, A, B, C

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
    implies,
    step,
)

section = Section("Frequentist coverage properties", "4")

w, x, z0, rho = sympy.symbols("w x z0 rho", real=True)
LOG_CONCAVE = "logconcave(G)"
SETTING = (ALPHA, tau >= 0)
UNIT_SCALE = {a2: sympy.S.One, z0: Ginv(1 - c)}
OUTCOME = NOTATION | UNIT_SCALE | {a1: tau - a2 * Z, w: G(Z)}
EQUAL_TAILS_OUTCOME = OUTCOME | {s: f.equal_tails}
EQUAL_TAILS_SAMPLING = SAMPLING | UNIT_SCALE | {s: f.equal_tails}
EXAMPLE = example(UNIFORM, alpha="1/10", tau=1)
INSIDE = chain(B, "<", G(Z), "<", 1 - A)
COVERS_INSIDE = step(C >= Pr(INSIDE), "the interval covers tau whenever B < G(Z) < 1 - A")
INSIDE_MASS = step(Pr(INSIDE) >= 1 - A - B, "G(Z) is uniform")

tail_mass = alpha / 2 + (1 - alpha) * p / 2  # of the pivot, beyond each end of a two-sided interval

# When equal-tails covers tau

levels = section.claim(
    "equal-tails-levels",
    "equal-tails leaves the pivot's mass alpha (1 - p) above u if p >= c, and else equal masses at both ends",
    AllOf(
        implies(p >= c, AllOf(equal(s, alpha), chain(1 - f.upper_level, "==", alpha * (1 - p), "<=", c))),
        implies(
            p < c, AllOf(s < alpha, equal(f.lower_level, tail_mass), equal(1 - f.upper_level, tail_mass))
        ),
        implies(p < c, AllOf(tail_mass < c, tail_mass < alpha * (1 - p))),
        chain(0, "<", s, "<=", alpha),
    ),
    given=[ALPHA, chain(0, "<=", p, "<", 1)],
    where={s: f.equal_tails, c: f.threshold},
)

between_levels = section.claim(
    "covers-between-levels",
    "The interval covers tau if w lies strictly between the levels of its ends",
    COVERS,
    given=[ALPHA, SPENDS, p < 1, implies(s < alpha, f.lower_level < w), w < f.upper_level],
    where=OUTCOME,
)

covers = section.claim(
    "equal-tails-covers",
    "equal-tails covers tau if w is above its lower level and below its upper level",
    COVERS,
    given=[ALPHA, p < 1, AnyOf(p >= c, tail_mass < w), AnyOf(w < 1 - c, w < 1 - alpha * (1 - p))],
    where=EQUAL_TAILS_OUTCOME,
    cites=[levels, between_levels],
)

above_threshold = section.claim(
    "equal-tails-above-threshold",
    "Where w >= c, the lower end of equal-tails is below tau",
    AnyOf(p >= c, tail_mass < w),
    given=[ALPHA, w >= c],
    where={c: f.threshold},
)

# Corollary 1 is strict

STRICT_LEVELS = {A: c, B: alpha / 2 + (1 - alpha) * G(Ginv(c) - tau) / 2}

strict_level = section.claim(
    "corollary-1-strict-level",
    "For tau > 0, the level B = alpha / 2 + (1 - alpha) G(Ginv(c) - tau) / 2 is below c",
    chain(0, "<", B, "<", c),
    given=[ALPHA, tau > 0],
    where=NOTATION | STRICT_LEVELS,
    steps=[step(G(Ginv(c) - tau) < c, "Ginv(c) is the least point at which G reaches c")],
)

strict_covers = section.claim(
    "corollary-1-strict-covers",
    "equal-tails covers tau whenever w lies between that level and 1 - c",
    COVERS,
    given=[*SETTING, chain(B, "<", w, "<", 1 - A)],
    where=EQUAL_TAILS_OUTCOME | STRICT_LEVELS,
    cites=[covers, above_threshold],
    steps=[
        step(chain(p, "<=", w, "<", 1), "tau >= 0"),
        step(implies(w < c, p <= G(Ginv(c) - tau)), "Z < Ginv(c) there"),
        step(implies(w < c, tail_mass < w), "B < w"),
    ],
)

strict_above_zero = section.claim(
    "corollary-1-strict-positive",
    "Corollary 1: the inequality is strict for tau > 0",
    C > f.bound,
    given=[ALPHA, tau > 0],
    where=EQUAL_TAILS_SAMPLING | STRICT_LEVELS,
    example=EXAMPLE,
    cites=[strict_level, strict_covers],
    steps=[COVERS_INSIDE, INSIDE_MASS],
)

covers_at_zero = section.claim(
    "corollary-1-zero-covers",
    "At tau = 0, equal-tails covers whenever w > c",
    COVERS,
    given=[ALPHA, equal(tau, 0), chain(c, "<", w, "<", 1)],
    where=EQUAL_TAILS_OUTCOME,
    cites=covers,
    steps=[step(equal(p, w), "tau = 0")],
)

strict_at_zero = section.claim(
    "corollary-1-strict-zero",
    "Corollary 1: the inequality is strict at tau = 0",
    C > f.bound,
    given=[ALPHA, equal(tau, 0)],
    where=EQUAL_TAILS_SAMPLING | {A: sympy.S.Zero, B: c},
    example=example(UNIFORM, alpha="1/10", tau=0),
    cites=covers_at_zero,
    steps=[COVERS_INSIDE, INSIDE_MASS],
)

section.claim(
    "corollary-1-strict",
    "Corollary 1 as printed: for a constant a2, the coverage of equal-tails exceeds the bound",
    C > f.bound,
    given=SETTING,
    where=EQUAL_TAILS_SAMPLING,
    example=EXAMPLE,
    cites=[strict_above_zero, strict_at_zero],
)

# The sharp bound. Log-concavity makes p / w nondecreasing in Z, and rho is its value at z0 = Ginv(1 - c).

RATIO = {rho: (1 + alpha) * G(z0 - tau)}
worst_lower_level = alpha / (2 - alpha + alpha**2)
sharp_bound = 1 - f.threshold - worst_lower_level
SMALL_RATIO_LEVELS = RATIO | {A: c, B: worst_lower_level}
LARGE_RATIO_LEVELS = {A: alpha * (1 - rho) / (1 - alpha * rho), B: alpha / (2 - (1 - alpha) * rho)}

ratio = section.claim(
    "log-concave-ratio",
    "For log-concave G, G(x - tau) / G(x) is nondecreasing in x",
    chain(G(x - tau) * G(y), "<=", G(x) * G(y - tau)),
    given=[LOG_CONCAVE, tau >= 0, x <= y],
)

ratio_range = section.claim(
    "sharp-bound-ratio-range",
    "rho = G(z0 - tau) / (1 - c) lies from 0 to 1",
    chain(0, "<=", rho, "<=", 1),
    given=SETTING,
    where=OUTCOME | RATIO,
    steps=[step(G(z0 - tau) <= 1 - c, "tau >= 0")],
)

ratio_below = section.claim(
    "sharp-bound-ratio-below",
    "For log-concave G, p <= rho w where w < 1 - c",
    p <= rho * w,
    given=[*SETTING, LOG_CONCAVE, w < 1 - c],
    where=OUTCOME | RATIO,
    cites=cite(ratio, x=Z, y=z0),
    steps=[step(Z <= z0, "w < 1 - c"), step(p * (1 - c) <= w * G(z0 - tau), "G(z0) = 1 - c")],
)

ratio_above = section.claim(
    "sharp-bound-ratio-above",
    "For log-concave G, p >= rho w where w >= 1 - c",
    p >= rho * w,
    given=[*SETTING, LOG_CONCAVE, w >= 1 - c],
    where=OUTCOME | RATIO,
    cites=cite(ratio, x=z0, y=Z),
    steps=[step(Z >= z0, "w >= 1 - c"), step(p * (1 - c) >= w * G(z0 - tau), "G(z0) = 1 - c")],
)

lower_algebra = section.claim(
    "sharp-bound-lower-level",
    "If p <= rho w, the lower end of equal-tails is below tau for w > alpha / (2 - (1 - alpha) rho)",
    tail_mass < w,
    given=[ALPHA, rho <= 1, p <= rho * w, w > B],
    where=LARGE_RATIO_LEVELS,
)

upper_algebra = section.claim(
    "sharp-bound-upper-level",
    "If p >= rho w, its upper end is above tau for w < 1 - alpha (1 - rho) / (1 - alpha rho)",
    w < 1 - alpha * (1 - p),
    given=[ALPHA, rho <= 1, p >= rho * w, w < 1 - A],
    where=LARGE_RATIO_LEVELS,
)

worst_ratio = section.claim(
    "sharp-bound-worst-ratio",
    "For rho >= alpha, the mass between those levels is least at rho = alpha",
    1 - A - B >= sharp_bound,
    given=[ALPHA, chain(alpha, "<=", rho, "<=", 1)],
    where=LARGE_RATIO_LEVELS,
)

small_ratio_covers = section.claim(
    "sharp-bound-small-ratio-covers",
    "For rho <= alpha, equal-tails covers tau whenever alpha / (2 - alpha + alpha^2) < w < 1 - c",
    COVERS,
    given=[*SETTING, LOG_CONCAVE, rho <= alpha, chain(B, "<", w, "<", 1 - A)],
    where=EQUAL_TAILS_OUTCOME | SMALL_RATIO_LEVELS,
    cites=[ratio_below, cite(lower_algebra, rho=alpha), covers],
    steps=[
        step(chain(p, "<=", w, "<", 1), "tau >= 0"),
        step(p <= alpha * w, "rho <= alpha"),
        step(tail_mass < w, "B < w"),
    ],
)

large_ratio_covers = section.claim(
    "sharp-bound-large-ratio-covers",
    "For every rho, equal-tails covers tau whenever w lies between the two levels",
    COVERS,
    given=[*SETTING, LOG_CONCAVE, chain(B, "<", w, "<", 1 - A)],
    where=EQUAL_TAILS_OUTCOME | RATIO | LARGE_RATIO_LEVELS,
    cites=[ratio_range, ratio_below, ratio_above, lower_algebra, upper_algebra, above_threshold, covers],
    steps=[
        step(chain(p, "<=", w, "<", 1), "tau >= 0"),
        step(implies(w < 1 - c, tail_mass < w), "p <= rho w there"),
        step(implies(w >= 1 - c, w < 1 - alpha * (1 - p)), "p >= rho w there"),
        step(AnyOf(p >= c, tail_mass < w), "c < 1 - c"),
    ],
)

small_ratio = section.claim(
    "sharp-bound-small-ratio",
    "The sharp bound holds if rho <= alpha",
    C >= sharp_bound,
    given=[*SETTING, LOG_CONCAVE, rho <= alpha],
    where=EQUAL_TAILS_SAMPLING | SMALL_RATIO_LEVELS,
    example=EXAMPLE,
    cites=small_ratio_covers,
    steps=[COVERS_INSIDE, INSIDE_MASS],
)

large_ratio = section.claim(
    "sharp-bound-large-ratio",
    "The sharp bound holds if rho >= alpha",
    C >= sharp_bound,
    given=[*SETTING, LOG_CONCAVE, rho >= alpha],
    where=EQUAL_TAILS_SAMPLING | RATIO | LARGE_RATIO_LEVELS,
    example=example(UNIFORM, alpha="1/10", tau=0),
    cites=[ratio_range, large_ratio_covers, worst_ratio],
    steps=[COVERS_INSIDE, INSIDE_MASS, step(1 - A - B >= sharp_bound, "the least mass is at rho = alpha")],
)

sharp = section.claim(
    "sharp-bound",
    "For log-concave G, equal-tails has coverage at least 1 - c - alpha / (2 - alpha + alpha^2)",
    C >= sharp_bound,
    given=[*SETTING, LOG_CONCAVE],
    where=EQUAL_TAILS_SAMPLING,
    example=EXAMPLE,
    cites=[small_ratio, large_ratio],
)

# The exponential attains it

EXPONENTIAL = "location(exponential)"
AT_WORST_TAU = equal(tau, -sympy.log(alpha))
EXPONENTIAL_EXAMPLE = example(EXPONENTIAL, alpha="1/10", tau="-log(1/10)")
CLOSED = chain(B, "<=", G(Z), "<=", 1 - A)

exponential_ratio = section.claim(
    "exponential-ratio",
    "For X = theta + Exp(1) and tau = -log(alpha), p = alpha w",
    AllOf(tau > 0, equal(p, alpha * w)),
    given=[ALPHA, AT_WORST_TAU, w < 1],
    where=OUTCOME,
    family=EXPONENTIAL,
)

covers_only = section.claim(
    "sharp-bound-covers-only",
    "If p = alpha w, equal-tails covers tau only if alpha / (2 - alpha + alpha^2) <= w <= 1 - c",
    chain(B, "<=", w, "<=", 1 - A),
    given=[ALPHA, equal(p, alpha * w), COVERS],
    where=EQUAL_TAILS_OUTCOME | SMALL_RATIO_LEVELS,
    families=(),
    cites=levels,
    steps=[
        step(p < 1, "p <= alpha"),
        step(w <= f.upper_level, "tau <= u"),
        step(implies(p < c, tail_mass <= w), "l <= tau"),
    ],
)

at_most_sharp = section.claim(
    "sharp-bound-converse",
    "If p = alpha w almost surely, the coverage is at most the sharp bound",
    C <= sharp_bound,
    given=[ALPHA, equal(p, alpha * G(Z))],
    where=EQUAL_TAILS_SAMPLING | SMALL_RATIO_LEVELS,
    example=EXPONENTIAL_EXAMPLE,
    cites=covers_only,
    steps=[
        step(p < 1, "p <= alpha"),
        step(C <= Pr(CLOSED), "the interval covers tau only if B <= G(Z) <= 1 - A"),
        step(equal(Pr(CLOSED), sharp_bound), "G(Z) is uniform"),
    ],
)

section.claim(
    "sharp-bound-attained",
    "X = theta + Exp(1) attains the sharp bound at tau = -log(alpha)",
    equal(C, sharp_bound),
    given=[ALPHA, AT_WORST_TAU],
    where=EQUAL_TAILS_SAMPLING,
    family=EXPONENTIAL,
    example=EXPONENTIAL_EXAMPLE,
    cites=[exponential_ratio, at_most_sharp, sharp],
)

# The bound of the paper's introduction

introduction = Section("Introduction", "1")
three_halves = 1 - 3 * alpha / 2

exceeds = section.claim(
    "sharp-bound-exceeds",
    "The sharp bound exceeds both 1 - 3 alpha / 2 and the paper's bound",
    AllOf(sharp_bound > three_halves, sharp_bound > f.bound),
    given=ALPHA,
)

log_concave_three_halves = introduction.claim(
    "log-concave-three-halves",
    "For log-concave G, the coverage of equal-tails exceeds 1 - 3 alpha / 2",
    C > three_halves,
    given=[*SETTING, LOG_CONCAVE],
    where=EQUAL_TAILS_SAMPLING,
    example=EXAMPLE,
    cites=[sharp, exceeds],
    steps=[step(sharp_bound > three_halves, "the sharp bound is the larger")],
)

introduction.claim(
    "normal-three-halves",
    "For the normal, the coverage exceeds 1 - 3 alpha / 2 at every alpha and tau",
    C > three_halves,
    given=SETTING,
    where=EQUAL_TAILS_SAMPLING,
    family="location(normal)",
    example=example("location(normal)", alpha="1/10", tau=1),
    cites=log_concave_three_halves,
)
