"""The checker can fail: a fault in any formula is caught by a proof, and independently by sampling."""

import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import sympy
from sympy.core.relational import Relational
from verify.proofs import section4_sharp, section4_shortcuts

import verify
from verify import formulas
from verify.claims import Greatest, Least, tasks
from verify.claims.library import index_by_id, load_paper_claims
from verify.mathematics.expressions.parser import rebuild_node

MODULES = (
    "section2_posterior",
    "section3_intervals",
    "section3_misprints",
    "section4_band",
    "section4_theorem",
    "two_bounds",
)
FAMILY = verify.family("location(gumbel)")
FORMULAS = {
    name: value
    for name, value in (vars(formulas) | formulas.spending_functions).items()
    if isinstance(value, sympy.Expr) and (not value.is_Symbol or name in formulas.spending_functions)
}


def generate_mutants(node, mutate):
    """Yield each tree in which one node is replaced by a result of `mutate`."""
    yield from mutate(node)
    for index, argument in enumerate(node.args):
        for mutant in generate_mutants(argument, mutate):
            yield rebuild_node(node, [*node.args[:index], mutant, *node.args[index + 1 :]])


def negate_terms(node):
    for index, term in enumerate(node.args if node.is_Add else ()):
        yield rebuild_node(node, [*node.args[:index], -term, *node.args[index + 1 :]])


def swap_extremum(node):
    if isinstance(node, Least | Greatest):
        yield (Greatest if isinstance(node, Least) else Least)(*node.args)


def generate_parameters():
    for name, formula in FORMULAS.items():
        yield pytest.param(name, formula + sympy.Rational(1, 10**40), id=f"{name} + 1e-40")
        sign_mutants = list(generate_mutants(formula, negate_terms)) or [-formula]
        yield pytest.param(name, sign_mutants[len(name) % len(sign_mutants)], id=f"{name}, a sign")
        yield from (
            pytest.param(name, mutant, id=f"{name}, min and max")
            for mutant in generate_mutants(formula, swap_extremum)
        )


@cache
def compile_module(module):
    origin = find_spec(f"verify.proofs.{module}").origin
    with open(origin, encoding="utf-8") as file:
        return compile(file.read(), origin, "exec")


def rebuild_claims(monkeypatch, name, formula):
    """Yield the claims of proofs/, rebuilt with the formula `name` replaced by `formula`."""
    if name in formulas.spending_functions:
        monkeypatch.setitem(formulas.spending_functions, name, formula)
    else:
        monkeypatch.setattr(formulas, name, formula)
    notation = {}
    exec(compile_module("notation"), notation)
    monkeypatch.setitem(sys.modules, "verify.proofs.notation", SimpleNamespace(**notation))
    is_about_two_bounds = name.startswith("bounded_") or name == "above_tau_max"
    for module in reversed(MODULES) if is_about_two_bounds else MODULES:
        exec(compile_module(module), namespace := {})
        yield from namespace["section"].claims


@cache
def load_original_claims():
    return {claim for module in MODULES for claim in import_module(f"verify.proofs.{module}").section.claims}


@pytest.mark.parametrize(("name", "formula"), list(generate_parameters()))
def test_a_fault_is_caught_twice(monkeypatch, name, formula):
    unchanged = load_original_claims()
    refuted_by_proof = False
    refuted_by_sampling = False
    for claim in rebuild_claims(monkeypatch, name, formula):
        if (
            claim in unchanged
            or claim.computed
            or claim.corrected_by
            or claim.is_probabilistic
            or claim.cites
        ):
            continue
        refuted_by_proof = refuted_by_proof or tasks.ProofTask(claim, {}, 5).run().verdict == "refuted"
        refuted_by_sampling = (
            refuted_by_sampling
            or getattr(tasks.SamplingTask(claim, FAMILY, 50).run(), "verdict", None) == "refuted"
        )
        if refuted_by_proof and refuted_by_sampling:
            break
    assert refuted_by_proof
    assert refuted_by_sampling


def tighten_last_comparison(statement):
    """Return `statement` with its last comparison made stronger by 1/100."""
    if not isinstance(statement, Relational):
        return rebuild_node(statement, [*statement.args[:-1], tighten_last_comparison(statement.args[-1])])
    shift = sympy.Rational(1 if statement.rel_op in (">", ">=") else -1, 100)
    return rebuild_node(statement, [statement.lhs, statement.rhs + shift])


@pytest.mark.parametrize(
    "claim", [*section4_sharp.section.claims, *section4_sharp.introduction.claims], ids=lambda claim: claim.id
)
def test_a_claim_beyond_the_paper_fails_when_tightened(claim):
    mutant = replace(claim, statement=tighten_last_comparison(claim.statement))
    lemmas = index_by_id(load_paper_claims())
    if not claim.is_probabilistic:
        assert tasks.ProofTask(replace(mutant, steps=(), cites=()), {}, 60).run().verdict == "refuted"
    elif claim.id == "sharp-bound-attained":  # z3 finds its countermodel slowly, but its proof in 0.2 s
        outcome = tasks.ProofTask(mutant, lemmas, 2).run()
        assert (outcome.verdict, outcome.conditional) == ("undecided", None)
    else:
        assert tasks.ProofTask(mutant, lemmas, 60).run().reason.startswith("it does not follow")


@pytest.mark.parametrize("name", ["gamma", "weibull", "beta", "log-beta"])
def test_a_log_concavity_claim_fails_without_its_condition_on_the_shape(name):
    claim = index_by_id(section4_shortcuts.section.claims)[f"log-concave-{name}"]
    assert (
        tasks.ProofTask(replace(claim, hypotheses=claim.hypotheses[:-1]), {}, 60).run().verdict == "refuted"
    )
