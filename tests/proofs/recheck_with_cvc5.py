"""Use cvc5 to recheck a directory from `verify check --smtlib DIRECTORY`, and print its answer to each file.

Usage: python tests/proofs/recheck_with_cvc5.py DIRECTORY [SECONDS]

SECONDS is processor time for each method on each file, so a busy machine gives the same answers.
"""

import signal
import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

import cvc5

METHODS = ({}, {"nl-cov": "false", "nl-ext": "full", "nl-ext-tplanes": "true"})


def solve_script(script, options, timeout):
    # The timer ends this process: cvc5's own time limit does not stop its nonlinear engine.
    signal.setitimer(signal.ITIMER_PROF, timeout)
    solver = cvc5.Solver(cvc5.TermManager())
    for name, value in options.items():
        solver.setOption(name, value)
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    answer = ""
    while not (command := parser.nextCommand()).isNull():
        answer += command.invoke(solver, parser.getSymbolManager())
    signal.setitimer(signal.ITIMER_PROF, 0)
    return answer.split()[0]


def main(directory, timeout="10"):
    pool = ProcessPoolExecutor(1)
    for path in sorted(Path(directory).glob("*.smt2")):
        for options in METHODS:
            try:
                answer = pool.submit(solve_script, path.read_text(), options, float(timeout)).result()
            except BrokenExecutor:
                pool.shutdown()
                answer = "unknown"
                pool = ProcessPoolExecutor(1)
            if answer != "unknown":
                break
        print(answer, path.name, flush=True)
    pool.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
