"""A program that was written against a release keeps working."""

import inspect
import pkgutil
from pathlib import Path

import pytest

from tests.released.interface import flags, routes

RELEASED = Path(__file__).with_name("interface.txt").read_text("utf-8").splitlines()


def check_calls(function, parameters):
    """Makes the longest and the shortest released call, by position and by name."""
    signature = inspect.signature(function)
    names = [each.rstrip("=") for each in parameters if each.rstrip("=").isidentifier()]
    required = [each for each in parameters if each.isidentifier()]
    end = next((place for place, each in enumerate(parameters) if each[0] == "*"), len(parameters))
    by_position = [each.rstrip("=") for each in parameters[:end] if each != "/"]
    bound = signature.bind(*by_position, **{name: name for name in names if name not in by_position})
    if "args" not in signature.parameters and any(name != value for name, value in bound.arguments.items()):
        raise TypeError(f"the parameters are now {signature}")
    if "/" not in parameters:
        signature.bind(**dict.fromkeys(required))


def test_released_functions_and_classes_take_the_same_calls():
    broken = []
    for line in (line for line in RELEASED if line.startswith("medassist.")):
        name, called, parameters = line.removesuffix(")").partition("(")
        try:
            found = pkgutil.resolve_name(name)
            if called:
                check_calls(found, parameters.replace(",", " ").split())
        except (AttributeError, ImportError, TypeError) as error:
            broken.append(f"{line}: {error}")
    assert broken == []


@pytest.mark.parametrize("changed", [lambda a: 0, lambda b, a=0: 0, lambda a, b: 0, lambda a, c=0, b=0: 0])
def test_a_changed_signature_is_noticed(changed):
    with pytest.raises(TypeError):
        check_calls(changed, ["a", "b="])


def test_released_flags_and_routes_are_still_there():
    released = {line for line in RELEASED if not line.startswith("medassist.")}
    assert released and released - {*flags(), *routes()} == set()
