"""An inference as a Coq lemma of real algebra, whose proof replays the certificate without any search."""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import count

import sympy
from sympy.core.relational import Relational

from verify.claims.certificates.algebra import Algebra
from verify.claims.certificates.checker import expand_product, is_positive_product, is_zero_product
from verify.claims.certificates.derivation import Inference
from verify.claims.certificates.logic import get_alternatives, negate, normalize_formula
from verify.claims.certificates.records import (
    Cases,
    Certificate,
    Complement,
    Product,
    Split,
    Substitution,
    ZeroSum,
    list_used_formulas,
)
from verify.claims.language import get_conjuncts, get_variables
from verify.outputs.coq.terms import CoqPrinter, assign_identifiers

type Context = Mapping[sympy.Basic, str]  # the name of the hypothesis that holds each formula

_PROVE_NONZERO = "repeat (lra || apply Rmult_integral_contrapositive_currified)"
_SPLITS = {"<": "split_lt", "<=": "split_le", "==": "split_eq", "!=": "split_ne"}


def list_lemma_variables(inference: Inference) -> list[sympy.Symbol]:
    return get_variables(inference.goal, *(premise.statement for premise in inference.premises))


def format_lemma(name: str, inference: Inference) -> str:
    """Return the lemma that the premises, in order, imply the goal for all values of its variables."""
    variables = list_lemma_variables(inference)
    identifiers = assign_identifiers(variables)
    printer = CoqPrinter(identifiers)
    binders = " ".join(identifiers.values())
    lines = [f"Lemma {name}{f' ({binders} : R)' if binders else ''} :"]
    lines += [f"  {printer.format_premise(premise.statement)} ->" for premise in inference.premises]
    lines += [f"  {printer.format(inference.goal)}.", "Proof."]
    lines += [f"  {line}" for line in _ProofWriter(printer).write_proof(inference, Algebra(variables))]
    return "\n".join([*lines, "Qed."])


