"""Under a symmetric unimodal pivot, the equal-tails interval is the HPD set."""

from collections.abc import Iterator
from fractions import Fraction

from verify.proofs.notation import MODEL, NOTATION, a1, l, q, s, u, y

import verify
from verify import formulas as f
from verify.claims import Comparison, Ginv, Section, chain, equal, iff
lazy from verify.claims import Family

section = Section("Bayesian credible intervals", "3")

section.claim(
    "equal-tails-is-central",
    "Under a symmetric pivot, the equal-tails interval holds the tau >= 0 that are nearest to a1",
    iff(chain(l, "<=", y, "<=", u), chain(abs(y - a1), "<=", u - a1)),
    given=[*MODEL, chain(y, ">=", 0), equal(Ginv(s * q), -Ginv(1 - s * q))],
    where=NOTATION | {s: f.equal_tails, l: f.definition2_lower},
    families=(),
    note="If the pivot is also unimodal, the posterior density falls with the distance from a1, so this is "
    "the HPD set. The last hypothesis is the one instance of symmetry that is needed.",
)


@section.computed(
    "equal-tails-is-hpd",
    "Under a symmetric unimodal pivot, the equal-tails interval equals the HPD set, found from the density",
    families=[
        "location(normal)",
        "location(laplace)",
        "location(logistic)",
        "location(cauchy)",
        "student(5)",
    ],
)
def check_equal_tails_is_hpd(family: Family, digits: int) -> Iterator[Comparison]:
    for alpha, t in ((Fraction(1, 10), -2), (Fraction(1, 10), 1), (Fraction(1, 20), 9)):
        interval = verify.interval(family, t, alpha=alpha, digits=digits + 5)
        (pivot_endpoints,) = verify.posterior(
            family.pivot, alpha=alpha, lower=-t, digits=digits + 10
        ).intervals
        for endpoint, z in zip(interval, pivot_endpoints, strict=True):
            yield Comparison(endpoint, "==", t + z, {"alpha": alpha, "t": t})
