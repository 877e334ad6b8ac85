"""The reference of the commands, the Python names and the HTTP routes."""

import asyncio
import inspect
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from unittest.mock import MagicMock

import httpx
from starlette.responses import Response

from offblock.core.messages import flag_of
from offblock.jobs.arguments import ReadsFlights
from tests.docs.tables import markdown_table
from tests.interface import call_of, commands, public_names

SHARED_FROM = 3
"""An option that so many commands have, with the same meaning, is described once."""

READING_FLAGS = {flag_of(name) for name in ReadsFlights.arguments()}

ROUTE_GROUPS = {
    "events": "Feeds",
    "forecasts": "Forecasts",
    "outlook": "The day ahead",
    "recovery": "Plans",
    "plans": "Plans",
    "service": "Health",
    "decisions": "Decisions",
    "board": "The board",
}
"""The heading under which the routes of each OpenAPI tag stand."""


def first_paragraph(docstring):
    return inspect.cleandoc(docstring).partition("\n\n")[0]


def in_code(names):
    return ", ".join(f"`{name}`" for name in names)


def row_of(option):
    """How the option is written, and what it means."""
    if option.param_type_name == "argument":
        return f"`{option.metavar}`", option.help
    value = "" if option.is_flag else f" {option.metavar or 'N'}"
    sentences = [option.help]
    if option.required:
        sentences.append("Required.")
    elif option.default is True:
        sentences.append("Default: yes.")
    elif option.default is not None and not option.is_flag:
        sentences.append(f"Default: `{option.default}`.")
    if option.envvar:
        sentences.append(f"Or set `{option.envvar}`.")
    return in_code([option.opts[0] + value, *option.secondary_opts]), " ".join(sentences)


@cache
def options_by_command():
    return {words: [each for each in command.params if not each.hidden] for words, command in commands()}


def shared_options():
    """The shared options by their rows, with the commonest first."""
    options = [option for options in options_by_command().values() for option in options]
    option_of_row = {row_of(option): option for option in options}
    counts = Counter(map(row_of, options))
    return {row: option_of_row[row] for row, count in counts.most_common() if count >= SHARED_FROM}


def shared_table(*, reading):
    rows = [row for row, option in shared_options().items() if (option.opts[0] in READING_FLAGS) == reading]
    return markdown_table(("Option", "Means"), sorted(rows, key=lambda row: row[0].startswith("`--")))


def command_sections():
    shared = shared_options()
    parts = []
    for words, command in commands():
        options = options_by_command()[words]
        values = [option.metavar for option in options if option.param_type_name == "argument"]
        usage = " ".join(["offblock", *words, *values])
        parts += [f"## {' '.join(words)}", f"`{usage}`: {first_paragraph(command.help)}"]
        if own_rows := [row for row in map(row_of, options) if row not in shared]:
            parts.append(markdown_table(("Option", "Means"), own_rows))
        flags = [option.opts[0] for option in options if row_of(option) in shared and option.opts[0].startswith("--")]
        also = ["[reading options](#reading-options)"] if set(flags) >= READING_FLAGS else []
        if other_flags := [flag for flag in flags if flag not in READING_FLAGS]:
            also.append(in_code(other_flags))
        if also:
            parts.append(f"[Shared](#shared-options): {', '.join(also)}.")
    return "\n\n".join(parts)


def command_calls():
    links = (f"[`offblock.{'.'.join(words)}`](commands.md#{'-'.join(words)})" for words in options_by_command())
    return ",\n".join(links) + "."


def other_names():
    calls = [call_of(words) for words in options_by_command()]
    rows = [(name, first_paragraph(value.__doc__)) for name, value in public_names() if value not in calls]
    rows.sort(key=lambda row: row[0].rpartition(".")[0])
    return markdown_table(("Name", "Is or does"), ((f"`offblock.{name}`", meaning) for name, meaning in rows))


async def least_role(method, path):
    """The least role that the service's own guard lets through."""
    from offblock.web.guard import Guard
    from offblock.web.sessions import Sessions

    sessions = Sessions("the-token-of-the-service", {"editor": "the-token-of-an-editor"}, None)
    headers_of_role = {
        "Anyone": {},
        "Reader": {"cookie": f"{sessions.reader_cookie_name}={sessions.reader_cookie}"},
        "Editor": {"authorization": "Bearer the-token-of-an-editor"},
        "Service": {"authorization": "Bearer the-token-of-the-service"},
    }
    transport = httpx.ASGITransport(Guard(Response(), sessions))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        for role, headers in headers_of_role.items():
            if (await client.request(method, path, headers=headers)).is_success:
                return role
    raise AssertionError(f"nobody may {method} {path}")


async def route_rows():
    from offblock.web.service.api import create_app

    rows = {heading: [] for heading in ROUTE_GROUPS.values()}
    for path, operations in create_app(MagicMock()).openapi()["paths"].items():
        # Where GET and POST do the same, they share a row.
        methods_of_purpose = defaultdict(list)
        for method in sorted(operations):
            methods_of_purpose[first_paragraph(operations[method]["description"])].append(method.upper())
        for purpose, methods in methods_of_purpose.items():
            operation = operations[methods[-1].lower()]
            roles = ", ".join([await least_role(method, path) for method in methods])
            query = [each["name"] for each in operation.get("parameters", []) if each["in"] == "query"]
            row = (f"`{', '.join(methods)} {path}`", roles, purpose, in_code(query))
            rows[ROUTE_GROUPS[operation["tags"][0]]].append(row)
    return rows


def route_sections():
    # The browser tests leave an event loop in the main thread.
    with ThreadPoolExecutor(1) as thread:
        rows_by_heading = thread.submit(asyncio.run, route_rows()).result()
    headings = ("Route", "Role", "Gives or does", "Query")
    return "\n\n".join(f"## {name}\n\n{markdown_table(headings, rows)}" for name, rows in rows_by_heading.items())


TABLES = {
    "reading-options": lambda: shared_table(reading=True),
    "shared-options": lambda: shared_table(reading=False),
    "commands": command_sections,
    "command-calls": command_calls,
    "python-names": other_names,
    "routes": route_sections,
}
