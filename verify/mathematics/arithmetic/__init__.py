"""The expression compiler, and a module for each backend: balls, intervals, mpmath, doubles and estimates."""
