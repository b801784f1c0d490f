"""A finite mixture."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import sympy

from verify.errors import InputError
from verify.mathematics.nodes import make_computed_node
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational
from verify.models.distribution import Components, DerivedDistribution, Distribution
from verify.models.law import Law, x


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Mixture(DerivedDistribution):
    """`terms` holds the normalised weights and the components, which may be mixtures themselves."""

    terms: tuple[tuple[Fraction, Distribution], ...]

    @property
    def components(self) -> Components:
        return [
            (weight * inner_weight, component)
            for weight, term in self.terms
            for inner_weight, component in term.components
        ]

    @property
    def max_shape(self) -> Fraction:
        return max(term.max_shape for _, term in self.terms)


def mixture(components: Sequence[Distribution], weights: Sequence[NumberLike] | None = None) -> Distribution:
    """Return a finite mixture of distributions.

    Parameters
    ----------
    components : list of Distribution
        At least one distribution.
    weights : sequence of numbers, optional
        One nonnegative weight for each component, normalised to sum to 1. Equal by default.

    Returns
    -------
    Distribution

    Raises
    ------
    InputError
        If `components` is not a list of distributions, or `weights` has the wrong length, has a negative
        entry or is all 0.

    Examples
    --------
    >>> import verify
    >>> verify.distributions.mixture([verify.distributions.normal(), verify.distributions.cauchy()], [3, 1])
    mixture([normal, cauchy], weights=[0.75, 0.25])
    """
    is_nonempty_list = isinstance(components, list | tuple) and len(components) > 0
    if not is_nonempty_list or not all(isinstance(component, Distribution) for component in components):
        raise InputError(
            "mixture takes a list of distributions, such as mixture([normal(-4, 1), normal(4, 1)])."
        )
    if any(component.is_discrete for component in components):
        raise InputError("The components of a mixture must be continuous distributions.")
    weights = [1] * len(components) if weights is None else weights
    if isinstance(weights, str) or not hasattr(weights, "__len__") or len(weights) != len(components):
        raise InputError(
            f"weights must be a list with one number for each of the {len(components)} components."
        )
    rationals = [parse_rational(weight, "Each weight") for weight in weights]
    if min(rationals) < 0 or not any(rationals):
        raise InputError("The weights must be 0 or more, and not all 0.")
    total = sum(rationals)
    terms = tuple(
        (weight / total, term) for weight, term in zip(rationals, components, strict=True) if weight
    )
    term_weights = tuple(weight for weight, _ in terms)
    distributions = tuple(term for _, term in terms)

    def build_weighted_sum(name: str) -> sympy.Expr:
        return sympy.Add(
            *(sympy.Rational(weight) * _build_component_node(term, name) for weight, term in terms)
        )

    lower = min(term.support[0] for term in distributions)
    upper = max(term.support[1] for term in distributions)
    kinks = {point for term in distributions for point in (*term.support, *term.kinks)} - {lower, upper}
    components_text = ", ".join(term.text for term in distributions)
    weights_text = ", ".join(map(format_rational, term_weights))
    return Mixture(
        f"mixture([{components_text}], weights=[{weights_text}])",
        Law((), build_weighted_sum("pdf"), build_weighted_sum("cdf"), build_weighted_sum("sf")),
        support=(lower, upper),
        kinks=tuple(sorted(kinks)),
        factory=mixture,
        arguments=(distributions, term_weights),
        terms=terms,
    )


def _build_component_node(component: Distribution, name: str) -> sympy.Expr:
    """Return the function `name` of `component` at `x`, valid outside its own support too."""
    node = make_computed_node(
        name, lambda backend: getattr(component.get_functions(backend), name), is_rigorous=component.certified
    )
    if name == "pdf":
        node.fdiff = lambda self, argindex=1: _build_component_node(component, "slope").xreplace(
            {x: self.args[0]}
        )
    return node(x)
