"""The workspace's `settings.toml`, with which the commands read each file as the workbench does."""

from collections.abc import Iterator, Mapping
from typing import Any

from offblock.readers.settings import Settings
from offblock.readers.suggest.suggestion import toml_value


def plain_values(settings: Settings) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    defaults = vars(Settings())
    return {name: value for name, value in vars(settings).items() if value != defaults[name]}


def as_toml(settings: Settings) -> str:
    lines = list(_lines_of(settings))
    for name, own in settings.files.items():
        lines += ["", f"[files.{toml_value(name)}]", *_lines_of(own)]
    return "\n".join(lines) + "\n"


def _lines_of(settings: Settings) -> Iterator[str]:
    for name, value in plain_values(settings).items():
        if name == "files":
            continue
        if isinstance(value, Mapping):
            yield from (f"{name}.{toml_value(word)} = {toml_value(meaning)}" for word, meaning in value.items())
        else:
            yield f"{name} = {toml_value(value)}"
