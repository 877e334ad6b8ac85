"""The public names and the commands, as the tests of the interface and the reference pages list them."""

import inspect
from functools import reduce
from types import ModuleType

import typer

import offblock
from offblock.cli import GROUPS, build_app


def public_names():
    """Each public function and class, by its full name."""
    for name in offblock.__all__:
        value = getattr(offblock, name)
        if isinstance(value, ModuleType):
            yield from ((f"{name}.{inner}", getattr(value, inner)) for inner in dir(value) if _is_listed(value, inner))
        else:
            yield name, value


def _is_listed(package, name):
    return name in getattr(package, "__all__", dir(package)) and callable(getattr(package, name))


def commands():
    """The words of each command, with the command, in the order of `--help`."""
    first_words = typer.main.get_command(build_app()).commands
    for word in (word for group in GROUPS.values() for word in group):
        if second_words := getattr(first_words[word], "commands", None):
            yield from (((word, second), command) for second, command in second_words.items())
        else:
            yield (word,), first_words[word]


def call_of(words):
    """The function that `offblock.WORD.WORD(...)` reaches."""
    found = reduce(getattr, words, offblock)
    if isinstance(found, ModuleType):
        return getattr(found, inspect.getclosurevars(type(found).__call__).nonlocals["call"])
    return found
