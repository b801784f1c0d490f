"""The normal form: a sum of rational multiples of products of powers of atoms.

A term is a partial function of its variables. Every operation keeps one invariant: wherever its operands
and the mathematical result are defined, the term that it returns is defined and equal to that result.
So normalising may enlarge a domain, as x/x does, and never shrinks one.
"""

from collections.abc import Iterable, Iterator
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache
from math import ceil, floor, gcd, lcm, prod
from typing import Self

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from verify.errors import UndecidedError
from verify.mathematics.functions import FunctionDeclaration

type Exponent = int | Fraction
type Monomial = tuple[tuple[Atom, Exponent], ...]  # sorted by atom
type Operand = Term | int | Fraction | fmpq

MAX_MONOMIALS = 1500
MAX_PRODUCT_COST = 60_000  # pairs of monomials in one multiplication
MAX_KEY_LENGTH = 20_000  # characters of an atom's canonical text
MAX_COEFFICIENT_BITS = 100_000
MAX_FACTOR_DEGREE = 120  # a polynomial of higher degree is treated as irreducible
MAX_FACTOR_MONOMIALS = 400
_MAX_BASIS_DEGREE = 24  # exp(k*u) is written as exp(u)**k only up to this k
_CACHE_SIZE = 4096


class RuleError(UndecidedError):
    """A rule does not apply: a side condition was not proved, or a term is past a size limit."""


class Kind(Enum):
    """The atoms that the normal form itself knows. Any other atom applies a declared function."""

    VARIABLE = "variable"
    PI = "pi"
    EXP = "exp"  # a monomial has at most one, with exponent 1
    LOG = "log"  # of the absolute value of its argument, so that log(a*b) splits whatever the signs
    ABS = "abs"
    BASE = "base"  # a sum or a prime, under an exponent that is negative or between 0 and 1


class Atom(str):
    """An indivisible factor. It is a string, its canonical text, so that monomials hash and sort in C."""

    kind: Kind | FunctionDeclaration
    arguments: tuple[Term, ...]
    variables: frozenset[Atom]
    name: str

    def __new__(cls, kind: Kind | FunctionDeclaration, *arguments: Term, name: str = "") -> Self:
        head = kind.value if isinstance(kind, Kind) else kind.node.__name__
        key = f"{head}({name!r})" if name else f"{head}({', '.join(term.key for term in arguments)})"
        if len(key) > MAX_KEY_LENGTH:
            raise RuleError(f"a subexpression is past the limit of {MAX_KEY_LENGTH:,} characters")
        atom = super().__new__(cls, key)
        atom.kind = kind
        atom.arguments = arguments
        atom.name = name
        atom.variables = frozenset([atom] if name else {*term.variables for term in arguments})
        return atom

    @property
    def argument(self) -> Term:
        """The last argument; any others are constant parameters."""
        return self.arguments[-1]

    @cached_property
    def term(self) -> Term:
        """The value of the atom."""
        return self.argument if self.kind is Kind.BASE else Term({((self, 1),): fmpq(1)})

    @cached_property
    def is_positive(self) -> bool:
        """Whether it is positive wherever it is defined."""
        if isinstance(self.kind, FunctionDeclaration):
            return self.kind.bounds[0] == 0 and self.kind.direction != 0
        return self.kind in (Kind.PI, Kind.EXP) or (self.kind is Kind.BASE and self.argument.is_positive)


