"""The claims that `verify check --spending` makes about a user's spending function."""

import sympy
from verify.proofs import section4_theorem as theorem
from verify.proofs.notation import MODEL, NOTATION, a2, alpha, l, s, survival, u

from verify import formulas as f
from verify.claims import UNIFORM, AllOf, Section, chain, equal, example, implies


def build_section(formula: sympy.Expr) -> Section:
    """Return a section with the claims about the spending function `formula`."""
    section = Section("Your spending function s")
    where = NOTATION | {s: formula}
    section.claim("spending-range", "It lies between 0 and alpha", theorem.SPENDS, given=MODEL, where=where)
    section.claim(
        "spending-credibility",
        "Lemma 2 leaves it above u, and the rest of alpha below l",
        AllOf(implies(s > 0, equal(survival(u), s)), implies(s < alpha, equal(1 - survival(l), alpha - s))),
        given=MODEL,
        where=where,
    )
    admissible = section.claim(
        "spending-admissible",
        "It spends alpha where t <= y0, and meets (8) elsewhere",
        AllOf(*theorem.ADMISSIBLE),
        given=MODEL,
        where=where,
    )
    section.claim(
        "spending-coverage",
        "Its coverage is at least (1 - alpha) / (1 + alpha)",
        chain(theorem.C, ">=", f.bound),
        given=theorem.SETTING,
        where=theorem.SAMPLING | {s: formula},
        random=[a2],
        example=example(UNIFORM, alpha="1/10", tau=1, a2=1),
        cites=[admissible, theorem.theorem_1b],
    )
    return section
