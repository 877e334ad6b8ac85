"""The Python interface as a whole: its names, their documentation, and how its modules depend on each other."""

import graphlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import offblock
from offblock.core.messages import FLAGS
from tests.interface import call_of, commands, public_names

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "python.md"


def test_every_command_has_a_python_call_with_the_same_name_and_arguments():
    argument_of = {flag: name for name, flag in FLAGS.items()}
    lacking = []
    for words, command in commands():
        arguments = inspect.signature(call_of(words)).parameters
        flags = [each.opts[0] for each in command.params if each.opts[0].startswith("--") and each.opts[0] != "--json"]
        lacking += [
            (*words, flag) for flag in flags if argument_of.get(flag, flag[2:].replace("-", "_")) not in arguments
        ]
    assert lacking == []


def test_every_public_name_is_on_the_python_page_and_the_page_names_nothing_else():
    names = dict(public_names())
    on_page = {
        name for name in re.findall(r"`offblock\.([\w.]+)", PAGE.read_text("utf-8")) if not name.startswith("__")
    }
    # One that has two names, such as `offblock.outlook` and `offblock.outlook.outlook`, needs to be listed only once.
    listed = [call_of(name.split(".")) if callable(_attribute(name)) else None for name in on_page]
    assert [name for name, value in names.items() if not any(value is each for each in listed)] == []


def _attribute(name):
    found = offblock
    for word in name.split("."):
        found = getattr(found, word)
    return found


def test_every_public_function_documents_each_parameter_and_its_result():
    faults = []
    for name, value in public_names():
        docstring = inspect.cleandoc(value.__doc__ or "")
        if not docstring or docstring.startswith(f"{value.__name__}("):
            faults.append((name, "docstring"))
        if not inspect.isfunction(value):
            continue
        signature = inspect.signature(value)
        described = set(re.findall(r"\w+", " ".join(re.findall(r"^[\w*][\w*, ]*(?= :|$)", docstring, re.MULTILINE))))
        faults += [(name, parameter) for parameter in signature.parameters if parameter not in described]
        if signature.return_annotation is not None and "Returns\n---" not in docstring:
            faults.append((name, "Returns"))
        if "." not in name and ">>>" not in docstring:
            faults.append((name, "Examples"))
    assert faults == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and those for type checkers count too."""
    graph = grimp.build_graph("offblock", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    for package in graph.find_children("offblock"):
        # Its list of public names offers the calls of its jobs, which are imported only when they are used.
        imports[package] = {module for module in imports[package] if not module.startswith("offblock.jobs.")}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as circle:
        pytest.fail(" is imported by ".join(circle.args[1]))


def test_importing_the_package_loads_no_large_library():
    program = "import sys, offblock; offblock.__version__; print(*{'polars', 'numpy', 'fastapi'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"
