import numpy as np
import pytest
import sympy
from scipy import stats

import verify
from verify import formulas as f
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.nodes import G, Ginv
from verify.models.law import w
from verify.outputs.latex import latex
from verify.outputs.latex.bounds import ABOVE_THRESHOLD, BELOW_THRESHOLD, F, Finv, build_bound_rows
from verify.outputs.latex.formulas import l, u, y0

CLOSED = [
    f"location({name})" for name in ("normal", "normal(1, 2)", "logistic", "laplace", "cauchy", "gumbel")
]
CLOSED += [
    "location(exponential)",
    "scale(exponential)",
    "scale(uniform)",
    "scale(weibull(2))",
    "scale(gamma(1, 3))",
]
CLOSED += ["scale(beta(1, 3))", "scale(beta(3, 1))", "scale(f(2, 5))", "student(1)", "student(2)"]
NAMED = {
    "student(5)": stats.t(5),
    "scale(gamma(2))": stats.gamma(2),
    "scale(f(3, 7))": stats.f(3, 7),
    "location(gamma(2.5))": stats.gamma(2.5),
    "normal_quantile(4, 1)": stats.nct(3, 2, scale=0.5),
}


def evaluate_rows(family, a1, a2, alpha, options):
    """Evaluate the rows in order. Return the values, the functions and the bounds on s."""
    reference = NAMED.get(family)
    functions = {}
    band = []
    functions |= {F: reference.cdf, Finv: reference.ppf} if reference else {}
    values = {f.a1: a1, f.a2: a2, f.t: a1 / a2, f.alpha: alpha}
    values = {name: np.float64(value) for name, value in values.items()}
    for row, reason in build_bound_rows(family, **options):
        backend = DOUBLES.with_functions({**functions, sympy.atan: np.arctan})
        if isinstance(row.lhs, G | Ginv):
            functions[row.lhs.func] = backend.compile(row.rhs, [f.z if row.lhs.func is G else w])
        elif row.rel_op != "==":
            band.append(backend.evaluate(row.rhs, values))
        elif reason in (BELOW_THRESHOLD, ABOVE_THRESHOLD):
            if (values[f.t] > values[y0]) == (reason == ABOVE_THRESHOLD):
                values[row.lhs] = backend.evaluate(row.rhs, values)
        elif reason != "otherwise" or values[f.s] != pytest.approx(alpha):
            values[row.lhs] = backend.evaluate(row.rhs, values)
    return values, functions, band


@pytest.mark.parametrize("family", [*CLOSED, *NAMED])
@pytest.mark.parametrize("options", [{}, {"alpha": 0.2, "spending": "band-lower"}])
def test_the_formulas_give_the_certified_interval(family, options):
    for a1 in (0.3, 7):
        values, functions, band = evaluate_rows(family, a1, 2, 0.2, options)
        expected = verify.interval(family, a1, 2, **{"alpha": 0.2, **options}, digits=17)
        assert [values[l], values[u]] == pytest.approx([float(end) for end in expected], rel=1e-8)
        assert functions[G](-values[y0]) == pytest.approx(1 / 6)
        p = functions[G](-values[f.t])
        assert band == pytest.approx([(0.8 * p + 1 / 30) / (1 - p), 1 / 6 / (1 - p)])


@pytest.mark.parametrize("family", [*CLOSED, *NAMED])
def test_a_name_is_used_only_without_a_closed_form(family):
    assert ("$F$ be the cdf" in latex("bounds", family)) == (family in NAMED)


def test_the_normal_is_as_in_the_paper():
    assert r"u(x) &= a_1 + a_2\,\Phi^{-1}\bigl(1 - \alpha\,\Phi(t)\bigr)" in latex(
        verify.family("location(normal)")
    )
    assert r"y_0 &= -\log(\alpha)" in latex("bounds", "location(logistic)")
