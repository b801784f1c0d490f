"""Textbook inequalities, against cvc5's solver for transcendental functions."""

import signal
import statistics
import subprocess
import sys
import time

import sympy

import verify
from verify.mathematics import nodes

PEER_TIMEOUT = 1  # seconds of processor time for each inequality
TARGET_MEDIAN = 0.1  # seconds
# The timer ends the process: cvc5's own time limit does not stop its nonlinear engine.
CVC5_PROGRAM = f"""
import signal, sys, time, cvc5
signal.setitimer(signal.ITIMER_PROF, {PEER_TIMEOUT})
start_time = time.process_time()
solver = cvc5.Solver(cvc5.TermManager())
parser = cvc5.InputParser(solver)
parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, sys.argv[1], "inequality")
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()))
print(time.process_time() - start_time)
"""
INEQUALITIES = [
    ("1 + x <= exp(x)", "x > -9"),
    ("exp(x) <= 1 + x + x**2", "x <= 1"),
    ("exp(x) < 3", "0 <= x <= 1"),
    ("exp(x) - 1 - x <= x**2/(2*(1 - x/3))", "0 <= x < 3"),
    ("log(1 + x) >= x - x**2/2", "x >= 0"),
    ("log(1 + x) >= 2*x/(2 + x)", "x >= 0"),
    ("log(1 + x**2) >= 0", "x >= 0"),
    ("x*log(x) >= -37/100", "x > 0"),
    ("(1 + x)*log(1 + x) - x >= x**2/(2 + 2*x/3)", "x >= 0"),
    ("(exp(x) + exp(-x))/2 <= exp(x**2/2)", "x >= 0"),
    ("log(1 + exp(x)) <= log(2) + x/2 + x**2/8", "x >= 0"),
    ("sin(x) >= x - x**3/6", "x >= 0"),
    ("sin(x) <= 2*x", "0 <= x <= 1"),
    ("cos(x) >= 1 - x**2/2", "x >= 0"),
    ("exp(x) + y < exp(y) + 2*y - x", "0 < x < y"),
    ("(x - y)/(log(x) - log(y)) <= (x + y)/2", "x > y > 0"),
    ("x*log(x/y) + (1 - x)*log((1 - x)/(1 - y)) >= 2*(x - y)**2", "0 < x < 1 and 0 < y < 1"),
    ("log(1 - y + y*exp(x)) - y*x <= x**2/8", "0 <= y <= 1"),
]
OPERATORS = {sympy.Add: "+", sympy.Mul: "*", sympy.exp: "exp", nodes.Sin: "sin", nodes.Cos: "cos"}
OPERATORS[nodes.AllOf] = "and"


def encode_node(node, definitions):
    """Return `node` in SMT-LIB, which has no logarithm: each becomes a constant in `definitions`."""
    if node.is_Rational:
        return f"(/ {node.p} {node.q})" if node >= 0 else f"(- {encode_node(-node, definitions)})"
    if node.is_Symbol:
        return node.name
    operands = [encode_node(argument, definitions) for argument in node.args]
    if node.is_Pow:
        return f"(/ 1 {operands[0]})" if node.exp == -1 else f"(*{f' {operands[0]}' * int(node.exp)})"
    if isinstance(node, sympy.log):
        name = f"log_{len(definitions)}"
        definitions.append(f"(declare-const {name} Real)(assert (= (exp {name}) {operands[0]}))")
        return name
    return f"({OPERATORS.get(node.func) or node.rel_op} {' '.join(operands)})"


def build_script(statement, hypothesis):
    definitions = []
    goal, given = (encode_node(verify.parse(text), definitions) for text in (statement, hypothesis))
    declarations = "(set-logic QF_NRAT)(declare-const x Real)(declare-const y Real)"
    return f"{declarations}{''.join(definitions)}(assert {given})(assert (not {goal}))(check-sat)"


def time_cvc5(script):
    """Return cvc5's time to prove `script` unsatisfiable, or PEER_TIMEOUT if it does not."""
    process = subprocess.run([sys.executable, "-c", CVC5_PROGRAM, script], capture_output=True, text=True)
    if process.returncode == -signal.SIGPROF:
        return PEER_TIMEOUT
    answer, seconds = process.stdout.split()
    assert answer in ("unsat", "unknown")
    return float(seconds) if answer == "unsat" else PEER_TIMEOUT


def run_benchmarks():
    verify.prove("atan(x) <= x", "x >= 0")  # neither side is timed on its imports
    our_times = []
    peer_times = []
    for statement, hypothesis in INEQUALITIES:
        start_time = time.process_time()
        assert verify.prove(statement, hypothesis, timeout=30).verdict in ("proved", "certified")
        our_times.append(time.process_time() - start_time)
        peer_times.append(time_cvc5(build_script(statement, hypothesis)))
    label = f"the median proof of {len(INEQUALITIES)} analytic inequalities, all proved"
    proved_count = sum(seconds < PEER_TIMEOUT for seconds in peer_times)
    peer = f"cvc5, which proves {proved_count}, given {PEER_TIMEOUT} s each"
    yield label, peer, statistics.median(our_times), statistics.median(peer_times), 2
    yield label, f"a budget of {TARGET_MEDIAN} s", statistics.median(our_times), TARGET_MEDIAN, 1
