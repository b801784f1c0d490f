"""Root finding. `bracketing` and `secant` are heuristic; `interval_newton` certifies their estimates."""
