"""The `offblock` command."""

import importlib
import pkgutil
import sys

import typer

from offblock.cli import commands
from offblock.core.errors import OffblockError

app = typer.Typer(
    help="When each aircraft will leave, how sure that is, and why.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for _module in pkgutil.iter_modules(commands.__path__):
    _command = importlib.import_module(f"{commands.__name__}.{_module.name}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_module.name)
    else:
        app.command(_module.name)(_command)


def main(words: list[str] | None = None) -> None:
    try:
        app(words, prog_name="offblock")
    except OffblockError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
