"""The parser of the expression language. It builds unevaluated SymPy trees.

Only rational constants are folded. `x/x` and `sqrt(x)**2` keep their shape, and so their domain.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from fractions import Fraction

import sympy
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from verify import limits
from verify.errors import InputError, format_value
from verify.mathematics import nodes
from verify.mathematics.expressions import syntax
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.expressions.sizes import estimate_expanded_size
from verify.mathematics.expressions.syntax import SyntaxTree
from verify.mathematics.functions import FUNCTIONS_BY_NAME, FUNCTIONS_BY_SYMPY_FUNCTION
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation
from verify.mathematics.numbers import parse_rational

type ExpressionLike = str | int | Fraction | sympy.Basic

_UNARY_FUNCTIONS = {
    "abs": sympy.Abs,
    "sqrt": sympy.sqrt,
    "exp": sympy.exp,
    "log": sympy.log,
    "ln": sympy.log,
    "G": G,
    "Ginv": Ginv,
    "g": nodes.PivotDensity,
}
_EXTREMUM_FUNCTIONS = {"min": Least, "max": Greatest}
_RESERVED_NAMES = ("abs", "sqrt", "exp", "log", "Ginv", *_EXTREMUM_FUNCTIONS)  # never a variable
_BINDER_USAGES = {
    "diff": "diff(f, x), or diff(f, x, a) for the value at x = a",
    "limit": "limit(f, x, a)",
    "integrate": "integrate(f, (x, a, b))",
}
_CLASS_FUNCTIONS = ("symmetric", "unimodal", "logconcave")
_CALLABLE_NAMES = (
    *_EXTREMUM_FUNCTIONS,
    *_UNARY_FUNCTIONS,
    *FUNCTIONS_BY_NAME,
    *_BINDER_USAGES,
    *_CLASS_FUNCTIONS,
    "coverage",
)
CONSTANTS = {"pi": sympy.pi, "e": sympy.exp(1, evaluate=False), "oo": sympy.oo, "inf": sympy.oo}


def parse(text: str) -> sympy.Basic:
    """Parse a numeric expression or a statement, simplifying nothing but rational constants.

    Parameters
    ----------
    text : str
        Text in the expression language. Every name but the constants and functions is a real variable.

    Returns
    -------
    sympy.Basic
        The unevaluated tree. Decimals become exact rationals.

    Raises
    ------
    InputError
        If `text` has a syntax error, or exceeds the limit on length, nesting or expanded size.

    Examples
    --------
    >>> parse("0.1 + 0.2 <= lambda^2")
    3/10 <= lambda**2
    """
    return build_expression(syntax.parse_syntax_tree(text), text)


def build_expression(tree: SyntaxTree, text: str) -> sympy.Basic:
    return _ExpressionBuilder(text).build_node(tree)


def is_statement(expression: sympy.Basic) -> bool:
    """Return whether `expression` is Boolean and not numeric. SymPy counts a Symbol as both."""
    return isinstance(expression, Relational | BooleanFunction | BooleanAtom)


def parse_formula(
    expression: str | sympy.Basic, variables: tuple[sympy.Symbol, ...], role: str
) -> sympy.Expr:
    """Parse a numeric formula, as text or SymPy, in `variables` only. Errors name it by `role`."""
    parsed = parse(expression) if isinstance(expression, str) else expression
    if not isinstance(parsed, sympy.Expr):
        raise InputError(f"{role} must be a formula with a numeric value, but is {format_value(expression)}.")
    variables_by_name = {variable.name: variable for variable in variables}
    if unknown_names := sorted({symbol.name for symbol in parsed.free_symbols} - set(variables_by_name)):
        raise InputError(
            f"{role} may use only {', '.join(variables_by_name)}, but uses {format_value(unknown_names[0])}."
        )
    if parsed.has(G, Ginv):
        raise InputError(f"{role} may not use G or Ginv; write it in {', '.join(variables_by_name)}.")
    parsed = convert_sympy_functions(parsed)
    if parsed.has(nodes.Binder, nodes.PivotDensity, nodes.Coverage, nodes.CdfClass):
        raise InputError(
            f"{role} may not use diff, limit, integrate, g or coverage; write it in closed form."
        )
    validate_constants(parsed)
    return substituted(parsed, {symbol: variables_by_name[symbol.name] for symbol in parsed.free_symbols})


def validate_constants(expression: sympy.Basic) -> None:
    """Raise InputError if `expression` has a Float or an infinity.

    SymPy folds Floats in binary and leaves no trace of it: `x + 1e-17*x` becomes `1.0*x`.
    """
    if floats := expression.atoms(sympy.Float):
        raise InputError(
            f"The SymPy expression has the Float {format_value(min(floats))}, which SymPy may have rounded; "
            'write the expression as text, or the number as sympy.Rational("0.1").'
        )
    if _has_infinite_operand(expression):
        raise InputError(
            "oo and inf mean infinity, which is not a real number; rename a variable of that name, "
            "or omit the bound: write x > 0 for 0 < x < oo."
        )


def _has_infinite_operand(node: sympy.Basic) -> bool:
    """Return whether `node` has an infinity that is not an end of a limit or an integral."""
    end_index = 2 if isinstance(node, nodes.Limit | nodes.Integral) else len(node.args)
    operands = [*node.args[:end_index], *(end for end in node.args[end_index:] if not end.is_Number)]
    return node in (sympy.oo, -sympy.oo) or any(map(_has_infinite_operand, operands))


def substituted(
    expression: sympy.Basic, replacements: Mapping[sympy.Basic, sympy.Basic], captures: bool = False
) -> sympy.Basic:
    """Replace subexpressions as `xreplace` does, but without evaluation, which preserves the domain.

    Parameters
    ----------
    expression : sympy.Basic
        A quantity or a statement.
    replacements : mapping
        The replacement of each subexpression, usually of each symbol.
    captures : bool, default False
        Whether a replacement depends on the variable of an enclosing diff, limit or integrate, as an
        abbreviation does. Otherwise that variable is renamed where they clash.

    Returns
    -------
    sympy.Basic
        The unevaluated result.

    Raises
    ------
    InputError
        If `captures`, and a bound variable has a replacement.

    Examples
    --------
    >>> format_expression(substituted(parse("x/y"), {parse("y"): parse("x")}))
    'x/x'
    """
    if expression in replacements:
        return replacements[expression]
    arguments = list(expression.args)
    scopes = [replacements] * len(arguments)
    if isinstance(expression, nodes.Binder):
        body, variable = arguments[:2]
        if captures and variable in replacements:
            raise InputError(
                f"{format_value(variable)} is both defined and the variable of a diff, limit or "
                "integrate; rename one."
            )
        inner = {
            key: value
            for key, value in replacements.items()
            if variable not in key.free_symbols and body.has(key)
        }
        used_symbols = {*value.free_symbols for value in inner.values()}
        if not captures and variable in used_symbols:
            names = {symbol.name for symbol in used_symbols | body.atoms(sympy.Symbol)}
            inner[variable] = sympy.Symbol(max(names, key=len) + "_", real=True)
        scopes[:2] = inner, inner
    return rebuild_node(
        expression,
        [substituted(argument, scope, captures) for argument, scope in zip(arguments, scopes, strict=True)],
    )


def convert_sympy_functions(expression: sympy.Basic) -> sympy.Basic:
    """Replace SymPy's functions, derivatives, limits and integrals by the nodes of the language."""
    if isinstance(expression, sympy.Derivative | sympy.Limit | sympy.Integral):
        return _convert_sympy_binder(expression)
    arguments = [convert_sympy_functions(argument) for argument in expression.args]
    if isinstance(expression, sympy.polygamma) and arguments[0] == 0:
        return nodes.Digamma(arguments[1])
    if declaration := FUNCTIONS_BY_SYMPY_FUNCTION.get(expression.func):
        return declaration.node(*arguments)
    return rebuild_node(expression, arguments)