class _ProofWriter:
    def __init__(self, printer: CoqPrinter) -> None:
        self.printer = printer
        self._names = (f"H'{index}" for index in count(1))

    def write_proof(self, inference: Inference, algebra: Algebra) -> Iterator[str]:
        sources = {next(self._names): normalize_formula(premise.statement) for premise in inference.premises}
        if sources:
            yield f"intros {' '.join(sources)}."
        denial = next(self._names)
        sources[denial] = negate(inference.goal)
        goal = self.printer.format_argument(inference.goal)
        yield f"assert ({goal} \\/ ~ {goal}) as [{denial} | {denial}] by (clear; lra)."
        yield f"exact {denial}. exfalso."
        context = {}
        for formula in list_used_formulas(inference.certificate):
            source = next(name for name, whole in sources.items() if formula in get_conjuncts(whole))
            context[formula] = next(self._names)
            yield f"assert ({context[formula]} : {self.printer.format(formula)}) by (clear - {source}; lra)."
        yield f"clear {' '.join(sources)}."
        yield from self._write_node(inference.certificate, context, algebra)

    def _write_node(self, node: Certificate, context: Context, algebra: Algebra) -> Iterator[str]:
        match node:
            case Complement(literal):
                yield f"clear - {context[literal]} {context[negate(literal)]}; lra."
            case ZeroSum():
                yield from self._write_sum(node, context, algebra)
            case Cases(formula, branches):
                is_disequality = isinstance(formula, sympy.Ne)
                subject = f"(Rdichotomy _ _ {context[formula]})" if is_disequality else context[formula]
                yield from self._write_cases(subject, get_alternatives(formula), branches, context, algebra)
            case Split(literal, if_false, if_true):
                sides = " ".join(
                    self.printer.format_argument(algebra.substitute(side)) for side in literal.args
                )
                subject = f"(Prelude.{_SPLITS[literal.rel_op]} {sides})"
                yield from self._write_cases(
                    subject, (negate(literal), literal), (if_false, if_true), context, algebra
                )
            case Substitution(equation, variable, rest):
                yield f"rewrite {'' if equation.lhs == variable else '<- '}?{context[equation]} in *."
                yield from self._write_node(rest, context, algebra.with_value(variable, node.value))

    def _write_cases(
        self,
        subject: str,
        cases: tuple[sympy.Basic, ...],
        branches: tuple[Certificate, ...],
        context: Context,
        algebra: Algebra,
    ) -> Iterator[str]:
        assumptions = [[(each, next(self._names)) for each in get_conjuncts(case)] for case in cases]
        patterns = [_nest_patterns([name for _, name in named], " ") for named in assumptions]
        yield f"destruct {subject} as {_nest_patterns(patterns, ' | ')}."
        for named, branch in zip(assumptions[:-1], branches, strict=False):
            first, *rest = self._write_node(branch, {**context, **dict(named)}, algebra)
            lines = [f"{{ {first}", *(f"  {line}" for line in rest)]
            yield from (*lines[:-1], f"{lines[-1]} }}")
        yield from self._write_node(branches[-1], {**context, **dict(assumptions[-1])}, algebra)

    def _write_sum(self, node: ZeroSum, context: Context, algebra: Algebra) -> Iterator[str]:
        first, *others = sorted(node.products, key=lambda product: not is_positive_product(product))
        total = self._prove_sign(first, context, algebra, strict=True)
        for product in others:
            total = f"(Prelude.sum {total} {self._prove_sign(product, context, algebra, strict=False)})"
        yield f"apply (Prelude.zero_sum {total})."
        inverted = [
            literal for product in node.products for literal, exponent in product.powers if exponent < 0
        ]
        kept = " ".join(dict.fromkeys(context[literal] for literal in (*node.divisors, *inverted)))
        yield f"clear - {kept}." if kept else "clear."
        # `field` asks for each denominator as it is written, which may be a product multiplied out.
        written = algebra.substitute(sympy.Tuple(*map(expand_product, node.products)))
        for power in sympy.ordered(each for each in written.atoms(sympy.Pow) if each.exp < 0):
            exponents = algebra.factor_expression(power.base)[1]
            factors = [*[factor] * exponent for factor, exponent in exponents.items()]
            if len(factors) > 1:
                product_text = " * ".join(map(self.printer.format_argument, factors))
                yield f"assert ({product_text} <> 0) by ({_PROVE_NONZERO})."
        yield "field; repeat split; (lra || nra)."

    def _prove_sign(self, product: Product, context: Context, algebra: Algebra, strict: bool) -> str:
        """Return a proof that the product is positive if `strict`, and otherwise nonnegative."""
        if is_zero_product(product):
            exponents = dict(product.powers)
            equation = next(literal for literal in exponents if isinstance(literal, sympy.Eq))
            exponents[equation] -= 1
            cofactor = product._replace(powers=tuple((each, n) for each, n in exponents.items() if n))
            multiplier = self.printer.format_argument(algebra.substitute(expand_product(cofactor)))
            return f"(Prelude.difference_eq {multiplier} {context[equation]})"
        positive = [f"(Prelude.integer {product.coefficient.p})"]
        if product.coefficient.q != 1:
            positive.append(f"(Prelude.inverse (Prelude.integer {product.coefficient.q}))")
        nonnegative: list[str] = []
        for literal, exponent in product.powers:
            proofs = nonnegative if literal.rel_op == "<=" else positive
            proofs += _prove_power_sign(literal, exponent, context[literal])
        if product.square != 1:
            nonnegative.append(
                f"(Prelude.square {self.printer.format_argument(algebra.substitute(product.square))})"
            )
        proof = reduce(lambda left, right: f"(Prelude.product_lt {left} {right})", positive)
        if strict:
            return proof
        return reduce(
            lambda left, right: f"(Prelude.product_le {left} {right})",
            nonnegative,
            f"(Prelude.weaken {proof})",
        )


def _prove_power_sign(literal: Relational, exponent: int, hypothesis: str) -> list[str]:
    lemma = {"<": "difference_lt", "<=": "difference_le", "!=": "difference_ne"}[literal.rel_op]
    proof = f"(Prelude.{lemma} {hypothesis})"
    repetitions = abs(exponent) // 2 if literal.rel_op == "!=" else abs(exponent)
    return [proof if exponent > 0 else f"(Prelude.inverse {proof})"] * repetitions


def _nest_patterns(patterns: list[str], separator: str) -> str:
    """Return the pattern that destructs a right-nested conjunction or disjunction."""
    return reduce(lambda rest, pattern: f"[{pattern}{separator}{rest}]", reversed(patterns))
