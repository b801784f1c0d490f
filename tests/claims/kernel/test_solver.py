import gc
import signal
import threading
import time
import weakref
from itertools import combinations

import pytest
import z3

from verify import UndecidedError
from verify.claims.kernel.solver import SmtSolver

SATISFIABLE = "(declare-const x Real)(assert (= (* 2.0 x) 1.0))"
# The pigeonhole principle for 16 reals: every z3 tactic needs exponential time.
PIGEONHOLE = "".join(
    [
        *(f"(declare-const x{i} Real)(assert (<= 0.0 x{i} 14.5))" for i in range(16)),
        *(
            f"(assert (or (>= (- x{i} x{j}) 1.0) (>= (- x{j} x{i}) 1.0)))"
            for i, j in combinations(range(16), 2)
        ),
    ]
)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_sigint_stops_a_running_check(monkeypatch):
    monkeypatch.setattr("verify.claims.kernel.solver._INITIAL_TIME_SLICE", 30)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            SmtSolver().find_model(PIGEONHOLE, 30, start + 30)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous_handler)
    assert time.monotonic() - start < 2.3
    for thread in threading.enumerate():
        if thread.name == "z3":
            thread.join(5)
            assert not thread.is_alive()


def test_model_is_not_freed_while_its_context_is_in_use():
    solver = SmtSolver()
    model = solver.find_model(SATISFIABLE, 10, time.monotonic() + 30)
    assert model.get_values(["x"])[0] * 2 == 1
    reference = weakref.ref(solver.models[0])
    del model
    gc.collect()
    assert reference() is not None
    del solver
    assert reference() is None


def test_timeout_traceback_holds_no_z3_object():
    with pytest.raises(UndecidedError, match="out of time") as error:
        SmtSolver().find_model(PIGEONHOLE, 0.05, time.monotonic() + 30)
    values = [value for entry in error.traceback for value in entry.locals.values()]
    assert not any(isinstance(value, z3.Z3PPObject) for value in values)
