"""Read integrals, limits, derivatives and evaluation brackets."""

from dataclasses import replace

from verify.mathematics.expressions.latex import commands, trees
from verify.mathematics.expressions.latex.layout import MathAtom, Row, list_tokens, split_row
from verify.mathematics.expressions.latex.notation import get_name, get_plain_name, list_names
from verify.mathematics.expressions.latex.rows import Cursor, find_differential, get_differential
from verify.mathematics.expressions.latex.terms import TermReader, UninterpretedError
from verify.mathematics.expressions.syntax import SyntaxTree

_INFINITIES = {
    (r"\infty",): trees.INFINITY,
    ("+", r"\infty"): trees.INFINITY,
    ("-", r"\infty"): trees.build_negative(trees.INFINITY),
}
_REAL_LINE = (r"\mathbb", "{", "R", "}")
_SIDES = {r"\downarrow": "+", r"\uparrow": "-"}
_MAX_ORDER = 6


def read_calculus(reader: TermReader, atom: MathAtom, cursor: Cursor) -> SyntaxTree | None:
    """Read the integral, limit, derivative or evaluation that `atom` starts; None if it starts none."""
    if atom.head == r"\int":
        return _read_integral(reader, atom, cursor)
    if atom.head == r"\lim":
        return _read_limit(reader, atom, cursor.read_rest())
    if atom.head == r"\frac" and _is_derivative(reader, atom):
        return _read_derivative(reader, atom, cursor)
    if atom.head == "[" and atom.subscript:
        return _read_evaluation(reader, atom)
    return None


def _bind_variable(reader: TermReader, name: str) -> SyntaxTree:
    """Return a bound variable for `name` that captures no variable of an enclosing binding."""
    outer = [value for key, value in reader.bindings.items() if key != name]
    return trees.build_fresh_name(name, outer, ("e", "pi"))


def _read_end(reader: TermReader, row: Row) -> SyntaxTree:
    if list_tokens(row) in _INFINITIES:
        return _INFINITIES[list_tokens(row)]
    if r"\infty" in list_tokens(row):
        raise UninterpretedError(r"arithmetic with \infty is not interpreted")
    return reader.read_term(row)


def _strip_variable(row: Row, name: str) -> Row:
    """Return the a of `name = a`, or `row` if it has no such prefix."""
    return row[2:] if len(row) > 2 and row[1].head == "=" and get_plain_name(row[:1]) == name else row


def _read_integral(reader: TermReader, atom: MathAtom, cursor: Cursor) -> SyntaxTree:
    start = cursor.index
    rest = cursor.read_rest()
    index = find_differential(rest)
    if index is None and rest and rest[0].head == r"\frac" and get_differential(rest[0].rows[0][-2:]):
        numerator, denominator = rest[0].rows
        differential = numerator[-2:]
        integrand: Row = (replace(rest[0], rows=(numerator[:-2] or (MathAtom("1"),), denominator)), *rest[1:])
    elif index is None:
        raise UninterpretedError("an integral with no plain differential is not interpreted")
    elif index == 0 and len(rest) > 2:
        differential = rest[:2]
        integrand = rest[2:]
    else:
        differential = rest[index : index + 2]
        integrand = rest[:index] or (MathAtom("1"),)
        if rest[index + 2 : index + 3] and rest[index + 2].is_bracket:
            raise UninterpretedError("an integral with respect to a measure is not interpreted")
        cursor.index = start + index + 2
    if integrand[-1].head == r"\cdot":
        integrand = integrand[:-1]
    name = get_differential(differential) or ""
    if atom.superscript is None and list_tokens(atom.subscript or ()) == _REAL_LINE:
        lower = trees.build_negative(trees.INFINITY)
        upper = trees.INFINITY
    elif atom.subscript and atom.superscript:
        lower, upper = (
            _read_end(reader, _strip_variable(end, name)) for end in (atom.subscript, atom.superscript)
        )
    else:
        raise UninterpretedError("an integral without two ends is not interpreted")
    variable = _bind_variable(reader, name)
    reader.integration_variable = name
    return trees.build_integral(reader.read_with({name: variable}, integrand), variable, lower, upper)


