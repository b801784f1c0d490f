"""Convert SciPy's frozen and new-style distributions to the text of the same law."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

import numpy as np
lazy from scipy import stats

from verify.errors import InputError, format_value
from verify.mathematics.numbers import format_rational, parse_positive, parse_rational

type _Call = tuple[str, *tuple[Fraction, ...]]
type _Generator = stats.rv_continuous | stats.rv_discrete

# Each takes SciPy's shape parameters, and returns our name and arguments for loc = 0 and scale = 1.
CONVERTERS: dict[str, Callable[..., _Call]] = {
    "beta": lambda a, b: ("beta", a, b),
    "bernoulli": lambda p: ("binomial", Fraction(1), p),
    "binom": lambda n, p: ("binomial", n, p),
    "cauchy": lambda: ("cauchy",),
    "chi2": lambda df: ("chi_squared", df),
    "erlang": lambda a: ("gamma", a),
    "expon": lambda: ("exponential",),
    "f": lambda dfn, dfd: ("f", dfn, dfd),
    "fisk": lambda c: ("loglogistic", c),
    "gamma": lambda a: ("gamma", a),
    "gumbel_r": lambda: ("gumbel",),
    "invgamma": lambda a: ("inverse_gamma", a),
    "invgauss": lambda mu: ("inverse_gaussian", mu),
    "laplace": lambda: ("laplace",),
    "logistic": lambda: ("logistic",),
    "lognorm": lambda s: ("lognormal", Fraction(0), s),
    "nct": lambda df, nc: ("noncentral_t", df, nc),
    "norm": lambda: ("normal",),
    "pareto": lambda b: ("pareto", b),
    "poisson": lambda mu: ("poisson", mu),
    "skewnorm": lambda a: ("skew_normal", a),
    "t": lambda df: ("student_t", df),
    "uniform": lambda: ("uniform",),
    "wald": lambda: ("inverse_gaussian",),
    "weibull_min": lambda c: ("weibull", c),
}
_DISCRETE_NAMES = ("binomial", "poisson")


def is_scipy_distribution(value: object) -> bool:
    return type(value).__module__.startswith("scipy.stats")


def format_scipy_distribution(
    value: object, loc: Fraction = Fraction(0), scale: Fraction = Fraction(1)
) -> str:
    """Return the text of the distribution of `loc` + `scale` * X, where X has the SciPy distribution `value`.

    SciPy has no public accessor for the operand of a shift or a truncation, or for the generator behind
    `make_distribution`. Those two use private attributes.
    """
    if isinstance(value, stats.rv_continuous | stats.rv_discrete):
        if value.shapes:
            raise InputError(f"scipy.stats.{value.name} needs its parameters: call it with {value.shapes}.")
        value = value()
    if isinstance(value, stats.distributions.rv_frozen):
        return _format_generator(value.dist, _bind_frozen_arguments(value), loc, scale)
    if isinstance(value, stats.Mixture):
        components = ", ".join(format_scipy_distribution(term, loc, scale) for term in value.components)
        weights = ", ".join(format_rational(parse_rational(weight, "weights")) for weight in value.weights)
        return f"mixture([{components}], weights=[{weights}])"

    def get_parameter(name: str) -> Fraction:
        return parse_rational(getattr(value, name), name)

    match type(value).__name__:
        case "Normal" | "StandardNormal":
            return _format_shifted(("normal", get_parameter("mu"), get_parameter("sigma")), loc, scale)
        case "Logistic":
            return _format_shifted(("logistic",), loc, scale)
        case "Uniform":
            start, end = get_parameter("a"), get_parameter("b")
            return _format_shifted(("uniform",), loc + scale * start, scale * (end - start))
        case "Binomial":
            return _format_shifted(("binomial", get_parameter("n"), get_parameter("p")), loc, scale)
        case "ShiftedScaledDistribution":
            factor = parse_positive(get_parameter("scale"), "scale")
            return format_scipy_distribution(
                vars(value)["_dist"], loc + scale * get_parameter("loc"), scale * factor
            )
        case "TruncatedDistribution":
            base = format_scipy_distribution(vars(value)["_dist"], loc, scale)
            return _format_truncated(base, (getattr(value, name) for name in ("lb", "ub")), loc, scale)
    for formula in ("_pdf_formula", "_pmf_formula"):
        generator = getattr(getattr(type(value), formula, None), "__self__", None)
        if isinstance(generator, stats.rv_continuous | stats.rv_discrete):
            arguments = {name: getattr(value, name) for name in _list_shape_names(generator)}
            return _format_generator(generator, arguments, loc, scale)
    raise _make_unsupported_error(str(value))


def _list_shape_names(generator: _Generator) -> list[str]:
    return generator.shapes.replace(",", " ").split() if generator.shapes else []


def _bind_frozen_arguments(frozen: stats.distributions.rv_frozen) -> dict[str, object]:
    return (
        dict(zip([*_list_shape_names(frozen.dist), "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    )


def _format_generator(
    generator: _Generator, arguments: Mapping[str, object], loc: Fraction, scale: Fraction
) -> str:
    name = generator.name
    # The type comparison rejects a user's subclass that has the name of a SciPy distribution.
    if name not in (*CONVERTERS, "truncnorm") or type(generator) is not type(getattr(stats, name)):
        raise _make_unsupported_error(name)
    if any(np.asarray(argument).ndim for argument in arguments.values()):
        raise InputError(
            f"The parameters of scipy.stats.{name} must be scalars; pass one distribution at a time."
        )
    loc += scale * parse_rational(arguments.get("loc", 0), "loc")
    scale *= parse_positive(arguments.get("scale", 1), "scale")
    if name == "truncnorm":
        base = _format_shifted(("normal",), loc, scale)
        return _format_truncated(base, (arguments["a"], arguments["b"]), loc, scale)
    shapes = (parse_rational(arguments[shape], shape) for shape in _list_shape_names(generator))
    return _format_shifted(CONVERTERS[name](*shapes), loc, scale)


def _format_shifted(call: _Call, loc: Fraction, scale: Fraction) -> str:
    name, *values = call
    arguments = list(map(format_rational, values))
    if (loc, scale) != (0, 1):
        if name in _DISCRETE_NAMES:
            raise InputError(f"{name} cannot be shifted or scaled; use loc=0 and shift the argument instead.")
        arguments += [f"loc={format_rational(loc)}", f"scale={format_rational(scale)}"]
    return f"{name}({', '.join(arguments)})" if arguments else name


def _format_truncated(base: str, bounds: Iterable[object], loc: Fraction, scale: Fraction) -> str:
    arguments = [base]
    for name, value, infinity in zip(("lower", "upper"), bounds, (-np.inf, np.inf), strict=True):
        if np.asarray(value).ndim or value != infinity:
            arguments.append(f"{name}={format_rational(loc + scale * parse_rational(value, name))}")
    return f"truncated({', '.join(arguments)})"


def _make_unsupported_error(name: str) -> InputError:
    return InputError(
        f"The SciPy distribution {format_value(name)} has no counterpart here; use one of "
        f"{', '.join(CONVERTERS)} or truncnorm, or write its formula in density(...)."
    )
