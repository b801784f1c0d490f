"""A parametric law, as SymPy formulas."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property

import sympy

from verify.mathematics.arithmetic.compiler import Function, NumericBackend
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.nodes import Computed, NormalPdf

type PickleReduction[Instance] = tuple[Callable[..., Instance], tuple[object, ...]]

x, w = sympy.symbols("x w", real=True)


@dataclass(frozen=True, eq=False)
class Law:
    """Formulas in `x`, or in the probability `w` for quantiles, valid inside the support.

    Each tail has its own formula, so that neither is computed by subtraction from 1. A quantile that is
    missing, or that a backend cannot evaluate, is computed by inverting the tail.

    The density is strictly monotone, or constant, on each side of `turn`, and x times the density on each
    side of `log_turn`. Either may lie outside the support; `turn` may be a pair that brackets a single
    mode. Without them, HPD sets are not certified.
    """

    parameters: tuple[sympy.Symbol, ...]
    pdf: sympy.Expr
    cdf: sympy.Expr
    sf: sympy.Expr
    ppf: sympy.Expr | None = None
    isf: sympy.Expr | None = None
    # Conditions on `parameters` under which X, and log X, has a log-concave density. Each is a proved claim.
    log_concave_if: sympy.Basic = sympy.false
    log_concave_in_log_if: sympy.Basic = sympy.false
    turn: sympy.Basic | None = None
    log_turn: sympy.Expr | None = None
    vanishes_at_zero: bool = False  # the density tends to 0 at x = 0, where its formula is undefined
    shape_count: int = 0  # the number of leading `parameters` that may exceed `limits.MAX_SHAPE`
    transform_cache: dict[type, Law] = field(default_factory=dict, init=False, repr=False)
    _compiled: dict[tuple[str, NumericBackend], Function | None] = field(
        default_factory=dict, init=False, repr=False
    )

    def __reduce__(self) -> PickleReduction[Law]:
        return Law, tuple(getattr(self, entry.name) for entry in fields(self) if entry.init)

    @classmethod
    def build_symmetric(
        cls,
        parameters: tuple[sympy.Symbol, ...],
        pdf: sympy.Expr,
        cdf: sympy.Expr,
        ppf: sympy.Expr,
        **shape_fields: sympy.Basic,
    ) -> Law:
        """Return a law that is symmetric about 0, deriving `sf` and `isf`."""
        return cls(parameters, pdf, cdf, cdf.xreplace({x: -x}), ppf, -ppf, **shape_fields)

    @cached_property
    def is_rigorous(self) -> bool:
        """Whether every formula evaluates to a proved enclosure, not to an error estimate."""
        formulas = (self.pdf, self.cdf, self.sf, self.ppf, self.isf)
        nodes = (node for formula in formulas if formula is not None for node in formula.atoms(Computed))
        return all(node.is_rigorous for node in nodes)

    @cached_property
    def slope(self) -> sympy.Expr:
        """The derivative of the density."""
        return _differentiate(self.pdf)

    @cached_property
    def score(self) -> sympy.Expr:
        """The derivative of the log-density, which keeps its sign where the density underflows."""
        # Only the outer logarithm is expanded: an inner log(-x) would become log(x) + i pi.
        return _differentiate(sympy.expand_log(sympy.log(self.pdf), deep=False, force=True))

    @cached_property
    def rational_score_slope(self) -> sympy.Expr | None:
        """The derivative of `score` if that is a rational function, and so has no kink; otherwise None."""
        return self.score.diff(x) if self.score.is_rational_function(x) else None

    @cached_property
    def logpdf(self) -> sympy.Expr:
        return _build_logarithm(self.pdf)

    @cached_property
    def logcdf(self) -> sympy.Expr:
        return _build_logarithm(self.cdf)

    @cached_property
    def logsf(self) -> sympy.Expr:
        return _build_logarithm(self.sf)

    def compile_formula(self, name: str, backend: NumericBackend) -> Function | None:
        """Return formula `name`, curried on the parameters, or None if `backend` cannot evaluate it."""
        if (name, backend) not in self._compiled:
            formula = getattr(self, name)
            argument = w if name in ("ppf", "isf") else x
            function = None
            if formula is not None and backend.can_evaluate(formula):
                function = backend.compile_with_parameters(formula, self.parameters, argument)
            self._compiled[name, backend] = function
        return self._compiled[name, backend]


def _differentiate(formula: sympy.Expr) -> sympy.Expr:
    """Return the derivative in `x`, with the normal density, which no backend implements, expanded."""
    return formula.diff(x).replace(NormalPdf, FUNCTIONS[NormalPdf].definition)


def _build_logarithm(formula: sympy.Expr) -> sympy.Expr:
    """Return log(`formula`), with its exponential factors cancelled."""
    exponentials, factors = sympy.sift(
        sympy.Mul.make_args(formula), lambda factor: isinstance(factor, sympy.exp), binary=True
    )
    return sympy.Add(*(factor.exp for factor in exponentials), sympy.log(sympy.Mul(*factors), evaluate=False))
