"""Example 1 and Definition 2, as printed and as corrected."""

import sympy
from verify.proofs.notation import MODEL, NOTATION, a1, a2, alpha, l, p, survival, t, u

from verify import formulas as f
from verify.claims import G, Ginv, Greatest, Least, Section, equal, example

section = Section("Bayesian credible intervals", "3")

CREDIBLE = equal(survival(l) - survival(u), 1 - alpha)
SYMMETRIC = equal(G(t), 1 - p)
NORMAL_AT_ZERO = example("location(normal)", alpha="0.1", a1=0, a2=1)


def build_printed_endpoints(
    extremum: type[Least | Greatest], mass: sympy.Expr
) -> dict[sympy.Symbol, sympy.Expr]:
    """Return the paper's l and u, with its `min` as `extremum` and its G(t) as `mass`."""
    lower = Greatest(0, a1 + a2 * Ginv((1 - (1 - alpha) * mass) / 2))
    upper = a1 + a2 * extremum(Ginv(1 - alpha * mass), Ginv((1 + (1 - alpha) * mass) / 2))
    return NOTATION | {l: lower, u: upper}


example_1 = section.claim(
    "example-1",
    "Example 1, corrected: with max in u, the interval has credibility 1 - alpha",
    CREDIBLE,
    given=[*MODEL, SYMMETRIC],
    where=build_printed_endpoints(Greatest, G(t)),
)

section.claim(
    "example-1-printed",
    "Example 1 as printed, with min in u",
    CREDIBLE,
    given=[*MODEL, SYMMETRIC],
    where=build_printed_endpoints(Least, G(t)),
    example=NORMAL_AT_ZERO,
    corrected_by=example_1,
    note="u needs max in place of min.",
)

section.claim(
    "equation-4",
    "(4) is what Example 1, corrected, spends above u",
    equal(survival(u), f.equal_tails),
    given=[*MODEL, SYMMETRIC],
    where=build_printed_endpoints(Greatest, G(t)),
)

definition_2 = section.claim(
    "definition-2",
    "Definition 2, corrected: with max and 1 - G(-t), the interval has credibility 1 - alpha",
    CREDIBLE,
    given=MODEL,
    where=NOTATION | {l: f.definition2_lower, u: f.definition2_upper},
)

section.claim(
    "definition-2-printed-min",
    "Definition 2 with its printed min, and 1 - G(-t) put right",
    CREDIBLE,
    given=MODEL,
    where=build_printed_endpoints(Least, 1 - p),
    example=NORMAL_AT_ZERO,
    corrected_by=definition_2,
    note="u needs max in place of min.",
)

section.claim(
    "definition-2-printed-symmetry",
    "Definition 2 with its printed G(t), and max put right",
    CREDIBLE,
    given=MODEL,
    where=build_printed_endpoints(Greatest, G(t)),
    example=example("scale(exponential)", alpha="0.1", a1=1, a2=1),
    corrected_by=definition_2,
    note="G(t) must be 1 - G(-t); they agree only for a symmetric pivot.",
)
