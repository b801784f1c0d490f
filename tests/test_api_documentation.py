"""Every public function and class has numpydoc. pytest runs the examples as doctests."""

import inspect
from annotationlib import Format
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString

NAMESPACES = ["verify", "verify.claims", "verify.data", "verify.distributions", "verify.testing"]


def list_public_callables():
    for module in map(import_module, NAMESPACES):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or inspect.isclass(value):
                yield pytest.param(value, id=f"{module.__name__}.{name}")


def get_documented_names(entries):
    return {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}


@pytest.mark.parametrize("value", list(list_public_callables()))
def test_docstring_is_complete(value):
    docstring = NumpyDocString(inspect.cleandoc(value.__doc__ or ""))
    assert docstring["Summary"]
    assert any(line.startswith(">>>") for line in docstring["Examples"])
    if inspect.isclass(value):
        fields = {
            name for name in inspect.get_annotations(value, format=Format.STRING) if not name.startswith("_")
        }
        assert fields <= get_documented_names(docstring["Parameters"] + docstring["Attributes"])
        return
    parameters = set(inspect.signature(value).parameters)
    assert parameters <= get_documented_names(docstring["Parameters"] + docstring["Other Parameters"])
    returns_none = inspect.signature(value).return_annotation is None
    assert docstring["Returns"] or docstring["Yields"] or returns_none
    assert docstring["Raises"] or not parameters
