"""What the computation of coverage relies on: the events that it measures, and log-concavity."""

import sympy
from verify.proofs.notation import ALPHA, p, s

import verify
from verify import formulas as f
from verify.claims import AnyOf, Section, chain, iff, substituted
lazy from verify.claims import Distribution

section = Section("Frequentist coverage properties", "4")

w, x, y = sympy.symbols("w x y", real=True)

for name, spending in f.spending_functions.items():
    section.claim(
        f"miss-{name}",
        f"With w = G(Z), the event that {name} misses tau needs no cases",
        iff(AnyOf(w < f.lower_level, w > f.upper_level), verify.miss_condition(name)),
        given=[ALPHA, chain(0, "<=", p, "<=", w, "<", 1)],
        where={s: spending},
    )


density = sympy.Symbol("f", real=True)


def claim_log_concave(id: str, title: str, distribution: Distribution) -> None:
    """Claim that the density is log-concave inside its support, where `log_concave_if` holds."""
    law = distribution.law
    if law.log_concave_if == sympy.false:
        return
    # A constant factor does not affect log-concavity.
    log_density = sympy.expand_log(sympy.log(law.pdf), force=True).as_independent(x, as_Add=True)[1]
    log_density = log_density.replace(
        lambda node: node.func.__name__ == "XLogY", lambda node: node.args[0] * sympy.log(node.args[1])
    )
    formula = sympy.exp(log_density, evaluate=False)
    lower, upper = distribution.support
    given = [condition for condition in (lower < x, x < upper, law.log_concave_if) if condition != sympy.true]
    if formula.has(sympy.Abs):  # no second derivative, so use the definition
        left, middle, right = (substituted(formula, {x: point}) for point in (x, (x + y) / 2, y))
        statement = chain(sympy.Mul(left, right, evaluate=False), "<=", sympy.Pow(middle, 2, evaluate=False))
    else:
        statement = "diff(diff(log(f), x), x) <= 0"
    section.claim(id, title, statement, given=given, where={density: formula}, note=NOTE)


NOTE = "The density is written without its constant factor."
# The values only select a distribution: each claim holds for all parameters.
DISTRIBUTIONS = {
    "normal": "normal",
    "laplace": "Laplace",
    "logistic": "logistic",
    "gumbel": "Gumbel",
    "exponential": "exponential",
    "uniform": "uniform",
    "gamma(2)": "Gamma",
    "weibull(2)": "Weibull",
    "f(2, 2)": "Fisher",
    "beta(2, 2)": "Beta",
    "inverse_gaussian": "inverse Gaussian",
    "poisson_signal(1)": "Poisson signal",
}
for text, label in DISTRIBUTIONS.items():
    base = verify.distribution(text)
    name = text.partition("(")[0]
    claim_log_concave(f"log-concave-{name}", f"The {label} density is log-concave", base)
    if base.support[0] == 0:
        title = f"Minus the logarithm of a variable with the {label} density has a log-concave density"
        claim_log_concave(f"log-concave-log-{name}", title, base.apply_negative_log())
