"""The paper's checklist (section 2.3): the abbreviations and standing hypotheses that its claims share."""

import sympy

from verify import formulas as f
from verify.claims import G, chain, substituted

a1, a2, alpha, p, q, r, s, t, tau, y, z = f.a1, f.a2, f.alpha, f.p, f.q, f.r, f.s, f.t, f.tau, f.y, f.z
beta = f.beta
gamma1 = f.gamma1
gamma2 = f.gamma2
c, y0, Delta0, l, u = sympy.symbols("c y0 Delta0 l u", real=True)

NOTATION = {
    t: f.statistic,
    p: G(-t),
    q: 1 - p,
    r: alpha - s,
    c: f.threshold,
    y0: f.y0,
    Delta0: f.delta0,
    l: f.lower,
    u: f.upper,
}

ALPHA = chain(0, "<", alpha, "<", 1)
MODEL = (ALPHA, chain(a2, ">", 0), chain(p, "<", 1))  # p = 1 would leave no posterior mass on tau >= 0
AT_MOST_Y0 = chain(t, "<=", y0)
PAST_Y0 = chain(t, ">", y0)


def survival(end: sympy.Expr) -> sympy.Expr:
    """The posterior probability that tau is at least `end`, by (3)."""
    return substituted(f.posterior_survival, {f.y: end})


def pivot_at(end: sympy.Expr) -> sympy.Expr:
    """The value of Z = -T at tau = `end`."""
    return (end - a1) / a2