class Term:
    """An immutable map from monomials to nonzero rational coefficients."""

    def __init__(self, coefficients: dict[Monomial, fmpq]) -> None:
        if len(coefficients) > MAX_MONOMIALS:
            raise RuleError(f"an expression expands past the limit of {MAX_MONOMIALS:,} terms")
        self.coefficients = coefficients

    @cached_property
    def items(self) -> list[tuple[Monomial, fmpq]]:
        """The monomials and their coefficients, in canonical order."""
        return sorted(self.coefficients.items())

    @cached_property
    def key(self) -> str:
        """The canonical text, which identifies the term."""
        return " + ".join(
            "*".join([str(coefficient), *(f"{atom}^{exponent}" for atom, exponent in monomial)])
            for monomial, coefficient in self.items
        )

    @cached_property
    def atoms(self) -> list[Atom]:
        """The atoms of its monomials, in canonical order."""
        return sorted({atom for monomial in self.coefficients for atom, _ in monomial})

    @cached_property
    def nested_atoms(self) -> list[Atom]:
        """Its atoms and those of their arguments, inner ones first."""
        inner = (*term.nested_atoms for atom in self.atoms for term in atom.arguments)
        return list(dict.fromkeys([*inner, *self.atoms]))

    @cached_property
    def variables(self) -> frozenset[Atom]:
        return frozenset({*atom.variables for atom in self.atoms})

    @cached_property
    def rational(self) -> fmpq | None:
        """Its value, if it has no atoms."""
        return None if any(self.coefficients) else self.coefficients.get((), fmpq(0))

    @cached_property
    def is_positive(self) -> bool:
        """Whether its form shows that it is positive wherever it is defined."""
        return any(all(atom.is_positive for atom, _ in monomial) for monomial in self.coefficients) and all(
            coefficient > 0 and all(is_nonnegative_power(*power) for power in monomial)
            for monomial, coefficient in self.items
        )

    @property
    def leading_coefficient(self) -> fmpq:
        return self.items[-1][1] if self else fmpq(0)

    def get_summands(self) -> Iterator[Term]:
        return (Term({monomial: coefficient}) for monomial, coefficient in self.items)

    def __repr__(self) -> str:
        return self.key or "0"

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.coefficients == other.coefficients

    def __len__(self) -> int:
        return len(self.coefficients)

    def __add__(self, other: Operand) -> Term:
        return add_terms([self, to_term(other)])

    def __neg__(self) -> Term:
        return Term({monomial: -coefficient for monomial, coefficient in self.coefficients.items()})

    def __sub__(self, other: Operand) -> Term:
        return self + -to_term(other)

    def __rsub__(self, other: Operand) -> Term:
        return -self + other

    def __mul__(self, other: Operand) -> Term:
        other = to_term(other)
        if len(self) * len(other) > MAX_PRODUCT_COST:
            raise RuleError(f"a product expands past the limit of {MAX_PRODUCT_COST:,} terms")
        total: dict[Monomial, fmpq] = {}
        for left, left_coefficient in self.coefficients.items():
            for right, right_coefficient in other.coefficients.items():
                coefficient = left_coefficient * right_coefficient
                if not left or not right:
                    total[left or right] = total.get(left or right, 0) + coefficient
                    continue
                for monomial, scale in _multiply_monomials(left, right).coefficients.items():
                    total[monomial] = total.get(monomial, 0) + coefficient * scale
        return Term({monomial: coefficient for monomial, coefficient in total.items() if coefficient})

    def __truediv__(self, other: Operand) -> Term:
        return self * to_term(other) ** -1

    def __pow__(self, exponent: Exponent) -> Term:
        """Return a power. Under a fractional exponent, it is that of the absolute value."""
        return _raise_term(self, _simplify_exponent(exponent))

    __radd__ = __add__
    __rmul__ = __mul__


def to_term(value: Operand) -> Term:
    if isinstance(value, Term):
        return value
    return Term({(): fmpq(value.numerator, value.denominator)} if value else {})


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def make_variable(name: str) -> Atom:
    return Atom(Kind.VARIABLE, name=name)


ZERO = to_term(0)
ONE = to_term(1)
PI = Atom(Kind.PI).term


def add_terms(terms: Iterable[Term]) -> Term:
    total: dict[Monomial, fmpq] = {}
    for term in terms:
        for monomial, coefficient in term.coefficients.items():
            total[monomial] = total.get(monomial, 0) + coefficient
    return Term({monomial: coefficient for monomial, coefficient in total.items() if coefficient})


def is_nonnegative_power(atom: Atom, exponent: Exponent) -> bool:
    """Return whether the power is nonnegative wherever it is defined."""
    return atom.is_positive or atom.kind is Kind.ABS or exponent % 2 != 1


def _simplify_exponent(exponent: Exponent) -> Exponent:
    return exponent.numerator if exponent.denominator == 1 else exponent


@lru_cache(maxsize=8 * _CACHE_SIZE)
def _multiply_monomials(left: Monomial, right: Monomial) -> Term:
    exponents = dict(left)
    for atom, exponent in right:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return make_monomial(exponents)


def make_monomial(exponents: dict[Atom, Exponent]) -> Term:
    """Return the product of powers of atoms. An atom under a fractional exponent must be nonnegative."""
    powers = []
    factors = []
    exponentials = [(atom, power) for atom, power in exponents.items() if atom.kind is Kind.EXP]
    if len(exponentials) == 1 and exponentials[0][1] == 1:
        powers += exponentials
    elif exponentials:
        factors.append(exp(add_terms(atom.argument * power for atom, power in exponentials)))
    for atom, exponent in exponents.items():
        extracted = 0
        if atom.kind is Kind.BASE and (exponent >= 1 or atom.argument.rational is not None):
            extracted = floor(exponent)
        elif atom.kind is Kind.ABS and exponent >= 2:
            extracted = 2 * floor(exponent / 2)
        if extracted:
            factors.append(atom.argument**extracted)
        if exponent != extracted and atom.kind is not Kind.EXP:
            powers.append((atom, _simplify_exponent(exponent - extracted)))
    return prod(factors, start=Term({tuple(sorted(powers)): fmpq(1)}))


