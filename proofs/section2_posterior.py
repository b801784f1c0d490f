"""Section 2: the posterior under the Haar prior, and under its truncation to tau >= 0."""

import sympy
from verify.proofs.notation import NOTATION, a2, p, pivot_at, survival, t, tau, y, z

from verify import formulas as f
from verify.claims import AllOf, G, Pr, Section, Z, chain, equal, step, substituted

section = Section("Definitions and preliminary results", "2")

SCALE = chain(a2, ">", 0)
MASS = chain(p, "<", 1)
# By (1), Z has the cdf G given the data too; then tau is random and the data are constant.
POSTERIOR = NOTATION | {tau: substituted(f.from_pivot, {z: Z})}

section.claim(
    "pivot",
    "At tau = a1 + a2 z the posterior cdf (2) is G(z)",
    equal(substituted(f.posterior_cdf, {y: f.from_pivot}), G(z)),
    given=SCALE,
)

equation_2 = section.claim(
    "equation-2",
    "(2): the posterior cdf of tau under the Haar prior",
    equal(Pr(tau <= y), f.posterior_cdf),
    given=SCALE,
    where=POSTERIOR,
    steps=[step(equal(Pr(tau <= y), Pr(pivot_at(y) >= Z)), "the events are the same, as a2 > 0")],
)

section.claim(
    "equation-3",
    "(3): the posterior survival function under the truncated prior",
    equal(Pr(AllOf(tau >= y, tau >= 0)) / Pr(tau >= 0), f.posterior_survival),
    given=[SCALE, MASS, y >= 0],
    where=POSTERIOR,
    steps=[
        step(equal(Pr(tau >= 0), Pr(-t <= Z), 1 - p), "the mass that the truncation keeps"),
        step(equal(Pr(AllOf(tau >= y, tau >= 0)), Pr(pivot_at(y) <= Z)), "y >= 0"),
    ],
)

section.claim(
    "equation-3-total",
    "(3) puts all of its mass on tau >= 0",
    equal(survival(sympy.S.Zero), 1),
    given=[SCALE, MASS],
    where=NOTATION,
)

section.claim(
    "equation-3-range",
    "(3) is a probability, and falls as y grows",
    chain(0, "<=", survival(y + z), "<=", survival(y), "<=", 1),
    given=[SCALE, MASS, y > 0, z > 0],
    where=NOTATION,
)
