"""The formulas of Marchand and Strawderman (2013), written once.

Everything that is proved, evaluated, certified or typeset comes from these expressions. They are
written in probabilities: `p` stands for G(-t) and `s` for the spending alpha(x). `in_terms_of_G`
gives the paper's own form.
"""

import sympy

from verify.mathematics.nodes import G, Ginv, Greatest, IfElse, Least

alpha, a1, a2, t, p, q, s, r, tau, y, z, beta, gamma1, gamma2 = sympy.symbols(
    "alpha a1 a2 t p q s r tau y z beta gamma1 gamma2", real=True
)

# Section 2: the pivot and the posterior
statistic = a1 / a2  # t(x)
from_pivot = a1 + a2 * z  # the tau at which Z = -T equals z
posterior_cdf = G((y - a1) / a2)  # (2)
posterior_survival = (1 - posterior_cdf) / (1 - p)  # (3)
threshold = alpha / (1 + alpha)  # G(-y0)
y0 = -Ginv(threshold)
delta0 = (1 - alpha) * (1 - p)

# Section 3 (A): Lemma 2. Where s = alpha, the lower end is 0 by convention.
lower_level = p + (alpha - s) * (1 - p)
upper_level = 1 - s * (1 - p)
lower = from_pivot.subs(z, Ginv(lower_level))
upper = from_pivot.subs(z, Ginv(upper_level))

# Section 3 (B): quantiles of the pivot
lower_by_quantiles = a1 - a2 * gamma1  # (5)
upper_by_quantiles = a1 + a2 * gamma2  # (5)
equal_tails_lower = from_pivot.subs(z, Ginv((1 - delta0) / 2))  # (6)
equal_tails_upper = from_pivot.subs(z, Ginv((1 + delta0) / 2))  # (6)
equal_tails = Least(alpha, alpha / 2 + p / (2 * (1 - p)))  # (4) and (7)

# Definition 2, corrected
definition2_lower = Greatest(0, equal_tails_lower)
definition2_upper = from_pivot.subs(z, Greatest(Ginv(1 - alpha * (1 - p)), Ginv((1 + delta0) / 2)))

# Section 4: the band (8) and Theorem 1
band_lower = ((1 - alpha) * p + alpha**2 / (1 + alpha)) / (1 - p)
band_upper = threshold / (1 - p)
coverage_at_zero = 1 / (1 + alpha)
bound = (1 - alpha) / (1 + alpha)

spending_functions = {
    "equal-tails": equal_tails,
    "band-lower": IfElse(p >= threshold, alpha, band_lower),
    "band-upper": IfElse(p >= threshold, alpha, band_upper),
    "posterior-equal-tails": alpha / 2,
    "upper-limit": alpha,
}

# Lemma 2 as it is computed. With q = 1 - p taken from the survival function and r = alpha - s,
# these are the pivot's mass below and above each end, and none of them cancels in a tail.
below_lower = p + r * q
above_lower = (1 - r) * q
below_upper = p + (1 - s) * q
above_upper = s * q

# Two bounds, 0 <= tau <= tau_max. This extends the paper, and Theorem 1 does not apply. `p_max` is the
# pivot's mass above the second bound. Where s = alpha the lower end is 0; where s = 0 the upper is tau_max.
tau_max, p_max = sympy.symbols("tau_max p_max", real=True)
above_tau_max = 1 - posterior_cdf.subs(y, tau_max)
bounded_mass = 1 - p - p_max
bounded_survival = (1 - p_max - posterior_cdf) / bounded_mass
bounded_lower_level = p + (alpha - s) * bounded_mass
bounded_upper_level = 1 - p_max - s * bounded_mass
bounded_lower = from_pivot.subs(z, Ginv(bounded_lower_level))
bounded_upper = from_pivot.subs(z, Ginv(bounded_upper_level))
# The s that leaves equal tails under G, and that clipped to [0, alpha], which slides the interval inward.
bounded_balance = alpha / 2 + sympy.Mul(sympy.S.Half, p - p_max, 1 / bounded_mass)
bounded_equal_tails = Greatest(0, Least(alpha, bounded_balance))

# The same as it is computed, with q = `bounded_mass`. `below_lower` and `below_upper` are unchanged.
bounded_spent = bounded_equal_tails.xreplace({bounded_mass: q})
bounded_rest = bounded_spent.xreplace({p: p_max, p_max: p})
bounded_above_lower = p_max + above_lower
bounded_above_upper = p_max + above_upper


def in_terms_of_G(expression: sympy.Basic) -> sympy.Basic:
    """Substitute G(-t) for p, which gives the paper's own form of a formula.

    Parameters
    ----------
    expression : sympy.Basic
        A formula in the symbols of this module.

    Returns
    -------
    sympy.Basic
        `expression` with each p replaced.

    Examples
    --------
    >>> in_terms_of_G(1 - p)
    1 - G(-t)
    """
    return expression.xreplace({p: G(-t)})