def raise_nonnegative(base: Term, exponent: Exponent) -> Term:
    """Return a power of `base` without factoring it. If `exponent` is fractional, `base` must be >= 0."""
    if len(base.atoms) == 1 and base == base.atoms[0].term:
        return make_monomial({base.atoms[0]: exponent})
    if len(base) == 1 and exponent.denominator == 1:
        return base**exponent
    return make_monomial({Atom(Kind.BASE, base): exponent})


@lru_cache(maxsize=_CACHE_SIZE)
def _raise_term(base: Term, exponent: Exponent) -> Term:
    if exponent == 0:
        return ONE
    if not base:
        if exponent < 0:
            raise RuleError("a denominator is 0")
        return ZERO
    if max(value.height_bits() for _, value in base.items) * max(exponent, -exponent) > MAX_COEFFICIENT_BITS:
        raise RuleError(f"a power is past the limit of {MAX_COEFFICIENT_BITS:,} bits")
    if isinstance(exponent, int) and len(base) == 1:
        ((monomial, coefficient),) = base.items
        return make_monomial({atom: power * exponent for atom, power in monomial}) * coefficient**exponent
    if isinstance(exponent, int) and exponent > 0:
        root = base ** (exponent // 2)
        return root * root * base if exponent % 2 else root * root
    coefficient, factors = factor_term(base)
    if isinstance(exponent, int):
        powers = [raise_nonnegative(term, count * exponent) for term, count in factors]
        return prod(powers, start=to_term(coefficient**exponent))
    if not coefficient:
        return ZERO**exponent
    exponents: dict[Atom, Exponent] = {}
    for atom, power in _factor_absolute_value(base):
        exponents[atom] = exponents.get(atom, 0) + power * exponent
    return make_monomial(exponents)


def _factor_absolute_value(term: Term) -> Iterator[tuple[Atom, Exponent]]:
    """Yield powers of nonnegative atoms whose product is the absolute value of `term`."""
    coefficient, factors = factor_term(term)
    for integer, sign in ((abs(coefficient.p), 1), (coefficient.q, -1)):
        for prime, count in fmpz(integer).factor_smooth(15) if integer.bit_length() < 500 else [(integer, 1)]:
            yield Atom(Kind.BASE, to_term(fmpq(prime))), sign * int(count)
    for base, count in factors:
        if len(base) > 1:
            yield Atom(Kind.BASE if base.is_positive else Kind.ABS, base), count
            continue
        for atom, power in base.items[0][0]:
            is_nonnegative = atom.is_positive or atom.kind is Kind.ABS or power.denominator > 1
            yield (atom if is_nonnegative else Atom(Kind.ABS, atom.term)), power * count


@lru_cache(maxsize=_CACHE_SIZE)
def exp(argument: Term) -> Term:
    """Return exp(`argument`), in which rational multiples of logarithms become powers."""
    powers = []
    remainder = {}
    for monomial, coefficient in cancel_fraction(argument).items:
        is_logarithm = len(monomial) == 1 and monomial[0][0].kind is Kind.LOG and monomial[0][1] == 1
        if is_logarithm and abs(coefficient) <= MAX_FACTOR_DEGREE:
            absolute_value = _factor_absolute_value(monomial[0][0].argument)
            powers += [
                make_monomial({atom: power * to_fraction(coefficient)}) for atom, power in absolute_value
            ]
        else:
            remainder[monomial] = coefficient
    return prod(powers, start=Atom(Kind.EXP, Term(remainder)).term if remainder else ONE)


@lru_cache(maxsize=_CACHE_SIZE)
def log(argument: Term) -> Term:
    """Return the logarithm of the absolute value of `argument`, as a sum over its factors."""
    if not factor_term(argument)[0]:
        raise RuleError("the argument of a logarithm is 0")
    summands = []
    for atom, power in _factor_absolute_value(argument):
        if atom.kind is Kind.EXP:
            summands.append(atom.argument * power)
        elif atom.kind in (Kind.BASE, Kind.ABS):
            base = -atom.argument if atom.argument.leading_coefficient < 0 else atom.argument
            summands.append(Atom(Kind.LOG, base).term * power)
        else:
            summands.append(Atom(Kind.LOG, atom.term).term * power)
    return add_terms(summands)


@lru_cache(maxsize=_CACHE_SIZE)
def cancel_fraction(term: Term) -> Term:
    """Return `term` over one denominator, in lowest terms. A rational function that is 0 becomes ZERO."""
    if not any(power < 0 and atom.arguments for monomial in term.coefficients for atom, power in monomial):
        return term
    coefficient, factors = factor_term(term)
    powers = [base**count if count > 0 else raise_nonnegative(base, count) for base, count in factors]
    return prod(powers, start=to_term(coefficient))


@lru_cache(maxsize=_CACHE_SIZE)
def factor_term(term: Term) -> tuple[fmpq, tuple[tuple[Term, int], ...]]:
    """Return a coefficient and (factor, multiplicity) pairs. Each factor is defined wherever `term` is."""
    numerator = term
    denominators: list[tuple[Atom, int]] = []
    while exponents := _get_denominator(numerator):
        denominators += exponents.items()
        multiplier = tuple(exponents.items())
        numerator = add_terms(
            _multiply_monomials(monomial, multiplier) * value for monomial, value in numerator.items
        )
    coefficient, factors = _factor_polynomial(numerator)
    for atom, power in denominators:
        scale, parts = factor_term(atom.term)
        if not scale:
            raise RuleError("a denominator is 0")
        coefficient /= scale**power
        factors += [(base, -count * power) for base, count in parts]
    multiplicities: dict[Term, int] = {}
    for base, count in factors if coefficient else ():
        multiplicities[base] = multiplicities.get(base, 0) + count
    return coefficient, tuple((base, count) for base, count in multiplicities.items() if count)


def _get_denominator(term: Term) -> dict[Atom, int]:
    exponents: dict[Atom, int] = {}
    for monomial in term.coefficients:
        for atom, exponent in monomial:
            if exponent < 0:
                exponents[atom] = max(exponents.get(atom, 0), ceil(-exponent))
    return exponents


def choose_exponential_basis(atoms: Iterable[Atom]) -> dict[Atom, dict[Atom, int]]:
    """Write each exponential among `atoms` as a product of integer powers of common exponentials."""
    exponentials = [atom for atom in atoms if atom.kind is Kind.EXP]
    rates: dict[Monomial, list[fmpq]] = {}
    for atom in exponentials:
        for monomial, coefficient in atom.argument.items:
            rates.setdefault(monomial, []).append(coefficient)
    units = {
        monomial: fmpq(gcd(*(int(rate.p) for rate in values)), lcm(*(int(rate.q) for rate in values)))
        for monomial, values in rates.items()
    }
    basis: dict[Atom, dict[Atom, int]] = {atom: {} for atom in exponentials}
    for atom in exponentials:
        for monomial, coefficient in atom.argument.items:
            unit = units[monomial]
            if max(map(abs, rates[monomial])) > _MAX_BASIS_DEGREE * unit:
                unit = abs(coefficient)
            basis[atom][Atom(Kind.EXP, Term({monomial: unit}))] = int((coefficient / unit).p)
    return basis


def _factor_polynomial(term: Term) -> tuple[fmpq, list[tuple[Term, int]]]:
    """Factor a term without negative exponents, as a polynomial in roots of its atoms."""
    if len(term) <= 1:
        powers = term.items[0][0] if term else ()
        factors = [(atom.term, floor(exponent)) for atom, exponent in powers if exponent >= 1]
        factors += [(make_monomial({atom: exponent % 1}), 1) for atom, exponent in powers if exponent % 1]
        return term.leading_coefficient, factors
    basis = choose_exponential_basis(term.atoms)
    rows = [
        {**(basis.get(atom) or {atom: exponent}) for atom, exponent in monomial} for monomial, _ in term.items
    ]
    generators = sorted({*row for row in rows})
    content = {atom: min(row.get(atom, 0) for row in rows) for atom in generators}
    root_orders = {atom: lcm(*(row.get(atom, 0).denominator for row in rows)) for atom in generators}
    polynomial = fmpq_mpoly_ctx.get(("x", len(generators))).from_dict(
        {
            tuple(int((row.get(atom, 0) - content[atom]) * root_orders[atom]) for atom in generators): value
            for row, (_, value) in zip(rows, term.items, strict=True)
        }
    )
    is_small = polynomial.total_degree() <= MAX_FACTOR_DEGREE and len(term) <= MAX_FACTOR_MONOMIALS
    coefficient, irreducibles = polynomial.factor() if is_small else (fmpq(1), [(polynomial, 1)])
    scale, content_factors = factor_term(
        make_monomial({atom: power for atom, power in content.items() if power})
    )
    coefficient = coefficient * scale
    factors = list(content_factors)
    for irreducible, count in irreducibles:
        base = add_terms(
            make_monomial(
                {
                    atom: Fraction(int(power), root_orders[atom]) if root_orders[atom] > 1 else int(power)
                    for atom, power in zip(generators, powers, strict=True)
                    if power
                }
            )
            * value
            for powers, value in irreducible.terms()
        )
        if len(base) <= 1:
            scale, parts = factor_term(base)
        else:
            scale = fmpq(1 if base.leading_coefficient > 0 else -1)
            parts = ((base * scale, 1),)
        coefficient *= scale ** int(count)
        factors += [(part, multiplicity * int(count)) for part, multiplicity in parts]
    return coefficient, factors
