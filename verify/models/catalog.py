"""Distributions and families by name, and from text such as `scale(gamma(2))`."""

import copyreg
import inspect
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, wraps
from importlib import import_module
from typing import Any, Protocol

import sympy

from verify.errors import InputError, format_value, make_unknown_name_error
from verify.mathematics.expressions import syntax
from verify.mathematics.expressions.parser import build_expression
from verify.mathematics.expressions.syntax import SyntaxTree
from verify.mathematics.numbers import NumberLike, parse_positive, parse_rational
from verify.models import counts, families
from verify.models import distributions as _distribution_package
from verify.models.distribution import Distribution
from verify.models.distributions.normal import normal
from verify.models.families import Family
from verify.models.law import PickleReduction
from verify.models.scipy_adapter import format_scipy_distribution, is_scipy_distribution
from verify.models.transforms.shift_scale import Rescaling, ShiftScale


class ScipyDistribution(Protocol):
    """A frozen or new-style distribution of `scipy.stats`."""

    def support(self) -> tuple[float, float]: ...


type DistributionLike = Distribution | str | ScipyDistribution
type FamilyLike = Family | str
type _Argument = str | sympy.Basic | Distribution | list[_Argument]

DISTRIBUTIONS = tuple(module.name for module in pkgutil.iter_modules(_distribution_package.__path__))
COUNT_FAMILIES = ("poisson_count", "binomial_count")
FAMILIES = ("location", "scale", "student", "normal_quantile", *COUNT_FAMILIES)
_WITHOUT_LOC_SCALE = ("binomial", "density", "poisson")


def distribution(value: DistributionLike) -> Distribution:
    """Parse the text of a distribution.

    Parameters
    ----------
    value : str, Distribution or SciPy distribution
        A name from `verify.distributions` with its arguments, such as ``"gamma(2)"``. Names are
        case-insensitive. A `Distribution` is returned unchanged. A frozen or new-style distribution of
        `scipy.stats` is converted to the same law.

    Returns
    -------
    Distribution

    Raises
    ------
    InputError
        If the name is unknown or an argument is invalid.

    Examples
    --------
    >>> distribution("Gamma(9/2, rate=2)")
    gamma(4.5, 2)
    """
    if isinstance(value, Distribution):
        return value
    return _parse_text(_validate_text(value, "distribution"), "distribution")


def family(value: FamilyLike) -> Family:
    """Parse the text of a family.

    Parameters
    ----------
    value : str or Family
        ``location(DISTRIBUTION)``, ``scale(DISTRIBUTION)``, ``student(df)``, ``normal_quantile(n, eta)``,
        ``poisson_count(background, prior=flat)`` or ``binomial_count(n, prior=flat)``.
        A `Family` is returned unchanged.

    Returns
    -------
    Family

    Raises
    ------
    InputError
        If a name is unknown or an argument is invalid.

    Examples
    --------
    >>> family("scale(f(3, 12))").pivot
    -log f(3, 12)
    """
    return value if isinstance(value, Family) else _parse_text(_validate_text(value, "family"), "family")


def location(noise: DistributionLike) -> Family:
    """Return the location family in which X - theta has the distribution `noise`.

    Parameters
    ----------
    noise : str or Distribution
        The distribution of X - theta.

    Returns
    -------
    Family
        For an observation x and theta >= 0, a1 = x, a2 = 1 and tau = theta.

    Raises
    ------
    InputError
        If `noise` is not a distribution or its text.

    Examples
    --------
    >>> location("gumbel").pivot
    -gumbel
    """
    return families.location(distribution(noise))


def scale(noise: DistributionLike) -> Family:
    """Return the scale family in which X / theta has the distribution `noise`.

    Parameters
    ----------
    noise : str or Distribution
        The distribution of X / theta.

    Returns
    -------
    Family
        For an observation x and theta >= a, a1 = log(x / a), a2 = 1 and tau = log(theta / a).

    Raises
    ------
    InputError
        If `noise` is not a distribution or its text, or takes negative values.

    Examples
    --------
    >>> scale("gamma(2)")
    scale(gamma(2))
    """
    return families.scale(distribution(noise))


def _validate_text(value: object, kind: str) -> str:
    if isinstance(value, Distribution):
        value = value.text  # so that the error message is the same as for its text
    if is_scipy_distribution(value):
        value = format_scipy_distribution(value)
    if not isinstance(value, str):
        raise InputError(f"Expected a {kind} or its text, but got {format_value(value)}.")
    return value


@cache
def load_constructor(name: str) -> Callable[..., Any]:
    """Return the function that builds the distribution or family `name`."""
    if name in COUNT_FAMILIES:
        return getattr(counts, name)
    if name in FAMILIES:
        return {"location": location, "scale": scale}.get(name) or getattr(families, name)
    constructor = getattr(import_module(f"{_distribution_package.__name__}.{name}"), name)
    if name in ("mixture", "truncated"):
        return _accept_scipy_arguments(constructor)
    return constructor if name in _WITHOUT_LOC_SCALE else _add_loc_scale(constructor)


def _accept_scipy_arguments(constructor: Callable[..., Distribution]) -> Callable[..., Distribution]:
    def convert_argument(value: object) -> object:
        if isinstance(value, list | tuple):
            return [convert_argument(element) for element in value]
        return distribution(format_scipy_distribution(value)) if is_scipy_distribution(value) else value

    @wraps(constructor)
    def build_distribution(*arguments: object, **keywords: object) -> Distribution:
        converted = {name: convert_argument(value) for name, value in keywords.items()}
        return constructor(*map(convert_argument, arguments), **converted)

    return build_distribution


