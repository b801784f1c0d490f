"""Give a row of atoms its meaning as a real number: a syntax tree of the expression language.

A term with no certain meaning becomes an unknown: a variable named by its own source.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from verify import limits
from verify.mathematics.expressions.latex import commands, trees
from verify.mathematics.expressions.latex.layout import MathAtom, Row, format_row, list_tokens, split_row
from verify.mathematics.expressions.latex.notation import (
    LatexDefinition,
    Notation,
    get_decoration,
    get_function_key,
    get_name,
    get_plain_name,
    is_argument_list,
    is_matrix_atom,
    is_number,
    is_operator_name,
    is_simple,
    list_names,
    split_arguments,
)
from verify.mathematics.expressions.latex.rows import (
    SIGNS,
    Cursor,
    bracket_evaluation,
    pair_bars,
    split_terms,
)
from verify.mathematics.expressions.latex.tokens import UnreadableError
from verify.mathematics.expressions.syntax import SyntaxTree

MAX_EXPANDED_FACTORS = 5_000  # factors in a link once its definitions are expanded
_BUILT_IN = {
    "G": "G",
    "g": "g",
    "Phi": "Phi",
    "phi": "phi",
    "varphi": "phi",
    "Gamma": "gamma",
    "psi": "digamma",
}
_BUILT_IN_BY_ARITY = {1: _BUILT_IN, 2: {"B": "beta", "upright_B": "beta"}}
_INVERSES = {"G": "Ginv", "Phi": "Phiinv", "tan": "atan"}
_RECIPROCALS = {"cot": ("cos", "sin"), "coth": ("cosh", "sinh"), "sec": (None, "cos"), "csc": (None, "sin")}
_LANDAU_SYMBOL = re.compile(r"(?:mathcal_)?[oO](?:_.*)?")
_MINUS_ONE = ("-", "1")


class UninterpretedError(UnreadableError):
    """A term is a real number, but its value is not known. The caller replaces it with an unknown."""


class UnknownTerm(NamedTuple):
    """A term that stands for an unknown real, and the reason why it was not interpreted."""

    row: Row
    reason: str


class TermReader:
    """Reads terms, with definitions expanded, and records what they used.

    Attributes
    ----------
    unknowns : dict
        Each term that was not interpreted, by its variable's name.
    used_definitions : dict
        Each definition that was expanded, by its key.
    integers : set
        Names that stand in a factorial or a binomial coefficient.
    """

    def __init__(self, notation: Notation, definitions: Mapping[str, LatexDefinition]) -> None:
        self.notation = notation
        self.definitions = definitions
        self.unknowns: dict[str, UnknownTerm] = {}
        self.used_definitions: dict[str, LatexDefinition] = {}
        self.integers: set[str] = set()
        self.bindings: dict[str, SyntaxTree] = {}  # parameters and bound variables
        self.unknown_count = 0
        self.integration_variable: str | None = None  # of the last integral, for evaluation brackets
        self._expanding: list[str] = []
        self._factor_count = 0

    def read_term(self, row: Row) -> SyntaxTree:
        """Return the tree of a sum."""
        terms = list(split_terms(pair_bars(bracket_evaluation(row))))
        for (_, term), (_, following) in pairwise(terms):
            if _list_indices(term) & (_list_subscript_names(following) - _list_indices(following)):
                raise UnreadableError("the extent of a sum is unclear, as its index occurs in the next term")
        return trees.build_sum([(sign, self._read_product(term)) for sign, term in terms])

    def read_with(self, bindings: Mapping[str, SyntaxTree], row: Row) -> SyntaxTree:
        """Return the tree of `row` with names replaced. An unknown may depend on them, so none is allowed."""
        outer = self.bindings
        unknown_count = self.unknown_count
        self.bindings = outer | dict(bindings)
        try:
            tree = self.read_term(row)
        finally:
            self.bindings = outer
        if self.unknown_count > unknown_count or bindings.keys() & _list_subscript_names(row):
            raise UninterpretedError("it contains a term that is not interpreted")
        return tree

    def _make_unknown(self, row: Row, reason: str) -> SyntaxTree:
        self._check_scalar(row)
        if {r"\dots", r"\pm", r"\mp"} & {atom.head for atom in row}:
            raise UnreadableError(r"\dots and \pm are not interpreted")
        name = format_row(row)
        self.unknowns[name] = UnknownTerm(row, reason)
        self.unknown_count += 1
        return trees.build_name(name)

    def _check_scalar(self, row: Row) -> None:
        for atom in row:
            if is_matrix_atom(atom, self.notation.variables) or get_name(atom) in self.notation.matrices:
                raise UnreadableError("it has matrices or vectors")

    def _read_product(self, row: Row) -> SyntaxTree:
        if not row:
            raise UnreadableError("an operand is missing")
        self._check_scalar(row)
        cursor = Cursor(row)
        factors: list[tuple[str, SyntaxTree]] = []
        operator = "*"
        while True:
            factors.append((operator, self._read_signed_factor(cursor)))
            if not cursor.peek_atom().head:
                return trees.build_product(factors)
            if not cursor.is_at_factor:
                operator = commands.PRODUCT_OPERATORS.get(cursor.read_atom().head, "")
                if not operator:
                    raise UnreadableError("a sign follows an integral that has no clear extent")
            elif operator == "/":
                return self._make_unknown(row, "a product after a slash may or may not be the denominator")
            else:
                _check_juxtaposition(row[cursor.index - 1], cursor.peek_atom())

    def _read_signed_factor(self, cursor: Cursor) -> SyntaxTree:
        is_negative = False
        while cursor.peek_atom().head in SIGNS:
            is_negative ^= cursor.read_atom().head == "-"
        self._factor_count += 1
        if self._factor_count > MAX_EXPANDED_FACTORS:
            raise UnreadableError(f"it expands past the limit of {MAX_EXPANDED_FACTORS:,} factors")
        start = cursor.index
        try:
            factor = self._read_factor(cursor)
        except UninterpretedError as error:
            factor = self._make_unknown(cursor.row[start : cursor.index], str(error))
        if cursor.peek_atom().head == "!":
            if cursor.peek_atom(1).head == "!" or cursor.row[cursor.index - 1].superscript:
                raise UnreadableError("a double factorial, or a factorial of a power, is not interpreted")
            factor = self._apply_exponent(self._build_factorial(factor), cursor.read_atom())
        return trees.build_negative(factor) if is_negative else factor

    def _read_factor(self, cursor: Cursor) -> SyntaxTree:
        """Read one factor. Before UninterpretedError is raised, the cursor has passed the whole factor."""
        atom = cursor.peek_atom()
        if atom.head.isdigit() or atom.head == ".":
            return self._read_number(cursor)
        cursor.read_atom()
        if atom.head[1:] in commands.FUNCTIONS and atom.head.startswith("\\"):
            return self._read_named_function(atom, cursor)
        if atom.head in commands.BIG_OPERATORS or is_operator_name(atom):
            return self._read_operator(atom, cursor)
        if (calculus := self.read_calculus(atom, cursor)) is not None:
            return calculus
        if (name := get_name(atom)) is not None:
            return self._read_name(name, atom, cursor)
        if atom.subscript is not None or atom.prime_count:
            if not atom.rows:
                raise UnreadableError(f"{atom.head} is not interpreted")
            raise UninterpretedError("a subscript or prime on a bracket is not interpreted")
        return self._apply_exponent(self._read_compound(atom), atom)

    def read_calculus(self, atom: MathAtom, cursor: Cursor) -> SyntaxTree | None:
        """Read an integral, limit or derivative that starts with `atom`; None if it starts none."""
        raise NotImplementedError

    def read_cases(self, row: Row) -> SyntaxTree:
        """Read the body of a `cases` environment."""
        raise NotImplementedError

    def _read_number(self, cursor: Cursor) -> SyntaxTree:
        digits = ""
        while cursor.peek_atom().head.isdigit() or cursor.peek_atom().head == ".":
            atom = cursor.read_atom()
            digits += atom.head
            if atom.has_scripts:
                break
        if not re.fullmatch(r"\d+(?:\.\d+)?|\.\d+", digits):
            raise UnreadableError(f"{digits} is not a number")
        if atom.subscript is not None or atom.prime_count:
            if cursor.peek_atom().is_bracket:
                cursor.read_atom()
            raise UninterpretedError("a number with a subscript is not interpreted")
        return self._apply_exponent(trees.build_number(digits), atom)

    def _read_compound(self, atom: MathAtom) -> SyntaxTree:
        if atom.is_bracket or (atom.head == "{" and len(atom.rows[0]) == 1) or _is_braced_number(atom):
            return self.read_term(atom.rows[0])
        match atom.head:
            case r"\lvert" if atom.closing == r"\rvert":
                return trees.build_call("abs", self.read_term(atom.rows[0]))
            case r"\frac":
                return trees.build_quotient(*map(self.read_term, atom.rows))
            case r"\sqrt" if len(atom.rows) == 1:
                return trees.build_call("sqrt", self.read_term(atom.rows[0]))
            case r"\sqrt":
                radicand, degree = map(self.read_term, atom.rows)
                return trees.build_power(radicand, trees.build_quotient(trees.ONE, degree))
            case r"\binom" if "," not in list_tokens(atom.rows[1]):
                total, chosen = map(self.read_term, atom.rows)
                remainder = trees.build_sum([("+", total), ("-", chosen)])
                top, first, second = map(self._build_factorial, (total, chosen, remainder))
                return trees.build_product([("*", top), ("/", first), ("/", second)])
            case r"\begin{cases}":
                return self.read_cases(atom.rows[0])
            case r"\infty":
                raise UnreadableError(r"\infty is read only as an end of an integral or a limit")
        if commands.BRACKETS.get(atom.head) == atom.closing or (atom.rows and not atom.closing):
            raise UninterpretedError(f"{atom.head} is not interpreted")
        raise UnreadableError(f"{atom.head}{atom.closing and '...' + atom.closing} is not interpreted")

    def _build_factorial(self, operand: SyntaxTree) -> SyntaxTree:
        self.integers |= trees.list_variables(operand)
        return trees.build_call("gamma", trees.build_sum([("+", operand), ("+", trees.ONE)]))

    def _apply_exponent(self, base: SyntaxTree, atom: MathAtom) -> SyntaxTree:
        """Return `base` to the power of the superscript of `atom`, if it has one."""
        if atom.superscript is None:
            return base
        if list_tokens(atom.superscript) == ("+",) and atom.is_bracket:
            return trees.build_call("max", base, trees.ZERO)
        if get_decoration(atom) and not (atom.superscript[0].head == "(" and atom.head == "e"):
            raise UninterpretedError("its superscript may not be an exponent")
        exponent = self.read_term(atom.superscript)
        return trees.build_call("exp", exponent) if base == trees.EULER else trees.build_power(base, exponent)

    def _read_operator(self, atom: MathAtom, cursor: Cursor) -> SyntaxTree:
        """Pass an expectation, a sum or the like, which is an unknown."""
        reason = f"{format_row((replace(atom, subscript=None, superscript=None),))} is not interpreted"
        argument = cursor.peek_atom()
        if not argument.is_bracket or atom.head in commands.BIG_OPERATORS - {r"\Pr"}:
            if atom.subscript is None or atom.head not in commands.FONTS or cursor.is_at_factor:
                cursor.read_rest()
            raise UninterpretedError(reason)
        cursor.read_atom()
        # E(X - m)^2 usually means the expectation of the square, and E(X)^2 the square of the expectation.
        if argument.superscript and is_simple(argument.rows[0]):
            return self._apply_exponent(
                self._make_unknown((atom, replace(argument, superscript=None)), reason), argument
            )
        raise UninterpretedError(reason)

    def _read_named_function(self, atom: MathAtom, cursor: Cursor) -> SyntaxTree:
        name = atom.head[1:]
        if name in ("min", "max") and (atom.has_scripts or not cursor.peek_atom().is_bracket):
            cursor.read_rest()
            raise UninterpretedError(f"{atom.head} over a set is not interpreted")
        if not cursor.peek_atom().is_bracket:
            argument = self._read_bare_argument(atom, cursor)
            if (
                commands.FUNCTIONS[name] == "log"
                and argument[:2] == ("call", "gamma")
                and not atom.has_scripts
            ):
                return trees.build_call("loggamma", *argument.children)
            return self._apply_named_function(atom, [argument])
        bracket = cursor.read_atom()
        is_logarithm = commands.FUNCTIONS[name] == "log"
        if is_logarithm and (bracket.has_scripts or cursor.peek_atom().head in ("!", bracket.head)):
            cursor.read_rest()
            raise UninterpretedError(f"the argument of {atom.head} has no clear extent")
        rows = split_row(bracket.rows[0], ",")
        has_set = bool({r"\dots", ":", r"\mid"} & {each.head for each in bracket.rows[0]})
        if has_set or bracket.subscript or (len(rows) > 1) != (name in ("min", "max", "pow")):
            raise UninterpretedError(f"{atom.head} with these arguments is not interpreted")
        return self._apply_exponent(
            self._apply_named_function(atom, [self.read_term(row) for row in rows]), bracket
        )

    def _read_bare_argument(self, function: MathAtom, cursor: Cursor) -> SyntaxTree:
        r"""Read the argument in `\log x` or `\sin 2x`. It ends at the next operator or function."""
        start = cursor.index
        if len(self._expanding) > limits.MAX_NESTING:
            raise UnreadableError(f"the nesting is deeper than the limit of {limits.MAX_NESTING} levels")
        with self._guard_expansion(f"{function.head} at {id(cursor)}, {start}"):
            factors = [self._read_signed_factor(cursor)]
        # In \sin 2x and \log 2\pi\sigma, the coefficient shows that the product is the argument.
        has_coefficient = is_number(cursor.row[start : cursor.index])
        while has_coefficient and get_name(cursor.peek_atom()) and not cursor.peek_atom(1).is_bracket:
            factors.append(self._read_signed_factor(cursor))
        following = cursor.peek_atom().head
        if following == "/" or (cursor.is_at_factor and following[1:] not in commands.FUNCTIONS):
            cursor.read_rest()
            raise UninterpretedError(f"the argument of {function.head} has no clear extent")
        return trees.build_product([("*", factor) for factor in factors])

    def _apply_named_function(self, atom: MathAtom, arguments: list[SyntaxTree]) -> SyntaxTree:
        name = atom.head[1:]
        function = commands.FUNCTIONS[name]
        if list_tokens(atom.superscript or ()) == _MINUS_ONE:
            function = _INVERSES.get(name)
            name = ""
            atom = replace(atom, superscript=None)
        if atom.prime_count or (atom.subscript and name != "log"):
            raise UninterpretedError(f"{format_row((atom,))} is not interpreted")
        if name == "pow" and len(arguments) == 2:
            value = trees.build_power(*arguments)
        elif name in _RECIPROCALS:
            top, bottom = (
                trees.build_call(part, *arguments) if part else trees.ONE for part in _RECIPROCALS[name]
            )
            value = trees.build_quotient(top, bottom)
        elif function is None:
            raise UninterpretedError(f"{format_row((atom,))} is not interpreted")
        else:
            value = trees.build_call(function, *arguments)
        if atom.subscript:
            value = trees.build_quotient(value, trees.build_call("log", self.read_term(atom.subscript)))
        return self._apply_exponent(value, atom)

    def _read_name(self, name: str, atom: MathAtom, cursor: Cursor) -> SyntaxTree:
        following = cursor.peek_atom()
        if name in ("const", "const.", "constant") or (
            following.is_bracket and _LANDAU_SYMBOL.fullmatch(name)
        ):
            raise UnreadableError(f"{format_row((atom,))} stands for a different quantity at each use")
        if following.is_bracket and (call := self._read_call(name, atom, cursor)) is not None:
            return call
        if atom.prime_count:
            if cursor.is_at_factor:
                raise UnreadableError("a prime before a factor may be a transposition")
            raise UninterpretedError("a primed variable may be a derivative")
        if name in ("upright_d", "d") and self._is_prefix(name, following):
            raise UnreadableError("a differential outside an integral is not interpreted")
        is_operator = (
            atom.head.startswith(r"\operatorname") or name in commands.FUNCTION_WORDS
        ) and cursor.is_at_factor
        if is_operator or (name in ("Delta", "delta", "E") and self._is_prefix(name, following)):
            cursor.read_rest()
            raise UninterpretedError(f"{atom.head} may be an operator")
        value = self.read_variable(name)
        return (
            value
            if get_decoration(atom) and name == get_plain_name((atom,))
            else self._apply_exponent(value, atom)
        )

    def _is_prefix(self, name: str, following: MathAtom) -> bool:
        is_variable = name in self.notation.variables or name in self.definitions
        return name == "upright_d" or not (
            is_variable or self.notation.prefers_products or not get_name(following)
        )

    def read_variable(self, name: str) -> SyntaxTree:
        """Return the value of `name`: its binding, its definition, a constant, or a variable."""
        if name in self.bindings:
            return self.bindings[name]
        if definition := self.definitions.get(name):
            self.used_definitions[name] = definition
            with self._guard_expansion(name):
                return self.read_term(definition.body)
        is_reserved = name in ("oo", "inf") or (name in ("e", "pi") and name in self.notation.shadowed)
        return trees.build_name(f"{name}_" if is_reserved else name)

    @contextmanager
    def _guard_expansion(self, key: str) -> Iterator[None]:
        if key in self._expanding or len(self._expanding) > limits.MAX_NESTING:
            raise UnreadableError(
                f"the definition of {key} is circular, or over {limits.MAX_NESTING} levels deep"
            )
        self._expanding.append(key)
        try:
            yield
        finally:
            self._expanding.pop()

    def _read_call(self, name: str, atom: MathAtom, cursor: Cursor) -> SyntaxTree | None:
        """Read `name` before a bracket as a function, or return None if it is a factor."""
        bracket = cursor.peek_atom()
        rows = split_arguments(bracket)
        order = atom.prime_count
        if (decoration := get_decoration(atom)) and re.fullmatch(r"\([1-4]\)", decoration):
            order = int(decoration[1])
            atom = replace(atom, superscript=None)
            name = get_name(atom) or name
        function = self._find_function(name, atom, rows)
        if self._is_factor(name, atom, bracket, function is not None):
            return None
        cursor.read_atom()
        is_inverse = list_tokens(atom.superscript or ()) == _MINUS_ONE
        if function is None or bracket.subscript or bracket.prime_count or (order and len(rows) > 1):
            raise UninterpretedError(
                f"{format_row((atom,))} is not a defined function, and may not be a factor"
            )
        arguments = [self.read_term(row) for row in rows]
        if order:
            variable = trees.build_fresh_name(
                "x", [*arguments, *self.bindings.values()], self.notation.variables
            )
            value = trees.build_derivative(function([variable]), variable, order, arguments[0])
        else:
            value = function(arguments)
        has_exponent = atom.superscript is not None and not is_inverse and not get_decoration(atom)
        return self._apply_exponent(self._apply_exponent(value, atom) if has_exponent else value, bracket)

    def _is_factor(self, name: str, atom: MathAtom, bracket: MathAtom, is_function: bool) -> bool:
        has_exponent = atom.superscript is not None and not get_decoration(atom)
        is_variable = name in self.notation.variables or name in self.definitions or name in self.bindings
        if len(split_arguments(bracket)) > 1 or atom.prime_count:
            return False
        if name in list_names(bracket.rows[0]) and get_plain_name(bracket.rows[0]) != name:
            return not is_function or (is_variable and name not in _BUILT_IN)
        if is_function and is_variable and name not in _BUILT_IN and not is_simple(bracket.rows[0]):
            raise UnreadableError(f"{name} is both a variable and a function, so {name}(...) is ambiguous")
        if is_function or (is_argument_list(bracket) and not (has_exponent and is_variable)):
            return False
        if name in ("e", "pi") and (has_exponent or name not in self.notation.functions):
            return True
        if name in self.notation.functions and not (has_exponent and is_variable):
            return False
        is_power = has_exponent and list_tokens(atom.superscript or ()) != _MINUS_ONE
        return is_variable or is_power or self.notation.prefers_products

    def _find_function(
        self, name: str, atom: MathAtom, rows: Sequence[Row]
    ) -> Callable[[list[SyntaxTree]], SyntaxTree] | None:
        is_inverse = list_tokens(atom.superscript or ()) == _MINUS_ONE
        key = get_function_key(name, [get_plain_name(row) or "" for row in rows])
        if definition := self.definitions.get(key):
            if is_inverse or len(definition.parameters) != len(rows):
                return None
            return lambda arguments: self._apply_definition(definition, arguments)
        function = _BUILT_IN_BY_ARITY.get(len(rows), {}).get(name)
        if function and is_inverse:
            function = _INVERSES.get(function)
        if function is None or name in self.notation.shadowed:
            return None
        return lambda arguments: trees.build_call(function, *arguments)

    def _apply_definition(self, definition: LatexDefinition, arguments: list[SyntaxTree]) -> SyntaxTree:
        self.used_definitions[definition.key] = definition
        bindings = dict(zip(definition.parameters, arguments, strict=True))
        with self._guard_expansion(definition.key):
            if all(self.read_variable(name) == value for name, value in bindings.items()):
                return self.read_term(definition.body)
            return self.read_with(bindings, definition.body)


def _is_braced_number(atom: MathAtom) -> bool:
    return atom.head == "{" and is_number(atom.rows[0])


def _check_juxtaposition(left: MathAtom, right: MathAtom) -> None:
    """Refuse neighbours that may not be a product: 2 1/2 as a mixed number, and x1 as a name."""
    if (
        left.head.isdigit()
        and not left.has_scripts
        and right.head == r"\frac"
        and all(map(is_number, right.rows))
    ):
        raise UnreadableError("a number before a numeric fraction may be a mixed number")
    if right.head.isdigit() and not right.has_scripts and get_name(left) and not left.superscript:
        raise UnreadableError("a digit after a letter may be part of its name")


def _list_indices(row: Row) -> set[str]:
    """Return the index variables of the sums and products in `row`."""
    subscripts = [atom.subscript for atom in row if atom.head in (r"\sum", r"\prod") and atom.subscript]
    return {name for subscript in subscripts if (name := get_name(subscript[0]))}


def _list_subscript_names(row: Row) -> set[str]:
    """Return the names that occur free in subscripts and decorations, at any depth."""
    names: set[str] = set()
    for atom in row:
        if get_name(atom):
            names |= list_names(atom.subscript or ()) | (
                list_names(atom.superscript or ()) if get_decoration(atom) else set()
            )
        for inner in (*atom.rows, atom.superscript or ()):
            names |= _list_subscript_names(inner) - _list_indices(inner)
    return names
