"""offblock's own column names, in the words that the workbench's lists have for them."""

import re

from offblock.core.messages import Message, text
from offblock.ops.fields import OWN_COLUMN_PREFIX
from offblock.web.workbench.lists import meaning_label

_NAME_OF_CELL = re.compile(rf"(?:^|(?<= ))(?:{OWN_COLUMN_PREFIX}(?P<own>[^=,]+)|(?P<ours>[a-z_]+))=")
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::00|(:\d\d))Z")

_COLUMN_PARAMETERS = ("meaning", "ours")


def labelled_cells(content: str) -> str:
    """The cells of a row that was set aside, as the library lists them.

    >>> labelled_cells("aobt=2024-06-13T08:05:00Z, own:gate_agent=7")
    'Actual off-block (AOBT): 2024-06-13 08:05 UTC, gate_agent: 7'
    """

    def label(name: re.Match[str]) -> str:
        return text("workbench.cell_named", name=name["own"] or meaning_label(name["ours"]))

    return _ISO_TIME.sub(r"\1 \2\3 UTC", _NAME_OF_CELL.sub(label, content))


def labelled(message: Message) -> Message:
    """The message with a label in place of each column's meaning."""
    parameters = dict(message.parameters)
    for name, value in message.parameters.items():
        if isinstance(value, Message):
            parameters[name] = labelled(value)
        elif name in _COLUMN_PARAMETERS and isinstance(value, str):
            parameters[name] = text("workbench.quoted", words=meaning_label(value))
    return Message(message.code, **parameters)
