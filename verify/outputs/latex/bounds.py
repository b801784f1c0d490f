"""l, u, y0 and the band (8) for one family: in closed form if there is one, or with a named cdf."""

import sympy

from verify import formulas as f
from verify.claims.language import chain, equal
from verify.errors import InputError
from verify.mathematics.expressions.closed_forms import to_closed_form
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.latex import escaping
from verify.mathematics.latex.printer import typeset_expression
from verify.mathematics.nodes import G, Ginv, IfElse, Node, NormalCdf, NormalQuantile
from verify.mathematics.numbers import NumberLike, parse_probability
from verify.models import catalog
from verify.models.catalog import FamilyLike
from verify.models.families import Family
from verify.models.law import w, x
from verify.outputs.latex.formulas import NOTATION, delta0, l, u, y0
from verify.outputs.latex.layout import WIDTH, AlignedRow, typeset_aligned
from verify.outputs.latex.names import describe_distribution, describe_family
from verify.statistics.intervals.spending import SpendingLike, parse_spending
lazy from verify.statistics.credible_sets.hpd import enclose_mode

_MAX_OPERATIONS = 30  # operations of a closed form that is still easier to read than a name
# Representative quantile levels below and above 1/2, which select a branch of a piecewise Ginv.
_LOWER_LEVEL = sympy.Rational(1, 4)
_UPPER_LEVEL = sympy.Rational(3, 4)
BELOW_THRESHOLD = r"if $t \le y_0$"
ABOVE_THRESHOLD = "if $t > y_0$"


class F(Node):
    """The cdf of the family's own distribution."""


class Finv(Node):
    """The quantile function of F."""


class _PivotFormulas:
    """G, 1 - G and Ginv as formulas in x and w, valid inside the support."""

    def __init__(self, family: Family) -> None:
        self.distribution = family.pivot
        self.named_distribution = family.pivot if family.base is None else family.base
        names: tuple[sympy.Expr, ...]
        if family.kind == "scale":
            names = 1 - F(sympy.exp(-x)), F(sympy.exp(-x)), -sympy.log(Finv(1 - w))
        elif family.base is not None and self.distribution.centre != 0:
            names = 1 - F(-x), F(-x), -Finv(1 - w)
        else:
            names = F(x), F(-x) if self.distribution.centre == 0 else 1 - F(x), Finv(w)
        self.cdf, self.sf, self.ppf = map(
            self._choose_readable_form, ("cdf", "sf", "ppf"), names, strict=True
        )

    def _choose_readable_form(self, name: str, fallback: sympy.Expr) -> sympy.Expr:
        formula = self.distribution.get_formula(name)
        if formula is None:
            return fallback
        form = _combine_fractions(to_closed_form(formula))
        known = all(isinstance(node, NormalCdf | NormalQuantile) for node in form.atoms(Node))
        return form if known and sympy.count_ops(form) <= _MAX_OPERATIONS else fallback

    def extend_to_real_line(self, formula: sympy.Expr, below: int, at: sympy.Expr) -> sympy.Expr:
        """Return `formula` (G or 1 - G) at the point `at`, given its value `below` the support."""
        start, end = self.distribution.support
        extended = formula.xreplace({x: at})
        if not formula.has(F):
            extended = extended if end.is_infinite else IfElse((at >= end).canonical, 1 - below, extended)
            extended = extended if start.is_infinite else IfElse((at <= start).canonical, below, extended)
        return extended

    def expand_definitions(self, node: sympy.Expr, level: sympy.Expr | None) -> sympy.Expr:
        """Substitute the formula of Ginv in `node`. A piecewise one only if `level` selects a branch."""
        ppf = self.ppf
        if level is not None and self.distribution.centre == 0 and self.distribution.kinks == (0,):
            ppf = ppf.replace(
                sympy.Piecewise, lambda *pairs: next(v for v, when in pairs if when.subs(w, level))
            )
        return (
            node
            if ppf.has(sympy.Piecewise)
            else node.replace(Ginv, lambda argument: _combine_fractions(ppf.xreplace({w: argument})))
        )


def _combine_fractions(node: sympy.Expr) -> sympy.Expr:
    """Put each subexpression over one denominator, unless that adds operations."""
    if node.is_Function and not isinstance(node, sympy.Piecewise):
        return node.func(*map(_combine_fractions, node.args))
    parts = (
        node.func(*map(_combine_fractions, node.args)) if node.is_Add or node.is_Mul or node.is_Pow else node
    )
    return min(sympy.together(parts), parts, key=sympy.count_ops)