def _convert_sympy_binder(expression: sympy.Derivative | sympy.Limit | sympy.Integral) -> sympy.Expr:
    body = convert_sympy_functions(expression.args[0])
    if isinstance(expression, sympy.Limit):
        variable, point, direction = expression.args[1:]
        if point.is_infinite or str(direction) == "+-":
            return nodes.Limit(body, variable, convert_sympy_functions(point))
        step = sympy.Symbol(max(map(str, expression.atoms(sympy.Symbol)), key=len) + "_", real=True)
        nearby = sympy.Add(
            convert_sympy_functions(point), (1 if str(direction) == "+" else -1) / step, evaluate=False
        )
        return nodes.Limit(substituted(body, {variable: nearby}), step, sympy.oo)
    for variable, *rest in expression.args[1:]:
        if isinstance(expression, sympy.Integral) and len(rest) == 2:
            body = nodes.Integral(body, variable, *map(convert_sympy_functions, rest))
        elif (
            isinstance(expression, sympy.Derivative) and rest[0].is_Integer and rest[0] <= limits.MAX_NESTING
        ):
            for _ in range(rest[0]):
                body = nodes.Derivative(body, variable, variable)
        else:
            raise InputError(
                f"{format_value(expression)} is not in the expression language; give an integral both ends, "
                f"and a derivative an order of at most {limits.MAX_NESTING}."
            )
    return body


