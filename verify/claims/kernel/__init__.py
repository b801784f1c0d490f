"""The trusted code: only this package seals a verdict. docs/verdicts.md lists the modules that it imports."""
