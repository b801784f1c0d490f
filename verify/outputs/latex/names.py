"""Families and distributions in words, as a manuscript names them."""

import inspect
import re

from verify.mathematics.latex.escaping import escape_text
from verify.models import catalog

_PROPER_NAMES = {
    "f": "$F$",
    "student_t": "Student",
    "noncentral_t": "noncentral Student",
    "inverse_gaussian": "inverse Gaussian",
    "chi_squared": "chi-squared",
    **{name: name.capitalize() for name in ("cauchy", "gumbel", "laplace", "pareto", "weibull")},
}
_PARAMETER_NAMES = {
    "df": "degrees of freedom",
    "df1": "$d_1 =$",
    "df2": "$d_2 =$",
    "a": "$a =$",
    "b": "$b =$",
}
_SIMPLE_CALL = re.compile(r"(\w+)(?:\(([-\d./e, ]*)\))?")  # a name, with numbers as its arguments


def describe_family(family: object) -> str:
    r"""Return a noun phrase for a family or its text. One without a short name keeps its text.

    >>> print(describe_family("scale(gamma(2.5))"))
    the gamma scale model with shape 2.5
    """
    text = str(family)
    match = re.fullmatch(r"(location|scale)\((.*)\)", text)
    if match and (description := _describe_call(match[2], f"{match[1]} model")):
        return description
    if match := re.fullmatch(r"student\(([\d./e]+)\)", text):
        return f"Student's model with {match[1]} degrees of freedom"
    if match := re.fullmatch(r"normal_quantile\((\d+), ([-\d./e]+)\)", text):
        return rf"the normal quantile model with $n = {match[1]}$ and $\eta = {match[2]}$"
    return f"the model {escape_text(text)}"


def describe_distribution(distribution: object) -> str:
    return _describe_call(str(distribution), "distribution") or escape_text(distribution)


def _describe_call(text: str, noun: str) -> str | None:
    match = _SIMPLE_CALL.fullmatch(text)
    if match is None or match[1] not in catalog.DISTRIBUTIONS:
        return None
    name = _PROPER_NAMES.get(match[1], match[1].replace("_", " "))
    if not match[2]:
        return f"the {name} {noun}"
    parameters = inspect.signature(catalog.load_constructor(match[1])).parameters
    values = [
        f"{_PARAMETER_NAMES.get(parameter, escape_text(parameter))} {value}"
        for parameter, value in zip(parameters, match[2].split(", "), strict=False)
    ]
    return f"the {name} {noun} with {' and '.join(values)}"
