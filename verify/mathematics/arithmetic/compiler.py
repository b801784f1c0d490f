"""Compile a SymPy expression to a Python function over the numbers of a backend.

`lambdify` is not used: it executes generated text, evaluates every branch, and mistranslates some
special functions without an error.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import sympy
from flint import fmpq

from verify.errors import InputError
from verify.mathematics import nodes
from verify.mathematics.functions import FUNCTIONS

# A number, a truth value or a tuple of these. The expression decides which, so it has no static type.
type Value = Any
type Function = Callable[..., Value]
type NodeKind = type[sympy.Basic] | sympy.Basic  # a node's class, or a constant such as pi
type Operations = Mapping[NodeKind, Function]
type _Closure = Callable[[tuple[Value, ...]], Value]

_EQUIVALENT_NODES = {
    sympy.Min: nodes.Least,
    sympy.Max: nodes.Greatest,
    sympy.And: nodes.AllOf,
    sympy.Or: nodes.AnyOf,
    sympy.Not: nodes.Negation,
}
RELATIONS = {
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
}
_ASSOCIATIVE = (nodes.Least, nodes.Greatest, nodes.AllOf, nodes.AnyOf)


@dataclass(frozen=True, eq=False)
class NumericBackend[Number]:
    """The implementation of each kind of node for one type of number.

    Attributes
    ----------
    name : str
        For error messages.
    rational : callable
        Converts a numerator and a denominator. Ball arithmetic keeps the exact `fmpq`.
    integer_power : callable
        Raises a number to a Python integer.
    select_branch : callable
        Takes a truth value and two functions that evaluate the branches on demand.
    operations : mapping
        The function for every other kind of node. Sums and products use Python's operators.
    divide : callable
        Divides two numbers.
    accepts_estimates : bool
        Whether it evaluates a `Computed` node that is not rigorous. If so, its results prove nothing.
    """

    name: str
    rational: Callable[[int, int], Number | fmpq]
    integer_power: Callable[[Number, int], Number]
    select_branch: Callable[[Value, Callable[[], Number], Callable[[], Number]], Number]
    operations: Operations = field(repr=False)
    divide: Callable[[Number, Number], Number] = field(default=operator.truediv, repr=False)
    accepts_estimates: bool = False

    def with_functions(self, functions: Operations) -> NumericBackend[Number]:
        """Return a copy that also implements `functions`, such as G and Ginv."""
        return replace(self, operations={**self.operations, **functions})

    def can_evaluate(self, expression: sympy.Basic) -> bool:
        """Return whether every `Node` in `expression` is implemented."""
        return all(
            isinstance(node, nodes.IfElse | nodes.Computed) or node.func in self.operations
            for node in expression.atoms(nodes.Node)
        )

    def compile(self, expression: sympy.Basic, variables: Sequence[sympy.Symbol]) -> Function:
        """Return a function of the values of `variables`, in order. A `Tuple` evaluates to a tuple."""
        compiled = _Compiler(self, variables).compile_node(sympy.S(expression))
        return lambda *values: compiled(values)

    def compile_with_parameters(
        self, expression: sympy.Basic, parameters: Sequence[sympy.Symbol], argument: sympy.Symbol
    ) -> Callable[..., Function]:
        """Return a function of `parameters` that precomputes constants and returns one of `argument`."""
        compiler = _StagedCompiler(self, [argument])
        compiled = compiler.compile_node(sympy.S(expression))
        compute_constants = self.compile(sympy.Tuple(*compiler.constants), parameters)

        def bind_parameters(*values: Number | fmpq) -> Function:
            constants = compute_constants(*values)
            return lambda value: compiled((value, *constants))

        return bind_parameters

    def evaluate(self, expression: sympy.Basic, values: Mapping[sympy.Symbol, Number | fmpq]) -> Value:
        return self.compile(expression, list(values))(*values.values())


class _Compiler[Number]:
    def __init__(self, backend: NumericBackend[Number], variables: Sequence[sympy.Symbol]) -> None:
        self.backend = backend
        self.indices = {variable: index for index, variable in enumerate(variables)}

    def compile_node(self, node: sympy.Basic) -> _Closure:
        if node in self.indices:
            return operator.itemgetter(self.indices[node])
        if node.is_Rational:
            rational = self.backend.rational
            numerator, denominator = node.p, node.q
            return lambda _: rational(numerator, denominator)
        if node in (sympy.true, sympy.false):
            truth = bool(node)
            return lambda _: truth
        if node is sympy.E:
            return self.compile_node(sympy.exp(1, evaluate=False))
        if isinstance(node, nodes.Binder | nodes.CdfClass | nodes.Coverage):  # not all arguments are values
            return self.compile_call(self.get_operation(node.func), [])
        if node.is_Add:
            return self.compile_reduction(operator.add, node.args)
        if node.is_Mul:
            return self.compile_product(node)
        if node.is_Pow:
            return self.compile_power(*node.args)
        if isinstance(node, sympy.Tuple):
            parts = [self.compile_node(part) for part in node]
            return lambda values: tuple([part(values) for part in parts])
        if isinstance(node, sympy.Piecewise):
            (value, condition), *rest = node.args
            otherwise = sympy.Piecewise(*rest, evaluate=False) if rest else sympy.nan
            return self.compile_node(nodes.IfElse(condition, value, otherwise))
        if isinstance(node, nodes.IfElse):
            select_branch = self.backend.select_branch
            condition, then, otherwise = map(self.compile_node, node.args)
            return lambda values: select_branch(
                condition(values), lambda: then(values), lambda: otherwise(values)
            )
        kind = _EQUIVALENT_NODES.get(node.func, node.func) if node.args else node
        if kind in _ASSOCIATIVE:
            return self.compile_reduction(self.get_operation(kind), node.args)
        return self.compile_call(
            self.get_operation(kind), [self.compile_node(argument) for argument in node.args]
        )

    def get_operation(self, kind: NodeKind) -> Function:
        if isinstance(kind, type) and issubclass(kind, nodes.Computed):
            if not (kind.is_rigorous or self.backend.accepts_estimates):
                raise TypeError(
                    f"{kind.__name__} is an error estimate, which {self.backend.name} does not accept; "
                    "use ESTIMATED_BALLS."
                )
            return kind.get_functions(self.backend)
        if (
            kind not in self.backend.operations
            and (function := FUNCTIONS.get(kind))
            and function.name
            and function.definition
        ):
            symbols = [sympy.Dummy(real=True) for _ in range(function.argument_count)]
            return self.backend.compile(function.definition(*symbols), symbols)
        if kind not in self.backend.operations:
            raise InputError(f"{kind} has no value in {self.backend.name}; write the formula without it.")
        return self.backend.operations[kind]

    @staticmethod
    def compile_call(function: Function, arguments: list[_Closure]) -> _Closure:
        # Unrolled for one and two arguments, because these closures are the inner loop of every result.
        if len(arguments) == 1:
            (operand,) = arguments
            return lambda values: function(operand(values))
        if len(arguments) == 2:
            first, second = arguments
            return lambda values: function(first(values), second(values))
        return lambda values: function(*[argument(values) for argument in arguments])

    def compile_reduction(self, function: Function, operands: Sequence[sympy.Basic]) -> _Closure:
        parts = [self.compile_node(operand) for operand in operands]
        if len(parts) <= 8:
            return reduce(lambda left, right: self.compile_call(function, [left, right]), parts)
        return lambda values: reduce(function, [part(values) for part in parts])

    def compile_product(self, node: sympy.Expr) -> _Closure:
        def is_divisor(factor: sympy.Expr) -> bool:
            return factor.is_Pow and factor.exp == -1 and bool(factor.free_symbols)

        divisors = [factor.base for factor in node.args if is_divisor(factor)]
        factors = [factor for factor in node.args if not is_divisor(factor)] or [sympy.S.One]
        if len(factors) > 1 and factors[0] == -1:
            numerator = self.compile_call(operator.neg, [self.compile_reduction(operator.mul, factors[1:])])
        else:
            numerator = self.compile_reduction(operator.mul, factors)
        if not divisors:
            return numerator
        return self.compile_call(
            self.backend.divide, [numerator, self.compile_reduction(operator.mul, divisors)]
        )

    def compile_power(self, base: sympy.Expr, exponent: sympy.Expr) -> _Closure:
        if exponent.is_Integer:
            integer_power = self.backend.integer_power
            compiled_base = self.compile_node(base)
            integer_exponent = int(exponent)
            return lambda values: integer_power(compiled_base(values), integer_exponent)
        if exponent == sympy.S.Half:
            return self.compile_call(self.get_operation(sympy.sqrt), [self.compile_node(base)])
        return self.compile_call(
            self.get_operation(sympy.Pow), [self.compile_node(base), self.compile_node(exponent)]
        )


class _StagedCompiler[Number](_Compiler[Number]):
    """Hoists each subexpression without `argument` into `constants`, whose values follow the argument's."""

    def __init__(self, backend: NumericBackend[Number], variables: Sequence[sympy.Symbol]) -> None:
        super().__init__(backend, variables)
        (self.argument,) = variables
        self.constants: list[sympy.Basic] = []

    def compile_node(self, node: sympy.Basic) -> _Closure:
        if node not in self.indices and not node.has(self.argument):
            self.constants.append(node)
            self.indices[node] = len(self.constants)
        elif node.is_Add or node.is_Mul:
            varying, fixed = sympy.sift(node.args, lambda part: part.has(self.argument), binary=True)
            if len(fixed) > 1:
                node = node.func(node.func(*fixed, evaluate=False), *varying, evaluate=False)
        return super().compile_node(node)