def _read_limit(reader: TermReader, atom: MathAtom, body: Row) -> SyntaxTree:
    subscript = atom.subscript or ()
    name = get_plain_name(subscript[:1])
    if name is None or len(subscript) < 3 or subscript[1].head not in (r"\to", *_SIDES) or not body:
        raise UninterpretedError("a limit of this form is not interpreted")
    side = _SIDES.get(subscript[1].head)
    target = subscript[2:]
    if list_tokens(target[-1].superscript or ()) in (("+",), ("-",)):
        side = list_tokens(target)[-1]
        target = (*target[:-1], replace(target[-1], superscript=None))
    elif target[-1].head in ("+", "-"):
        side = target[-1].head
        target = target[:-1]
    point = _read_end(reader, target)
    if side is None or point in _INFINITIES.values():
        variable = _bind_variable(reader, name)
        return trees.build_call("limit", reader.read_with({name: variable}, body), variable, point)
    # A one-sided limit at a is the limit of f(a + 1/u) or f(a - 1/u) as u tends to infinity.
    variable = trees.build_fresh_name(name, [point, *reader.bindings.values()], ("e", "pi"))
    argument = trees.build_sum([("+", point), (side, trees.build_quotient(trees.ONE, variable))])
    return trees.build_call("limit", reader.read_with({name: argument}, body), variable, trees.INFINITY)


def _is_derivative(reader: TermReader, atom: MathAtom) -> bool:
    numerator, denominator = atom.rows
    if not numerator or len(denominator) < 2 or numerator[0].head != denominator[0].head:
        return False
    if numerator[0].subscript or denominator[0].has_scripts:
        return False
    if numerator[0].head == "d":  # d/(d + 1) and the like are quotients
        return get_name(denominator[1]) is not None and not {"+", "-"} & {each.head for each in denominator}
    return numerator[0].head in (r"\mathrm{d}", r"\partial")


def _read_derivative(reader: TermReader, atom: MathAtom, cursor: Cursor) -> SyntaxTree:
    numerator, denominator = atom.rows
    operand = numerator[1:] or cursor.read_rest()
    order_text = "".join(list_tokens(numerator[0].superscript or ())) or "1"
    variables: list[str | None] = []
    for part in split_row(denominator, denominator[0].head)[1:]:
        power = "".join(list_tokens(part[0].superscript or ())) if len(part) == 1 else "invalid"
        repeats = int(power) if power.isdigit() and len(power) == 1 else 1
        variables += [get_name(part[0]) if not power or power.isdigit() else None] * repeats
    if (
        None in variables
        or str(len(variables)) != order_text
        or len(variables) > _MAX_ORDER
        or atom.has_scripts
    ):
        raise UninterpretedError("a derivative of this form is not interpreted")
    if not operand or (not numerator[1:] and _has_unclear_extent(operand)):
        raise UninterpretedError("the operand of a derivative has no clear extent")
    names = [name for name in variables if name]
    points = {name: reader.read_variable(name) for name in names}
    bound = {name: _bind_variable(reader, name) for name in points}
    value = reader.read_with(bound, operand)
    for name in names:
        # In dy/dx with y undefined, y is a function of x that the text does not give.
        if bound[name].text not in trees.list_variables(value) and list_names(operand):
            raise UninterpretedError(f"its operand may depend on {name} in a way that is not given")
    if len(points) > 1 and points != bound:
        raise UninterpretedError("a mixed derivative at a point is not interpreted")
    for name in names[:-1]:
        value = trees.build_call("diff", value, bound[name])
    return trees.build_derivative(value, bound[names[-1]], 1, points[names[-1]])


def _has_unclear_extent(operand: Row) -> bool:
    """Return whether d/dx may apply to the first factor of `operand` alone, as in d/dx [u] v."""
    heads = [atom.head for atom in operand]
    has_operator = any(commands.PRODUCT_OPERATORS.get(head) == "*" for head in heads)
    has_derivative = any(atom.head == r"\frac" and get_differential(atom.rows[1]) for atom in operand[1:])
    is_bracketed = operand[0].is_bracket and not operand[0].has_scripts and len(operand) > 1
    return has_operator or has_derivative or is_bracketed


def _read_evaluation(reader: TermReader, atom: MathAtom) -> SyntaxTree:
    """Read [F]_a^b as F(b) - F(a). Without `x = a`, the variable is that of the last integral."""
    body = atom.rows[0]
    lower = atom.subscript or ()
    has_variable = len(lower) > 2 and lower[1].head == "="
    name = get_plain_name(lower[:1]) if has_variable else reader.integration_variable
    if name is None or name not in list_names(body) or not (has_variable or atom.superscript):
        raise UninterpretedError("the variable of an evaluation bracket is not given")
    values = []
    for end in filter(None, (atom.superscript, lower)):
        if {",", "=", r"\to"} & {each.head for each in _strip_variable(end, name)}:
            raise UninterpretedError("an evaluation at several values is not interpreted")
        point = _read_end(reader, _strip_variable(end, name))
        if point in _INFINITIES.values():
            variable = _bind_variable(reader, name)
            values.append(
                trees.build_call("limit", reader.read_with({name: variable}, body), variable, point)
            )
        else:
            values.append(reader.read_with({name: point}, body))
    return trees.build_sum(list(zip("+-", values, strict=False)))
