"""Lists what a program can call, a line for each: Python names, flags and routes.

After a release, add its lines to `interface.txt`: `python tests/released/interface.py`.
"""

import argparse
import inspect
import pkgutil
from importlib import import_module

from fastapi import FastAPI

import medassist
from medassist.cli import COMMANDS
from medassist.ui.api import api_router


def python_names():
    for found in pkgutil.walk_packages(medassist.__path__, "medassist."):
        if found.name.endswith("__main__"):
            continue
        module = import_module(found.name)
        for name, value in vars(module).items():
            own = getattr(value, "__module__", "") == module.__name__ or name in getattr(
                module, "__all__", ()
            )
            if name[0] != "_" and own and (inspect.isfunction(value) or inspect.isclass(value)):
                yield f"{module.__name__}:{name}{_parameters(value)}"
                if inspect.isclass(value) and value.__module__ == module.__name__:
                    yield from (f"{module.__name__}:{name}.{member}" for member in _members(value))


def _members(kind):
    for name, value in vars(kind).items():
        if name[0] != "_" and inspect.isdatadescriptor(value):
            yield name
        elif name[0] != "_" and inspect.isroutine(value):
            yield name + _parameters(getattr(kind, name))


def _parameters(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = (
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else None)
        for each in parameters
    )
    return str(inspect.Signature(list(bare))).replace("=None", "=")


def flags():
    for name in COMMANDS:
        parser = argparse.ArgumentParser()
        import_module(f"medassist.cli.{name}").add_arguments(parser)
        yield from _flags(f"medassist {name}", parser)


def _flags(command, parser):
    for action in parser._actions:
        if isinstance(action.choices, dict) and action.nargs == argparse.PARSER:
            for name, own in action.choices.items():
                yield from _flags(f"{command} {name}", own)
        elif action.dest != "help":
            for word in action.option_strings or [action.dest.upper()]:
                yield from (f"{command} {word} {choice}".strip() for choice in ("", *(action.choices or ())))


def routes():
    app = FastAPI()
    app.include_router(api_router(None))
    for path, methods in app.openapi()["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)


if __name__ == "__main__":
    print(*python_names(), *flags(), *routes(), sep="\n")
