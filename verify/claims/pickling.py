"""Pickle records with their statements unevaluated. SymPy's own unpickling evaluates, so x/x becomes 1."""

import io
import pickle
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import sympy
from sympy.core.function import Application
from sympy.core.relational import Relational


class UnevaluatedPickleMixin:
    """A base for dataclasses that hold SymPy trees."""

    def __reduce__(self) -> tuple[Callable[[bytes], object], tuple[bytes]]:
        stream = io.BytesIO()
        _UnevaluatedPickler(stream).dump(self)
        return pickle.loads, (stream.getvalue(),)


class _UnevaluatedPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, UnevaluatedPickleMixin):
            state = {each.name: getattr(value, each.name) for each in fields(value)}  # type: ignore[arg-type]
            return object.__new__, (type(value),), state
        if isinstance(value, sympy.Add | sympy.Mul | sympy.Pow | Application | Relational):
            return _build_unevaluated, (value.func, value.args)
        return NotImplemented


def _build_unevaluated(operation: type[sympy.Basic], arguments: tuple[sympy.Basic, ...]) -> sympy.Basic:
    return operation(*arguments, evaluate=False)
