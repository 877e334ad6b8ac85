"""How a value reads in a table for people."""

import math
import re
from datetime import datetime

DECIMAL_COMMA = r"^([+-]?\d+),(\d{1,2})$"
"""With three digits after it, a comma could mark thousands."""


def cell_text(value: object) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if math.isnan(value):
            return "–"
        case float():
            return f"{value:,.{3 if abs(value) < 1 else 2 if abs(value) < 100 else 0}f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M %Z}".strip()
        case list():
            return ", ".join(map(cell_text, value))
    return str(value)


def with_point(text: str) -> str:
    """A number such as 3,5 as 3.5, and any other text as it is."""
    return re.sub(DECIMAL_COMMA, r"\1.\2", text)