def _add_loc_scale(constructor: Callable[..., Distribution]) -> Callable[..., Distribution]:
    """Add SciPy's keywords `loc` and `scale` to `constructor`, unless it has its own parameter `scale`."""
    signature = inspect.signature(constructor)
    defaults = {name: value for name, value in (("loc", 0), ("scale", 1)) if name not in signature.parameters}

    @wraps(constructor)
    def build_distribution(*arguments: NumberLike, **keywords: NumberLike) -> Distribution:
        given = {name: keywords.pop(name) for name in defaults if name in keywords}
        base = constructor(*arguments, **keywords)
        return apply_loc_scale(base, **given) if given else base

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value)
        for name, value in defaults.items()
    ]
    build_distribution.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *added])  # type: ignore[attr-defined]
    build_distribution.__doc__ = f"""{inspect.getdoc(constructor)}

Other Parameters
----------------
{", ".join(defaults)} : number or str, optional
    As in SciPy, the result is the distribution of loc + scale * X, with scale > 0.
"""
    if not signature.parameters:
        build_distribution.__doc__ += (
            "\nRaises\n------\nInputError\n    If `loc` or `scale` is not a number in its range.\n"
        )
    return build_distribution


def apply_loc_scale(base: Distribution, loc: NumberLike = 0, scale: NumberLike = 1) -> Distribution:
    """Return the distribution of `loc` + `scale` * X, where X has the distribution `base`."""
    loc, scale = parse_rational(loc, "loc"), parse_positive(scale, "scale")
    if (loc, scale) == (0, 1):
        return base
    if base.catalog_name == "normal":
        mean, sd = base.values or (0, 1)
        return normal(loc + scale * mean, scale * sd)
    return base.apply_transform(ShiftScale(loc, scale) if loc else Rescaling(loc, scale))


_get_signature = cache(inspect.signature)


@lru_cache(maxsize=256)
def _parse_text(text: str, kind: str) -> Any:
    tree = syntax.parse_syntax_tree(text)
    name = tree.text.lower()
    known_names = FAMILIES if kind == "family" else DISTRIBUTIONS
    if tree.kind not in ("name", "call"):
        raise InputError(f"{format_value(text)} is not a {kind}; write one of {', '.join(known_names)}.")
    if kind == "family" and f"{name}_count" in FAMILIES:
        raise InputError(f"{format_value(text)} is a distribution, not a family; use {name}_count(...).")
    if kind == "family" and name in DISTRIBUTIONS:
        raise InputError(
            f"{format_value(text)} is a distribution, not a family; "
            "write location(...) or scale(...) around it."
        )
    if name not in known_names:
        raise make_unknown_name_error(kind, tree.text, known_names)
    return _evaluate_call(tree, text)


def _evaluate_call(tree: SyntaxTree, text: str) -> Distribution | Family:
    name = tree.text.lower()
    constructor = load_constructor(name)
    return call_with_parsed_arguments(
        constructor,
        _get_signature(constructor),
        tree,
        text,
        accepts_distributions=name in ("location", "scale", "mixture", "truncated"),
    )


def call_with_parsed_arguments[Result](
    function: Callable[..., Result],
    signature: inspect.Signature,
    call: SyntaxTree,
    text: str,
    *,
    accepts_distributions: bool,
) -> Result:
    """Call `function` with the arguments of `call`, a node of `text`, after binding them to `signature`."""
    arguments = [
        _evaluate_argument(child, text, accepts_distributions)
        for child in call.children
        if child.kind != "keyword"
    ]
    keyword_nodes = [child for child in call.children if child.kind == "keyword"]
    keywords = {
        child.text.lower(): _evaluate_argument(child.children[0], text, accepts_distributions)
        for child in keyword_nodes
    }
    try:
        signature.bind(*arguments, **keywords)
        if len(keywords) < len(keyword_nodes):
            raise TypeError("an argument is given twice")
    except TypeError as error:
        name = call.text.lower()
        usage = ", ".join(
            f"{parameter.name}=..." if parameter.kind is parameter.KEYWORD_ONLY else parameter.name
            for parameter in signature.parameters.values()
        )
        raise InputError(f"Cannot read {name}: {error}; write {name}({usage}).") from None
    return function(*arguments, **keywords)


def _evaluate_argument(tree: SyntaxTree, text: str, accepts_distributions: bool) -> _Argument:
    """Return a list, a distribution, a number's text, or a SymPy expression."""
    if tree.kind == "list":
        return [_evaluate_argument(child, text, accepts_distributions) for child in tree.children]
    if tree.kind == "number":
        return tree.text
    if not accepts_distributions or tree.kind not in ("name", "call"):
        return build_expression(tree, text)
    if tree.text.lower() not in DISTRIBUTIONS:
        raise make_unknown_name_error("distribution", tree.text, DISTRIBUTIONS)
    return _evaluate_call(tree, text)


def _reduce_by_name(instance: Distribution) -> PickleReduction[Distribution]:
    """Pickle a catalog distribution as its text, so that a worker process compiles each law once."""
    with suppress(InputError):
        if distribution(instance.text) == instance:
            return distribution, (instance.text,)
    return instance.__reduce__()


copyreg.pickle(Distribution, _reduce_by_name)