def rebuild_node(node: sympy.Basic, arguments: list[sympy.Basic]) -> sympy.Basic:
    """Return `node` with new `arguments`, unevaluated."""
    if tuple(arguments) == node.args:
        return node
    accepts_evaluate = isinstance(node, sympy.Expr | Relational)
    return node.func(*arguments, evaluate=False) if accepts_evaluate else node.func(*arguments)


class _ExpressionBuilder:
    def __init__(self, text: str) -> None:
        self.text = text

    def make_error(self, tree: SyntaxTree, cause: str) -> InputError:
        return syntax.make_syntax_error(self.text, tree.column, cause)

    def build_quantity(self, tree: SyntaxTree) -> sympy.Expr:
        expression = self.build_node(tree)
        if is_statement(expression):
            raise self.make_error(tree, "expected a number here, but this is a comparison.")
        return expression

    def build_statement(self, tree: SyntaxTree) -> sympy.Basic:
        expression = self.build_node(tree)
        if not is_statement(expression):
            raise self.make_error(tree, "expected a comparison here, such as x > 0.")
        return expression

    def build_node(self, tree: SyntaxTree) -> sympy.Basic:
        match tree.kind:
            case "number":
                return sympy.Rational(parse_rational(tree.text, f"The number at column {tree.column}"))
            case "name" if tree.text in _RESERVED_NAMES:
                raise self.make_error(tree, f"{tree.text} is a function; write {tree.text}(...).")
            case "name":
                return CONSTANTS[tree.text] if tree.text in CONSTANTS else sympy.Symbol(tree.text, real=True)
            case "negative":
                return _build_negative(self.build_quantity(tree.children[0]))
            case "**" if tree.children[0].kind == "name" and tree.children[0].text == "e":
                return sympy.exp(self.build_quantity(tree.children[1]), evaluate=False)
            case "**":
                return self.build_power(tree, *map(self.build_quantity, tree.children))
            case "not":
                return Negation(self.build_statement(tree.children[0]))
            case "if":
                return IfElse(
                    self.build_statement(tree.children[0]), *map(self.build_quantity, tree.children[1:])
                )
            case "series":
                return self.build_series(tree)
            case "call":
                return self.build_call(tree)
            case "tuple":
                raise self.make_error(
                    tree, "a tuple is allowed only as the range of integrate(f, (x, a, b))."
                )
        raise self.make_error(
            tree, "lists and name=value are not allowed in an expression; write == for equality."
        )

    def check_size(self, tree: SyntaxTree, expression: sympy.Expr) -> sympy.Expr:
        if estimate_expanded_size(expression) > limits.MAX_DEGREE:
            raise self.make_error(
                tree, f"the expansion exceeds the limit of {limits.MAX_DEGREE:,} digits or factors."
            )
        return expression

    def build_power(self, tree: SyntaxTree, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        power = self.check_size(tree, sympy.Pow(base, exponent, evaluate=False))
        is_foldable = base.is_Rational and exponent.is_Integer and (base != 0 or exponent >= 0)
        return base**exponent if is_foldable else power

    def build_call(self, tree: SyntaxTree) -> sympy.Basic:
        name = tree.text
        if name in _BINDER_USAGES:
            return self.build_binder(tree)
        if name in _CLASS_FUNCTIONS:
            return self.build_cdf_class(tree)
        if name not in _CALLABLE_NAMES:
            raise self.make_error(tree, _describe_unknown_function(name))
        if name in _EXTREMUM_FUNCTIONS:
            if len(tree.children) < 2:
                raise self.make_error(tree, f"{name} takes two or more arguments.")
            return _EXTREMUM_FUNCTIONS[name](*map(self.build_quantity, tree.children))
        declaration = FUNCTIONS_BY_NAME.get(name)
        argument_count = declaration.argument_count if declaration else 1
        if len(tree.children) != argument_count:
            raise self.make_error(
                tree, f"{name} takes {'one argument' if argument_count == 1 else 'two arguments'}."
            )
        arguments = map(self.build_quantity, tree.children)
        if name == "coverage":
            return nodes.Coverage(*arguments, sympy.Symbol("alpha", real=True), Str("equal-tails"))
        return (declaration.node if declaration else _UNARY_FUNCTIONS[name])(*arguments, evaluate=False)

    def build_binder(self, tree: SyntaxTree) -> sympy.Expr:
        name, children = tree.text, tree.children
        if name == "integrate":
            is_valid = len(children) == 2 and children[1].kind == "tuple" and len(children[1].children) == 3
            children = (children[0], *children[1].children) if is_valid else ()
        else:
            children = (*children, children[1]) if name == "diff" and len(children) == 2 else children
            is_valid = len(children) == 3
        if not is_valid or children[1].kind != "name" or children[1].text in CONSTANTS:
            raise self.make_error(tree, f"write {_BINDER_USAGES[name]}, where x is a variable.")
        node = {"diff": nodes.Derivative, "limit": nodes.Limit, "integrate": nodes.Integral}[name]
        return node(*map(self.build_quantity, children))

    def build_cdf_class(self, tree: SyntaxTree) -> sympy.Basic:
        subject = ", ".join(format_expression(self.build_quantity(child)) for child in tree.children)
        if (name := f"{tree.text}({subject})") not in nodes.CDF_CLASS_NAMES:
            raise self.make_error(tree, f"the classes of G are {', '.join(nodes.CDF_CLASS_NAMES)}.")
        return nodes.CdfClass(Str(name))

    def build_series(self, tree: SyntaxTree) -> sympy.Basic:
        if tree.text in ("and", "or"):
            return (AllOf if tree.text == "and" else AnyOf)(*map(self.build_statement, tree.children))
        first, *rest = operands = [self.build_quantity(child) for child in tree.children]
        pairs = list(zip(tree.operators, rest, strict=True))
        if tree.text in syntax.COMPARISONS:
            comparisons = [
                sympy.Rel(left, right, operator, evaluate=False)
                for left, (operator, right) in zip(operands, pairs, strict=False)
            ]
            return AllOf(*comparisons) if len(comparisons) > 1 else comparisons[0]
        if tree.text in "+-":
            terms = [first, *(term if sign == "+" else _build_negative(term) for sign, term in pairs)]
            return self.fold_constants(tree, sympy.Add, terms)
        return self.fold_constants(
            tree,
            sympy.Mul,
            [
                first,
                *(factor if operator == "*" else _build_reciprocal(factor) for operator, factor in pairs),
            ],
        )

    def fold_constants(self, tree: SyntaxTree, operation: type, operands: list[sympy.Expr]) -> sympy.Expr:
        constants = [operand for operand in operands if operand.is_Rational]
        self.check_size(tree, sympy.Mul(*constants, evaluate=False))
        return operation(*operands, evaluate=len(constants) == len(operands))


def _describe_unknown_function(name: str) -> str:
    spellings = {known.lower(): known for known in reversed(_CALLABLE_NAMES)}
    nearest = get_close_matches(name.lower(), spellings, n=1)
    remedy = f"did you mean {spellings[nearest[0]]}? Otherwise write" if nearest else "write"
    return f"{format_value(name)} is not a function; {remedy} * for a product."


def _build_negative(value: sympy.Expr) -> sympy.Expr:
    return -value if value.is_Number else sympy.Mul(-1, value, evaluate=False)


def _build_reciprocal(value: sympy.Expr) -> sympy.Expr:
    return 1 / value if value.is_Rational and value != 0 else sympy.Pow(value, -1, evaluate=False)
