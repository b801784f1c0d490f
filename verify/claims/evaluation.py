"""A formula's value for a family, at the working precision, for use in computed claims."""

from collections.abc import Callable, Mapping

import mpmath
import sympy
from flint import arb

from verify.claims.language import DefinitionsLike, get_variables, parse_quantity, resolve_definitions
from verify.errors import InputError, format_value
from verify.mathematics.arithmetic.balls import BALLS, to_arb
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.expressions.parser import ExpressionLike, substituted
from verify.mathematics.nodes import G, Ginv
from verify.mathematics.numbers import NumberLike, parse_rational
lazy from verify.models import catalog
lazy from verify.models.catalog import FamilyLike

type _Number = arb | mpmath.mpf


def evaluate(
    formula: ExpressionLike,
    family: FamilyLike | None = None,
    where: DefinitionsLike | None = None,
    /,
    **values: NumberLike,
) -> mpmath.mpf:
    """Evaluate a formula in mpmath, at the working precision.

    Parameters
    ----------
    formula : str or sympy.Expr
        The expression to evaluate.
    family : str or Family, optional
        The family whose pivot has the cdf G. Required if `formula` contains G or Ginv.
    where : mapping, optional
        Definitions of abbreviations. An entry of `values` overrides one of the same name.
    **values : number or str
        The value of each variable.

    Returns
    -------
    mpmath.mpf
        An approximation, without an error bound.

    Raises
    ------
    InputError
        If a variable has no value, or `formula` or `family` is invalid.

    Examples
    --------
    >>> print(evaluate("G(x)", "location(logistic)", x=0))
    0.5
    """
    numbers = {name: parse_rational(value, name) for name, value in values.items()}
    inputs = {name: mpmath.mpf(convert.numerator) / convert.denominator for name, convert in numbers.items()}
    return _evaluate_formula(MPMATH, mpmath.mpf, formula, family, where, inputs)


def enclose(
    formula: ExpressionLike,
    family: FamilyLike | None = None,
    where: DefinitionsLike | None = None,
    /,
    **values: NumberLike | arb,
) -> arb:
    """Enclose the value of a formula in Arb, at the working precision.

    Parameters
    ----------
    formula : str or sympy.Expr
        The expression to evaluate.
    family : str or Family, optional
        The family whose pivot has the cdf G. Required if `formula` contains G or Ginv.
    where : mapping, optional
        Definitions of abbreviations. An entry of `values` overrides one of the same name.
    **values : number, str or arb
        The value of each variable.

    Returns
    -------
    arb
        A ball that contains the value; for a family that is not certified, an error estimate.

    Raises
    ------
    InputError
        If a variable has no value, or `formula` or `family` is invalid.

    Examples
    --------
    >>> enclose("G(x)", "location(logistic)", x=1) > 0.73
    True
    """
    inputs = {
        name: value if isinstance(value, arb) else to_arb(parse_rational(value, name))
        for name, value in values.items()
    }
    return _evaluate_formula(BALLS, arb, formula, family, where, inputs)


def _evaluate_formula(
    backend: NumericBackend,
    convert: Callable[[_Number], _Number],
    formula: ExpressionLike,
    family: FamilyLike | None,
    where: DefinitionsLike | None,
    inputs: Mapping[str, _Number],
) -> _Number:
    definitions = [(parse_quantity(name), parse_quantity(value)) for name, value in (where or {}).items()]
    expanded = substituted(
        parse_quantity(formula),
        resolve_definitions(each for each in definitions if each[0].name not in inputs),
    )
    if missing := [symbol for symbol in get_variables(expanded) if symbol.name not in inputs]:
        raise InputError(f"The formula needs a value for {format_value(missing[0])}.")
    if family is not None:
        distribution = catalog.family(family).pivot
        pivot = distribution.ball_functions if backend is BALLS else distribution.mpmath_functions
        backend = backend.with_functions(
            {G: lambda x: pivot.cdf(convert(x)), Ginv: lambda w: pivot.ppf(convert(w))}
        )
    return convert(
        backend.evaluate(expanded, {sympy.Symbol(name, real=True): x for name, x in inputs.items()})
    )
