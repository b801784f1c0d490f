"""Validation of the constant subexpressions of a user's formula."""

import sympy
from flint import arb

from verify import limits
from verify.errors import InputError
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.precision import arb_precision

_LARGEST_LOGARITHM = (limits.MAX_EXPONENT + 1) * 2.302585092994046


def validate_constant_magnitudes(formula: sympy.Basic, role: str) -> None:
    """Refuse a constant power or exponential in `formula` that is past the limit on exponents.

    SymPy evaluates constants numerically to find their signs, which overflows for such a constant.

    Parameters
    ----------
    formula : sympy.Basic
        The parsed formula.
    role : str
        The subject of the error message, such as "A density".

    Raises
    ------
    InputError
        If a constant exceeds the limit.

    Examples
    --------
    >>> validate_constant_magnitudes(sympy.exp(9), "A density")
    """
    for node in sympy.postorder_traversal(formula):
        if isinstance(node, sympy.exp | sympy.Pow) and not node.free_symbols:
            with arb_precision(96):
                logarithm: arb = to_arb(node.exp)
                if node.is_Pow:
                    logarithm *= abs(to_arb(node.base)).log()
            if logarithm > _LARGEST_LOGARITHM:
                raise InputError(
                    f"{role} has a constant power or exponential past the limit on exponents, "
                    f"1e{limits.MAX_EXPONENT}; use a smaller constant."
                )