def build_bound_rows(
    family: FamilyLike, alpha: NumberLike | None = None, spending: SpendingLike = "equal-tails"
) -> list[AlignedRow]:
    """Return the statements that `typeset_bounds` displays, as SymPy."""
    model = catalog.family(family)
    pivot = _PivotFormulas(model)
    spending_function = parse_spending(spending)
    if spending_function.formula is None:
        if model.pivot.centre is None:
            raise InputError(
                f"The spending function hpd has a formula only for a symmetric pivot, and {model} has none; "
                "choose another, or make a table of intervals."
            )
        enclose_mode(model.pivot)  # refuses a pivot with several peaks
        spending_function = parse_spending("equal-tails")  # the same interval, by symmetry
    alpha_replacement = {} if alpha is None else {f.alpha: sympy.Rational(parse_probability(alpha))}
    p, q = (pivot.extend_to_real_line(*tail, -f.t) for tail in ((pivot.cdf, 0), (pivot.sf, 1)))
    # A short q = 1 - G(-t) is inlined, as the paper inlines G(t). A longer one is defined in its own row.
    is_short = not q.has(IfElse, sympy.Piecewise) and sympy.count_ops(q) <= 3
    mass = f.delta0.xreplace({f.p: 1 - f.q})
    replacements = (
        {f.p: p, f.q: q, delta0: mass.xreplace({**alpha_replacement, f.q: q})} if is_short else {f.p: 1 - f.q}
    )

    def substitute_family(node: sympy.Expr, level: sympy.Expr | None = None) -> sympy.Expr:
        node = node.xreplace({1 - f.p: f.q}).subs(mass, delta0) if level else node.xreplace({1 - f.p: f.q})
        return substituted(pivot.expand_definitions(node.xreplace(alpha_replacement), level), replacements)

    rows = [
        AlignedRow(equal(G(f.z), pivot.extend_to_real_line(pivot.cdf, 0, f.z))),
        AlignedRow(equal(Ginv(w), pivot.ppf)),
    ]
    if not is_short:
        rows.append(AlignedRow(equal(f.q, q), r"this is $1 - G(-t)$"))
    rows.append(AlignedRow(equal(y0, substitute_family(f.y0, _LOWER_LEVEL))))
    if spending_function.text == "equal-tails":
        if not is_short:
            rows.append(AlignedRow(equal(delta0, mass.xreplace(alpha_replacement))))
        rows += [
            AlignedRow(equal(l, 0), BELOW_THRESHOLD),
            AlignedRow(equal(l, substitute_family(f.equal_tails_lower, _LOWER_LEVEL)), ABOVE_THRESHOLD),
            AlignedRow(
                equal(u, substitute_family(f.upper.xreplace({f.s: f.alpha}), _UPPER_LEVEL)), BELOW_THRESHOLD
            ),
            AlignedRow(equal(u, substitute_family(f.equal_tails_upper, _UPPER_LEVEL)), ABOVE_THRESHOLD),
        ]
    else:
        rows += [
            AlignedRow(equal(f.s, substitute_family(spending_function.formula))),
            AlignedRow(equal(l, 0), r"if $s = \alpha$"),
            AlignedRow(equal(l, substitute_family(f.lower)), "otherwise"),
            AlignedRow(equal(u, substitute_family(f.upper))),
        ]
    band = ((">=", f.band_lower), ("<=", f.band_upper))
    return rows + [
        AlignedRow(chain(f.s, side, substitute_family(edge)), "(8), " + ABOVE_THRESHOLD)
        for side, edge in band
    ]


def typeset_bounds(
    family: FamilyLike,
    *,
    alpha: NumberLike | None = None,
    spending: SpendingLike = "equal-tails",
    width: float = WIDTH,
) -> str:
    """Typeset the pivot's G, y0, the endpoints l and u, and the band (8) for `family`."""
    model = catalog.family(family)
    rows = build_bound_rows(model, alpha, spending)
    legend = (
        f"For {describe_family(model)} and the spending function "
        f"{escaping.escape_text(parse_spending(spending))}, "
        r"write $t = a_1(x)/a_2(x)$ and $s = \alpha(x)$"
    )
    if alpha is not None:
        legend += rf", take $\alpha = {typeset_expression(sympy.Rational(parse_probability(alpha)))}$"
    if any(row.statement.has(F, Finv) for row in rows):
        legend += (
            f", and let $F$ be the cdf of {describe_distribution(_PivotFormulas(model).named_distribution)}"
        )
    return f"{legend}. Then\n{typeset_aligned(rows, width, {l: NOTATION[l], u: NOTATION[u]}, chained=False)}"
