"""Typesetting of SymPy expressions in conventional mathematical notation.

SymPy's own printer shows an unevaluated tree's redundant nodes, such as `1 \\cdot x` and `- -x`, sorts
`1 - alpha` into `-\\alpha + 1`, and gives no line breakpoints.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import inf

import sympy
from sympy.core.relational import Relational

from verify.mathematics import functions, nodes
from verify.mathematics.latex import escaping
from verify.mathematics.latex.boxes import (
    AND,
    ATOM,
    COMPARISON,
    CONDITIONAL,
    FALLBACK_BREAK_COST,
    IMPLICATION,
    OR,
    POWER,
    PRODUCT,
    SCRIPT_SCALE,
    SUM,
    Box,
    add_brackets,
    concatenate_boxes,
    join_boxes,
    make_leaf,
    make_operator,
)
from verify.mathematics.latex.terms import (
    SignedTerm,
    get_branches,
    get_terms,
    match_equivalence,
    match_implication,
)
from verify.mathematics.numbers import format_rational

RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
FUNCTIONS = {
    "G": "G",
    "Ginv": "G^{-1}",
    "F": "F",
    "Finv": "F^{-1}",
    "Pr": r"\Pr",
    "gamma": r"\Gamma",
    "PivotDensity": "g",
    "atan": r"\arctan",
    **{name: "\\" + name for name in ("exp", "log", "cot", "tan")},
    **{
        node.__name__: declaration.latex or rf"\operatorname{{{declaration.name}}}"
        for node, declaration in functions.FUNCTIONS.items()
        if declaration.latex or declaration.name
    },
}
_EXTREMUM_COMMANDS = {nodes.Least: r"\min", sympy.Min: r"\min", nodes.Greatest: r"\max", sympy.Max: r"\max"}
_CONSTANTS = {
    sympy.pi: r"\pi",
    sympy.E: "e",
    sympy.exp(1, evaluate=False): "e",
    sympy.oo: r"\infty",
    sympy.true: r"\text{true}",
    sympy.false: r"\text{false}",
}
_FUNCTION_LETTERS = ("G", "g", "o", "O", r"\Gamma", r"\Phi", r"\phi", r"\psi")
_CHUNK_LENGTH = 12  # characters of a number or a name that is too long for a line
_MAX_EXPONENT_WIDTH = 7.0


def typeset_expression(node: sympy.Basic, names: Mapping[sympy.Basic, str] | None = None) -> str:
    r"""Typeset `node` without delimiters. `names` gives the LaTeX of chosen subexpressions.

    >>> from verify import parse
    >>> print(typeset_expression(parse("(-alpha + 1) / (1 + alpha) <= 1*x - -2")))
    \frac{1 - \alpha}{1 + \alpha} \le x + 2
    """
    return LatexPrinter(names or {}).typeset_node(node).tex


@dataclass(frozen=True)
class LatexPrinter:
    """A fraction, root or case list wider than `max_width` ems is written in a breakable form."""

    names: Mapping[sympy.Basic, str] = field(default_factory=dict)
    max_width: float = inf
    inline: bool = False  # fractions are small, and cases are in words
    use_slash: bool = False  # fractions have a slash, as in an exponent

    def typeset_node(self, node: sympy.Basic) -> Box:
        if node in self.names or node in _CONSTANTS:
            return make_leaf(self.names.get(node) or _CONSTANTS[node])
        if node.is_Symbol:
            name = make_leaf(escaping.typeset_symbol(node.name))
            return name if name.width < self.max_width else _make_breakable_text(node.name, "mathit")
        if isinstance(node, Relational):
            return concatenate_boxes(
                [
                    self.typeset_operand(node.lhs, SUM),
                    make_relation_box(node),
                    self.typeset_operand(node.rhs, SUM),
                ],
                COMPARISON,
            )
        if isinstance(node, nodes.CdfClass):
            shape, _, subject = node.class_name.removesuffix(")").partition("(")
            return make_leaf(rf"{subject} \text{{ is {shape.replace('log', 'log-')}}}", COMPARISON)
        if isinstance(node, nodes.Binder):
            return self.typeset_binder(node)
        if isinstance(node, nodes.Coverage):
            return concatenate_boxes([make_leaf("C"), self.typeset_arguments(node.args[:1])])
        if node.is_Boolean:
            return self.typeset_boolean(node)
        if isinstance(node, nodes.IfElse | sympy.Piecewise):
            return self.typeset_cases(get_branches(node))
        if (node.is_Number and node is not sympy.nan) or node.is_Add or node.is_Mul or node.is_Pow:
            return self.typeset_sum(get_terms(node))
        if node.is_Function:
            return self.typeset_function(node)
        return make_leaf(sympy.latex(node))  # an integral, say, which a computed claim may show

    @property
    def exponent_scale(self) -> float:
        """The font scale of an exponent. It is 1 for a nested one, as TeX has only two script sizes."""
        return 1 if self.use_slash else SCRIPT_SCALE

    def typeset_operand(self, node: sympy.Basic, min_precedence: int) -> Box:
        return _parenthesize(self.typeset_node(node), min_precedence)

    def typeset_sum(self, terms: list[SignedTerm]) -> Box:
        first, *others = terms
        parts = [self.typeset_product(first, bare=not others and not first.is_negative)]
        if first.is_negative:
            parts.insert(0, make_leaf("-", width=0.8))
        for term in others:
            parts += [make_operator(" - " if term.is_negative else " + ", SUM), self.typeset_product(term)]
        return concatenate_boxes(parts, SUM) if parts[1:] else parts[0]

    def typeset_product(self, term: SignedTerm, bare: bool = False) -> Box:
        """Typeset `term` without its sign. If `bare`, a single factor needs no parentheses."""
        magnitude = term.magnitude
        is_decimal = term.magnitude.denominator % 5 == 0 and "/" not in format_rational(term.magnitude)
        numerator_coefficient, denominator_coefficient = (
            (magnitude, Fraction(1)) if is_decimal else map(Fraction, magnitude.as_integer_ratio())
        )
        if not term.denominator and denominator_coefficient == 1:
            factors = self.typeset_factors(numerator_coefficient, term.numerator)
            return factors if bare else _parenthesize(factors, PRODUCT)
        inner = replace(self, inline=True, use_slash=self.inline)  # fractions nest only two deep
        numerator = inner.typeset_factors(numerator_coefficient, term.numerator)
        denominator = inner.typeset_factors(denominator_coefficient, term.denominator)
        width = max(numerator.width, denominator.width) * (SCRIPT_SCALE if self.inline else 1) + 0.3
        if self.use_slash or width > self.max_width:
            return concatenate_boxes(
                [
                    _parenthesize(numerator, PRODUCT),
                    make_operator("/", PRODUCT),
                    _parenthesize(denominator, POWER),
                ],
                PRODUCT,
            )
        return make_leaf(
            rf"\frac{{{numerator.tex}}}{{{denominator.tex}}}", PRODUCT, width, 1 if self.inline else 3
        )

    def typeset_factors(self, coefficient: Fraction, powers: list[tuple[sympy.Expr, sympy.Expr]]) -> Box:
        boxes = [self.typeset_power(*power) for power in powers]
        if coefficient != 1 or not boxes:
            text = format_rational(coefficient)
            tex = make_leaf(escaping.typeset_number(text), PRODUCT if "e" in text else ATOM)
            boxes.insert(0, tex if tex.width < self.max_width else _make_breakable_number(text))
        if len(boxes) == 1:
            return boxes[0]
        parts = [_parenthesize(boxes[0], PRODUCT)]
        for box in (_parenthesize(item, PRODUCT) for item in boxes[1:]):
            # Without a dot, g(x + 1) would read as a function value, and d x as a differential.
            is_call = parts[-1].tex in _FUNCTION_LETTERS and re.match(r"(\\[bB]ig+l)?\(", box.tex)
            if box.tex[0].isdigit() or box.tex.startswith(r"\frac") or is_call or parts[-1].tex == "d":
                parts += [make_operator(r" \cdot ", PRODUCT), box]
            else:
                needs_thin_space = r"\math" in parts[-1].tex or box.tex.startswith(
                    (r"\math", "G", "F", r"\Phi")
                )
                parts += [make_operator(r"\," if needs_thin_space else "", PRODUCT, r"\times "), box]
        return concatenate_boxes(parts, PRODUCT)

    def typeset_power(self, base: sympy.Expr, exponent: sympy.Expr) -> Box:
        if exponent == 1:
            return self.typeset_node(base)
        inner = self.typeset_node(base)
        if exponent == sympy.S.Half and inner.width + 1.2 < self.max_width:
            return make_leaf(rf"\sqrt{{{inner.tex}}}", POWER, inner.width + 1.2, inner.bracket_size)
        script = replace(self, use_slash=True, inline=True).typeset_node(exponent)
        if script.width > max(self.max_width / 3, 3):
            return concatenate_boxes([make_leaf(r"\operatorname{pow}"), _make_list_box([inner, script])])
        superscript = make_leaf(
            f"^{script.tex}" if len(script.tex) == 1 else f"^{{{script.tex}}}",
            width=self.exponent_scale * script.width,
        )
        is_atomic = inner.precedence == ATOM and not (base.is_Function and not isinstance(base, sympy.Abs))
        return concatenate_boxes([inner if is_atomic else add_brackets(inner), superscript], POWER)

    def typeset_binder(self, node: nodes.Binder) -> Box:
        """Its precedence is that of a sum, so that no following factor seems to be part of its body."""
        script = replace(self, use_slash=True, inline=True, max_width=inf)
        variable, *ends = (script.typeset_node(argument).tex for argument in node.args[1:])
        body = self.typeset_operand(node.args[0], PRODUCT)
        if isinstance(node, nodes.Integral):
            parts = [
                make_leaf(rf"\int_{{{ends[0]}}}^{{{ends[1]}}} ", width=2.5),
                body,
                make_leaf(rf" \, d{{{variable}}}"),
            ]
        elif isinstance(node, nodes.Limit):
            parts = [make_leaf(rf"\lim_{{{variable} \to {ends[0]}}} ", width=2.5), body]
        else:
            parts = [
                make_leaf(rf"\frac{{d}}{{d{{{variable}}}}} ", width=1.5),
                self.typeset_operand(node.args[0], POWER),
            ]
            if node.args[1] != node.args[2]:
                parts.append(make_leaf(rf" \Big|_{{{variable} = {ends[0]}}}", width=2.5))
        return concatenate_boxes(parts, SUM)

    def typeset_function(self, node: sympy.Function) -> Box:
        name = node.func.__name__
        first = node.args[0]
        if isinstance(node, sympy.Abs):
            return add_brackets(self.typeset_node(first), r"\lvert ", r"\rvert")
        if node.func in _EXTREMUM_COMMANDS:
            return concatenate_boxes(
                [make_leaf(_EXTREMUM_COMMANDS[node.func]), self.typeset_arguments(node.args, r"\{", r"\}")]
            )
        if name == "exp" and not first.has(sympy.exp) and not any(s.name == "e" for s in node.free_symbols):
            script = replace(self, use_slash=True, inline=True).typeset_node(first)
            if script.width < min(_MAX_EXPONENT_WIDTH, self.max_width):
                return make_leaf(f"e^{{{script.tex}}}", POWER, 0.6 + self.exponent_scale * script.width)
        head = FUNCTIONS.get(name) or (
            escaping.typeset_symbol(name) if len(name) == 1 else escaping.escape_in_math(name, "operatorname")
        )
        return concatenate_boxes([make_leaf(head), self.typeset_arguments(node.args)])

    def typeset_arguments(self, arguments: list[sympy.Basic], *brackets: str) -> Box:
        boxes = [
            self.typeset_node(item) if len(arguments) == 1 else self.typeset_operand(item, SUM)
            for item in arguments
        ]
        return _make_list_box(boxes, *brackets)

    def typeset_cases(self, branches: list[tuple[sympy.Expr, sympy.Basic | None]]) -> Box:
        rows = [
            (self.typeset_operand(value, SUM), None if condition is None else self.typeset_node(condition))
            for value, condition in branches
        ]
        width = (
            max(value_box.width for value_box, _ in rows)
            + max(4.5, *(1.2 + condition_box.width for _, condition_box in rows if condition_box))
            + 2.5
        )
        if self.inline or width > self.max_width:
            clauses = [
                concatenate_boxes([value_box, _make_word_operator("if", IMPLICATION), condition_box])
                if condition_box
                else value_box
                for value_box, condition_box in rows
            ]
            return join_boxes(
                clauses,
                concatenate_boxes([make_leaf(","), _make_word_operator("else", CONDITIONAL)]),
                CONDITIONAL,
            )
        lines = [
            rf"\displaystyle {value_box.tex} & "
            + (rf"\text{{if }} {{{condition_box.tex}}}" if condition_box else r"\text{otherwise}")
            for value_box, condition_box in rows
        ]
        tex = r"\begin{cases} " + r" \\[1.5ex] ".join(lines) + r" \end{cases}"
        return make_leaf(tex, SUM, width, 4)

    def typeset_boolean(self, node: sympy.Basic) -> Box:
        for sides, arrow in ((match_equivalence(node), r" \iff "), (match_implication(node), r" \implies ")):
            if sides:
                return join_boxes(
                    (self.typeset_operand(side, OR) for side in sides),
                    make_operator(arrow, IMPLICATION),
                    IMPLICATION,
                )
        if isinstance(node, nodes.Negation | sympy.Not):
            return concatenate_boxes(
                [make_leaf(r"\text{not }"), add_brackets(self.typeset_node(node.args[0]))], COMPARISON
            )
        if isinstance(node, nodes.AnyOf | sympy.Or):
            return join_boxes(
                (self.typeset_operand(part, COMPARISON) for part in node.args),
                _make_word_operator("or", OR),
                OR,
            )
        if not isinstance(node, nodes.AllOf | sympy.And):
            return make_leaf(sympy.latex(node))
        parts: list[Box] = []
        previous_rhs = None
        precedence = COMPARISON
        for part in node.args:
            if isinstance(part, Relational) and part.lhs == previous_rhs:
                parts += [make_relation_box(part), self.typeset_operand(part.rhs, SUM)]
            else:
                if parts:
                    precedence = AND
                    parts.append(_make_word_operator("and", AND))
                parts.append(self.typeset_operand(part, AND))
            previous_rhs = part.rhs if isinstance(part, Relational) else None
        return concatenate_boxes(parts, precedence)


def make_relation_box(node: Relational) -> Box:
    return make_operator(f" {RELATIONS[node.rel_op]} ", COMPARISON)


def _make_list_box(boxes: list[Box], *brackets: str) -> Box:
    return add_brackets(
        join_boxes(
            boxes, concatenate_boxes([make_leaf(r",\,"), make_operator(" ", CONDITIONAL)]), CONDITIONAL
        ),
        *brackets,
    )


def _make_word_operator(word: str, break_cost: int) -> Box:
    return make_operator(rf" \mathrel{{\text{{ {word} }}}} ", break_cost)


def _parenthesize(box: Box, precedence: int) -> Box:
    return box if box.precedence >= precedence else add_brackets(box)


def _make_breakable_text(text: str, font: str) -> Box:
    parts = (
        make_leaf(escaping.escape_in_math(text[i : i + _CHUNK_LENGTH], font))
        for i in range(0, len(text), _CHUNK_LENGTH)
    )
    return join_boxes(parts, make_operator("", FALLBACK_BREAK_COST), ATOM)


def _make_breakable_number(text: str) -> Box:
    mantissa, _, exponent = text.partition("e")
    power = (
        [make_operator(r" \times ", PRODUCT), make_leaf(escaping.typeset_number(f"1e{exponent}"))]
        if exponent
        else []
    )
    return concatenate_boxes([_make_breakable_text(mantissa, "mathrm"), *power], PRODUCT)
